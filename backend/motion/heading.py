"""The horizontal direction in which a body faces."""

import numpy as np

from ..arrays import Array
from . import filters
from . import quaternions as quat
from .poses import Poses
from .quaternions import X

HEADING_SIGMA_SECONDS = 0.12


def compute_heading(poses: Poses) -> Array:
    """Return the smoothed, unwrapped heading (frames,), in radians about Y. 0 faces +Z."""
    chest = "chest" if "chest" in poses.body.joints else "hips"
    left_axis = quat.rotate(poses.body.facing, X)
    hips_left = filters.to_floor(quat.rotate(poses.get_rotation("hips"), left_axis))
    chest_left = filters.to_floor(quat.rotate(poses.get_rotation(chest), left_axis))
    left = filters.smooth_gaussian(hips_left + chest_left, HEADING_SIGMA_SECONDS * poses.fps)
    forward = left * -1j
    return np.unwrap(np.angle(forward))
