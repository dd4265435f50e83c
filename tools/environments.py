"""Creates the Python environments of the demo, the tests and the benchmarks, with uv.

Each version of Blender, as the `bpy` module, has its own, so that it sees only what Blender ships.
uv downloads any version of Python that the computer does not have.
"""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from package import ROOT

from mambo.backend.errors import MamboError
from mambo.backend.runtime.uv_tool import fetch_uv

BUILD_DIRECTORY = ROOT / "build"
ZIP_PATH = ROOT / "dist" / "mambo.zip"
BACKEND_PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()
INTERPRETER_PATH = "Scripts/python.exe" if os.name == "nt" else "bin/python"
EXTENSION_TOOL_PATTERN = "**/site-packages/bpy/*/scripts/addons_core/bl_pkg/cli/blender_ext.py"

# For each version of Blender: the release of bpy, and its version of Python.
BLENDER_RELEASES = {
    "4.2": ("4.2.23", "3.11"),
    "4.5": ("4.5.18", "3.11"),
    "5.0": ("5.0.1", "3.11"),
    "5.2": ("5.2.6", "3.13"),
    "5.3": ("5.3.1", "3.13"),
}
OLDEST_BLENDER, DEFAULT_BLENDER, NEWEST_BLENDER = "4.2", "4.5", "5.3"

DEBIAN_PACKAGES = [
    *("libgl1", "libsm6", "libice6", "libx11-6", "libxext6", "libxfixes3", "libxi6"),
    *("libxkbcommon0", "libxrender1", "libxt6"),
    *("libegl1", "libegl-mesa0", "libgl1-mesa-dri"),  # rendering without a display
    "espeak-ng",  # speech for the tests
]


def run_command(*command: str | Path, variables: dict[str, str] | None = None) -> None:
    """Runs in the checkout's root, and exits with the command's status if it fails."""
    if status := subprocess.call(command, cwd=ROOT, env=os.environ | (variables or {})):
        sys.exit(status)


def _read_output(*command: str | Path) -> str | None:
    """None if the command is missing or fails."""
    try:
        return subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True).strip()
    except (OSError, subprocess.CalledProcessError):
        return None


@cache
def get_uv() -> Path:
    try:
        return fetch_uv(BUILD_DIRECTORY)
    except MamboError as error:
        sys.exit(str(error))


def run_uv(*arguments: str | Path, variables: dict[str, str] | None = None) -> None:
    run_command(get_uv(), "--quiet", "--system-certs", *arguments, variables=variables)


def _get_python_request(version: str) -> str:
    """For uv's --python. pyenv keeps all but the selected version off the path."""
    prefix = _read_output("pyenv", "prefix", version)
    return str(Path(prefix, "bin", "python3")) if prefix else version


def create_backend_environment(for_development: bool) -> Path:
    """Synchronizes `.venv` with `uv.lock`, and returns its interpreter."""
    print("Checking .venv", flush=True)
    directory = ROOT / ".venv"
    run_uv(
        *("sync", "--frozen", "--inexact", "--dev" if for_development else "--no-dev"),
        *("--python", _get_python_request(BACKEND_PYTHON_VERSION)),
        variables={"UV_PROJECT_ENVIRONMENT": str(directory)},
    )
    return directory / INTERPRETER_PATH


def install_system_packages(packages: list[str]) -> None:
    """Only on Debian and its derivatives."""
    if shutil.which("apt-get") and _read_output("dpkg", "--status", *packages) is None:
        sudo = ["sudo"] if os.geteuid() else []
        run_command(*sudo, "apt-get", "update", "-qq")
        run_command(*sudo, "apt-get", "install", "-y", "-qq", "--no-install-recommends", *packages)


def create_blender_environment(version: str) -> Path:
    """Returns its interpreter."""
    release, python_version = BLENDER_RELEASES[version]
    directory = ROOT / f".venv-blender{version}"
    python = directory / INTERPRETER_PATH
    print(f"Checking {directory.name}", flush=True)
    install_system_packages(DEBIAN_PACKAGES)
    if not python.exists():
        request = _get_python_request(python_version)
        run_uv("venv", "--no-project", "--clear", "--python", request, directory)
    run_uv("pip", "install", "--python", python, f"bpy=={release}", "pytest")
    return python


def run_extension_tool(blender_python: Path, *arguments: str | Path) -> None:
    """`blender --command extension`, as the bpy module ships it."""
    script_path = next(blender_python.parents[1].glob(EXTENSION_TOOL_PATTERN))
    run_command(blender_python, script_path, *arguments)


def build_zip(blender_python: Path) -> Path:
    ZIP_PATH.parent.mkdir(exist_ok=True)
    run_extension_tool(blender_python, "build", "--output-filepath", ZIP_PATH)
    return ZIP_PATH


def create_variables(worker_python: Path) -> dict[str, str]:
    """Environment variables that keep a run away from the user's own data directory."""
    return {
        "MAMBO_PYTHON": str(worker_python),
        "MAMBO_HOME": str(BUILD_DIRECTORY),
        "PYTHONPATH": str(ROOT / "tests"),  # for `support.blender`, which installs the zip
        "HF_HUB_ETAG_TIMEOUT": "300",  # a caching proxy answers only once it has the whole file
        "UV_CACHE_DIR": _read_output(get_uv(), "cache", "dir") or "",  # for the test of Set Up
    }
