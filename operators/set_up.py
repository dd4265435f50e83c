"""The operators that install and remove the worker's environment.

They import `jobs.set_up` when they run, so that enabling the add-on does not import NumPy.
"""

from typing import Any

import bpy
from bpy.props import BoolProperty
from bpy.types import Context, Event, Operator

from ..backend.errors import MamboError
from ..backend.runtime.data_directory import get_data_directory
from ..jobs.background import SetUpRunner
from ..jobs.job import Job
from ..properties.options import SKIP_SAVE
from .base import redraw_areas, report_errors


class CancelSetUp(Operator):
    """Stop Set Up. What it has downloaded is kept for the next attempt"""

    bl_idname = "mambo.cancel_set_up"
    bl_label = "Cancel"

    def execute(self, context: Context) -> set[Any]:
        SetUpRunner.cancel_job()
        return {"FINISHED"}


class RemoveData(Operator):
    """Delete what Set Up installed, for every version of Blender. Taught models are kept"""

    bl_idname = "mambo.remove_data"
    bl_label = "Remove Mambo's Data"

    include_models: BoolProperty(
        name="Also Delete the Taught Models",
        description="Delete the models that you have taught. This cannot be undone",
        options=SKIP_SAVE,
    )

    def invoke(self, context: Context, event: Event) -> set[Any]:
        return set(context.window_manager.invoke_props_dialog(self, confirm_text="Remove"))

    def draw(self, context: Context) -> None:
        self.layout.label(text="Deletes the packages, pretrained models and caches.")
        if model_count := len(list(get_data_directory().models.glob("*.safetensors"))):
            self.layout.prop(
                self, "include_models", text=f"Also Delete the Taught Models ({model_count})"
            )

    def execute(self, context: Context) -> set[Any]:
        from ..jobs.set_up import remove_data

        return report_errors(self, lambda: remove_data(self.include_models))


class SetUp(Operator):
    """Download what Mambo's models need. You can keep working meanwhile"""

    bl_idname = "mambo.set_up"
    bl_label = "Set Up"

    again: BoolProperty(
        name="Again", description="Reinstall, even if Mambo is set up", options=SKIP_SAVE
    )
    gpu: BoolProperty(
        name="GPU", description="Install the larger build for NVIDIA GPUs", options=SKIP_SAVE
    )

    @classmethod
    def unregister(cls) -> None:
        SetUpRunner.cancel_job()

    def _start_job(self) -> Job[None]:
        from ..jobs.set_up import SetUpJob

        return SetUpJob(self.again, self.gpu)

    def execute(self, context: Context) -> set[Any]:
        def install() -> None:
            job = self._start_job()
            job.wait()
            if job.notes:
                self.report({"WARNING"}, " ".join(job.notes))

        return report_errors(self, install)

    def invoke(self, context: Context, event: Event) -> set[Any]:
        def start_installing() -> None:
            if SetUpRunner.running:
                raise MamboError("Set Up is running already.")
            SetUpRunner.run_in_background(
                self._start_job(), lambda _: "Mambo is set up.", lambda: redraw_areas(bpy.context)
            )

        return report_errors(self, start_installing)
