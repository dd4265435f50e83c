"""The platforms that Set Up supports, and what their wheels need from the operating system."""

import os
import platform
from pathlib import Path

from ..errors import MamboError

# By system and machine, as `platform` reports them. The values are uv's names for the platforms.
LINUX_X86 = "x86_64-manylinux_2_28"
LINUX_ARM = "aarch64-manylinux_2_28"
MACOS = "aarch64-apple-darwin"
WINDOWS = "x86_64-pc-windows-msvc"
PLATFORMS = {
    ("Linux", "x86_64"): LINUX_X86,
    ("Linux", "aarch64"): LINUX_ARM,
    ("Darwin", "arm64"): MACOS,
    ("Windows", "AMD64"): WINDOWS,
}

MIN_MACOS_VERSION = (14,)
MIN_GLIBC_VERSION = (2, 28)
# What torch's DLLs import. Older versions of the runtime have only some of these.
VISUAL_CPP_LIBRARIES = (
    "msvcp140.dll",
    "msvcp140_atomic_wait.dll",
    "vcruntime140.dll",
    "vcruntime140_1.dll",
    "vcruntime140_threads.dll",
)
VISUAL_CPP_URL = "https://aka.ms/vs/17/release/vc_redist.x64.exe"


def find_platform() -> str | None:
    return PLATFORMS.get((platform.system(), platform.machine()))


def get_platform() -> str:
    if name := find_platform():
        return name
    raise MamboError(
        f"PyTorch has no build for {platform.system()} on {platform.machine()}. In Mambo's "
        "preferences, name a Python 3.11 or later that has Mambo's dependencies."
    )


def check_platform() -> None:
    """Raises MamboError if the packages could be downloaded but not loaded."""
    name = get_platform()
    if name == MACOS:
        _check_version("macOS", platform.mac_ver()[0], MIN_MACOS_VERSION)
    elif name == WINDOWS:
        _check_visual_cpp_runtime()
    else:
        _check_version("glibc", platform.libc_ver()[1], MIN_GLIBC_VERSION)


def parse_version(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".") if part.isdecimal())


def _check_version(name: str, version: str, minimum: tuple[int, ...]) -> None:
    if version and parse_version(version) < minimum:
        raise MamboError(
            f"PyTorch needs {name} {'.'.join(map(str, minimum))} or later, and this computer has "
            f"{name} {version}. Update the operating system, then press Set Up again."
        )


def _check_visual_cpp_runtime() -> None:
    """Looks for the files, because loading them would find the private copies that Blender has."""
    directory = Path(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32")
    if missing := [name for name in VISUAL_CPP_LIBRARIES if not (directory / name).exists()]:
        raise MamboError(
            f"PyTorch needs a current Microsoft Visual C++ runtime, and {missing[0]} is missing. "
            f"Install {VISUAL_CPP_URL}, then press Set Up again."
        )
