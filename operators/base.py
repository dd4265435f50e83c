"""Error reporting for every operator, and the base class of those that run a job."""

from collections.abc import Callable
from typing import Any

from bpy.types import Context, Event, Operator

from ..backend.errors import MamboError
from ..jobs.job import Job

POLL_SECONDS = 0.05


def report_errors(operator: Operator, call: Callable[[], object]) -> set[Any]:
    """Runs `call` and returns the operator's status. A MamboError becomes an error report."""
    try:
        call()
    except MamboError as error:
        operator.report({"ERROR"}, str(error))
        return {"CANCELLED"}
    return {"FINISHED"}


class JobOperator(Operator):
    """`execute` blocks until the job ends. `invoke` polls it on a timer, and Esc cancels it."""

    running: Job[Any] | None = None  # the one modal job, whose progress the sidebar shows

    def start_job(self) -> Job[Any]:
        """Validates the operator's properties and starts its job."""
        raise NotImplementedError

    def execute(self, context: Context) -> set[Any]:
        return report_errors(self, self._run_job)

    def invoke(self, context: Context, event: Event) -> set[Any]:
        if report_errors(self, self._start_modal_job) == {"CANCELLED"}:
            return {"CANCELLED"}
        self._timer = context.window_manager.event_timer_add(POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[Any]:
        if event.type == "ESC" and event.value == "PRESS":
            self.cancel(context)
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        # The job and its timer are released on any exception, or Mambo would stay busy.
        status = {"CANCELLED"}
        try:
            status = self._poll_job(context)
        except MamboError as error:
            self.report({"ERROR"}, str(error))
        finally:
            if status != {"PASS_THROUGH"}:
                self.cancel(context)
        return status

    def cancel(self, context: Context) -> None:
        """Releases the job and its timer. Blender also calls this when another file is opened."""
        JobOperator.running = None
        self._job.cancel()
        context.window_manager.event_timer_remove(self._timer)
        redraw_areas(context)

    def _run_job(self) -> None:
        self._job = self.start_job()
        self._job.wait()
        self._report_notes()

    def _start_modal_job(self) -> None:
        if JobOperator.running:
            raise MamboError("Mambo is busy. Wait for it, or press Esc.")
        self._job = self.start_job()
        JobOperator.running = self._job

    def _poll_job(self, context: Context) -> set[Any]:
        previous_progress = self._job.progress
        is_ready = self._job.poll()
        if self._job.progress != previous_progress:
            redraw_areas(context)
        # Keys that are written during a transform would become part of its undo step.
        if not is_ready or _is_transforming(context):
            return {"PASS_THROUGH"}
        self._job.finish()
        self._report_notes()
        return {"FINISHED"}

    def _report_notes(self) -> None:
        if self._job.notes:
            self.report({"WARNING"}, " ".join(self._job.notes))


def _is_transforming(context: Context) -> bool:
    return any(
        operator.bl_idname.startswith("TRANSFORM_OT") for operator in context.window.modal_operators
    )


def redraw_areas(context: Context) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()
