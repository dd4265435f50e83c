"""A backend process's side of a job: runs a function, and reports on it as events."""

import logging
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from ..reporting import PACKAGE_LOGGER, ProgressCallback
from .events import CompletionEvent, ErrorEvent, Event, NoteEvent, ProgressEvent, append_event
from .failures import describe_error
from .job_directory import JobDirectory
from .parent_watchdog import watch_stdin

JobFunction = Callable[[JobDirectory, ProgressCallback], None]


class JobCancelled(BaseException):
    """Raised by the progress callback. Like KeyboardInterrupt, `except Exception` ignores it."""


def run_job(directory: JobDirectory, function: JobFunction) -> None:
    def report_progress(fraction: float, label: str) -> None:
        if directory.is_cancelled:
            raise JobCancelled
        append_event(directory.events_path, ProgressEvent(fraction, label))

    final_event: Event = CompletionEvent()
    try:
        with _forward_notes(directory):
            report_progress(0.0, "Starting")
            function(directory, report_progress)
    except JobCancelled:
        pass
    except Exception as error:
        final_event = ErrorEvent(describe_error(error))
        with suppress(OSError):  # the log and the result can be on a full disk
            directory.result_path.unlink(missing_ok=True)
            traceback.print_exc()
    if directory.is_cancelled:
        directory.remove()  # Blender could not delete the files that were open, on Windows
        return
    with suppress(OSError):  # Blender can cancel at any moment
        append_event(directory.events_path, final_event)


def run_single_job(function: JobFunction, on_stop: Callable[[], None] | None = None) -> NoReturn:
    """The `main` of a process whose first argument is a job directory.

    When standard input closes, the process calls `on_stop` from another thread and exits.
    """

    def stop_process() -> None:
        if on_stop:
            on_stop()
        os._exit(1)

    watch_stdin(lambda _line: None, stop_process)
    run_job(JobDirectory(Path(sys.argv[1])), function)
    os._exit(0)  # an orderly shutdown would wait for the thread that reads standard input


class _NoteEventHandler(logging.Handler):
    def __init__(self, directory: JobDirectory) -> None:
        super().__init__(logging.WARNING)
        self.addFilter(logging.Filter(PACKAGE_LOGGER.name))
        self._directory = directory

    def emit(self, record: logging.LogRecord) -> None:
        append_event(self._directory.events_path, NoteEvent(record.getMessage()))


@contextmanager
def _forward_notes(directory: JobDirectory) -> Iterator[None]:
    """Uses the root logger, so that notes which a take has collected are not sent twice."""
    handler = _NoteEventHandler(directory)
    logging.root.addHandler(handler)
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
