"""Adds a pin for the user, with an empty where the object itself is not the place."""

from typing import Any

import bpy
from bpy.types import Object
from mathutils import Matrix

from ..backend.constraints.pin_parts import LOOK, PICK_UP, POSITION, SEAT
from ..backend.errors import MamboError
from ..backend.rigging.anatomy import find_anatomy
from . import characters, geometry, pin_targets, pins
from .playback import CharacterSpace
from .rigs import RigReader


def create_pin(
    armature: Any, part: str, target: Any, start_frame: int, end_frame: int | None, prop: str
) -> Any:
    """Without `target`, a limb is pinned where it is now, and anything else at the 3D cursor."""
    pins.check_pin(armature, part, start_frame, end_frame, prop)
    if isinstance(target, str):
        target = geometry.get_scene_object(target)
    if target is None and prop == PICK_UP:
        raise MamboError("Select the object to pick up, and the character.")
    if not (target is None or isinstance(target, Object)):
        raise MamboError(f"A pin's target must be an object or its name, not {target!r}.")
    frame = bpy.context.scene.frame_current
    with characters.prefix_errors(armature):
        anatomy = find_anatomy(RigReader(armature, frame).rig)
    if target is None:
        location: Any = bpy.context.scene.cursor.location
        if part not in (POSITION, SEAT, LOOK):
            bone = armature.pose.bones[anatomy.get_bone_index(part)]
            location = armature.matrix_world @ bone.head
        name = f"{armature.name} {part.replace('_', ' ').title()}"
        target = pins.create_marker(name, Matrix.Translation(location))
    elif target != armature:
        target = pin_targets.find_pin_target(
            target, part, prop, CharacterSpace(armature, anatomy, frame)
        )
    return pins.add_pin(armature, part, target, start_frame, end_frame, prop)
