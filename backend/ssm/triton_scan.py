"""Triton kernels for the selective scan. One launch runs all directions, in chunks along time.

A first pass (SUMMARIZE) scans each chunk from a zero state. `state_passing_kernel` accumulates the
end states across chunks, and a second pass scans each chunk from its true initial state. The
backward pass propagates the gradient of the state in the same way.

`directions` holds a tuple for each direction: u, delta, A, B, C, D and bias, with shapes as in
`scan_kernels`, then the row strides of B and C. Bit i of REVERSE_BITS reverses direction i. The
grid is (batch * chunks, channel blocks, directions), and a tile is (PADDED_STATES, BLOCK).
"""

import triton
import triton.language as tl

LOG2_E = tl.constexpr(1.4426950408889634)
RUNTIME_SIZES = ["length", "chunk_length", "chunk_count"]  # a new value needs no recompilation


@triton.jit
def _softplus(value: tl.tensor) -> tl.tensor:
    """Use the series of log(1 + e) = 2 atanh(e / (2 + e)), which is accurate for small e."""
    decay = tl.exp(-tl.abs(value))
    ratio = decay / (2 + decay)
    r2 = ratio * ratio
    series = 2 + r2 * (2 / 3 + r2 * (2 / 5 + r2 * (2 / 7 + r2 * (2 / 9 + r2 * (2 / 11)))))
    return tl.maximum(value, 0.0) + ratio * series


@triton.jit
def _get_tile_indices(
    CHANNELS: tl.constexpr, STATES: tl.constexpr, PADDED_STATES: tl.constexpr, BLOCK: tl.constexpr
) -> tl.tuple:
    """Return this program's state indices n and channel indices c, and their bounds masks."""
    n, c = tl.arange(0, PADDED_STATES), tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    return n, c, n < STATES, c < CHANNELS


@triton.jit
def _load_float32(pointers: tl.tensor, mask: tl.tensor) -> tl.tensor:
    return tl.load(pointers, mask, 0.0).to(tl.float32)


@triton.jit
def _get_row(
    first_row: tl.tensor, length: tl.tensor, step: tl.tensor, REVERSE: tl.constexpr
) -> tl.tensor:
    return first_row + (length - 1 - step if REVERSE else step)


