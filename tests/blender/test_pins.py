"""Pins on hands, feet, positions and seats, for every generator."""

import re

import bpy
import numpy as np
import pytest

from support import armatures, played, sets
from support.blender import api, get_action_frames, select_objects
from support.directed import compute_acceleration_ratio, create_curve, reduce_to_key_poses

pytestmark = pytest.mark.usefixtures("text_encoder")

PIN_TOLERANCE, WAYPOINT_TOLERANCE, SEAT_TOLERANCE = 0.01, 0.05, 0.06  # metres
MAX_ACCELERATION_RATIO = 1.5


def create_rig(kind):
    if kind == "rigify":
        return armatures.create_rigify_rig()
    rig = armatures.create_bare_mannequin()
    if kind == "placed":
        rig.location, rig.rotation_euler.z, rig.scale = (1, 0.5, 0), 2.0, (0.8, 0.8, 0.8)
    return rig, {}


def assert_pinned(take, part, target, first_frame, last_frame):
    positions = take.get_positions(part)[take.get_indices(first_frame, last_frame)]
    assert np.linalg.norm(positions - target.location, axis=1).max() < PIN_TOLERANCE
    assert take.measure_skate() < played.MAX_FOOT_SKATE


@pytest.mark.parametrize(
    "kind, part, location",
    [
        pytest.param("mannequin", "right_hand", (1.5, -1.5, 1.2), marks=pytest.mark.smoke),
        ("placed", "left_hand", (-0.5, -1, 0.2)),
        ("rigify", "left_hand", (-1, 1.5, 1.7)),
        ("rigify", "right_foot", (0.5, -2, 0.35)),
    ],
)
def test_character_walks_to_a_pin_and_meets_it(kind, part, location):
    rig, names = create_rig(kind)
    target = sets.add_object("Target", None, location)
    api.add_pin(rig, part, target, 140, 155)
    api.generate_text(rig, "stands", seconds=7)
    take = sets.Performance(rig, names)
    assert_pinned(take, part, target, 140, 155)
    assert np.linalg.norm(take.hips[0, :2] - rig.location.xy) < 0.15
    assert compute_acceleration_ratio(take.joints, [139, 154]) < MAX_ACCELERATION_RATIO
    if location[2] < 0.3:
        assert take.joints[145, played.HEAD, 2] < 0.7 * take.joints[0, played.HEAD, 2]


def test_hand_follows_a_moving_object():
    rig, target = armatures.create_bare_mannequin(), sets.add_object("Cart")
    for frame, y in ((40, -0.5), (160, -3)):
        target.location = (-0.3, y, 1)
        target.keyframe_insert("location", frame=frame)
    api.add_pin(rig, "right_hand", target, 40, 160)
    api.generate_text(rig, "walks")
    take = sets.Performance(rig)
    for frame in (40, 77, 123, 160):
        bpy.context.scene.frame_set(frame)
        assert_pinned(take, "right_hand", target, frame, frame)


@pytest.mark.parametrize("task", ["text", "dance", "gesture"])
def test_every_generator_obeys_waypoints_and_hand_pins(task, write_song, line_path):
    rig = armatures.create_bare_mannequin()
    waypoint = sets.add_object("Waypoint", None, (1, -1.5, 0))
    target = sets.add_object("Target", None, (2, -2, 1.3))
    api.add_pin(rig, "position", waypoint, 90)
    api.add_pin(rig, "left_hand", target, 180, 195)
    source = {"text": "walks", "dance": write_song(8), "gesture": line_path}[task]
    getattr(api, f"generate_{task}")(rig, source)
    take = sets.Performance(rig, frames=range(1, 200))
    assert np.linalg.norm(take.hips[89, :2] - waypoint.location.xy) < WAYPOINT_TOLERANCE
    assert_pinned(take, "left_hand", target, 180, 195)


@pytest.mark.parametrize("kind, height, angle", [("mannequin", 0.35, 0.5), ("rigify", 0.65, 3.5)])
def test_character_sits_for_the_range_of_a_seat_and_then_stands(kind, height, angle):
    rig, names = create_rig(kind)
    point = (1, -1.5, height)
    api.add_pin(rig, "seat", sets.add_object("Seat", None, point, angle), 170, 220)
    api.generate_text(rig, "walks, then sits down", seconds=10)
    take = sets.Performance(rig, names)
    assert take.measure_seat_errors(point, 170, 220).max() < SEAT_TOLERANCE
    assert np.ptp(take.hips[169:220], axis=0).max() < 0.02
    left = take.joints[200, 7] - take.joints[200, 8]
    assert abs(np.angle(complex(*left[:2]) / np.exp(1j * angle))) < 0.2
    assert np.abs(take.measure_sole_heights()[200]).min() < 0.02
    assert take.hips[-1, 2] > 0.95 * take.hips[0, 2]
    assert take.measure_skate() < played.MAX_FOOT_SKATE


