"""The surface that a character walks on, queried with vertical rays."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..motion import filters

MAX_STEP_METRES = 0.3  # above a kerb or a stair, and below a seat
HEADROOM_METRES = 1.5
MIN_UPWARD_NORMAL = 0.3  # a steeper face is a wall
EDGE_TOLERANCE = 1e-6  # of a barycentric coordinate, so that no ray passes between two triangles
MAX_GRID_CELLS = 512  # on a side
MAX_CELLS_PER_TRIANGLE = 8  # on average, beyond one pass over the whole grid


class GroundSamples(NamedTuple):
    heights: Array
    gradients: Array  # complex: the rise per metre along z, and along x


def compute_area_normals(triangles: Array) -> Array:
    """(triangles, 3), each as long as twice its triangle's area."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def select_upward_faces(triangles: Array) -> Array:
    """The faces of one mesh that can be stood on. A sheet whose normals are flipped counts too."""
    normals = compute_area_normals(triangles)
    is_level = np.abs(normals[:, 1]) > MIN_UPWARD_NORMAL * np.linalg.norm(normals, axis=1)
    rises = normals[:, 1] * is_level
    # The signed volume over the mesh's lowest point is negative if it is inside out.
    heights = triangles[..., 1].mean(1)
    volume = rises @ (heights - heights.min(initial=np.inf) + 1e-3)
    return triangles[rises * np.sign(volume) > 0]


def _expand_ranges(counts: Array) -> tuple[Array, Array]:
    """For ranges of these lengths: each element's range, and its index within that."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


@dataclass(frozen=True, eq=False, kw_only=True)
class Ground:
    """Lengths are in metres of a standard body. Floor positions are complex numbers z + ix."""

    triangles: Array  # (triangles, 3 corners, 3), none of them vertical
    floor_height: float = 0.0  # wherever there is no triangle
    max_step: float = MAX_STEP_METRES

    def scale(self, factor: float) -> "Ground":
        return replace(
            self,
            triangles=self.triangles * factor,
            floor_height=self.floor_height * factor,
            max_step=self.max_step * factor,
        )

    def sample(self, points: Array, ceilings: Array | float) -> GroundSamples:
        """The highest surface at each of `points` that is not above its ceiling."""
        indices, faces, hit_heights = self._cast_rays(points.ravel())
        is_below = hit_heights <= np.broadcast_to(ceilings, points.shape).ravel()[indices]
        order = np.flatnonzero(is_below)[np.argsort(hit_heights[is_below])]
        heights = np.full(points.size, self.floor_height, float)
        gradients = np.zeros(points.size, complex)
        heights[indices[order]] = hit_heights[order]  # the last assignment is the highest
        normals = compute_area_normals(self.triangles[faces[order]])
        gradients[indices[order]] = -filters.to_floor(normals) / normals[:, 1]
        return GroundSamples(heights.reshape(points.shape), gradients.reshape(points.shape))

    def trace(self, points: Array, start_height: float) -> tuple[Array, Array]:
        """The heights of a walk along `points`, and where a drop or a barrier would stop it."""
        indices, _, hit_heights = self._cast_rays(points)
        hits: list[list[float]] = [[] for _ in range(len(points))]
        for index, hit in zip(indices.tolist(), hit_heights.tolist(), strict=True):
            hits[index].append(hit)
        height = start_height
        if hits[0] and height + self.max_step < min(hits[0]) < height + HEADROOM_METRES:
            height = min(hits[0])  # the character was placed under the surface
        heights: list[float] = []
        is_blocked = []
        for point_hits in hits:
            previous, ceiling = height, height + self.max_step
            height = max((hit for hit in point_hits if hit <= ceiling), default=self.floor_height)
            has_barrier = any(ceiling < hit < previous + HEADROOM_METRES for hit in point_hits)
            is_blocked.append(bool(heights) and (has_barrier or height < previous - self.max_step))
            heights.append(height)
        return np.array(heights), np.array(is_blocked)

    @cached_property
    def _bounds(self) -> tuple[Array, Array]:
        """The minimum and the maximum (triangles, 2) of x and z."""
        first, second, third = self.triangles[..., ::2].swapaxes(0, 1)
        return (
            np.minimum(np.minimum(first, second), third),
            np.maximum(np.maximum(first, second), third),
        )

    def _cast_rays(self, points: Array) -> tuple[Array, Array, Array]:
        """For every hit: the index of its point, that of its triangle, and its height."""
        indices, faces = self._list_candidates(np.column_stack([points.imag, points.real]))
        corners = self.triangles[faces].astype(float)
        offsets = filters.to_floor(corners) - points[indices, None]
        weights = (np.roll(offsets, -1, 1).conj() * np.roll(offsets, -2, 1)).imag
        weights /= weights.sum(1, keepdims=True)
        is_hit = (weights > -EDGE_TOLERANCE).all(1)
        return indices[is_hit], faces[is_hit], (weights * corners[..., 1]).sum(1)[is_hit]

    def _list_candidates(self, points: Array) -> tuple[Array, Array]:
        """The pairs of a point and a triangle that share a cell of a grid over `points`."""
        lower, upper = points.min(0), points.max(0)
        minima, maxima = self._bounds
        faces = np.flatnonzero(((maxima >= lower) & (minima <= upper)).all(1))
        side = min(int(np.sqrt(len(faces))) + 1, MAX_GRID_CELLS)
        while True:
            scale = side / (upper - lower + 1e-6)
            first, last = (
                ((bounds[faces] - lower) * scale).clip(0, side - 1).astype(int)
                for bounds in (minima, maxima)
            )
            sizes = last - first + 1
            if sizes.prod(1).sum() <= MAX_CELLS_PER_TRIANGLE * len(faces) + side**2:
                break
            side //= 2
        owners, offsets = _expand_ranges(sizes.prod(1))
        cells = (first[owners] + np.column_stack(np.divmod(offsets, sizes[owners, 1]))) @ [side, 1]
        order = np.argsort(cells)
        point_cells = ((points - lower) * scale).astype(int) @ [side, 1]
        starts, ends = np.searchsorted(cells[order], [point_cells, point_cells + 1])
        indices, offsets = _expand_ranges(ends - starts)
        return indices, faces[owners[order[starts[indices] + offsets]]]
