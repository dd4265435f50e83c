"""Written actions can be edited, layered, saved and exported, and other animation is preserved."""

import bpy
import numpy as np
import pytest

from support import armatures, played
from support.armatures import add_bone, create_bare_mannequin, edit_bones
from support.blender import (
    ADD_ON_MODULE,
    api,
    create_scene,
    evaluate_bone_heads,
    evaluate_bone_matrices,
    get_action_frames,
    select_objects,
    set_frame,
)
from support.directed import get_keys

pytestmark = pytest.mark.smoke

UPPER_EXTREMITIES = ["head", "hand.L", "hand.R"]
LOWER_EXTREMITIES = ["foot.L", "toe.R"]
EXTREMITIES = UPPER_EXTREMITIES + LOWER_EXTREMITIES
WALK_LAST_FRAME = 91
WALK_DISTANCE = 2.1  # metres, towards -Y


def insert_keys(bone, data_path, values_by_frame):
    for frame, value in values_by_frame.items():
        setattr(bone, data_path, value)
        bone.keyframe_insert(data_path, frame=frame)


def assign_action(rig, action):
    rig.animation_data.action = action
    if bpy.app.version >= (4, 4):
        rig.animation_data.action_slot = action.slots[0]


def get_final_distance(rig):
    return -evaluate_bone_heads(rig, ["hips"], [WALK_LAST_FRAME])[0, 0, 1]


def test_previous_action_is_kept_and_its_other_keys_still_play(write_walk):
    rig = create_bare_mannequin()
    with edit_bones(rig) as bones:
        add_bone(bones, "jaw", "head", (0, -0.02, 1.6), (0, -0.1, 1.56))
    jaw, thigh = rig.pose.bones["jaw"], rig.pose.bones["thigh.L"]
    for bone in (jaw, thigh):
        bone.rotation_mode = "XYZ"
        insert_keys(bone, "rotation_euler", {1: (0, 0, 0), 21: (0.5, 0, 0)})
    previous_action = rig.animation_data.action
    previous_keys = get_keys(rig)
    path = write_walk()
    api.apply_motion(rig, path)
    played.assert_follows(rig, path)
    set_frame(21)
    assert jaw.rotation_euler.x == pytest.approx(0.5)
    assign_action(rig, previous_action)
    np.testing.assert_equal(get_keys(rig), previous_keys)
    set_frame(21)
    assert thigh.rotation_euler.x == pytest.approx(0.5)


def test_flat_hand_is_relaxed_and_posed_fingers_are_unchanged(write_walk):
    rig = create_bare_mannequin()
    curl = (0.8, -0.6, 0, 0)
    posed_fingers = list(rig.pose.bones["hand.R"].children_recursive)
    for bone in posed_fingers:
        bone.rotation_quaternion = curl
    api.apply_motion(rig, write_walk())
    hand, fingertip = evaluate_bone_matrices(rig, ["hand.L", "middle_3.L"], [30])[0]
    palm_normal = -hand[:3, 2]
    assert 0.3 < palm_normal @ fingertip[:3, 1] < 0.95
    assert all(bone.rotation_quaternion[:] == pytest.approx(curl) for bone in posed_fingers)


def test_every_take_plays_after_reopening_without_the_add_on(write_walk, tmp_path):
    rig = create_bare_mannequin()
    for speed in (30, 50):
        api.apply_motion(rig, write_walk(speed=speed))
    api.apply_motion(rig, write_walk(speed=70), nla=True)
    assert rig.animation_data.action is None
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "takes.blend"))
    bpy.ops.preferences.addon_disable(module=ADD_ON_MODULE)
    distances = []
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "takes.blend"))
        rig = bpy.data.objects["Mannequin"]
        for nla_track in reversed(rig.animation_data.nla_tracks):
            distances.append(get_final_distance(rig))
            nla_track.mute = True
    finally:
        bpy.ops.preferences.addon_enable(module=ADD_ON_MODULE)
    assign_action(rig, bpy.data.actions["take"])
    distances.append(get_final_distance(rig))
    assert distances == pytest.approx([2.1, 1.5, 0.9], abs=0.03)


