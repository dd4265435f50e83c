"""Draws training examples as sequences of catalog actions, with layers, warps and crossfades.

It only makes training data. Every generated take comes from the network.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...diffusion import smooth_root as channels
from ...diffusion.smooth_root import SmoothRootEncoding
from ...motion import filters
from ...motion.finger_curls import HAND_SHAPES
from ...text.actions import LAYER_POSTURES, STANDING, ActionInfo, TimedAction
from ..tracks import (
    FEATURES,
    crossfade_tracks,
    hold_track,
    read_track,
    repair_contacts,
)
from .action_cycles import read_cycles
from .action_segments import FPS, ActionSegment
from .catalog import CatalogEntry
from .layers import LayerBlender

MARGIN = 7  # frames of crossfade on each side of a boundary
WARP = 0.22  # the largest change in the log of the playback speed
CANDIDATE_COUNT = 6  # starts that are compared with the previous pose
REPEAT_PROBABILITY = {"once": 0.25, "cycle": 0.8}
HOLD_PROBABILITY = 0.55  # after an action that settles or ends off the feet
IDLE_PROBABILITY = 0.3
LAYER_PROBABILITY = {"gait": 0.3, "idle": 0.55, "hold": 0.45, "continuous": 0.12, "once": 0.05}
LAYER_FADE_FRAMES = 9
REACH_FADE_FRAMES = (14, 24)
TORSO_REACH_PROBABILITY = 0.2
FREE_RHYTHM_PROBABILITY = 0.3  # the phase is withheld, as it is when poses are given
BRIEF_ACTION_SECONDS = 2.5  # a shorter action is drawn more often, for its share of the frames
MAX_BRIEF_ACTION_GAIN = 2
MAX_STEERING_RATE = 0.9  # rad/s
# Postures that no transition leads to. They are crossfaded from and to standing.
FREE_POSTURES = ("fours", "prone", "climb")


@dataclass(frozen=True, kw_only=True)
class ComposedExample:
    features: Array
    actions: list[TimedAction]


class Performance(NamedTuple):
    track: Array
    period: float = 0.0  # as in `TimedAction`; the phase is that at frame MARGIN
    phase: float = 0.0


class ActionComposer:
    def __init__(
        self,
        entries: list[CatalogEntry],
        actions: list[ActionInfo],
        segments: list[list[ActionSegment]],
        encoding: SmoothRootEncoding,
    ) -> None:
        """The three lists are parallel."""
        self._entries, self._actions, self._encoding = entries, actions, encoding
        self._segments = segments
        self._segment_weights = [_weigh_segments(group) for group in segments]
        self._blender = LayerBlender(encoding)
        gains = [BRIEF_ACTION_SECONDS / a.seconds if a.timing == "once" else 1 for a in actions]
        self._weights = np.clip(gains, 1, MAX_BRIEF_ACTION_GAIN) * [e.weight for e in entries]
        self._hold = next(index for index, action in enumerate(actions) if action.role == "hold")
        self._idles = {a.start_posture: i for i, a in enumerate(actions) if a.role == "idle"}
        self._start_postures = np.array([action.start_posture for action in actions])
        self._layer_weights = self._weights * [bool(action.layer) for action in actions]

    def compose(self, rng: Generator, frame_count: int, steer: bool) -> ComposedExample:
        """With `steer`, gaits are bent along random curves."""
        skip = int(rng.integers(2 * FPS)) if rng.random() < 0.3 else 0
        index = _sample_index(rng, self._weights)
        if self._actions[index].layer and self._idles and rng.random() < 0.2:
            index = int(rng.choice(list(self._idles.values())))
        is_left = bool(rng.integers(2))
        track, timed_actions = np.zeros((0, 0), np.float32), list[TimedAction]()
        posture = self._actions[index].start_posture
        while not timed_actions or timed_actions[-1].end < skip + frame_count:
            start = timed_actions[-1].end if timed_actions else 0
            action = self._actions[index]
            step, period, phase = self._read_step(rng, index, is_left, track, frame_count)
            if steer and action.timing == "gait" and action.start_posture == STANDING:
                turn_rates = rng.uniform(-1, 1, 4) * MAX_STEERING_RATE / FPS
                step[:, channels.TURN_RATE] += filters.interpolate_cubic(
                    turn_rates, rng.uniform(0, 1) + np.arange(len(step)) / (1.5 * FPS)
                )
            track = crossfade_tracks(track, step, 2 * MARGIN) if timed_actions else step
            end = len(track) - 2 * MARGIN
            timed_actions.append(
                TimedAction(
                    index=index, start=start, end=end, is_left=is_left, period=period, phase=phase
                )
            )
            posture = posture if action.role == "hold" else action.end_posture
            kind = action.role or action.timing
            can_layer = posture in LAYER_POSTURES and not action.layer and self._layer_weights.any()
            if can_layer and rng.random() < LAYER_PROBABILITY.get(kind, 0):
                timed_actions.insert(-1, self._add_layer(rng, track, start, end))
            index, is_left = self._choose_next(rng, index, is_left, posture)
        if rng.random() < FREE_RHYTHM_PROBABILITY:
            timed_actions = [replace(timed, period=0.0) for timed in timed_actions]
        features = repair_contacts(track[MARGIN:])[skip : skip + frame_count]
        visible = [
            replace(timed, start=timed.start - skip, end=timed.end - skip)
            for timed in timed_actions
            if timed.end > skip and timed.start < skip + frame_count
        ]
        return ComposedExample(features=features, actions=visible)

    def add_reach(self, rng: Generator, features: Array, start: int, end: int, side: str) -> Array:
        """`features`, with the arm of `side` from a random action at frames `start` to `end`."""
        if not self._layer_weights.any():
            return features
        index = _sample_index(rng, self._layer_weights)
        track = read_track(features, np.arange(len(features), dtype=float), 1.0)
        donor = self._read_step(rng, index, side == "left", track[:0], len(features)).track
        frames = np.arange(len(features))
        donor_frames = frames - (start + end) // 2 + int(rng.uniform(0.3, 0.7) * len(donor))
        fade = rng.uniform(*REACH_FADE_FRAMES)
        weight = filters.smoothstep(frames, start - fade, start)
        weight *= filters.smoothstep(frames, end + fade, end)
        layer = "torso" if rng.random() < TORSO_REACH_PROBABILITY else "arm"
        donor = donor[donor_frames.clip(0, len(donor) - 1)]
        return self._blender.blend(track, donor, weight, layer, side)[:, FEATURES]

    def _choose_next(
        self, rng: Generator, index: int, is_left: bool, posture: str
    ) -> tuple[int, bool]:
        action = self._actions[index]
        keeps_posture = action.start_posture == action.end_posture and not action.settles
        if keeps_posture and rng.random() < REPEAT_PROBABILITY.get(action.timing, 0):
            return index, is_left
        is_left = bool(rng.integers(2))
        can_hold = action.is_phased and (action.settles or posture not in (STANDING, "seat"))
        if can_hold and rng.random() < HOLD_PROBABILITY:
            return self._hold, is_left
        if posture in self._idles and rng.random() < IDLE_PROBABILITY:
            return self._idles[posture], is_left
        posture = STANDING if posture in FREE_POSTURES else posture
        weights = self._weights * (self._start_postures == posture)
        if posture == STANDING:
            weights = weights + 0.5 * self._weights * np.isin(self._start_postures, FREE_POSTURES)
        return (_sample_index(rng, weights) if weights.any() else self._hold), is_left

    def _read_step(
        self, rng: Generator, index: int, is_left: bool, previous: Array, frame_count: int
    ) -> Performance:
        """One action, with MARGIN more frames at each end. `previous` has that margin too."""
        action = self._actions[index]
        length = int(rng.uniform(0.8 * FPS, 1.3 * frame_count))
        if action.role == "hold":
            return Performance(hold_track(previous[:-MARGIN], length // 2 + 3 * MARGIN))
        if action.is_phased:
            return Performance(self._read_segment(rng, index, is_left, previous, None))
        return self._read_continuous(rng, index, is_left, previous, length + 2 * MARGIN)

    def _read_continuous(
        self, rng: Generator, index: int, is_left: bool, previous: Array, length: int
    ) -> Performance:
        if self._actions[index].period:
            return self._read_rhythmic(rng, index, is_left, previous, length)
        track = self._read_segment(rng, index, is_left, previous, length)
        while len(track) < length:
            more = self._read_segment(rng, index, is_left, track, length - len(track) + 2 * MARGIN)
            track = crossfade_tracks(track, more, 2 * MARGIN)
        return Performance(track[:length])

    def _read_rhythmic(
        self, rng: Generator, index: int, is_left: bool, previous: Array, length: int
    ) -> Performance:
        segment = self._segments[index][_sample_index(rng, self._segment_weights[index])]
        is_mirrored = is_left and bool(self._actions[index].side)
        features = self._finish_features(rng, index, segment, segment.features, is_mirrored)
        loop, period = read_cycles(rng, segment, features, length, _sample_speed(rng))
        offsets = rng.integers(len(loop), size=2 if len(previous) else 1).tolist()
        if len(previous):
            offsets.sort(key=lambda i: _compute_distance(previous[-MARGIN], loop[i, FEATURES]))
        frames = offsets[0] - MARGIN + np.arange(length)
        return Performance(loop[frames % len(loop)], period, offsets[0] / period % 1)

    def _finish_features(
        self, rng: Generator, index: int, segment: ActionSegment, features: Array, is_mirrored: bool
    ) -> Array:
        """Gives the action's hand shape to frames of `segment` that lack fingers."""
        if not segment.has_fingers:
            features = features.copy()
            shape = np.tile(HAND_SHAPES[self._entries[index].hands], 2)
            features[:, channels.CURLS] = shape + rng.normal(0, 0.03)
        return self._encoding.mirror_features(features) if is_mirrored else features

    def _read_segment(
        self, rng: Generator, index: int, is_left: bool, previous: Array, max_length: int | None
    ) -> Array:
        """A whole phased segment, or up to `max_length` frames of a continuous one."""
        action = self._actions[index]
        speed = _sample_speed(rng)
        candidates: list[tuple[float, float, bool, ActionSegment]] = []
        # Phased actions compare few starts, so that every clip of theirs is learned.
        count = 1 if not len(previous) else 2 if max_length is None else CANDIDATE_COUNT
        if max_length is None and action.start_posture != STANDING and len(previous):
            count = CANDIDATE_COUNT
        for _ in range(count):
            if max_length is None or not candidates or action.start_posture != STANDING:
                segment = self._segments[index][_sample_index(rng, self._segment_weights[index])]
                is_mirrored = segment.is_left != (is_left and bool(action.side))
            start = float(segment.start)
            if max_length is not None:
                spare = segment.end - segment.start - max(max_length, 4 * MARGIN) * speed
                start += rng.uniform(0, max(spare, min(FPS, (segment.end - segment.start) / 4)))
                start += MARGIN * speed
            pose = segment.features[min(int(start), len(segment.features) - 1)]
            pose = self._encoding.mirror_features(pose) if is_mirrored else pose
            distance = _compute_distance(previous[-MARGIN], pose) if len(previous) else 0.0
            candidates.append((distance, start, is_mirrored, segment))
        _, start, is_mirrored, segment = min(candidates, key=lambda candidate: candidate[0])
        length = round((segment.end - start) / speed) + MARGIN
        if max_length is None:
            length = max(length, 2 * MARGIN - 3) + MARGIN
        else:
            length = max(min(length, max_length), 3 * MARGIN)
        frames = start + (np.arange(length) - MARGIN) * speed
        low = max(int(frames[0]) - 1, 0)
        features = segment.features[min(low, len(segment.features) - 2) : int(frames[-1]) + 3]
        features = self._finish_features(rng, index, segment, features, is_mirrored)
        return read_track(features, frames - min(low, len(segment.features) - 2), speed)

    def _add_layer(self, rng: Generator, track: Array, start: int, end: int) -> TimedAction:
        """Layers a random action over frames `start` to `end` of `track`, in place."""
        index = _sample_index(rng, self._layer_weights)
        action = self._actions[index]
        is_left = bool(rng.integers(2))
        nothing = track[:0]
        if action.is_phased:
            donor, period, phase = Performance(
                self._read_segment(rng, index, is_left, nothing, None)
            )
            start += int(rng.integers(max(end - start + 2 * MARGIN - len(donor), 0) + 1))
        else:
            length = end - start + 2 * MARGIN
            donor, period, phase = self._read_continuous(rng, index, is_left, nothing, length)
        layer_end = start + len(donor) - 2 * MARGIN
        donor = donor[: len(track) - start]
        frames = np.arange(len(donor))
        weight = filters.smoothstep(frames, len(donor) - 1, len(donor) - 1 - LAYER_FADE_FRAMES)
        if start:
            weight *= filters.smoothstep(frames, 0, LAYER_FADE_FRAMES)
        span = slice(start, start + len(donor))
        side = "left" if is_left else "right"
        track[span] = self._blender.blend(track[span], donor, weight, action.layer, side)
        return TimedAction(
            index=index,
            start=start,
            end=layer_end,
            is_left=is_left,
            is_layer=True,
            period=period,
            phase=phase,
        )


def _sample_speed(rng: Generator) -> float:
    return float(np.exp(rng.triangular(-WARP, 0, WARP)))


def _sample_index(rng: Generator, weights: Array) -> int:
    totals = np.cumsum(weights)
    return int(np.searchsorted(totals, rng.random() * totals[-1]))


def _weigh_segments(segments: list[ActionSegment]) -> Array:
    """Each source gets an equal part, however many segments it has."""
    sources = [segment.source for segment in segments]
    return np.array([1 / sources.count(source) for source in sources])


def _compute_distance(track_frame: Array, pose: Array) -> float:
    difference = track_frame[FEATURES] - pose
    return float(np.square(difference[channels.POSITIONS]).sum() + 0.02 * difference @ difference)
