"""The worker process, which generates takes until standard input closes or it is idle too long.

Each line of standard input is a JSON string: a job directory, or "" to request a warm-up.
"""

import json
import os
import queue
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..reporting import ProgressCallback
from ..settings import RuntimeSettings
from .events import HeartbeatEvent, append_event
from .job_directory import JobDirectory
from .job_runner import run_job
from .kernel_cache import configure_kernel_cache
from .parent_watchdog import watch_stdin
from .warm_up import WARM_UP_STEPS

IDLE_TIMEOUT_SECONDS = 600
HEARTBEAT_INTERVAL_SECONDS = 0.5
MIN_CPU_SECONDS_PER_HEARTBEAT = 0.05


@dataclass(frozen=True)
class _QueuedJob:
    directory: JobDirectory
    finished: threading.Event = field(default_factory=threading.Event)


_JobQueue = queue.Queue[_QueuedJob | None]  # None is a request to warm up


def main() -> None:
    jobs: _JobQueue = queue.Queue()
    watch_stdin(lambda line: _enqueue_job(jobs, json.loads(line)), lambda: os._exit(0))
    # Blender starts the worker before it reads the rigs, so this overlaps with that.
    with suppress(ImportError):  # the first job reports it
        configure_kernel_cache()
    while True:
        try:
            job = jobs.get(timeout=IDLE_TIMEOUT_SECONDS)
        except queue.Empty:
            os._exit(0)
        if job is None:
            _warm_up_while_idle(jobs)
        else:
            run_job(job.directory, _generate_take)
            job.finished.set()


def _enqueue_job(jobs: _JobQueue, directory_name: str) -> None:
    if not directory_name:
        jobs.put(None)
        return
    job = _QueuedJob(JobDirectory(Path(directory_name)))
    threading.Thread(target=_send_heartbeats, args=(job,), daemon=True).start()
    jobs.put(job)


def _send_heartbeats(job: _QueuedJob) -> None:
    """Runs while `job` is queued too. A deadlocked process uses no CPU time, so it sends none."""
    reported_cpu_seconds = 0.0
    while not job.finished.wait(HEARTBEAT_INTERVAL_SECONDS):
        if time.process_time() - reported_cpu_seconds > MIN_CPU_SECONDS_PER_HEARTBEAT:
            reported_cpu_seconds = time.process_time()
            with suppress(OSError):  # Blender can remove the directory at any moment
                append_event(job.directory.events_path, HeartbeatEvent())


def _warm_up_while_idle(jobs: _JobQueue) -> None:
    for warm_up in WARM_UP_STEPS.values():
        if jobs.empty():
            with suppress(Exception):  # a job that needs this step reports the error
                warm_up(RuntimeSettings(online=False, device="cpu"))


def _generate_take(directory: JobDirectory, progress: ProgressCallback) -> None:
    """Imports here, so that a missing dependency is reported as the job's error."""
    from ..inference.clip_request import ClipRequest
    from ..inference.clips import generate_clip
    from ..inference.generator import MotionGenerator
    from ..inference.timeline import TimelineGenerator
    from ..inference.timeline_request import TimelineRequest
    from .serialization import read_record, write_record

    request, settings = read_record(directory.request_path)
    generator = MotionGenerator(settings, progress)
    if isinstance(request, TimelineRequest):
        take = TimelineGenerator(generator, request).generate()
    elif isinstance(request, ClipRequest):
        take = generate_clip(generator, request)
    else:
        take = generator.generate(request)
    write_record(directory.result_path, take)