def test_travel_is_keyed_on_the_root_on_the_hips_or_not_at_all(write_walk):
    rig = create_bare_mannequin()
    roots, bodies = {}, {}
    for travel in ("root", "hips", "in_place"):
        api.apply_motion(rig, write_walk(), travel=travel)
        positions = evaluate_bone_heads(rig, ["root", "hips", *EXTREMITIES], [WALK_LAST_FRAME])[0]
        roots[travel] = positions[0, 1]
        bodies[travel] = positions[1:]
    assert roots == pytest.approx({"root": -WALK_DISTANCE, "hips": 0, "in_place": 0}, abs=0.02)
    assert bodies["root"] == pytest.approx(bodies["hips"], abs=1e-4)
    travel_offset = np.array([0, WALK_DISTANCE, 0])
    assert bodies["in_place"] == pytest.approx(bodies["hips"] + travel_offset, abs=0.02)


def test_upper_body_take_preserves_the_legs_of_the_previous_take(write_walk):
    rig = create_bare_mannequin()
    api.apply_motion(rig, write_walk())
    feet = evaluate_bone_heads(rig, LOWER_EXTREMITIES, get_action_frames(rig))
    hand_heights = evaluate_bone_heads(rig, ["hand.L"], get_action_frames(rig))[..., 2]
    api.apply_motion(rig, write_walk(speed=0, arms=-30), upper_body=True)
    assert evaluate_bone_heads(rig, LOWER_EXTREMITIES, get_action_frames(rig)) == pytest.approx(
        feet, abs=1e-5
    )
    assert (
        evaluate_bone_heads(rig, ["hand.L"], get_action_frames(rig))[..., 2] > hand_heights + 0.3
    ).all()


@pytest.mark.parametrize("rotation_mode", ["QUATERNION", "XYZ"])
def test_reduced_keys_stay_within_the_requested_error(write_walk, rotation_mode):
    rig = create_bare_mannequin()
    for bone in rig.pose.bones:
        bone.rotation_mode = rotation_mode
    key_counts, positions = [], []
    for reduce_cm in (0, 1):
        api.apply_motion(rig, write_walk(seconds=5, spin=90), reduce_cm=reduce_cm)
        key_counts.append(sum(len(keys) for keys in get_keys(rig).values()))
        positions.append(
            evaluate_bone_heads(rig, list(api.bone_map(rig).values()), get_action_frames(rig))
        )
    assert key_counts[0] > 4 * key_counts[1]
    assert np.linalg.norm(positions[0] - positions[1], axis=-1).max() < 0.01


@pytest.mark.parametrize("suffix", [".fbx", ".glb"])
def test_take_is_preserved_by_export_and_import(write_walk, tmp_path, suffix):
    rig = api.add_mannequin()
    api.apply_motion(rig, write_walk(seconds=1), travel="root", reduce_cm=0.5)
    expected = evaluate_bone_heads(rig, EXTREMITIES, get_action_frames(rig))
    path = tmp_path / f"character{suffix}"
    if suffix == ".fbx":
        bpy.ops.export_scene.fbx(filepath=str(path), bake_anim_simplify_factor=0)
    else:
        bpy.ops.export_scene.gltf(filepath=str(path))
    create_scene()
    rig = armatures.import_character(path)
    assert evaluate_bone_heads(rig, EXTREMITIES, get_action_frames(rig)) == pytest.approx(
        expected, abs=0.002
    )


def test_take_starts_at_the_current_frame_at_the_scene_frame_rate(write_walk):
    scene = create_scene(fps=60)
    scene.frame_current = 200
    bpy.ops.mambo.apply_motion(filepath=str(write_walk(seconds=2)))
    assert get_action_frames(bpy.context.object) == range(200, 322)
    assert (scene.frame_start, scene.frame_end, scene.render.fps) == (1, 321, 60)


def test_selected_armatures_and_those_of_selected_meshes_are_keyed(write_walk):
    first_rig, second_rig, unselected_rig = (api.add_mannequin() for _ in range(3))
    select_objects(first_rig.children[0], second_rig)
    path = write_walk()
    bpy.ops.mambo.apply_motion(filepath=str(path))
    for rig in (first_rig, second_rig):
        played.assert_follows(rig, path)
    assert unselected_rig.animation_data is None
