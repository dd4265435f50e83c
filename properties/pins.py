"""A pin, as an armature stores it in `Object.mambo_pins`."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Object, PropertyGroup

from ..backend.constraints.pin_parts import PIN_PARTS, PROP_ACTIONS
from .options import OVERRIDABLE, list_enum_items


def _is_other_object(self: Any, obj: Any) -> bool:
    return bool(obj != self.id_data)


def _get_end_frame(self: Any) -> int:
    return int(self.start_frame + self.duration)


def _set_end_frame(self: Any, frame: int) -> None:
    self.duration = max(frame - self.start_frame, 0)


class StoredPin(PropertyGroup):
    """`name` identifies it in the names of its prop's constraints."""

    name: StringProperty(override=OVERRIDABLE)
    enabled: BoolProperty(
        name="Enabled", description="Takes follow this pin", default=True, override=OVERRIDABLE
    )
    part: EnumProperty(name="Part", items=list_enum_items(PIN_PARTS), override=OVERRIDABLE)
    target: PointerProperty(
        name="Object",
        description="What the part is pinned to. The pin follows it if it moves",
        type=Object,
        poll=_is_other_object,
        override=OVERRIDABLE,
    )
    start_frame: IntProperty(
        name="Start", description="When the part arrives", override=OVERRIDABLE
    )
    duration: IntProperty(min=0, override=OVERRIDABLE)  # stored, so that moving the start keeps it
    end_frame: IntProperty(
        name="End",
        description="When it may leave. If this is the start, a character stays on its seat",
        get=_get_end_frame,
        set=_set_end_frame,
    )
    prop_action: EnumProperty(
        name="Prop", items=list_enum_items(PROP_ACTIONS), override=OVERRIDABLE
    )
    # Of a pin that a prompt made: the first frame of that take, and the pin as it then was.
    take_frame: IntProperty(override=OVERRIDABLE)
    generated_state: StringProperty(override=OVERRIDABLE)
