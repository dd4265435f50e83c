"""Decides what a take does with a character's face."""

import zlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..backend.arrays import Array
from ..backend.face.performance import FacePerformance, perform_face
from ..backend.postprocess.take import Take
from ..backend.rigging.anatomy import Anatomy
from ..backend.rigging.eyes import find_eyes
from ..backend.rigging.tracks import ChannelTrack
from . import face_tracks, key_span
from .actions import OwnedTrack, WriteOptions
from .face_map import read_face_map
from .provenance import TakeRange

MIN_BLINKING_LOOP_SECONDS = 2.5  # a shorter loop would blink far too often


@dataclass(frozen=True, kw_only=True)
class ShapeKeyTake:
    tracks: list[OwnedTrack]
    write_options: WriteOptions


@dataclass(frozen=True, kw_only=True)
class SolvedFace:
    shape_keys: dict[Any, ShapeKeyTake] = field(default_factory=dict)  # by Key
    bone_tracks: list[ChannelTrack] = field(default_factory=list)
    notes: tuple[str, ...] = ()


def perform_take(armature: Any, take: Take, seed: int, *, loop: bool) -> FacePerformance:
    """At each of the take's poses. Characters that share a take blink at different times."""
    frames = take.start_frame + np.arange(len(take.poses.pelvis))
    fps = take.poses.fps
    performance = perform_face(
        take.lines, frames, fps, zlib.crc32(f"{armature.name} {seed}".encode())
    )
    if loop and len(frames) < MIN_BLINKING_LOOP_SECONDS * fps:
        return replace(performance, blinks=np.zeros(len(frames)))
    return performance


def solve_face(
    armature: Any,
    anatomy: Anatomy,
    performance: FacePerformance,
    eye_angles: Array | None,
    body_options: WriteOptions,
) -> SolvedFace:
    """A splice without dialogue only blinks, so that the lips under it keep their keys."""
    face = read_face_map(armature, anatomy)
    if reason := face_tracks.explain_locked_face(armature, face):
        note = f"The face of {armature.name} is left alone, because {reason}."
        return SolvedFace(notes=(note,) if performance.has_dialogue else ())
    resets_others = not body_options.spliced or performance.has_dialogue
    tracks_by_key = face_tracks.create_shape_tracks(
        performance, face, None if find_eyes(anatomy) else eye_angles, resets_others=resets_others
    )
    take_range = body_options.span.take_range
    shape_keys = {}
    for key, tracks in tracks_by_key.items():
        replaces_takes = not (body_options.spliced or body_options.as_strip)
        replaced_takes = key_span.find_replaced_takes(key, take_range) if replaces_takes else ()
        tracks = [
            (shape, _crop_track(t, body_options.start_frame, take_range)) for shape, t in tracks
        ]
        span = key_span.find_new_span(tracks, take_range, replaced_takes, loop=body_options.loop)
        options = replace(
            body_options, span=span, spliced=False, is_partial=False, key_pose_frames=()
        )
        shape_keys[key] = ShapeKeyTake(tracks=tracks, write_options=options)
    bone_tracks = face_tracks.create_bone_tracks(
        performance, face, anatomy, resets_others=resets_others
    )
    return SolvedFace(shape_keys=shape_keys, bone_tracks=bone_tracks)


def _crop_track(track: ChannelTrack, start_frame: float, take_range: TakeRange) -> ChannelTrack:
    """Without the context that a splice has on each side of its range."""
    limits = np.round(np.subtract([take_range.first_frame, take_range.last_frame], start_frame))
    frames = np.unique(np.r_[limits, track.frames.clip(*limits)])
    values = np.interp(frames, track.frames, track.values[:, 0])
    return replace(track, frames=frames, values=values[:, None])
