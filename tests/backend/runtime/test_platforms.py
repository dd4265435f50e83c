"""What is checked before Set Up downloads anything."""

import os
import sys

import pytest

from mambo.backend.errors import MamboError
from mambo.backend.runtime import platforms
from mambo.backend.runtime.gpu_support import detect_gpu_support


def set_platform(monkeypatch, system, machine):
    monkeypatch.setattr("platform.system", lambda: system)
    monkeypatch.setattr("platform.machine", lambda: machine)


def test_old_macos_is_named(monkeypatch):
    set_platform(monkeypatch, "Darwin", "arm64")
    monkeypatch.setattr("platform.mac_ver", lambda: ("14.0", (), ""))
    platforms.check_platform()
    monkeypatch.setattr("platform.mac_ver", lambda: ("13.6.1", (), ""))
    with pytest.raises(MamboError, match=r"needs macOS 14 or later.*macOS 13\.6\.1"):
        platforms.check_platform()


def test_old_glibc_is_named(monkeypatch):
    set_platform(monkeypatch, "Linux", "x86_64")
    monkeypatch.setattr("platform.libc_ver", lambda: ("glibc", "2.17"))
    with pytest.raises(MamboError, match=r"needs glibc 2\.28"):
        platforms.check_platform()


def test_intel_mac_is_refused(monkeypatch):
    set_platform(monkeypatch, "Darwin", "x86_64")
    with pytest.raises(MamboError, match="no build for Darwin on x86_64"):
        platforms.check_platform()


def test_missing_visual_cpp_runtime_is_named(monkeypatch, tmp_path):
    set_platform(monkeypatch, "Windows", "AMD64")
    monkeypatch.setenv("SYSTEMROOT", str(tmp_path))
    with pytest.raises(MamboError, match=r"Visual C\+\+ runtime.*msvcp140\.dll.*vc_redist"):
        platforms.check_platform()
    (tmp_path / "System32").mkdir()
    for name in platforms.VISUAL_CPP_LIBRARIES:
        (tmp_path / "System32" / name).touch()
    platforms.check_platform()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.parametrize(
    ("name_query", "capability_query", "expected_obstacle"),
    [
        ("echo RTX 3060, 580.65.06", "echo 8.6", ""),
        (r"printf 'GT 1030, 581.15\nRTX 5090, 581.15\n'", r"printf '6.1\n12.0\n'", ""),
        ("echo RTX 2080, 581.15", "echo 7.5", "The RTX 2080 is too old"),
        ("echo RTX 4090, 550.54", "echo 8.9", "The RTX 4090 has driver 550.54"),
        ("echo RTX 3060, 470.82", "exit 2", "The RTX 3060 has driver 470.82"),
        ("echo RTX 3060, 581.15", "echo [N/A]", "The driver does not report"),
        ("echo NVIDIA-SMI has failed; exit 9", "exit 9", "No NVIDIA GPU"),
    ],
)
def test_gpu_support(tmp_path, monkeypatch, name_query, capability_query, expected_obstacle):
    script_path = tmp_path / "nvidia-smi"
    script_path.write_text(
        f"#!/bin/sh\ncase $1 in *compute_cap) {capability_query};; *) {name_query};; esac\n"
    )
    script_path.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    obstacle = detect_gpu_support.__wrapped__().obstacle
    assert obstacle.startswith(expected_obstacle)
    assert bool(obstacle) == bool(expected_obstacle)
