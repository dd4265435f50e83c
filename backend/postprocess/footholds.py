"""Chooses where each planted foot rests on uneven ground: on a tread, and not across an edge."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..constraints.ground import Ground
from ..motion import filters
from ..motion import quaternions as quat

SHIFTS = np.linspace(-0.21, 0.21, 29)  # metres along the foot
HEEL_METRES, TOE_METRES = 0.06, 0.09  # behind the ankle, and beyond the ball with some clearance
SUPPORT_MARGINS = np.array([-0.025, -0.025, 0, 0.015, 0])  # metres; they keep a foot off edges
MAX_GRADIENT = 0.6
# Costs of a square metre, relative to that of a foot's shift.
GAP_COST = 60
FIXED_COST = 1e6
SPACING_COST = 2  # of the difference between the shifts of consecutive footholds
RISE_COST = 8  # of a step's rise beyond one stair
STAIR_METRES = 0.22


class Footholds(NamedTuple):
    """Each field is (footholds,). Floor vectors are complex numbers z + ix."""

    shifts: Array
    heights: Array  # of the sole's plane, under the shifted ankle
    gradients: Array


def get_sole_distances(foot_length: float, size: float) -> Array:
    """From the ankle along the foot: the heel, the ankle, the middle, the ball and the toe."""
    return np.array(
        [-HEEL_METRES * size, 0, foot_length / 2, foot_length, foot_length + TOE_METRES * size]
    )


def choose_footholds(
    ground: Ground,
    ankles: Array,
    directions: Array,
    levels: Array,
    is_fixed: Array,
    foot_length: float,
    size: float,
) -> Footholds:
    """The footholds are in order of time, of both feet.

    Args:
        ankles: Floor positions on level ground.
        directions: Unit floor vectors from the heel to the toe.
        levels: The height of the ground under each ankle.
        is_fixed: Whether the foot is in a given pose, and so must not shift.
    """
    distances = get_sole_distances(foot_length, size) + size * SUPPORT_MARGINS
    shifts = SHIFTS * size * directions[:, None]
    candidates = ankles[:, None] + shifts
    ceilings = (
        ground.sample(candidates, levels[:, None] + ground.max_step).heights + ground.max_step
    )
    points = candidates[..., None] + distances * directions[:, None, None]
    heights, gradients = ground.sample(points, ceilings[..., None])
    gradients = np.median(gradients.real, axis=-1) + 1j * np.median(gradients.imag, axis=-1)
    gradients /= np.maximum(np.abs(gradients) / MAX_GRADIENT, 1)
    residuals = heights - (gradients * directions[:, None].conj()).real[..., None] * distances
    bases = residuals.max(-1)
    gaps = (bases[..., None] - residuals[..., [1, 3]]).max(-1) / size
    costs = GAP_COST * gaps**2 + np.outer(1 + FIXED_COST * is_fixed, SHIFTS**2)
    indices = _find_cheapest_sequence(costs, bases / size)
    chosen = np.arange(len(ankles)), indices
    return Footholds(shifts[chosen], bases[chosen], gradients[chosen])


def _find_cheapest_sequence(costs: Array, heights: Array) -> Array:
    """The Viterbi algorithm. `costs` and `heights` are (footholds, shifts)."""
    spacing = SPACING_COST * (SHIFTS[:, None] - SHIFTS) ** 2
    totals, choices = costs[0], []
    for index in range(1, len(costs)):
        rises = np.maximum(np.abs(heights[index, :, None] - heights[index - 1]) - STAIR_METRES, 0)
        options = totals + spacing + RISE_COST * rises**2
        choices.append(options.argmin(1))
        totals = costs[index] + options.min(1)
    indices = [int(totals.argmin())]
    for choice in reversed(choices):
        indices.append(int(choice[indices[-1]]))
    return np.array(indices[::-1])


def compute_tilts(gradients: Array) -> Array:
    """(n, 4): the rotations from level ground to planes with these gradients."""
    return quat.find_shortest_arc(quat.Y, quat.Y - filters.from_floor(gradients))
