"""The mannequin's face, in metres, with Z up and facing -Y. Its shape keys have ARKit's names."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..backend.arrays import Array
from ..backend.face.roles import BLINK, LIP_CONTROLS, SIDED_CONTROLS, SIDES
from .mannequin_geometry import BONES

SHELL, JOINT, WHITE = range(3)  # material indices
UNUSED_CONTROLS = ("eyeLook", "cheekSquint")
SHAPE_NAMES = (
    *LIP_CONTROLS[:5],
    *(c + side for c in SIDED_CONTROLS for side in SIDES if not c.startswith(UNUSED_CONTROLS)),
)
EYE_RADIUS, LID_RADIUS = 0.0195, 0.0225
PUPIL_RADIANS = 0.4
MOUTH_HEIGHT, MOUTH_HALF_WIDTH = 1.606, 0.025
JAW_DROP = 0.036
BROW_HEIGHT = 1.706
COLUMN_COUNT = 17

Weights = Mapping[str, float]  # by shape name
Surface = Callable[[Array, Array], Array]  # the head's y at each x and z


@dataclass(frozen=True, kw_only=True)
class FacePart:
    """A grid of vertices."""

    compute_vertices: Callable[[Weights], Array]  # (rows, columns, 3)
    material: int
    bone: str = "head"


def _get_sided(weights: Weights, control: str, sides: Array) -> Array:
    """`sides` runs from -1 on the right to 1 on the left."""
    left, right = (weights.get(control + side, 0) for side in SIDES)
    return (left * (1 + sides) + right * (1 - sides)) / 2


def _create_sphere_patch(sign: int, radius: float, azimuths: Array, elevations: Array) -> Array:
    center = np.multiply(BONES["eye.L"][1], [sign, 1, 1])
    ring = np.cos(elevations)
    directions = (
        ring * np.sin(azimuths),
        -ring * np.cos(azimuths),
        np.sin(elevations) + 0 * azimuths,
    )
    return center + radius * np.stack(directions, axis=-1)


def _create_eye_zone(sign: int, radius: float, max_radians: float, _weights: Weights) -> Array:
    """A cap about the line of sight."""
    polar = np.linspace(max_radians, 0, 9)[:, None]
    around = np.linspace(0, 2 * np.pi, COLUMN_COUNT)
    x, z = np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around)
    return _create_sphere_patch(sign, radius, np.arctan2(x, np.cos(polar)), np.arcsin(z))


def _create_lid(sign: int, is_upper: bool, weights: Weights) -> Array:
    blink, wide, squint = (
        _get_sided(weights, name, np.array(sign)) for name in (BLINK, "eyeWide", "eyeSquint")
    )
    bottom, top = -1.5, float(-0.55 + 0.35 * blink + 0.4 * squint)
    if is_upper:
        bottom, top = float(0.5 - 0.75 * blink + 0.3 * wide - 0.25 * squint), 1.5
    azimuths = np.linspace(-1.9, 1.9, COLUMN_COUNT)
    return _create_sphere_patch(sign, LID_RADIUS, azimuths, np.linspace(bottom, top, 8)[:, None])


def _create_lashes(sign: int, weights: Weights) -> Array:
    edge = _create_lid(sign, True, weights)[0]
    return np.array([edge + np.array([0, -0.0005, rise]) for rise in (-0.001, 0.0012)])


def _lay_on_head(surface: Surface, x: Array, z: Array, height: Array | float) -> Array:
    x, z = np.broadcast_arrays(x, z)
    return np.stack([x, surface(x, z) - height, z], axis=-1)


def _create_brow(surface: Surface, sign: int, weights: Weights) -> Array:
    inner, outer, down, sneer = (
        _get_sided(weights, name, np.array(sign))
        for name in ("browInnerUp", "browOuterUp", "browDown", "noseSneer")
    )
    along = np.linspace(0, 1, 9)[::sign]
    z = BROW_HEIGHT + 0.004 * np.sin(2.6 * along) + 0.014 * inner * (1 - along) ** 1.5
    z += 0.012 * outer * np.sqrt(along) - (0.013 * down + 0.004 * sneer) * (1 - 0.8 * along)
    across = np.linspace(-1, 1, 4)[:, None]
    x = sign * (0.012 + 0.042 * along)
    return _lay_on_head(surface, x, z + 0.003 * across, 0.005 - 0.003 * across**2)


def _compute_lip_lines(weights: Weights) -> tuple[Array, Array, Array]:
    """(columns,) each: x, and the z of the upper and the lower lip's inner edge."""
    sides = np.sin(np.linspace(-np.pi / 2, np.pi / 2, COLUMN_COUNT))
    smile, frown, stretch, upper_up, lower_down = (
        _get_sided(weights, f"mouth{name}", sides)
        for name in ("Smile", "Frown", "Stretch", "UpperUp", "LowerDown")
    )
    jaw, close, pucker, funnel, roll = (weights.get(name, 0) for name in LIP_CONTROLS[:5])
    width = 1 + 0.3 * smile + 0.6 * stretch - 0.55 * pucker - 0.35 * funnel
    arch = np.sqrt(1 - sides**2 + 1e-9)
    middle = MOUTH_HEIGHT + (0.016 * smile - 0.012 * frown) * (sides**2 - 0.25)
    middle -= 0.3 * JAW_DROP * jaw
    opening = JAW_DROP * (jaw - close) + 0.006 * funnel
    upper = middle + arch * (0.35 * opening + 0.008 * upper_up + 0.001 * roll)
    lower = middle - arch * (0.65 * opening + 0.008 * lower_down - 0.001 * roll)
    return MOUTH_HALF_WIDTH * width * sides, upper, lower


