"""The differentiable scan and convolution, with mamba-ssm's shapes, on any device.

The kernels use (batch, length, channels), so a transposed view of that layout is not copied.
"""

import os
from types import ModuleType

from torch import Tensor


def get_backend(x: Tensor) -> ModuleType:
    """Return the module with `run_scans` and `run_conv` for the device of `x`.

    Backends are imported on first use, so that a GPU needs no Numba and a CPU needs no Triton.
    """
    if x.is_cuda and os.environ.get("MAMBO_SCAN") == "mamba-ssm":
        from . import mamba_ssm_backend

        return mamba_ssm_backend
    if x.is_cuda:
        from . import triton_backend

        return triton_backend
    from . import cpu_backend

    return cpu_backend


def selective_scan(
    u: Tensor,
    delta: Tensor,
    A: Tensor,
    B: Tensor,
    C: Tensor,
    D: Tensor,
    delta_bias: Tensor,
    reverse: bool = False,
) -> Tensor:
    """Return y = C h + D u, where h[t] = exp(dt A) h[t - 1] + dt B u.

    The step size is dt = softplus(delta + delta_bias).

    u, delta and the result are (batch, channels, length), A is (channels, states), B and C are
    (batch, states, length), and D and delta_bias are (channels,). `reverse` runs from the end.
    """
    inputs = u.mT, delta.mT, A, B.mT, C.mT, D, delta_bias
    return get_backend(u).run_scans([inputs], [reverse])[0].mT


def causal_conv(x: Tensor, weight: Tensor, bias: Tensor, reverse: bool = False) -> Tensor:
    """Apply a depthwise convolution over past frames (future frames if `reverse`), then SiLU.

    x is (batch, channels, length) and weight is (channels, 1, width).
    """
    return get_backend(x).run_conv(x.mT, weight[:, 0], bias, reverse).mT
