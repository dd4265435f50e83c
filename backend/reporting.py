"""Progress and notes for the user.

Progress goes through a callback. A note is a warning logged by any module of this package.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

ProgressCallback = Callable[[float, str], None]  # the completed fraction, and the current step
StepCallback = Callable[[float], None]  # the completed fraction of one step

PACKAGE_LOGGER = logging.getLogger(__package__)


def ignore_progress(_fraction: float, _label: str = "") -> None:
    """The default `ProgressCallback` and `StepCallback`."""


def create_step_callback(
    progress: ProgressCallback, label: str, start: float, end: float
) -> StepCallback:
    """Maps one step's 0 to 1 onto `start` to `end` of the whole."""
    return lambda fraction: progress(start + (end - start) * fraction, label)


class _NoteHandler(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.notes: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() not in self.notes:
            self.notes.append(record.getMessage())


@contextmanager
def collect_notes() -> Iterator[list[str]]:
    """Yields a list that receives each distinct warning, which the root logger then does not."""
    handler = _NoteHandler()
    propagate = PACKAGE_LOGGER.propagate
    PACKAGE_LOGGER.addHandler(handler)
    PACKAGE_LOGGER.propagate = False
    try:
        yield handler.notes
    finally:
        PACKAGE_LOGGER.removeHandler(handler)
        PACKAGE_LOGGER.propagate = propagate