def _create_mouth(surface: Surface, weights: Weights) -> Array:
    x, upper, lower = _compute_lip_lines(weights)
    return _lay_on_head(surface, x, np.linspace(lower - 0.0012, upper + 0.0012, 5), 0.0018)


def _create_teeth(surface: Surface, weights: Weights) -> Array:
    """They show only as far as the lips are drawn back from them."""
    x, upper, _ = _compute_lip_lines(weights)
    _, covered, _ = _compute_lip_lines({k: v for k, v in weights.items() if "UpperUp" not in k})
    depth = 1.6 * (upper - covered)
    return _lay_on_head(surface, x, np.linspace(upper - depth, upper, 2), 0.0024)


def _create_lip(surface: Surface, is_upper: bool, weights: Weights) -> Array:
    x, upper, lower = _compute_lip_lines(weights)
    fullness = 1 + 0.8 * weights.get("mouthPucker", 0) - _get_sided(weights, "mouthPress", 0 * x)
    fullness -= (not is_upper) * weights.get("mouthRollLower", 0)
    size = 0.005 * fullness * np.sin(np.linspace(0, np.pi, COLUMN_COUNT)) ** 0.5
    across = np.linspace(0, 1, 5)[:, None]
    z = upper + 0.0007 + size * across if is_upper else lower - 0.0007 - size * (1 - across)
    return _lay_on_head(surface, x, z, 0.001 + 0.8 * size * np.sin(np.pi * across))


def _create_nose(surface: Surface, weights: Weights) -> Array:
    across, up = np.linspace(-1, 1, 9), np.array([0, 0.08, 0.25, 0.6, 1])[:, None]
    z = 1.632 + 0.04 * up + 0.004 * _get_sided(weights, "noseSneer", across) * (1 - up)
    heights = np.array([0, 0.011, 0.014, 0.007, 0])[:, None] * (1 - across**2)
    return _lay_on_head(surface, (0.013 - 0.007 * up) * across, z, heights - 0.0003)


def compute_chin_offsets(vertices: Array, weights: Weights) -> Array:
    """(..., 3) for the head's own `vertices`."""
    below = np.clip((MOUTH_HEIGHT - 0.02 - vertices[..., 2]) / 0.04, 0, 1)
    return -0.5 * JAW_DROP * weights.get("jawOpen", 0) * below[..., None] * [0, 0, 1]


def list_face_parts(head_vertices: Array) -> list[FacePart]:
    """`head_vertices` are the (rings, columns, 3) of a surface whose rings are level ellipses."""
    heights, centers = head_vertices[:, :, 2].mean(1), head_vertices[:, :, 1].mean(1)
    widths, depths = np.ptp(head_vertices[..., :2], axis=1).T / 2

    def get_surface_y(x: Array, z: Array) -> Array:
        center, width, depth = (np.interp(z, heights, item) for item in (centers, widths, depths))
        return center - depth * np.sqrt(np.maximum(1 - (x / width) ** 2, 0))

    def create_part(
        material: int, create: Callable[..., Array], *arguments: object, bone: str = "head"
    ) -> FacePart:
        return FacePart(compute_vertices=partial(create, *arguments), material=material, bone=bone)

    parts = [
        create_part(JOINT, _create_mouth, get_surface_y),
        create_part(WHITE, _create_teeth, get_surface_y),
        create_part(SHELL, _create_nose, get_surface_y),
        *(create_part(SHELL, _create_lip, get_surface_y, is_upper) for is_upper in (True, False)),
    ]
    for sign, bone in ((1, "eye.L"), (-1, "eye.R")):
        parts += [
            create_part(WHITE, _create_eye_zone, sign, EYE_RADIUS, 2.2, bone=bone),
            create_part(JOINT, _create_eye_zone, sign, 1.02 * EYE_RADIUS, PUPIL_RADIANS, bone=bone),
            create_part(JOINT, _create_lashes, sign),
            create_part(JOINT, _create_brow, get_surface_y, sign),
            *(create_part(SHELL, _create_lid, sign, is_upper) for is_upper in (True, False)),
        ]
    return parts
