"""Reads the keys, range, path and facing target that the directing options refer to."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..backend.arrays import Array
from ..backend.constraints.motion_constraints import CONTEXT_SECONDS, MotionConstraints
from ..backend.constraints.options import DirectionOptions
from ..backend.errors import MamboError
from ..backend.motion import quaternions as quat
from ..backend.rigging.anatomy import Anatomy
from ..backend.rigging.control_search import resolve_controls
from ..backend.rigging.options import KeyingOptions
from . import key_span, keyframes, layers, strips
from .geometry import get_scene_object
from .pin_targets import sample_points
from .playback import CharacterSpace

PATH_SAMPLE_COUNT = 2000
PATH_RESOLUTION = 32  # segments between two control points
MIN_PATH_EXTENT = 0.05  # metres on a standard body
TARGET_SAMPLE_COUNT = 200
BAKED_KEY_COUNT = 10  # a run of this many keys, at most two frames apart, marks a baked action


def get_frame_range(
    armature: Object | None, direction: DirectionOptions
) -> tuple[int, int | None] | None:
    """The scene frames to generate, or None if the source decides them. An extension has no end."""
    scene: Any = bpy.context.scene
    if not isinstance(direction.redo, bool):
        return round(direction.redo[0]), round(direction.redo[1])
    if scene.use_preview_range and direction.replaces_range:
        return scene.frame_preview_start, scene.frame_preview_end
    if direction.redo:
        raise MamboError("Set a preview range to redo: press P in the timeline.")
    if armature and (direction.replaces_range or direction.extend):
        first_frame, last_frame = key_span.get_keyed_range(armature)
        return (last_frame, None) if direction.extend else (first_frame, last_frame)
    return None


def read_scene_constraints(
    constraints: MotionConstraints,
    armature: Object,
    anatomy: Anatomy,
    direction: DirectionOptions,
    keying: KeyingOptions,
    origin_frame: int,
) -> MotionConstraints:
    """Adds poses, a path and a target to `constraints`, whose frames count from `origin_frame`."""
    first_frame = origin_frame + constraints.first_frame
    last_frame = None if constraints.last_frame is None else origin_frame + constraints.last_frame
    space = CharacterSpace(armature, anatomy, first_frame)
    if direction.splices:
        fixed_frames = _find_fixed_frames(armature, anatomy, direction, first_frame, last_frame)
        pose_frames = fixed_frames
        if direction.parts != "all" and last_frame is not None:
            pose_frames = np.union1d(fixed_frames, np.arange(first_frame, last_frame + 1))
        constraints = replace(
            constraints,
            poses=space.sample_poses(pose_frames) if len(pose_frames) else None,
            pose_frames=pose_frames - origin_frame,
            keyframes=fixed_frames - origin_frame,
            parts=direction.parts,
            anchored=keying.travel != "in_place",
        )
    if direction.path:
        path = space.to_floor_positions(sample_curve(get_scene_object(direction.path)))
        if np.abs(path - path[0]).max() < MIN_PATH_EXTENT:
            raise MamboError(f"The curve {direction.path} has no horizontal extent.")
        constraints = replace(constraints, path=path)
    if direction.face:
        end_frame = max(bpy.context.scene.frame_end, last_frame or first_frame)
        frames, points = _sample_target(get_scene_object(direction.face), first_frame, end_frame)
        target = space.to_floor_positions(points)
        constraints = replace(constraints, target=target, target_frames=frames - origin_frame)
    return constraints


def _sample_target(target: Any, first_frame: int, last_frame: int) -> tuple[Array, Array]:
    """Frames in the range, and the target's world position at each."""
    frames = np.unique(np.linspace(first_frame, last_frame, TARGET_SAMPLE_COUNT).round())
    return frames, sample_points(target, frames, lambda obj: obj.matrix_world.translation)


