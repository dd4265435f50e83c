"""What a prompt needs to know about an object: where to stand, sit, reach and put things."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..motion import filters
from .ground import Ground, select_upward_faces

GRID_SIZE = 33  # rays on each side of an object's bounds
LEVEL_TOLERANCE = 0.04  # metres by which the heights of one surface differ
SEAT_HEIGHTS = (0.2, 1.2)  # metres above the object's base; high for a small character
BACKREST_HEIGHT = 0.2  # metres above the seat
MIN_BACKREST_OFFSET = 0.06  # metres from the seat's centre
MAX_SEAT_DEPTH = 0.25  # metres from the front edge to the hips
SURFACE_MARGIN = 0.12  # metres from a surface's edge to where a prop is put
TOP_MARGIN = 0.2  # metres from the far edge of the top step to the ankles
EXIT_DISTANCE = 0.6  # metres beyond the lowest step
POINT_SPACING = 0.08  # metres
MAX_EDGE_DIVISIONS = 256


@dataclass(frozen=True, eq=False, kw_only=True)
class Landmark:
    """Positions are (3,), in metres of a standard body."""

    name: str
    center: Array
    half_height: float
    outline: Array  # floor positions that it covers; empty for an object with no geometry
    surface: Array  # (points, 3) on its largest level top
    seat: Array | None  # None if it is too low or too high to sit on
    seat_heading: float
    top: Array  # where a climb ends
    exit: Array  # where a descent ends


def sample_surface_points(triangles: Array, spacing: float = POINT_SPACING) -> Array:
    """(points, 3) that cover `triangles`, at most one in each cube whose side is `spacing`."""
    lengths = np.linalg.norm(triangles - np.roll(triangles, 1, axis=1), axis=-1).max(1, initial=0)
    divisions = 2 ** np.ceil(np.log2(np.clip(lengths / spacing, 1, MAX_EDGE_DIVISIONS)))
    groups = [np.zeros((0, 3))]
    for count in np.unique(divisions).astype(int):
        rows, columns = np.triu_indices(count + 1)
        weights = np.column_stack([rows, columns - rows, count - columns]) / count
        groups.append((weights @ triangles[divisions == count]).reshape(-1, 3))
    points = np.vstack(groups)
    keys = np.floor(points / spacing).astype(np.int64) @ [1 << 42, 1 << 21, 1]
    return points[np.unique(keys, return_index=True)[1]]


def create_landmark(name: str, origin: Array, heading: float, triangles: Array) -> Landmark:
    """`heading` is that of the object's front. Without `triangles`, everything is at `origin`."""
    vertices = triangles.reshape(-1, 3) if len(triangles) else origin[None]
    lower, upper = vertices.min(0), vertices.max(0)
    center = (lower + upper) / 2
    tops = _sample_tops(triangles, lower, upper)
    surface = _find_largest_level(tops)
    height = surface[0, 1] - lower[1]
    seat = None
    if not len(triangles):
        seat = origin
    elif SEAT_HEIGHTS[0] < height < SEAT_HEIGHTS[1]:
        seat, heading = _locate_seat(surface, vertices, heading)
    highest = tops[tops[:, 1] > tops[:, 1].max() - LEVEL_TOLERANCE]
    lowest = tops[tops[:, 1] < tops[:, 1].min() + LEVEL_TOLERANCE].mean(0)
    ascent = filters.from_floor(np.exp(1j * np.angle(filters.to_floor(highest.mean(0) - lowest))))
    depth = ((highest - highest.mean(0)) @ ascent).max()
    return Landmark(
        name=name,
        center=center,
        half_height=float(center[1] - lower[1]),
        outline=filters.to_floor(sample_surface_points(triangles * [1, 0, 1])),
        surface=_remove_margin(surface),
        seat=seat,
        seat_heading=heading,
        top=highest.mean(0) - max(TOP_MARGIN - depth, 0) * ascent,
        exit=lowest - EXIT_DISTANCE * ascent,
    )


def _sample_tops(triangles: Array, lower: Array, upper: Array) -> Array:
    """(points, 3) that are seen from above. Without any, the middle of the bounds' top."""
    fractions = (np.arange(GRID_SIZE) + 0.5) / GRID_SIZE
    x, _, z = (lower + fractions[:, None] * (upper - lower)).T
    points = (z[:, None] + 1j * x).ravel()
    ground = Ground(triangles=select_upward_faces(triangles), floor_height=-np.inf)
    tops = filters.from_floor(points)
    tops[:, 1] = ground.sample(points, np.inf).heights
    if not np.isfinite(tops[:, 1]).any():
        return np.array([[x.mean(), upper[1], z.mean()]])
    return tops[np.isfinite(tops[:, 1])]


def _find_largest_level(tops: Array) -> Array:
    is_level = np.abs(tops[:, 1, None] - tops[:, 1]) < LEVEL_TOLERANCE
    return tops[is_level[is_level.sum(1).argmax()]]


def _locate_seat(surface: Array, vertices: Array, heading: float) -> tuple[Array, float]:
    """The seat faces away from its backrest, along one of the object's axes."""
    center = surface.mean(0)
    backrest = vertices[vertices[:, 1] > center[1] + BACKREST_HEIGHT]
    offset = complex(filters.to_floor(center - backrest.mean(0))) if len(backrest) else 0j
    if abs(offset) > MIN_BACKREST_OFFSET:
        heading += np.pi / 2 * round((np.angle(offset) - heading) / (np.pi / 2))
    forward = filters.from_floor(np.exp(1j * heading))
    depth = ((surface - center) @ forward).max()
    return center + max(depth - MAX_SEAT_DEPTH, 0) * forward, float(heading)


def _remove_margin(surface: Array) -> Array:
    offsets = (surface - surface.mean(0)) * [1, 0, 1]
    radii = np.abs(offsets).max(0) + 1e-9
    return surface - offsets * np.minimum(SURFACE_MARGIN / radii, 1)
