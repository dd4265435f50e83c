"""Filters for time series. Axis 0 is time, and every width is in frames."""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array

PaddingMode = Literal["edge", "symmetric"]  # modes of `np.pad`

JERK_ORDER = 3  # jerk is the third difference
MAX_JERK_SOLVE_FRAMES = 200  # bounds the size of each dense least-squares problem


def _get_windows(values: Array, radius: int, edge: PaddingMode = "edge") -> Array:
    """Return the window around each frame, (frames, ..., 2 * radius + 1)."""
    padded = np.pad(values, [(radius, radius)] + [(0, 0)] * (values.ndim - 1), mode=edge)
    return sliding_window_view(padded, 2 * radius + 1, axis=0)


def smooth_gaussian(values: Array, sigma: float, edge: PaddingMode = "edge") -> Array:
    """Convolve with a Gaussian of `sigma` frames, truncated at 3 sigma. `edge` pads the ends."""
    radius = int(3 * sigma + 0.5)
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / max(sigma, 1e-6)) ** 2)
    return np.einsum("...k,k->...", _get_windows(values, radius, edge), kernel / kernel.sum())


def compute_sliding_max(values: Array, radius: int) -> Array:
    """Return the maximum within `radius` frames of each frame."""
    return _get_windows(values, radius).max(-1)


def compute_envelope(values: Array, sigma: float) -> Array:
    """Return a smooth, approximate upper envelope: a sliding maximum, then a Gaussian filter."""
    return smooth_gaussian(compute_sliding_max(values, int(2 * sigma + 0.5)), sigma)


def smoothstep(values: Array, zero_at: float, one_at: float) -> Array:
    """Map `values` to [0, 1] with a cubic S-curve. `zero_at` may be greater than `one_at`."""
    fraction = np.clip((values - zero_at) / (one_at - zero_at), 0, 1)
    return fraction * fraction * (3 - 2 * fraction)


def compute_deltas(values: Array) -> Array:
    """Return forward differences, with the last repeated to keep the shape of `values`."""
    if len(values) < 2:
        return np.zeros_like(values)
    deltas = np.diff(values, axis=0)
    return np.concatenate([deltas, deltas[-1:]])


def integrate_deltas(deltas: Array) -> Array:
    """Invert `compute_deltas`, with the first frame at zero."""
    return np.cumsum(deltas, axis=0) - deltas


def interpolate_cubic(values: Array, frames: Array) -> Array:
    """Sample a Catmull-Rom spline at fractional `frames`, which are clamped to the valid range."""
    last_frame = len(values) - 1
    frames = np.clip(frames, 0, last_frame)
    indices = frames.astype(int)
    t = (frames - indices).astype(values.dtype).reshape(-1, *[1] * (values.ndim - 1))
    p0, p1, p2, p3 = (values[np.clip(indices + shift, 0, last_frame)] for shift in (-1, 0, 1, 2))
    quadratic = 2 * p0 - 5 * p1 + 4 * p2 - p3
    cubic = 3 * (p1 - p2) + p3 - p0
    return p1 + 0.5 * t * (p2 - p0 + t * (quadratic + t * cubic))


def solve_spring_chain(target_deltas: Array, stiffness: Array, regularization: Array) -> Array:
    """Return the x that minimises sum(stiffness |diff(x) - target_deltas|² + regularization |x|²).

    All arrays are (frames,). Complex `target_deltas` solve two dimensions at once. The system is
    tridiagonal, and is solved with the Thomas algorithm because Blender has no SciPy.
    """
    next_stiffnesses = [*stiffness[:-1].tolist(), 0.0]
    ratios, solution = [], []
    previous_stiffness, previous_force, ratio, value = 0.0, 0.0, 0.0, 0.0
    for next_stiffness, delta, weight in zip(
        next_stiffnesses, target_deltas.tolist(), regularization.tolist(), strict=True
    ):
        diagonal = weight + next_stiffness + previous_stiffness * (1 - ratio)
        force = next_stiffness * delta
        value = (previous_force - force + previous_stiffness * value) / diagonal
        ratio = next_stiffness / diagonal
        ratios.append(ratio)
        solution.append(value)
        previous_stiffness, previous_force = next_stiffness, force
    for index in range(len(solution) - 2, -1, -1):
        solution[index] += ratios[index] * solution[index + 1]
    return np.array(solution)


