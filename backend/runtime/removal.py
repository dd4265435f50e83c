"""Removes what Set Up installed from the data directory."""

import shutil

from ..errors import MamboError
from .data_directory import get_data_directory
from .environment import find_environment, list_environments
from .file_locks import try_lock_exclusive


def remove_data(include_models: bool) -> None:
    """Deletes only Mambo's own subdirectories, because `MAMBO_HOME` can name any directory."""
    data = get_data_directory()
    if not data.root.exists():
        return
    with data.install_lock.open("ab") as lock:
        if not try_lock_exclusive(lock):
            raise MamboError("Set Up is running. Cancel it, or wait for it to finish.")
        installed = find_environment()
        # The current one goes last, so that a refusal leaves Mambo working.
        for environment in sorted(list_environments(), key=lambda other: other == installed):
            if not environment.remove():
                raise MamboError(
                    "A training run or another Blender is using Mambo. Close it, then try again."
                )
        for directory in (
            data.interpreters,
            data.downloads,
            data.encoders,
            data.kernels,
            data.logs,
        ):
            shutil.rmtree(directory, ignore_errors=True)
        if include_models:
            for path in data.models.glob("*.safetensors"):
                path.unlink()
