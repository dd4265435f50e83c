"""Launches Triton's kernels through ctypes, so that no C compiler or Python header is needed.

Triton compiles kernels with the tools in its own wheel, but it builds its launcher from C source on
first use. Users have no compiler, and Blender's Python has no headers. This driver replaces that
launcher with calls to NVIDIA's driver library. It supports what Mambo's kernels use: pointer,
integer and float arguments, in tuples too, without clusters or scratch memory.
"""

import ctypes
import sys
from collections.abc import Iterable, Iterator
from ctypes import byref, c_int, c_uint, c_void_p
from typing import Any

import torch
import triton
from triton.backends.driver import GPUDriver
from triton.backends.nvidia.driver import CudaDriver

LIBRARY_NAME = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
# Values of the enums in cuda.h.
FUNCTION_MAX_THREADS, FUNCTION_LOCAL_BYTES, FUNCTION_REGISTER_COUNT = 0, 3, 4
DEVICE_MAX_SHARED_BYTES = 8  # the limit that a kernel has without opting in to more

REGISTER_BYTES = 4
SCRATCH_POINTER_COUNT = 2  # Triton appends a global and a profiling buffer to every kernel
SCALAR_TYPES: dict[str, Any] = {
    "i1": ctypes.c_int8,
    "u1": ctypes.c_uint8,
    "i32": ctypes.c_int32,
    "u32": ctypes.c_uint32,
    "i64": ctypes.c_int64,
    "u64": ctypes.c_uint64,
    "fp32": ctypes.c_float,
    "fp64": ctypes.c_double,
}


class _CudaLibrary:
    """Implements Triton's `driver.utils`. Every handle is an integer."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL(LIBRARY_NAME)

    def call(self, function_name: str, *arguments: object) -> None:
        if status := getattr(self._library, function_name)(*arguments):
            message = ctypes.c_char_p()
            self._library.cuGetErrorString(status, byref(message))
            raise RuntimeError(f"{function_name} failed with status {status}: {message.value!r}")

    def _get_attribute(self, function_name: str, attribute: int, owner: object) -> int:
        value = c_int()
        self.call(function_name, byref(value), attribute, owner)
        return value.value

    def ensure_context(self, device: int) -> None:
        """A thread, such as autograd's, has no context until its first call into CUDA."""
        context = c_void_p()
        self.call("cuCtxGetCurrent", byref(context))
        if not context:
            self.call("cuDevicePrimaryCtxRetain", byref(context), device)
            self.call("cuCtxSetCurrent", context)

    def get_device_properties(self, device: int) -> dict[str, int]:
        limit = self._get_attribute("cuDeviceGetAttribute", DEVICE_MAX_SHARED_BYTES, device)
        return {"max_shared_mem": limit}

    def load_binary(
        self, name: str, cubin: bytes, _shared_bytes: int, device: int
    ) -> tuple[int | None, int | None, int, int, int]:
        """The module, the function, its register and spill counts, and its thread limit."""
        self.ensure_context(device)
        module, function = c_void_p(), c_void_p()
        self.call("cuModuleLoadData", byref(module), cubin)
        self.call("cuModuleGetFunction", byref(function), module, name.encode())
        register_count, local_bytes, max_threads = (
            self._get_attribute("cuFuncGetAttribute", attribute, function)
            for attribute in (FUNCTION_REGISTER_COUNT, FUNCTION_LOCAL_BYTES, FUNCTION_MAX_THREADS)
        )
        spill_count = local_bytes // REGISTER_BYTES
        return module.value, function.value, register_count, spill_count, max_threads

    def unload_module(self, module: int) -> None:
        """Ignores the status, because the driver may already have shut down."""
        self._library.cuModuleUnload(c_void_p(module))


def _convert_arguments(type_names: Iterable[Any], values: Iterable[Any]) -> Iterator[Any]:
    """Flattens tuples, and drops the constants that were compiled into the kernel."""
    for type_name, value in zip(type_names, values, strict=True):
        if isinstance(type_name, tuple):
            yield from _convert_arguments(type_name, value)
        elif type_name.startswith("*"):
            yield c_void_p(value.data_ptr())
        elif type_name != "constexpr":
            yield SCALAR_TYPES[type_name](value)


class _KernelLauncher:
    """Implements Triton's `driver.launcher_cls`, for one compiled kernel."""

    def __init__(self, source: Any, metadata: Any) -> None:
        if metadata.num_ctas != 1 or metadata.global_scratch_size or metadata.profile_scratch_size:
            raise NotImplementedError(f"{metadata.name} uses clusters or scratch memory.")
        self._library: _CudaLibrary = triton.runtime.driver.active.utils
        self._type_names = tuple(source.signature.values())
        self._block = (metadata.num_warps * metadata.target.warp_size, 1, 1)
        self._shared_bytes = metadata.shared

    def __call__(
        self,
        grid_x: int,
        grid_y: int,
        grid_z: int,
        stream: int,
        function: int,
        _kernel_metadata: object,
        _launch_metadata: object,
        _enter_hook: object,
        _exit_hook: object,
        *arguments: object,
    ) -> None:
        grid = (grid_x, grid_y, grid_z)
        if 0 in grid:
            return
        values = list(_convert_arguments(self._type_names, arguments))
        values += [c_void_p() for _ in range(SCRATCH_POINTER_COUNT)]
        addresses = (c_void_p * len(values))(*map(ctypes.addressof, values))
        dimensions = map(c_uint, (*grid, *self._block, self._shared_bytes))
        self._library.ensure_context(torch.cuda.current_device())
        self._library.call(
            "cuLaunchKernel", c_void_p(function), *dimensions, c_void_p(stream), addresses, None
        )


class CompilerFreeDriver(CudaDriver):
    def __init__(self) -> None:
        GPUDriver.__init__(self)  # CudaDriver's own constructor runs the C compiler
        self.utils = _CudaLibrary()
        self.launcher_cls = _KernelLauncher


def activate_compiler_free_driver() -> None:
    """Call this before the first kernel is launched. It does nothing without a GPU."""
    if torch.cuda.is_available():
        triton.runtime.driver.set_active(CompilerFreeDriver())
