"""Runs Set Up, the three generators and training in Windows Blender, under Wine.

It needs Wine 10 or later, micromamba for a Windows Python, and espeak-ng. It takes about 4 GB in
the working directory, and installs into a new Wine prefix each time.
"""

import argparse
import shutil
import sys
from pathlib import Path

import environments
from environments import BLENDER_RELEASES, DEFAULT_BLENDER

from mambo.backend.runtime.platforms import VISUAL_CPP_LIBRARIES, WINDOWS

REQUIRED_PROGRAMS = ("wine", "micromamba", "espeak-ng")
SPEECH = "I think you should never open that door, because the whole house will fall down."
WINE_VARIABLES = {
    "WINEDEBUG": "-all",
    # Wine's C runtime lacks complex functions that NumPy needs. Mono and Gecko are not needed.
    "WINEDLLOVERRIDES": "ucrtbase=native,builtin;mscoree,mshtml=",
    "KMP_AFFINITY": "disabled",  # Wine does not report the CPU topology that OpenMP asks for
    "HF_HUB_DISABLE_SYMLINKS": "1",
    "HF_HUB_ETAG_TIMEOUT": "300",
    "PYTHONDONTWRITEBYTECODE": "1",
}


def create_windows_blender(directory: Path) -> Path:
    """A Windows Python with the bpy module. Returns its interpreter."""
    release, python_version = BLENDER_RELEASES[DEFAULT_BLENDER]
    python = directory / "python.exe"
    if not python.exists():
        environments.run_command(
            *("micromamba", "create", "--yes", "--quiet", "--platform", "win-64"),
            *("--channel", "conda-forge", f"--prefix={directory}", f"python={python_version}"),
        )
    for name in ("lib", "bin"):  # laid out for Linux, and `lib` would hide `Lib` from Wine
        shutil.rmtree(directory / name, ignore_errors=True)
    environments.run_uv(
        *("pip", "install", f"--target={directory / 'Lib' / 'site-packages'}"),
        *("--python-platform", WINDOWS, "--python-version", python_version, f"bpy=={release}"),
    )
    return python


def create_wine_prefix(prefix: Path, runtime_directory: Path) -> dict[str, str]:
    """Returns its variables. Wine lacks part of the Visual C++ runtime, which Python brings."""
    variables = WINE_VARIABLES | {"WINEPREFIX": str(prefix)}
    shutil.rmtree(prefix, ignore_errors=True)
    environments.run_command("wine", "wineboot", variables=variables)
    system_directory = prefix / "drive_c" / "windows" / "system32"
    for name in VISUAL_CPP_LIBRARIES:
        if not (system_directory / name).exists():
            shutil.copy(runtime_directory / name, system_directory)
    return variables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--directory", type=Path, default=environments.BUILD_DIRECTORY / "windows")
    directory = parser.parse_args().directory.absolute()
    if missing := [name for name in REQUIRED_PROGRAMS if not shutil.which(name)]:
        sys.exit(f"Install {', '.join(missing)} first.")

    python = create_windows_blender(directory / "python")
    extension_tool = next(python.parent.glob(environments.EXTENSION_TOOL_PATTERN))
    environments.ZIP_PATH.parent.mkdir(exist_ok=True)
    environments.run_command(
        sys.executable, extension_tool, "build", "--output-filepath", environments.ZIP_PATH
    )
    speech_path = directory / "speech.wav"
    environments.run_command("espeak-ng", "-w", speech_path, SPEECH)
    environments.run_command(
        *("wine", str(python), "-u", "tests/windows/end_to_end.py", f"Z:{speech_path}"),
        variables=create_wine_prefix(directory / "prefix", python.parent),
    )


if __name__ == "__main__":
    main()
