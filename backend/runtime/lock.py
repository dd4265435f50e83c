"""What Set Up installs. `tools/lock.py` generates the files in `locks/` from `uv.lock`."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from .package_index import get_torch_index
from .platforms import LINUX_ARM, LINUX_X86, WINDOWS

LOCK_DIRECTORY = Path(__file__).with_name("locks")
# Requirements files with hashes.
BASE_REQUIREMENTS = "base.txt"  # everything except torch and its CUDA libraries
PYPI_TORCH_REQUIREMENTS = "torch.txt"  # PyPI's build: CUDA on Linux, and CPU elsewhere
GPU_REQUIREMENTS = "gpu.txt"
MANIFEST = "manifest.json"  # versions, uv's wheels, and sizes

CUDA_BUILD = "cu132"
FINGERPRINT_LENGTH = 16


@dataclass(frozen=True, kw_only=True)
class InstallPlan:
    requirements_paths: tuple[Path, ...]
    torch_index: str | None  # the index of `torch_requirement`; None if PyPI has the build
    torch_requirement: str | None
    download_bytes: int  # uv, Python, the packages and the pretrained models
    package_bytes: int  # the packages, unpacked
    disk_bytes: int  # everything, unpacked


@cache
def read_manifest() -> dict[str, Any]:
    return dict(json.loads((LOCK_DIRECTORY / MANIFEST).read_text("utf-8")))


@cache
def compute_lock_fingerprint() -> str:
    """Changes only when a package that Set Up installs does."""
    names = (BASE_REQUIREMENTS, PYPI_TORCH_REQUIREMENTS, GPU_REQUIREMENTS)
    text = "".join((LOCK_DIRECTORY / name).read_text("utf-8") for name in names)
    return hashlib.sha256(text.encode()).hexdigest()[:FINGERPRINT_LENGTH]


def get_torch_build(platform_name: str, gpu: bool) -> str:
    """The build to take from PyTorch's own index, or "pypi" where PyPI has the right one."""
    if platform_name in (LINUX_X86, LINUX_ARM) and not gpu:
        return "cpu"
    if platform_name == WINDOWS and gpu:
        return CUDA_BUILD
    return "pypi"


def create_install_plan(platform_name: str, gpu: bool) -> InstallPlan:
    manifest = read_manifest()
    index = get_torch_index()
    build = get_torch_build(platform_name, gpu) if index else "pypi"
    names = [BASE_REQUIREMENTS]
    if build == "pypi":
        names.append(PYPI_TORCH_REQUIREMENTS)
    if gpu:
        names.append(GPU_REQUIREMENTS)

    sizes = manifest["platforms"][platform_name]["sizes"]
    packages = [sizes[name] for name in names]
    if build != "pypi":
        packages.append(sizes[f"torch+{build}"])
    everything = [*packages, sizes["uv"], sizes["python"], sizes["pretrained"]]
    return InstallPlan(
        requirements_paths=tuple(LOCK_DIRECTORY / name for name in names),
        torch_index=None if build == "pypi" else f"{index}/{build}",
        torch_requirement=None if build == "pypi" else f"torch=={manifest['torch']}+{build}",
        download_bytes=sum(size["download"] for size in everything),
        package_bytes=sum(size["unpacked"] for size in packages),
        disk_bytes=sum(size["unpacked"] for size in everything),
    )
