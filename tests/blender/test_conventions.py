"""Rigs in the conventions of other tools are mapped and animated with no corrections."""

import bpy
import numpy as np
import pytest

from support import armatures, played
from support.blender import (
    api,
    create_scene,
    evaluate_bone_heads,
    evaluate_bone_matrices,
    evaluate_vertices,
    get_action_frames,
    get_fcurves,
)
from support.conventions import HUMANOIDS, add_box_skin, build_rig

# The half sizes of the bulky character's boxes, in metres.
TRUNK_HALF_SIZE = np.array([0.3, 0.26, 0.2])
HEAD_HALF_SIZE = np.array([0.42, 0.4, 0.4])
FOOT_HALF_SIZE = np.array([0.1, 0.14, 0.06])
LIMB_HALF_SIZE = 0.06


def anonymize_bones(rig, names):
    """Gives each bone a random name, and returns `names` with the new ones."""
    rng = np.random.default_rng(0)
    bones = {role: rig.data.bones[name] for role, name in names.items()}
    for bone in list(rig.data.bones):
        bone.name = f"Node_{rng.integers(10**9)}"
    return {role: bone.name for role, bone in bones.items()}


def assert_mapped(rig, expected_names):
    bone_map = api.bone_map(rig)
    assert {role: bone_map.get(role) for role in expected_names} == expected_names


def get_rest_position(rig, name):
    return np.array(rig.matrix_world @ rig.data.bones[name].head_local)


@pytest.mark.parametrize("naming", ["named", "anonymous"])
@pytest.mark.parametrize("convention", HUMANOIDS)
def test_rig_is_mapped_and_follows_the_motion(write_walk, convention, naming):
    rig, expected_names = build_rig(convention)
    if naming == "anonymous":
        expected_names = anonymize_bones(rig, expected_names)
    assert_mapped(rig, expected_names)
    path = write_walk(seconds=2, slide=0.15)
    api.apply_motion(rig, path)
    played.assert_follows(rig, path, expected_names)

    # Every bone below the hips in the hierarchy, and every mapped bone, travels with the body.
    hips = rig.data.bones[api.bone_map(rig)["hips"]]
    body_names = [bone.name for bone in hips.children_recursive] + list(expected_names.values())
    first_positions, last_positions = evaluate_bone_heads(rig, body_names, [1, 61])
    distances = (first_positions - last_positions)[:, 1]
    assert distances.min() > 0.7 * distances.max() > 0.4


@pytest.mark.smoke
def test_mmd_legs_are_keyed_on_their_ik_targets(write_walk):
    rig, expected_names = build_rig("mmd")
    path = write_walk(seconds=2, spin=40)
    api.apply_motion(rig, path)
    assert {"左足ＩＫ", "右足ＩＫ"} <= {curve.group.name for curve in get_fcurves(rig)}
    played.assert_follows(rig, path, expected_names)


@pytest.mark.smoke
@pytest.mark.parametrize(
    "convention, suffix",
    [("mixamo", ".fbx"), ("biped", ".fbx"), ("unreal", ".fbx"), ("vrm", ".glb"), ("unity", ".glb")],
)
def test_imported_character_is_mapped_and_follows_the_motion(
    write_walk, tmp_path, convention, suffix
):
    rig, expected_names = build_rig(convention)
    add_box_skin(
        rig, {bone.name: (get_rest_position(rig, bone.name), 0.015) for bone in rig.data.bones}
    )
    character_path = tmp_path / f"character{suffix}"
    if suffix == ".fbx":
        bpy.ops.export_scene.fbx(
            filepath=str(character_path), primary_bone_axis="X", secondary_bone_axis="-Y"
        )
    else:
        bpy.ops.export_scene.gltf(filepath=str(character_path))
    create_scene()
    rig = armatures.import_character(character_path)
    assert_mapped(rig, expected_names)
    path = write_walk(seconds=2, slide=0.15)
    api.apply_motion(rig, path)
    played.assert_follows(rig, path, expected_names)
    (skin,) = rig.children
    distances = (evaluate_vertices(skin, 1) - evaluate_vertices(skin, 61))[:, 1]
    assert np.median(distances) == pytest.approx(1.4, abs=0.25)


def build_bulky_character():
    rig, names = build_rig("bulky")
    boxes = {
        "hips": (get_rest_position(rig, "spine"), TRUNK_HALF_SIZE),
        "chest": (get_rest_position(rig, "chest"), TRUNK_HALF_SIZE),
        "head": (get_rest_position(rig, "head") + HEAD_HALF_SIZE * [0, 0, 1], HEAD_HALF_SIZE),
    }
    for role, name in names.items():
        position = get_rest_position(rig, name)
        if role.endswith("foot"):
            boxes[name] = (position - FOOT_HALF_SIZE * [0, 0.4, 1], FOOT_HALF_SIZE)
        elif role != "head":
            boxes[name] = (position, LIMB_HALF_SIZE)
    return rig, add_box_skin(rig, boxes)


def test_bulky_character_walks_on_the_floor_with_its_hands_outside_its_trunk(write_walk):
    rig, skin = build_bulky_character()
    trunk_center = get_rest_position(rig, "spine")
    hips_rest = np.array(rig.data.bones["hips"].matrix_local)
    clearances = {}
    for contacts in (False, True):
        api.apply_motion(rig, write_walk(arms=95, slide=0.15), contacts=contacts)
        hips, wrist = evaluate_bone_matrices(
            rig, ["hips", "wrist.l"], get_action_frames(rig)
        ).swapaxes(0, 1)
        offsets = (hips_rest @ np.linalg.inv(hips) @ wrist)[:, :3, 3] - trunk_center
        # 1 is the surface of the ellipsoid that is inscribed in the trunk's box.
        clearances[contacts] = np.linalg.norm(offsets / TRUNK_HALF_SIZE, axis=1).min()
    assert clearances[False] < 1 < clearances[True]
    assert (
        played.metrics.compute_foot_skate(played.evaluate_joint_track(rig)) < played.MAX_FOOT_SKATE
    )
    lowest_heights = [
        evaluate_vertices(skin, frame)[:, 2].min() for frame in get_action_frames(rig)[::3]
    ]
    assert np.abs(lowest_heights).max() < 0.02
