"""A new take starts where the character is, and the motion around it still plays."""

import bpy
import numpy as np
import pytest

from support.armatures import create_bare_mannequin, create_rigify_rig
from support.blender import api, evaluate_bone_heads, get_action_frames, set_frame

BONES = ["thigh.L", "thigh.R", "head", "hand.L", "foot.R"]
EARLIER_FRAMES = np.arange(1, 79, 2.5)


def measure_pelvis(rig, frames, bone_names=("thigh.L", "thigh.R")):
    """(frames, 2) positions on the floor."""
    return evaluate_bone_heads(rig, bone_names, frames).mean(1)[:, :2]


@pytest.mark.parametrize("first_options", [{}, {"travel": "root"}, {"nla": True}, {"reduce_cm": 1}])
@pytest.mark.parametrize("second_options", [{}, {"travel": "root"}, {"nla": True}])
def test_second_take_continues_from_position_and_heading(write_walk, first_options, second_options):
    rig = create_bare_mannequin()
    api.apply_motion(rig, write_walk(seconds=2, spin=90), **first_options)
    expected = evaluate_bone_heads(rig, BONES, [*EARLIER_FRAMES, 80])
    set_frame(80)
    api.apply_motion(rig, write_walk(seconds=2, speed=50), **second_options)
    np.testing.assert_allclose(
        evaluate_bone_heads(rig, BONES, [*EARLIER_FRAMES, 80]), expected, atol=1e-3
    )
    start, end, held = measure_pelvis(rig, [80, 140, 200])
    assert end - start == pytest.approx([1, 0], abs=0.1)  # the first take turned it to face +X
    assert held == pytest.approx(end, abs=1e-4)
    steps = np.diff(evaluate_bone_heads(rig, BONES, np.arange(78, 100, 0.5)), axis=0)
    assert np.linalg.norm(steps, axis=-1).max() < 0.08


def test_second_take_continues_on_rigify(write_walk):
    rig, _ = create_rigify_rig()
    names = ["DEF-thigh.L", "DEF-thigh.R"]
    api.apply_motion(rig, write_walk(seconds=1, spin=90))
    expected = measure_pelvis(rig, [10, 31, 40], names)
    set_frame(40)
    api.apply_motion(rig, write_walk(seconds=2, speed=50))
    positions = measure_pelvis(rig, [10, 31, 40, 100], names)
    np.testing.assert_allclose(positions[:3], expected, atol=1e-3)
    travel = positions[3] - positions[2]  # scaled by the rig's longer legs
    assert travel == pytest.approx([1.15, 0], abs=0.1)


@pytest.mark.smoke
@pytest.mark.parametrize("nla", [False, True])
def test_motion_on_both_sides_of_a_take_still_plays(write_walk, nla):
    rig = create_bare_mannequin()
    for frame in (1, 200):
        set_frame(frame)
        api.apply_motion(rig, write_walk(seconds=2), nla=nla)
    frames = [*EARLIER_FRAMES, *range(200, 262, 5)]
    expected = evaluate_bone_heads(rig, BONES, frames)
    set_frame(100)
    api.apply_motion(rig, write_walk(seconds=2, speed=50))
    np.testing.assert_allclose(evaluate_bone_heads(rig, BONES, frames), expected, atol=1e-4)
    start, end = measure_pelvis(rig, [100, 160])
    assert [start[1], end[1]] == pytest.approx([-1.4, -2.4], abs=0.05)


def test_take_at_the_same_frame_replaces_only_the_take_there(write_walk):
    rig = create_bare_mannequin()
    api.apply_motion(rig, write_walk(seconds=2))
    set_frame(80)
    api.apply_motion(rig, write_walk(seconds=1, speed=50))
    expected = evaluate_bone_heads(rig, BONES, range(1, 200, 4))
    api.apply_motion(rig, write_walk(seconds=3, spin=120))
    api.apply_motion(rig, write_walk(seconds=1, speed=50))
    assert get_action_frames(rig) == range(1, 111)
    np.testing.assert_allclose(
        evaluate_bone_heads(rig, BONES, range(1, 200, 4)), expected, atol=1e-4
    )
    assert len(bpy.data.actions) == 4


