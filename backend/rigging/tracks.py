"""The keys of a bone's channels, in the bone's existing rotation mode."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..motion import quaternions as quat
from .rig import Basis, Bone

ROTATION_CHANNELS = ("rotation_quaternion", "rotation_axis_angle", "rotation_euler")
CONSTANT_ROTATION_TOLERANCE = 1e-6  # radians, or quaternion components


@dataclass(frozen=True)
class ChannelTrack:
    """The keys of one channel of one bone."""

    bone: int
    channel: str  # "location", "scale", or one of `ROTATION_CHANNELS`
    frames: Array  # (keys,), relative to the first frame of the take
    values: Array  # (keys, components)
    slopes: Array | None = None  # (keys, components) per frame, for Bezier keys; None for linear
    # Index of the key after which the rotation switches to an equivalent representation
    # (-q, or ±2π).
    jump_index: int | None = None


def get_rotation_channel(mode: str) -> str:
    """Return the name of the property that holds the rotation in this `rotation_mode`."""
    if mode == "QUATERNION":
        return "rotation_quaternion"
    if mode == "AXIS_ANGLE":
        return "rotation_axis_angle"
    return "rotation_euler"


def _get_euler_columns(mode: str) -> list[int]:
    """Return the columns of `rotation_euler` (always X, Y, Z) in intrinsic order.

    Blender's modes name the extrinsic order, which is the reverse.
    """
    return ["XYZ".index(letter) for letter in mode[::-1]]


def to_channel_values(rotations: Array, mode: str) -> Array:
    """Convert `rotations` (frames, 4) to continuous channel values (frames, components)."""
    rotations = quat.make_continuous(rotations)
    if mode == "QUATERNION":
        return rotations
    if mode == "AXIS_ANGLE":
        half_sines = quat.norm(rotations[:, 1:])
        axes = np.where(half_sines[:, None] > 1e-9, quat.normalize(rotations[:, 1:]), quat.Y)
        signs = np.where(quat.dot(quat.make_continuous(axes), axes) < 0, -1, 1)
        angles = np.unwrap(2 * np.arctan2(signs * half_sines, rotations[:, 0]), period=4 * np.pi)
        return np.column_stack([angles, axes * signs[:, None]])
    return quat.to_euler(rotations, mode[::-1])[:, np.argsort(_get_euler_columns(mode))]


def to_rotations(values: Array, mode: str) -> Array:
    """Convert channel values (..., components) to unit quaternions (..., 4)."""
    if mode == "QUATERNION":
        return quat.normalize(values)
    if mode == "AXIS_ANGLE":
        return quat.from_axis_angle(quat.normalize(values[..., 1:]), values[..., 0])
    return quat.from_euler(values[..., _get_euler_columns(mode)], mode[::-1])


def create_tracks(index: int, bone: Bone, basis: Basis, tolerance: float) -> list[ChannelTrack]:
    """Return the location and rotation tracks of the bone at `index`, with a key at every frame.

    A constant channel gets one key. A location within `tolerance` (armature units) of zero gets
    no track, unless the bone is posed or keyed.
    """
    location = np.atleast_2d(basis.location)
    rotation = to_channel_values(np.atleast_2d(basis.rotation), bone.mode)
    tracks = []
    if np.abs(location).max() > tolerance or not bone.at_rest:
        tracks.append(_create_track(index, "location", location, tolerance))
    channel = get_rotation_channel(bone.mode)
    tracks.append(_create_track(index, channel, rotation, CONSTANT_ROTATION_TOLERANCE))
    return tracks


def _create_track(bone: int, channel: str, values: Array, tolerance: float) -> ChannelTrack:
    if np.ptp(values, axis=0).max() < tolerance:
        values = values[:1]
    return ChannelTrack(bone, channel, np.arange(len(values)), values)
