"""Blender's side of a job: reads its events when polled, so it needs no thread."""

import time

from ..errors import MamboError
from .disk_usage import MEGABYTE, get_free_bytes
from .events import CompletionEvent, ErrorEvent, EventReader, NoteEvent, ProgressEvent
from .job_directory import JobDirectory
from .process import BackendProcess

FULL_DISK_BYTES = 10 * MEGABYTE  # a disk with less free space is reported as full


class ProcessExitedError(MamboError):
    """The process exited before it reported the end of the job."""


class JobMonitor:
    """Follows one job. With `timeout_seconds`, a process that sends no event is stopped."""

    def __init__(
        self,
        process: BackendProcess,
        directory: JobDirectory,
        timeout_seconds: float | None = None,
    ) -> None:
        self.process = process
        self.directory = directory
        self.progress = (0.0, "Starting")
        self.notes: list[str] = []
        self._is_complete = False
        self._reader = EventReader(directory.events_path)
        self._timeout_seconds = timeout_seconds
        self._last_event_time = time.monotonic()

    def poll(self) -> bool:
        """Whether the job is complete. Raises MamboError if it has failed."""
        exit_status = self.process.exit_status  # first, so that its last events are read below
        self._read_events()
        if self._is_complete:
            return True
        name = self.process.display_name
        if exit_status is not None:
            raise ProcessExitedError(
                self._describe_failure(
                    f"The {name} stopped with status {exit_status}: it crashed, was killed or ran "
                    "out of memory."
                )
            )
        silent_seconds = time.monotonic() - self._last_event_time
        if self._timeout_seconds is not None and silent_seconds > self._timeout_seconds:
            self.process.stop()
            raise MamboError(self._describe_failure(f"The {name} does not answer."))
        return False

    def stop(self) -> None:
        """Stops a process that runs only this job, and removes the job's files."""
        self.process.stop()
        self.directory.remove()

    def _read_events(self) -> None:
        for event in self._reader.read_new_events():
            self._last_event_time = time.monotonic()
            match event:
                case ProgressEvent(fraction, label):
                    self.progress = (fraction, label)
                case NoteEvent(message) if message not in self.notes:
                    self.notes.append(message)
                case ErrorEvent(message):
                    raise MamboError(message)
                case CompletionEvent():
                    self._is_complete = True

    def _describe_failure(self, symptom: str) -> str:
        """On a full disk the process cannot write the event that would name the cause."""
        if get_free_bytes(self.directory.path) < FULL_DISK_BYTES:
            return f"The disk that holds {self.directory.path.parent} is full."
        return f"{symptom} Its log is {self.process.log_path}."
