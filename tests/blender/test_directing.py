"""Key poses, redone ranges, paths and loops, as Blender plays them after post-processing.

tests/backend/inference/test_constraints.py measures the same constraints on the raw take.
"""

import bpy
import numpy as np
import pytest

from support import armatures, directed, played
from support.blender import api, get_action_frames, get_fcurves, set_frame
from support.directed import compute_acceleration_ratio, evaluate_joints, get_keys

pytestmark = pytest.mark.usefixtures("text_encoder")

TAKE_FRAMES = range(1, 151)
MAX_ACCELERATION_RATIO = 2.5  # at a splice, over the take's 90th percentile


@pytest.fixture(params=["text", "dance", "gesture"])
def generate(request, write_song):
    """A function that generates about 5 s for a rig, with each generator in turn."""
    if request.param == "text":
        return lambda rig, **options: api.generate_text(rig, "walks", seconds=5, **options)
    if request.param == "dance":
        song_path = write_song(5)
        return lambda rig, **options: api.generate_dance(rig, song_path, **options)
    speech_path = request.getfixturevalue("sentence_path")
    return lambda rig, **options: api.generate_gesture(rig, speech_path, **options)


def create_transformed_mannequin(rotation_mode="QUATERNION"):
    rig = armatures.create_bare_mannequin()
    rig.location = (2, 1, 0)
    rig.rotation_euler.z = 1.1
    rig.scale = (0.8, 0.8, 0.8)
    for bone in rig.pose.bones:
        bone.rotation_mode = rotation_mode
    return rig


def test_key_poses_are_matched_and_other_frames_are_regenerated(generate):
    rig = create_transformed_mannequin()
    generate(rig)
    key_frames = [1, 40, 90]
    directed.reduce_to_key_poses(rig, key_frames)
    before = evaluate_joints(rig, range(1, 91))
    generate(rig, seed=1, keep_poses=True)
    after = evaluate_joints(rig, range(1, 91))
    key_indices = np.array(key_frames) - 1
    assert after[key_indices] == pytest.approx(before[key_indices], abs=1e-3)
    assert np.abs(after - before).max() > 0.05
    assert compute_acceleration_ratio(after, [39]) < MAX_ACCELERATION_RATIO


@pytest.mark.smoke
def test_in_betweens_preserve_rigify_key_poses_and_root_keys():
    rig, _ = armatures.create_rigify_rig()
    torso, hand, root = (rig.pose.bones[name] for name in ("torso", "hand_ik.L", "root"))
    key_poses = {1: (0, 0, 0), 45: (-0.25, -0.3, -0.8), 90: (0, -0.1, -1.6)}
    for frame, (torso_z, hand_y, root_y) in key_poses.items():
        torso.location.z = torso_z
        hand.location = (-0.15, hand_y, 0)
        root.location.y = root_y
        root.rotation_quaternion = (1, 0, 0, 0.1 * root_y)
        for bone in (torso, hand, root):
            bone.keyframe_insert("location", frame=frame)
        root.keyframe_insert("rotation_quaternion", frame=frame)
    set_frame(1)
    before, keys = evaluate_joints(rig, key_poses), get_keys(rig)
    bpy.ops.mambo.generate_text(seconds=3, keep_poses=True)
    assert evaluate_joints(rig, key_poses) == pytest.approx(before, abs=2e-3)
    root_channel = ('pose.bones["root"].location', 1)
    assert np.array_equal(get_keys(rig)[root_channel], keys[root_channel])
    # Feet that slid with the root would measure 50 cm/s.
    assert played.metrics.compute_foot_skate(played.evaluate_joint_track(rig)) < 15


@pytest.mark.smoke
def test_only_selected_keys_of_a_baked_action_are_key_poses():
    rig = armatures.create_bare_mannequin()
    api.generate_text(rig, "dances", seconds=3)
    with pytest.raises(api.MamboError, match="Select only the keys to keep"):
        api.generate_text(rig, "dances", seconds=3, keep_poses=True)
    directed.select_keys(rig, [50])
    before = evaluate_joints(rig, [15, 50])
    for seed in (1, 2):  # the keys stay selected for the second run
        api.generate_text(rig, "dances", seconds=3, seed=seed, keep_poses=True)
        unselected_change, selected_change = np.abs(evaluate_joints(rig, [15, 50]) - before)
        assert selected_change.max() < 1e-3
        assert unselected_change.max() > 0.05


