"""Chooses the model frames to sample for a range of output frames."""

import numpy as np

from ..arrays import Array
from ..constraints.motion_constraints import MotionConstraints

LOOP_OVERLAP_SECONDS = 0.4  # sampled past a loop's end, where its start is repeated


def get_time_range(constraints: MotionConstraints, fps: float) -> tuple[float, float]:
    """The first and last time, in seconds, that the model's frames must cover."""
    window = constraints.window
    overlap = LOOP_OVERLAP_SECONDS if constraints.loop else 0.0
    return window[0] / fps, window[-1] / fps + overlap


def select_audio_frames(
    constraints: MotionConstraints, fps: float, times: Array, multiple: int
) -> tuple[Array, Array]:
    """The indices into `times` that cover the constraints' window, and their times.

    Their count and first index are multiples of `multiple`. Past the ends of the audio the end
    indices repeat, while the times continue.
    """
    if constraints.covers_input:
        return np.arange(len(times)), times
    start, end = get_time_range(constraints, fps)
    period = float(np.median(np.diff(times)))
    overhang = max(times[0] - start, end - times[-1], 0) / period
    # The second multiple covers a `times` whose length is not a multiple.
    padding = multiple * int((overhang + 2) // multiple + 2)
    offsets = period * np.arange(1, padding + 1)
    padded_times = np.r_[times[0] - offsets[::-1], times, times[-1] + offsets]
    first_index = (np.searchsorted(padded_times, start, "right") - 1) // multiple * multiple
    end_index = (np.searchsorted(padded_times, end) // multiple + 1) * multiple
    indices = np.arange(first_index, end_index)
    return np.clip(indices - padding, 0, len(times) - 1), padded_times[indices]
