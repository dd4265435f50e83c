"""Compares the Triton kernels with the reference, or compiles them for a CUDA architecture.

Usage: python -m support.kernel_trials cpu|cuda|ARCHITECTURE

It runs as a separate process because Triton reads `TRITON_INTERPRET` once, on import.
"""

import sys
from types import SimpleNamespace

from support import source  # noqa: F401  # isort: skip

import torch
import triton
from triton.backends.compiler import GPUTarget

from mambo.backend.ssm import triton_backend
from mambo.backend.ssm.reference import reference_conv, reference_scan

# (batch, length, channels, states). The first fits in one chunk, and the second needs several.
SMALL_SHAPES = [(2, 5, 70, 3), (1, 50, 9, 8)]
GPU_SHAPES = [(2, 1500, 512, 16), (300, 33, 320, 8), (1, 1, 64, 8)]
TOLERANCES = {torch.float32: 2e-4, torch.bfloat16: 1e-2}
WARP_SIZE = 32


def create_scan_inputs(batch, length, channels, states):
    """Return one direction's inputs. B and C are strided views, as in the layers."""
    u, delta = torch.randn(2, batch, length, channels)
    B, C = torch.randn(batch, length, 2 * states + 3)[..., 3:].chunk(2, dim=-1)
    A = -(2 * torch.randn(channels, states) - 1).exp()
    D, bias = torch.randn(2, channels)
    return [u, 4 * delta - 3, A, B, C, D, bias]


def split_directions(inputs):
    count = triton_backend.INPUTS_PER_DIRECTION
    return inputs[:count], inputs[count:]


def run_kernel_scans(*inputs):
    return torch.stack(triton_backend.run_scans(split_directions(inputs), [False, True]))


def run_reference_scans(*inputs):
    forward, backward = split_directions([x.mT if x.ndim == 3 else x for x in inputs])
    return torch.stack([reference_scan(*forward).mT, reference_scan(*backward, reverse=True).mT])


def run_kernel_convs(x, weight, bias):
    outputs = [triton_backend.run_conv(x, weight, bias, reverse) for reverse in (False, True)]
    return torch.stack(outputs)


def run_reference_convs(x, weight, bias):
    outputs = [reference_conv(x.mT, weight[:, None], bias, reverse).mT for reverse in (False, True)]
    return torch.stack(outputs)


def compute_relative_errors(shape, device, dtype):
    """Return the relative error of each output and gradient, against a float64 reference."""
    batch, length, channels, _ = shape
    conv_inputs = [
        torch.randn(batch, length, 2 * channels)[..., channels:],
        torch.randn(channels, 4),
        torch.randn(channels),
    ]
    scan_inputs = create_scan_inputs(*shape) + create_scan_inputs(*shape)
    errors = []
    for kernel, reference, inputs in [
        (run_kernel_scans, run_reference_scans, scan_inputs),
        (run_kernel_convs, run_reference_convs, conv_inputs),
    ]:
        # As under autocast, sequences have `dtype` and parameters stay float32.
        inputs = [x.to(device, dtype if x.ndim == 3 else None).requires_grad_() for x in inputs]
        output, expected_output = kernel(*inputs), reference(*(x.double() for x in inputs))
        output_grad = torch.randn_like(output)
        grads = torch.autograd.grad(output, inputs, output_grad)
        expected_grads = torch.autograd.grad(expected_output, inputs, output_grad.double())
        for actual, expected in zip(
            [output, *grads], [expected_output, *expected_grads], strict=True
        ):
            actual, expected = actual.double(), expected.double()
            errors.append(((actual - expected).norm() / (expected.norm() + 1e-9)).item())
    return errors


def check(device):
    """Assert that the kernels match the reference on `device`, and print the largest errors."""
    torch.manual_seed(0)
    shapes, dtypes = SMALL_SHAPES, [torch.float32]
    if device == "cuda":
        shapes, dtypes = SMALL_SHAPES + GPU_SHAPES, [torch.float32, torch.bfloat16]
    for dtype in dtypes:
        for shape in shapes:
            errors = compute_relative_errors(shape, device, dtype)
            print(dtype, shape, f"{max(errors):.1e}")
            assert all(error < TOLERANCES[dtype] for error in errors), errors


def compile_kernels(architecture):
    """Compile every kernel for a compute capability such as 80, and print their names."""
    driver = SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda _: 0,
        get_current_target=lambda: GPUTarget("cuda", architecture, WARP_SIZE),
    )
    triton.runtime.driver.set_active(driver)
    original_run, compiled_kernels = triton.JITFunction.run, []

    def compile_without_launch(self, *arguments, warmup, **options):
        compiled_kernels.append(original_run(self, *arguments, warmup=True, **options))

    triton.JITFunction.run = compile_without_launch
    compute_relative_errors((1, 50, 512, 8), "cpu", torch.bfloat16)
    assert all(kernel.asm["cubin"] for kernel in compiled_kernels)
    print(*sorted({kernel.name for kernel in compiled_kernels}))


if __name__ == "__main__":
    if sys.argv[1].isdigit():
        compile_kernels(int(sys.argv[1]))
    else:
        check(sys.argv[1])
