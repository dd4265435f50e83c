"""Operators as a click runs them: `invoke`, then `modal` for each event."""

import time
from types import SimpleNamespace

import bpy
import pytest

from support import armatures
from support.blender import (
    api,
    create_scene,
    get_action_frames,
    get_strips,
    import_add_on_module,
    select_objects,
)
from support.interface import InteractiveOperator

TIMEOUT_SECONDS = 120
POLL_SECONDS = 0.01

JobOperator = import_add_on_module("operators.base").JobOperator


class ScriptedJob:
    """A job whose state the test sets."""

    def __init__(self):
        self.progress = (0.0, "Starting")
        self.notes = ()
        self.is_ready = False
        self.error = None
        self.calls = []

    def poll(self):
        if self.error:
            raise self.error
        return self.is_ready

    def finish(self):
        self.calls.append("finish")

    def cancel(self):
        self.calls.append("cancel")


@pytest.fixture(autouse=True)
def no_running_job(monkeypatch):
    monkeypatch.setattr(JobOperator, "running", None)


@pytest.fixture
def scripted_job(monkeypatch):
    job = ScriptedJob()
    monkeypatch.setattr(api, "start_text", lambda **options: job)
    return job


def invoke_modal(idname="mambo.generate_text", **properties):
    run = InteractiveOperator(idname, **properties)
    assert run.invoke() == {"RUNNING_MODAL"}, run.reports
    assert len(run.window_manager.timers) == 1
    return run


