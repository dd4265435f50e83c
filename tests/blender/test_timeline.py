"""The timeline, groups of characters, and switching, keeping and reproducing takes."""

import runpy
import sys
from types import SimpleNamespace

import bpy
import numpy as np
import pytest

from support import armatures, played
from support.blender import (
    ADD_ON_DIRECTORY,
    api,
    get_action_frames,
    import_add_on_module,
    select_objects,
)
from support.directed import compute_acceleration_ratio, evaluate_joints
from support.played import ANKLES, HEAD, WRISTS

pytestmark = pytest.mark.usefixtures("text_encoder")

# The tutorial is at 24 fps. A join replaces up to 15 frames on each side of a cut, and contact
# corrections decay over the next 30.
JOIN_FRAMES = 15
SETTLING_FRAMES = 45


@pytest.fixture(scope="module")
def tutorial(text_encoder, line_path, tmp_path_factory):
    """The tutorial's take, as saved and again after a change to its second dance style."""
    directory = tmp_path_factory.mktemp("tutorial")
    synthesis = import_add_on_module("backend.audio.synthesis")
    samples = synthesis.synthesize_tune(synthesis.compute_beat_times([(120, 9)]))
    song_path = synthesis.write_wav(directory / "song.wav", samples[: 8 * synthesis.SAMPLE_RATE])
    blend_path = str(directory / "scene.blend")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(sys, "argv", ["blender", "--", line_path, str(song_path), blend_path])
        runpy.run_path(str(ADD_ON_DIRECTORY / "scripts/walk_talk_dance.py"))
    bpy.ops.wm.open_mainfile(filepath=blend_path)
    rig = bpy.data.objects["Mannequin"]
    markers = bpy.context.scene.timeline_markers
    result = SimpleNamespace(
        style_frame=markers["dance: waack"].frame,
        bow_frame=markers["do: bows"].frame,
        frames=get_action_frames(rig),
        original=played.evaluate_joint_track(rig),
    )
    markers["dance: waack"].name = "dance: pop #3"
    bpy.ops.mambo.generate_timeline()
    result.edited = played.evaluate_joint_track(rig)
    return result


def test_tutorial_walks_gestures_dances_and_bows(tutorial):
    original = tutorial.original
    assert tutorial.frames == range(1, tutorial.bow_frame + 96)
    assert original.hips[72, 2] > 1.5
    speech_speeds = original.speeds[110:220]
    assert speech_speeds[:, WRISTS].mean() > 0.12 > 4 * speech_speeds[:, ANKLES].mean()
    assert original.speeds[tutorial.style_frame - 60 : tutorial.bow_frame - 20].mean() > 0.4
    head_heights = original.joints[:, HEAD, 1]
    assert head_heights[tutorial.bow_frame :].min() < head_heights[0] - 0.15


def test_tutorial_has_no_discontinuity(tutorial):
    original = tutorial.original
    assert (
        original.speeds[:, played.get_joint_indices("head", "left_thigh", "right_thigh")].max() < 5
    )
    assert np.linalg.norm(np.diff(original.joints, axis=0), axis=-1).max() < 0.45


def test_editing_a_block_changes_it_and_no_earlier_block(tutorial):
    original, edited = tutorial.original, tutorial.edited
    earlier_frames = slice(tutorial.style_frame - SETTLING_FRAMES)
    assert np.abs(edited.joints - original.joints)[earlier_frames].max() < 0.01
    block_frames = slice(tutorial.style_frame + JOIN_FRAMES, tutorial.bow_frame - JOIN_FRAMES)
    assert np.abs(edited.local_positions - original.local_positions)[block_frames].mean() > 0.03


def test_editing_a_block_changes_no_pose_of_a_later_block(tutorial):
    errors = np.abs(tutorial.edited.local_positions - tutorial.original.local_positions)
    errors = errors[tutorial.bow_frame + SETTLING_FRAMES :]
    assert errors[:, : played.LEG_JOINTS.start].max() < 0.01
    assert errors.max() < 0.02


