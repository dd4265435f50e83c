"""Converts a face's performance into tracks for its shape keys and bones. It changes no data."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..backend.arrays import Array
from ..backend.face.performance import FacePerformance
from ..backend.face.roles import BLINK, EXPRESSION_CONTROLS, WHOLE_FACE_ROLES, split_role
from ..backend.face.shapes import compute_shape_values
from ..backend.rigging.anatomy import Anatomy
from ..backend.rigging.face_bones import compute_face_bases
from ..backend.rigging.rig import REST_BASIS
from ..backend.rigging.tracks import ChannelTrack, create_tracks
from . import blending, keyframes, layers, provenance
from .actions import OwnedTrack
from .continuation import list_motion_paths
from .face_map import FaceMap

VALUE_DECIMALS = 3
REST_TOLERANCE = 1e-4  # of a bone's channel
LOCATION_TOLERANCE = 1e-5  # metres on a standard body


def _list_key_values(curve: Any) -> Array:
    return keyframes.read_key_attribute(curve, "co", np.float32, 2)[:, 1]


def _is_at_rest(curve: Any) -> bool:
    default = blending.DEFAULT_VALUES[curve.data_path.rpartition(".")[2]][curve.array_index]
    is_constant = np.abs(_list_key_values(curve) - default).max(initial=0) < REST_TOLERANCE
    return bool(is_constant) and not layers.is_procedural(curve)


def explain_locked_face(armature: Any, face: FaceMap) -> str:
    """Why the face must be left alone, or an empty string."""
    for key, shapes in face.shapes.items():
        if provenance.list_user_curves(key, {s.path_from_id("value") for s in shapes.values()}):
            return "it has keys of your own"
        if key.library or (
            key.user.override_library and key.user.override_library.is_system_override
        ):
            return "its mesh is linked from another file"
        if key.animation_data and key.animation_data.use_tweak_mode:
            return "one of its NLA strips is being tweaked"
        owners = {obj.find_armature() for obj in bpy.context.scene.objects if obj.data == key.user}
        if len(owners - {None}) > 1:
            return "it shares its mesh with another character"
    bones = [armature.pose.bones[index] for index in face.bones.values()]
    # Keying a whole character also keys its face's bones, at rest.
    curves = provenance.list_user_curves(armature, set().union(*map(list_motion_paths, bones)))
    return "" if all(map(_is_at_rest, curves)) else "it has keys of your own"


def _create_sparse_track(values: Array) -> ChannelTrack:
    """It has no key between two equal values."""
    values = values.round(VALUE_DECIMALS)
    changes = np.diff(values) != 0
    frames = np.flatnonzero(np.r_[True, changes] | np.r_[changes, True])
    return ChannelTrack(0, "value", frames, values[frames, None])


def create_shape_tracks(
    performance: FacePerformance, face: FaceMap, eye_angles: Array | None, *, resets_others: bool
) -> dict[Any, list[OwnedTrack]]:
    """The tracks of each Key. With `resets_others`, what only an earlier take moved is at rest."""
    values_by_role = compute_shape_values(performance, face.shape_roles, eye_angles)
    tracks: dict[Any, list[OwnedTrack]] = {}
    for key, shapes in face.shapes.items():
        curves = {curve.data_path: curve for curve in layers.list_playing_curves(key)}
        values_by_shape: dict[Any, Array] = {}
        for role, shape in shapes.items():
            curve, control = curves.get(shape.path_from_id("value")), split_role(role)[0]
            is_posed = not curve and shape.value != 0
            if is_posed and control in (*EXPRESSION_CONTROLS, *WHOLE_FACE_ROLES):
                continue
            if role not in values_by_role and not (curve and resets_others):
                continue
            values = values_by_role.get(role, np.zeros(len(performance.blinks)))
            if control == BLINK:  # a character may be heavy-lidded at rest
                values = np.maximum(values, _list_key_values(curve).min() if curve else shape.value)
            values_by_shape[shape] = np.maximum(values_by_shape.get(shape, values), values)
        if values_by_shape:
            tracks[key] = [(s, _create_sparse_track(v)) for s, v in values_by_shape.items()]
    return tracks


def create_bone_tracks(
    performance: FacePerformance, face: FaceMap, anatomy: Anatomy, *, resets_others: bool
) -> list[ChannelTrack]:
    """With a key at every frame on which the bone moves."""
    bones, frames = anatomy.rig.bones, np.arange(len(performance.blinks))
    bases = {
        index: REST_BASIS for index in face.bones.values() if resets_others and bones[index].keyed
    }
    bases |= compute_face_bases(performance, anatomy, face.bones, face.shape_roles)
    tolerance = LOCATION_TOLERANCE * anatomy.body.size
    return [
        replace(
            track,
            frames=frames,
            values=np.resize(track.values, (len(frames), track.values.shape[1])),
        )
        for index, basis in bases.items()
        for track in create_tracks(index, bones[index], basis, tolerance)
    ]
