"""Set Up, against a local package index."""

import json
import os
import subprocess
import sys
from unittest import mock

import bpy
import pytest

from support.blender import api, create_scene, import_add_on_module
from support.mock_set_up import clear_lock_caches, use_mock_index
from support.timers import ManualTimers

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="expects Linux's builds of torch")
version_independent = pytest.mark.version_independent

environment = import_add_on_module("backend.runtime.environment")
lock = import_add_on_module("backend.runtime.lock")
gpu_support = import_add_on_module("backend.runtime.gpu_support")
SetUp = import_add_on_module("operators.set_up").SetUp
SetUpRunner = import_add_on_module("jobs.background").SetUpRunner


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("MAMBO_HOME", str(tmp_path / "Daniël's data"))
    monkeypatch.delenv("MAMBO_PYTHON")
    bpy.context.preferences.system.use_online_access = True
    yield import_add_on_module("backend.runtime.data_directory").get_data_directory()
    bpy.context.preferences.system.use_online_access = False
    SetUpRunner.cancel_job()
    SetUpRunner.outcome, SetUpRunner.has_failed = "", False
    api.stop_worker()
    gpu_support.detect_gpu_support.cache_clear()


@pytest.fixture(autouse=True)
def index(monkeypatch):
    with use_mock_index(monkeypatch) as index:
        yield index


@pytest.fixture
def timers(monkeypatch):
    return ManualTimers(monkeypatch)


@pytest.fixture(autouse=True)
def set_gpu(monkeypatch):
    """Sets what nvidia-smi reports. There is no GPU until it is called."""
    fields = {}

    def query_gpus(*names):
        return [[fields[name] for name in names]] if fields else []

    def set_fields(name, compute_cap):
        fields.update(name=name, compute_cap=compute_cap, driver_version="581.15")
        gpu_support.detect_gpu_support.cache_clear()

    monkeypatch.setattr(gpu_support, "_query_gpus", query_gpus)
    gpu_support.detect_gpu_support.cache_clear()
    return set_fields


def read_torch_version(installed):
    command = [installed.python, "-I", "-c", "import sample, torch; print(torch.version)"]
    return subprocess.check_output(command, text=True).strip()


def record_drawing(draw):
    """Returns the result of `draw(layout)`, and the text of everything that it drew."""
    layout = mock.Mock()
    result = draw(layout)
    calls = layout.mock_calls
    return result, [call.kwargs["text"] for call in calls if "text" in call.kwargs]


def draw_sidebar():
    return record_drawing(
        lambda layout: import_add_on_module("panels.set_up").draw_set_up(layout, bpy.context)
    )


def draw_preferences():
    draw = import_add_on_module("properties.preferences").Preferences.draw
    return record_drawing(lambda layout: draw(mock.Mock(layout=layout), bpy.context))[1]


@pytest.mark.smoke
def test_click_installs_the_cpu_build_on_a_timer(timers, index, data):
    assert draw_sidebar() == (True, [f"Set Up ({environment.get_download_size()})"])
    index.released.clear()
    assert timers.click(SetUp) == {"FINISHED"}  # not RUNNING_MODAL, which would stop autosave
    with pytest.raises(RuntimeError, match="running already"):
        timers.click(SetUp)
    create_scene()
    timers.run_until(index.is_holding.is_set)
    timers.tick()
    assert draw_sidebar() == (True, ["Downloading packages"])
    assert not api.is_set_up()
    index.released.set()
    timers.run_to_completion()

    assert SetUpRunner.outcome.startswith("Mambo is set up. Python 3.14 could not be downloaded")
    assert draw_sidebar() == (False, [])
    assert read_torch_version(environment.find_environment()).endswith("+cpu")
    assert not data.downloads.exists()
    request_count = len(index.requested_paths)
    api.set_up()
    assert len(index.requested_paths) == request_count


@version_independent
def test_progress_follows_the_unpacked_bytes(timers, index, data):
    index.released.clear()
    timers.click(SetUp)
    timers.run_until(index.is_holding.is_set)
    (data.package_cache / "unpacked").write_bytes(bytes(10_000))
    installer = import_add_on_module("backend.runtime.installer")
    timers.run_until(lambda: SetUpRunner.running.progress[0] > installer.PACKAGES_START)
    assert SetUpRunner.running.progress == (installer.WARM_UP_START, "Downloading packages")


