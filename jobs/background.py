"""Long jobs that run on a timer.

A modal operator would suspend autosave, and would end on Esc or when another file is opened.
"""

from collections.abc import Callable
from typing import Any

import bpy

from ..backend.errors import MamboError
from .job import Job

POLL_INTERVAL_SECONDS = 0.5


class BackgroundRunner:
    """Each subclass runs at most one job, and holds its state for the sidebar."""

    running: Job[Any] | None = None
    outcome = ""  # the message about the last job
    has_failed = False

    @classmethod
    def run_in_background(
        cls, job: Job[Any], on_result: Callable[[Any], str], redraw: Callable[[], None]
    ) -> None:
        """`on_result` receives the job's result, and returns the message to show."""

        def on_timer() -> float | None:
            if cls.running is job:
                cls._poll_job(job, on_result)
                redraw()
            return POLL_INTERVAL_SECONDS if cls.running is job else None

        cls.running, cls.outcome, cls.has_failed = job, "", False
        bpy.app.timers.register(on_timer, persistent=True)

    @classmethod
    def cancel_job(cls) -> None:
        if cls.running:
            cls.running.cancel()
        cls.running = None

    @classmethod
    def _poll_job(cls, job: Job[Any], on_result: Callable[[Any], str]) -> None:
        cls.running = None  # also after an unexpected exception, which unregisters the timer
        try:
            if job.poll():
                cls.outcome = " ".join([on_result(job.finish()), *job.notes]).strip()
            else:
                cls.running = job
        except MamboError as error:
            cls.outcome, cls.has_failed = str(error), True


class SetUpRunner(BackgroundRunner):
    """The state of Set Up, which both the sidebar and the preferences draw."""
