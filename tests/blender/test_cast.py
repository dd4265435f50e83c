"""`@name`: who speaks, who listens, and where they look."""

import math

import bpy
import numpy as np
import pytest

from support import armatures, faces, played, sets
from support.blender import (
    api,
    evaluate_bone_matrices,
    get_action_frames,
    get_strips,
    import_add_on_module,
    select_objects,
)
from support.played import WRISTS

cues = import_add_on_module("scene.cues")


def add_character(name, x, degrees, create=api.add_mannequin):
    rig = create()
    rig.name, rig.location.x, rig.rotation_euler.z = name, x, math.radians(degrees)
    return rig


def add_pair(degrees=50):
    """They face -Y, each turned this far towards the other."""
    pair = add_character("Anna", -0.7, degrees), add_character("Old Bob", 0.7, -degrees)
    select_objects()
    return pair


def add_lines(path, *names):
    """Returns each line's frames, without its first and last half second."""
    scene, ranges = bpy.context.scene, []
    for name in names:
        start = scene.frame_current
        api.add_sound(path, name)
        ranges.append(range(start + 20, scene.frame_current - 15))
        scene.frame_set(scene.frame_current + 6)
    return ranges


def measure_wrist_speed(rig, frames):
    return played.evaluate_joint_track(rig, frames).speeds[:, WRISTS].mean()


def measure_lip_gap(rig, frames):
    return faces.compute_lip_gaps(faces.evaluate_shapes(faces.get_key(rig), frames)).max()


def list_blocks(rig):
    blocks = cues.read_character_blocks(bpy.context.scene, rig.name)
    return [(block.words, block.first_frame, block.last_frame) for block in blocks]


@pytest.mark.parametrize("degrees", [50, -60])
def test_one_click_gives_each_line_a_speaker_and_a_listener(sentence_path, text_encoder, degrees):
    anna, bob = add_pair(degrees)
    lines = add_lines(sentence_path, "say: anger @Anna", "say: @old bob #2")
    assert bpy.ops.mambo.generate_timeline() == {"FINISHED"}
    assert len(bpy.data.armatures) == 2
    for frames, (speaker, listener) in zip(lines, [(anna, bob), (bob, anna)], strict=True):
        assert measure_lip_gap(speaker, frames) > 0.3 > 0 == measure_lip_gap(listener, frames)
        assert measure_wrist_speed(speaker, frames) > 2.5 * measure_wrist_speed(listener, frames)
        assert (faces.measure_gaze_errors(listener, speaker, frames) < 7).mean() > 0.6
        assert (faces.measure_gaze_errors(speaker, listener, frames) < 7).mean() > 0.5
    for rig in (anna, bob):
        track = played.evaluate_joint_track(rig)
        assert played.metrics.compute_foot_skate(track) < 1
        assert np.abs(np.diff(track.joints, axis=0)).max() < 0.2


def test_selected_bystander_listens_and_is_never_still(line_path, text_encoder):
    anna, bob = add_pair()
    api.add_sound(line_path, "say: @Anna")
    select_objects(bob)
    assert len(api.generate_timeline()) == 2
    joints = played.evaluate_joint_track(bob).joints
    assert len(joints) == len(get_action_frames(anna))
    for start in range(0, len(joints) - 90, 15):
        assert np.ptp(joints[start : start + 90], axis=0).max() > 0.01


def test_listener_follows_a_speaker_who_walks(sentence_path, text_encoder):
    anna, bob = add_pair(degrees=0)
    bob.location, bob.rotation_euler.z = (1.5, -3.5, 0), math.radians(-120)
    api.add_prompt("walks forward slowly @Anna", seconds=5)
    bpy.context.scene.frame_set(1)
    (frames,) = add_lines(sentence_path, "say: @Anna")
    api.generate_timeline([anna, bob])
    assert played.metrics.compute_max_travel(played.evaluate_joint_track(anna)) > 2
    assert played.metrics.compute_max_travel(played.evaluate_joint_track(bob)) < 0.3
    assert (faces.measure_gaze_errors(bob, anna, frames) < 7).mean() > 0.6


