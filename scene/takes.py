"""Converts a take into an armature's channel tracks. It changes no Blender data."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Object

from ..backend.arrays import Array
from ..backend.constraints.motion_constraints import MotionConstraints
from ..backend.constraints.pins import Pin
from ..backend.errors import MamboError
from ..backend.motion import filters
from ..backend.motion.edits import BLEND_SECONDS, transform_poses
from ..backend.motion.heading import compute_heading
from ..backend.motion.humanoid import LIMBS
from ..backend.motion.poses import Poses
from ..backend.postprocess.take import Take
from ..backend.rigging.anatomy import Anatomy, find_anatomy
from ..backend.rigging.control_goals import find_root_bone
from ..backend.rigging.fitting import RigFit, fit_to_rig
from ..backend.rigging.options import KeyingOptions
from ..backend.rigging.placement import Placement
from ..backend.rigging.reduction import reduce_keys
from ..backend.rigging.splicing import blend_track_to_keyframes
from ..backend.rigging.tracks import ChannelTrack, create_tracks
from ..backend.rigging.volumes import list_hand_bones
from . import characters, continuation, face_solver, key_span, layers, provenance
from .actions import OwnedTrack, WriteOptions
from .face_solver import SolvedFace
from .key_span import KeySpan
from .playback import CharacterSpace
from .provenance import TakeRange
from .rigs import RigReader
from .scene_targets import read_scene_targets, select_eyes

CONSTANT_TRACK_TOLERANCE = 1e-5  # metres on a standard body, radians, or quaternion components
MAX_START_GAP = 0.4  # metres on a standard body
ARM_LENGTH = 0.5  # metres on a standard body


def read_rig(obj: Object, frame: float, keying: KeyingOptions) -> tuple[RigReader, Anatomy]:
    """Reads the armature at `frame`. Raises MamboError if it cannot be keyed with `keying`."""
    with characters.prefix_errors(obj):
        characters.check_editable(obj)
        reader = RigReader(obj, frame)
        anatomy = find_anatomy(reader.rig)
        if not keying.upper_body and _needs_object_keys(obj, anatomy, keying):
            reader.add_own_object()
            anatomy = replace(anatomy, rig=reader.rig)
    return reader, anatomy


def _needs_object_keys(armature: Any, anatomy: Anatomy, keying: KeyingOptions) -> bool:
    """Whether the object carries this take's root motion, or carried an earlier take's."""
    paths = continuation.list_motion_paths(armature)
    is_keyed = any(curve.data_path in paths for curve in layers.list_playing_curves(armature))
    if not (keying.travel == "root" or is_keyed) or find_root_bone(anatomy) is not None:
        return False
    is_users = bool(provenance.list_user_curves(armature, paths))
    if is_users and keying.travel == "root":
        raise MamboError(
            "It has no root bone and you have keyed its object, so travel cannot be 'root'."
        )
    return not is_users


@dataclass(frozen=True, kw_only=True)
class SolvedTake:
    """One take's tracks for one armature, and what is needed to check that they play."""

    armature: Object
    take: Take
    origin_frame: float  # the scene frame of the take's frame 0
    tracks: list[OwnedTrack]
    write_options: WriteOptions
    anatomy: Anatomy
    fit: RigFit
    face: SolvedFace
    reference_frame: float  # the scene frame of the `CharacterSpace` of `fit`
    parts: str
    unblended_indices: Array  # the tracks' frames that are least affected by existing keys
    has_exact_position: bool  # at those frames, the pelvis is where `fit` has it
    key_tolerance: float  # the error that key reduction may add, in limb lengths

    @property
    def objects(self) -> list[Object]:
        """The armature, then the IK targets that are objects and so need their own actions."""
        return list(dict.fromkeys([self.armature, *(owner.id_data for owner, _ in self.tracks)]))


