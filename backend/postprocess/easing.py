"""Removes a jolt at a key pose or at the end of a pin, by spreading it over more frames."""

import numpy as np

from ..arrays import Array
from ..motion import filters
from ..motion import quaternions as quat
from ..motion.body_parts import get_part_joints
from ..motion.humanoid import ARM_CHAIN, LEG_CHAIN, SIDES
from ..motion.poses import Poses

ROLES = ("head", *(f"{side}_{part}" for side in SIDES for part in ARM_CHAIN + LEG_CHAIN))
PERCENTILE = 90
# Tried in turn: the seconds on each side, what is smoothed, and the ratio of an event's
# acceleration to that percentile above which it applies. Smoothed legs tend to slide.
PASSES = (
    (0.13, "upper_body", 1.2),
    (0.13, "all", 1.2),
    (0.3, "upper_body", 1.2),
    (0.55, "upper_body", 1.2),
    (0.23, "all", 1.2),
    (0.45, "all", 1.4),
)
ACCELERATION_ORDER = 2


def _measure_accelerations(poses: Poses) -> Array:
    """(frames,) the mean over the main joints."""
    positions = poses.compute_positions()
    joints = np.stack([positions[poses.body.joints[role]] for role in ROLES], axis=1)
    return np.pad(quat.norm(np.diff(joints, 2, axis=0)).mean(1), 1)


def ease_events(poses: Poses, is_event: Array, is_fixed: Array) -> Poses:
    """A copy that is smoother about those events that need it, and the same where `is_fixed`."""
    if len(is_event) < 2 * filters.JERK_ORDER or not is_event.any():
        return poses
    for seconds, parts, max_ratio in PASSES:
        accelerations = _measure_accelerations(poses)
        limit = max_ratio * np.percentile(accelerations, PERCENTILE)
        is_rough = is_event & filters.compute_sliding_max(accelerations > limit, 1)
        is_free = filters.compute_sliding_max(is_rough, round(seconds * poses.fps)) & ~is_fixed
        if not is_free.any():
            break
        joints = sorted(poses.rotations.keys() & get_part_joints(poses.body, parts))
        stacked = quat.make_continuous(np.stack([poses.rotations[j] for j in joints], axis=1))
        stacked = quat.normalize(filters.minimize_jerk(stacked, is_free, ACCELERATION_ORDER))
        rotations = poses.rotations | dict(zip(joints, stacked.swapaxes(0, 1), strict=True))
        pelvis = filters.minimize_jerk(poses.pelvis, is_free & (parts == "all"), ACCELERATION_ORDER)
        poses = Poses(poses.body, poses.fps, rotations, pelvis)
    return poses