def _find_fixed_frames(
    armature: Object,
    anatomy: Anatomy,
    direction: DirectionOptions,
    first_frame: int,
    last_frame: int | None,
) -> Array:
    """The key poses, and the context frames on each side of the range that the take must match."""
    first_key, last_key = key_span.get_animated_range(armature, first_frame, last_frame)
    context_frames = round(CONTEXT_SECONDS * strips.get_frame_rate(bpy.context.scene))
    frames: list[int] = []
    if direction.extend or first_key < first_frame:
        context_start = min(max(first_frame - context_frames, first_key), first_frame - 1)
        frames += range(int(context_start), first_frame + 1)
    if last_frame is not None and last_key > last_frame:
        frames += range(last_frame, int(min(last_frame + context_frames, last_key)) + 1)
    if direction.keep_poses:
        end_frame = np.inf if last_frame is None else last_frame
        frames += _find_key_poses(armature, anatomy, first_frame, end_frame).tolist()
    return np.unique(np.array(frames, int))


def _find_key_poses(
    armature: Any, anatomy: Anatomy, first_frame: float, last_frame: float
) -> Array:
    """The frames at which the top layer keys the body's controls or the object."""
    controls = resolve_controls(anatomy)
    pose_bones = armature.pose.bones
    owner_paths = {""}
    for control in (*controls.bindings, *controls.poles):
        ancestors = anatomy.rig.get_root_path(control)
        owner_paths |= {pose_bones[i].path_from_id() for i in ancestors if i < len(pose_bones)}
    keyed_frames: set[float] = set()
    selected_frames: set[float] = set()
    top_layer = layers.read_layers(armature)[-1]
    for curve in top_layer.curves:
        if curve.data_path.rpartition(".")[0] in owner_paths:
            frames = top_layer.to_scene_frames(keyframes.read_key_frames(curve))
            is_selected = keyframes.read_key_attribute(curve, "select_control_point", bool)[:, 0]
            is_in_range = (frames >= first_frame) & (frames <= last_frame)
            keyed_frames.update(frames[is_in_range].round().tolist())
            selected_frames.update(frames[is_in_range & is_selected].round().tolist())
    if not keyed_frames:
        raise MamboError("It has no keys to keep within the take.")
    frames = np.array(sorted(keyed_frames), int)
    run_lengths = frames[BAKED_KEY_COUNT:] - frames[:-BAKED_KEY_COUNT]
    if not (run_lengths <= 2 * BAKED_KEY_COUNT).any():
        return frames
    if len(selected_frames) in (0, len(keyed_frames)):
        raise MamboError("Its action is baked. Select only the keys to keep, in the dope sheet.")
    return np.array(sorted(selected_frames), int)


def sample_curve(obj: Any) -> Array:
    """(PATH_SAMPLE_COUNT, 3): evenly spaced world positions on a curve's first spline."""
    if obj.type != "CURVE":
        raise MamboError(f"{obj.name} is not a curve.")
    obj.update_from_editmode()
    # A temporary copy has no modifiers, and its bevel and extrusion can be removed.
    temporary = bpy.data.objects.new("Path", obj.data.copy())
    curve: Any = temporary.data
    try:
        curve.dimensions, curve.bevel_mode, curve.resolution_u = "3D", "ROUND", PATH_RESOLUTION
        curve.bevel_depth = curve.extrude = curve.offset = 0
        for spline in list(curve.splines)[1:]:
            curve.splines.remove(spline)
        mesh = temporary.to_mesh()
        points = [(obj.matrix_world @ vertex.co)[:] for vertex in (mesh.vertices if mesh else ())]
        if any(spline.use_cyclic_u for spline in curve.splines):
            points += points[:1]
    finally:
        bpy.data.objects.remove(temporary)
        bpy.data.curves.remove(curve)
    polyline = np.array(points or [(0, 0, 0)], float)
    distances = np.r_[0, np.cumsum(quat.norm(np.diff(polyline[:, :2], axis=0)))]
    sample_distances = np.linspace(0, distances[-1], PATH_SAMPLE_COUNT)
    return np.column_stack([np.interp(sample_distances, distances, axis) for axis in polyline.T])
