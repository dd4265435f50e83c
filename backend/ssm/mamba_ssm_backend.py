"""Adapts mamba-ssm's CUDA scan to the backend interface, for `MAMBO_SCAN=mamba-ssm`."""

from collections.abc import Sequence

from mamba_ssm.ops.selective_scan_interface import selective_scan_fn
from torch import Tensor

from .reference import reference_conv


def run_scans(
    directions: Sequence[Sequence[Tensor]], reverse_flags: Sequence[bool]
) -> Sequence[Tensor]:
    """Scan each direction's (u, delta, A, B, C, D, bias). See `scan_kernels` for the shapes."""
    outputs = []
    for (u, delta, A, B, C, D, bias), reverse in zip(directions, reverse_flags, strict=True):
        sequences = [u, delta, B, C]
        if reverse:
            sequences = [sequence.flip(1) for sequence in sequences]
        u, delta, B, C = [sequence.mT.to(u.dtype).contiguous() for sequence in sequences]
        y = selective_scan_fn(u, delta, A, B, C, D, delta_bias=bias, delta_softplus=True).mT
        outputs.append(y.flip(1) if reverse else y)
    return outputs


def run_conv(x: Tensor, weight: Tensor, bias: Tensor, reverse: bool) -> Tensor:
    """Apply the causal convolution and SiLU. `weight` is (channels, width)."""
    return reference_conv(x.mT, weight[:, None], bias, reverse).mT
