"""Sends requests to the worker one at a time, and collects the takes."""

from collections.abc import Callable, Sequence
from typing import Any

from ..backend.postprocess.take import Take
from ..backend.runtime.client import WorkerJob
from ..scene.preferences import get_worker_settings
from .worker import start_worker


class RequestQueue:
    """The first request is sent on construction. `takes` are in the order of the requests."""

    def __init__(
        self, requests: Sequence[Any], complete: Callable[[Any], Any] | None = None
    ) -> None:
        """`complete` adds to each request after the first what the earlier takes decide."""
        self._complete = complete
        self.takes: list[Take] = []
        self._requests = requests
        self._job = self._send_next_request()

    @property
    def is_done(self) -> bool:
        return len(self.takes) == len(self._requests)

    @property
    def notes(self) -> list[str]:
        """The warnings of every finished take, without duplicates."""
        return list(dict.fromkeys(note for take in self.takes for note in take.notes))

    @property
    def progress(self) -> tuple[float, str]:
        """The completed fraction of all requests, and the label of the current step."""
        fraction, label = self._job.progress
        return min((len(self.takes) + fraction) / len(self._requests), 1), label

    def poll(self) -> bool:
        """Whether every take has arrived. Raises MamboError if a request has failed."""
        if not self.is_done and (take := self._job.poll()):
            self.takes.append(take)
            if not self.is_done:
                self._job = self._send_next_request()
        return self.is_done

    def cancel(self) -> None:
        """Cancels the request in progress. No further request is sent until `poll` is called."""
        self._job.cancel()

    def _send_next_request(self) -> WorkerJob:
        request = self._requests[len(self.takes)]
        if self._complete and self.takes:
            request = self._complete(request)
        return WorkerJob(start_worker, request, get_worker_settings())
