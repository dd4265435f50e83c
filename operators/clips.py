"""Edits, generates and exports a character's clip set."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty
from bpy.types import Action, Context, Event, Operator

from .. import api
from ..backend.inference.clip_specs import PRESETS
from ..jobs.job import Job
from ..properties.options import PATH_OPTIONS, SKIP_SAVE, KeyingProperties, list_enum_items
from .base import JobOperator, report_errors
from .rigs import get_active_armature

CLIP_CHOICES = {"one": "One more clip"} | {
    name: ", ".join(clips) for name, clips in PRESETS.items()
}
KEYING = KeyingProperties.__annotations__


class ClipOperator(Operator):
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return get_active_armature(context) is not None


class AddClips(ClipOperator):
    """Add a clip, or a ready-made set, to the list"""

    bl_idname = "mambo.add_clips"
    bl_label = "Add Clips"

    clips: EnumProperty(name="Clips", items=list_enum_items(CLIP_CHOICES), options=SKIP_SAVE)

    def execute(self, context: Any) -> set[Any]:
        armature = get_active_armature(context)
        names = (f"clip_{number}" for number in range(1, len(armature.mambo_clips) + 2))
        name = next(name for name in names if name not in armature.mambo_clips)
        clips = self.clips if self.clips in PRESETS else {name: "waves"}
        status = report_errors(self, lambda: api.add_clips(armature, clips))
        context.scene.mambo.clip_index = len(armature.mambo_clips) - 1
        return status


class RemoveClip(ClipOperator):
    """Remove this clip, and its action unless you have edited or used that"""

    bl_idname = "mambo.remove_clip"
    bl_label = "Remove Clip"

    clip: StringProperty(name="Clip", options=SKIP_SAVE)

    def execute(self, context: Context) -> set[Any]:
        return report_errors(self, lambda: api.remove_clip(get_active_armature(context), self.clip))


class PlayClip(ClipOperator):
    """Make this clip the active action, and set the preview range to it"""

    bl_idname = "mambo.play_clip"
    bl_label = "Show Clip"

    clip: StringProperty(name="Clip", options=SKIP_SAVE)

    def execute(self, context: Context) -> set[Any]:
        return report_errors(self, lambda: api.show_clip(get_active_armature(context), self.clip))


class GenerateClipSet(ClipOperator, JobOperator):
    """Make an action for each clip in the list"""

    bl_idname = "mambo.generate_clip_set"
    bl_label = "Generate Clips"

    clip: StringProperty(
        name="Clip", description="Make only this one again, with the next seed", options=SKIP_SAVE
    )
    travel: EnumProperty(**KEYING["travel"].keywords | {"default": "root"})
    reduce_cm: FloatProperty(**KEYING["reduce_cm"].keywords)

    def start_job(self) -> Job[list[Action]]:
        armature = get_active_armature(bpy.context)
        keying = {"travel": self.travel, "reduce_cm": self.reduce_cm}
        if self.clip:
            return api.start_clip_reroll(armature, self.clip, **keying)
        return api.start_clip_set(armature, **keying)


class ExportClipSet(ClipOperator):
    """Write the character and its kept clips as one glTF or FBX file"""

    bl_idname = "mambo.export_clip_set"
    bl_label = "Export Clips"
    bl_options = set[Any]()

    filepath: StringProperty(name="File", subtype="FILE_PATH", options=PATH_OPTIONS)
    filter_glob: StringProperty(default="*.glb;*.gltf;*.fbx", options={"HIDDEN"})
    check_existing: BoolProperty(
        default=True, options={"HIDDEN"}
    )  # the browser warns of a replacement
    overwrite: BoolProperty(name="Overwrite", options={"HIDDEN", "SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> set[Any]:
        self.filepath = f"{bpy.path.clean_name(get_active_armature(context).name)}.glb"
        self.overwrite = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[Any]:
        armature = get_active_armature(context)
        return report_errors(
            self, lambda: api.export_clip_set(armature, self.filepath, overwrite=self.overwrite)
        )
