"""Makes a prop follow the hand that carries it, with ordinary constraints whose influence is keyed.

A pick-up is a Child Of constraint. A put-down is a Copy Transforms constraint to an empty where the
prop is left. Both are named after their pin.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ..backend.constraints.pin_parts import HAND_PARTS, PICK_UP, PUT_DOWN
from ..backend.errors import MamboError
from . import versions

REST_MARKER_SIZE = 0.05


def list_prop_pins(armature: Any) -> list[tuple[Any, Any]]:
    """Each pick-up and each put-down that follows one, in order of time, with its prop."""
    held: dict[str, Any] = {}
    pairs = []
    for pin in sorted(armature.mambo_pins, key=lambda pin: pin.start_frame):
        if not (pin.enabled and pin.target and pin.part in HAND_PARTS):
            continue
        if pin.prop_action == PICK_UP:
            if pin.part in held:
                raise MamboError(
                    f"The hand that picks up {pin.target.name} at frame {pin.start_frame} still "
                    f"holds {held[pin.part].name}. Put that down first."
                )
            if pin.target.library:
                raise MamboError(f"{pin.target.name} is linked, so it cannot be carried.")
            held[pin.part] = pin.target
            pairs.append((pin, pin.target))
        elif pin.prop_action == PUT_DOWN:
            if pin.part not in held:
                raise MamboError(f"The hand has nothing to put down at frame {pin.start_frame}.")
            pairs.append((pin, held.pop(pin.part)))
    return pairs


@contextmanager
def release_props(armature: Any, first_frame: int) -> Iterator[None]:
    """Shows the props where they would be without the pins from `first_frame` on."""
    pins = [pin for pin in armature.mambo_pins if pin.start_frame >= first_frame]
    constraints = [item for pin in pins for _, item in _find_constraints(pin) if not item.mute]
    for constraint in constraints:
        constraint.mute = True
    try:
        yield
    finally:
        for constraint in constraints:
            constraint.mute = False


def attach_props(
    armature: Any, hand_bones: dict[str, str], first_frame: int, last_frame: int
) -> None:
    """Makes the constraints of the pins in this range again, for the motion that now plays."""
    for pin in armature.mambo_pins:
        if first_frame <= pin.start_frame <= last_frame:
            detach_prop(armature, pin)
    scene: Any = bpy.context.scene
    current_frame = scene.frame_current_final
    pairs = list_prop_pins(armature)
    for pin, prop in pairs:
        if not first_frame <= pin.start_frame <= last_frame:
            continue
        frame = min(pin.end_frame, last_frame)
        scene.frame_set(frame)
        if pin.prop_action == PICK_UP:
            hand = armature.pose.bones[hand_bones[pin.part]]
            constraint = prop.constraints.new("CHILD_OF")
            constraint.target, constraint.subtarget = armature, hand.name
            constraint.inverse_matrix = (armature.matrix_world @ hand.matrix).inverted_safe()
            constraint.set_inverse_pending = False
        else:
            rest = bpy.data.objects.new(f"{prop.name} Rest", None)
            rest.empty_display_size, rest.matrix_basis = REST_MARKER_SIZE, prop.matrix_world.copy()
            scene.collection.objects.link(rest)
            constraint = prop.constraints.new("COPY_TRANSFORMS")
            constraint.target = rest
        constraint.name = _get_constraint_name(pin)
        _key_activation(prop, constraint, frame)
    if pairs:
        scene.frame_set(int(current_frame // 1), subframe=current_frame % 1)


def detach_prop(armature: Any, pin: Any) -> None:
    for prop, constraint in _find_constraints(pin):
        curves = versions.get_active_fcurves(prop)
        if curve := len(curves) and curves.find(constraint.path_from_id("influence")):
            curves.remove(curve)
        rest = constraint.target
        prop.constraints.remove(constraint)
        if rest and rest != armature and rest.name.startswith(f"{prop.name} Rest"):
            bpy.data.objects.remove(rest)


def _get_constraint_name(pin: Any) -> str:
    return f"Mambo Pin {pin.name}"


def _find_constraints(pin: Any) -> list[tuple[Any, Any]]:
    name = _get_constraint_name(pin)
    return [(obj, obj.constraints[name]) for obj in bpy.data.objects if name in obj.constraints]


def _key_activation(prop: Any, constraint: Any, frame: int) -> None:
    for key_frame, influence in ((frame - 1, 0), (frame, 1)):
        constraint.influence = influence
        constraint.keyframe_insert("influence", frame=key_frame)
    curve = versions.get_active_fcurves(prop).find(constraint.path_from_id("influence"))
    for key in curve.keyframe_points:
        key.interpolation = "CONSTANT"
