"""A rig that cannot be animated is rejected with its cause, or corrected in the bone map."""

import bpy
import pytest

from support import played
from support.armatures import add_bone, create_bare_mannequin, create_empty_rig, edit_bones
from support.blender import api, select_objects
from support.conventions import build_rig

pytestmark = pytest.mark.smoke


def get_error_message(path, **options):
    """The error that Apply Motion reports, having added no action."""
    action_count = len(bpy.data.actions)
    with pytest.raises(RuntimeError) as caught:
        bpy.ops.mambo.apply_motion(filepath=str(path), **options)
    assert "Traceback" not in str(caught.value)
    assert len(bpy.data.actions) == action_count
    return str(caught.value)


def test_quadruped_rig_is_rejected(write_walk):
    select_objects(build_rig("quadruped")[0])
    assert "quadruped. It is not a humanoid: found no pair of arms" in get_error_message(
        write_walk()
    )


def test_bird_rig_is_rejected_and_no_other_selected_rig_is_keyed(write_walk):
    humanoid = create_bare_mannequin()
    select_objects(humanoid, build_rig("bird")[0])
    assert "bird. It is not a humanoid: found no pair of arms" in get_error_message(write_walk())
    assert humanoid.animation_data is None


def test_mesh_without_armature_and_armature_without_bones_are_rejected(write_walk):
    bpy.ops.mesh.primitive_cube_add()
    assert "Cube has no armature" in get_error_message(write_walk())
    select_objects(create_empty_rig())
    assert "no bones" in get_error_message(write_walk())


def test_linked_rig_requires_a_library_override(write_walk, tmp_path):
    rig = create_bare_mannequin()
    library_path = str(tmp_path / "library.blend")
    bpy.data.libraries.write(library_path, {rig})
    bpy.data.objects.remove(rig)
    with bpy.data.libraries.load(library_path, link=True) as (_, loaded):
        loaded.objects = ["Mannequin"]
    (linked_rig,) = loaded.objects
    bpy.context.scene.collection.objects.link(linked_rig)
    select_objects(linked_rig)
    assert "library override" in get_error_message(write_walk())
    rig = linked_rig.override_hierarchy_create(
        bpy.context.scene, bpy.context.view_layer, do_fully_editable=True
    )
    path = write_walk()
    api.apply_motion(rig, path)
    played.assert_follows(rig, path)


def test_root_travel_does_not_replace_the_keys_of_an_object_without_a_root_bone(write_walk):
    with edit_bones(rig := create_bare_mannequin()) as bones:
        bones.remove(bones["root"])
    rig.keyframe_insert("location", frame=1)
    assert "no root bone" in get_error_message(write_walk(), travel="root")


def test_truncated_bvh_file_adds_no_mannequin(write_walk):
    path = write_walk()
    path.write_text(path.read_text()[:-40])
    assert "take.bvh, line" in get_error_message(path)
    assert not bpy.data.objects


def test_bone_map_correction_is_saved_with_the_armature_until_reset(write_walk, tmp_path):
    rig = create_bare_mannequin()
    with edit_bones(rig) as bones:
        add_bone(bones, "skull", "head", (0, 0, 1.6), (0, 0, 1.7))
    bpy.ops.mambo.find_bone_map()
    assert rig.mambo_bone_map["head"].bone == "head"
    rig.mambo_bone_map["head"].bone = "skull"
    api.correct_bone(rig, "left_toe", "")
    bpy.ops.mambo.find_bone_map()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "rig.blend"))
    rig = bpy.context.object
    assert api.bone_map(rig)["head"] == "skull"
    assert "left_toe" not in api.bone_map(rig)
    bpy.ops.mambo.find_bone_map(forget=True)
    assert api.bone_map(rig)["head"] == "head"
