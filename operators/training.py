"""The operators of the Teach panel."""

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Context, Event, Operator

from .. import api
from ..backend.errors import MamboError
from ..jobs.background import BackgroundRunner
from ..jobs.job import Job
from ..properties.options import TrainingProperties, get_property_values
from ..scene.characters import find_armatures
from .base import redraw_areas, report_errors

NAME_PROPERTIES = {"dance": "style", "text": "prompt", "gesture": "speaker"}


class Train(BackgroundRunner, TrainingProperties, Operator):
    """Teach a model from your own motion. You can keep working meanwhile"""

    bl_idname = "mambo.train"
    bl_label = "Train"

    def _start_job(self, context: Any) -> Job[Path]:
        actions = []
        if not self.folder:
            rows = context.scene.mambo.training.clips
            actions = [(row.action, row.audio) for row in rows if row.action]
        armature = next(iter(find_armatures(None)), None) if actions else None
        return api.start_training(
            character=armature, actions=actions, **get_property_values(self, TrainingProperties)
        )

    def execute(self, context: Context) -> set[Any]:
        def train() -> None:
            job = self._start_job(context)
            _select_model(job.wait(), self.task, self.name)
            if job.notes:
                self.report({"WARNING"}, " ".join(job.notes))

        return report_errors(self, train)

    def invoke(self, context: Context, event: Event) -> set[Any]:
        task, name = self.task, self.name  # Blender frees the operator before the job ends

        def on_result(path: Path) -> str:
            _select_model(path, task, name)
            return f"Learned {name or 'the clips'}."

        def start_training() -> None:
            if Train.running:
                raise MamboError("A model is being trained already.")
            job = self._start_job(context)
            Train.run_in_background(job, on_result, lambda: redraw_areas(bpy.context))

        return report_errors(self, start_training)


class StopTraining(Operator):
    """Stop training, and discard what it has learned"""

    bl_idname = "mambo.stop_training"
    bl_label = "Stop"

    def execute(self, context: Context) -> set[Any]:
        stop_training()
        return {"FINISHED"}


class AddClip(Operator):
    """Add an action to learn from, starting with the active one. Empty rows are dropped"""

    bl_idname = "mambo.add_clip"
    bl_label = "Add Action"
    bl_options = {"UNDO"}

    def execute(self, context: Any) -> set[Any]:
        rows = context.scene.mambo.training.clips
        for index in reversed(range(len(rows))):
            if not rows[index].action:
                rows.remove(index)
        animation_data = context.object.animation_data if context.object else None
        action = animation_data.action if animation_data else None
        is_listed = any(row.action == action for row in rows)
        rows.add().action = None if is_listed else action
        return {"FINISHED"}


def stop_training() -> None:
    Train.cancel_job()


def _select_model(path: Path, task: str, name: str) -> None:
    """Makes the sidebar's next take use the new model."""
    scene: Any = bpy.context.scene
    settings = scene.mambo if task == "dance" else getattr(scene.mambo, task)
    # A style or a speaker is found by its name, unless the settings name a model file.
    if task == "text" or settings.model:
        settings.model = str(path)
    if name:
        setattr(settings, NAME_PROPERTIES[task], name.strip())
