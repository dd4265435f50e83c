"""Numba kernels for the selective scan, in float32. Each task scans one block of channels.

Shapes: u, delta, y (batch, length, channels); A (channels, states); B, C (batch, length, states).
The indices are b (batch), t (frame), n (state) and c (channel within the block). A prefix d marks
a gradient. Blocks are copied into buffers of a fixed size, so that the inner loops vectorise.
"""

import numpy as np
from numba import njit, prange

from ..arrays import Array
from .fast_math import JIT_OPTIONS, LOG2_E, exp2, f32, sigmoid, softplus

BLOCK_SIZE = 64  # channels


@njit(inline="always", **JIT_OPTIONS)
def _load_log2_rates(A: Array, first_channel: int, width: int) -> Array:
    """Return one block of A, scaled for `exp2` and zero-padded to (states, BLOCK_SIZE)."""
    rates = np.zeros((A.shape[1], BLOCK_SIZE), f32)
    for n in range(A.shape[1]):
        for c in range(width):
            rates[n, c] = A[first_channel + c, n] * LOG2_E
    return rates


@njit(parallel=True, cache=True, **JIT_OPTIONS)
def scan_forward(
    u: Array, delta: Array, A: Array, B: Array, C: Array, D: Array, bias: Array, reverse: bool
) -> Array:
    """Return y. See `scan.selective_scan` for the recurrence."""
    batch, length, channels = u.shape
    states, block_count = A.shape[1], (channels + BLOCK_SIZE - 1) // BLOCK_SIZE
    y = np.empty_like(u)
    for task in prange(batch * block_count):
        b, first_channel = np.int64(task) // block_count, np.int64(task) % block_count * BLOCK_SIZE
        width, unsigned_offset = min(BLOCK_SIZE, channels - first_channel), np.uint64(first_channel)
        rates, h = _load_log2_rates(A, first_channel, width), np.zeros((states, BLOCK_SIZE), f32)
        dt, dt_u, y_block = (
            np.zeros(BLOCK_SIZE, f32),
            np.zeros(BLOCK_SIZE, f32),
            np.zeros(BLOCK_SIZE, f32),
        )
        for step in range(length):
            t = length - 1 - step if reverse else step
            for c in range(width):
                channel = unsigned_offset + np.uint64(
                    c
                )  # unsigned, to skip Numba's negative-index check
                dt[c] = softplus(delta[b, t, channel] + bias[channel])
                dt_u[c] = dt[c] * u[b, t, channel]
                y_block[c] = D[channel] * u[b, t, channel]
            for n in range(states):
                B_n, C_n = B[b, t, n], C[b, t, n]
                for c in range(BLOCK_SIZE):
                    state = exp2(dt[c] * rates[n, c]) * h[n, c] + B_n * dt_u[c]
                    h[n, c] = state
                    y_block[c] += C_n * state
            for c in range(width):
                y[b, t, unsigned_offset + np.uint64(c)] = y_block[c]
    return y


@njit(parallel=True, cache=True, **JIT_OPTIONS)
def scan_backward(
    dy: Array,
    u: Array,
    delta: Array,
    A: Array,
    B: Array,
    C: Array,
    D: Array,
    bias: Array,
    reverse: bool,
) -> tuple[Array, Array, Array, Array, Array, Array, Array]:
    """Return the gradient of each input. The last five must still be summed over axis 0."""
    batch, length, channels = u.shape
    states, block_count = A.shape[1], (channels + BLOCK_SIZE - 1) // BLOCK_SIZE
    du, ddelta = np.empty_like(u), np.empty_like(u)
    dA = np.empty((batch, channels, states), f32)
    dB, dC = np.empty((block_count, *B.shape), f32), np.empty((block_count, *B.shape), f32)
    dD, dbias = np.zeros((batch, channels), f32), np.zeros((batch, channels), f32)
    for task in prange(batch * block_count):
        b, block = np.int64(task) // block_count, np.int64(task) % block_count
        first_channel = block * BLOCK_SIZE
        width, unsigned_offset = min(BLOCK_SIZE, channels - first_channel), np.uint64(first_channel)
        rates, h = _load_log2_rates(A, first_channel, width), np.zeros((states, BLOCK_SIZE), f32)
        # Recompute the states instead of saving them in the forward pass.
        decayed_states = np.empty((length, states, BLOCK_SIZE), f32)
        dt_history = np.zeros((length, BLOCK_SIZE), f32)
        dt_u, dy_block = np.zeros(BLOCK_SIZE, f32), np.zeros(BLOCK_SIZE, f32)
        for step in range(length):
            t = length - 1 - step if reverse else step
            for c in range(width):
                channel = unsigned_offset + np.uint64(c)
                dt_history[step, c] = softplus(delta[b, t, channel] + bias[channel])
                dt_u[c] = dt_history[step, c] * u[b, t, channel]
                dy_block[c] = dy[b, t, channel]
            for n in range(states):
                B_n, dC_n = B[b, t, n], f32(0)
                for c in range(BLOCK_SIZE):
                    decayed_state = exp2(dt_history[step, c] * rates[n, c]) * h[n, c]
                    decayed_states[step, n, c] = decayed_state
                    h[n, c] = decayed_state + B_n * dt_u[c]
                    dC_n += dy_block[c] * h[n, c]
                dC[block, b, t, n] = dC_n
        # Backpropagate through time.
        dh, drates = np.zeros((states, BLOCK_SIZE), f32), np.zeros((states, BLOCK_SIZE), f32)
        ddt, ddt_u = np.zeros(BLOCK_SIZE, f32), np.zeros(BLOCK_SIZE, f32)
        for step in range(length - 1, -1, -1):
            t = length - 1 - step if reverse else step
            for c in range(width):
                channel = unsigned_offset + np.uint64(c)
                dt_u[c] = dt_history[step, c] * u[b, t, channel]
                dy_block[c] = dy[b, t, channel]
                ddt[c] = ddt_u[c] = 0
            for n in range(states):
                B_n, C_n, dB_n = B[b, t, n], C[b, t, n], f32(0)
                for c in range(BLOCK_SIZE):
                    dstate = dh[n, c] + C_n * dy_block[c]
                    dB_n += dstate * dt_u[c]
                    ddt_u[c] += dstate * B_n
                    dexponent = dstate * decayed_states[step, n, c]
                    ddt[c] += dexponent * rates[n, c]
                    drates[n, c] += dexponent * dt_history[step, c]
                    dh[n, c] = dstate * exp2(dt_history[step, c] * rates[n, c])
                dB[block, b, t, n] = dB_n
            for c in range(width):
                channel = unsigned_offset + np.uint64(c)
                softplus_slope = sigmoid(delta[b, t, channel] + bias[channel])
                ddt[c] = (ddt[c] / LOG2_E + ddt_u[c] * u[b, t, channel]) * softplus_slope
                # Two buffers are reused for the terms of du and dD.
                ddt_u[c] = ddt_u[c] * dt_history[step, c] + dy_block[c] * D[channel]
                dy_block[c] *= u[b, t, channel]
            for c in range(width):
                channel = unsigned_offset + np.uint64(c)
                ddelta[b, t, channel], du[b, t, channel] = ddt[c], ddt_u[c]
                dbias[b, channel] += ddt[c]
                dD[b, channel] += dy_block[c]
        for c in range(width):
            for n in range(states):
                dA[b, first_channel + c, n] = drates[n, c]
    return du, ddelta, dA, dB, dC, dD, dbias
