"""A grid of distances to the nearest obstacle, and the shortest way over it."""

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse import csgraph

from ..arrays import Array
from ..constraints.ground import HEADROOM_METRES, Ground
from ..motion import filters

CELL_METRES = 0.07
MAX_CELL_COUNT = 260  # on a side; a larger area gets larger cells
MARGIN_METRES = 4.0  # around the places to visit, for detours
OBSTACLE_HEIGHTS = (0.12, 1.7)  # metres above the ground
BODY_RADIUS = 0.38  # metres kept from an obstacle where there is room
CROWDED_COST = 30  # of a cell that touches an obstacle, relative to a free one
OCCUPIED_COST = 3000
NEIGHBOR_OFFSETS = ((0, 1), (1, 0), (1, 1), (1, -1))


class ObstacleMap:
    """Floor positions are complex numbers z + ix."""

    def __init__(self, obstacles: Array, ground: Ground | None, places: Array) -> None:
        """`obstacles` and `places` are (points, 3). The grid covers the `places`."""
        lower, upper = places.min(0) - MARGIN_METRES, places.max(0) + MARGIN_METRES
        self._cell = max(CELL_METRES, float((upper - lower)[::2].max()) / MAX_CELL_COUNT)
        self._origin = complex(filters.to_floor(lower))
        rows, columns = np.indices(((upper - lower)[::-2] / self._cell).astype(int) + 1)
        self._points = self._origin + self._cell * (rows + 1j * columns)
        is_occupied = np.zeros(rows.shape, bool)
        heights, min_height = np.zeros(len(obstacles)), OBSTACLE_HEIGHTS[0]
        if ground:
            ceiling = places[:, 1].max() + HEADROOM_METRES
            levels = ground.sample(self._points, ceiling).heights
            is_occupied = ndimage.morphological_gradient(levels, 2) > ground.max_step
            # The highest neighbour, so that the side of a step is not above the step.
            heights = ndimage.maximum_filter(levels, 3)[
                self._locate_cells(filters.to_floor(obstacles))
            ]
        heights = obstacles[:, 1] - heights
        is_blocking = (heights > min_height) & (heights < OBSTACLE_HEIGHTS[1])
        is_blocking &= ((obstacles > lower) & (obstacles < upper))[:, ::2].all(1)
        is_occupied[self._locate_cells(filters.to_floor(obstacles[is_blocking]))] = True
        self._clearance = np.full(rows.shape, np.inf)
        if is_occupied.any():
            self._clearance = ndimage.distance_transform_edt(~is_occupied) * self._cell

    def measure_clearance(self, points: Array) -> Array:
        """Metres from each of `points` to the nearest obstacle or drop."""
        return self._clearance[self._locate_cells(points)]

    def find_corners(self, start: complex, goal: complex) -> Array:
        """The corners of a short route, with its two ends."""
        if self._is_clear(start, goal, self._compute_required_clearance(start, goal)):
            return np.array([start, goal])
        cells = self._search_grid(start, goal)
        clearances = np.minimum(self.measure_clearance(cells), BODY_RADIUS)
        indices = [0]
        while (first := indices[-1]) < len(cells) - 1:
            last = first + 1
            # A shortcut keeps as much room as the cells that it replaces had.
            while last + 1 < len(cells) and self._is_clear(
                cells[first], cells[last + 1], clearances[first : last + 2]
            ):
                last += 1
            indices.append(last)
        return cells[indices]

    def _locate_cells(self, points: Array) -> tuple[Array, Array]:
        cells = np.round((np.asarray(points) - self._origin) / self._cell)
        row_count, column_count = self._points.shape
        return (
            cells.real.clip(0, row_count - 1).astype(int),
            cells.imag.clip(0, column_count - 1).astype(int),
        )

    def _compute_required_clearance(self, start: complex, goal: complex) -> Array:
        """Along a straight line. Each end may be close to something."""
        distances = np.linspace(0, abs(goal - start), int(abs(goal - start) / self._cell) + 2)
        start_clearance, goal_clearance = self.measure_clearance(np.array([start, goal]))
        allowed = np.minimum(start_clearance + distances / 3, goal_clearance + distances[::-1] / 3)
        return np.minimum(allowed, BODY_RADIUS)

    def _is_clear(self, start: complex, goal: complex, required: Array) -> bool:
        clearances = self.measure_clearance(np.linspace(start, goal, len(required)))
        return bool(
            (clearances >= np.maximum(required - self._cell, np.minimum(required, 0.01))).all()
        )

    def _search_grid(self, start: complex, goal: complex) -> Array:
        """Dijkstra's algorithm. No cell is forbidden, so that a route always exists."""
        costs = 1 + CROWDED_COST * filters.smoothstep(self._clearance, BODY_RADIUS, 0) ** 2
        costs = (costs + OCCUPIED_COST * (self._clearance == 0)).ravel()
        nodes = np.arange(costs.size).reshape(self._points.shape)
        padded = np.pad(nodes, 1, constant_values=-1)
        edges = []
        for offset in NEIGHBOR_OFFSETS:
            neighbors = np.roll(padded, np.negative(offset), (0, 1))[1:-1, 1:-1]
            first, second = nodes[neighbors >= 0], neighbors[neighbors >= 0]
            edges.append((np.hypot(*offset) * (costs[first] + costs[second]), first, second))
        weights, first, second = map(np.concatenate, zip(*edges, strict=True))
        graph = sparse.csr_array((weights, (first, second)), shape=(costs.size, costs.size))
        start_node, goal_node = nodes[self._locate_cells(np.array([start, goal]))]
        _, predecessors = csgraph.dijkstra(
            graph, directed=False, indices=goal_node, return_predecessors=True
        )
        route = [start_node]
        while route[-1] != goal_node:
            route.append(predecessors[route[-1]])
        return np.r_[start, self._points.ravel()[route[1:-1]], goal]
