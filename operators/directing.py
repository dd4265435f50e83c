"""The timeline's operators, and those that act on the active character's take."""

from typing import Any

from bpy.props import BoolProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Action, Context, Event, Object, Operator

from .. import api
from ..jobs.job import Job
from ..properties.options import (
    PATH_OPTIONS,
    SKIP_SAVE,
    BatchProperties,
    FormationProperties,
    KeyingProperties,
    TimelineDirectionProperties,
    TimelineProperties,
    get_property_values,
)
from ..scene import records
from .base import JobOperator, report_errors
from .rigs import get_active_armature


class GenerateTimeline(
    TimelineProperties, TimelineDirectionProperties, BatchProperties, KeyingProperties, JobOperator
):
    """Make the selected characters perform every block of the timeline, as one action"""

    bl_idname = "mambo.generate_timeline"
    bl_label = "Generate Timeline"
    bl_options = {"UNDO"}

    def start_job(self) -> Job[list[Action]]:
        options = get_property_values(
            self, TimelineProperties, TimelineDirectionProperties, BatchProperties, KeyingProperties
        )
        return api.start_timeline(**options)


class AddPrompt(Operator):
    """Mark the Text panel's prompt as a block, from the current frame on"""

    bl_idname = "mambo.add_prompt"
    bl_label = "Add Prompt"
    bl_options = {"UNDO"}

    prompt: StringProperty(name="Prompt", options=SKIP_SAVE)
    seconds: FloatProperty(name="Seconds", default=4, options=SKIP_SAVE)
    seed: IntProperty(name="Seed", min=0, options=SKIP_SAVE)

    def execute(self, context: Context) -> set[Any]:
        return report_errors(self, lambda: api.add_prompt(self.prompt, self.seconds, self.seed))


class AddSound(Operator):
    """Add a sound file to the timeline at the current frame"""

    bl_idname = "mambo.add_sound"
    bl_label = "Add to Timeline"
    bl_options = {"UNDO"}

    filepath: StringProperty(name="File", subtype="FILE_PATH", options=PATH_OPTIONS)
    cue: StringProperty(name="Name", description="Such as 'say: anger'", options=SKIP_SAVE)
    filter_sound: BoolProperty(default=True, options={"HIDDEN"})
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[Any]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[Any]:
        return report_errors(self, lambda: api.add_sound(self.filepath, self.cue))


class AddStyle(Operator):
    """Dance in this style from the current frame on"""

    bl_idname = "mambo.add_style"
    bl_label = "Change Style"
    bl_options = {"UNDO"}

    style: StringProperty(name="Style", options=SKIP_SAVE)

    def execute(self, context: Context) -> set[Any]:
        return report_errors(self, lambda: api.add_style(self.style))


class AddHold(Operator):
    """Mark the current frame, so that the next take holds a pose there"""

    bl_idname = "mambo.add_hold"
    bl_label = "Add Hit or Freeze"
    bl_options = {"UNDO"}

    seconds: FloatProperty(name="Seconds", description="0 is a hit", min=0, options=SKIP_SAVE)

    def execute(self, context: Context) -> set[Any]:
        return report_errors(self, lambda: api.add_hold(self.seconds))


class NameStrips(Operator):
    """Make blocks of the sequencer's selected sound strips, by naming them"""

    bl_idname = "mambo.name_strips"
    bl_label = "Name Strips"
    bl_options = {"UNDO"}

    cue: StringProperty(name="Name", options=SKIP_SAVE)

    def execute(self, context: Context) -> set[Any]:
        return report_errors(self, lambda: api.name_strips(self.cue))


def get_active_character(context: Context) -> Any:
    """The active armature if its active action has a take record, and otherwise None."""
    armature = get_active_armature(context)
    if armature is None:
        return None
    action = records.get_active_action(armature)
    return armature if action and "mambo" in action else None


class TakeOperator(Operator):
    """The base class of the operators that need an active character with a take."""

    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return get_active_character(context) is not None

    def apply_to_character(self, character: Object) -> object:
        raise NotImplementedError

    def execute(self, context: Context) -> set[Any]:
        return report_errors(self, lambda: self.apply_to_character(get_active_character(context)))


class FlipTake(TakeOperator):
    """Play another of the takes that were generated together"""

    bl_idname = "mambo.flip_take"
    bl_label = "Flip Take"

    step: IntProperty(name="Step", default=1, options=SKIP_SAVE)

    def apply_to_character(self, character: Object) -> object:
        return api.flip_take(character, self.step)


class KeepTake(TakeOperator):
    """Delete the other takes that were generated together with this one"""

    bl_idname = "mambo.keep_take"
    bl_label = "Keep This Take"

    def apply_to_character(self, character: Object) -> None:
        api.keep_take(character)


class MarkBeats(TakeOperator):
    """Add a timeline marker at each beat of this take's dance"""

    bl_idname = "mambo.mark_beats"
    bl_label = "Mark Beats"

    def apply_to_character(self, character: Object) -> None:
        api.mark_beats(character)


class MarkSections(TakeOperator):
    """Add a timeline marker at each section of this take's song, to move, rename or restyle"""

    bl_idname = "mambo.mark_sections"
    bl_label = "Mark Sections"

    def apply_to_character(self, character: Object) -> None:
        api.mark_sections(character)


class RerollSection(TakeOperator):
    """Give the section at the playhead, and its repeats, other moves or another style"""

    bl_idname = "mambo.reroll_section"
    bl_label = "Reroll Section"

    style: StringProperty(name="Style", description="Empty keeps its style", options=SKIP_SAVE)

    def apply_to_character(self, character: Object) -> object:
        return api.reroll_section(character, self.style)


class ArrangeGroup(FormationProperties, Operator):
    """Move the selected characters into a formation"""

    bl_idname = "mambo.arrange_group"
    bl_label = "Arrange Group"
    bl_options = {"REGISTER", "UNDO"}

    def execute(self, context: Context) -> set[Any]:
        options = get_property_values(self, FormationProperties)
        return report_errors(self, lambda: api.arrange_group(**options))


class Reproduce(TakeOperator):
    """Generate this take again, from its recorded inputs, seed and model"""

    bl_idname = "mambo.reproduce"
    bl_label = "Reproduce"

    def apply_to_character(self, character: Object) -> object:
        return api.reproduce(character)
