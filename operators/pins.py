"""Adds pins from the selection, and removes them."""

from typing import Any

from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, Operator

from .. import api
from ..backend.constraints.pin_parts import PIN_PARTS, PROP_ACTIONS
from ..properties.options import SKIP_SAVE, list_enum_items
from ..scene.characters import find_armature
from .base import report_errors

MAX_SEARCHED_OBJECTS = 4  # of the selection, because every redraw of the viewport searches it


def get_pinned_character(context: Any) -> Any:
    """The active or a selected character, or else the one that has a pin on the active object."""
    active = context.object
    for obj in filter(None, [active, *context.selected_objects[:MAX_SEARCHED_OBJECTS]]):
        if armature := find_armature(obj):
            return armature
    if not (active and active.users > len(active.users_collection)):  # a pin is one more user
        return None
    objects = context.scene.objects
    return next(
        (obj for obj in objects if any(pin.target == active for pin in obj.mambo_pins)), None
    )


class PinOperator(Operator):
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return get_pinned_character(context) is not None


class AddPin(PinOperator):
    """Pin this part to the other selected object, or to a new empty, at the current frame or over the preview range"""  # noqa: E501

    bl_idname = "mambo.add_pin"
    bl_label = "Add Pin"

    part: EnumProperty(name="Part", items=list_enum_items(PIN_PARTS), options=SKIP_SAVE)
    prop: EnumProperty(name="Prop", items=list_enum_items(PROP_ACTIONS), options=SKIP_SAVE)

    def execute(self, context: Any) -> set[Any]:
        character, scene = get_pinned_character(context), context.scene
        others = (obj for obj in context.selected_objects if find_armature(obj) != character)
        frames: tuple[int, ...] = (scene.frame_current,)
        if scene.use_preview_range and self.prop == "none":
            frames = scene.frame_preview_start, scene.frame_preview_end
        target = next(others, None)
        status = report_errors(
            self, lambda: api.add_pin(character, self.part, target, *frames, prop=self.prop)
        )
        scene.mambo.pin_index = len(character.mambo_pins) - 1
        return status


class RemovePin(PinOperator):
    """Remove this pin, with the empty and the constraints that were made for it"""

    bl_idname = "mambo.remove_pin"
    bl_label = "Remove Pin"

    index: IntProperty(name="Index", options=SKIP_SAVE)

    def execute(self, context: Context) -> set[Any]:
        return report_errors(
            self, lambda: api.remove_pin(get_pinned_character(context), self.index)
        )
