"""Names the posture of a pose, so that a plan can start from it."""

import numpy as np

from ..arrays import Array
from . import quaternions as quat
from .humanoid import SIDES
from .poses import Poses

STANDING, SEATED = "stand", "seat"

# Metres above the body's lowest joint, on a standard body.
MIN_STANDING_HIP_HEIGHT = 0.73
MAX_FLOOR_HIP_HEIGHT = 0.24
MAX_KNEELING_KNEE_HEIGHT = 0.13
MIN_SEATED_FOOT_DISTANCE = 0.27  # metres over the floor; a crouch has its feet under the hips
MAX_LYING_TRUNK_SINE = 0.5


def detect_posture(poses: Poses, frame: int) -> str:
    """One of stand, seat, crouch, kneel, floor and lie."""
    positions = (
        np.array(poses.select_frames(np.array([frame])).compute_positions())[:, 0] / poses.body.size
    )
    positions[:, 1] -= positions[list(poses.body.joints.values()), 1].min()

    def get_pair(part: str) -> Array:
        return positions[[poses.body.joints[f"{side}_{part}"] for side in SIDES]]

    hips = get_pair("thigh").mean(0)
    if hips[1] > MIN_STANDING_HIP_HEIGHT:
        return STANDING
    if hips[1] < MAX_FLOOR_HIP_HEIGHT:
        trunk = quat.normalize(get_pair("upper_arm").mean(0) - hips)
        return "lie" if trunk[1] < MAX_LYING_TRUNK_SINE else "floor"
    if get_pair("shin")[:, 1].min() < MAX_KNEELING_KNEE_HEIGHT:
        return "kneel"
    foot_distance = np.hypot(*(get_pair("foot").mean(0) - hips)[::2])
    return SEATED if foot_distance > MIN_SEATED_FOOT_DISTANCE else "crouch"
