"""Chooses the GPU if its kernels work, and otherwise the CPU."""

import logging
from collections.abc import Callable
from functools import cache

import torch

from ..errors import MamboError
from ..ssm.reference import reference_conv, reference_scan
from ..ssm.scan import causal_conv, selective_scan

KERNEL_TOLERANCE = 1e-3

Kernel = Callable[..., torch.Tensor]

logger = logging.getLogger(__name__)


@cache
def check_gpu_kernels() -> str:
    """Compares the GPU kernels with the reference. Returns the fault, or "" if they agree."""
    generator = torch.Generator().manual_seed(0)
    u, delta, B, C = (torch.randn(1, size, 70, generator=generator) for size in (64, 64, 8, 8))
    A, D, bias = -u[0, :, :8].exp(), u[0, :, 8], u[0, :, 9].contiguous()
    cases: list[tuple[Kernel, Kernel, tuple[torch.Tensor, ...]]] = [
        (selective_scan, reference_scan, (u, delta, A, B, C, D, bias)),
        (causal_conv, reference_conv, (u, delta[0, :, None, :4], bias)),
    ]
    for kernel, reference, inputs in cases:
        try:
            actual = kernel(*(tensor.cuda() for tensor in inputs)).cpu()
        except Exception as error:  # Triton's compiler and the driver have no common error type
            logger.info("A GPU kernel failed.", exc_info=True)
            return f"The GPU's kernels did not run ({type(error).__name__})"
        if not torch.allclose(actual, reference(*inputs), KERNEL_TOLERANCE, KERNEL_TOLERANCE):
            return "The GPU's kernels gave a wrong answer"
    return ""


def choose_device(requested: str | None) -> str:
    """`requested` is "cpu", "cuda", or None for a GPU if one works."""
    if requested == "cpu":
        return "cpu"
    if not torch.cuda.is_available():
        if requested == "cuda":
            raise MamboError("This PyTorch finds no CUDA GPU.")
        return "cpu"
    if fault := check_gpu_kernels():
        logger.warning("%s, so the CPU was used.", fault)
        return "cpu"
    return "cuda"
