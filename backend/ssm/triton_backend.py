"""Autograd wrappers for the Triton kernels. Sequences are (batch, length, channels)."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from . import triton_conv, triton_scan
from .triton_launcher import activate_compiler_free_driver

activate_compiler_free_driver()

INPUTS_PER_DIRECTION = 7  # u, delta, A, B, C, D, bias
CHANNELS_PER_PROGRAM = 64
# Enough programs to occupy a large GPU. A batch that gives fewer is also split along time.
TARGET_PROGRAM_COUNT = 4096
MAX_CHUNK_COUNT = 256
MIN_CHUNK_COUNT = 3  # a chunked scan takes two passes, so fewer chunks are no faster than one
MIN_CHUNK_LENGTH = 16  # frames
STATE_PASSING_BLOCK_SIZE = 32
CONV_ROWS_PER_PROGRAM = 32


def _divide_rounding_up(dividend: int, divisor: int) -> int:
    return (dividend + divisor - 1) // divisor


def _flatten_to_rows(x: Tensor) -> Tensor:
    """Return (batch * length, channels) with unit channel stride, copying only if necessary."""
    x = x.flatten(0, 1)
    return x if x.stride(1) == 1 else x.contiguous()


class _ScanLauncher:
    """Chooses the chunk size for the inputs of all directions, and launches the scan kernels."""

    def __init__(self, inputs: Sequence[Tensor], reverse_flags: Sequence[bool]) -> None:
        directions = []
        for start in range(0, len(inputs), INPUTS_PER_DIRECTION):
            u, delta, A, B, C, D, bias = inputs[start : start + INPUTS_PER_DIRECTION]
            u, delta, A, D, bias = (x.contiguous() for x in (u, delta, A, D, bias))
            B, C = _flatten_to_rows(B), _flatten_to_rows(C)
            directions.append((u, delta, A, B, C, D, bias, B.stride(0), C.stride(0)))
        self.directions = tuple(directions)
        self.reverse_bits = sum(1 << index for index, flag in enumerate(reverse_flags) if flag)
        self.batch_size, self.length, self.channel_count = u.shape
        self.state_count = A.shape[1]
        self.block_count = _divide_rounding_up(self.channel_count, CHANNELS_PER_PROGRAM)

        programs_per_chunk = self.batch_size * self.block_count * len(directions)
        chunk_count = min(max(TARGET_PROGRAM_COUNT // programs_per_chunk, 1), MAX_CHUNK_COUNT)
        self.chunk_length = max(_divide_rounding_up(self.length, chunk_count), MIN_CHUNK_LENGTH)
        if MIN_CHUNK_COUNT * self.chunk_length > self.length:
            self.chunk_length = self.length
        self.chunk_count = _divide_rounding_up(self.length, self.chunk_length)
        self.task_count = self.batch_size * self.chunk_count

    def allocate_buffer(self, *shape: int) -> Tensor:
        """Return an uninitialised float32 tensor on the device of the inputs."""
        return self.directions[0][0].new_empty(shape, dtype=torch.float32)

    def allocate_states(self, states_per_chunk: int = 1) -> Tensor:
        """Return a buffer with rows of (states * channels) for each chunk of each direction."""
        row_count = len(self.directions) * self.task_count * states_per_chunk
        return self.allocate_buffer(row_count, self.state_count * self.channel_count)

    def launch_scan(self, kernel: Any, *buffers: Any, summarize: bool) -> None:
        """Launch a scan kernel with one program per chunk, channel block and direction."""
        padded_state_count = 1 << (self.state_count - 1).bit_length()
        kernel[self.task_count, self.block_count, len(self.directions)](
            self.directions,
            *buffers,
            self.length,
            self.chunk_length,
            self.chunk_count,
            self.reverse_bits,
            summarize,
            self.channel_count,
            self.state_count,
            padded_state_count,
            CHANNELS_PER_PROGRAM,
            num_warps=1,
        )

    def launch_state_passing(self, states: Tensor, decays: Tensor, reverse: bool) -> None:
        """Accumulate `states` across the chunks of each sequence, in place."""
        sequence_count, state_size = len(states) // self.chunk_count, states.shape[1]
        block_count = _divide_rounding_up(state_size, STATE_PASSING_BLOCK_SIZE)
        triton_scan.state_passing_kernel[sequence_count, block_count](
            states,
            decays,
            self.chunk_count,
            reverse,
            state_size,
            MAX_CHUNK_COUNT,
            STATE_PASSING_BLOCK_SIZE,
            num_warps=8,
        )


class _ScanFunction(torch.autograd.Function):
    """Scans several directions. `inputs` is the concatenation of their argument tuples."""

    @staticmethod
    def forward(ctx: Any, reverse_flags: Sequence[bool], *inputs: Tensor) -> tuple[Tensor, ...]:
        launcher = _ScanLauncher(inputs, reverse_flags)
        outputs = tuple(torch.empty_like(u) for u, *_ in launcher.directions)
        end_states, decays = launcher.allocate_states(), launcher.allocate_states()
        kernel = triton_scan.scan_forward_kernel
        if launcher.chunk_count > 1:
            launcher.launch_scan(kernel, outputs, end_states, decays, summarize=True)
            launcher.launch_state_passing(end_states, decays, reverse=False)
        launcher.launch_scan(kernel, outputs, end_states, decays, summarize=False)
        ctx.save_for_backward(end_states, decays, *inputs)
        ctx.reverse_flags = reverse_flags
        return outputs

    @staticmethod
    def backward(ctx: Any, *output_grads: Tensor) -> tuple[Tensor | None, ...]:
        end_states, decays, *inputs = ctx.saved_tensors
        launcher = _ScanLauncher(inputs, ctx.reverse_flags)
        state_count = launcher.state_count
        dBC_shape = launcher.batch_size, launcher.length, launcher.block_count, 2, state_count
        dparameters_shape = launcher.task_count, state_count + 2, launcher.channel_count
        grads = tuple(
            (
                dy.contiguous(),
                torch.empty_like(u),
                torch.empty_like(delta),
                launcher.allocate_buffer(*dBC_shape),
                launcher.allocate_buffer(*dparameters_shape),
            )
            for dy, (u, delta, *_) in zip(output_grads, launcher.directions, strict=True)
        )
        start_state_grads = launcher.allocate_states()
        decayed_states = launcher.allocate_states(launcher.chunk_length)
        kernel = triton_scan.scan_backward_kernel
        buffers = grads, end_states, start_state_grads, decayed_states
        if launcher.chunk_count > 1:
            launcher.launch_scan(kernel, *buffers, summarize=True)
            launcher.launch_state_passing(start_state_grads, decays, reverse=True)
        launcher.launch_scan(kernel, *buffers, summarize=False)
        input_grads: list[Tensor] = []
        for _, du, ddelta, dBC, dparameters in grads:
            parameter_sums = dparameters.sum(0)
            dA = parameter_sums[:state_count].T
            dD, dbias = parameter_sums[state_count:]
            dB, dC = dBC.sum(2).unbind(2)
            input_grads += [du, ddelta, dA, dB, dC, dD, dbias]
        return None, *input_grads


def _launch_conv(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    direction: int,
    dy: Tensor | None = None,
    partial_grads: Tensor | None = None,
) -> Tensor:
    """Launch `triton_conv.conv_kernel`, which documents the optional arguments."""
    rows, output = _flatten_to_rows(x), x.new_empty(x.shape)
    channel_count, width = weight.shape
    tile_count = _divide_rounding_up(len(rows), CONV_ROWS_PER_PROGRAM)
    block_count = _divide_rounding_up(channel_count, CHANNELS_PER_PROGRAM)
    triton_conv.conv_kernel[tile_count, block_count](
        rows,
        weight.contiguous(),
        bias,
        output,
        dy,
        partial_grads,
        rows.stride(0),
        len(rows),
        x.shape[1],
        direction,
        channel_count,
        width,
        CONV_ROWS_PER_PROGRAM,
        CHANNELS_PER_PROGRAM,
    )
    return output


class _ConvFunction(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, reverse: bool, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight, bias)
        ctx.direction = -1 if reverse else 1
        return _launch_conv(x, weight, bias, ctx.direction)

    @staticmethod
    def backward(ctx: Any, *output_grads: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, bias = ctx.saved_tensors
        channel_count, width = weight.shape
        tile_count = _divide_rounding_up(x.shape[0] * x.shape[1], CONV_ROWS_PER_PROGRAM)
        partial_grads = weight.new_empty(tile_count, width + 1, channel_count)
        dy = output_grads[0].contiguous()
        dpreactivation = _launch_conv(x, weight, bias, ctx.direction, dy, partial_grads)
        parameter_grads = partial_grads.sum(0)
        dx = _launch_conv(dpreactivation, weight, None, -ctx.direction)
        return None, dx, parameter_grads[:width].T, parameter_grads[width]


def run_scans(
    directions: Sequence[Sequence[Tensor]], reverse_flags: Sequence[bool]
) -> Sequence[Tensor]:
    """Scan each direction's (u, delta, A, B, C, D, bias). See `scan_kernels` for the shapes."""
    return _ScanFunction.apply(
        reverse_flags, *(tensor for inputs in directions for tensor in inputs)
    )


def run_conv(x: Tensor, weight: Tensor, bias: Tensor, reverse: bool) -> Tensor:
    """Apply the causal convolution and SiLU. `weight` is (channels, width)."""
    return _ConvFunction.apply(reverse, x, weight, bias)