def solve_take(
    armature: Object,
    take: Take,
    origin_frame: float,
    keying: KeyingOptions,
    constraints: MotionConstraints,
    *,
    spliced: bool = False,
    source_id: str = "",
    look_at: str = "",
    partners: tuple[Pin, ...] = (),
    face_seed: int | None = None,
    idle: Poses | None = None,
) -> SolvedTake:
    """Computes the tracks that play `take` on `armature`.

    A take that is not `spliced` continues from the existing animation, if any precedes it, and
    replaces an earlier take that has the same first frame or the same `source_id`. Without
    `face_seed`, the face is not animated. `idle` is as in `Placement`.
    """
    if not spliced and take.start_frame < take.first_frame:  # the motion that it continues
        poses = take.poses.select_frames(slice(take.first_frame - take.start_frame, None))
        take = replace(take, poses=poses, start_frame=take.first_frame)
    take_range = TakeRange(
        first_frame=origin_frame + take.first_frame,
        last_frame=origin_frame + take.last_frame,
        source_id=source_id,
    )
    reference_frame = take.first_frame
    if take.has_position or spliced:
        reference_frame = max(constraints.first_frame, 0)
    reader, anatomy = read_rig(armature, origin_frame + reference_frame, keying)
    start = continuation.StartState(frame=reader.frame)
    replaced_takes: tuple[TakeRange, ...] = ()
    if not (spliced or keying.upper_body):
        if not keying.nla:  # a strip covers the existing takes instead
            replaced_takes = key_span.find_replaced_takes(armature, take_range)
        if not take.has_position or _begins_at_start(take, constraints):
            start = continuation.find_start_state(armature, anatomy, reader.frame, replaced_takes)
    if start.frame != reader.frame and not take.has_position:
        reader, anatomy = read_rig(armature, start.frame, keying)

    indices = np.arange(len(take.poses.pelvis))
    frames = origin_frame + take.start_frame + indices
    kept_indices = np.intersect1d(constraints.keyframes - take.start_frame, indices)
    fixed_foot_indices = np.flatnonzero(np.isin(take.start_frame + indices, take.fixed_foot_frames))
    keeps_root = keying.travel != "root" and (
        spliced or continuation.has_user_root_motion(armature, anatomy)
    )
    root_motion = None
    if keeps_root and (spliced or take.has_position):
        root_motion = CharacterSpace(armature, anatomy, reader.frame).sample_root_motion(frames)
    parts = "upper_body" if keying.upper_body else constraints.parts
    placement = Placement(
        has_position=take.has_position,
        start_position=0j if take.has_position else start.position,
        loop=constraints.loop,
        spliced=spliced,
        keeps_root=keeps_root,
        parts=constraints.parts,
        keyframe_indices=np.union1d(kept_indices, fixed_foot_indices),
        origin_index=reference_frame - take.start_frame,
        root_motion=root_motion,
        idle=idle,
        clip_turn=take.clip_turn,
        scene=read_scene_targets(
            reader, anatomy, take, origin_frame, constraints, keying, look_at, partners
        ),
    )
    if parts in ("all", "upper_body", "head"):
        if keying.animate_face and face_seed is not None:
            performance = face_solver.perform_take(armature, take, face_seed, loop=constraints.loop)
            placement = replace(placement, face=performance)
        placement = replace(placement, eyes=select_eyes(reader, anatomy, placement))
    poses = take.poses
    if start.continues and not (len(constraints.target) or take.has_position):
        # A loop's heading varies within its cycle, so its space is rotated instead.
        first_heading = 0 if constraints.loop else compute_heading(poses)[0]
        poses = transform_poses(poses, start.heading - first_heading)
    skin = reader.sample_skin(list_hand_bones(anatomy)) if keying.contacts else {}
    fit = fit_to_rig(
        poses, anatomy, keying, skin, lambda bone: reader.sample_basis(bone, frames), placement
    )

    tracks = _create_tracks(reader, anatomy, fit, spliced=spliced)
    blend_frames = BLEND_SECONDS * poses.fps
    if spliced:
        tracks = _blend_tracks(
            reader, tracks, frames[kept_indices], kept_indices, len(indices), blend_frames
        )
    elif start.continues and not constraints.loop:
        kept_indices, blend_frames = indices[:1], max(min(blend_frames, indices[-1]), 1)
        tracks = _blend_tracks(
            reader, tracks, np.array([start.frame]), kept_indices, len(indices), blend_frames
        )
        tracks = list(map(_collapse_constant_track, tracks))
    reduce_metres = 0 if spliced else keying.reduce_cm / 100
    if reduce_metres:
        tracks = reduce_keys(tracks, fit, anatomy, reduce_metres * reader.rig.units_per_metre)
    tracks.sort(key=lambda track: track.bone)
    owned_tracks = [(reader.owners[track.bone], track) for track in tracks]

    key_pose_frames: list[float] = []
    if spliced:
        span, key_pose_frames = _find_splice_span(armature, take_range, frames[kept_indices])
    else:
        span = key_span.find_new_span(
            owned_tracks, take_range, replaced_takes, loop=constraints.loop
        )
    range_indices = indices[(frames >= take_range.first_frame) & (frames <= take_range.last_frame)]
    unblended_indices = _exclude_neighborhoods(range_indices, kept_indices, blend_frames)
    write_options = WriteOptions(
        span=span,
        start_frame=float(frames[0]),
        spliced=spliced,
        loop=constraints.loop,
        as_strip=keying.nla,
        is_partial=keying.upper_body,
        key_pose_frames=tuple(key_pose_frames),
    )
    face = SolvedFace()
    if placement.face:
        face = face_solver.solve_face(
            armature, anatomy, placement.face, fit.eye_angles, write_options
        )
        owned_tracks += [(reader.owners[track.bone], track) for track in face.bone_tracks]
    return SolvedTake(
        armature=armature,
        take=take,
        origin_frame=origin_frame,
        tracks=owned_tracks,
        write_options=write_options,
        anatomy=anatomy,
        fit=fit,
        face=face,
        reference_frame=reader.frame,
        parts=parts,
        unblended_indices=unblended_indices if len(unblended_indices) else range_indices,
        has_exact_position=parts == "all" and bool(len(unblended_indices)),
        key_tolerance=reduce_metres * reader.rig.units_per_metre / (ARM_LENGTH * anatomy.body.size),
    )


