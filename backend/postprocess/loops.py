"""Loop closure. A loop's last frame repeats its first pose, displaced by the cycle's travel."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array
from ..constraints.targets import ConstraintTargets
from ..motion import edits, filters
from ..motion import quaternions as quat
from ..motion.poses import Poses
from ..motion.quaternions import Y

CONTEXT_SECONDS = 2  # of the adjacent cycles, in which a loop's contacts are solved


def match_loop_seam(poses: Poses, targets: ConstraintTargets) -> Poses:
    """Blends the last two frames to the first two, so that pose and velocity are continuous.

    `poses` has one frame more than the loop.
    """
    period = len(poses.pelvis) - 2
    target_poses = poses.select_frames(np.arange(period + 2) % period)
    generated_travel = complex(filters.to_floor(poses.pelvis[period] - poses.pelvis[0]))
    travel = targets.compute_loop_travel(generated_travel)
    target_poses.pelvis[-2:] += filters.from_floor(np.array(travel))
    is_keyframe = np.zeros(period + 2, bool)
    is_keyframe[:2] = is_keyframe[-2:] = True
    return edits.blend_poses_to_keyframes(poses, target_poses, is_keyframe)


def extend_loop(loop: Poses, margin: int) -> Poses:
    """`loop` with `margin` frames of the previous and the next cycle."""
    period = len(loop.pelvis) - 1
    cycles, indices = np.divmod(np.arange(-margin, period + margin + 1), period)
    poses = loop.select_frames(indices)
    poses.pelvis = poses.pelvis + cycles[:, None] * (loop.pelvis[-1] - loop.pelvis[0])
    return poses


def cut_cycle(loop: Poses, starts: list[int], period: int) -> Poses:
    """The loop of `period` frames, from one of `starts`, that needs the least change to close."""
    extended = extend_loop(loop, period)
    cycles = [
        extended.select_frames(slice(period + start, 2 * period + start + 1)) for start in starts
    ]

    def compute_gaps(cycle: Poses) -> Array:
        first, last = np.array(
            [rotation[[0, -1]] for rotation in cycle.rotations.values()]
        ).swapaxes(0, 1)
        return quat.to_rotation_vector(quat.multiply(first, quat.invert(last)))

    cycle = min(cycles, key=lambda item: float(np.square(compute_gaps(item)).sum()))
    progress = np.linspace(0, 1, period + 1)[:, None]
    rotations = {
        joint: quat.multiply(quat.from_rotation_vector(progress * gap), rotation)
        for (joint, rotation), gap in zip(cycle.rotations.items(), compute_gaps(cycle), strict=True)
    }
    travel = (loop.pelvis[-1] - loop.pelvis[0]) * period / (len(loop.pelvis) - 1)
    pelvis = cycle.pelvis + progress * (cycle.pelvis[0] + travel - cycle.pelvis[-1])
    return Poses(loop.body, loop.fps, rotations, pelvis - pelvis[0] * [1, 0, 1])


def solve_loop_contacts(loop: Poses, solve_contacts: Callable[[Poses], Poses]) -> Poses:
    """Applies `solve_contacts` with the adjacent cycles as context, and keeps the loop closed."""
    margin = round(CONTEXT_SECONDS * loop.fps)
    poses = solve_contacts(extend_loop(loop, margin))
    return remove_seam_offset(poses.select_frames(slice(margin, -margin)))


def remove_seam_offset(loop: Poses) -> Poses:
    """Eases the last pose onto the first. A foot that never lifts keeps its lock's offset."""
    is_end = np.zeros(len(loop.pelvis), bool)
    is_end[[0, -1]] = True
    decay_frames = edits.BLEND_SECONDS * loop.fps
    rotations = {
        joint: edits.blend_rotations_to_keyframes(rotation, rotation[:1], is_end, decay_frames)
        for joint, rotation in loop.rotations.items()
    }
    heights = filters.decay_offsets((loop.pelvis[0] - loop.pelvis) * Y, is_end, decay_frames)
    return Poses(loop.body, loop.fps, rotations, loop.pelvis + heights)
