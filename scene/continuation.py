"""Finds where the existing animation leaves a character, so that a new take starts there."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..backend.arrays import Array
from ..backend.motion import filters
from ..backend.motion import quaternions as quat
from ..backend.motion.humanoid import BODY_ROLES
from ..backend.rigging.anatomy import Anatomy
from ..backend.rigging.control_goals import find_root_bone
from ..backend.rigging.control_search import resolve_controls
from ..backend.rigging.tracks import ROTATION_CHANNELS
from . import layers, provenance
from .evaluation import extract_rotations, remove_root_transform, sample_pose_matrices
from .key_span import list_remaining_frames
from .keyframes import FRAME_TOLERANCE
from .provenance import TakeRange

MIN_ROOT_MOTION = 1e-6  # the range of a curve's values; a curve with less is a static pose


@dataclass(frozen=True, kw_only=True)
class StartState:
    """The character just before a take, relative to its root bone."""

    frame: float  # the scene frame at which the existing pose is read
    continues: bool = False  # the body is animated before the take
    position: complex = 0j  # of the pelvis on the floor, as z + ix in the armature's units
    heading: float = 0.0  # radians about the vertical


def list_motion_paths(owner: Any) -> set[str]:
    """The data paths of the location and the rotation of a pose bone or an object."""
    return {owner.path_from_id(channel) for channel in ("location", *ROTATION_CHANNELS)}


def has_user_root_motion(armature: Any, anatomy: Anatomy) -> bool:
    """Whether the user has animated the root bone. A take then plays on top of that motion."""
    if (root := find_root_bone(anatomy)) is None:
        return False
    for curve in provenance.list_user_curves(
        armature, list_motion_paths(armature.pose.bones[root])
    ):
        values = [key.co.y for key in curve.keyframe_points]
        if layers.is_procedural(curve) or np.ptp(values) > MIN_ROOT_MOTION:
            return True
    return False


def _list_body_paths(armature: Any, anatomy: Anatomy) -> set[str]:
    body, pose_bones = anatomy.body, armature.pose.bones
    joints = {body.joints[role] for role in BODY_ROLES if role in body.joints}
    controls = resolve_controls(anatomy, joints)
    bones = anatomy.rig.find_dependencies([*controls.bindings, *controls.poles])
    if has_user_root_motion(armature, anatomy):
        bones -= {find_root_bone(anatomy)}
    return {
        path
        for bone in bones
        if bone < len(pose_bones)
        for path in list_motion_paths(pose_bones[bone])
    }


def find_start_state(
    armature: Any, anatomy: Anatomy, first_frame: float, replaced_takes: tuple[TakeRange, ...]
) -> StartState:
    """The state before a take at `first_frame`, as it will be without `replaced_takes`."""
    frames = list_remaining_frames(armature, _list_body_paths(armature, anatomy), replaced_takes)
    earlier_frames = [frame for frame in frames if frame < first_frame - FRAME_TOLERANCE]
    latest_frame = max(earlier_frames, default=-np.inf)
    # A replaced take that is the last motion before `first_frame` must not be continued.
    replaced_starts = [take.first_frame for take in replaced_takes]
    frame = min([first_frame, *(start for start in replaced_starts if start > latest_frame)])
    if not earlier_frames:
        return StartState(frame=frame)
    matrices = sample_pose_matrices(armature, [frame - 1])
    matrices = remove_root_transform(armature, matrices, find_root_bone(anatomy))[0]
    body = anatomy.body
    inverse_facing = quat.invert(body.facing)
    hip_bones = [anatomy.get_bone_index("left_thigh"), anatomy.get_bone_index("right_thigh")]
    pelvis = quat.rotate(inverse_facing, matrices[hip_bones, :3, 3].mean(0) - body.floor)
    trunk_bones = [
        anatomy.get_bone_index(role) for role in ("hips", "chest") if role in body.joints
    ]
    rest_rotations = np.array([anatomy.rig.bones[bone].rotation for bone in trunk_bones])
    rotations = quat.multiply(extract_rotations(matrices[trunk_bones]), quat.invert(rest_rotations))
    return StartState(
        frame=frame - 1,
        continues=True,
        position=complex(filters.to_floor(pelvis)),
        heading=_compute_heading(quat.change_basis(body.facing, rotations)),
    )


def _compute_heading(rotations: Array) -> float:
    """The mean heading of joints with these rotations from an upright pose that faces +Z."""
    left = filters.to_floor(quat.rotate(rotations, quat.X)).sum()
    return float(np.angle(left * -1j))
