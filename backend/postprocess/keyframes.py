"""Makes a take match its key poses and context exactly."""

import numpy as np

from ..arrays import Array
from ..constraints.targets import ConstraintTargets
from ..motion import edits
from ..motion.poses import Poses


def match_keyframes(poses: Poses, targets: ConstraintTargets) -> Poses:
    """A copy of `poses`, over the constraints' window, that equals the targets at keyframes."""
    target_poses = targets.sample_poses(targets.window_times, targets.fps)
    if not targets.constraints.anchored:
        _release_floor_positions(target_poses, poses, targets.is_keyframe)
    return edits.blend_poses_to_keyframes(poses, target_poses, targets.is_keyframe)


def _release_floor_positions(target_poses: Poses, poses: Poses, is_keyframe: Array) -> None:
    """Moves each run of keyframes after the first to the floor position that `poses` reaches."""
    run_starts = np.flatnonzero(is_keyframe & ~np.r_[False, is_keyframe[:-1]])
    errors = (target_poses.pelvis - poses.pelvis) * [1, 0, 1]
    first_run_length = int(np.argmin(np.r_[is_keyframe[run_starts[0] :], False]))
    first_run_error = errors[run_starts[0] + first_run_length - 1]
    for start, end in zip(run_starts[1:], [*run_starts[2:], None], strict=False):
        target_poses.pelvis[start:end] += first_run_error - errors[start]
