"""Poses a temporary copy of an armature, so that its controls can be found by their effect."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..backend.arrays import Array
from ..backend.rigging.rig import REST_BASIS, Basis, EvaluatePoses
from ..backend.rigging.tracks import get_rotation_channel, to_channel_values
from . import versions
from .evaluation import isolate_object, read_pose_matrices
from .keyframes import Keys, fill_curve
from .rig_constraints import index_drivers, list_driver_targets, list_targets

# Muted in the copy, where they would hide the effect of a small probe.
CONTROL_LIMIT_KINDS = ("LIMIT_ROTATION", "LIMIT_LOCATION")
RANGE_LIMIT_KINDS = ("LIMIT_DISTANCE", "FLOOR")
SETTING_TYPES = ("BOOLEAN", "INT", "FLOAT", "ENUM")
VOLATILE_SETTINGS = ("error_location", "error_rotation", "show_expanded", "active")


class ArmatureEvaluator:
    """The `RigEvaluator` of an armature object. Indices beyond its bones are ignored."""

    def __init__(self, armature: Any) -> None:
        self._armature = armature

    def _list_pose_bones(self, bones: Collection[int]) -> list[Any]:
        return [bone for index, bone in enumerate(self._armature.pose.bones) if index in bones]

    def compute_fingerprint(self, bones: Collection[int]) -> Hashable:
        settings = []
        names_by_kind: dict[str, list[str]] = {}
        for bone in self._list_pose_bones(bones):
            for constraint in bone.constraints:
                if constraint.type not in names_by_kind:
                    names_by_kind[constraint.type] = _list_setting_names(constraint)
                settings += [getattr(constraint, name) for name in names_by_kind[constraint.type]]
                if constraint.type == "CHILD_OF":
                    settings.append(constraint.inverse_matrix.copy().freeze())
        settings += [self._armature.path_resolve(path) for path in self.list_switches(bones)]
        return tuple(settings)

    def list_switches(self, bones: Collection[int]) -> list[str]:
        drivers = index_drivers(self._armature)
        paths = {
            target.data_path: None
            for bone in self._list_pose_bones(bones)
            for curve in drivers.get(bone.path_from_id(), ())
            if curve.data_path.endswith((".influence", ".mute", ".enabled"))
            for target in list_driver_targets(curve)
            if target.id == self._armature and target.data_path
        }
        switches = []
        for path in paths:
            with suppress(ValueError):  # the driver reads a property that does not exist
                if isinstance(self._armature.path_resolve(path), int | float):
                    switches.append(path)
        return switches

    @contextmanager
    def open_copy(self, controls: Collection[int]) -> Iterator[EvaluatePoses]:
        copy = self._armature.copy()  # references to the armature itself are remapped to the copy
        try:
            _neutralize_copy(copy, controls)
            with isolate_object(copy) as evaluate_frame:
                yield partial(self._evaluate_poses, copy, evaluate_frame)
        finally:
            bpy.data.objects.remove(copy)

    def _evaluate_poses(
        self,
        copy: Any,
        evaluate_frame: Callable[[float], Any],
        bases: dict[int, Basis],
        switches: Sequence[Collection[str]],
        bones: list[int],
    ) -> Array:
        """Plays the poses as an action. Setting them instead would copy the whole rig each time."""
        frames, pose_bones = np.arange(len(switches)), list(copy.pose.bones)
        channels = {}
        for index, basis in bases.items():
            bone, mode = pose_bones[index], pose_bones[index].rotation_mode
            location, rotation = (
                np.vstack([np.broadcast_to(values, (len(frames), len(rest))), rest])
                for values, rest in zip(basis, REST_BASIS, strict=True)
            )
            channels[bone.path_from_id("location")] = location
            rotation_path = bone.path_from_id(get_rotation_channel(mode))
            channels[rotation_path] = to_channel_values(rotation, mode)
            channels[rotation_path][-1] = to_channel_values(rotation[-1:], mode)
        for path in set[str]().union(*switches):
            value = self._armature.path_resolve(path)
            states = [value < 0.5 if path in flipped else value for flipped in (*switches, ())]
            channels[path] = np.array(states, float)[:, None]
        action = bpy.data.actions.new("Mambo Evaluation")
        try:
            curves = versions.assign_action(copy, action)
            for path, values in channels.items():
                for component, column in enumerate(values.T):
                    keys = Keys(frames=np.arange(len(column)), values=column)
                    fill_curve(curves.new(path, index=component), keys)
            copy.update_tag()
            matrices = [
                read_pose_matrices(evaluate_frame(frame), bones) for frame in frames.tolist()
            ]
            evaluate_frame(len(frames))  # its values stay on the copy, so the last key is neutral
            return np.array(matrices)
        finally:
            bpy.data.actions.remove(action)


def _list_setting_names(constraint: Any) -> list[str]:
    return [
        item.identifier
        for item in constraint.bl_rna.properties
        if item.type in SETTING_TYPES
        and not getattr(item, "is_array", False)
        and item.identifier not in VOLATILE_SETTINGS
    ]


def _neutralize_copy(copy: Any, controls: Collection[int]) -> None:
    """Removes the animation, the pose of `controls`, and the influence of other objects."""
    if copy.animation_data:
        copy.animation_data.action, copy.animation_data.use_nla = None, False
    for index, bone in enumerate(copy.pose.bones):
        if index in controls:
            bone.matrix_basis = Matrix()
        for constraint in bone.constraints:
            is_limit = constraint.type in RANGE_LIMIT_KINDS or (
                index in controls and constraint.type in CONTROL_LIMIT_KINDS
            )
            is_external = any(
                target != copy and target.parent != copy for target, _ in list_targets(constraint)
            )
            if is_limit or is_external:
                constraint.mute = True
