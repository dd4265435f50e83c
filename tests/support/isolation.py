"""A pytest plugin that keeps every suite away from the user's own data directory."""

import os
import shutil
import tempfile
from pathlib import Path

BUILD_DIRECTORY = Path(__file__).parents[2] / "build"
DATA_DIRECTORY = tempfile.mkdtemp(prefix="mambo-Daniël ")

os.environ["MAMBO_HOME"] = DATA_DIRECTORY
os.environ["HF_HUB_ETAG_TIMEOUT"] = "300"  # a caching proxy answers once it has the whole file
# The suites share these two caches.
os.environ.setdefault("NUMBA_CACHE_DIR", str(BUILD_DIRECTORY / "kernels"))
os.environ.setdefault("MAMBO_ENCODERS", str(BUILD_DIRECTORY / "encoders"))


def pytest_configure():
    from importlib.util import find_spec

    if find_spec("numba"):  # Blender's environment has none
        import support.source  # noqa: F401

        from mambo.backend.runtime.kernel_cache import configure_kernel_cache  # isort: skip

        configure_kernel_cache()


def pytest_sessionfinish():
    shutil.rmtree(DATA_DIRECTORY, ignore_errors=True)
