"""Lowers given poses from the ground to the level floor on which takes are generated."""

import numpy as np

from ..arrays import Array
from ..constraints.ground import Ground
from ..motion import filters
from ..motion.contacts import compute_sole_positions
from ..motion.poses import Poses
from ..motion.quaternions import Y
from .limb_goals import get_ankles, place_feet

FOOT_SIGMA_SECONDS = 0.06
SOLE_TOLERANCE_METRES = 0.05  # by which a posed foot may be in the ground


def level_poses(poses: Poses, frames: Array, ground: Ground) -> tuple[Poses, Array]:
    """The level poses, and the ground's height under each in metres of a standard body."""
    size = poses.body.size
    soles = compute_sole_positions(poses) / size
    lowest = soles[..., 1].min(-1)
    ceilings = lowest[..., None] + SOLE_TOLERANCE_METRES
    heights = ground.sample(filters.to_floor(soles), ceilings).heights.max(-1)
    runs = np.split(heights, np.flatnonzero(np.diff(frames) > 1) + 1)
    sigma = FOOT_SIGMA_SECONDS * poses.fps
    heights = np.minimum(np.vstack([filters.smooth_gaussian(run, sigma) for run in runs]), lowest)
    hip_heights = (heights.mean(1) + heights.min(1)) / 2
    level = poses.select_frames(slice(None))
    ankles = [ankle - size * Y * heights[:, [i]] for i, ankle in enumerate(get_ankles(level))]
    level.pelvis = level.pelvis - size * Y * hip_heights[:, None]
    place_feet(level, ankles)
    return level, hip_heights
