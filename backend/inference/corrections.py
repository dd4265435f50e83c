"""Key poses for a part of the body, such as a corrected hand, that ease over the whole range."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..constraints.motion_constraints import MotionConstraints
from ..motion import edits
from ..motion import quaternions as quat
from ..motion.body_parts import get_part_joints
from ..motion.poses import Poses
from ..pipeline.request import GenerationRequest
from ..postprocess.take import Take


def find_corrected_frames(constraints: MotionConstraints) -> Array:
    """The isolated key poses inside the range, if only the upper body or less is redone."""
    keys = constraints.keyframes
    if constraints.parts in ("all", "lower_body"):
        return keys[:0]
    is_isolated = ~(np.isin(keys - 1, keys) | np.isin(keys + 1, keys))
    return keys[is_isolated & (keys > constraints.first_frame) & (keys < constraints.final_frame)]


def generate_correction(
    request: GenerationRequest[Any], generate: Callable[[GenerationRequest[Any]], Take]
) -> Take:
    """Adds each key pose, as an eased offset, to motion that was made without it.

    With no prompt and no sound, that motion is the existing one.
    """
    constraints, frames = request.constraints, find_corrected_frames(request.constraints)
    assert constraints.poses is not None
    indices = np.searchsorted(constraints.pose_frames, frames)
    existing = _interpolate_frames(constraints.poses, indices, constraints.parts)
    take = Take(
        poses=existing,
        start_frame=int(constraints.pose_frames[0]),
        first_frame=constraints.first_frame,
        last_frame=constraints.final_frame,
        has_position=True,
    )
    if request.audio or request.options.prompt:
        keyframes = np.setdiff1d(constraints.keyframes, frames)
        take = generate(
            replace(request, constraints=replace(constraints, poses=existing, keyframes=keyframes))
        )

    motion = take.poses.to_motion()
    targets = edits.convert_to_body(constraints.poses.select_frames(indices), take.poses.body)
    joints = sorted(get_part_joints(take.poses.body, constraints.parts))
    rotations = motion.rotations[:, joints]
    goals, rows = rotations.copy(), frames - take.start_frame
    goals[rows] = targets.to_motion().rotations[:, joints]
    is_key = np.isin(take.start_frame + np.arange(len(rotations)), constraints.keyframes)
    is_key[[take.first_frame - take.start_frame, take.last_frame - take.start_frame]] = True
    motion.rotations[:, joints] = edits.blend_rotations_to_keyframes(
        rotations, goals, is_key, np.inf
    )
    return replace(take, poses=Poses.from_motion(motion, take.poses.body))


def _interpolate_frames(poses: Poses, indices: Array, parts: str) -> Poses:
    """A copy in which `parts` are midway between the adjacent frames at `indices`."""
    motion, joints = poses.to_motion(), sorted(get_part_joints(poses.body, parts))
    before, after = (motion.rotations[indices + step][:, joints] for step in (-1, 1))
    motion.rotations[np.ix_(indices, joints)] = quat.slerp(before, after, 0.5)
    return Poses.from_motion(motion, poses.body)