def assert_keys_equal_outside(expected_keys, actual_keys, first_frame, last_frame):
    def select_outside(keys):
        return keys[(keys[:, 0] < first_frame) | (keys[:, 0] > last_frame)]

    for channel, keys in expected_keys.items():
        assert np.array_equal(select_outside(keys), select_outside(actual_keys[channel])), channel


def test_redo_preserves_every_key_outside_the_range(generate):
    rig = create_transformed_mannequin()
    (first_action,) = generate(rig)
    keys, before = get_keys(rig), evaluate_joints(rig, TAKE_FRAMES)
    scene = bpy.context.scene
    scene.use_preview_range = True
    scene.frame_preview_start = 40
    scene.frame_preview_end = 110
    generate(rig, seed=1, redo=True)
    after = evaluate_joints(rig, TAKE_FRAMES)
    assert_keys_equal_outside(keys, get_keys(rig), 40, 110)
    assert np.abs(after - before)[np.r_[:40, 109:150]].max() < 1e-4
    assert np.abs(after - before).max() > 0.08
    assert compute_acceleration_ratio(after, [39, 109]) < MAX_ACCELERATION_RATIO
    assert first_action.use_fake_user
    assert first_action != rig.animation_data.action


@pytest.mark.smoke
@pytest.mark.parametrize(
    "rotation_mode, options",
    [("ZXY", {}), ("AXIS_ANGLE", {"travel": "root"}), ("XYZ", {"reduce_cm": 1})],
)
def test_redone_range_has_no_flips_at_subframes(rotation_mode, options):
    rig = create_transformed_mannequin(rotation_mode)
    api.generate_text(rig, "spins around, then spins around", seconds=6, **options)
    before = evaluate_joints(rig, [30, 49, 131, 170])
    api.generate_text(rig, "waves", redo=(50, 130), **options)
    assert evaluate_joints(rig, [30, 49, 131, 170]) == pytest.approx(before, abs=0.01)
    subframe_positions = evaluate_joints(rig, np.arange(45, 135, 0.5))
    assert np.linalg.norm(np.diff(subframe_positions, axis=0), axis=-1).max() < 0.2


@pytest.mark.parametrize(
    "parts, redone_joints",
    [
        ("left_arm", played.get_joint_indices("left_upper_arm", "left_forearm", "left_hand")),
        ("upper_body", range(played.LEG_JOINTS.start)),
    ],
)
def test_only_the_chosen_parts_are_redone(generate, parts, redone_joints):
    rig = armatures.create_bare_mannequin()
    api.generate_text(rig, "walks in a circle", seconds=5)
    before = evaluate_joints(rig, TAKE_FRAMES)
    generate(rig, seed=1, parts=parts)
    changes = np.abs(evaluate_joints(rig, TAKE_FRAMES) - before).max((0, 2))
    assert changes[played.WRISTS][0] > 0.02
    assert np.delete(changes, redone_joints).max() < 1e-5


@pytest.mark.smoke
def test_take_is_extended_from_its_last_pose():
    rig = create_transformed_mannequin()
    api.generate_text(rig, "walks", seconds=3)
    keys = get_keys(rig)
    api.generate_text(rig, "walks", seconds=3, extend=True)
    assert get_action_frames(rig) == range(1, 180)
    assert_keys_equal_outside(keys, get_keys(rig), 90, 180)
    positions = evaluate_joints(rig, get_action_frames(rig))
    assert compute_acceleration_ratio(positions, [89]) < 2
    hips = positions[[0, 89, -1], played.metrics.HIPS].mean(1)
    travel, added_travel = np.diff(hips, axis=0)
    assert travel @ added_travel > 0.7 * np.linalg.norm(travel) * np.linalg.norm(added_travel)


