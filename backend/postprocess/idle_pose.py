"""Makes a one-shot clip start, and usually end, exactly at its set's idle pose."""

import numpy as np

from ..motion import edits, filters
from ..motion.poses import Poses


def create_idle_targets(poses: Poses, idle: Poses, turn: float | None) -> Poses:
    """The first pose of `idle` at each frame: at the start's floor position, then at the end's."""
    targets = idle.select_frames(np.zeros(len(poses.pelvis), int))
    half = len(poses.pelvis) // 2
    end = edits.transform_poses(targets.select_frames(slice(half, None)), turn or 0.0)
    start = targets.select_frames(slice(half))
    for part, frame in (start, 0), (end, -1):
        part.pelvis = part.pelvis + filters.from_floor(
            filters.to_floor(poses.pelvis[frame] - part.pelvis[0])
        )
    return start.concatenate(end)


def match_idle_pose(poses: Poses, idle: Poses, turn: float | None) -> Poses:
    """`turn` is in radians about the vertical, or None for a clip that ends in another posture."""
    is_keyframe = np.zeros(len(poses.pelvis), bool)
    is_keyframe[[0, 0 if turn is None else -1]] = True
    return edits.blend_poses_to_keyframes(
        poses, create_idle_targets(poses, idle, turn), is_keyframe
    )
