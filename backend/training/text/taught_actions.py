"""Turns a user's own clips into named actions."""

from dataclasses import replace

import numpy as np

from ...arrays import Array
from ...datasets.clips import Clip, map_clips
from ...diffusion import smooth_root as channels
from ...diffusion.smooth_root import SmoothRootEncoding
from ...errors import MamboError
from ...motion.finger_curls import has_fingers
from ...motion.postures import detect_posture
from ...text.actions import Timing
from .action_clips import encode_clean_features, unroll_loop
from .action_library import ActionLibrary
from .action_segments import FPS, ActionSegment
from .catalog import CatalogEntry
from .cleaning import repair_clip
from .segments import WrittenCaption, read_captions

MAX_TAUGHT_CLIP_COUNT = 300  # more captioned clips are a corpus, which trains the text pathway
MAX_ONE_SHOT_SECONDS = 4.5
MIN_GAIT_SPEED = 0.2  # m/s, in all but the slowest quarter of the frames


def select_taught_clips(clips: list[Clip]) -> list[Clip]:
    """The clips of no known collection, unless they are a corpus."""
    user_clips = [c for c in clips if not (c.has_field("source") or c.has_field("style"))]
    return user_clips if len(user_clips) <= MAX_TAUGHT_CLIP_COUNT else []


def extract_taught_actions(
    clips: list[Clip], encoding: SmoothRootEncoding
) -> tuple[list[CatalogEntry], ActionLibrary]:
    """An entry for each distinct first caption. A clip's other captions are its wording."""
    entries: dict[str, CatalogEntry] = {}
    library = ActionLibrary()
    for actions in map_clips(clips, lambda clip: _extract_clip_actions(clip, encoding)):
        for entry, segment in actions:
            first = entries.setdefault(entry.name, entry)
            entries[entry.name] = replace(first, captions=first.captions + entry.captions)
            library.segments[entry.name].append(segment)
    return list(entries.values()), library


def _extract_clip_actions(
    clip: Clip, encoding: SmoothRootEncoding
) -> list[tuple[CatalogEntry, ActionSegment]]:
    clip_poses, _ = repair_clip(clip, encoding.body, FPS)
    captions_by_range: dict[range, list[WrittenCaption]] = {}
    for caption in read_captions(clip, FPS):
        frames = range(len(clip_poses.pelvis))[caption.frames]
        if len(frames) >= FPS // 2:
            captions_by_range.setdefault(frames, []).append(caption)
    if not captions_by_range:
        raise MamboError("The clip has no caption that covers half a second of it.")
    actions = []
    for frames, captions in captions_by_range.items():
        poses = clip_poses.select_frames(np.array(frames))
        start_posture, end_posture = detect_posture(poses, 0), detect_posture(poses, -1)
        features = encode_clean_features(poses, encoding, is_grounded=True)
        timing = _detect_timing(features, start_posture == end_posture)
        if timing == "gait":
            features = encode_clean_features(unroll_loop(poses)[0], encoding, is_grounded=True)
        entry = CatalogEntry(
            name=captions[0].text,
            timing=timing,
            posture=f"{start_posture}>{end_posture}",
            captions=tuple(caption.text for caption in captions),
        )
        segment = ActionSegment(
            features=features,
            start=0,
            end=len(features),
            source="taught",
            has_fingers=has_fingers(poses),
        )
        actions.append((entry, segment))
    return actions


def _detect_timing(features: Array, keeps_posture: bool) -> Timing:
    speeds = np.hypot(*features[:, channels.TRAVEL].astype(float).T) * FPS
    if keeps_posture and np.percentile(speeds, 25) > MIN_GAIT_SPEED:
        return "gait"
    is_long = len(features) > MAX_ONE_SHOT_SECONDS * FPS
    return "continuous" if is_long and keeps_posture else "once"
