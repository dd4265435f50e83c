"""The ground, looking at objects, props, and objects that a prompt names."""

import runpy
import sys

import bpy
import numpy as np
import pytest

from support import armatures, played, sets
from support.blender import (
    ADD_ON_DIRECTORY,
    api,
    evaluate_bone_matrices,
    get_action_frames,
    get_fcurves,
    set_frame,
)

pytestmark = pytest.mark.usefixtures("text_encoder")

GROUND_TOLERANCE = 0.02  # metres


def assert_on_ground(take, ground):
    assert take.measure_sole_heights(ground).min() > -GROUND_TOLERANCE
    assert take.measure_floating(ground) < GROUND_TOLERANCE
    assert take.measure_skate(ground) < played.MAX_FOOT_SKATE


def get_position(obj, frame):
    set_frame(frame)
    return np.array(obj.matrix_world.translation)


@pytest.mark.parametrize(
    "rise, is_rigify", [pytest.param(0.1, False, marks=pytest.mark.smoke), (0.2, True)]
)
def test_stairs_are_climbed_a_tread_at_a_time_and_the_walk_stops_before_the_drop(rise, is_rigify):
    rig, names = (
        armatures.create_rigify_rig() if is_rigify else (armatures.create_bare_mannequin(), {})
    )
    stairs = sets.add_stairs((0, -1), rise, landing=1)
    api.generate_text(rig, "climbs the steps", seconds=9, ground=stairs)
    take = sets.Performance(rig, names)
    assert_on_ground(take, stairs)
    assert take.measure_sole_heights()[-1] == pytest.approx([5 * rise] * 4, abs=0.02)
    is_still = np.linalg.norm(np.diff(take.feet[:, 2:], axis=0), axis=-1) < 0.002
    treads = np.round(take.feet[1:, 2:, 2][is_still] / rise - 0.1)
    assert set(treads) == set(range(6))


def test_feet_tilt_to_a_slope_that_is_in_a_collection(scene):
    rig, slope = armatures.create_bare_mannequin(), sets.add_slope(20)
    bpy.data.collections.new("Set").objects.link(slope)
    api.generate_text(rig, "walks 3 metres, then stands", ground=bpy.data.collections["Set"])
    take = sets.Performance(rig)
    assert_on_ground(take, slope)
    assert take.hips[-1, 1] == pytest.approx(-3, abs=0.2)
    assert np.degrees(np.arcsin(take.get_forward("left_foot")[-1, 2])) == pytest.approx(20, abs=6)


def test_ground_is_followed_by_a_timeline_a_later_take_and_a_redone_range(scene):
    rig, stairs = (
        armatures.create_bare_mannequin(),
        sets.add_stairs((0, -1), 0.15, count=8, landing=3),
    )
    api.add_prompt("walks", 3)
    api.add_prompt("walks", 2)
    api.generate_timeline(rig, ground=stairs)
    api.generate_text(rig, "walks", seconds=3, ground=stairs)
    api.generate_text(rig, "walks", redo=(40, 130), ground=stairs, seed=1)
    take = sets.Performance(rig)
    assert take.hips[-1, 2] > 2
    assert take.measure_sole_heights(stairs).min() > -GROUND_TOLERANCE
    assert np.linalg.norm(np.diff(take.hips, axis=0), axis=1).max() < 0.08


def test_foot_that_crosses_two_steps_in_a_frame_stays_on_the_stairs(scene):
    rig, stairs = armatures.create_bare_mannequin(), sets.add_stairs((0, -1), 0.2, landing=3)
    scene.render.fps = 3
    api.generate_text(rig, "walks", seconds=6, ground=stairs)
    heights = sets.Performance(rig).measure_sole_heights(stairs)
    assert np.abs(heights[-3:].min(1)).max() < 0.1


