"""Apply Motion reads FBX, glTF and VRMA files, and other armatures' actions."""

import json

import bpy
import numpy as np
import pytest

from support import played
from support.armatures import create_bare_mannequin, create_rigify_rig
from support.blender import api, create_scene, evaluate_bone_matrices, select_objects

DATA_COLLECTIONS = (
    "scenes",
    "objects",
    "meshes",
    "armatures",
    "materials",
    "shape_keys",
    "actions",
)


def export_walk(walk_path, path):
    api.apply_motion(api.add_mannequin(), walk_path)
    if path.suffix == ".fbx":
        bpy.ops.export_scene.fbx(filepath=str(path), bake_anim_use_nla_strips=False)
    else:
        file_format = "GLTF_SEPARATE" if path.suffix == ".gltf" else "GLB"
        bpy.ops.export_scene.gltf(filepath=str(path), export_format=file_format)
    return path


@pytest.mark.parametrize("suffix", [".fbx", ".glb", ".gltf"])
def test_file_plays_at_the_scenes_rate_and_leaves_nothing_behind(write_walk, tmp_path, suffix):
    walk_path = write_walk(seconds=2, spin=40)
    path = export_walk(walk_path, tmp_path / f"歌 take{suffix}")
    scene, rig = create_scene(fps=60), create_bare_mannequin()
    counts = [len(getattr(bpy.data, name)) for name in DATA_COLLECTIONS]
    (action,) = api.apply_motion(rig, path)
    counts[-1] += 1
    assert [len(getattr(bpy.data, name)) for name in DATA_COLLECTIONS] == counts
    assert (bpy.context.scene, scene.render.fps, bpy.context.object) == (scene, 60, rig)
    assert action.frame_range[1] == pytest.approx(121, abs=1)
    actual = played.evaluate_joint_track(rig, range(1, 122, 2))
    source = played.align_heading(actual, played.load_bvh_track(walk_path))
    assert played.compute_mean_bone_angle(actual, source, played.ARMS) < 4
    assert played.compute_mean_bone_angle(actual, source, played.LEGS) < 8


def test_vrm_animation_has_nodes_but_no_skin(write_walk, tmp_path):
    walk_path = write_walk(seconds=2)
    path = export_walk(walk_path, tmp_path / "take.gltf")
    document = json.loads(path.read_text("utf-8"))
    del document["skins"], document["meshes"]
    for index, node in enumerate(document["nodes"]):
        node["name"] = f"J_{index}"
    (path := path.with_suffix(".vrma")).write_text(json.dumps(document), "utf-8")
    create_scene()
    api.apply_motion(rig := create_bare_mannequin(), path)
    played.assert_follows(rig, walk_path)


@pytest.mark.parametrize("form", ["armature", "action", "operator"])
def test_control_rigs_action_is_copied_with_its_twist(write_walk, form):
    source, rig, reference = (
        create_rigify_rig()[0],
        create_bare_mannequin(),
        create_bare_mannequin(),
    )
    path = write_walk(seconds=2, wrist=40)
    action, _ = api.apply_motion([source, reference], path)
    if form == "operator":
        select_objects(source, rig)
        bpy.ops.mambo.copy_motion()
    else:
        api.apply_motion(rig, source if form == "armature" else action)
    assert source.animation_data.action == action
    played.assert_follows(rig, path)
    actual, expected = (
        evaluate_bone_matrices(obj, ["chest", "hand.L"], [1, 30])[..., :3, :3]
        for obj in (rig, reference)
    )
    assert np.abs(actual - expected).max() < 0.2


@pytest.mark.parametrize("suffix", [".fbx", ".glb"])
def test_truncated_file_is_refused_by_name(write_walk, tmp_path, suffix):
    path = export_walk(write_walk(seconds=1), tmp_path / f"broken{suffix}")
    path.write_bytes(path.read_bytes()[:3000])
    create_scene()
    with pytest.raises(api.MamboError, match=f"broken{suffix}"):
        api.apply_motion(None, path)
    assert (len(bpy.data.objects), len(bpy.data.scenes)) == (0, 1)
