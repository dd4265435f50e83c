"""Operations on time series at 30 fps. Axis 0 is the frame. Model-written."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

FPS = 30
Array = np.ndarray


def compute_norm(vectors: Array) -> Array:
    return np.linalg.norm(vectors, axis=-1)


def normalize_vectors(vectors: Array) -> Array:
    return vectors / np.maximum(compute_norm(vectors), 1e-9)[..., None]


def compute_angle(first: Array, second: Array) -> Array:
    """Angle between two vectors, in degrees."""
    cosine = (normalize_vectors(first) * normalize_vectors(second)).sum(-1)
    return np.degrees(np.arccos(np.clip(cosine, -1, 1)))


def compute_rate(values: Array) -> Array:
    """Derivative per second."""
    return np.gradient(values, axis=0) * FPS


def is_between(values: Array, minimum: float, maximum: float) -> Array:
    return (values >= minimum) & (values <= maximum)


def get_windows(values: Array, before: float, after: float) -> Array:
    """The samples from `before` to `after` seconds around each frame, on a new last axis."""
    padding = round(before * FPS), round(after * FPS)
    padded = np.pad(values, [padding] + [(0, 0)] * (values.ndim - 1), mode="edge")
    return sliding_window_view(padded, sum(padding) + 1, axis=0)


def smooth_values(values: Array, seconds: float) -> Array:
    return get_windows(values, seconds / 2, seconds / 2).mean(-1)


def compute_range(values: Array, seconds: float) -> Array:
    """Maximum minus minimum in a centred window."""
    return np.ptp(get_windows(values, seconds / 2, seconds / 2), axis=-1)


def dilate_mask(mask: Array, seconds: float) -> Array:
    return get_windows(mask, seconds, seconds).any(-1)


def find_runs(mask: Array) -> list[tuple[int, int]]:
    """The start and the exclusive stop index of each run of True."""
    edges = np.flatnonzero(np.diff(mask.astype(int), prepend=0, append=0)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def close_gaps(mask: Array, seconds: float) -> Array:
    closed = mask.copy()
    for (_, stop), (start, _) in pairwise(find_runs(mask)):
        if start - stop <= seconds * FPS:
            closed[stop:start] = True
    return closed


def keep_sustained(mask: Array, seconds: float) -> Array:
    """Keep runs of at least `seconds`. A (frames, sides) mask is reduced to either side."""
    if mask.ndim == 2:
        return np.any([keep_sustained(column, seconds) for column in mask.T], axis=0)
    sustained = np.zeros_like(mask)
    for start, stop in find_runs(close_gaps(mask, 0.07)):
        sustained[start:stop] = stop - start >= seconds * FPS
    return sustained


def apply_hysteresis(trigger: Array, hold: Array) -> Array:
    """Keep the runs of `hold` that contain a frame of `trigger`."""
    selected = np.zeros_like(hold)
    for start, stop in find_runs(hold):
        selected[start:stop] = trigger[start:stop].any()
    return selected


def find_extrema(values: Array, amplitude: float) -> list[int]:
    """Indices of alternating minima and maxima that differ by more than `amplitude`."""
    samples, extrema = values.tolist(), []
    low = high = direction = 0
    for index, value in enumerate(samples):
        low = index if value < samples[low] else low
        high = index if value > samples[high] else high
        if direction <= 0 and value - samples[low] > amplitude:
            extrema.append(low)
            direction, high = 1, index
        elif direction >= 0 and samples[high] - value > amplitude:
            extrema.append(high)
            direction, low = -1, index
    if direction:
        extrema.append(high if direction > 0 else low)
    return extrema


def detect_oscillation(
    values: Array, amplitude: float, stroke_count: int, max_seconds: float, gate: Array
) -> Array:
    """Frames with `stroke_count` consecutive strokes inside `gate`, each under `max_seconds`.

    With (frames, sides) `values` and `gate`, the result is for either side.
    """
    if values.ndim == 2:
        sides = zip(values.T, gate.T, strict=True)
        masks = [detect_oscillation(v, amplitude, stroke_count, max_seconds, g) for v, g in sides]
        return np.any(masks, axis=0)
    mask = np.zeros(len(values), bool)
    limit = round(max_seconds * FPS)
    for start, stop in find_runs(gate):
        segment = values[start:stop]
        extrema = find_extrema(segment, amplitude)
        if len(extrema) <= stroke_count:
            continue
        # The outer extrema can lie anywhere in a rest period, so clamp them to the stroke.
        for outer, inner, step in ((0, 1, 1), (-1, -2, -1)):
            indices = np.arange(extrema[inner], extrema[outer] - step, -step)
            distances = np.abs(segment[indices] - segment[extrema[inner]])
            extrema[outer] = int(indices[np.argmax(distances > amplitude)])
        for first, last in find_runs(np.diff(extrema) <= limit):
            if last - first >= stroke_count:
                mask[start + extrema[first] : start + extrema[last] + 1] = True
    return mask
