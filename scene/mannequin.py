"""Builds the skinned mannequin."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Object

from ..backend.arrays import Array
from ..backend.motion import filters
from ..backend.motion import quaternions as quat
from . import mannequin_face
from .mannequin_geometry import BONES, PARTS, Part

RING_VERTEX_COUNT = 20
RING_SUBDIVISIONS = 4  # mesh rings from one of a part's rings to the next
CAP_HEIGHT = 0.3  # of a part's end, as a fraction of the radius there
WEIGHT_BLEND_FRACTION = 0.1  # of a part's length, on each side of a joint
MIN_WEIGHT = 1e-3
# In the order of the material slots.
MATERIAL_COLORS = {
    "Mambo Shell": (0.9, 0.36, 0.13, 1),
    "Mambo Joint": (0.035, 0.04, 0.055, 1),
    "Mambo Eye": (0.9, 0.9, 0.88, 1),
}
HEAD = next(part for part in PARTS if part.bones == ("head",))


def _list_sides(bone_name: str) -> list[tuple[str, Array]]:
    """The suffix and the coordinate signs of each copy of a bone: two for a left bone, else one."""
    sides = [("L", np.ones(3))]
    if bone_name.endswith(".L"):
        sides.append(("R", np.array([-1.0, 1.0, 1.0])))
    return sides


def _replace_side(bone_name: str, side: str) -> str:
    return bone_name.replace(".L", f".{side}")


def add_mannequin() -> Object:
    """Adds the mannequin at the 3D cursor as the only selected object, and returns its armature."""
    context: Any = bpy.context
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    context.view_layer.update()
    for obj in context.view_layer.objects:
        obj.select_set(False)
    armature: Any = bpy.data.objects.new("Mannequin", bpy.data.armatures.new("Mannequin"))
    body: Any = bpy.data.objects.new("Mannequin Body", bpy.data.meshes.new("Mannequin"))
    layer_collection = context.view_layer.active_layer_collection
    collection = layer_collection.collection
    if collection.library or not layer_collection.is_visible:
        collection = context.scene.collection
    collection.objects.link(armature)
    collection.objects.link(body)
    armature.location, armature.data.display_type = context.scene.cursor.location, "STICK"
    armature.select_set(True)
    context.view_layer.objects.active = armature
    _add_bones(armature)
    _add_skin(body)
    body.parent = armature
    body.modifiers.new("Armature", "ARMATURE").object = armature
    return armature


def _add_bones(armature: Any) -> None:
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    for name, (parent, head, tail) in BONES.items():
        for side, signs in _list_sides(name):
            bone = bones.new(_replace_side(name, side))
            bone.head, bone.tail = head * signs, tail * signs
            bone.parent, bone.use_deform = bones.get(_replace_side(parent, side)), bool(parent)
            bone.use_connect = bool(parent) and BONES[parent][2] == head
            is_vertical = abs(bone.vector.normalized().z) > 0.8
            bone.align_roll((0, -1, 0) if is_vertical else (0, 0, 1))
    bpy.ops.object.mode_set(mode="OBJECT")


def _compute_vertices(part: Part) -> Array:
    """(rings, RING_VERTEX_COUNT, 3). The first and the last ring have zero radius."""
    rings = np.array([(*center, width, depth) for center, width, depth in part.rings])
    axis = quat.normalize(rings[-1, :3] - rings[0, :3])
    if np.abs(axis).max() > 0.95:  # nearly a coordinate axis
        axis = np.round(axis)
    caps = rings[[0, -1]] * [1, 1, 1, 0, 0]
    caps[:, :3] += np.outer([-CAP_HEIGHT, CAP_HEIGHT] * rings[[0, -1], 3:].min(1), axis)
    rings = np.vstack([caps[0], rings, caps[1]])
    ring_indices = np.arange((len(rings) - 1) * RING_SUBDIVISIONS + 1) / RING_SUBDIVISIONS
    rings = filters.interpolate_cubic(rings, ring_indices)
    width_axis = quat.normalize(np.cross(axis, quat.Z if abs(axis[1]) > 0.9 else quat.Y))
    depth_axis = np.cross(axis, width_axis)
    angles = np.linspace(0, 2 * np.pi, RING_VERTEX_COUNT, endpoint=False)
    circle = np.array([np.outer(np.cos(angles), width_axis), np.outer(np.sin(angles), depth_axis)])
    return rings[:, None, :3] + np.einsum("rk,kav->rav", rings[:, 3:], circle)


def _compute_weights(part: Part, centers: Array) -> Array:
    """(bones, rings): the weights blend from each bone to the next around the joint."""
    axis = quat.normalize(centers[-1] - centers[0])
    blend_length = WEIGHT_BLEND_FRACTION * float(quat.norm(centers[-1] - centers[0]))
    transitions = [
        filters.smoothstep((centers - BONES[name][1]) @ axis, -blend_length, blend_length)
        for name in part.bones[1:]
    ]
    return -np.diff([np.ones(len(centers)), *transitions, np.zeros(len(centers))], axis=0)


def _add_skin(body: Any) -> None:
    points: list[Any] = []
    faces, material_indices, ring_weights = [], [], []
    for part in PARTS:
        vertices = _compute_vertices(part)
        weights = _compute_weights(part, vertices.mean(1))
        if part is HEAD:
            head_indices = slice(len(points), len(points) + vertices[..., 0].size)
        for side, signs in _list_sides(part.bones[0]):
            rings = len(points) + np.arange(vertices[..., 0].size).reshape(-1, RING_VERTEX_COUNT)
            neighbors = np.roll(rings, -1, axis=1)
            corners = [rings[:-1], neighbors[:-1], neighbors[1:], rings[1:]]
            if side == "R":  # mirroring reverses the winding order
                corners.reverse()
            quads = np.stack(corners, axis=-1).reshape(-1, 4)
            points += (vertices * signs).reshape(-1, 3).tolist()
            faces += quads.tolist()
            material_indices += [1 if part.is_joint else 0] * len(quads)
            for name, bone_weights in zip(part.bones, weights, strict=True):
                for ring, weight in zip(rings, bone_weights, strict=True):
                    ring_weights.append((_replace_side(name, side), ring, weight))
    face_parts = mannequin_face.list_face_parts(_compute_vertices(HEAD))
    face_start = len(points)
    for face_part in face_parts:
        vertices = face_part.compute_vertices({})
        grid = len(points) + np.arange(vertices[..., 0].size).reshape(vertices.shape[:2])
        quads = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=-1)
        points += vertices.reshape(-1, 3).tolist()
        faces += quads.reshape(-1, 4).tolist()
        material_indices += [face_part.material] * quads[..., 0].size
        ring_weights.append((face_part.bone, grid.ravel(), 1.0))
    body.data.from_pydata(points, [], faces)
    body.data.shade_smooth()
    for name, color in MATERIAL_COLORS.items():
        body.data.materials.append(get_or_create_material(name, color))
    body.data.polygons.foreach_set("material_index", material_indices)
    for name, ring, weight in ring_weights:
        group = body.vertex_groups.get(name) or body.vertex_groups.new(name=name)
        if weight > MIN_WEIGHT:
            group.add(ring.tolist(), weight, "REPLACE")
    body.shape_key_add(name="Basis")
    rest = np.array(points, np.float32)
    for name in mannequin_face.SHAPE_NAMES:
        shape = rest.copy()
        shape[head_indices] += mannequin_face.compute_chin_offsets(rest[head_indices], {name: 1})
        shape[face_start:] = np.vstack(
            [part.compute_vertices({name: 1}).reshape(-1, 3) for part in face_parts]
        )
        shape_key = body.shape_key_add(name=name, from_mix=False)
        shape_key.data.foreach_set("co", shape.ravel())
        shape_key.value = 0


def get_or_create_material(name: str, color: tuple[float, ...]) -> Material:
    """A material that has `color` both in the viewport and in renders."""
    if name not in bpy.data.materials:
        material: Any = bpy.data.materials.new(name)
        material.diffuse_color, material.roughness = color, 0.35
        if not material.node_tree:
            material.use_nodes = True
        shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
        shader.inputs["Base Color"].default_value = color
        shader.inputs["Roughness"].default_value = material.roughness
    return bpy.data.materials[name]
