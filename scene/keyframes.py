"""Reads and replaces the keyframes of one F-curve in bulk."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..backend.arrays import Array

# Enum values as `foreach_set` takes them: interpolation modes, then handle types.
CONSTANT, LINEAR, BEZIER = 0, 1, 2
FREE, ALIGNED, AUTO_CLAMPED = 0, 3, 4
HANDLES = ("handle_left", "handle_right")
SELECTION_FLAGS = ("select_control_point", "select_left_handle", "select_right_handle")
FRAME_TOLERANCE = 0.01  # Blender treats keys that are closer than this as the same key
HANDLE_TOLERANCE = 1e-6
DISCARDED_FRAME = -2e6  # below Blender's minimum frame
BISECTION_STEPS = 40


@dataclass(frozen=True, kw_only=True)
class Keys:
    """New keyframes for one F-curve."""

    frames: Array  # (keys,) scene frames
    values: Array
    slopes: Array | None = None  # per frame, for Bezier keys; None for linear keys
    jump_frame: float | None = None  # the curve is discontinuous after this frame
    selected_frames: Array | None = None


def read_key_attribute(curve: Any, name: str, dtype: Any, width: int = 1) -> Array:
    """(keys, width): the attribute `name` of every keyframe."""
    values = np.empty((len(curve.keyframe_points), width), dtype)
    curve.keyframe_points.foreach_get(name, values.ravel())
    return values


def read_key_frames(curve: Any) -> Array:
    """(keys,): the frame of every keyframe."""
    return read_key_attribute(curve, "co", np.float32, 2)[:, 0]


def _write_key_attribute(curve: Any, name: str, indices: Array, values: Any, dtype: Any) -> None:
    """`indices` are ascending."""
    width = 2 if dtype is np.float32 else 1
    if len(indices) == len(curve.keyframe_points):
        all_values = np.empty((len(indices), width), dtype)
        all_values[:] = np.reshape(values, (-1, width))
    else:
        all_values = read_key_attribute(curve, name, dtype, width)
        all_values[indices] = np.reshape(values, (-1, width))
    curve.keyframe_points.foreach_set(name, all_values.ravel())


def _write_keys(curve: Any, indices: Array, keys: Keys, is_new: Array | slice) -> None:
    """Overwrites the keyframes at `indices` with `keys[is_new]`."""
    points = np.column_stack([keys.frames, keys.values])
    _write_key_attribute(curve, "co", indices, points[is_new], np.float32)
    interpolations = np.full(len(points), LINEAR if keys.slopes is None else BEZIER)
    interpolations[keys.frames == keys.jump_frame] = CONSTANT
    _write_key_attribute(curve, "interpolation", indices, interpolations[is_new], np.int32)
    for name in HANDLES:
        handle_type = AUTO_CLAMPED if keys.slopes is None else ALIGNED
        _write_key_attribute(curve, f"{name}_type", indices, handle_type, np.int32)
    if keys.slopes is not None:
        # Handles at a third of each interval make the Bezier segment a cubic Hermite spline.
        lengths = np.pad(np.diff(keys.frames), 1, "edge")[:, None] / 3
        tangents = np.column_stack([np.ones(len(points)), keys.slopes])
        for name, offsets in zip(HANDLES, (-lengths[:-1], lengths[1:]), strict=True):
            handles = points + offsets * tangents
            _write_key_attribute(curve, name, indices, handles[is_new], np.float32)
    is_selected = np.isin(keys.frames, () if keys.selected_frames is None else keys.selected_frames)
    for flag in SELECTION_FLAGS:
        _write_key_attribute(curve, flag, indices, is_selected[is_new], bool)


def _discard_keys(curve: Any, indices: Array) -> None:
    """Merges the keyframes into one before removing it: removing each takes quadratic time."""
    if len(indices):
        points = curve.keyframe_points
        _write_key_attribute(curve, "co", indices, (DISCARDED_FRAME, 0), np.float32)
        points.sort()
        points.deduplicate()
        points.remove(points[0], fast=True)


def remove_keys(curve: Any, first_frame: float, last_frame: float) -> None:
    """Removes the keyframes in the inclusive range."""
    frames = read_key_frames(curve)
    is_inside = (frames > first_frame - FRAME_TOLERANCE) & (frames < last_frame + FRAME_TOLERANCE)
    if is_inside.all():
        curve.keyframe_points.clear()
    else:
        _discard_keys(curve, np.flatnonzero(is_inside))


def fill_curve(curve: Any, keys: Keys) -> None:
    """Writes `keys` to a curve that has no keyframes."""
    key_count = len(keys.frames)
    curve.keyframe_points.add(key_count)
    _write_keys(curve, np.arange(key_count), keys, slice(None))
    curve.update()


def splice_curve(curve: Any, keys: Keys, left_frame: float, right_frame: float) -> None:
    """Writes `keys` between two frames. Up to the first and from the second, values are unchanged.

    Either frame can be infinite. If `keys` starts or ends exactly at one, the curve is continuous
    there. Otherwise it steps to or from `keys`.
    """
    for frame in (left_frame, right_frame):
        if math.isfinite(frame):
            _split_curve(curve, frame)
    frames = read_key_frames(curve)
    is_inside = (frames > left_frame + FRAME_TOLERANCE) & (frames < right_frame - FRAME_TOLERANCE)
    outer_handles = None
    if (read_key_attribute(curve, "interpolation", np.int32) == BEZIER).any():
        outer_handles = _read_handles(curve)[~is_inside]

    is_new = (keys.frames > left_frame) & (keys.frames < right_frame)
    new_count = int(is_new.sum())
    inner_indices = np.flatnonzero(is_inside)
    added_count = max(new_count - len(inner_indices), 0)
    curve.keyframe_points.add(added_count)
    indices = np.r_[inner_indices[:new_count], len(frames) + np.arange(added_count)]
    _write_keys(curve, indices, keys, is_new)
    if math.isfinite(left_frame):
        is_continuous = keys.frames[0] == left_frame != keys.jump_frame
        left_key = curve.keyframe_points[int(np.abs(frames - left_frame).argmin())]
        left_key.interpolation = "LINEAR" if is_continuous else "CONSTANT"
    if math.isfinite(right_frame) and keys.frames[-1] != right_frame:
        curve.keyframe_points[int(indices[-1])].interpolation = "CONSTANT"
    _discard_keys(curve, inner_indices[new_count:])
    curve.update()
    if outer_handles is not None:
        _restore_outer_handles(curve, outer_handles, left_frame, right_frame)


def _read_handles(curve: Any) -> Array:
    """(keys, left or right, 2)."""
    return np.stack([read_key_attribute(curve, name, np.float32, 2) for name in HANDLES], axis=1)


def _restore_outer_handles(
    curve: Any, handles: Array, left_frame: float, right_frame: float
) -> None:
    """Makes each automatic handle that the new keys have moved free, and moves it back."""
    frames = read_key_frames(curve)
    outer_indices = np.flatnonzero(
        (frames <= left_frame + FRAME_TOLERANCE) | (frames >= right_frame - FRAME_TOLERANCE)
    )
    is_frozen = np.zeros(len(outer_indices), bool)
    while True:
        errors = np.abs(_read_handles(curve)[outer_indices] - handles).max((1, 2))
        is_moved = (errors > HANDLE_TOLERANCE) & ~is_frozen
        if not is_moved.any():
            return
        is_frozen |= is_moved
        indices = outer_indices[is_moved]
        for side, name in enumerate(HANDLES):
            _write_key_attribute(curve, f"{name}_type", indices, FREE, np.int32)
            _write_key_attribute(curve, name, indices, handles[is_moved, side], np.float32)
        curve.update()


def _append_key(curve: Any, frame: float, value: float, interpolation: str) -> Any:
    curve.keyframe_points.add(1)
    key = curve.keyframe_points[-1]
    key.co = key.handle_left = key.handle_right = frame, value
    key.interpolation = interpolation
    for flag in SELECTION_FLAGS:
        setattr(key, flag, False)
    return key


def _split_curve(curve: Any, frame: float) -> None:
    """Adds a keyframe at `frame` without changing the curve's shape. Handles are not recomputed."""
    points, frames = curve.keyframe_points, read_key_frames(curve)
    if np.abs(frames - frame).min() <= FRAME_TOLERANCE:
        return
    index, value = int(np.searchsorted(frames, frame)), curve.evaluate(frame)
    if index in (0, len(frames)):
        if index:
            points[-1].interpolation = "LINEAR"
        _append_key(curve, frame, value, "LINEAR")
    elif points[index - 1].interpolation in ("CONSTANT", "LINEAR"):
        _append_key(curve, frame, value, points[index - 1].interpolation)
    elif not _split_bezier_segment(curve, index - 1, frame):
        # Other segments have no exact subdivision, so they are sampled at every frame.
        sample_frames = np.union1d(np.arange(np.floor(frames[index - 1]), frames[index]), frame)
        sample_frames = sample_frames[
            (sample_frames > frames[index - 1] + FRAME_TOLERANCE)
            & (sample_frames < frames[index] - FRAME_TOLERANCE)
        ].tolist()
        values = [curve.evaluate(sample_frame) for sample_frame in sample_frames]
        points[index - 1].interpolation = "LINEAR"
        for sample_frame, sample_value in zip(sample_frames, values, strict=True):
            _append_key(curve, sample_frame, sample_value, "LINEAR")
    points.sort()


def _split_bezier_segment(curve: Any, index: int, frame: float) -> bool:
    """Subdivides the segment after the key `index`. False if it is not a plain Bezier segment."""
    left, right = curve.keyframe_points[index], curve.keyframe_points[index + 1]
    controls = np.array([left.co, left.handle_right, right.handle_left, right.co], float)
    # Blender shortens handles that overlap in time when it evaluates the segment.
    if left.interpolation != "BEZIER" or (np.diff(controls[:, 0]) < 0).any():
        return False
    minimum, maximum = 0.0, 1.0
    for _ in range(BISECTION_STEPS):
        parameter = (minimum + maximum) / 2
        # De Casteljau's algorithm: its intermediate points are the handles of the two halves.
        first = controls[:-1] + parameter * np.diff(controls, axis=0)
        second = first[:-1] + parameter * np.diff(first, axis=0)
        point = second[0] + parameter * (second[1] - second[0])
        if point[0] < frame:
            minimum = parameter
        else:
            maximum = parameter
    left.handle_right, right.handle_left = first[0], first[2]
    key = _append_key(curve, frame, point[1], "BEZIER")
    key.handle_left, key.handle_right = second
    return True
