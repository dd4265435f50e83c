"""Runs `main` of a module of this package, from this copy of the code, whatever its directory name.

python -P launch.py worker
"""

import importlib
import importlib.util
import sys
from pathlib import Path


def register_package() -> None:
    """Makes the add-on's directory importable as `mambo`."""
    spec = importlib.util.spec_from_file_location(
        "mambo", Path(__file__).parents[2] / "__init__.py"
    )
    assert spec is not None
    sys.modules["mambo"] = importlib.util.module_from_spec(spec)


if __name__ == "__main__":
    register_package()
    lease = importlib.import_module("mambo.backend.runtime.environment").lease_own_environment()
    importlib.import_module(f"mambo.backend.runtime.{sys.argv.pop(1)}").main()
elif __name__ == "__mp_main__":  # a data loader worker, which Windows spawns instead of forking
    register_package()
    importlib.import_module("mambo.backend.runtime.kernel_cache").configure_kernel_cache()
