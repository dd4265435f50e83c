"""Compiles every Triton kernel and launches it on a mock of NVIDIA's driver library.

Usage: python -m support.mock_cuda

It prints the kernels' names, after it has compared each launch with the kernel's own PTX.
"""

import ctypes
import re
from unittest import mock

import torch
import triton

from support import kernel_trials

from mambo.backend.ssm import triton_launcher  # isort: skip

COMPUTE_CAPABILITY = (8, 6)
STREAM = 0x7F00_0000_0001  # like a real handle, it does not fit in 32 bits
FIRST_FUNCTION = 0x7E00_0000_0000
ATTRIBUTE_VALUE = 48 * 1024  # above every limit that Triton checks


class MockLibrary:
    """Any function that is not defined here succeeds."""

    def __init__(self):
        self.function_names = []

    def __getattr__(self, _name):
        return lambda *_arguments: 0

    def cuModuleLoadData(self, module, cubin):
        assert cubin.startswith(b"\x7fELF")
        module._obj.value = 1

    def cuModuleGetFunction(self, function, _module, name):
        function._obj.value = FIRST_FUNCTION + len(self.function_names)
        self.function_names.append(name.decode())

    def cuFuncGetAttribute(self, value, _attribute, _owner):
        value._obj.value = ATTRIBUTE_VALUE

    cuDeviceGetAttribute = cuFuncGetAttribute

    def cuLaunchKernel(self, function, *arguments):
        *dimensions, stream, addresses, _extra = arguments
        assert stream.value == STREAM
        name = self.function_names[function.value - FIRST_FUNCTION]
        self.on_launch(name, [dimension.value for dimension in dimensions], addresses)


def flatten(values):
    for value in values:
        if isinstance(value, tuple):
            yield from flatten(value)
        else:
            yield value


def check_launch(kernel, grid, arguments, name, dimensions, addresses):
    ptx = kernel.asm["ptx"]
    thread_count = int(re.search(r"\.reqntid (\d+)", ptx)[1])
    assert name == kernel.name
    assert dimensions == [*(*grid, 1, 1)[:3], thread_count, 1, 1, kernel.metadata.shared]
    bit_counts = re.findall(rf"\.param \.[a-z](\d+) .*{name}_param_\d+", ptx)
    values = [
        int.from_bytes(ctypes.string_at(address, int(bit_count) // 8), "little", signed=True)
        for address, bit_count in zip(addresses, bit_counts, strict=True)
    ]
    passed = list(flatten(arguments))
    pointers = [value.data_ptr() for value in passed if isinstance(value, torch.Tensor)]
    typed_values = list(zip(values, bit_counts, strict=True))
    assert [value for value, bits in typed_values if bits == "64"] == [*pointers, 0, 0]
    remaining_integers = (value for value in passed if isinstance(value, int))
    assert all(value in remaining_integers for value, bits in typed_values if bits != "64")


def main():
    library = MockLibrary()
    with (
        mock.patch("ctypes.CDLL", return_value=library),
        mock.patch("torch.cuda.is_available", return_value=True),
        mock.patch("torch.cuda.current_device", return_value=0),
        mock.patch("torch.cuda.get_device_capability", return_value=COMPUTE_CAPABILITY),
    ):
        triton_launcher.activate_compiler_free_driver()
    triton.runtime.driver.active.get_current_stream = lambda _device: STREAM
    original_run, launched_names = triton.JITFunction.run, set()

    def run_checked(function, *arguments, grid, warmup, **options):
        kernel = original_run(function, *arguments, grid=grid, warmup=True, **options)

        def on_launch(name, dimensions, addresses):
            check_launch(kernel, grid, arguments, name, dimensions, addresses)
            launched_names.add(name)

        library.on_launch = on_launch
        original_run(function, *arguments, grid=grid, warmup=False, **options)

    with (
        mock.patch.object(triton.JITFunction, "run", run_checked),
        mock.patch("torch.cuda.current_device", return_value=0),
    ):
        kernel_trials.compute_relative_errors((1, 50, 512, 8), "cpu", torch.bfloat16)
    print(*sorted(launched_names))


if __name__ == "__main__":
    main()