def _begins_at_start(take: Take, constraints: MotionConstraints) -> bool:
    """A path, or a pin at the first frame, may begin somewhere else."""
    position = filters.to_floor(take.poses.pelvis[0]) / take.poses.body.size
    return bool(constraints.start and abs(position - constraints.start.position) < MAX_START_GAP)


def _create_tracks(
    reader: RigReader, anatomy: Anatomy, fit: RigFit, *, spliced: bool
) -> list[ChannelTrack]:
    tolerance = CONSTANT_TRACK_TOLERANCE * anatomy.body.size
    tracks = []
    for index, basis in fit.bases.items():
        bone = reader.rig.bones[index]
        is_own = not bone.is_object or index == reader.rig.own_object
        if is_own or _is_free_control(reader, anatomy, fit, index, spliced=spliced):
            tracks += create_tracks(index, bone, reader.to_owner_space(index, basis), tolerance)
    for index, values in fit.scales.items():
        tracks.append(ChannelTrack(index, "scale", np.arange(len(values)), values))
    return tracks


def _is_free_control(
    reader: RigReader, anatomy: Anatomy, fit: RigFit, index: int, *, spliced: bool
) -> bool:
    """Whether an object that a constraint targets may be keyed.

    It must control a limb, as opposed to being what the head or the trunk looks at. If the user
    has animated it, only a splice may key it, because that keeps the user's poses.
    """
    body, controls = anatomy.body, fit.controls
    is_ik_control = index in controls.targets or index in controls.poles
    if index not in controls.poles:
        limb_tops = {body.joints[limb[0]] for limb in LIMBS}
        if not limb_tops & set(body.skeleton.get_root_path(controls.bindings[index].joint)):
            return False
    obj = reader.owners[index]
    if spliced and is_ik_control:
        return True
    paths = continuation.list_motion_paths(obj)
    drivers = obj.animation_data.drivers if obj.animation_data else ()
    is_driven = any(curve.data_path in paths for curve in drivers)
    return not (is_driven or provenance.list_user_curves(obj, paths))


def _blend_tracks(
    reader: RigReader,
    tracks: list[ChannelTrack],
    existing_frames: Array,
    indices: Array,
    frame_count: int,
    blend_frames: float,
) -> list[ChannelTrack]:
    """Makes the tracks at `indices` equal to the existing animation at `existing_frames`."""
    return [
        blend_track_to_keyframes(
            track,
            reader.rig.bones[track.bone].mode,
            reader.sample_channel(track.bone, track.channel, existing_frames),
            indices,
            frame_count,
            blend_frames,
        )
        for track in tracks
    ]


def _collapse_constant_track(track: ChannelTrack) -> ChannelTrack:
    if np.ptp(track.values, axis=0).max() > CONSTANT_TRACK_TOLERANCE:
        return track
    return replace(track, frames=track.frames[:1], values=track.values[:1])


def _exclude_neighborhoods(indices: Array, centers: Array, radius: float) -> Array:
    """The `indices` that are at least `radius` from each of the sorted `centers`."""
    near_counts = np.searchsorted(centers, indices + radius) - np.searchsorted(
        centers, indices - radius, side="right"
    )
    return indices[near_counts == 0]


def _find_splice_span(
    armature: Object, take_range: TakeRange, kept_frames: Array
) -> tuple[KeySpan, list[float]]:
    """The span, and those of `kept_frames` that are key poses rather than context."""
    first_frame, last_frame = take_range.first_frame, take_range.last_frame
    span = key_span.find_splice_span(
        armature,
        take_range,
        joins_before=first_frame in kept_frames,
        joins_after=last_frame in kept_frames,
    )
    is_context = (kept_frames < first_frame) | (kept_frames > last_frame)
    if first_frame - 1 in kept_frames:
        is_context |= kept_frames == first_frame
    if last_frame + 1 in kept_frames:
        is_context |= kept_frames == last_frame
    return span, kept_frames[~is_context].tolist()
