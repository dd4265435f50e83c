"""Autograd wrappers for the Numba kernels. Sequences are (batch, length, channels)."""

from collections.abc import Callable, Sequence
from typing import Any

import numba
import torch
from torch import Tensor

from .conv_kernels import conv_backward, conv_forward
from .scan_kernels import scan_backward, scan_forward

Kernel = Callable[..., Any]


def _call_kernel(kernel: Kernel, tensors: tuple[Tensor, ...], reverse: bool) -> Any:
    """Call `kernel` on NumPy views of `tensors`, with torch's thread count."""
    thread_count = torch.get_num_threads()
    numba.set_num_threads(min(thread_count, numba.config.NUMBA_NUM_THREADS))
    # Numba and torch can share one OpenMP runtime, whose thread count Numba resets on first use.
    if torch.get_num_threads() != thread_count:
        torch.set_num_threads(thread_count)
    return kernel(*(tensor.detach().contiguous().numpy() for tensor in tensors), reverse)


class _KernelFunction(torch.autograd.Function):
    """Makes a pair of forward and backward kernels differentiable. Computes in float32."""

    @staticmethod
    def forward(
        ctx: Any, forward_kernel: Kernel, backward_kernel: Kernel, reverse: bool, *inputs: Tensor
    ) -> Tensor:
        inputs = tuple(tensor.float().contiguous() for tensor in inputs)
        ctx.save_for_backward(*inputs)
        ctx.backward_kernel, ctx.reverse = backward_kernel, reverse
        return torch.from_numpy(_call_kernel(forward_kernel, inputs, reverse))

    @staticmethod
    def backward(ctx: Any, *output_grads: Tensor) -> tuple[Tensor | None, ...]:
        inputs = ctx.saved_tensors
        arrays = _call_kernel(ctx.backward_kernel, (*output_grads, *inputs), ctx.reverse)
        grads = []
        for array, tensor in zip(arrays, inputs, strict=True):
            grad = torch.from_numpy(array)
            is_partial_sum = grad.ndim > tensor.ndim
            grads.append(grad.sum(0) if is_partial_sum else grad)
        return None, None, None, *grads


def run_scans(
    directions: Sequence[Sequence[Tensor]], reverse_flags: Sequence[bool]
) -> Sequence[Tensor]:
    """Scan each direction's (u, delta, A, B, C, D, bias). See `scan_kernels` for the shapes."""
    return [
        _KernelFunction.apply(scan_forward, scan_backward, reverse, *inputs)
        for inputs, reverse in zip(directions, reverse_flags, strict=True)
    ]


def run_conv(x: Tensor, weight: Tensor, bias: Tensor, reverse: bool) -> Tensor:
    """Apply the causal convolution and SiLU. `weight` is (channels, width)."""
    return _KernelFunction.apply(conv_forward, conv_backward, reverse, x, weight.T, bias)
