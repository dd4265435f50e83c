"""Slows arm swings that are faster than a human's."""

import numpy as np

from ..motion import edits, filters
from ..motion import quaternions as quat
from ..motion.body_parts import get_part_joints
from ..motion.humanoid import SIDES
from ..motion.poses import Poses

# Wrist speeds in m/s, between which smoothing fades in. In AIST++'s waacking, the 99.9th
# percentile is about 8.
SPEED_RANGE = (8.0, 10.0)
SMOOTHING_SECONDS = 0.05
PASS_COUNT = 3


def limit_wrist_speed(poses: Poses) -> Poses:
    """`poses` with each arm's rotations smoothed around the frames where its wrist is too fast."""
    sigma = SMOOTHING_SECONDS * poses.fps
    for side in SIDES:
        for _ in range(PASS_COUNT):
            wrist = poses.compute_positions()[poses.body.joints[f"{side}_hand"]]
            speeds = quat.norm(filters.compute_deltas(wrist)) * poses.fps / poses.body.size
            excess = filters.smoothstep(speeds, *SPEED_RANGE)
            if not np.any(excess):
                break
            rotations = {
                joint: quat.normalize(filters.smooth_gaussian(quat.make_continuous(values), sigma))
                for joint, values in poses.rotations.items()
            }
            smoothed = Poses(poses.body, poses.fps, rotations, poses.pelvis)
            arm = get_part_joints(poses.body, f"{side}_arm")
            poses = edits.blend_layer(poses, smoothed, arm, filters.compute_envelope(excess, sigma))
    return poses
