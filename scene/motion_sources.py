"""Reads existing motion: from a file, or from an action as Blender plays it on an armature."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object

from ..backend.audio.segments import check_duration
from ..backend.errors import MamboError
from ..backend.files import check_input_file
from ..backend.motion.bvh_import import load_poses
from ..backend.motion.contacts import place_on_floor
from ..backend.motion.motion_files import find_animation
from ..backend.motion.poses import Poses
from ..backend.rigging.anatomy import find_anatomy
from . import characters, strips, versions
from .playback import CharacterSpace
from .rigs import RigReader

FBX_SUFFIX = ".fbx"
# What Blender's FBX importer can add.
IMPORTED_COLLECTIONS = (
    "objects",
    "armatures",
    "meshes",
    "materials",
    "images",
    "actions",
    "cameras",
    "lights",
)


def read_source(source: Path | Object | Action, animation: str) -> tuple[str, Poses]:
    """Returns a title for the motion, and its poses at the scene's frame rate."""
    fps = strips.get_frame_rate(bpy.context.scene)
    if isinstance(source, Action):
        return source.name, sample_action(_find_action_owner(source), source)
    if isinstance(source, Object):
        (armature,) = characters.find_armatures(source)
        action = (
            bpy.data.actions.get(animation) if animation else versions.get_assignment(armature)[0]
        )
        if not action:
            raise MamboError(
                f"There is no action {animation!r}."
                if animation
                else f"{armature.name} has no active action."
            )
        return action.name, sample_action(armature, action)
    if source.suffix.lower() != FBX_SUFFIX:
        return animation or source.stem, load_poses(source, fps, animation)
    with open_fbx(source) as file:
        return animation or source.stem, file.read_poses(
            find_animation(file.names, animation, source.name), fps
        )


def _find_action_owner(action: Action) -> Any:
    """The armature that plays `action` or, failing that, the one that has most of its bones."""
    paths = {curve.data_path.rpartition(".")[0] for curve in versions.list_all_fcurves(action)}

    def score_armature(obj: Any) -> tuple[bool, int, bool]:
        count = len(paths & {bone.path_from_id() for bone in obj.pose.bones})
        return versions.get_assignment(obj)[0] == action, count, not obj.select_get()

    armatures = [obj for obj in bpy.context.scene.objects if obj.type == "ARMATURE"]
    owner = max(armatures, key=score_armature, default=None)
    if not (owner and score_armature(owner)[1]):
        raise MamboError(f"No armature in the scene has the bones that {action.name} animates.")
    return owner


def sample_action(armature: Any, action: Any, frame_step: float = 1.0) -> Poses:
    """Samples `action` with constraints. The active action and the pose are restored."""
    first_frame, last_frame = action.frame_range
    frames = np.arange(first_frame, last_frame + frame_step / 2, frame_step)
    check_duration(action.name, len(frames) / strips.get_frame_rate(bpy.context.scene))
    assignment = versions.get_assignment(armature)
    matrices = {owner: owner.matrix_basis.copy() for owner in (*armature.pose.bones, armature)}
    use_nla = not armature.animation_data or armature.animation_data.use_nla
    try:
        if assignment[0] != action:
            versions.restore_assignment(armature, (action, None))
        armature.animation_data.use_nla = False  # strips would be blended into the clip
        try:
            anatomy = find_anatomy(RigReader(armature, first_frame).rig)
        except MamboError as error:
            raise MamboError(f"Cannot read the motion of {armature.name}. {error}") from error
        return CharacterSpace(armature, anatomy, first_frame).sample_poses(frames)
    finally:
        versions.restore_assignment(armature, assignment)
        armature.animation_data.use_nla = use_nla
        for owner, matrix in matrices.items():
            if owner.matrix_basis != matrix:
                owner.matrix_basis = matrix


class FbxFile:
    """The armature and the actions of an imported file."""

    def __init__(self, path: Path, objects: list[Any], actions: list[Any], fps: float) -> None:
        armatures = [obj for obj in objects if obj.type == "ARMATURE"]
        if not armatures:
            raise MamboError(f"{path.name} has no skeleton.")
        self._armature, self._fps = max(armatures, key=lambda obj: len(obj.pose.bones)), fps
        self._actions = [
            action
            for action in actions
            if any(
                curve.data_path.startswith("pose.") for curve in versions.list_all_fcurves(action)
            )
        ]
        # Blender names an action after its object, its take and its layer, with bars between.
        self.names = [_get_take_name(action.name) for action in self._actions]

    def read_poses(self, index: int, fps: float) -> Poses:
        poses = sample_action(self._armature, self._actions[index], self._fps / fps)
        poses.fps = fps
        place_on_floor(poses)
        return poses


def _get_take_name(action_name: str) -> str:
    parts = [part for part in action_name.split("|") if "layer" not in part.casefold()]
    return (parts or [action_name])[-1]


@contextmanager
def open_fbx(path: Path) -> Iterator[FbxFile]:
    """Imports the file into a temporary scene, which is then removed with all that it added."""
    check_input_file(path)
    existing = {item for name in IMPORTED_COLLECTIONS for item in getattr(bpy.data, name)}

    def list_new(name: str) -> list[Any]:
        return [item for item in getattr(bpy.data, name) if item not in existing]

    scene: Any = bpy.data.scenes.new("Mambo Import")
    try:
        with versions.switch_scene(scene):
            try:
                bpy.ops.import_scene.fbx(filepath=str(path), use_image_search=False)
            except (RuntimeError, AttributeError) as error:
                reason = str(error).strip().splitlines()[-1]
                raise MamboError(f"Blender cannot import {path.name}. {reason}") from error
            bpy.data.batch_remove([obj for obj in list_new("objects") if obj.type == "MESH"])
            yield FbxFile(
                path, list_new("objects"), list_new("actions"), strips.get_frame_rate(scene)
            )
    finally:
        bpy.data.batch_remove(
            [scene, *(item for name in IMPORTED_COLLECTIONS for item in list_new(name))]
        )
