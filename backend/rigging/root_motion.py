"""The path and the heading of a take's root, as a game engine expects them."""

import numpy as np

from ..arrays import Array
from ..motion import filters
from ..motion import quaternions as quat
from ..motion.heading import compute_heading
from ..motion.poses import Poses
from .anatomy import Anatomy
from .placement import Placement
from .solver import BoneState

HORIZONTAL = np.array([1, 0, 1])  # multiplies a Y-up position to project it onto the floor
TRAVEL_SMOOTHING_SECONDS = 0.4  # faster sway stays on the hips and is not part of the travel
UPRIGHT_COSINES = (0.3, 0.7)  # of the hips' tilt, between which the root starts to turn
HEIGHT_SMOOTHING_SECONDS = 0.15  # turns a flight of stairs into a slope


def compute_travel(poses: Poses, placement: Placement) -> Array:
    """(frames, 3): the pelvis's path over the floor, without its sway."""
    positions = poses.pelvis * HORIZONTAL
    if placement.loop:
        return np.linspace(np.zeros(3), positions[-1] - positions[0], len(positions))
    travel = _smooth_changes(positions, poses.fps, placement.origin_index)
    return travel if placement.spliced else travel + positions[0]


def _smooth_changes(values: Array, fps: float, origin_index: int) -> Array:
    """`values` less their value at `origin_index`, smoothed so that the total change is kept."""
    steps = np.diff(values, axis=0)
    if len(steps):
        steps = filters.smooth_gaussian(steps, TRAVEL_SMOOTHING_SECONDS * fps, edge="symmetric")
    changes = np.concatenate([np.zeros_like(values[:1]), steps.cumsum(0)])
    return changes - changes[origin_index]


def compute_root_motion(
    anatomy: Anatomy, poses: Poses, travel: Array, placement: Placement
) -> BoneState:
    """The transform, in armature space, of a root that follows `travel` and turns with the body."""
    body, turn = anatomy.body, np.zeros(len(travel))
    if not placement.loop:
        # A body that lies down has no heading, and rolling over must not spin its root.
        uprightness = quat.rotate(poses.get_rotation("hips"), body.up)[1:, 1]
        steps = np.diff(compute_heading(poses)) * filters.smoothstep(uprightness, *UPRIGHT_COSINES)
        turn = _smooth_changes(np.r_[0, steps.cumsum()], poses.fps, placement.origin_index)
    if placement.clip_turn is not None:
        turn += (placement.clip_turn - turn[-1]) * filters.smoothstep(
            np.arange(len(turn)), 0, len(turn) - 1
        )
    if placement.scene and placement.scene.ground:
        path = filters.to_floor(poses.pelvis) / body.size
        heights = placement.scene.ground.trace(path, placement.scene.start_height)[0] * body.size
        heights = filters.smooth_gaussian(heights, HEIGHT_SMOOTHING_SECONDS * poses.fps)
        travel = travel + np.outer(heights, quat.Y)
    return BoneState(quat.from_axis_angle(body.up, turn), quat.rotate(body.facing, travel))