@triton.jit(do_not_specialize=RUNTIME_SIZES)
def scan_forward_kernel(
    directions: tl.tuple,
    outputs: tl.tuple,
    end_states: tl.tensor,
    decays: tl.tensor,
    length: tl.tensor,
    chunk_length: tl.tensor,
    chunk_count: tl.tensor,
    REVERSE_BITS: tl.constexpr,
    SUMMARIZE: tl.constexpr,
    CHANNELS: tl.constexpr,
    STATES: tl.constexpr,
    PADDED_STATES: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    """Write y or, with SUMMARIZE, the end state and the total decay of each chunk."""
    n, c, state_mask, channel_mask = _get_tile_indices(CHANNELS, STATES, PADDED_STATES, BLOCK)
    task, mask = tl.program_id(0).to(tl.int64), state_mask[:, None] & channel_mask[None, :]
    first_row, chunk = task // chunk_count * length, tl.program_id(0) % chunk_count
    state_offset = (tl.program_id(2) * tl.num_programs(0) + task) * STATES * CHANNELS
    state_offset += n[:, None] * CHANNELS + c[None, :]
    for direction in tl.static_range(len(directions)):
        if tl.program_id(2) == direction:
            u, delta, A, B, C, D, bias, B_stride, C_stride = directions[direction]
            rates = _load_float32(A + c[None, :] * STATES + n[:, None], mask) * LOG2_E
            D_block = _load_float32(D + c, channel_mask)
            bias_block = _load_float32(bias + c, channel_mask)
            # The first pass masks out the load, to start from a zero state.
            tile_chunk = tl.zeros_like(state_offset) + chunk
            has_predecessor = tile_chunk > (chunk_count if SUMMARIZE else 0)
            h = _load_float32(end_states + state_offset - STATES * CHANNELS, mask & has_predecessor)
            dt_sum = tl.zeros_like(D_block)
            begin, end = chunk * chunk_length, tl.minimum((chunk + 1) * chunk_length, length)
            for step in tl.range(begin, end):
                row = _get_row(first_row, length, step, REVERSE_BITS >> direction & 1)
                u_frame = _load_float32(u + row * CHANNELS + c, channel_mask)
                dt = _softplus(_load_float32(delta + row * CHANNELS + c, channel_mask) + bias_block)
                B_frame = _load_float32(B + row * B_stride + n, state_mask)
                h = tl.exp2(dt[None, :] * rates) * h + B_frame[:, None] * (dt * u_frame)[None, :]
                if SUMMARIZE:
                    dt_sum += dt
                else:
                    C_frame = _load_float32(C + row * C_stride + n, state_mask)
                    y = tl.sum(C_frame[:, None] * h, 0) + D_block * u_frame
                    tl.store(outputs[direction] + row * CHANNELS + c, y, channel_mask)
            if SUMMARIZE:
                tl.store(end_states + state_offset, h, mask)
                tl.store(decays + state_offset, tl.exp2(dt_sum[None, :] * rates), mask)


@triton.jit
def _compose_steps(
    decay: tl.tensor, state: tl.tensor, next_decay: tl.tensor, next_state: tl.tensor
) -> tl.tuple:
    return decay * next_decay, state * next_decay + next_state


@triton.jit(do_not_specialize=["chunk_count"])
def state_passing_kernel(
    end_states: tl.tensor,
    decays: tl.tensor,
    chunk_count: tl.tensor,
    REVERSE: tl.constexpr,
    STATE_SIZE: tl.constexpr,
    MAX_CHUNKS: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    """Accumulate `end_states` (sequences, chunks, STATE_SIZE) across the chunks, in place."""
    step = tl.arange(0, MAX_CHUNKS)[:, None]
    element = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    row = _get_row(tl.program_id(0).to(tl.int64) * chunk_count, chunk_count, step, REVERSE)
    offsets = row * STATE_SIZE + element
    mask = (step < chunk_count) & (element < STATE_SIZE)
    chunk_decays = _load_float32(decays + offsets, mask)
    chunk_states = _load_float32(end_states + offsets, mask)
    _, accumulated = tl.associative_scan((chunk_decays, chunk_states), 0, _compose_steps)
    tl.store(end_states + offsets, accumulated, mask)


@triton.jit(do_not_specialize=RUNTIME_SIZES)
def scan_backward_kernel(
    directions: tl.tuple,
    grads: tl.tuple,
    end_states: tl.tensor,
    start_state_grads: tl.tensor,
    decayed_states: tl.tensor,
    length: tl.tensor,
    chunk_length: tl.tensor,
    chunk_count: tl.tensor,
    REVERSE_BITS: tl.constexpr,
    SUMMARIZE: tl.constexpr,
    CHANNELS: tl.constexpr,
    STATES: tl.constexpr,
    PADDED_STATES: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    """Write the gradients or, with SUMMARIZE, the gradient of each chunk's initial state.

    `grads` holds (dy, du, ddelta, dBC, dparameters) for each direction. The last two are partial
    sums: dBC is (rows, blocks, 2, states), and dparameters is (tasks, states + 2, channels) for A,
    D and the bias. `decayed_states` is scratch space for the recomputed state of every frame.
    """
    n, c, state_mask, channel_mask = _get_tile_indices(CHANNELS, STATES, PADDED_STATES, BLOCK)
    task, mask = tl.program_id(0).to(tl.int64), state_mask[:, None] & channel_mask[None, :]
    first_row, chunk = task // chunk_count * length, tl.program_id(0) % chunk_count
    state_size, tile_offsets = STATES * CHANNELS, n[:, None] * CHANNELS + c[None, :]
    state_offset = (tl.program_id(2) * tl.num_programs(0) + task) * state_size
    begin, end = chunk * chunk_length, tl.minimum((chunk + 1) * chunk_length, length)
    for direction in tl.static_range(len(directions)):
        if tl.program_id(2) == direction:
            u, delta, A, B, C, D, bias, B_stride, C_stride = directions[direction]
            dy, du, ddelta, dBC, dparameters = grads[direction]
            rates = _load_float32(A + c[None, :] * STATES + n[:, None], mask) * LOG2_E
            D_block = _load_float32(D + c, channel_mask)
            bias_block = _load_float32(bias + c, channel_mask)
            tile_chunk = tl.zeros_like(tile_offsets) + chunk
            scratch = decayed_states + state_offset * chunk_length
            if not SUMMARIZE:
                # Recompute the states of this chunk.
                previous_end_state = end_states + state_offset - state_size + tile_offsets
                h = _load_float32(previous_end_state, mask & (tile_chunk > 0))
                for step in tl.range(begin, end):
                    row = _get_row(first_row, length, step, REVERSE_BITS >> direction & 1)
                    u_frame = _load_float32(u + row * CHANNELS + c, channel_mask)
                    delta_frame = _load_float32(delta + row * CHANNELS + c, channel_mask)
                    dt = _softplus(delta_frame + bias_block)
                    h *= tl.exp2(dt[None, :] * rates)
                    tl.store(scratch + (step - begin) * state_size + tile_offsets, h, mask)
                    B_frame = _load_float32(B + row * B_stride + n, state_mask)[:, None]
                    h += B_frame * (dt * u_frame)[None, :]
                tl.debug_barrier()
            # Backpropagate through time. The first pass starts from a zero gradient.
            has_successor = tile_chunk < (0 if SUMMARIZE else chunk_count - 1)
            next_state_grad = start_state_grads + state_offset + state_size + tile_offsets
            dh = _load_float32(next_state_grad, mask & has_successor)
            dA, dD, dbias = tl.zeros_like(rates), tl.zeros_like(D_block), tl.zeros_like(D_block)
            for steps_from_end in tl.range(0, end - begin):
                current_step = end - 1 - steps_from_end
                row = _get_row(first_row, length, current_step, REVERSE_BITS >> direction & 1)
                offsets = row * CHANNELS + c
                biased_delta = _load_float32(delta + offsets, channel_mask) + bias_block
                dy_frame = _load_float32(dy + offsets, channel_mask)
                dt = _softplus(biased_delta)
                dh += _load_float32(C + row * C_stride + n, state_mask)[:, None] * dy_frame[None, :]
                if not SUMMARIZE:
                    u_frame = _load_float32(u + offsets, channel_mask)
                    B_frame = _load_float32(B + row * B_stride + n, state_mask)[:, None]
                    scratch_row = scratch + (end - begin - 1 - steps_from_end) * state_size
                    decayed_state = _load_float32(scratch_row + tile_offsets, mask)
                    dt_u = (dt * u_frame)[None, :]
                    ddt_u = tl.sum(dh * B_frame, 0)
                    block_row = row * tl.num_programs(1) + tl.program_id(1)
                    dB_pointers = dBC + block_row * 2 * STATES + n
                    tl.store(dB_pointers, tl.sum(dh * dt_u, 1), state_mask)
                    state = decayed_state + B_frame * dt_u
                    tl.store(dB_pointers + STATES, tl.sum(state * dy_frame[None, :], 1), state_mask)
                    ddt = tl.sum(dh * decayed_state * rates, 0) / LOG2_E + ddt_u * u_frame
                    ddelta_frame = ddt * tl.sigmoid(biased_delta)
                    tl.store(ddelta + offsets, ddelta_frame, channel_mask)
                    tl.store(du + offsets, ddt_u * dt + dy_frame * D_block, channel_mask)
                    dA += dh * decayed_state * dt[None, :]
                    dD += dy_frame * u_frame
                    dbias += ddelta_frame
                dh *= tl.exp2(dt[None, :] * rates)
            if SUMMARIZE:
                tl.store(start_state_grads + state_offset + tile_offsets, dh, mask)
            else:
                task_grads = dparameters + task * (STATES + 2) * CHANNELS
                tl.store(task_grads + tile_offsets, dA, mask)
                tl.store(task_grads + state_size + c, dD, channel_mask)
                tl.store(task_grads + state_size + CHANNELS + c, dbias, channel_mask)
