"""What Set Up installs, and how long its paths are on Windows."""

import re
import tomllib
from pathlib import Path, PureWindowsPath

import pytest

from mambo.backend.encoders.pretrained import PINNED_REVISIONS
from mambo.backend.runtime import lock
from mambo.backend.runtime.data_directory import get_data_directory
from mambo.backend.runtime.environment import Environment
from mambo.backend.runtime.platforms import LINUX_X86, MACOS, PLATFORMS, WINDOWS
from support.source import ROOT

MAX_WINDOWS_PATH_LENGTH = 259
CUDA_TORCH_PATH_LENGTH = 132  # in the Windows CUDA wheel, which is not on PyPI


def read_toml(name):
    return tomllib.loads((ROOT / name).read_text("utf-8"))


def test_set_up_installs_the_versions_and_hashes_that_the_tests_use():
    packages = {(p["name"], p["version"]): p for p in read_toml("uv.lock")["package"]}
    installed_names = set()
    for path in lock.LOCK_DIRECTORY.glob("*.txt"):
        for line in path.read_text().splitlines():
            name, version = line.split()[0].split("==")
            wheel_hashes = {wheel["hash"] for wheel in packages[name, version]["wheels"]}
            assert wheel_hashes <= set(re.findall(r"--hash=(\S+)", line)), "run tools/lock.py"
            installed_names.add(name)
    dependencies = read_toml("pyproject.toml")["project"]["dependencies"]
    # Only `mambo evaluate` uses Pillow.
    assert {re.split("[<>=]", d)[0] for d in dependencies} - installed_names == {"pillow"}
    manifest = lock.read_manifest()
    assert {("torch", manifest["torch"]), ("uv", manifest["uv"])} <= set(packages)
    assert manifest["python"] == (ROOT / ".python-version").read_text().strip()


@pytest.mark.parametrize(
    ("platform_name", "gpu", "expected_files", "expected_build"),
    [
        (LINUX_X86, False, ["base.txt"], "cpu"),
        (LINUX_X86, True, ["base.txt", "torch.txt", "gpu.txt"], None),
        (WINDOWS, False, ["base.txt", "torch.txt"], None),
        (WINDOWS, True, ["base.txt", "gpu.txt"], lock.CUDA_BUILD),
        (MACOS, False, ["base.txt", "torch.txt"], None),
    ],
)
def test_plan_selects_the_build_of_torch(
    monkeypatch, platform_name, gpu, expected_files, expected_build
):
    monkeypatch.delenv("MAMBO_TORCH_INDEX", raising=False)
    plan = lock.create_install_plan(platform_name, gpu)
    assert [path.name for path in plan.requirements_paths] == expected_files
    if expected_build:
        assert plan.torch_index == f"https://download.pytorch.org/whl/{expected_build}"
        assert plan.torch_requirement.endswith(f"+{expected_build}")
    else:
        assert plan.torch_index is None


@pytest.mark.parametrize("platform_name", PLATFORMS.values())
def test_cpu_download_is_small(monkeypatch, platform_name):
    monkeypatch.delenv("MAMBO_TORCH_INDEX", raising=False)
    assert lock.create_install_plan(platform_name, gpu=False).download_bytes < 700e6


def test_longest_windows_path_fits_with_a_32_character_user_name(monkeypatch):
    monkeypatch.delenv("MAMBO_HOME")
    monkeypatch.setenv("LOCALAPPDATA", rf"C:\Users\{'u' * 32}\AppData\Local")
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        data = get_data_directory()
        site_packages = Environment.allocate().path / "Lib" / "site-packages"
    wheels = lock.read_manifest()["platforms"][WINDOWS]
    module_path = Path(wheels["longest_module_path"])
    # Python and the hub's client both write under a temporary name first.
    bytecode_name = f"{module_path.stem}.cpython-314.pyc.{2**47}"
    blob_name = f"{'0' * 64}.{'0' * 8}.incomplete"
    paths = [
        site_packages / wheels["longest_path"],
        site_packages / ("x" * CUDA_TORCH_PATH_LENGTH),
        site_packages / module_path.parent / "__pycache__" / bytecode_name,
        *(
            data.encoders / f"models--{name.replace('/', '--')}" / "blobs" / blob_name
            for name in PINNED_REVISIONS
        ),
    ]
    assert max(len(str(PureWindowsPath(path))) for path in paths) <= MAX_WINDOWS_PATH_LENGTH