def test_dance_on_a_stage_is_the_same_dance_higher_up(write_song):
    rig, song = armatures.create_bare_mannequin(), write_song(5)
    api.generate_dance(rig, song)
    expected = sets.Performance(rig).joints + np.array([0, 0, 0.25])
    api.generate_dance(rig, song, ground=sets.add_boxes("Stage", [((-4, -4, 0), (4, 4, 0.25))]))
    assert sets.Performance(rig).joints == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"ground": "Nothing"}, "no object or collection named 'Nothing'"),
        ({"ground": "Empty"}, "no faces"),
        ({"look_at": "Nothing"}, "no object named 'Nothing'"),
        ({"look_at": "Empty", "loop": True}, "Clear Ground and Look At"),
    ],
)
def test_invalid_scene_option_is_refused(options, message):
    rig = armatures.create_bare_mannequin()
    sets.add_object("Empty")
    with pytest.raises(api.MamboError, match=message):
        api.generate_text(rig, "walks", **options)
    assert not bpy.data.actions


def measure_degrees(directions, expected):
    cosines = (directions * expected).sum(-1) / np.linalg.norm(expected, axis=-1)
    return np.degrees(np.arccos(cosines.clip(-1, 1)))


def test_head_and_chest_share_a_look_and_stop_at_their_limits():
    rig = armatures.create_bare_mannequin()
    camera = sets.add_object("Camera", None, (2, -1.2, 2))
    api.generate_text(rig, "stands", seconds=2, look_at=camera)
    take = sets.Performance(rig)
    offsets = np.array(camera.location) - take.get_positions("head")
    assert measure_degrees(take.get_forward("head"), offsets).max() < 8
    shoulders = take.joints[-1, 1] - take.joints[-1, 2]
    assert 8 < np.degrees(np.arctan2(shoulders[1], shoulders[0])) < 35
    for frame, x in ((1, 2), (90, -2)):  # it passes behind the character
        camera.location = (x, 1, 1.6)
        camera.keyframe_insert("location", frame=frame)
    api.generate_text(rig, "stands", seconds=3, look_at=camera)
    forward = sets.Performance(rig).get_forward("head")
    assert measure_degrees(forward, np.array([0, -1, 0])).max() < 110
    assert measure_degrees(forward[1:], forward[:-1]).max() < 15


def add_eyes(rig):
    head = api.bone_map(rig)["head"]
    with armatures.edit_bones(rig) as bones:
        for name, x in (("LeftEye", 0.03), ("RightEye", -0.03)):
            center = bones[head].head + sets.Vector((x, -0.08, 0.08))
            armatures.add_bone(bones, name, head, center, center + sets.Vector((0, -0.02, 0)))
    return "LeftEye"


@pytest.mark.parametrize("is_rigify", [False, True])
def test_eyes_finish_the_look_and_return_in_a_take_without_one(is_rigify):
    if is_rigify:
        rig, eye = armatures.create_rigify_rig("human")[0], "ORG-eye.L"
    else:
        eye = add_eyes(rig := armatures.create_bare_mannequin())
    target = sets.add_object("Target", None, (1, -0.6, 3))

    def measure_error():
        matrices = evaluate_bone_matrices(rig, [eye], [15, 30])[:, 0]
        return measure_degrees(
            matrices[:, :3, 1], np.array(target.location) - matrices[:, :3, 3]
        ).max()

    api.generate_text(rig, "stands", seconds=1, look_at=target)
    assert measure_error() < 3
    api.generate_text(rig, "stands", seconds=1)
    assert measure_error() > 45
    assert all(
        np.ptp([key.co.y for key in curve.keyframe_points]) < 1e-6
        for curve in get_fcurves(rig)
        if "eye" in curve.data_path.lower()
    )


