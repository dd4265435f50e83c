"""The per-user directory that holds everything Mambo writes, for every version of Blender.

It is outside the extension's user directory, which Blender deletes on uninstall, and whose path
leaves too little of Windows' 259 characters for PyTorch's files.
"""

import os
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class DataDirectory:
    root: Path

    @property
    def models(self) -> Path:
        """Taught models: the only content that cannot be downloaded or computed again."""
        return self.root / "models"

    @property
    def environments(self) -> Path:
        return self.root / "envs"

    @property
    def interpreters(self) -> Path:
        return self.root / "python"

    @property
    def downloads(self) -> Path:
        """uv and its cache, which are kept only until an installation succeeds."""
        return self.root / "downloads"

    @property
    def package_cache(self) -> Path:
        return self.downloads / "cache"

    @property
    def encoders(self) -> Path:
        return self.root / "encoders"

    @property
    def kernels(self) -> Path:
        return self.root / "kernels"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def install_lock(self) -> Path:
        """Locked by the process that is installing or removing environments."""
        return self.root / "install.lock"


def get_data_directory() -> DataDirectory:
    """`MAMBO_HOME`, or else the platform's location for application data. It may not exist."""
    if override := os.environ.get("MAMBO_HOME"):
        return DataDirectory(Path(override).expanduser().absolute())
    if sys.platform == "win32":
        parent = os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local"
        return DataDirectory(Path(parent, "Mambo"))
    if sys.platform == "darwin":
        return DataDirectory(Path.home() / "Library" / "Application Support" / "Mambo")
    parent = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share"
    return DataDirectory(Path(parent, "mambo"))
