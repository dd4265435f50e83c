"""A cache of Numba's compiled kernels that any number of processes can share.

Numba's own cache has two races, each of which leaves it permanently corrupt. Its index assigns
numbers to data files without a lock. And a generalized ufunc, as librosa has, is stored as a kernel
and a wrapper that refers to the kernel by a name that depends on the process; a mixed pair causes a
segmentation fault (https://github.com/numba/numba/issues/10128).

Here each kernel is one file, written atomically and named by a hash of its source and signature,
and wrappers are not cached. The hash contains no path, so reinstalling the add-on compiles nothing.
"""

import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from .data_directory import get_data_directory

FILE_NAME_LENGTH = 32  # hexadecimal digits


def configure_kernel_cache() -> None:
    """Call this before librosa or a kernel module is imported."""
    from numba.core import caching
    from numba.np.ufunc import wrappers

    caching.CacheImpl._locator_classes = [_SourceLocator]
    caching.IndexDataCacheFile = _KernelStore
    wrappers.GufWrapperCache = lambda py_func: caching.NullCache()


@cache
def _hash_sources(directory: Path) -> str:
    """Covers every module in `directory`, because kernels inline functions from their siblings."""
    digest = hashlib.sha256()
    for path in sorted(directory.glob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


class _SourceLocator:
    """Implements Numba's cache locator interface."""

    def __init__(self, function: Callable[..., Any], source_path: str) -> None:
        self._function = function
        self._py_file = source_path  # Numba reads this attribute

    @classmethod
    def from_function(cls, function: Callable[..., Any], source_path: str) -> "_SourceLocator":
        return cls(function, source_path)

    def get_cache_path(self) -> str:
        return os.environ.get("NUMBA_CACHE_DIR") or str(get_data_directory().kernels)

    def ensure_cache_path(self) -> None:
        """`_KernelStore.save` creates the directory, and tolerates failure."""

    def get_source_stamp(self) -> tuple[str, str]:
        return self._function.__module__, _hash_sources(Path(self._py_file).parent)

    def get_disambiguator(self) -> str:
        return str(self._function.__code__.co_firstlineno)


class _KernelStore:
    """Implements the interface of Numba's `IndexDataCacheFile`, for one function."""

    def __init__(self, cache_path: str, filename_base: str, source_stamp: object) -> None:
        from numba import __version__ as numba_version

        self._directory = Path(cache_path)
        self._function_key = (filename_base, source_stamp, numba_version, sys.platform)

    def _get_path(self, key: object) -> Path:
        """`key` holds the argument types, the CPU model and a hash of the bytecode."""
        digest = hashlib.sha256(repr((self._function_key, key)).encode()).hexdigest()
        return self._directory / f"{digest[:FILE_NAME_LENGTH]}.nbc"

    def load(self, key: object) -> Any:
        """None if the entry is missing or unreadable, which makes Numba compile the kernel."""
        try:
            return pickle.loads(self._get_path(key).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return None

    def save(self, key: object, kernel: object) -> None:
        """Does nothing on a full or read-only disk."""
        from numba.core.serialize import dumps

        # A process ID is not unique among the machines that share a network drive.
        temporary_path = self._directory / f"{uuid.uuid4().hex}.tmp"
        with suppress(OSError):
            self._directory.mkdir(parents=True, exist_ok=True)
            try:
                temporary_path.write_bytes(dumps(kernel))
                temporary_path.replace(self._get_path(key))
            finally:
                temporary_path.unlink(missing_ok=True)

    def flush(self) -> None:
        """An entry cannot be stale, so there is nothing to discard."""
