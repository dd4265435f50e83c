"""Reads an armature, its animation and its meshes into plain data."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix, Quaternion

from ..backend.arrays import Array
from ..backend.motion import quaternions as quat
from ..backend.rigging.rig import (
    COPY_CONSTRAINTS,
    DRIVER,
    TRACK_CONSTRAINTS,
    Basis,
    Bone,
    BoneConstraint,
    Rig,
)
from ..backend.rigging.tracks import ROTATION_CHANNELS, get_rotation_channel, to_rotations
from . import layers, rig_constraints
from .evaluation import ChannelSamples, extract_rotations, read_pose_matrices
from .rig_constraints import PARENT_KINDS, POSITION_KINDS, SCALE_KINDS, find_parent_target
from .rig_evaluator import ArmatureEvaluator

TRANSFORM_CHANNELS = ("location", *ROTATION_CHANNELS, "scale")
MAX_SKIN_POINTS = 6000


def _to_array(value: Any) -> Array:
    """Since Blender 5.0, a vector or a matrix converts to single precision by default."""
    return np.array(value, float)


def _index_curves(obj: Object) -> dict[tuple[str, int], Any]:
    curves = layers.list_playing_curves(obj)
    return {(curve.data_path, curve.array_index): curve for curve in curves}


class RigReader:
    """Builds `rig` from an armature at `frame`.

    `owners` has the Blender data of each of `rig.bones`: a pose bone, or a constraint's target.
    """

    def __init__(self, armature: Any, frame: float) -> None:
        self.armature, self.frame = armature, frame
        self.owners: list[Any] = list(armature.pose.bones)
        self._evaluated: Any = armature.evaluated_get(bpy.context.evaluated_depsgraph_get())
        self._bone_indices = {bone.name: index for index, bone in enumerate(self.owners)}
        self._curves = {armature: _index_curves(armature)}
        self._stack_samples: dict[tuple[Object, bytes], ChannelSamples] = {}
        self._has_strips = {armature: layers.has_strips(armature)}
        self._keyed_paths = {path.rpartition(".")[0] for path, _ in self._curves[armature]}
        self._drivers = rig_constraints.index_drivers(armature)
        self._indices_by_path = {b.path_from_id(): index for index, b in enumerate(self.owners)}
        # Evaluated constraints have the influence that their drivers set.
        self._constraints = [
            [constraint for constraint in bone.constraints if constraint.is_valid]
            for bone in self._evaluated.pose.bones
        ]
        parents = [self._bone_indices[b.parent.name] if b.parent else -1 for b in self.owners]
        for index in range(len(parents)):
            if parents[index] < 0:
                self._resolve_constraint_parent(parents, index)
        evaluated_rotations = extract_rotations(read_pose_matrices(self._evaluated))
        bones = list(map(self._read_bone, range(len(parents)), parents, evaluated_rotations))
        bones += [_create_object_bone(target) for target in self.owners[len(bones) :]]
        from_world = _to_array(self._evaluated.matrix_world.inverted_safe())[:3, :3]
        units_per_metre = float(np.cbrt(abs(np.linalg.det(from_world))))
        units_per_metre /= bpy.context.scene.unit_settings.scale_length
        self.rig = Rig(
            bones=tuple(bones),
            up=quat.normalize(from_world[:, 2]),
            front=quat.normalize(-from_world[:, 1]),
            units_per_metre=units_per_metre,
            corrections={row.name: row.bone for row in armature.mambo_bone_map if row.corrected},
            evaluator=ArmatureEvaluator(armature),
        )

    def add_own_object(self) -> None:
        """Adds the armature object to `rig.bones`, so that it can be keyed."""
        bones = (*self.rig.bones, _create_object_bone(self.armature))
        self.rig = replace(self.rig, bones=bones, own_object=len(self.owners))
        self.owners.append(self.armature)

    def _find_own_bone(self, obj: Any, bone_name: str) -> int:
        """The index of a target that is one of this armature's bones, or else -1."""
        is_own = obj and obj.original == self.armature
        return self._bone_indices.get(bone_name, -1) if is_own else -1

    def _resolve_constraint_parent(self, parents: list[int], index: int) -> None:
        """Sets `parents[index]` to the target of an Armature or a Child Of constraint."""
        if target := find_parent_target(self._constraints[index], PARENT_KINDS):
            parent = ancestor = self._find_own_bone(*target)
            while ancestor not in (-1, index):
                ancestor = parents[ancestor]
            is_cycle = ancestor == index
            parents[index] = -1 if is_cycle else parent

    def _resolve_target(self, obj: Any, bone_name: str) -> int:
        """The target's index in `owners`, or -1 if it cannot be keyed."""
        obj = obj and obj.original
        if obj == self.armature:
            return self._bone_indices.get(bone_name, -1)
        if not obj or obj.type != "EMPTY" or obj.library or obj.parent_type != "OBJECT":
            return -1
        if obj not in self.owners:
            self.owners.append(obj)
            self._curves[obj] = _index_curves(obj)
            self._has_strips[obj] = layers.has_strips(obj)
        return self.owners.index(obj)

    def _read_constraints(self, index: int) -> tuple[BoneConstraint, ...]:
        constraints = []
        for constraint in self._constraints[index]:
            if constraint.type not in ("IK", *COPY_CONSTRAINTS, *TRACK_CONSTRAINTS):
                continue
            target = self._resolve_target(constraint.target, constraint.subtarget)
            if target < 0:
                continue
            settings: dict[str, Any] = {}
            if constraint.type == "IK":
                settings = {
                    "pole": self._resolve_target(constraint.pole_target, constraint.pole_subtarget),
                    "pole_angle": constraint.pole_angle,
                    "chain": constraint.chain_count,
                    "use_tail": constraint.use_tail,
                }
            influence = 0 if constraint.mute else constraint.influence
            constraints.append(BoneConstraint(constraint.type, target, influence, **settings))
        return tuple(constraints)

    def _read_inputs(self, index: int) -> tuple[frozenset[str], tuple[int, ...]]:
        """`Bone.constraint_kinds` and `Bone.inputs`."""
        constraints = [item for item in self._constraints[index] if item.type not in SCALE_KINDS]
        kinds = {constraint.type for constraint in constraints}
        inputs = {
            self._find_own_bone(*target)
            for constraint in constraints
            for target in rig_constraints.list_targets(constraint)
        }
        path = self.owners[index].path_from_id()
        for curve in self._drivers.get(path, ()):
            if curve.data_path.startswith((f"{path}.location", f"{path}.rotation")):
                kinds.add(DRIVER)
                for target in rig_constraints.list_driver_targets(curve):
                    owner_path = rig_constraints.get_owner_path(target.data_path)
                    inputs.add(self._indices_by_path.get(owner_path, -1))
                    inputs.add(self._find_own_bone(target.id, target.bone_target))
        return frozenset(kinds), tuple(sorted(inputs - {-1}))

    def _read_bone(self, index: int, parent: int, evaluated_rotation: Array) -> Bone:
        pose_bone, constraints = self.owners[index], self._constraints[index]
        bone = pose_bone.bone
        rest_rotation = bone.matrix_local.to_quaternion()
        basis = self.sample_basis(index, np.array([self.frame]))
        kinds, inputs = self._read_inputs(index)
        target = find_parent_target(constraints, PARENT_KINDS + POSITION_KINDS)
        carrier = self._find_own_bone(*target) if target else -1
        return Bone(
            bone.name,
            parent,
            _to_array(bone.head_local),
            _to_array(bone.tail_local),
            quat.normalize(_to_array(rest_rotation)),
            Basis(basis.location[0], basis.rotation[0]),
            _to_array(Quaternion(evaluated_rotation.tolist()) @ rest_rotation.inverted()),
            mode=pose_bone.rotation_mode,
            scale=sum(pose_bone.scale) / 3,
            keyed=pose_bone.path_from_id() in self._keyed_paths,
            connected=bone.use_connect,
            deforms=bone.use_deform,
            inherits_rotation=bone.use_inherit_rotation,
            local_location=bone.use_local_location,
            hinge=rig_constraints.find_ik_hinge(pose_bone),
            fk_hinge=rig_constraints.find_fk_hinge(pose_bone, constraints),
            constraints=self._read_constraints(index),
            constraint_kinds=kinds,
            inputs=inputs,
            carrier=carrier if carrier >= 0 else parent,
            has_shape=bool(pose_bone.custom_shape),
            is_locked=all(pose_bone.lock_location) and all(pose_bone.lock_rotation),
        )

    def to_owner_space(self, index: int, basis: Basis) -> Basis:
        """Converts an object's `basis` from armature space to its parent's. A bone's is as is."""
        owner = self.owners[index]
        if not isinstance(owner, Object):
            return basis
        parent_matrix = Matrix()
        if owner.parent:
            parent_matrix = owner.parent.matrix_world @ owner.matrix_parent_inverse
        matrix = parent_matrix.inverted_safe() @ self._evaluated.matrix_world
        if owner == self.armature:  # as it is at `frame`, which may not be the current one
            location, rotation = self.sample_basis(index, np.array([self.frame]))
            matrix = Matrix.LocRotScale(
                location[0].tolist(), Quaternion(rotation[0].tolist()), owner.scale[:]
            )
        location = basis.location @ _to_array(matrix.to_3x3()).T + _to_array(matrix.translation)
        return Basis(location, quat.multiply(_to_array(matrix.to_quaternion()), basis.rotation))

    def sample_basis(self, index: int, frames: Array) -> Basis:
        """A bone's location and rotation at scene `frames`, under the existing animation."""
        mode = self.owners[index].rotation_mode
        values = self.sample_channel(index, get_rotation_channel(mode), frames)
        return Basis(self.sample_channel(index, "location", frames), to_rotations(values, mode))

    def sample_channel(self, index: int, channel: str, frames: Array) -> Array:
        """(frames, components): one channel at scene `frames`, under the existing animation."""
        owner = self.owners[index]
        if self._has_strips[owner.id_data]:
            key = owner.id_data, frames.astype(float).tobytes()
            if key not in self._stack_samples:
                self._stack_samples[key] = ChannelSamples(owner.id_data, TRANSFORM_CHANNELS, frames)
            return self._stack_samples[key].get_values(owner, channel)
        values = np.tile(_to_array(getattr(owner, channel)), (len(frames), 1))
        for component in range(values.shape[1]):
            if curve := self._curves[owner.id_data].get((owner.path_from_id(channel), component)):
                values[:, component] = [curve.evaluate(frame) for frame in frames.tolist()]
        return values

    def _get_parent_bone(self, obj: Any) -> Any:
        """The bone that carries `obj` as a rigid part, such as a helmet, or else None."""
        if obj.parent != self.armature or obj.parent_type != "BONE" or obj.find_armature():
            return None
        return self.armature.pose.bones.get(obj.parent_bone)

    def sample_skin(self, hand_bones: set[str]) -> dict[str, Array]:
        """Mesh vertices at rest, in armature space, by the bone that has the largest weight.

        A mesh that is parented to one of `hand_bones` is a prop, and is left out.
        """
        meshes: list[Any] = [
            obj
            for obj in bpy.context.scene.objects
            if obj.type == "MESH"
            and not obj.hide_render
            and (obj.find_armature() == self.armature or self._get_parent_bone(obj))
        ]
        stride = sum(len(mesh.data.vertices) for mesh in meshes) // MAX_SKIN_POINTS + 1
        points_by_bone: dict[str, list[Any]] = {}
        for mesh in meshes:
            matrix = self.armature.matrix_world.inverted_safe() @ mesh.matrix_world
            if bone := self._get_parent_bone(mesh):
                matrix = bone.bone.matrix_local @ bone.matrix.inverted_safe() @ matrix
                if bone.name not in hand_bones:
                    vertices = mesh.data.vertices
                    indices = range(0, len(vertices), len(vertices) // MAX_SKIN_POINTS + 1)
                    points = [(matrix @ vertices[index].co)[:] for index in indices]
                    points_by_bone.setdefault(bone.name, []).extend(points)
                continue
            bone_names = {
                group.index: group.name
                for group in mesh.vertex_groups
                if group.name in self._bone_indices
            }
            for vertex_index in range(0, len(mesh.data.vertices), stride):
                vertex = mesh.data.vertices[vertex_index]
                weights = [
                    (element.weight, bone_names[element.group])
                    for element in vertex.groups
                    if element.group in bone_names
                ]
                if weights:
                    points_by_bone.setdefault(max(weights)[1], []).append((matrix @ vertex.co)[:])
        return {name: np.array(points) for name, points in points_by_bone.items() if points}


def _create_object_bone(obj: Object) -> Bone:
    origin, identity = np.zeros(3), quat.IDENTITY
    basis, mode = Basis(origin, identity), obj.rotation_mode
    return Bone(
        obj.name, -1, origin, quat.Y, identity, basis, identity, mode, keyed=True, is_object=True
    )
