"""Updates uv.lock, and generates backend/runtime/locks/, which is what Set Up installs.

Options go to `uv lock`: --upgrade moves every package to its latest release.
"""

import io
import json
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

import environments
from package import ROOT

from mambo.backend.runtime import lock, platforms
from mambo.backend.runtime.disk_usage import MEGABYTE

# Dependencies that nothing in the worker imports, and with them whatever only they need.
UNUSED_PACKAGES = ("hf-xet", "pillow", "scikit-learn")
TORCH_PACKAGE_PREFIXES = ("torch==", "triton==", "nvidia-", "cuda-")
PRETRAINED_MODEL_BYTES = 245 * MEGABYTE
# Megabytes to download, and unpacked, of what is not on PyPI. These are estimates.
ESTIMATED_SIZES = {
    platforms.LINUX_X86: {"python": (35, 110), "torch+cpu": (200, 750)},
    platforms.LINUX_ARM: {"python": (30, 100), "torch+cpu": (160, 600)},
    platforms.MACOS: {"python": (20, 60)},
    platforms.WINDOWS: {"python": (25, 70), f"torch+{lock.CUDA_BUILD}": (2000, 3100)},
}


def export_requirements(*options: str) -> list[str]:
    """One item for each package, with its hashes."""
    command = ["export", "--frozen", "--no-header", "--no-annotate", "--no-emit-project", *options]
    text = subprocess.check_output(
        [environments.get_uv(), "--quiet", *command], cwd=ROOT, text=True
    )
    return [" ".join(line.split()) for line in text.replace("\\\n", "").splitlines()]


def create_requirements_files() -> dict[str, str]:
    """The text of each file, by name."""
    runtime = export_requirements("--no-dev", *(f"--prune={name}" for name in UNUSED_PACKAGES))
    torch = [line for line in runtime if line.startswith(TORCH_PACKAGE_PREFIXES)]
    groups = {
        lock.BASE_REQUIREMENTS: [line for line in runtime if line not in torch],
        lock.PYPI_TORCH_REQUIREMENTS: torch,
        lock.GPU_REQUIREMENTS: export_requirements("--only-group", "gpu"),
    }
    return {name: "\n".join(lines) + "\n" for name, lines in groups.items()}


def list_wheels(requirements: str, platform_name: str) -> list[dict[str, Any]]:
    """The largest compatible wheel of each package, as pylock.toml describes it."""
    with tempfile.TemporaryDirectory() as directory:
        input_path, output_path = Path(directory, "in.txt"), Path(directory, "pylock.toml")
        input_path.write_text(requirements)
        environments.run_uv(
            *("pip", "compile", input_path, "--output-file", output_path, "--no-deps"),
            *("--only-binary=:all:", "--python-platform", platform_name),
            *("--python-version", environments.BACKEND_PYTHON_VERSION),
            variables={"MACOSX_DEPLOYMENT_TARGET": f"{platforms.MIN_MACOS_VERSION[0]}.0"},
        )
        packages = tomllib.loads(output_path.read_text("utf-8")).get("packages", [])
    return [max(package["wheels"], key=lambda wheel: wheel["size"]) for package in packages]


class RemoteFile(io.RawIOBase):
    """Reads parts of a URL, so that a wheel's file list needs no full download."""

    def __init__(self, url: str, size: int) -> None:
        self._url, self._size, self._position = url, size, 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}
        self._position = origins[whence] + offset
        return self._position

    def read(self, size: int = -1) -> bytes:
        end = self._size if size < 0 else min(self._position + size, self._size)
        request = Request(self._url, headers={"Range": f"bytes={self._position}-{end - 1}"})
        with urlopen(request) as response:
            content = bytes(response.read())
        if len(content) != end - self._position:
            sys.exit(f"{self._url} does not support range requests.")
        self._position = end
        return content


@cache
def list_wheel_files(url: str, size: int) -> list[zipfile.ZipInfo]:
    return zipfile.ZipFile(RemoteFile(url, size)).infolist()


def describe_platform(platform_name: str, files: dict[str, str]) -> dict[str, Any]:
    sizes, paths, wheels = {}, [], {}
    for name, requirements in files.items():
        wheels[name] = list_wheels(requirements, platform_name)
        with ThreadPoolExecutor() as pool:
            lists = pool.map(
                lambda wheel: list_wheel_files(wheel["url"], wheel["size"]), wheels[name]
            )
            members = [member for file_list in lists for member in file_list]
        paths += [member.filename for member in members]
        sizes[name] = {
            "download": sum(wheel["size"] for wheel in wheels[name]),
            "unpacked": sum(member.file_size for member in members),
        }
    sizes["pretrained"] = {"download": PRETRAINED_MODEL_BYTES, "unpacked": PRETRAINED_MODEL_BYTES}
    for name, (download, unpacked) in ESTIMATED_SIZES[platform_name].items():
        sizes[name] = {"download": download * MEGABYTE, "unpacked": unpacked * MEGABYTE}
    (uv_wheel,) = wheels["uv"]
    return {
        "uv_wheel": {
            "file_name": uv_wheel["url"].rpartition("/")[2],
            "sha256": uv_wheel["hashes"]["sha256"],
        },
        "longest_path": max(paths, key=len),
        "longest_module_path": max((path for path in paths if path.endswith(".py")), key=len),
        "sizes": sizes,
    }


def main() -> None:
    environments.run_uv("lock", *sys.argv[1:])
    packages = tomllib.loads((ROOT / "uv.lock").read_text("utf-8"))["package"]
    versions = {package["name"]: package["version"] for package in packages}
    files = create_requirements_files()
    for name, text in files.items():
        (lock.LOCK_DIRECTORY / name).write_text(text, "utf-8")
    files["uv"] = f"uv=={versions['uv']}"
    manifest = {
        "python": environments.BACKEND_PYTHON_VERSION,
        "torch": versions["torch"],
        "uv": versions["uv"],
        "platforms": {name: describe_platform(name, files) for name in ESTIMATED_SIZES},
    }
    (lock.LOCK_DIRECTORY / lock.MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")


if __name__ == "__main__":
    main()
