"""Lets spawned data loader workers (Windows, macOS, forkserver) import this package.

The package may be registered under a name that differs from its directory's, and then it is not on
`sys.path`. A forked worker inherits that registration. A spawned one must repeat it before it
unpickles any of the package's classes, using the standard library alone. So the pickle first runs
this file as a script, which is why the file has no relative imports.
"""

import importlib.util
import operator
import runpy
import sys
from pathlib import Path
from typing import Any, TypeVar

from torch.utils.data import Dataset

SCRIPT_NAME_PREFIX = "__register__:"  # followed by the package's name

Item = TypeVar("Item")


class _PackageRegistration:
    """Unpickling this runs `_register_package`."""

    def __reduce__(self) -> tuple[Any, ...]:
        package_name = __name__.removesuffix(".backend.training.spawn")
        return runpy.run_path, (__file__, None, SCRIPT_NAME_PREFIX + package_name)


class SpawnableDataset(Dataset[Item]):
    """Delegates to `dataset`. Unpickling it registers the package and returns `dataset`."""

    def __init__(self, dataset: Dataset[Item]) -> None:
        self.dataset = dataset

    def __getitem__(self, key: Any) -> Item:
        return self.dataset[key]

    def __reduce__(self) -> tuple[Any, ...]:
        # A tuple's items are unpickled in order.
        return operator.getitem, ((_PackageRegistration(), self.dataset), 1)


def _register_package(name: str) -> None:
    spec = importlib.util.spec_from_file_location(name, Path(__file__).parents[2] / "__init__.py")
    assert spec is not None
    sys.modules.setdefault(name, importlib.util.module_from_spec(spec))


if __name__.startswith(SCRIPT_NAME_PREFIX):
    _register_package(__name__.removeprefix(SCRIPT_NAME_PREFIX))