def to_floor(vectors: Array) -> Array:
    """Project (..., 3) to complex z + ix, where a rotation about Y multiplies by exp(i angle)."""
    return vectors[..., 2] + 1j * vectors[..., 0]


def from_floor(points: Array) -> Array:
    """Convert complex floor coordinates to vectors (..., 3) with y = 0."""
    return np.stack([points.imag, np.zeros(points.shape), points.real], axis=-1)


def decay_offsets(offsets: Array, key_mask: Array, decay_frames: float) -> Array:
    """Keep `offsets` (frames, ...) where `key_mask` (frames,) is set, and decay them elsewhere.

    Each key's offset decays to 0 within `decay_frames`, or by the next key if that is nearer.
    The curve leaves a run of consecutive keys with the slope at the end of that run.
    """
    result = np.zeros_like(offsets)
    _add_forward_decay(result, offsets, key_mask, decay_frames)
    _add_forward_decay(result[::-1], offsets[::-1], key_mask[::-1], decay_frames)
    result[key_mask] = offsets[key_mask]
    return result


def _add_forward_decay(result: Array, offsets: Array, key_mask: Array, decay_frames: float) -> None:
    """Add the decaying offset of the preceding key to each frame of `result` that is not a key."""
    all_frames = np.arange(len(offsets))
    previous_keys = np.maximum.accumulate(np.where(key_mask, all_frames, -1))
    next_keys = np.minimum.accumulate(np.where(key_mask, all_frames, np.inf)[::-1])[::-1]
    frames = np.flatnonzero((previous_keys >= 0) & ~key_mask)
    keys = previous_keys[frames]
    durations = np.minimum(next_keys[frames] - keys, decay_frames)
    progress = np.minimum((frames - keys) / durations, 1)
    has_slope = key_mask[keys - 1] & (keys > 0)
    # The slope term decays faster than the value term, to limit overshoot.
    slope_weights = np.where(has_slope, (frames - keys) * (1 - progress) ** 4, 0)
    weight_shape = (-1, *[1] * (offsets.ndim - 1))
    result[frames] += smoothstep(progress, 1, 0).reshape(weight_shape) * offsets[keys]
    result[frames] += slope_weights.reshape(weight_shape) * (offsets[keys] - offsets[keys - 1])


def blend_to_keyframes(
    values: Array, targets: Array, key_mask: Array, sigma: float, decay_frames: float
) -> Array:
    """Return `values` (frames, channels), corrected to equal `targets` where `key_mask` is set.

    `values` is first smoothed by `sigma` frames around each boundary of the mask, to remove a
    discontinuity there. The correction then decays over `decay_frames`.
    """
    is_boundary = compute_deltas(key_mask.astype(float)) != 0
    near_boundary = compute_sliding_max(is_boundary, round(1.5 * sigma))
    weights = smooth_gaussian(near_boundary.astype(float), sigma / 2)
    values = values + weights[:, None] * (smooth_gaussian(values, sigma) - values)
    return values + decay_offsets(targets - values, key_mask, decay_frames)


def minimize_jerk(values: Array, free_mask: Array, order: int = JERK_ORDER) -> Array:
    """Return `values` with the frames in `free_mask` moved to minimise the squared jerk.

    An `order` of 2 minimises the acceleration instead. That many frames at each end never move.
    """
    result = values.reshape(len(values), -1).copy()
    free_frames = np.flatnonzero(free_mask[order:-order]) + order
    # Free frames more than `order` apart share no jerk term and are solved separately.
    independent_starts = np.flatnonzero(np.diff(free_frames) > order) + 1
    splits = np.union1d(independent_starts, np.arange(0, len(free_frames), MAX_JERK_SOLVE_FRAMES))
    for group in np.split(free_frames, splits):
        if not len(group):
            continue
        window = np.arange(group[0] - order, group[-1] + order + 1)
        jerk_matrix = np.diff(np.eye(len(window)), order, axis=0)
        jerk = jerk_matrix @ result[window]
        result[group] -= np.linalg.lstsq(jerk_matrix[:, group - window[0]], jerk, rcond=None)[0]
    return result.reshape(values.shape)
