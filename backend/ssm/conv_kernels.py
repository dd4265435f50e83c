"""Numba kernels for Mamba's causal depthwise convolution and its SiLU.

Shapes: x, y (batch, length, channels); weight (width, channels), whose last row multiplies the
current frame; bias (channels,). The indices are b (batch), t (frame), c (channel) and k (tap).
"""

import numpy as np
from numba import njit, prange

from ..arrays import Array
from .fast_math import JIT_OPTIONS, f32, sigmoid


@njit(inline="always", **JIT_OPTIONS)
def _convolve_frame(
    x: Array, weight: Array, bias: Array, direction: int, b: int, t: int, output: Array
) -> None:
    """Write the pre-activation to `output[b, t]`. `direction` is 1, or -1 for reversed time."""
    for c in range(len(bias)):
        output[b, t, c] = bias[c]
    for k in range(len(weight)):
        source_frame = t - direction * (len(weight) - 1 - k)
        if 0 <= source_frame < x.shape[1]:
            for c in range(len(bias)):
                output[b, t, c] += weight[k, c] * x[b, source_frame, c]


@njit(parallel=True, cache=True, **JIT_OPTIONS)
def conv_forward(x: Array, weight: Array, bias: Array, reverse: bool) -> Array:
    """Return y = SiLU(convolution of x + bias)."""
    batch, length, channels = x.shape
    y = np.empty_like(x)
    for row in prange(batch * length):
        b, t = np.int64(row) // length, np.int64(row) % length
        _convolve_frame(x, weight, bias, -1 if reverse else 1, b, t, y)
        for c in range(channels):
            y[b, t, c] *= sigmoid(y[b, t, c])
    return y


@njit(parallel=True, cache=True, **JIT_OPTIONS)
def conv_backward(
    dy: Array, x: Array, weight: Array, bias: Array, reverse: bool
) -> tuple[Array, Array, Array]:
    """Return (dx, dweight, dbias). The last two are partial sums, to be summed over axis 0."""
    batch, length, channels = x.shape
    direction = -1 if reverse else 1
    dx = np.zeros((batch, length, channels), f32)
    dz = np.empty_like(x)  # holds the pre-activation z, then its gradient
    dweight, dbias = np.zeros((batch, len(weight), channels), f32), np.zeros((batch, channels), f32)
    for task in prange(batch):
        b = np.int64(task)
        for t in range(length):
            _convolve_frame(x, weight, bias, direction, b, t, dz)
            for c in range(channels):
                gate = sigmoid(dz[b, t, c])
                dz[b, t, c] = dy[b, t, c] * gate * (f32(1) + dz[b, t, c] * (f32(1) - gate))
                dbias[b, c] += dz[b, t, c]
            for k in range(len(weight)):
                source_frame = t - direction * (len(weight) - 1 - k)
                if 0 <= source_frame < length:
                    for c in range(channels):
                        dweight[b, k, c] += dz[b, t, c] * x[b, source_frame, c]
                        dx[b, source_frame, c] += dz[b, t, c] * weight[k, c]
    return dx, dweight, dbias
