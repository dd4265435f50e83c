"""Hand shapes as one curl for each finger: 0 is straight, and 1 is as in a fist.

Five numbers a hand are enough for fists, grips and points, and a shape can be written by hand for
motion that was captured without fingers.
"""

import numpy as np

from ..arrays import Array
from . import quaternions as quat
from .bodies import BEAT, MOTORICA, SMPL
from .humanoid import FINGER_ROLES, FINGERS, Humanoid
from .poses import Poses
from .skeleton import Skeleton

# Parent-relative rotation vectors of the left hand's joints in the T-pose, from the knuckle out,
# at curls 0 and 1. The thumb's are the means of open hands and of fists in the training clips.
_FIST = np.array([[0, 0, -1.4], [0, 0, -1.5], [0, 0, -1.25]])
_THUMB_OPEN = np.array([[0.02, 0.15, -0.05], [0.0, 0.15, 0.03], [0.0, -0.05, 0.0]])
_THUMB_FIST = np.array([[0.28, 0.32, -0.16], [0.46, 0.79, -0.09], [0.48, 0.98, -0.04]])
_OPEN = np.array([_THUMB_OPEN, *[np.zeros((3, 3))] * 4])
_CLOSED = np.array([_THUMB_FIST, *[_FIST] * 4])
_MIRROR = {"left": np.array([1, 1, 1]), "right": np.array([1, -1, -1])}

# Curls in the order of FINGERS. They are model-written.
HAND_SHAPES = {
    "relaxed": (0.25, 0.18, 0.22, 0.26, 0.3),
    "open": (0.05, 0.03, 0.03, 0.04, 0.05),
    "grip": (0.7, 0.65, 0.7, 0.72, 0.72),
    "fist": (1.0, 1.0, 1.0, 1.0, 1.0),
    "point": (0.8, 0.02, 0.9, 0.95, 0.95),
    "thumb": (-0.1, 1.0, 1.0, 1.0, 1.0),
    "peace": (0.9, 0.02, 0.02, 0.95, 0.95),
    "claw": (0.3, 0.42, 0.42, 0.42, 0.42),
}


def add_fingers(body: Humanoid) -> Humanoid:
    """`body` with 30 finger joints after its other joints."""
    skeleton = body.skeleton
    names, parents = list(skeleton.names), list(skeleton.parents)
    offsets, tips = list(skeleton.offsets), list(skeleton.tips)
    joints = dict(body.joints)
    for role in FINGER_ROLES:
        side, finger, number = role.split("_")
        parent_role = f"{side}_hand" if number == "1" else f"{side}_{finger}_{int(number) - 1}"
        joints[role] = len(names)
        names.append(f"{side.title()}_{finger}{number}")
        parents.append(joints[parent_role])
        offsets.append(BEAT.get_rest_offset(parent_role, role))
        tips.append(BEAT.get_rest_offset(role, f"{side}_{finger}_{int(number) + 1}"))
    return Humanoid(
        Skeleton(tuple(names), tuple(parents), np.array(offsets), np.array(tips)), joints
    )


SMPL_WITH_FINGERS = add_fingers(SMPL)
MOTORICA_WITH_FINGERS = add_fingers(MOTORICA)


def compute_finger_rotations(poses: Poses, side: str) -> Array:
    """(frames, finger, joint, 3) parent-relative rotation vectors, mirrored to the left hand."""
    fingers = []
    for finger in FINGERS:
        roles = [f"{side}_hand", *(f"{side}_{finger}_{number}" for number in (1, 2, 3))]
        chain = np.stack([poses.get_t_pose_rotation(role) for role in roles], axis=1)
        fingers.append(quat.multiply(quat.invert(chain[:, :-1]), chain[:, 1:]))
    return quat.to_rotation_vector(np.stack(fingers, axis=1)) * _MIRROR[side]


def measure_curls(poses: Poses, side: str) -> Array:
    """(frames, 5): the curls that are nearest to the fingers of `poses`."""
    direction = _CLOSED - _OPEN
    projection = ((compute_finger_rotations(poses, side) - _OPEN) * direction).sum((2, 3))
    return projection / (direction**2).sum((1, 2))


def set_curls(poses: Poses, side: str, curls: Array) -> None:
    """Poses the fingers of a body from `add_fingers` by (frames, 5) `curls`, in place."""
    vectors = (_OPEN + curls[..., None, None] * (_CLOSED - _OPEN)) * _MIRROR[side]
    local_rotations = quat.from_rotation_vector(vectors)
    rotations = poses.get_rotation(f"{side}_hand")[:, None]
    for index in range(3):
        rotations = quat.multiply(rotations, local_rotations[:, :, index])
        for finger, finger_rotations in zip(FINGERS, rotations.swapaxes(0, 1), strict=True):
            poses.rotations[poses.body.joints[f"{side}_{finger}_{index + 1}"]] = finger_rotations


def has_fingers(poses: Poses) -> bool:
    joints = poses.body.joints
    return all(joints.get(role) in poses.rotations for role in FINGER_ROLES)
