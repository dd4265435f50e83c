"""Blender's side of the worker: generation jobs that can be polled and cancelled."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import MamboError
from ..inference.timeline_request import TimelineRequest
from ..pipeline.request import GenerationRequest
from ..postprocess.take import Take
from ..settings import RuntimeSettings
from .failures import translate_os_errors
from .job_directory import JobDirectory
from .job_monitor import JobMonitor, ProcessExitedError
from .process import BackendProcess
from .serialization import read_record, write_record

HEARTBEAT_TIMEOUT_SECONDS = 45.0
LOCKED_RESULT_TIMEOUT_SECONDS = 10.0


class Worker:
    """Owns the worker process, which is started on demand."""

    def __init__(self) -> None:
        self._process: BackendProcess | None = None

    def ensure_process(self, python: Path) -> BackendProcess:
        """The running worker, or a new one if it has exited or runs on another interpreter."""
        process = self._process
        if process is None or process.exit_status is not None or process.python != python:
            self.stop()
            process = self._process = BackendProcess(python, "worker")
        return process

    def stop(self) -> None:
        if self._process:
            self._process.stop()
        self._process = None


class WorkerJob:
    def __init__(
        self,
        start_worker: Callable[[], BackendProcess],
        request: GenerationRequest[Any] | TimelineRequest,
        settings: RuntimeSettings,
    ) -> None:
        self._start_worker = start_worker
        self._was_resent = False
        self._result_deadline: float | None = None
        process = start_worker()
        with translate_os_errors():
            self._directory = JobDirectory.create()
            write_record(self._directory.request_path, (request, settings))
        self._monitor = JobMonitor(process, self._directory, HEARTBEAT_TIMEOUT_SECONDS)
        process.send(str(self._directory.path))

    @property
    def progress(self) -> tuple[float, str]:
        return self._monitor.progress

    def poll(self) -> Take | None:
        """The result, once. Raises MamboError if the job has failed."""
        try:
            take = self._read_result() if self._poll_worker() else None
        except MamboError:
            self.cancel()
            raise
        if take is not None:
            self._directory.remove()
        return take

    def cancel(self) -> None:
        self._directory.remove()

    def _poll_worker(self) -> bool:
        try:
            return self._monitor.poll()
        except ProcessExitedError:
            if self._monitor.process.exit_status != 0 or self._was_resent:
                raise
        # The worker reached its idle timeout just as the job was sent.
        self._was_resent = True
        self._monitor.process = self._start_worker()
        self._monitor.process.send(str(self._directory.path))
        return False

    def _read_result(self) -> Take | None:
        """None while the file is locked, as a virus scanner locks new files on Windows."""
        if self._result_deadline is None:
            self._result_deadline = time.monotonic() + LOCKED_RESULT_TIMEOUT_SECONDS
        with translate_os_errors():
            try:
                take: Take = read_record(self._directory.result_path)
            except PermissionError:
                if time.monotonic() > self._result_deadline:
                    raise
                return None
        return take.add_notes(*self._monitor.notes)
