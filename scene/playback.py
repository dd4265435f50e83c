"""Samples a character as Blender evaluates it, in the coordinates that its takes use."""

from collections.abc import Generator
from contextlib import closing
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ..backend.arrays import Array
from ..backend.motion import filters
from ..backend.motion import quaternions as quat
from ..backend.motion.humanoid import SIDES
from ..backend.motion.poses import Poses
from ..backend.rigging.anatomy import Anatomy
from ..backend.rigging.control_goals import find_root_bone
from ..backend.rigging.control_search import resolve_controls
from ..backend.rigging.solver import BoneState
from . import layers, strips
from .evaluation import extract_rotations, read_pose_matrices


def evaluate_frames(frames: Array) -> Generator[Any, None, None]:
    """Yields the dependency graph at each frame, and then restores the current frame."""
    scene: Any = bpy.context.scene
    current_frame, current_subframe = scene.frame_current, scene.frame_subframe
    depsgraph = bpy.context.evaluated_depsgraph_get()
    try:
        for frame in frames.tolist():
            scene.frame_set(int(frame // 1), subframe=frame % 1)
            yield depsgraph
    finally:
        scene.frame_set(current_frame, subframe=current_subframe)


class CharacterSpace:
    """Armature space, transformed by the object and its root bone as they are at one frame."""

    def __init__(self, armature: Any, anatomy: Anatomy, frame: float) -> None:
        self._armature, self._anatomy = armature, anatomy
        root = find_root_bone(anatomy)
        self._root = None if root is None else armature.pose.bones[root]
        self._from_world = np.linalg.inv(self._sample_root_matrices(np.array([frame]))[0])

    def _sample_root_matrices(self, frames: Array) -> Array:
        matrices = []
        for depsgraph in evaluate_frames(frames):
            armature = self._armature.evaluated_get(depsgraph)
            matrix = armature.matrix_world.copy()
            if self._root:
                matrix @= armature.pose.bones[self._root.name].matrix
                matrix @= self._root.bone.matrix_local.inverted()
            matrices.append(matrix)
        return np.array(matrices, float)

    def _can_root_move(self) -> bool:
        prefixes: tuple[str, ...] = ("location", "rotation")
        if self._root:
            prefixes += (self._root.path_from_id(),)
        curves = layers.list_playing_curves(self._armature)
        ancestor = self._armature.parent
        while ancestor and not (ancestor.animation_data or ancestor.constraints):
            ancestor = ancestor.parent
        return bool(ancestor or self._armature.constraints) or any(
            len(curve.keyframe_points) > 1 or layers.is_procedural(curve)
            for curve in curves
            if curve.data_path.startswith(prefixes)
        )

    def sample_root_motion(self, frames: Array) -> BoneState | None:
        """The motion of the object and the root bone in this space, or None if they have none."""
        if not self._can_root_move():
            return None
        matrices = self._from_world @ self._sample_root_matrices(frames)
        return BoneState(extract_rotations(matrices), matrices[:, :3, 3])

    def to_floor_positions(self, world_points: Array) -> Array:
        """(points, 3) in world space, as the complex floor positions of `MotionConstraints`."""
        return filters.to_floor(self.to_points(world_points))

    @cached_property
    def _to_standard(self) -> Array:
        """(4, 4): from world space to Y up, in metres of a standard body."""
        body, matrix = self._anatomy.body, np.eye(4)
        matrix[:3, :3] = quat.to_matrix(quat.invert(body.facing)) / body.size
        matrix[:3, 3] = -matrix[:3, :3] @ body.floor
        return matrix @ self._from_world

    def to_points(self, world_points: Array) -> Array:
        """(..., 3) in world space, as the positions of `MotionConstraints`."""
        return world_points @ self._to_standard[:3, :3].T + self._to_standard[:3, 3]

    def to_heading(self, world_direction: Array) -> float:
        return float(np.angle(filters.to_floor(self._to_standard[:3, :3] @ world_direction)))

    def to_world(self, points: Array) -> Array:
        """The inverse of `to_points`."""
        matrix = np.linalg.inv(self._to_standard)
        return points @ matrix[:3, :3].T + matrix[:3, 3]

    def sample_poses(self, frames: Array) -> Poses:
        """The evaluated body at each of `frames`."""
        body, twist_sources = self._anatomy.body, resolve_controls(self._anatomy).twist_sources
        bones = [*self._anatomy.bones, *twist_sources.values()]
        matrices = np.empty((len(frames), len(bones), 4, 4))
        world_matrices = np.empty((len(frames), 4, 4))
        with closing(evaluate_frames(frames)) as depsgraphs:
            for index, depsgraph in enumerate(depsgraphs):
                armature = self._armature.evaluated_get(depsgraph)
                matrices[index] = read_pose_matrices(armature, bones)
                world_matrices[index] = armature.matrix_world
        matrices = (self._from_world @ world_matrices)[:, None] @ matrices
        rest_rotations = np.array([self._anatomy.rig.bones[bone].rotation for bone in bones])
        inverse_facing = quat.invert(body.facing)
        rotations = quat.multiply(
            inverse_facing, quat.multiply(extract_rotations(matrices), quat.invert(rest_rotations))
        )
        hip_joints = [body.joints[f"{side}_thigh"] for side in SIDES]
        hip_positions = matrices[..., :3, 3][:, hip_joints]
        pelvis = quat.rotate(inverse_facing, hip_positions.mean(1) - body.floor)
        fps = strips.get_frame_rate(bpy.context.scene)
        joint_count, rotations = len(self._anatomy.bones), rotations.swapaxes(0, 1)
        for joint, source in zip(twist_sources, rotations[joint_count:], strict=True):
            axis = quat.normalize(body.skeleton.tips[joint])
            swing = quat.find_shortest_arc(
                quat.rotate(source, axis), quat.rotate(rotations[joint], axis)
            )
            rotations[joint] = quat.multiply(swing, source)
        return Poses(body, fps, dict(enumerate(rotations[:joint_count])), pelvis)