@version_independent
def test_refusals_say_what_is_needed(write_song, monkeypatch, index):
    with pytest.raises(RuntimeError, match="not set up"):
        bpy.ops.mambo.generate_dance(filepath=str(write_song()))
    bpy.context.preferences.system.use_online_access = False
    with pytest.raises(RuntimeError, match=r"downloads \d+ MB.*Allow Online Access"):
        bpy.ops.mambo.set_up()
    monkeypatch.setattr("platform.machine", lambda: "sparc")
    with pytest.raises(RuntimeError, match="PyTorch has no build"):
        bpy.ops.mambo.set_up()
    assert not index.requested_paths


@version_independent
@pytest.mark.parametrize("prefix", ["/simple", "/whl"])
def test_dead_index_is_named_before_any_download_and_a_retry_works(timers, index, prefix):
    index.dead_prefixes.append(prefix)
    timers.click(SetUp)
    timers.run_to_completion()
    assert "does not answer at http://127.0.0.1" in SetUpRunner.outcome
    assert prefix in SetUpRunner.outcome
    assert "Check the network" in " ".join(draw_sidebar()[1])
    assert not any(path.endswith(".whl") for path in index.requested_paths)
    index.dead_prefixes.clear()
    api.set_up()
    assert api.is_set_up()


@version_independent
@pytest.mark.parametrize(
    ("path", "expected_message"),
    [
        ("/simple/uv/uv.whl", "expected SHA-256"),
        ("/simple/sample/sample-1.0-py3-none-any.whl", "Hash mismatch"),
    ],
)
def test_file_that_differs_from_the_lock_is_rejected(index, path, expected_message):
    index.files[path] = index.files[path][:-2] + b"\x01\0x"  # adds a comment to the archive
    with pytest.raises(api.MamboError, match=expected_message):
        api.set_up()
    assert not environment.list_environments()


@version_independent
def test_full_disk_is_named_before_any_download(index):
    manifest_path = lock.LOCK_DIRECTORY / lock.MANIFEST
    manifest = json.loads(manifest_path.read_text())
    for description in manifest["platforms"].values():
        description["sizes"]["python"]["unpacked"] = 10**16
    manifest_path.write_text(json.dumps(manifest))
    with pytest.raises(api.MamboError, match=r"Daniël's data is too full: Set Up needs .* is free"):
        api.set_up()
    assert not index.requested_paths


@version_independent
def test_transient_failure_of_uv_is_retried(data, tmp_path):
    uv_path = import_add_on_module("backend.runtime.uv_tool").fetch_uv(data.downloads)
    real_path, marker_path = uv_path.rename(tmp_path / "uv"), tmp_path / "has_failed"
    uv_path.write_text(
        f'#!/bin/sh\ncase "$*" in *"pip install"*) mkdir {marker_path} && exit 2;; esac\n'
        f'exec {real_path} "$@"\n'
    )
    uv_path.chmod(0o755)
    api.set_up()
    assert marker_path.exists()
    assert read_torch_version(environment.find_environment()).endswith("+cpu")


@version_independent
def test_disk_that_fills_during_the_download_is_named(data):
    uv_path = import_add_on_module("backend.runtime.uv_tool").fetch_uv(data.downloads)
    uv_path.write_text("#!/bin/sh\necho 'No space left on device (os error 28)' >&2\nexit 2\n")
    with pytest.raises(api.MamboError, match="Daniël's data is full"):
        api.set_up()


@version_independent
@pytest.mark.parametrize("interruption", ["cancel", "kill", "failure"])
def test_interrupted_reinstall_leaves_the_working_one(timers, index, monkeypatch, interruption):
    api.set_up()
    working = environment.find_environment()
    if interruption == "failure":
        with monkeypatch.context() as patch, pytest.raises(api.MamboError, match="broken wheel"):
            patch.setenv("FAIL_WARM_UP", "broken wheel")
            api.set_up(again=True)
    else:
        index.released.clear()
        timers.click(SetUp, again=True)
        timers.run_until(index.is_holding.is_set)
        if interruption == "cancel":
            bpy.ops.mambo.cancel_set_up()
        else:
            os.kill(SetUpRunner.running._monitor.process.pid, 9)
        timers.run_to_completion()
        index.released.set()
    assert environment.find_environment() == working
    assert read_torch_version(working).endswith("+cpu")

    api.set_up(again=True)
    (replacement,) = environment.list_environments()
    assert replacement != working
    assert read_torch_version(replacement).endswith("+cpu")


