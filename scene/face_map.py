"""Finds a character's face, with the corrections that the armature object stores."""

from dataclasses import dataclass
from typing import Any

import bpy

from ..backend.errors import MamboError
from ..backend.face.roles import BONE_ROLES, FACE_ROLES
from ..backend.face.shape_names import match_shape_names
from ..backend.rigging.anatomy import Anatomy, find_anatomy
from ..backend.rigging.face_bones import find_face_bones
from . import characters
from .rigs import RigReader


@dataclass(frozen=True, kw_only=True)
class FaceMap:
    shapes: dict[Any, dict[str, Any]]  # for each mesh's Key, its shape key by role
    bones: dict[str, int]  # the index in the rig, by role

    @property
    def shape_roles(self) -> list[str]:
        return list(dict.fromkeys(role for shapes in self.shapes.values() for role in shapes))


def _list_keys(armature: Any) -> list[Any]:
    """The relative shape keys of the meshes that the armature deforms or carries."""
    children = set(armature.children_recursive)
    objects: Any = bpy.context.scene.objects
    keys = [
        obj.data.shape_keys
        for obj in objects
        if obj.type == "MESH" and (obj in children or obj.find_armature() == armature)
    ]
    return [key for key in dict.fromkeys(keys) if key and key.use_relative]


def list_targets(armature: Any, role: str) -> list[str]:
    if role in BONE_ROLES:
        return [bone.name for bone in armature.pose.bones]
    names = (shape.name for key in _list_keys(armature) for shape in key.key_blocks[1:])
    return list(dict.fromkeys(names))


def _list_driven_paths(owner: Any) -> list[str]:
    drivers = owner.animation_data.drivers if owner.animation_data else ()
    return [driver.data_path for driver in drivers if not driver.mute]


def read_face_map(armature: Any, anatomy: Anatomy) -> FaceMap:
    """What a driver moves is left out, since keys have no effect on it."""
    corrections = {row.name: row.target for row in armature.mambo_face_map if row.corrected}
    shapes = {}
    for key in _list_keys(armature):
        driven_paths = _list_driven_paths(key)
        free = {
            shape.name: shape
            for shape in key.key_blocks[1:]
            if shape.path_from_id("value") not in driven_paths
        }
        names = match_shape_names(name for name in free if name not in corrections.values())
        names |= {role: name for role, name in corrections.items() if role not in BONE_ROLES}
        if mapped := {role: free[name] for role, name in names.items() if name in free}:
            shapes[key] = mapped
    driven_bones = {path.rpartition(".")[0] for path in _list_driven_paths(armature)}
    bones = {
        role: anatomy.rig.index[name]
        for role, name in (find_face_bones(anatomy) | corrections).items()
        if role in BONE_ROLES
        and name in anatomy.rig.index
        and armature.pose.bones[name].path_from_id() not in driven_bones
    }
    return FaceMap(shapes=shapes, bones=bones)


def find_face_names(armature: Any) -> dict[str, str]:
    """The name of the shape key or the bone for each role that the face has."""
    with characters.prefix_errors(armature):
        anatomy = find_anatomy(RigReader(armature, bpy.context.scene.frame_current).rig)
    face = read_face_map(armature, anatomy)
    names = {role: anatomy.rig.bones[index].name for role, index in face.bones.items()}
    for shapes in reversed(face.shapes.values()):
        names |= {role: shape.name for role, shape in shapes.items()}
    return {role: names[role] for role in FACE_ROLES if role in names}


def populate_face_map(armature: Any, forget_corrections: bool) -> None:
    for role in FACE_ROLES:
        row = _get_or_add_row(armature, role)
        row.corrected = row.corrected and not forget_corrections
    names = find_face_names(armature)
    for row in armature.mambo_face_map:
        if not row.corrected:
            row.target = names.get(row.name, "")
            row.corrected = False


def set_face_correction(armature: Any, role: str, target: str) -> None:
    """An empty `target` leaves the role unmapped."""
    if role not in FACE_ROLES:
        raise MamboError(
            f"A face has no role {role!r}. Roles are named like jawOpen, viseme_aa and jawBone."
        )
    if target and target not in list_targets(armature, role):
        kind = "bone" if role in BONE_ROLES else "shape key"
        raise MamboError(f"{armature.name} has no {kind} named {target!r}.")
    _get_or_add_row(armature, role).target = target


def _get_or_add_row(armature: Any, role: str) -> Any:
    if role not in armature.mambo_face_map:
        armature.mambo_face_map.add().name = role
    return armature.mambo_face_map[role]