@pytest.mark.smoke
def test_gap_is_filled_with_an_idle_and_the_take_moves_with_its_markers(scene):
    rig = armatures.create_bare_mannequin()
    api.add_prompt("walks forward", 3)
    scene.frame_set(200)
    api.add_prompt("jumps", 3)
    api.generate_timeline(rig)
    before = evaluate_joints(rig, get_action_frames(rig))
    assert played.evaluate_joint_track(rig).speeds[130:170].mean() < 0.15
    join_ends = [72, 108, 181, 217]
    assert compute_acceleration_ratio(before, join_ends) < 2.5
    for marker in scene.timeline_markers:
        marker.frame += 50
    api.generate_timeline(rig)
    assert get_action_frames(rig) == range(51, 340)
    assert evaluate_joints(rig, get_action_frames(rig)) == pytest.approx(before, abs=1e-4)


def test_markers_split_a_song_and_a_prompt_interrupts_it(scene, write_song):
    api.add_sound(write_song(10), "Dance: House")
    for name, frame in (("dance: pop #2", 100), ("do: jumps", 150), ("end", 200), ("Camera", 7)):
        scene.timeline_markers.new(name, frame=frame)
    blocks = import_add_on_module("scene.cues").read_blocks(scene)
    assert [(block.words, block.seed, block.first_frame, block.last_frame) for block in blocks] == [
        ("House", 0, 1, 99),
        ("pop", 2, 100, 149),
        ("jumps", 0, 150, 199),
        ("pop", 2, 200, 300),
    ]
    scene.timeline_markers["dance: pop #2"].name = "dance: tango"
    with pytest.raises(RuntimeError, match=r"frame 100: There is no style 'tango'"):
        bpy.ops.mambo.generate_timeline()


def test_takes_are_switched_kept_and_reproduced(write_song, tmp_path):
    rig = armatures.create_bare_mannequin()
    bpy.ops.mambo.generate_dance(filepath=str(write_song()), seed=5, takes=3)
    first = evaluate_joints(rig, [60])
    assert api.flip_take(rig, -1) == 3
    third = evaluate_joints(rig, [60])
    assert np.abs(third - first).max() > 0.1
    bpy.ops.mambo.keep_take()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    (action,) = bpy.data.actions
    assert api.take_inputs(action)["seed"] == 7
    api.stop_worker()
    bpy.ops.mambo.reproduce()
    assert evaluate_joints(bpy.context.object, [60]) == pytest.approx(third, abs=1e-4)
    bpy.ops.mambo.mark_beats()
    frames = sorted(marker.frame for marker in bpy.context.scene.timeline_markers)
    assert frames[:7] == pytest.approx(range(1, 92, 15), abs=1)


@pytest.mark.smoke
def test_redone_range_is_reproduced_from_the_previous_action():
    rig = armatures.create_bare_mannequin()
    api.generate_text(rig, "walks", seconds=4)
    api.generate_text(rig, "waves", redo=(30, 100), parts="arms")
    before = evaluate_joints(rig, [10, 60])
    api.reproduce(rig)
    assert evaluate_joints(rig, [10, 60]) == pytest.approx(before, abs=1e-4)


@pytest.mark.parametrize(
    "group, is_identical, is_mirrored",
    [("unison", True, False), ("mirrored", False, True), ("varied", False, False)],
)
def test_group_option_relates_the_takes_of_two_characters(
    write_song, group, is_identical, is_mirrored
):
    rigs = [armatures.create_bare_mannequin() for _ in range(2)]
    select_objects(*rigs)
    api.generate_dance(rigs, write_song(), group=group)
    first, second = (evaluate_joints(rig, [30, 90]) for rig in rigs)
    swapped_sides = [0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11]
    reflected = second[:, swapped_sides] * [-1, 1, 1]
    assert (np.abs(first - second).max() < 0.005) == is_identical
    assert (np.abs(first - reflected).max() < 0.005) == is_mirrored
