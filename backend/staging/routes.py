"""Routes between two places, and how the ground along them shortens a step."""

import logging
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Array
from ..constraints.motion_constraints import MotionConstraints
from ..constraints.pin_parts import SEAT
from ..diffusion.smooth_root import smooth_trajectory
from ..motion import filters

if TYPE_CHECKING:
    from .obstacles import ObstacleMap

logger = logging.getLogger(__name__)

SAMPLE_METRES = 0.02
CORNER_SIGMA_METRES = 0.2
PATH_MERGE_METRES = 0.5  # over which a route leaves a given path for a place beside it
SEAT_RADIUS = 0.15  # metres; a seat is an obstacle even if it has no mesh
MIN_CLEARANCE = 0.08  # metres; a route with less passes through something
MIN_RISER_METRES = 0.05
MAX_STEP_RISE = 0.17  # metres in one step on a slope
GRADE_SIGMA_METRES = 0.25
MIN_STEP_METRES = 0.2
EDGE_MARGIN_METRES = 0.25  # from where a walk stops to a drop or a barrier


@dataclass(frozen=True, eq=False)
class Route:
    points: Array  # floor positions, about SAMPLE_METRES apart
    heights: Array  # of the ground

    @property
    def length(self) -> float:
        return float(np.abs(np.diff(self.points)).sum())

    @property
    def directions(self) -> Array:
        return np.unwrap(np.angle(filters.compute_deltas(self.points)))

    def count_steps(self, step_length: float) -> Array:
        """The footsteps taken up to each point, by a gait with this step on level ground."""
        rises = filters.compute_deltas(self.heights)
        is_riser = np.abs(rises) > MIN_RISER_METRES
        sigma = GRADE_SIGMA_METRES / SAMPLE_METRES
        grades = filters.smooth_gaussian(np.abs(rises) * ~is_riser, sigma) / SAMPLE_METRES
        lengths = np.minimum(step_length, MAX_STEP_RISE / np.maximum(grades, 1e-6))
        risers = np.flatnonzero(is_riser)
        for first, last in pairwise(risers):
            depth = (last - first) * SAMPLE_METRES
            if depth < step_length:  # one step on each tread, and one to arrive and to leave
                span = slice(max(2 * first - last, 0), last + (last - first) // 2)
                lengths[span] = max(depth, MIN_STEP_METRES)
        return filters.integrate_deltas(np.abs(filters.compute_deltas(self.points)) / lengths)


def resample_polyline(corners: Array) -> Array:
    distances = np.r_[0, np.cumsum(np.abs(np.diff(corners)))]
    count = max(round(distances[-1] / SAMPLE_METRES), 1) + 1
    return np.interp(np.linspace(0, distances[-1], count), distances, corners)


class RoutePlanner:
    def __init__(self, constraints: MotionConstraints) -> None:
        self._constraints = constraints
        self._corners: dict[tuple[complex, complex], Array] = {}

    @cached_property
    def _map(self) -> "ObstacleMap | None":
        constraints = self._constraints
        ring = filters.from_floor(SEAT_RADIUS * np.exp(1j * np.arange(0, 6.3, 0.3)))
        seats = [pin.positions[0] + ring for pin in constraints.pins if pin.role == SEAT]
        obstacles = np.vstack([constraints.obstacles, *seats])
        if not (len(obstacles) or constraints.ground):
            return None
        from .obstacles import ObstacleMap  # SciPy is slow to import

        return ObstacleMap(obstacles, constraints.ground, constraints.list_places())

    def measure_clearance(self, points: Array) -> Array:
        return self._map.measure_clearance(points) if self._map else np.full(points.shape, np.inf)

    def sample_heights(self, points: Array, ceiling: float) -> Array:
        ground = self._constraints.ground
        return ground.sample(points, ceiling).heights if ground else np.zeros(points.shape)

    def find_route(self, start: complex, goal: complex, height: float, progress: float) -> Route:
        """It follows the constraints' path if there is one, of which `progress` metres are done."""
        if len(self._constraints.path):
            corners = self._follow_path(start, goal, progress)
        elif (start, goal) in self._corners:
            corners = self._corners[start, goal]
        else:
            corners = self._map.find_corners(start, goal) if self._map else np.array([start, goal])
            self._corners[start, goal] = corners
        points = resample_polyline(corners)
        if len(corners) > 2:
            sigma = CORNER_SIGMA_METRES / SAMPLE_METRES / (4 if len(self._constraints.path) else 1)
            points = resample_polyline(smooth_trajectory(points, sigma))
        return Route(points, self._trace_ground(points, height)[0])

    def limit_route(self, points: Array, height: float) -> Route:
        """The part of `points` before a drop or a barrier in the ground."""
        heights, is_blocked = self._trace_ground(points, height)
        count = len(points)
        if is_blocked.any():
            count = max(int(is_blocked.argmax() - EDGE_MARGIN_METRES / SAMPLE_METRES), 1)
        return Route(points[:count], heights[:count])

    def warn_if_blocked(self, route: Route, description: str) -> None:
        margin = round(2 * EDGE_MARGIN_METRES / SAMPLE_METRES)
        clearances = self.measure_clearance(route.points[margin:-margin])
        if not len(self._constraints.path) and (clearances < MIN_CLEARANCE).any():
            logger.warning("%s has no free way to it, so the route crosses something.", description)

    def _trace_ground(self, points: Array, height: float) -> tuple[Array, Array]:
        if ground := self._constraints.ground:
            return ground.trace(points, height)
        return np.zeros(len(points)), np.zeros(len(points), bool)

    def _follow_path(self, start: complex, goal: complex, progress: float) -> Array:
        path = resample_polyline(self._constraints.path)
        # A path may pass one place twice, so the part that is surely behind is left out.
        path = path[min(int(0.8 * progress / SAMPLE_METRES), len(path) - 1) :]
        first = int((np.abs(path - start) + 1e-5 * np.arange(len(path))).argmin())
        if goal != path[-1]:
            path = path[: first + int(np.abs(path[first:] - goal).argmin()) + 1]
        path = path[first:]
        if len(path) < 2:
            return np.array([start, goal])
        distances = np.arange(len(path)) * SAMPLE_METRES
        for gap, offsets in ((start - path[0], distances), (goal - path[-1], distances[::-1])):
            extent = min(PATH_MERGE_METRES + 2 * abs(gap), distances[-1])
            path = path + gap * filters.smoothstep(offsets, extent, 0)
        return path
