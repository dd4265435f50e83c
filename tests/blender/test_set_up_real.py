"""One real Set Up: uv, the locked packages, a cold kernel cache, and then every generator.

It takes Python, the wheels and the pretrained models from what the tests' own environment has
already downloaded, so torch is PyPI's build.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import bpy
import pytest

from support.blender import ROOT, api, get_action_frames, import_add_on_module
from support.timers import ManualTimers

pytestmark = [
    pytest.mark.version_independent,
    pytest.mark.skipif(sys.platform != "linux", reason="needs Linux"),
]

SetUp = import_add_on_module("operators.set_up").SetUp
SetUpRunner = import_add_on_module("jobs.background").SetUpRunner
environment = import_add_on_module("backend.runtime.environment")

DESCRIBE_PYTHON = (
    "import platform, sys; "
    "print(f'cpython-{platform.python_version()}-linux-{platform.machine()}-gnu'); "
    "print(sys.base_prefix)"
)


@pytest.fixture
def data_directory(monkeypatch):
    """It is in the checkout, so that uv can probably link files from its cache."""
    command = [os.environ["MAMBO_PYTHON"], "-c", DESCRIBE_PYTHON]
    python_name, python_prefix = subprocess.check_output(command, text=True).splitlines()
    system = bpy.context.preferences.system
    (ROOT / "build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="Daniël ", dir=ROOT / "build") as directory:
        python_directory = Path(directory, "python", python_name)  # as if uv had downloaded it
        python_directory.mkdir(parents=True)
        for path in Path(python_prefix).iterdir():
            (python_directory / path.name).symlink_to(path)
        cache_directory = os.environ.get("UV_CACHE_DIR") or Path.home() / ".cache" / "uv"
        monkeypatch.setenv("UV_CACHE_DIR", str(cache_directory))
        monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
        monkeypatch.setenv("MAMBO_TORCH_INDEX", "pypi")
        monkeypatch.setenv("MAMBO_HOME", directory)
        monkeypatch.delenv("MAMBO_PYTHON")
        monkeypatch.delenv("NUMBA_CACHE_DIR")
        system.use_online_access = True
        yield Path(directory)
        system.use_online_access = False
        SetUpRunner.cancel_job()
        api.stop_worker()


def test_set_up_installs_an_environment_that_runs_every_generator(
    line_path, data_directory, write_song, monkeypatch
):
    timers = ManualTimers(monkeypatch)
    assert timers.click(SetUp) == {"FINISHED"}
    timers.run_to_completion()
    assert SetUpRunner.outcome == "Mambo is set up."
    assert any((data_directory / "kernels").iterdir())

    bpy.context.preferences.system.use_online_access = False
    rig = api.add_mannequin()
    api.generate_dance(rig, write_song(seconds=4))
    assert len(get_action_frames(rig)) == 120
    for action in (
        *api.generate_text(rig, "walks", seconds=2),
        *api.generate_gesture(rig, line_path),
    ):
        assert action.frame_range[1] - action.frame_range[0] >= 59
    assert (
        import_add_on_module("jobs.worker").start_worker().python
        == environment.find_environment().python
    )
    assert data_directory in environment.find_environment().python.parents
