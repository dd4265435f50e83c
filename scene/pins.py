"""The pins that are stored with an armature. It imports no NumPy, so that panels can use it."""

import uuid
from numbers import Integral
from typing import Any

import bpy
from bpy.types import Object
from mathutils import Matrix

from ..backend.constraints.pin_parts import HAND_PARTS, PIN_PARTS, PROP_ACTIONS, PUT_DOWN
from ..backend.errors import MamboError
from . import props

MARKER_PROPERTY = "mambo_pin"  # marks an empty that Mambo made for a pin
MARKER_SIZE = 0.08
MAX_FRAME = 1_048_574  # Blender's


def list_pins(armature: Any) -> list[Any]:
    return list(armature.mambo_pins)


def add_pin(
    armature: Any,
    part: str,
    target: Object,
    start_frame: int,
    end_frame: int | None,
    prop_action: str = "none",
) -> Any:
    """Returns the new item of `armature.mambo_pins`."""
    check_pin(armature, part, start_frame, end_frame, prop_action)
    if target == armature:
        raise MamboError("A character cannot be pinned to itself.")
    pin = armature.mambo_pins.add()
    pin.name, pin.part, pin.target, pin.prop_action = (
        uuid.uuid4().hex[:6],
        part,
        target,
        prop_action,
    )
    pin.start_frame, pin.end_frame = start_frame, start_frame if end_frame is None else end_frame
    return pin


def check_pin(armature: Any, part: str, start_frame: Any, end_frame: Any, prop_action: str) -> None:
    if part not in PIN_PARTS:
        raise MamboError(f"A pin's part must be one of {', '.join(PIN_PARTS)}, not {part!r}.")
    if prop_action not in PROP_ACTIONS:
        raise MamboError(f"prop must be one of {', '.join(PROP_ACTIONS)}, not {prop_action!r}.")
    if prop_action != "none" and part not in HAND_PARTS:
        raise MamboError(f"Only a hand can carry a prop, and not the {part}.")
    for frame in (start_frame, start_frame if end_frame is None else end_frame):
        if not (isinstance(frame, Integral) and abs(int(frame)) <= MAX_FRAME):
            raise MamboError(
                f"A pin's frame must be a whole number up to {MAX_FRAME}, not {frame!r}."
            )
    if end_frame is not None and end_frame < start_frame:
        raise MamboError(f"The pin ends at frame {end_frame}, before its start at {start_frame}.")
    if armature.library:
        raise MamboError(f"{armature.name} is linked. Make an editable library override first.")


def remove_pin(armature: Any, index: int) -> None:
    """Also removes the constraints and the empty that Mambo made for it."""
    pin = armature.mambo_pins[index]
    target = pin.target
    props.detach_prop(armature, pin)
    armature.mambo_pins.remove(index)
    objects: Any = bpy.data.objects
    is_shared = any(other.target == target for obj in objects for other in obj.mambo_pins)
    if target and MARKER_PROPERTY in target and not (is_shared or target.children):
        bpy.data.objects.remove(target)


def create_marker(name: str, world_matrix: Matrix, parent: Any = None) -> Any:
    """An empty for a pin to target, which follows `parent`."""
    marker = bpy.data.objects.new(name, None)
    marker[MARKER_PROPERTY] = True
    marker.empty_display_type, marker.empty_display_size = "ARROWS", MARKER_SIZE
    marker.show_in_front = True
    bpy.context.scene.collection.objects.link(marker)
    if parent:
        marker.parent, marker.matrix_parent_inverse = parent, parent.matrix_world.inverted_safe()
    marker.matrix_basis = world_matrix
    return marker


def has_target(pin: Any) -> bool:
    """An object that is deleted in the viewport lives on in the pin, but in no scene."""
    return bool(pin.target and pin.target.users_scene)


def get_object_name(pin: Any) -> str:
    """The name of what the pin is on: its target, or the object that Mambo's empty marks."""
    target = pin.target
    if not has_target(pin):
        return ""
    return (target.parent if MARKER_PROPERTY in target and target.parent else target).name


def format_label(pin: Any) -> str:
    action = pin.prop_action if pin.part in HAND_PARTS and pin.prop_action != "none" else pin.part
    preposition = " on" if action == PUT_DOWN else ":"
    return f"{action.replace('_', ' ').title()}{preposition} {get_object_name(pin) or '?'}"


def mark_as_generated(pin: Any, take_frame: int) -> None:
    """Records that a prompt made `pin`, and how it then was."""
    pin.take_frame, pin.generated_state = take_frame, _describe_state(pin)


def is_generated(pin: Any) -> bool:
    """Whether a prompt made `pin`, and the user has not changed it."""
    return pin.generated_state == _describe_state(pin)


def _describe_state(pin: Any) -> str:
    transform = []
    if pin.target and MARKER_PROPERTY in pin.target:
        transform = [round(value, 4) + 0 for row in pin.target.matrix_basis for value in row]
    settings = pin.part, pin.start_frame, pin.end_frame, pin.prop_action, pin.enabled
    return repr((settings, transform))
