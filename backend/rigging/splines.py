"""Least-squares cubic Hermite splines for many curves that share their key frames."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array

JACOBI_ITERATIONS = 4  # each updates the slopes, then the values
JACOBI_DAMPING = 0.9
JACOBI_REGULARIZATION = 0.01


class Splines(NamedTuple):
    values: Array  # (keys, curves)
    slopes: Array  # (keys, curves), per frame
    samples: Array  # (frames, curves), the splines at every frame


def fit_splines(samples: Array, keys: Array) -> Splines:
    """Approximate `samples` (frames, curves). The first and last of `keys` stay exact."""
    segment_lengths = np.diff(keys, append=len(samples))
    segments = np.repeat(np.arange(len(keys)), segment_lengths)
    next_segments = np.minimum(segments + 1, len(keys) - 1)

    # The Hermite basis functions at each frame, for its segment's start key and end key.
    lengths = segment_lengths[segments].astype(samples.dtype)[:, None]
    t = (np.arange(len(samples)) - keys[segments]).astype(samples.dtype)[:, None] / lengths
    smoothstep, parabola = t * t * (3 - 2 * t), lengths * t * (1 - t)
    value_basis, slope_basis = (1 - smoothstep, smoothstep), (parabola * (1 - t), -parabola * t)

    def evaluate_basis(basis: tuple[Array, Array], coefficients: Array) -> Array:
        return basis[0] * coefficients[segments] + basis[1] * coefficients[next_segments]

    def sum_by_key(start_terms: Array, end_terms: Array) -> Array:
        sums = np.add.reduceat(start_terms, keys)
        sums[1:] += np.add.reduceat(end_terms, keys)[:-1]
        return sums

    values, slopes = samples[keys], np.gradient(samples, axis=0)[keys]
    residuals = samples - evaluate_basis(value_basis, values) - evaluate_basis(slope_basis, slopes)
    blocks = []
    for coefficients, basis in ((slopes, slope_basis), (values, value_basis)):
        gains = JACOBI_DAMPING / (sum_by_key(basis[0] ** 2, basis[1] ** 2) + JACOBI_REGULARIZATION)
        blocks.append((coefficients, basis, gains))
    blocks[1][2][[0, -1]] = 0  # so that a loop stays closed, and a clip meets the next
    for _ in range(JACOBI_ITERATIONS):
        for coefficients, basis, gains in blocks:
            step = gains * sum_by_key(basis[0] * residuals, basis[1] * residuals)
            coefficients += step
            residuals -= evaluate_basis(basis, step)
    return Splines(values, slopes, samples - residuals)
