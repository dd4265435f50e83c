"""The interface of work that is polled, cancelled and then applied."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

POLL_INTERVAL_SECONDS = 0.002

Result = TypeVar("Result")


class Job(ABC, Generic[Result]):
    progress: tuple[float, str] = (0.0, "Starting")  # the completed fraction, and the current step
    notes: Sequence[str] = ()  # warnings about the result

    @abstractmethod
    def poll(self) -> bool:
        """Whether `finish` can be called. Raises MamboError if the job has failed."""

    @abstractmethod
    def finish(self) -> Result:
        """Applies the result. No Blender data changes before this."""

    @abstractmethod
    def cancel(self) -> None:
        """Stops the job and releases its resources. It can be called repeatedly."""

    def wait(self) -> Result:
        """Blocks until the job is complete, then finishes it."""
        try:
            while not self.poll():
                time.sleep(POLL_INTERVAL_SECONDS)
        except BaseException:
            self.cancel()
            raise
        return self.finish()
