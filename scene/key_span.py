"""Decides which of the existing animation a take replaces, and which keeps playing."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Object

from ..backend.errors import MamboError
from ..backend.rigging.tracks import ChannelTrack
from . import keyframes, layers, provenance, versions
from .evaluation import sample_pose_matrices
from .keyframes import FRAME_TOLERANCE
from .provenance import TakeRange

# Distances from a range at which procedural motion is detected. No usual period divides them all.
PROBE_OFFSETS = np.array([1, 4, 11, 29, 67])
STATIC_POSE_TOLERANCE = 1e-5  # of a pose matrix's elements


@dataclass(frozen=True, kw_only=True)
class KeySpan:
    """The scene frames that a take is written to, and what happens on each side of them."""

    take_range: TakeRange
    keeps_before: bool  # earlier frames play as before, rather than holding the take's first pose
    keeps_after: bool
    joins_before: bool = False  # the take's first pose equals the existing one at that frame
    joins_after: bool = False
    replaced_takes: tuple[TakeRange, ...] = ()  # in the active action, and removed entirely


def find_replaced_takes(armature: Object, take_range: TakeRange) -> tuple[TakeRange, ...]:
    """The active action's unedited takes that have the same first frame or the same source."""
    return tuple(
        existing
        for existing in provenance.read_take_ranges(versions.get_assignment(armature)[0])
        if abs(existing.first_frame - take_range.first_frame) < 1
        or (existing.source_id and existing.source_id == take_range.source_id)
    )


def list_remaining_frames(
    obj: Object, paths: set[str], replaced_takes: Iterable[TakeRange]
) -> list[float]:
    """The first and the last frame of each run of keys for `paths` that is not replaced."""
    frames: list[float] = []
    for layer in layers.read_layers(obj):
        if layer.strip or not replaced_takes:
            frames += [frame for ends in layers.list_keyed_ranges(layer, paths) for frame in ends]
            continue
        for curve in layer.curves:
            if curve.data_path in paths:
                frames += _list_remaining_curve_frames(curve, replaced_takes)
    return frames


def _list_remaining_curve_frames(curve: Any, replaced_takes: Iterable[TakeRange]) -> list[float]:
    frames = keyframes.read_key_frames(curve)
    is_remaining = np.ones(len(frames), bool)
    for take in replaced_takes:
        is_before = frames < take.first_frame - FRAME_TOLERANCE
        is_remaining &= is_before | (frames > take.last_frame + FRAME_TOLERANCE)
    is_interior = np.r_[False, is_remaining[:-1]] & np.r_[is_remaining[1:], False]
    return frames[is_remaining & ~is_interior].tolist()


def get_keyed_range(armature: Object) -> tuple[int, int]:
    """The first and the last keyed frame in the whole stack. Raises MamboError if it has none."""
    ranges = [
        frame_range
        for layer in layers.read_layers(armature)
        for frame_range in layers.list_keyed_ranges(layer)
    ]
    if not ranges:
        raise MamboError("It has no keys in its active action or its NLA strips.")
    # A curve with one key is a static pose, and counts only if no curve has more.
    ranges = [(first, last) for first, last in ranges if last > first] or ranges
    return round(min(first for first, _ in ranges)), round(max(last for _, last in ranges))


def _changes_pose(armature: Object, frames: Iterable[float]) -> bool:
    curves = layers.list_playing_curves(armature)
    if not (layers.has_strips(armature) or any(map(layers.is_procedural, curves))):
        return False
    matrices = sample_pose_matrices(armature, frames)
    return bool(np.ptp(matrices, axis=0).max() > STATIC_POSE_TOLERANCE)


def get_animated_range(
    armature: Object, first_frame: float, last_frame: float | None
) -> tuple[float, float]:
    """`get_keyed_range`, but infinite on each side where motion continues past the given range."""
    first_key, last_key = map(float, get_keyed_range(armature))
    if _changes_pose(armature, (min(first_frame, first_key) - PROBE_OFFSETS).tolist()):
        first_key = -math.inf
    if last_frame is not None and _changes_pose(
        armature, (max(last_frame, last_key) + PROBE_OFFSETS).tolist()
    ):
        last_key = math.inf
    return first_key, last_key


def find_splice_span(
    armature: Object, take_range: TakeRange, *, joins_before: bool, joins_after: bool
) -> KeySpan:
    """Keeps each side, unless the animation there only holds its first or its last pose."""
    first_frame, last_frame = take_range.first_frame, take_range.last_frame
    first_key, last_key = get_keyed_range(armature)
    key_frames = [
        frame
        for layer in layers.read_layers(armature)
        for frame_range in layers.list_keyed_ranges(layer)
        for frame in frame_range
    ]
    keeps_before = min(key_frames) < first_frame or _changes_pose(
        armature, [first_key, *(first_frame - PROBE_OFFSETS).tolist()]
    )
    keeps_after = max(key_frames) > last_frame or _changes_pose(
        armature, [last_key, *(last_frame + PROBE_OFFSETS).tolist()]
    )
    return KeySpan(
        take_range=take_range,
        keeps_before=keeps_before,
        keeps_after=keeps_after,
        joins_before=joins_before,
        joins_after=joins_after,
    )


def find_new_span(
    tracks: list[tuple[Any, ChannelTrack]],
    take_range: TakeRange,
    replaced_takes: tuple[TakeRange, ...],
    *,
    loop: bool,
) -> KeySpan:
    """Keeps each side on which a channel of `tracks` has keys. A loop has no end."""
    paths_by_object: dict[Object, set[str]] = {}
    for owner, track in tracks:
        paths_by_object.setdefault(owner.id_data, set()).add(owner.path_from_id(track.channel))
    frames = [
        frame
        for obj, paths in paths_by_object.items()
        for frame in list_remaining_frames(obj, paths, replaced_takes)
    ]
    has_later_keys = any(frame > take_range.last_frame + FRAME_TOLERANCE for frame in frames)
    return KeySpan(
        take_range=take_range,
        keeps_before=any(frame < take_range.first_frame - FRAME_TOLERANCE for frame in frames),
        keeps_after=has_later_keys and not loop,
        replaced_takes=replaced_takes,
    )