def test_users_keys_after_a_take_still_play(write_walk):
    rig = create_bare_mannequin()
    bone = rig.pose.bones["upper_arm.L"]
    for frame, x in ((1, 0), (60, 0.5), (120, -0.3)):
        bone.rotation_quaternion.x = x
        bone.keyframe_insert("rotation_quaternion", frame=frame)

    def sample_rotations():
        for frame in np.arange(32, 130, 3.5):
            set_frame(frame)
            yield bone.rotation_quaternion[:]

    expected = list(sample_rotations())
    set_frame(1)
    api.apply_motion(rig, write_walk(seconds=1))
    np.testing.assert_allclose(list(sample_rotations()), expected, atol=1e-4)


@pytest.mark.usefixtures("text_encoder")
def test_continued_takes_can_be_flipped_and_reproduced(write_walk):
    rig = create_bare_mannequin()
    api.apply_motion(rig, write_walk(seconds=2, spin=90))
    expected = evaluate_bone_heads(rig, BONES, [*EARLIER_FRAMES, 80])
    set_frame(80)
    api.generate_text(rig, "walks forward", seconds=1.5, takes=2)
    api.flip_take(rig)
    np.testing.assert_allclose(
        evaluate_bone_heads(rig, BONES, [*EARLIER_FRAMES, 80]), expected, atol=1e-3
    )
    expected = evaluate_bone_heads(rig, BONES, range(1, 140, 4))
    set_frame(5)
    api.reproduce(rig)
    np.testing.assert_allclose(
        evaluate_bone_heads(rig, BONES, range(1, 140, 4)), expected, atol=1e-3
    )


@pytest.mark.usefixtures("text_encoder")
def test_loop_and_take_continue_from_each_other(write_walk):
    rig = create_bare_mannequin()
    api.apply_motion(rig, write_walk(seconds=2, spin=90))
    expected = evaluate_bone_heads(rig, BONES, EARLIER_FRAMES)
    set_frame(80)
    api.generate_text(rig, "walks", seconds=31 / 30, loop=True, speed=1)
    np.testing.assert_allclose(evaluate_bone_heads(rig, BONES, EARLIER_FRAMES), expected, atol=1e-4)
    before, start, later = measure_pelvis(rig, [79, 80, 170])
    assert start == pytest.approx(before, abs=0.02)
    assert later - start == pytest.approx([3, 0], abs=0.3)
    expected = evaluate_bone_heads(rig, BONES, range(1, 200, 7))
    set_frame(200)
    api.apply_motion(rig, write_walk(seconds=1))
    np.testing.assert_allclose(
        evaluate_bone_heads(rig, BONES, range(1, 200, 7)), expected, atol=1e-4
    )
    before, start = measure_pelvis(rig, [199, 200])
    assert start == pytest.approx(before, abs=1e-3)


@pytest.mark.usefixtures("text_encoder")
def test_continued_take_faces_its_target(write_walk):
    rig, target = create_bare_mannequin(), bpy.data.objects.new("Target", None)
    bpy.context.scene.collection.objects.link(target)
    target.location = (2, -4.2, 0)
    api.apply_motion(rig, write_walk(seconds=6))
    set_frame(182)
    api.generate_text(rig, "stands", seconds=2, face="Target")
    left, right = evaluate_bone_heads(rig, ["thigh.L", "thigh.R"], [230])[0]
    assert np.cross(left - right, [0, 0, 1])[0] / np.linalg.norm(left - right) > 0.9


@pytest.mark.usefixtures("text_encoder")
@pytest.mark.parametrize(
    "prompt, direction",
    [("walks backwards", (0, 1)), ("strafes left", (1, 0)), ("sidesteps to the right", (-1, 0))],
)
def test_loop_with_speed_travels_in_the_prompts_direction(prompt, direction):
    rig = create_bare_mannequin()
    (action,) = api.generate_text(rig, prompt, seconds=1.3, loop=True, speed=1)
    start, end = measure_pelvis(rig, [1, 39])
    assert end - start == pytest.approx(np.multiply(direction, 38 / 30), abs=0.02)
    assert {marker.name for marker in action.pose_markers} == {"left foot", "right foot"}
    for name in ("foot.L", "foot.R"):
        speeds = 30 * np.linalg.norm(
            np.diff(evaluate_bone_heads(rig, [name], range(1, 40)), axis=0), axis=-1
        )
        assert (speeds < 0.2).sum() >= 5
