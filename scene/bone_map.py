"""The bone map that the sidebar shows and the armature object stores."""

from typing import Any

import bpy

from ..backend.errors import MamboError
from ..backend.motion.humanoid import ROLES
from ..backend.rigging.anatomy import find_anatomy
from ..backend.rigging.virtual_joints import is_virtual
from . import characters
from .rigs import RigReader


def find_bone_map(armature: Any) -> dict[str, str]:
    """The bone name of each role that the armature has, with corrections applied."""
    with characters.prefix_errors(armature):
        body = find_anatomy(RigReader(armature, bpy.context.scene.frame_current).rig).body
    return {
        role: body.skeleton.names[body.joints[role]]
        for role in ROLES
        if role in body.joints and not is_virtual(body.skeleton, body.joints[role])
    }


def populate_bone_map(armature: Any, forget_corrections: bool) -> None:
    """Adds a row for every role first, so that a rejected rig can still be mapped manually."""
    for role in ROLES:
        row = _get_or_add_row(armature, role)
        if forget_corrections:
            row.corrected = False
    bone_names = find_bone_map(armature)
    for row in armature.mambo_bone_map:
        if not row.corrected:
            row.bone = bone_names.get(row.name, "")
            row.corrected = False


def set_bone_correction(armature: Any, role: str, bone: str) -> None:
    """Maps `role` to `bone`. An empty `bone` leaves the role unmapped."""
    if role not in ROLES:
        raise MamboError(
            f"There is no role {role!r}. Roles are named like hips and left_upper_arm."
        )
    if bone and bone not in armature.pose.bones:
        raise MamboError(f"{armature.name} has no bone named {bone!r}.")
    _get_or_add_row(armature, role).bone = bone


def _get_or_add_row(armature: Any, role: str) -> Any:
    if role not in armature.mambo_bone_map:
        armature.mambo_bone_map.add().name = role
    return armature.mambo_bone_map[role]
