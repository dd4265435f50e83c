"""Creates armatures: bone by bone, from JSON, with Rigify, and by importing character files."""

import json
import shutil
from contextlib import contextmanager
from functools import cache

import bpy
from mathutils import Matrix

from .blender import TEMPORARY_DIRECTORY, api, select_objects

# The bone that starts at each joint.
JOINT_BONES = {
    "shoulder": "upper_arm",
    "elbow": "forearm",
    "wrist": "hand",
    "hip": "thigh",
    "knee": "shin",
    "ankle": "foot",
}


@contextmanager
def edit_bones(rig):
    select_objects(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    yield rig.data.edit_bones
    bpy.ops.object.mode_set(mode="OBJECT")


def create_empty_rig(name="Rig"):
    rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(rig)
    return rig


def add_bone(bones, name, parent, head, tail, deform=True):
    bone = bones.new(name)
    bone.head = head
    bone.tail = tail
    bone.parent = bones[parent] if parent else None
    bone.use_deform = deform
    return bone


def add_ik(rig, bone, target, chain_count):
    ik = rig.pose.bones[bone].constraints.new("IK")
    ik.target = rig
    ik.subtarget = target
    ik.chain_count = chain_count
    return ik


def create_bare_mannequin():
    """The mannequin's armature without its mesh, which makes frames faster to evaluate."""
    rig = api.add_mannequin()
    bpy.data.objects.remove(rig.children[0])
    return rig


def load_json_rig(path):
    """Returns the rig, and the expected bone name for each role that the file labels."""
    description = json.loads(path.read_text("utf-8"))
    rig = create_empty_rig(path.stem)
    rig.matrix_world = Matrix(description["matrix_world"])
    with edit_bones(rig) as bones:
        for row in description["bones"]:
            bone = add_bone(
                bones, row["name"], row["parent"], (0, 0, 0), (0, row["length"], 0), row["deform"]
            )
            bone.matrix = Matrix([*row["matrix"], (0, 0, 0, 1)])
            bone.use_connect = row["connect"]
    for row in description["bones"]:
        rig.pose.bones[row["name"]].rotation_mode = row["rotation_mode"]
    for ik in description["ik"]:
        add_ik(rig, ik["bone"], ik["target"], ik["chain"])
    names = {}
    for landmark, bone in (description.get("landmarks") or {}).items():
        side, _, part = landmark.partition("_")
        if part:
            side_name = "left" if side == "l" else "right"
            names[f"{side_name}_{JOINT_BONES[part]}"] = bone
        else:
            names[landmark] = bone
    return rig, names


def import_character(path):
    """Imports an FBX or binary glTF file (.glb or .vrm), and returns its armature."""
    existing_objects = set(bpy.data.objects)
    if path.suffix == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path))
    else:
        bpy.ops.import_scene.gltf(
            filepath=shutil.copy(path, str(TEMPORARY_DIRECTORY / "character.glb"))
        )
    rig = next(obj for obj in set(bpy.data.objects) - existing_objects if obj.type == "ARMATURE")
    select_objects(rig)
    return rig


@cache
def _generate_rigify_library(metarig):
    if "rigify" not in bpy.context.preferences.addons:
        bpy.ops.preferences.addon_enable(module="rigify")
    existing_objects = set(bpy.data.objects)
    getattr(bpy.ops.object, f"armature_{metarig}_metarig_add")()
    bpy.ops.pose.rigify_generate()
    path = TEMPORARY_DIRECTORY / f"{metarig}.blend"
    rig = bpy.context.object
    rig.name = "Rigify"
    rig.data.rigify_target_rig = None
    bpy.data.libraries.write(str(path), {rig})
    bpy.data.batch_remove(set(bpy.data.objects) - existing_objects)
    return path


def create_rigify_rig(metarig="basic_human"):
    """A generated rig without its metarig, and the deform bone for each measured role."""
    with bpy.data.libraries.load(str(_generate_rigify_library(metarig))) as (_, loaded):
        loaded.objects = ["Rigify"]
    rig = loaded.objects[0]
    bpy.context.scene.collection.objects.link(rig)
    select_objects(rig)
    parts = (*JOINT_BONES.values(), "toe")
    names = {
        f"{side}_{part}": f"DEF-{part}.{suffix}"
        for side, suffix in (("left", "L"), ("right", "R"))
        for part in parts
    }
    return rig, names | {"head": "DEF-spine.006"}
