"""The root bone, whose initial location and heading are the origin of a take."""

import numpy as np

from ..motion import quaternions as quat
from ..motion.humanoid import STANDARD_LEG_LENGTH
from .anatomy import Anatomy
from .rig import Basis

MAX_ROOT_HEIGHT = 0.25  # above the floor, in leg lengths
MIN_UPRIGHT_GAIN = 0.1  # in the cosine between the body's up axis and the world's


def find_root(anatomy: Anatomy, keyed_bones: set[int]) -> int | None:
    """Return the top-level ancestor of all `keyed_bones`, if it is unkeyed and near the floor."""
    rig, body = anatomy.rig, anatomy.body
    roots = {rig.get_root_path(bone)[0] for bone in keyed_bones}
    if len(roots) != 1 or roots <= keyed_bones:
        return None
    root = roots.pop()
    height = (rig.bones[root].head - body.floor) @ body.up
    return root if height < MAX_ROOT_HEIGHT * STANDARD_LEG_LENGTH * body.size else None


def compute_root_basis(anatomy: Anatomy, root: int, travel: Basis) -> Basis:
    """Compose the root's initial basis with `travel`, its basis had it started at rest."""
    rig, up = anatomy.rig, anatomy.body.up
    bone = rig.bones[root]
    armature_rotation = quat.change_basis(quat.invert(bone.rotation), bone.basis.rotation)
    # Keep only the heading, unless the tilt is what makes the character upright.
    if quat.rotate(armature_rotation, up) @ rig.up < up @ rig.up + MIN_UPRIGHT_GAIN:
        heading = quat.compute_twist_angle(armature_rotation, up)
        armature_rotation = quat.from_axis_angle(up, heading)
    local_rotation = quat.change_basis(bone.rotation, armature_rotation)
    location_rotation = local_rotation if bone.local_location else armature_rotation
    displacement = quat.rotate(location_rotation, np.asarray(travel.location))
    return Basis(
        bone.basis.location + bone.scale * displacement,
        quat.multiply(local_rotation, travel.rotation),
    )