def test_path_is_followed_to_its_end(generate):
    rig = create_transformed_mannequin()
    curve = directed.create_curve([(0, 0), (0.5, -1.5), (2.5, -2.5)])
    curve.location.x = 1
    curve.data.bevel_depth = 0.3
    bpy.context.view_layer.update()
    generate(rig, path=curve)
    distances, end_distance = directed.compute_path_distances(rig, get_action_frames(rig), curve)
    assert max(distances.max(), end_distance) < 0.1
    assert played.metrics.compute_foot_skate(played.evaluate_joint_track(rig)) < 6


def test_character_faces_the_target(generate):
    rig = create_transformed_mannequin()
    target = bpy.data.objects.new("Target", None)
    bpy.context.scene.collection.objects.link(target)
    target.location = -12, 9, 1
    generate(rig, face="Target")
    positions = evaluate_joints(rig, get_action_frames(rig))[..., :2] @ [1, 1j]
    hips = positions[:, played.metrics.HIPS]
    left, right = (positions[:, played.metrics.SHOULDERS] + hips).T
    facing = (left - right) * -1j
    bearing = complex(*target.location.xy) - hips.mean(1)
    assert np.median(np.abs(np.angle(facing / bearing))) < 0.45


def test_loop_is_continuous_at_its_seam(generate):
    rig = create_transformed_mannequin()
    generate(rig, loop=True)
    seam_error, acceleration_ratio, _ = directed.measure_loop(rig, get_action_frames(rig))
    assert seam_error < 0.001
    assert acceleration_ratio < MAX_ACCELERATION_RATIO


@pytest.mark.smoke
def test_loop_travels_at_its_speed_and_marks_its_footfalls():
    rig = create_transformed_mannequin()
    (action,) = api.generate_text(rig, "walks", seconds=61 / 30, loop=True, speed=1, travel="root")
    _, _, travel = directed.measure_loop(rig, get_action_frames(rig))
    assert np.linalg.norm(travel) == pytest.approx(2, abs=0.01)
    footfalls = [marker.name for marker in action.pose_markers]
    assert 3 <= len(footfalls) <= 6
    assert set(footfalls) == {"left foot", "right foot"}
    api.generate_text(rig, "walks", seconds=2, loop=True, travel="in_place")
    _, _, travel = directed.measure_loop(rig, get_action_frames(rig))
    assert np.abs(travel).max() < 0.001


def test_dance_loop_is_a_whole_number_of_bars(write_song):
    rig = armatures.create_bare_mannequin()
    api.generate_dance(rig, write_song(7.5, bpm=120), loop=True)
    frames_per_bar = 60
    period = len(get_action_frames(rig)) - 1
    assert period % frames_per_bar == 0
    assert period >= 2 * frames_per_bar


def test_freeze_marker_stops_the_dancer(write_song, scene):
    rig = armatures.create_bare_mannequin()
    scene.timeline_markers.new("Pose: freeze 1.5", frame=61)
    api.generate_dance(rig, write_song(6))
    speeds = played.evaluate_joint_track(rig).speeds.mean(1)
    assert speeds[66:100].mean() < 0.1 * speeds[:50].mean()


@pytest.mark.parametrize(
    "options, message",
    [
        ({"redo": True}, "preview range"),
        ({"keep_poses": True}, "no keys"),
        ({"path": "Nowhere"}, "no object named"),
        ({"path": "Mannequin"}, "not a curve"),
        ({"loop": True, "extend": True}, "separate take"),
        ({"takes": 99}, "1 to 16"),
    ],
)
def test_invalid_directing_option_changes_nothing(options, message):
    rig = armatures.create_bare_mannequin()
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.mambo.generate_text(prompt="walks", **options)
    assert not (bpy.data.actions or get_fcurves(rig))


def test_take_through_key_poses_is_continuous_with_the_keys_on_each_side():
    rig = armatures.create_bare_mannequin()
    api.generate_text(rig, "walks", seconds=6)
    directed.select_keys(rig, [90])
    set_frame(50)
    keys = get_keys(rig)
    api.generate_text(rig, "walks", seconds=3, seed=1, keep_poses=True)
    assert_keys_equal_outside(keys, get_keys(rig), 50, 139)
    assert (
        compute_acceleration_ratio(evaluate_joints(rig, get_action_frames(rig)), [49, 89, 138])
        < MAX_ACCELERATION_RATIO
    )