def test_prop_is_carried_upright_and_left_on_the_shelf_by_constraints():
    rig = armatures.create_bare_mannequin()
    sets.add_table((0, -1.5), half_size=0.25)
    cup, shelf = sets.add_cup((0, -1.4, 0.75)), sets.add_table((2, 0), 1.0, 0.2, "Shelf")
    api.add_pin(rig, "right_hand", cup, 80, prop="pick_up")
    api.add_pin(rig, "right_hand", shelf, 220, prop="put_down")
    for seed in range(2):  # the second take must not find the cup where the first one left it
        api.generate_text(rig, "walks", seed=seed)
    take = sets.Performance(rig)
    assert [constraint.type for constraint in cup.constraints] == ["CHILD_OF", "COPY_TRANSFORMS"]
    positions = np.array([get_position(cup, frame) for frame in take.frames])
    assert positions[:80] == pytest.approx(np.tile([0, -1.4, 0.75], (80, 1)), abs=1e-4)
    assert positions[220:] == pytest.approx(np.tile([2, 0, 1], (len(positions) - 220, 1)), abs=0.01)
    assert np.linalg.norm(np.diff(positions, axis=0), axis=1).max() < 0.1
    assert np.linalg.norm(positions - take.get_positions("right_hand"), axis=1)[80:220].max() < 0.13
    set_frame(150)
    assert cup.matrix_world.col[2].z > 0.98
    for _ in range(2):
        api.remove_pin(rig, 0)
    assert not cup.constraints
    assert get_position(cup, 230) == pytest.approx([0, -1.4, 0.75])


def test_named_object_gets_a_pin_that_is_replaced_until_it_is_edited(scene):
    rig = armatures.create_bare_mannequin()
    sets.add_chair((9, 9), name="Chair.002")
    chair = sets.add_chair((1.5, -1), 2.0, name="Chair.001")
    prompt = "walks to the chair and sits on it"
    for _ in range(2):
        api.generate_text(rig, prompt)
    (pin,) = api.list_pins(rig)
    assert (pin.part, pin.target.parent) == ("seat", chair)
    frame = pin.start_frame = pin.start_frame + 40
    api.generate_text(rig, prompt)
    take = sets.Performance(rig)
    assert take.measure_seat_errors((1.5, -1, 0.45), frame, frame + 10).max() < 0.06
    assert take.hips[frame - 60, 2] > 0.8
    api.remove_pin(rig, 0)
    api.generate_text(rig, prompt)
    api.generate_text(rig, "waves", seconds=2)
    assert not api.list_pins(rig)
    assert not chair.children


def test_prompt_uses_the_pin_that_the_user_put_on_the_named_object():
    rig, point = armatures.create_bare_mannequin(), (1, -2, 0.45)
    sets.add_chair(point[:2], np.pi)
    api.add_pin(rig, "seat", sets.add_object("Mark", None, (1.1, -2, 0.45), np.pi), 120, 150)
    api.generate_text(rig, "walks to the chair and sits down", seconds=5)
    assert len(api.list_pins(rig)) == 1
    assert sets.Performance(rig).measure_seat_errors((1.1, -2, 0.45), 120, 150).max() < 0.06


def test_later_take_keeps_carrying_and_puts_the_prop_down(scene):
    rig = armatures.create_bare_mannequin()
    sets.add_table((2, -1), name="Desk")
    cup = sets.add_cup((0, -1.5, 0))
    for prompt in ("picks up the cup", "walks 1 m", "puts it on the desk"):
        api.generate_text(rig, prompt)
        scene.frame_set(get_action_frames(rig)[-1] + 1)
        assert cup.matrix_world.translation.z > 0.7
    assert cup.matrix_world.translation.z == pytest.approx(0.75, abs=0.01)
    assert (cup.matrix_world.translation.xy - sets.Vector((2, -1))).length < 0.45
    assert sets.Performance(rig).measure_skate() < played.MAX_FOOT_SKATE


def test_tutorial_sits_takes_the_cup_and_climbs_the_stairs(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["blender", "--", str(tmp_path / "scene.blend")])
    runpy.run_path(str(ADD_ON_DIRECTORY / "scripts/chair_cup_stairs.py"), run_name="__main__")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    rig, cup, stairs = (bpy.data.objects[name] for name in ("Mannequin", "Cup", "Stairs"))
    seat, hand, top = api.list_pins(rig)
    assert (seat.part, hand.prop_action, top.part) == ("seat", "pick_up", "position")
    take = sets.Performance(rig)
    assert (
        take.measure_seat_errors((0.6, -2.2, 0.45), seat.start_frame, hand.end_frame).max() < 0.06
    )
    assert_on_ground(take, stairs)
    assert take.measure_sole_heights()[-1] == pytest.approx([0.48] * 4, abs=0.02)
    assert np.linalg.norm(get_position(cup, take.frames[-1]) - take.hips[-1]) < 0.6
