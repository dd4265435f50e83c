"""Removes the pops of nearly straight knees."""

import numpy as np

from ..arrays import Array
from ..motion import filters
from ..motion import quaternions as quat
from ..motion.ik import solve_two_bone_ik
from ..motion.poses import Poses
from ..motion.quaternions import X

KNEE_SIGMA_SECONDS = 0.07
MAX_KNEE_LIFT = 0.012  # leg lengths by which smoothing a knee may shorten the leg
STRAIGHT_KNEE_HALF_ANGLES = (0.25, 0.15)  # radians, between which the smoothing fades in


def smooth_knee(poses: Poses, side: str, fixed_frames: Array | None) -> None:
    """Bends a knee that snaps straight, where a millimetre of the leg's length is degrees."""
    hip, knee, ankle, _ = poses.compute_leg_positions(side)
    leg_length = quat.norm(knee - hip) + quat.norm(ankle - knee)
    distance = quat.norm(ankle - hip)
    half_angle = np.arccos(np.minimum(distance / leg_length, 1))
    smoothed = filters.smooth_gaussian(half_angle, KNEE_SIGMA_SECONDS * poses.fps)
    # It only shortens the leg, so no foot is pushed through the floor.
    change = np.clip(leg_length * np.cos(smoothed) - distance, -MAX_KNEE_LIFT * leg_length, 0)
    change *= filters.smoothstep(half_angle, *STRAIGHT_KNEE_HALF_ANGLES)
    if fixed_frames is not None:
        change[np.isin(np.arange(len(change)), fixed_frames)] = 0
    leg = (f"{side}_thigh", f"{side}_shin", f"{side}_foot")
    solve_two_bone_ik(poses, leg, (ankle - hip) * (1 + change / distance)[:, None], X)
