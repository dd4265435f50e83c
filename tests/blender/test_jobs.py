"""Jobs are cancelled, outlive their scene, and survive a worker that misbehaves."""

import os
import signal
import sys

import bpy
import pytest

from support.blender import (
    api,
    create_scene,
    evaluate_bone_heads,
    get_action_frames,
    import_add_on_module,
)

worker = import_add_on_module("jobs.worker")
requires_posix = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")


def get_hand_positions(rig):
    return evaluate_bone_heads(rig, ["hand.L"], get_action_frames(rig))


@pytest.mark.version_independent
def test_cancelled_job_does_not_affect_the_next(write_song):
    rig, path = api.add_mannequin(), write_song()
    api.generate_dance(rig, path, seed=2)
    expected = get_hand_positions(rig)
    api.start_dance(rig, write_song(30, name="long.wav"), seed=1).cancel()
    api.generate_dance(rig, path, seed=2)
    assert get_hand_positions(rig) == pytest.approx(expected)
    assert len(bpy.data.actions) == 4  # the body and the face of each finished take
    api.generate_dance(rig, path, seed=3)
    assert abs(get_hand_positions(rig) - expected).mean() > 0.03


def test_each_selected_rig_gets_an_action(write_song):
    rigs = [api.add_mannequin(), api.add_mannequin()]
    actions = api.generate_dance(rigs, write_song(), style="KRUMP")
    assert actions == [rig.animation_data.action for rig in rigs]
    assert actions[0] != actions[1]
    with pytest.raises(api.MamboError, match=r"no style 'tango'.*krump"):
        api.generate_dance(rigs, write_song(), style="tango")


@pytest.mark.parametrize("change", ["deleted", "scene was changed", "frame rate"])
def test_stale_result_is_not_applied(write_song, scene, change):
    rig = api.add_mannequin()
    job = api.start_dance(rig, write_song())
    if change == "deleted":
        bpy.data.objects.remove(rig)
    elif change == "frame rate":
        scene.render.fps = 25
    else:
        create_scene()
        api.add_mannequin()
    with pytest.raises(api.MamboError, match=change):
        job.wait()
    assert not bpy.data.actions


def test_one_undo_removes_a_take_and_an_undo_mid_run_is_survived(write_song):
    api.add_mannequin()
    bpy.ops.ed.undo_push()
    bpy.ops.mambo.generate_dance("EXEC_DEFAULT", True, filepath=str(write_song()))
    job = api.start_dance(None, write_song())
    bpy.ops.ed.undo()
    assert not (bpy.data.actions or bpy.data.sounds)
    assert job.wait() == [bpy.data.objects["Mannequin"].animation_data.action]


@requires_posix
@pytest.mark.parametrize(
    ("script", "expected_message"),
    [
        ("printf '\\377\\376'; kill -9 $$", "stopped with status -9"),
        ("exec sleep 60", "does not answer"),
    ],
)
@pytest.mark.version_independent
def test_broken_worker_is_reported(write_song, tmp_path, monkeypatch, script, expected_message):
    python = tmp_path / "python"
    python.write_text(f"#!/bin/sh\n{script}\n")
    python.chmod(0o755)
    monkeypatch.setenv("MAMBO_PYTHON", str(python))
    monkeypatch.setattr(
        import_add_on_module("backend.runtime.client"), "HEARTBEAT_TIMEOUT_SECONDS", 1
    )
    monkeypatch.setattr(worker, "WORKER", import_add_on_module("backend.runtime.client").Worker())
    with pytest.raises(api.MamboError, match=expected_message):
        api.generate_dance(None, write_song())
    assert not bpy.data.objects


@pytest.mark.version_independent
def test_killed_worker_is_restarted(write_song):
    job = api.start_dance(None, write_song())
    os.kill(worker.start_worker().pid, signal.SIGTERM)
    with pytest.raises(api.MamboError, match="worker stopped"):
        job.wait()
    assert len(api.generate_dance(None, write_song())) == 1


@pytest.mark.version_independent
def test_missing_dependency_is_named(write_song, monkeypatch):
    monkeypatch.setenv("MAMBO_PYTHON", sys.executable)
    monkeypatch.setattr(worker, "WORKER", import_add_on_module("backend.runtime.client").Worker())
    with pytest.raises(api.MamboError, match=r"cannot import \w+"):
        api.generate_dance(None, write_song())
    worker.WORKER.stop()


@pytest.mark.smoke
def test_sidebar_settings_are_saved_with_one_audio_source(scene, tmp_path):
    scene.mambo.strip, scene.mambo.style, scene.mambo.seed = "song", "waack", 7
    scene.mambo.filepath = "other.wav"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    saved = bpy.context.scene.mambo
    assert (saved.strip, saved.filepath, saved.style, saved.seed) == ("", "other.wav", "waack", 7)