def test_seated_character_stays_through_later_takes_until_it_must_rise(
    scene, sentence_path, write_song
):
    rig, point = armatures.create_bare_mannequin(), (0, -1.5, 0.5)
    api.add_pin(rig, "seat", sets.add_chair(point[:2], np.pi, point[2]), 130)
    api.generate_text(rig, "sits down", seconds=5)
    scene.frame_set(151)
    api.generate_text(rig, "waves", seconds=3)
    scene.frame_set(241)
    api.generate_gesture(rig, sentence_path)
    last_frame = get_action_frames(rig)[-1]
    scene.frame_set(last_frame + 1)
    api.generate_dance(rig, write_song(6))
    take = sets.Performance(rig)
    assert take.measure_seat_errors(point, 130, last_frame).max() < SEAT_TOLERANCE
    assert take.joints[160:240, played.WRISTS, 2].max() > take.joints[200, played.HEAD, 2] - 0.2
    assert take.hips[last_frame + 90 :, 2].mean() > 0.75
    assert np.linalg.norm(np.diff(take.hips, axis=0), axis=1).max() < 0.08


def test_route_goes_round_an_obstacle():
    rig = armatures.create_bare_mannequin()
    sets.add_boxes("Wall", [((-1, -2.1, 0), (1.5, -1.9, 2.5))])
    api.add_pin(rig, "position", sets.add_object("Goal", None, (0, -4, 0)), 170)
    api.generate_text(rig, "walks")
    hips = sets.Performance(rig).hips
    assert hips[np.abs(hips[:, 1] + 2).argmin(), 0] < -1.25
    assert np.linalg.norm(hips[169, :2] - [0, -4]) < WAYPOINT_TOLERANCE


def test_pin_that_is_too_far_is_refused_with_a_frame_that_works():
    rig = armatures.create_bare_mannequin()
    pin = api.add_pin(rig, "position", sets.add_object("Door", None, (0, -8, 0)), 30)
    with pytest.raises(api.MamboError, match=r"Door at frame 30 is 8\.0 m away") as error:
        api.generate_text(rig, "walks")
    assert not rig.animation_data
    pin.start_frame = int(re.search(r"frame (\d+) or later", str(error.value))[1])
    api.generate_text(rig, "walks")
    take = sets.Performance(rig)
    assert abs(take.hips[pin.start_frame - 1, 1] + 8) < WAYPOINT_TOLERANCE
    assert take.measure_skate() < played.MAX_FOOT_SKATE


def test_pin_that_is_too_high_is_refused_with_a_height_that_works():
    rig, target = armatures.create_bare_mannequin(), sets.add_object("Lamp", None, (0, -1, 2.6))
    api.add_pin(rig, "right_hand", target, 90)
    with pytest.raises(api.MamboError, match="out of reach") as error:
        api.generate_text(rig, "stands")
    target.location.z -= int(re.search(r"(\d+) cm lower", str(error.value))[1]) / 100
    api.generate_text(rig, "stands")
    assert_pinned(sets.Performance(rig), "right_hand", target, 90, 90)


def test_path_that_is_too_long_is_not_slid_along():
    rig, curve = armatures.create_bare_mannequin(), create_curve([(0, 0), (0, -20)])
    with pytest.warns(UserWarning, match="It needs 10 seconds"):
        api.generate_text(rig, "walks", seconds=3, path=curve)
    take = sets.Performance(rig)
    assert -7 < take.hips[-1, 1] < -5
    assert take.measure_skate() < played.MAX_FOOT_SKATE


def test_pins_are_saved_and_affect_only_their_character_and_frames(tmp_path):
    pinned, other = armatures.create_bare_mannequin(), armatures.create_bare_mannequin()
    api.generate_text(other, "waves", seconds=3)
    expected = sets.Performance(other).joints
    api.add_pin(pinned, "left_hand", sets.add_object("Target", None, (0.3, -0.4, 1.2)), 60)
    api.add_pin(other, "left_hand", "Target", 500)
    names = pinned.name, other.name
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    pinned, other = (bpy.data.objects[name] for name in names)
    api.generate_text([pinned, other], "waves", seconds=3)
    assert_pinned(sets.Performance(pinned), "left_hand", bpy.data.objects["Target"], 60, 60)
    assert sets.Performance(other).joints == pytest.approx(expected, abs=1e-4)


