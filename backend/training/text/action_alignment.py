"""Makes the segments of one action agree in their handedness and in the phase of their climax.

A small network averages over whatever its conditioning leaves open: it spreads a punch over every
clip's timing, and holds an axe between its two grips.
"""

from dataclasses import replace

import numpy as np

from ...arrays import Array
from ...diffusion import smooth_root as channels
from ...diffusion.smooth_root import SmoothRootEncoding
from .action_segments import ActionSegment
from .catalog import CatalogEntry

CONTEXT_FRAMES = 12  # kept on each side, for crossfades
MAX_SHIFT_FRACTION = 0.3  # of a segment; one that needs more is dropped, as another kind of action


def align_handedness(
    segments: list[ActionSegment], encoding: SmoothRootEncoding
) -> list[ActionSegment]:
    """For an action with no side: marks as left the fewer segments that mirror the others."""
    asymmetries = []
    for segment in segments:
        features = segment.features[segment.start : segment.end].astype(np.float32)
        differences = (features - encoding.mirror_features(features))[:, channels.POSITIONS]
        asymmetries.append(differences.mean(0))
    scores = np.array(asymmetries) @ np.linalg.svd(asymmetries, full_matrices=False)[2][0]
    scores *= 1 if np.median(scores) >= 0 else -1
    return [replace(s, is_left=bool(score < 0)) for s, score in zip(segments, scores, strict=True)]


def align_climaxes(
    entry: CatalogEntry, segments: list[ActionSegment], encoding: SmoothRootEncoding
) -> list[ActionSegment]:
    """The climax is the furthest reach in the direction that the segments have in common."""
    returns_to_start = entry.start_posture == entry.end_posture and not entry.settles
    if entry.timing != "once" or not returns_to_start or entry.side in ("turn", "travel"):
        return segments
    deviations = [_compute_deviations(segment, encoding) for segment in segments]
    extremes = np.array([rows[np.square(rows).sum(1).argmax()] for rows in deviations])
    direction = extremes.mean(0)
    phases = np.array([((rows @ direction).argmax() + 0.5) / len(rows) for rows in deviations])
    shifts = phases - np.sort(phases)[len(phases) // 2]
    return [
        _shift_segment(segment, round(shift * (segment.end - segment.start)))
        for segment, shift in zip(segments, shifts, strict=True)
        if abs(shift) <= MAX_SHIFT_FRACTION
    ]


def _shift_segment(segment: ActionSegment, offset: int) -> ActionSegment:
    """Past either end of its clip, the body stands still."""
    frames = np.arange(
        segment.start + offset - CONTEXT_FRAMES, segment.end + offset + CONTEXT_FRAMES
    )
    features = segment.features[frames.clip(0, len(segment.features) - 1)]
    features[(frames < 0) | (frames >= len(segment.features)), channels.ROOT_VELOCITY] = 0
    return replace(
        segment, features=features, start=CONTEXT_FRAMES, end=len(frames) - CONTEXT_FRAMES
    )


def _compute_deviations(segment: ActionSegment, encoding: SmoothRootEncoding) -> Array:
    features = segment.features[segment.start : segment.end].astype(np.float32)
    features = encoding.mirror_features(features) if segment.is_left else features
    positions = features[:, channels.POSITIONS]
    return positions - positions[[0, -1]].mean(0)