def wait_for_status(run):
    """Sends timer events until the operator ends."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while (status := run.send_event("TIMER")) == {"PASS_THROUGH"}:
        assert time.monotonic() < deadline
        time.sleep(POLL_SECONDS)
    return status


def assert_released(run):
    assert JobOperator.running is None
    assert run.window_manager.timers == []


@pytest.mark.smoke
def test_invoke_returns_at_once_and_a_timer_event_keys_the_take(text_encoder):
    rig = armatures.create_bare_mannequin()
    run = invoke_modal(prompt="walks", seconds=1)
    assert JobOperator.running is not None
    assert not bpy.data.actions
    assert wait_for_status(run) == {"FINISHED"}
    assert get_action_frames(rig) == range(1, 31)
    assert run.reports == []
    assert_released(run)


@pytest.mark.parametrize("task", ["dance", "gesture", "timeline"])
def test_each_generator_runs_modally(task, write_song, request):
    properties = {}
    if task == "dance":
        properties["filepath"] = str(write_song(2))
    elif task == "gesture":
        properties["filepath"] = request.getfixturevalue("sentence_path")
    else:
        request.getfixturevalue("text_encoder")
    create_scene()
    rig = armatures.create_bare_mannequin()
    if task == "timeline":
        api.add_prompt("walks", 2)
    run = invoke_modal(f"mambo.generate_{task}", **properties)
    assert wait_for_status(run) == {"FINISHED"}
    assert len(get_action_frames(rig)) >= 60
    assert_released(run)


@pytest.mark.smoke
def test_escape_cancels_and_the_next_run_gets_its_own_take(text_encoder):
    rig = armatures.create_bare_mannequin()
    run = invoke_modal(prompt="walks", seconds=30)
    assert run.send_event("ESC", "PRESS") == {"CANCELLED"}
    assert not bpy.data.actions
    assert_released(run)
    assert wait_for_status(invoke_modal(prompt="jumps", seconds=1)) == {"FINISHED"}
    assert list(bpy.data.actions) == [rig.animation_data.action]
    assert get_action_frames(rig) == range(1, 31)


@pytest.mark.smoke
def test_warning_from_the_worker_is_reported(text_encoder):
    run = invoke_modal(prompt="quarterly tax return", seconds=1)
    assert wait_for_status(run) == {"FINISHED"}
    ((level, message),) = run.reports
    assert level == "WARNING"
    assert "quarterly tax return" in message


@pytest.mark.smoke
def test_deleting_the_character_during_a_run_is_reported(text_encoder):
    rig = armatures.create_bare_mannequin()
    run = invoke_modal(prompt="walks", seconds=1)
    bpy.data.objects.remove(rig)
    assert wait_for_status(run) == {"CANCELLED"}
    ((level, message),) = run.reports
    assert level == "ERROR"
    assert "deleted" in message
    assert not bpy.data.actions
    assert_released(run)


@pytest.mark.smoke
def test_invalid_properties_are_reported_without_starting_a_timer():
    run = InteractiveOperator("mambo.generate_text", prompt="")
    assert run.invoke() == {"CANCELLED"}
    ((level, message),) = run.reports
    assert level == "ERROR"
    assert "empty" in message
    assert run.window_manager.modal_handlers == []
    assert_released(run)


@pytest.mark.smoke
def test_second_invoke_is_rejected_and_leaves_the_first_running(scripted_job):
    first_run = invoke_modal()
    second_run = InteractiveOperator("mambo.generate_dance")
    assert second_run.invoke() == {"CANCELLED"}
    assert second_run.reports == [("ERROR", "Mambo is busy. Wait for it, or press Esc.")]
    assert second_run.window_manager.timers == []
    assert JobOperator.running is scripted_job
    scripted_job.is_ready = True
    assert first_run.send_event("TIMER") == {"FINISHED"}


@pytest.mark.smoke
@pytest.mark.parametrize("event", [("MOUSEMOVE",), ("G", "PRESS"), ("ESC", "RELEASE")])
def test_other_events_pass_through(scripted_job, event):
    run = invoke_modal()
    scripted_job.is_ready = True
    assert run.send_event(*event) == {"PASS_THROUGH"}
    assert scripted_job.calls == []


@pytest.mark.smoke
def test_keys_are_not_written_during_a_transform(scripted_job):
    assert "modal_operators" in bpy.types.Window.bl_rna.properties
    run = invoke_modal()
    scripted_job.is_ready = True
    run.window.modal_operators = [
        SimpleNamespace(bl_idname=operator.idname())
        for operator in (bpy.ops.transform.translate, bpy.ops.mambo.generate_text)
    ]
    assert run.send_event("TIMER") == {"PASS_THROUGH"}
    assert scripted_job.calls == []
    del run.window.modal_operators[0]
    assert run.send_event("TIMER") == {"FINISHED"}
    assert scripted_job.calls[0] == "finish"


@pytest.mark.smoke
def test_areas_are_redrawn_only_when_progress_changes(scripted_job):
    run = invoke_modal()
    run.send_event("TIMER")
    assert run.window_manager.redraw_count == 0

    def advance_progress():
        scripted_job.progress = (0.5, "Sampling")
        return False

    scripted_job.poll = advance_progress
    run.send_event("TIMER")
    run.send_event("TIMER")
    assert run.window_manager.redraw_count == 1


@pytest.mark.smoke
def test_job_error_is_reported_and_releases_the_job(scripted_job):
    run = invoke_modal()
    scripted_job.error = api.MamboError("The worker stopped.")
    assert run.send_event("TIMER") == {"CANCELLED"}
    assert run.reports == [("ERROR", "The worker stopped.")]
    assert scripted_job.calls == ["cancel"]
    assert_released(run)


@pytest.mark.smoke
def test_unexpected_exception_propagates_and_releases_the_job(scripted_job):
    run = invoke_modal()
    scripted_job.error = ZeroDivisionError()
    with pytest.raises(ZeroDivisionError):
        run.send_event("TIMER")
    assert scripted_job.calls == ["cancel"]
    assert_released(run)


@pytest.mark.smoke
def test_cancel_after_opening_another_file_releases_the_job(scripted_job):
    run = invoke_modal()
    create_scene()
    run.operator.cancel(run.context)
    assert scripted_job.calls == ["cancel"]
    assert_released(run)


@pytest.mark.smoke
@pytest.mark.parametrize("idname", ["mambo.apply_motion", "mambo.add_sound"])
def test_invoke_without_a_path_opens_the_file_browser(idname):
    run = InteractiveOperator(idname)
    assert run.invoke() == {"RUNNING_MODAL"}
    assert run.window_manager.file_browsers == [run.operator]


@pytest.mark.smoke
def test_apply_motion_with_a_path_runs_without_the_file_browser(write_walk):
    rig = armatures.create_bare_mannequin()
    run = InteractiveOperator("mambo.apply_motion", filepath=str(write_walk(seconds=1)))
    assert run.invoke() == {"FINISHED"}
    assert run.window_manager.file_browsers == []
    assert get_action_frames(rig) == range(1, 32)


def test_add_sound_adds_a_named_strip_and_advances_the_playhead(scene, write_song):
    bpy.ops.mambo.add_sound(filepath=str(write_song(2)), cue="dance: pop")
    assert [strip.name for strip in get_strips(scene.sequence_editor)] == ["dance: pop"]
    assert scene.frame_current == 61


@pytest.mark.smoke
def test_take_operators_are_disabled_without_a_generated_take():
    operators = [
        getattr(bpy.ops.mambo, name)
        for name in ("flip_take", "keep_take", "mark_beats", "reproduce")
    ]
    bpy.ops.mesh.primitive_cube_add()
    assert not bpy.ops.mambo.find_bone_map.poll()
    assert not any(operator.poll() for operator in operators)
    rig = api.add_mannequin()
    rig.keyframe_insert("location")
    select_objects(rig.children[0])
    assert bpy.ops.mambo.find_bone_map.poll()
    assert not any(operator.poll() for operator in operators)
