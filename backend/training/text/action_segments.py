"""Finds the frames of a clip that show an action of the catalog."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ...arrays import Array
from ...diffusion import smooth_root as channels
from ...motion import filters
from ...motion import quaternions as quat
from .catalog import CatalogEntry

FPS = 30
MIN_CONTINUOUS_SECONDS = 0.9
TRIM_MARGIN_FRAMES = 5
STILL_FRACTION = 0.15  # of the peak speed, below which the ends of a one-shot are trimmed
RAISED_WRIST_HEIGHT = 0.15  # metres above the hips
MAX_STRAIGHT_TURN_RATE = 0.45  # rad/s
MIN_STAIR_CLIMB_RATE = 0.1  # m/s
FALLEN_HIP_HEIGHT = 0.28
MAX_CRAWLING_HIP_HEIGHT = 0.6
MIN_CRAWLING_SPEED = 0.1  # m/s


@dataclass(frozen=True, eq=False, kw_only=True)
class ActionSegment:
    features: Array  # of the whole clip, so that a crossfade can read past the segment's ends
    start: int
    end: int
    source: str
    is_left: bool = False
    has_fingers: bool = False
    # The fractional frames at which its cycles start, and at which the last one ends.
    cycle_frames: Array = field(default_factory=lambda: np.zeros(0))

    @property
    def period(self) -> float:
        """The mean frames in a cycle, or 0 if it has none."""
        return float(np.diff(self.cycle_frames).mean()) if len(self.cycle_frames) else 0.0


def matches_label(pattern: str, label: str) -> bool:
    return bool(re.fullmatch(pattern.partition("@")[0], label))


def find_runs(flags: Array, min_seconds: float) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return [(start, end) for start, end in edges.tolist() if end - start >= min_seconds * FPS]


def select_ranges(
    entry: CatalogEntry, source: str, features: Array, period: int
) -> list[tuple[int, int]]:
    """The frame ranges of one clip. `period` is that of an unrolled loop, or 0."""
    features = features.astype(np.float32)
    frame_count = len(features)
    points = features[:, channels.POSITIONS].reshape(frame_count, -1, 3)
    selector = entry.clips[source].partition("@")[2]
    if selector:
        return [_apply_selector(selector, points)]
    if entry.timing == "cycle":
        # A repetition starts at the pose that is most like standing at rest.
        period = period or frame_count
        restfulness = 2 * points[:period, 0, 1] - points[:period, 1:3, 1].sum(1)
        start = period + int(restfulness.argmax()) if period < frame_count else 0
        return [(start, start + period)]
    if entry.timing == "once":
        return [_trim_still_ends(features, points)]
    is_usable = np.ones(frame_count, bool)
    if period or source == "authored":
        return [(0, frame_count)]
    if entry.posture == "fours":
        is_usable = points[:, 0, 1] < MAX_CRAWLING_HIP_HEIGHT
        is_usable &= features[:, channels.TRAVEL][:, 0] * FPS > MIN_CRAWLING_SPEED
    elif entry.timing == "gait":
        speed = np.hypot(*features[:, channels.TRAVEL].T)
        is_usable = speed > 0.55 * np.percentile(speed, 75)
        turn_rate = filters.smooth_gaussian(features[:, channels.TURN_RATE], FPS / 3) * FPS
        is_usable &= np.abs(turn_rate) < MAX_STRAIGHT_TURN_RATE
    elif entry.layer in ("arm", "arms"):
        wrist_height = points[:, 1:3, 1].max(1) - points[:, 0, 1]
        if wrist_height.max() > 2 * RAISED_WRIST_HEIGHT:
            is_usable = wrist_height > max(RAISED_WRIST_HEIGHT, 0.6 * np.median(wrist_height))
    elif source == "cmu":  # these begin and end with the performer waiting
        is_usable[: frame_count // 5] = is_usable[-frame_count // 5 :] = False
    return find_runs(is_usable, MIN_CONTINUOUS_SECONDS)


def find_stair_events(features: Array) -> Iterator[tuple[str, int, int]]:
    features = features.astype(np.float32)
    climb_rate = filters.smooth_gaussian(features[:, channels.CLIMB], FPS / 4) * FPS
    wrist_height = features[:, channels.WRISTS][:, 1::3].max(1) - features[:, channels.PELVIS][:, 1]
    is_walking = (features[:, 0] * FPS > 0.2) & (wrist_height < 0.2)
    for kind, sign in (("stairs up", 1), ("stairs down", -1)):
        for start, end in find_runs(is_walking & (sign * climb_rate > MIN_STAIR_CLIMB_RATE), 1.4):
            yield kind, start, end


def detect_left_side(side: str, features: Array) -> bool:
    """Whether `features` performs an action whose `ActionInfo.side` is `side` on the left."""
    features = features.astype(np.float32)
    if side == "turn":
        return bool(features[:, channels.TURN_RATE].sum() > 0)
    if side == "travel":
        return bool(features[:, 1].sum() > 0)
    points = features[:, channels.POSITIONS].reshape(len(features), -1, 3)
    if side == "hand":
        wrists = points[:, 1:3] - points[:, :1] * [1, 0, 1]
        peak_speed = quat.norm(filters.compute_deltas(wrists)).max(0) * FPS
        activity = wrists[..., 1].mean(0) + wrists[..., 2].max(0) + 0.15 * peak_speed
        return bool(activity[0] > activity[1])
    left_height, right_height = points[:, 3:, 1].max(0)
    return bool(left_height > right_height) == (side == "foot")


def _apply_selector(selector: str, points: Array) -> tuple[int, int]:
    start: float
    end: float
    if selector == "peak":
        frame = int(points[:, 1:, 1].sum(1).argmax())
        start, end = frame - 0.9 * FPS, frame + FPS
    elif selector == "fall":
        frame = int((points[:, 0, 1] < FALLEN_HIP_HEIGHT).argmax())
        start, end = frame - 1.3 * FPS, frame + 0.8 * FPS
    else:
        start, end = (float(seconds) * FPS for seconds in selector.split("-"))
    return max(round(start), 0), min(round(end), len(points))


def _trim_still_ends(features: Array, points: Array) -> tuple[int, int]:
    speed = quat.norm(filters.compute_deltas(points)).max(1)
    speed += np.abs(features[:, channels.ROOT_VELOCITY]).sum(1)
    speed = filters.smooth_gaussian(speed, 2)
    moving = np.flatnonzero(speed > STILL_FRACTION * speed.max())
    start = max(int(moving[0]) - TRIM_MARGIN_FRAMES, 0)
    return start, min(int(moving[-1]) + 1 + TRIM_MARGIN_FRAMES, len(features))