def test_walking_listener_keeps_its_arm_swing(sentence_path, text_encoder):
    anna, bob = add_pair(degrees=0)
    api.add_prompt("walks forward @Anna @Old Bob", seconds=5)
    api.generate_timeline()
    frames = range(30, 120)
    expected = np.ptp(
        played.evaluate_joint_track(bob, frames).local_positions[:, WRISTS, 2], axis=0
    )
    bpy.context.scene.frame_set(1)
    api.add_sound(sentence_path, "say: @Anna")
    api.generate_timeline()
    swing = np.ptp(played.evaluate_joint_track(bob, frames).local_positions[:, WRISTS, 2], axis=0)
    assert swing == pytest.approx(expected, abs=0.06)
    assert (faces.measure_gaze_errors(bob, anna, frames) < 10).mean() > 0.6


def test_seated_pair_stays_seated_with_hands_above_the_seat(sentence_path, text_encoder):
    anna, bob = add_pair()
    lines = add_lines(sentence_path, "say: @Anna", "say: @Old Bob")
    for rig in (anna, bob):
        seat = sets.add_object(
            "Seat", location=(rig.location.x, 0, 0.45), angle=rig.rotation_euler.z
        )
        api.add_pin(rig, "seat", seat, 1, lines[1][-1] + 15)
    api.generate_timeline()
    for frames, (speaker, listener) in zip(lines, [(anna, bob), (bob, anna)], strict=True):
        heights = evaluate_bone_matrices(listener, ["thigh.L", "hand.L", "hand.R"], frames)[
            ..., 2, 3
        ]
        assert heights[:, 0] == pytest.approx(0.54, abs=0.06)
        assert heights[:, 1:].min() > 0.52
        assert measure_wrist_speed(speaker, frames) > 2.5 * measure_wrist_speed(listener, frames)
        assert (faces.measure_gaze_errors(listener, speaker, frames) < 7).mean() > 0.6


def test_each_character_has_its_own_prompts_and_idles_otherwise(write_song, text_encoder):
    anna, bob = add_pair()
    api.add_prompt("walks forward @Anna", seconds=4)
    bpy.context.scene.frame_set(61)
    api.add_prompt("waves @Old Bob", seconds=4)
    api.add_sound(write_song(4), "dance: pop @Anna")
    assert list_blocks(anna) == [("walks forward", 1, 120), ("pop", 181, 300)]
    assert list_blocks(bob) == [("waves", 61, 180)]
    api.generate_timeline()
    assert get_action_frames(anna) == get_action_frames(bob) == range(1, 301)
    assert played.metrics.compute_max_travel(played.evaluate_joint_track(anna)) > 2
    assert played.metrics.compute_max_travel(played.evaluate_joint_track(bob)) < 0.6


def test_reproducing_one_character_leaves_the_other_and_gives_the_same_take(
    sentence_path, text_encoder
):
    anna, bob = add_pair()
    add_lines(sentence_path, "say: @Anna", "say: @Old Bob")
    api.generate_timeline()
    expected, action = played.evaluate_joint_track(anna).joints, bob.animation_data.action
    api.reproduce(anna)
    assert bob.animation_data.action == action
    assert played.evaluate_joint_track(anna).joints == pytest.approx(expected, abs=0.02)


def test_strips_keep_their_character_when_blender_renames_them(write_song):
    first, second = armatures.create_bare_mannequin(), armatures.create_bare_mannequin()
    assert second.name == "Mannequin.001"
    for name in [first.name] * 3 + [second.name] * 2:
        api.add_sound(write_song(1), f"say: @{name}")
    assert [len(list_blocks(rig)) for rig in (first, second)] == [3, 2]


def test_typed_name_survives_a_suffix_and_may_be_a_mesh(write_song):
    anna, bob = add_pair()
    for name in ("say: @Anna", "say: @Anna", f"say: @{bob.children[0].name} fear"):
        api.add_sound(write_song(1), "line")
        get_strips(bpy.context.scene.sequence_editor)["line"].name = name
    assert list_blocks(anna) == [("", 1, 30), ("", 31, 60)]
    assert list_blocks(bob) == [("fear", 61, 90)]


def test_unknown_name_is_an_error_that_lists_the_characters(write_song):
    anna, _ = add_pair()
    with pytest.raises(api.MamboError, match=r"@Ana, which is no character.*Anna, Old Bob"):
        api.add_sound(write_song(1), "say: @Ana")
    api.add_prompt("waves @Anna")
    anna.name = "Hannah"
    with pytest.raises(api.MamboError, match="block at frame 1 names @Anna"):
        api.generate_timeline()
    assert not bpy.data.actions
