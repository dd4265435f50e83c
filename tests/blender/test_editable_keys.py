"""Keys that can be taken further: whole poses, eased corrections and root motion."""

import bpy
import numpy as np
import pytest
from mathutils import Quaternion

from support import played
from support.armatures import create_bare_mannequin, create_rigify_rig, edit_bones
from support.blender import (
    api,
    evaluate_bone_heads,
    evaluate_bone_matrices,
    get_action_frames,
    get_fcurves,
)


@pytest.mark.parametrize("is_rigify", [False, True])
def test_reduced_keys_are_whole_poses_within_the_error(text_encoder, is_rigify):
    rig = create_rigify_rig()[0] if is_rigify else create_bare_mannequin()
    positions = []
    for reduce_cm in (0, 2):
        api.generate_text(rig, "walks forward, then waves", seconds=6, reduce_cm=reduce_cm)
        positions.append(evaluate_bone_heads(rig, list(api.bone_map(rig).values()), range(1, 181)))
    curves = [curve.keyframe_points for curve in get_fcurves(rig) if "eye" not in curve.data_path]
    (frames,) = {tuple(key.co.x for key in keys) for keys in curves if len(keys) > 1}
    assert len(frames) <= 180 / 4
    assert np.linalg.norm(positions[0] - positions[1], axis=-1).max() < 0.02


@pytest.mark.parametrize("prompt", ["", "walks forward"])
def test_corrected_hand_eases_over_the_whole_range(text_encoder, prompt):
    rig = create_bare_mannequin()
    api.generate_text(rig, "stands", seconds=5)
    original = evaluate_bone_heads(rig, ["hand.L", "hand.R"], range(1, 151))
    bpy.context.scene.frame_set(70)
    bone = rig.pose.bones["upper_arm.L"]
    bone.rotation_quaternion = Quaternion()
    bone.keyframe_insert("rotation_quaternion")
    corrected = evaluate_bone_heads(rig, ["hand.L"], [70])[0, 0]
    api.generate_text(rig, prompt, keep_poses=True, parts="left_arm", redo=(20, 130))
    result = evaluate_bone_heads(rig, ["hand.L", "hand.R"], range(1, 151))
    assert result[69, 0] == pytest.approx(corrected, abs=1e-3)
    assert result[:, 1] == pytest.approx(original[:, 1], abs=1e-4)
    lift = (result - original)[:, 0, 2] / (corrected - original[69, 0])[2]
    assert np.abs(lift[np.r_[:20, 130:150]]).max() < 1e-3
    assert lift[[44, 99]] == pytest.approx(0.35, abs=0.25)
    assert np.abs(np.diff(lift)).max() < 0.08


@pytest.mark.parametrize("has_root_bone", [True, False])
def test_root_turns_with_the_character_and_stays_on_the_ground(write_walk, has_root_bone):
    rig = create_bare_mannequin()
    rig.location.x = 2
    if not has_root_bone:
        with edit_bones(rig) as bones:
            bones.remove(bones["root"])
    path = write_walk(seconds=4, spin=90, jump=40)
    api.apply_motion(rig, path)
    expected = evaluate_bone_heads(rig, ["hips", "hand.L"], get_action_frames(rig))
    bpy.context.scene.frame_set(1)
    for travel in ("root", "root", "hips"):
        api.apply_motion(rig, path, travel=travel)
        actual = evaluate_bone_heads(rig, ["hips", "hand.L"], get_action_frames(rig))
        assert actual == pytest.approx(expected, abs=1e-3)
        if travel == "root":
            played.assert_follows(rig, path)
            bpy.context.scene.frame_set(121)
            root = (
                rig.matrix_world @ rig.pose.bones["root"].matrix
                if has_root_bone
                else rig.matrix_world
            )
            assert root.translation[:] == pytest.approx([*expected[-1, 0, :2], 0], abs=0.05)
            assert np.degrees(root.to_euler()) == pytest.approx([0, 0, 90], abs=8)
            bpy.context.scene.frame_set(1)


def test_second_take_continues_from_a_turned_root(write_walk):
    rigs = create_bare_mannequin(), create_bare_mannequin()
    for frame in (1, 62):
        bpy.context.scene.frame_set(frame)
        for rig, travel in zip(rigs, ("hips", "root"), strict=True):
            api.apply_motion(rig, write_walk(seconds=2, spin=70), travel=travel)
    expected, actual = (evaluate_bone_matrices(rig, ["hips"], range(1, 122, 5)) for rig in rigs)
    assert actual == pytest.approx(expected, abs=0.06)
