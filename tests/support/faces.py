"""Meshes with named shape keys, and samples of what Blender evaluates on them."""

import bpy
import numpy as np

from .blender import evaluate_bone_matrices, set_frame


def add_face_mesh(rig, shape_names, name="Face"):
    """Returns the new mesh's Key."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata([(0, 0, 1.6)], [], [])
    obj = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(obj)
    obj.parent = rig
    obj.modifiers.new("Armature", "ARMATURE").object = rig
    for shape_name in ("Basis", *shape_names):
        obj.shape_key_add(name=shape_name).value = 0
    return mesh.shape_keys


def get_key(rig):
    return next(child.data.shape_keys for child in rig.children if child.type == "MESH")


def evaluate_shapes(key, frames):
    """(frames,) values by shape name."""
    original_frame, rows = bpy.context.scene.frame_current, []
    for frame in frames:
        set_frame(frame)
        rows.append([shape.value for shape in key.key_blocks])
    set_frame(original_frame)
    return dict(zip(key.key_blocks.keys(), np.array(rows).T, strict=True))


def compute_lip_gaps(shapes):
    return shapes["jawOpen"] - shapes["mouthClose"]


def count_blinks(closures):
    return int((np.diff((closures > 0.5).astype(int)) == 1).sum())


def measure_gaze_errors(rig, partner, frames):
    """(frames,) degrees between a mannequin's left eye and the point between its partner's eyes."""
    eyes = evaluate_bone_matrices(rig, ["eye.L"], frames)[:, 0]
    targets = evaluate_bone_matrices(partner, ["eye.L", "eye.R"], frames)[..., :3, 3].mean(1)
    directions = targets - eyes[:, :3, 3]
    cosines = (directions * eyes[:, :3, 1]).sum(1) / np.linalg.norm(directions, axis=1)
    return np.degrees(np.arccos(cosines.clip(-1, 1)))