def test_redone_range_and_upper_body_obey_a_pin():
    rig = armatures.create_bare_mannequin()
    api.generate_text(rig, "stands", seconds=6)
    before = sets.Performance(rig)
    target = sets.add_object("Target", None, (-0.3, -0.4, 1.4))
    api.add_pin(rig, "right_hand", target, 85, 95)
    for options in ({"redo": (30, 150)}, {"upper_body": True}):
        api.generate_text(rig, "stands", **options)
        take = sets.Performance(rig)
        assert_pinned(take, "right_hand", target, 85, 95)
        assert take.feet[:29] == pytest.approx(before.feet[:29], abs=1e-4)


def test_timeline_takes_a_path_key_poses_and_pins(scene):
    rig = armatures.create_bare_mannequin()
    api.generate_text(rig, "raises both arms", seconds=3)
    reduce_to_key_poses(rig, [45], moved_to=[40])
    key_pose = sets.Performance(rig, frames=[40]).joints[0]
    api.add_prompt("stands", 3)
    api.add_prompt("walks", 4)
    api.add_prompt("stands", 3)
    target = sets.add_object("Target", None, (2, -3.4, 1.2))
    api.add_pin(rig, "right_hand", target, 260, 270)
    curve = create_curve([(0, 0), (0.2, -2), (2, -3)])
    api.generate_timeline(rig, path=curve, keep_poses=True)
    take = sets.Performance(rig)
    assert take.joints[39] == pytest.approx(key_pose, abs=1e-3)
    assert np.linalg.norm(take.hips[:, :2] - [0.2, -2], axis=1).min() < 0.1
    assert_pinned(take, "right_hand", target, 260, 270)


def test_timeline_walks_towards_the_seat_of_the_next_block_and_keeps_a_posture():
    rig, point = armatures.create_bare_mannequin(), (3, -2, 0.45)
    api.add_pin(rig, "seat", sets.add_object("Seat", None, point), 230)
    for prompt, seconds in (
        ("walks", 4.5),
        ("sits down", 3.5),
        ("claps", 3),
        ("lies down", 6),
        ("waits", 2),
    ):
        api.add_prompt(prompt, seconds)
    api.generate_timeline(rig)
    take = sets.Performance(rig)
    assert np.linalg.norm(take.hips[135, :2] - point[:2]) < 0.8
    assert take.measure_seat_errors(point, 230, 310).max() < SEAT_TOLERANCE
    assert take.joints[-60:, played.HEAD, 2].max() < 0.5


@pytest.mark.smoke
def test_pin_is_made_from_the_selection_and_removed_with_its_empty(scene):
    rig, chair = api.add_mannequin(), sets.add_chair((2, 0), 1.0)
    select_objects(chair, rig.children[0])
    scene.frame_set(90)
    bpy.ops.mambo.add_pin(part="seat")
    select_objects(rig)
    scene.use_preview_range, scene.frame_preview_start, scene.frame_preview_end = True, 10, 20
    bpy.ops.mambo.add_pin(part="left_hand")
    seat, hand = api.list_pins(rig)
    assert (seat.start_frame, seat.target.parent) == (90, chair)
    assert seat.target.matrix_world.translation[:] == pytest.approx((2, 0, 0.45), abs=0.03)
    assert seat.target.matrix_world.to_euler().z == pytest.approx(1.0, abs=1e-3)
    assert (hand.start_frame, hand.end_frame) == (10, 20)
    wrist = rig.pose.bones[api.bone_map(rig)["left_hand"]].head
    assert hand.target.location[:] == pytest.approx(wrist[:], abs=1e-5)
    for _ in range(2):
        bpy.ops.mambo.remove_pin(index=0)
    assert {obj.type for obj in scene.objects} == {"ARMATURE", "MESH"}


@pytest.mark.parametrize(
    "arguments, options, message",
    [
        (("nose", "Target", 1), {}, "must be one of left_hand"),
        (("seat", "Nothing", 1), {}, "no object named 'Nothing'"),
        (("seat", "Target", 10, 5), {}, "ends at frame 5"),
        (("seat", "Target", 1.5), {}, "whole number"),
        (("left_foot", "Target", 1), {"prop": "pick_up"}, "Only a hand"),
        (("position", "Mannequin", 1), {}, "to itself"),
    ],
)
def test_invalid_pin_is_refused(arguments, options, message):
    rig = armatures.create_bare_mannequin()
    sets.add_object("Target")
    with pytest.raises(api.MamboError, match=message):
        api.add_pin(rig, *arguments, **options)
    assert not api.list_pins(rig)


def test_pin_whose_object_was_deleted_gets_a_note(scene):
    rig, target = armatures.create_bare_mannequin(), sets.add_object("Target", None, (0, -5, 0))
    api.add_pin(rig, "position", target, 20)
    scene.collection.objects.unlink(target)
    with pytest.warns(UserWarning, match="frame 20 has no object"):
        api.generate_text(rig, "waves", seconds=1)
