"""Chooses the captured strokes for a passage of speech, and the time of each apex."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...audio.transcripts import Word
from .library import Stroke
from .styles import GestureStyle, StyleParameters

MIN_INTERVAL = 0.55  # seconds between apexes, at the default tempo
SEMANTIC_INTERVAL = 1.2 * MIN_INTERVAL
ACCENT_SNAP_SECONDS = 0.2  # a semantic stroke moves to an accent this close to its word
APEX_DELAY = 0.025  # seconds from the peak deceleration of a hand to its apex
SEMANTIC_PROBABILITY = 0.85  # that a cue word gets its stroke, if the interval allows
ACCENT_THRESHOLD = 0.42  # the strength from which an accent gets a beat stroke
# That a beat repeats the previous stroke, and that it is the one which the performer made next.
REPEAT_PROBABILITY, CONTINUE_PROBABILITY = 0.2, 0.35
DEFAULT_BEAT_KINDS = ("beat",) * 6 + ("chop",)
# The shares of the strokes that have the style's acted emotion, its performers, and any.
EMOTION_WEIGHT, PERFORMER_WEIGHT, ANY_WEIGHT = 3, 0.75, 0.25
LEFT_HANDED_WEIGHT = 0.4  # of a stroke that does not use the right arm


class Accents(NamedTuple):
    times: Array  # seconds
    strengths: Array  # 0 to 1


@dataclass(frozen=True, kw_only=True)
class PlannedStroke:
    time: float  # of the apex, in seconds
    stroke: Stroke
    intensity: float
    is_semantic: bool  # it expresses a cue word; otherwise it is a beat


class _Slot(NamedTuple):
    time: float
    semantic_kind: str  # empty for a beat
    intensity: float


class StrokePlanner:
    def __init__(self, strokes: list[Stroke]) -> None:
        self.strokes_by_kind: dict[str, list[Stroke]] = {}
        for stroke in strokes:
            self.strokes_by_kind.setdefault(stroke.kind, []).append(stroke)
        self._successors = {a: b for a, b in pairwise(strokes) if b.is_continuation}
        self._cumulative_weights: dict[tuple[object, ...], Array] = {}

    def plan_strokes(
        self, rng: Generator, accents: Accents, cues: list[Word], style: GestureStyle
    ) -> list[PlannedStroke]:
        """Return strokes in order of time. The `text` of each of `cues` is a stroke kind."""
        beat_kinds = [
            kind
            for kind in DEFAULT_BEAT_KINDS + style.extra_beat_kinds
            if kind in self.strokes_by_kind
        ]
        plan: list[PlannedStroke] = []
        for slot in self._choose_slots(rng, accents, cues, style.parameters):
            is_semantic = bool(slot.semantic_kind)
            kind = slot.semantic_kind or beat_kinds[rng.integers(len(beat_kinds))]
            stroke = self._sample_stroke(rng, kind, style)
            if plan and not (is_semantic or plan[-1].is_semantic):
                choice = rng.random()
                if choice < REPEAT_PROBABILITY:
                    stroke = plan[-1].stroke
                elif choice < REPEAT_PROBABILITY + CONTINUE_PROBABILITY:
                    stroke = self._successors.get(plan[-1].stroke, stroke)
            plan.append(
                PlannedStroke(
                    time=slot.time + APEX_DELAY,
                    stroke=stroke,
                    intensity=slot.intensity,
                    is_semantic=is_semantic,
                )
            )
        return plan

    def _choose_slots(
        self, rng: Generator, accents: Accents, cues: list[Word], parameters: StyleParameters
    ) -> list[_Slot]:
        """Place semantic strokes on their words, then beats on the strongest free accents."""
        slots: list[_Slot] = []

        def add_if_free(slot: _Slot, interval: float) -> None:
            min_distance = interval / (1 + parameters.tempo)
            if all(abs(slot.time - other.time) > min_distance for other in slots):
                slots.append(slot)

        for index in rng.permutation(len(cues)):
            kind, start, end = cues[index]
            if kind in self.strokes_by_kind and rng.random() < SEMANTIC_PROBABILITY:
                midpoint = (start + end) / 2
                nearby = accents.times[np.abs(accents.times - midpoint) < ACCENT_SNAP_SECONDS]
                time = float(nearby[0]) if len(nearby) else midpoint
                add_if_free(_Slot(time, kind, 1), SEMANTIC_INTERVAL)

        jittered_strengths = accents.strengths * rng.uniform(0.6, 1.4, len(accents.times))
        beat_interval = MIN_INTERVAL * (1 - parameters.stroke_rate / 2)
        for index in np.argsort(-jittered_strengths):
            if jittered_strengths[index] > ACCENT_THRESHOLD - parameters.stroke_rate:
                intensity = 0.65 + 0.35 * accents.strengths[index]
                add_if_free(_Slot(float(accents.times[index]), "", intensity), beat_interval)
        return sorted(slots)

    def _sample_stroke(self, rng: Generator, kind: str, style: GestureStyle) -> Stroke:
        """Prefer the style's acted emotion, performers and number of hands, and the right arm."""
        strokes = self.strokes_by_kind[kind]
        key = kind, style.performers, style.acted_emotion, style.two_hand_weight
        if key not in self._cumulative_weights:
            has_emotion = np.array([stroke.emotion == style.acted_emotion for stroke in strokes])
            is_plain = np.array([stroke.emotion == "neutral" for stroke in strokes])
            has_performer = np.array([stroke.performer in style.performers for stroke in strokes])
            weights = np.full(len(strokes), 1e-9)
            for share, is_member in (
                (EMOTION_WEIGHT, has_emotion & ~is_plain),
                (PERFORMER_WEIGHT, has_performer & is_plain),
                (ANY_WEIGHT, is_plain),
            ):
                weights += share * is_member / max(is_member.sum(), 1)
            uses_both_arms = [all(stroke.active_arms) for stroke in strokes]
            weights *= np.where(uses_both_arms, style.two_hand_weight, 1)
            uses_right_arm = [stroke.active_arms[1] for stroke in strokes]
            weights *= np.where(uses_right_arm, 1, LEFT_HANDED_WEIGHT)
            self._cumulative_weights[key] = np.cumsum(weights)
        cumulative = self._cumulative_weights[key]
        return strokes[np.searchsorted(cumulative, rng.random() * cumulative[-1])]
