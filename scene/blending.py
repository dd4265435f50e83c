"""Inverts the NLA's blend modes, so that a layer plus the stack below it gives a target pose."""

import numpy as np

from ..backend.arrays import Array
from ..backend.motion import quaternions as quat

DEFAULT_VALUES = {
    "location": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "rotation_euler": (0, 0, 0),
    "scale": (1, 1, 1),
    "value": (0,),  # of a shape key
}
MIN_INFLUENCE = 0.05  # below it, the inverse amplifies rounding errors too much
MAX_HALF_ANGLE = 0.98 * np.pi  # of a quaternion that Blender can raise to a fractional power


def invert_blend(
    target: Array, lower: Array, channel: str, blend_type: str, influence: float
) -> Array | None:
    """The (frames, components) values that blend onto `lower` to give `target`, if any exist."""
    if influence < MIN_INFLUENCE:
        return None
    if blend_type == "REPLACE":
        return lower + (target - lower) / influence
    if blend_type == "ADD":
        return (target - lower) / influence
    if blend_type == "SUBTRACT":
        return (lower - target) / influence
    if blend_type == "COMBINE" and channel == "rotation_quaternion":
        return _invert_quaternion_blend(target, lower, influence)
    if blend_type == "COMBINE" and channel != "scale":
        return DEFAULT_VALUES[channel] + (target - lower) / influence
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.where(target == lower, 1, target / lower)
        is_power = blend_type == "COMBINE"
        values = ratios ** (1 / influence) if is_power else 1 + (ratios - 1) / influence
    return values if np.isfinite(values).all() else None


def _invert_quaternion_blend(target: Array, lower: Array, influence: float) -> Array | None:
    """Blender computes `lower * layer ** influence` from normalized quaternions."""
    difference = quat.multiply(quat.invert(quat.normalize(lower)), quat.normalize(target))
    if influence == 1:
        return difference
    vectors = quat.to_rotation_vector(difference) / influence
    if quat.norm(vectors).max() / 2 > MAX_HALF_ANGLE:
        return None
    return quat.from_rotation_vector(vectors)


def get_neutral_value(channel: str, component: int, blend_type: str) -> float | None:
    """The value that leaves the lower stack unchanged, or None for Replace, which has none."""
    if blend_type == "REPLACE":
        return None
    if blend_type == "COMBINE":
        return DEFAULT_VALUES[channel][component]
    return 1 if blend_type == "MULTIPLY" else 0
