"""Detects the floor height and foot contacts.

Thresholds are for a body of standard size. Each pair is the arguments of `smoothstep`: the input
that gives 0, then the input that gives 1.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from . import filters
from .humanoid import SIDES
from .poses import Poses
from .quaternions import Y

HEEL, BALL = 0, 1  # indices into the pivot axis of `compute_sole_positions`

CONTACT_HEIGHT_METRES = (0.085, 0.045)
CONTACT_SPEED_METRES_PER_SECOND = (0.75, 0.35)
HEIGHT_OVER_OTHER_FOOT_METRES = (0.045, 0.02)
HEEL_OVER_BALL_METRES = (-0.03, -0.01)
PIVOT_SPEED_WEIGHT_SECONDS = 0.04  # converts a speed difference to a height difference
# The foot with the lower cost (speed + weight * height, in m/s) supports the body.
SUPPORT_HEIGHT_WEIGHT = 12
SUPPORT_COST_DIFFERENCE = (0.25, 0.0)
SUPPORT_SPEED_ALLOWANCE = 1.6  # raises the speed threshold of the supporting foot by this fraction

FLOOR_PERCENTILE = 20  # of the lowest sole height over time
FOOTFALL_THRESHOLD = 0.4  # of the smoothed contact weight


@dataclass(frozen=True, kw_only=True)
class Contacts:
    """Foot contact weights. Each field is (frames, 2): left foot, then right foot."""

    planted: Array  # 0 in the air or in a deliberate slide, 1 where the foot must not move
    on_ball: Array  # 0 where the foot pivots on its heel, 1 where it pivots on its ball
    height: Array  # of the lowest point of the sole, in metres on a body of standard size


def compute_sole_positions(poses: Poses) -> Array:
    """Return the heel and ball positions (frames, 2 sides, 2 pivots, 3), in metres.

    They are the ankle and ball joints, lowered so that y = 0 for a foot flat on the floor.
    """
    body = poses.body
    ankles_and_balls = np.stack([poses.compute_leg_positions(side)[2:] for side in SIDES])
    soles = ankles_and_balls.transpose(2, 0, 1, 3)
    soles[..., 1] -= body.ankle_height
    soles[:, :, BALL, 1] -= [body.get_ball_offset(side) @ body.up for side in SIDES]
    return soles


def compute_foot_slip(sole_positions: Array, on_ball: Array) -> Array:
    """Return the displacement of each foot's pivot to the next frame, (frames, 2).

    The result is in complex floor coordinates (see `filters.to_floor`).
    """
    deltas = filters.compute_deltas(filters.to_floor(sole_positions))
    return deltas[..., HEEL] * (1 - on_ball) + deltas[..., BALL] * on_ball


def find_contacts(poses: Poses) -> Contacts:
    """Detect foot contacts from the height and speed of the soles. The floor is at y = 0."""
    soles = compute_sole_positions(poses) / poses.body.size
    sigma = poses.fps / 30
    on_ball = _compute_pivot_weights(soles, poses.fps, sigma)
    slip = np.abs(compute_foot_slip(soles, on_ball))
    speed = filters.smooth_gaussian(slip, 0.6 * sigma) * poses.fps
    height = soles[..., 1].min(-1)
    # A forward difference is the speed half a frame later, so the height is sampled there too.
    midpoint_height = height + filters.compute_deltas(height) / 2

    cost = speed + SUPPORT_HEIGHT_WEIGHT * np.maximum(midpoint_height, 0)
    support_weight = filters.smoothstep(cost - cost[:, ::-1], *SUPPORT_COST_DIFFERENCE)
    height_weight = filters.smoothstep(midpoint_height, *CONTACT_HEIGHT_METRES)
    speed_weight = filters.smoothstep(
        speed / (1 + SUPPORT_SPEED_ALLOWANCE * support_weight), *CONTACT_SPEED_METRES_PER_SECOND
    )
    relative_height_weight = filters.smoothstep(
        midpoint_height - midpoint_height[:, ::-1], *HEIGHT_OVER_OTHER_FOOT_METRES
    )
    planted = height_weight * speed_weight * np.maximum(support_weight, relative_height_weight)
    return Contacts(planted=planted, on_ball=on_ball, height=height)


def _compute_pivot_weights(soles: Array, fps: float, sigma: float) -> Array:
    """Return `Contacts.on_ball`: the pivot is the lower and slower of the heel and the ball."""
    heights = soles[..., 1]
    distances = np.abs(filters.compute_deltas(filters.to_floor(soles)))
    speeds = filters.smooth_gaussian(distances, sigma) * fps
    heel_lift = heights[..., HEEL] - heights[..., BALL]
    heel_lift = heel_lift + PIVOT_SPEED_WEIGHT_SECONDS * (speeds[..., HEEL] - speeds[..., BALL])
    return filters.smoothstep(filters.smooth_gaussian(heel_lift, sigma), *HEEL_OVER_BALL_METRES)


def place_on_floor(poses: Poses) -> None:
    """Translate all frames vertically, in place, so that the feet stand at y = 0."""
    lowest_heights = compute_sole_positions(poses)[..., 1].min((1, 2))
    poses.pelvis = poses.pelvis - Y * np.percentile(lowest_heights, FLOOR_PERCENTILE)


def find_contact_onsets(poses: Poses) -> Array:
    """Return the frames at which either foot lands."""
    planted = filters.smooth_gaussian(find_contacts(poses).planted, poses.fps / 15)
    in_contact = planted > FOOTFALL_THRESHOLD
    return np.flatnonzero((in_contact[1:] & ~in_contact[:-1]).any(1)) + 1


def find_footfalls(loop: Poses) -> list[tuple[str, int]]:
    """Return (side, frame index) for each contact onset. The last frame repeats the first."""
    planted = find_contacts(loop).planted[:-1]
    radius = max(round(loop.fps / 15), 1)
    shifted = [np.roll(planted, shift, axis=0) for shift in range(-radius, radius + 1)]
    in_contact = np.mean(shifted, axis=0) > FOOTFALL_THRESHOLD
    frames, sides = np.nonzero(in_contact & ~np.roll(in_contact, 1, axis=0))
    return [(SIDES[side], frame) for frame, side in zip(frames.tolist(), sides, strict=True)]