@version_independent
def test_environment_that_another_blender_uses_is_not_removed():
    api.set_up()
    old = environment.find_environment()
    sleeper_path = import_add_on_module("backend.runtime.process").LAUNCHER_PATH.with_name(
        "sleeper.py"
    )
    sleeper_path.write_text("def main():\n    print(flush=True)\n    input()\n")
    command = import_add_on_module("backend.runtime.process").create_command(old.python, "sleeper")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other_worker:
        other_worker.stdout.readline()
        sleeper_path.unlink()
        api.set_up(again=True)
        assert environment.find_environment() != old
        assert read_torch_version(old).endswith("+cpu")
        with pytest.raises(RuntimeError, match="another Blender is using Mambo"):
            bpy.ops.mambo.remove_data()
        assert api.is_set_up()
        other_worker.communicate(b"\n")
    bpy.ops.mambo.remove_data()
    assert not environment.list_environments()


@version_independent
def test_two_simultaneous_set_ups_install_once(index):
    index.released.clear()
    first = api.start_set_up()
    assert index.is_holding.wait(300)
    second = api.start_set_up()
    while not second.progress[1].startswith("Waiting for Set Up"):
        assert not second.poll()
    with pytest.raises(RuntimeError, match="Set Up is running"):
        bpy.ops.mambo.remove_data()
    index.released.set()
    first.wait()
    installed = environment.find_environment()
    second.wait()
    assert environment.list_environments() == [installed]


@version_independent
@pytest.mark.parametrize("change", ["interpreter removed", "lock updated"])
def test_outdated_environment_is_replaced(change, tmp_path):
    api.set_up()
    old = environment.find_environment()
    if change == "lock updated":
        (lock.LOCK_DIRECTORY / lock.GPU_REQUIREMENTS).write_text("# another version\n")
    else:
        receipt = json.loads(old.receipt_path.read_text())
        old.receipt_path.write_text(json.dumps(receipt | {"base_directory": str(tmp_path / "4.2")}))
    clear_lock_caches()
    assert not api.is_set_up()
    api.set_up()
    assert api.is_set_up()
    assert not old.path.exists()


@version_independent
def test_gpu_is_one_more_click_only_where_it_can_run(set_gpu):
    set_gpu("GeForce GTX 1080", "6.1")
    assert len(draw_sidebar()[1]) == 1
    assert any("GTX 1080 is too old" in text for text in draw_preferences())
    with pytest.raises(RuntimeError, match="too old"):
        bpy.ops.mambo.set_up(gpu=True)

    set_gpu("GeForce RTX 4070", "8.9")
    assert draw_sidebar()[1][1] == f"Set Up for the GPU ({environment.get_download_size(True)})"
    bpy.ops.mambo.set_up()
    assert read_torch_version(environment.find_environment()).endswith("+cpu")
    assert any("Set Up for the GeForce RTX 4070" in text for text in draw_preferences())
    bpy.ops.mambo.set_up(gpu=True)
    assert read_torch_version(environment.find_environment()) == lock.read_manifest()["torch"]


@pytest.mark.smoke
def test_preferences_show_the_data_and_remove_keeps_taught_models(data):
    api.set_up()
    data.models.mkdir()
    model_path = data.models / "dance mine 1.safetensors"
    model_path.write_bytes(bytes(7_000_000))
    (other_path := data.root / "notes.txt").write_text("not Mambo's")
    assert {str(data.root), "7 MB"} <= set(draw_preferences())
    draw_dialog = import_add_on_module("operators.set_up").RemoveData.draw
    texts = record_drawing(lambda layout: draw_dialog(mock.Mock(layout=layout), bpy.context))[1]
    assert "Also Delete the Taught Models (1)" in texts

    bpy.ops.mambo.remove_data()
    assert not api.is_set_up()
    assert model_path.exists()
    bpy.ops.mambo.remove_data(include_models=True)
    assert not model_path.exists()
    assert other_path.exists()
    assert "0 MB" in draw_preferences()


@version_independent
def test_set_up_takes_over_the_legacy_directory(data):
    legacy_directory = import_add_on_module("scene.preferences").get_legacy_directory()
    for name in ("encoders/models--openai--whisper-tiny/blob", "python3.11/bin/python"):
        (legacy_directory / name).parent.mkdir(parents=True)
        (legacy_directory / name).write_text("content")
    api.set_up()
    assert (data.encoders / "models--openai--whisper-tiny" / "blob").read_text() == "content"
    assert not (legacy_directory / "python3.11").exists()
