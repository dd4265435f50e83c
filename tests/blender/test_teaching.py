"""Teaching from the sidebar's operator and from the API."""

import shutil

import bpy
import pytest

from support import armatures, played
from support.blender import api, create_scene, import_add_on_module
from support.directed import evaluate_joints
from support.timers import ManualTimers

Train = import_add_on_module("operators.training").Train


@pytest.fixture(autouse=True)
def remove_taught_models():
    yield
    shutil.rmtree(
        import_add_on_module("scene.models").get_taught_models_directory(), ignore_errors=True
    )


def test_style_taught_from_an_action_is_listed(scene, write_walk, write_song):
    rig, _ = armatures.create_rigify_rig()
    (walk,) = api.apply_motion(rig, write_walk(seconds=6))
    (playing,) = api.generate_dance(rig, path := write_song())
    before = evaluate_joints(rig, [50])
    scene.mambo.training.clips.add().action = walk
    bpy.ops.mambo.train(name="--Slow 'March'", bpm=120, minutes=0.05)
    assert rig.animation_data.action == playing
    assert api.styles()[10:] == ["--slow 'march'"]
    api.generate_dance(rig, path, style=scene.mambo.style)
    assert played.evaluate_joint_track(rig).speeds.mean() > 0.1
    api.generate_dance(rig, path)
    assert evaluate_joints(rig, [50]) == pytest.approx(before, abs=1e-3)


def test_directory_without_valid_clips_names_the_cause(tmp_path):
    (tmp_path / "bad.bvh").write_text("no motion")
    with pytest.raises(api.MamboError, match=r"None of the clips.*bad\.bvh, line 1"):
        api.train("dance", "mine", tmp_path)
    assert len(api.styles()) == 10


@pytest.fixture
def timers(monkeypatch):
    yield ManualTimers(monkeypatch)
    Train.cancel_job()


@pytest.mark.version_independent
def test_click_trains_on_a_timer_and_survives_opening_a_file(timers, write_walk):
    clip_directory = write_walk(seconds=6).parent
    (clip_directory / "bad.bvh").write_text("no motion")
    options = {"name": "march", "folder": str(clip_directory), "bpm": 120, "minutes": 0.05}
    assert timers.click(Train, **options) == {"FINISHED"}
    with pytest.raises(RuntimeError, match="being trained already"):
        timers.click(Train, **options)
    scene = create_scene()
    timers.run_until(lambda: Train.running and 0 < Train.running.progress[0] < 1)
    timers.run_to_completion()
    assert Train.running is None
    assert Train.outcome.startswith("Learned march.")
    assert "bad.bvh" in Train.outcome
    assert scene.mambo.style == "march"
    assert "march" in api.styles()


@pytest.mark.smoke
def test_failure_on_the_timer_is_shown_and_allows_another_run(timers, tmp_path):
    (tmp_path / "bad.bvh").write_text("no motion")
    timers.click(Train, name="march", folder=str(tmp_path))
    timers.run_to_completion()
    assert Train.outcome.startswith("Training stopped. None of the clips")
    assert timers.click(Train, name="march", folder=str(tmp_path)) == {"FINISHED"}
    assert Train.outcome == ""


@pytest.mark.smoke
def test_stop_ends_the_process_and_the_timer(timers, write_walk):
    timers.click(Train, name="march", folder=str(write_walk(seconds=6).parent), bpm=120)
    monitor = Train.running._monitor
    bpy.ops.mambo.stop_training()
    timers.tick()
    assert not timers.callbacks
    assert monitor.process.exit_status is not None
    assert not monitor.directory.path.exists()
    assert "march" not in api.styles()


def test_folder_may_mix_fbx_and_gltf_files(write_walk, tmp_path):
    (directory := tmp_path / "library").mkdir()
    api.apply_motion(api.add_mannequin(), write_walk(seconds=8, arms=10))
    bpy.ops.export_scene.fbx(filepath=str(directory / "glides.fbx"))
    bpy.ops.export_scene.gltf(filepath=str(directory / "floats.glb"))
    job = api.start_training("dance", "library", directory, bpm=120, minutes=0.05)
    assert "library" in api.styles(job.wait())
    assert not [note for note in job.notes if "Skipped" in note]
