"""The Teach panel, which fine-tunes a model."""

import textwrap
from typing import Any

from bpy.types import Context

from ..operators.training import Train
from ..properties.options import TrainingProperties, get_property_values
from .base import SidebarPanel, draw_button, get_settings

NAME_PLACEHOLDERS = {"dance": "Style", "text": "Caption", "gesture": "Speaker"}
LABEL_CHARACTERS = 32  # fit a sidebar of the default width; Blender does not wrap labels


class TrainingPanel(SidebarPanel):
    bl_idname = "MAMBO_PT_training"
    bl_label = "Teach"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        settings = get_settings(context)
        training = settings.training
        self.layout.row().prop(training, "task", expand=True)
        self.layout.prop(training, "name", text="", placeholder=NAME_PLACEHOLDERS[training.task])
        if training.task == "dance":
            self.draw_properties(training, "folder", "bpm", "minutes")
        else:
            self.draw_properties(training, "folder", "minutes")
        if not training.folder:
            self._draw_clip_list(training)
        if Train.running:
            fraction, label = Train.running.progress
            self.layout.progress(factor=fraction, text=label)
            self.layout.operator("mambo.stop_training", icon="CANCEL")
        else:
            self._draw_train_button(settings)

    def _draw_clip_list(self, training: Any) -> None:
        for clip in training.clips:
            column = self.layout.column(align=True)
            column.prop(clip, "action", text="")
            if training.task != "text":
                column.prop(clip, "audio", text="", placeholder="Its sound")
        self.layout.operator("mambo.add_clip", icon="ADD")

    def _draw_train_button(self, settings: Any) -> None:
        """Training starts from the model that is chosen in the task's own panel."""
        task = settings.training.task
        task_settings = settings if task == "dance" else getattr(settings, task)
        properties = get_property_values(settings.training, TrainingProperties)
        properties["model"] = task_settings.model
        draw_button(self.layout, "mambo.train", properties, icon="PLAY")
        for line in textwrap.wrap(Train.outcome, LABEL_CHARACTERS):
            self.layout.label(text=line)
