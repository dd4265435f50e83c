"""Downloads and runs the locked version of uv, which installs Python and every package."""

import io
import os
import subprocess
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path

from ..files import write_atomically
from .data_directory import DataDirectory
from .lock import read_manifest
from .package_index import download_file, get_package_index
from .platforms import get_platform
from .process import NO_WINDOW_FLAG

EXECUTABLE_NAME = "uv.exe" if os.name == "nt" else "uv"
EXECUTABLE_MODE = 0o755
POLL_INTERVAL_SECONDS = 1.0
MAX_ERROR_LENGTH = 600
# uv's other variables could redirect the installation to another interpreter or index.
INHERITED_VARIABLE_PREFIXES = (
    "UV_HTTP_",
    "UV_PYTHON_DOWNLOADS",
    "UV_PYTHON_INSTALL_MIRROR",
)


class UvError(Exception):
    """The message is uv's own."""


def fetch_uv(directory: Path) -> Path:
    """The executable in `directory`. It is extracted from uv's wheel, so pip is not needed."""
    manifest = read_manifest()
    path = directory / f"uv-{manifest['uv']}" / EXECUTABLE_NAME
    if path.exists():
        return path
    wheel = manifest["platforms"][get_platform()]["uv_wheel"]
    content = download_file(get_package_index(), "uv", wheel["file_name"], wheel["sha256"])
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(io.BytesIO(content)) as archive, write_atomically(path) as temporary_path:
        member_name = f"uv-{manifest['uv']}.data/scripts/{EXECUTABLE_NAME}"
        temporary_path.write_bytes(archive.read(member_name))
        temporary_path.chmod(EXECUTABLE_MODE)
    return path


class UvRunner:
    """Runs uv with its cache and its interpreters in the data directory."""

    def __init__(self, executable: Path, data: DataDirectory) -> None:
        self._executable = executable
        self._working_directory = data.root
        self._child: subprocess.Popen[str] | None = None
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("UV_") or name.startswith(INHERITED_VARIABLE_PREFIXES)
        }
        self._variables = inherited | {
            "UV_CACHE_DIR": os.environ.get("UV_CACHE_DIR") or str(data.package_cache),
            "UV_PYTHON_INSTALL_DIR": str(data.interpreters),
        }

    def run(self, *arguments: str | Path, poll: Callable[[], None] | None = None) -> None:
        """Calls `poll` at intervals until uv exits. Raises UvError if it fails."""
        child = self._child = subprocess.Popen(
            [self._executable, "--no-config", "--system-certs", "--quiet", *arguments],
            cwd=self._working_directory,
            env=self._variables,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            creationflags=NO_WINDOW_FLAG,
        )
        try:
            while (output := _wait_for_output(child)) is None:
                if poll:
                    poll()
        finally:
            self.kill()
        print(output, end="", file=sys.stderr)
        if child.returncode:
            raise UvError(" ".join(output.split())[-MAX_ERROR_LENGTH:])

    def kill(self) -> None:
        if self._child:
            self._child.kill()
            self._child.wait()


def _wait_for_output(child: "subprocess.Popen[str]") -> str | None:
    """Standard error, or None if `child` is still running after one poll interval."""
    try:
        return child.communicate(timeout=POLL_INTERVAL_SECONDS)[1]
    except subprocess.TimeoutExpired:
        return None
