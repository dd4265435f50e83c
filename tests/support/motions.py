"""Loads and transforms motion for the tests of `backend.motion` and `backend.postprocess`."""

import numpy as np

from mambo.backend.motion import quaternions as quat
from mambo.backend.motion.bodies import MOTORICA
from mambo.backend.motion.bvh_import import load_poses
from mambo.backend.motion.poses import Poses
from mambo.backend.motion.retarget import retarget
from mambo.backend.motion.skeleton import Motion, Skeleton

from . import walk

EULER_ORDERS = ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]


def load_retargeted_poses(path):
    """Load a BVH file at 30 fps onto the dance skeleton, with every joint driven."""
    return Poses.from_motion(retarget(load_poses(path, 30), MOTORICA).to_motion(), MOTORICA)


def load_walk_poses(directory, **options):
    return load_retargeted_poses(walk.write_bvh(directory / "walk.bvh", **options))


def load_joint_positions(directory, bvh_text):
    """Return the positions (frames, joints, 3) of `bvh_text` on the dance skeleton."""
    path = directory / "take.bvh"
    path.write_bytes(bvh_text.encode())
    return np.stack(load_retargeted_poses(path).compute_positions(), axis=1)


def change_joint_axes(motion, axes):
    """Return the same world motion with each joint's local axes rotated by `axes` (joints, 4)."""
    skeleton = motion.skeleton
    to_parent = quat.invert(np.vstack([axes, quat.IDENTITY])[list(skeleton.parents)])
    offsets = quat.rotate(to_parent, skeleton.offsets)
    tips = quat.rotate(quat.invert(axes), skeleton.tips)
    rotations = quat.multiply(to_parent, quat.multiply(motion.rotations, axes))
    skeleton = Skeleton(skeleton.names, skeleton.parents, offsets, tips)
    return Motion(skeleton, motion.fps, rotations, motion.translations)
