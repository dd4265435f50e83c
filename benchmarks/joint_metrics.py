"""Measures on (frames, joints, 3) positions that the directing benchmarks share."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def compute_relative_acceleration(positions: NDArray, frames: ArrayLike) -> float:
    """The largest mean joint acceleration within 1 frame of `frames`, over its 90th percentile."""
    accelerations = np.linalg.norm(np.diff(positions, 2, axis=0), axis=-1).mean(1)
    indices = np.add.outer(frames, [-2, -1, 0]).clip(0, len(accelerations) - 1)
    return float(accelerations[indices].max() / np.percentile(accelerations, 90))


def compute_max_distance_cm(positions: NDArray, targets: NDArray) -> float:
    """Both are in metres."""
    return float(100 * np.linalg.norm(positions - targets, axis=-1).max())


def measure_loop(positions: NDArray, pelvis: NDArray) -> tuple[float, float]:
    """The largest gap in centimetres, and the relative acceleration, at a loop's seam.

    The last frame should repeat the first, displaced by the travel of the (frames, 3) `pelvis`.
    """
    travel = (pelvis[-1] - pelvis[0]) * [1, 0, 1]
    two_cycles = np.concatenate([positions[:-1], positions + travel])
    gap = compute_max_distance_cm(positions[-1], positions[0] + travel)
    return gap, compute_relative_acceleration(two_cycles, [len(positions) - 1])
