"""Samples continuous motion of any length from the library's passages."""

import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...motion import filters
from .channels import ARM_CHANNELS, LOWER_BODY_CHANNELS, TRUNK_CHANNELS
from .library import IDLE, REACTIONS, TALK, Passage
from .styles import GestureStyle

CROSSFADE_SECONDS = 1.5
MAX_PART_SECONDS = 14
# A speaker's captured strokes are not in time with the new speech, so only their slow part is kept.
HOME_POSITION_SIGMA_SECONDS = 0.45
POSTURE_SIGMA_SECONDS = 4  # high-pass filtering separates a speaker's sway from their posture
PERFORMER_WEIGHT = 6


class PassageSampler:
    def __init__(self, passages: list[Passage], fps: float) -> None:
        self._fps = fps
        self._groups: dict[tuple[str, bool], list[tuple[Passage, Array]]] = {}
        standing = next(p for p in passages if p.activity == IDLE and not p.is_seated).features[0]
        for passage in passages:
            features = passage.features.copy()
            if passage.is_seated:  # another model makes those legs
                features[:, LOWER_BODY_CHANNELS] = standing[LOWER_BODY_CHANNELS]
            if passage.activity == TALK:
                arms, trunk = np.concatenate(ARM_CHANNELS), TRUNK_CHANNELS
                features[:, arms] = filters.smooth_gaussian(
                    features[:, arms], HOME_POSITION_SIGMA_SECONDS * fps
                )
                features[:, trunk] -= filters.smooth_gaussian(
                    features[:, trunk], POSTURE_SIGMA_SECONDS * fps, "symmetric"
                )
            elif passage.activity in REACTIONS:
                features -= np.linspace(features[0], features[-1], len(features))
            key = passage.activity, passage.is_seated
            self._groups.setdefault(key, []).append((passage, features))

    def has_activity(self, activity: str, is_seated: bool = False) -> bool:
        return (activity, is_seated) in self._groups

    def sample_reaction(self, rng: Generator, activity: str) -> Array:
        """(frames, channels) offsets, which start and end at 0."""
        group = self._groups[activity, False]
        return group[rng.integers(len(group))][1]

    def sample_motion(
        self, rng: Generator, activity: str, is_seated: bool, style: GestureStyle, frame_count: int
    ) -> Array:
        """(frames, channels), in the style's emotion where the library has it.

        For TALK, the trunk's channels are offsets from a posture.
        """
        group = self._groups.get((activity, is_seated)) or self._groups[activity, False]
        weights = np.array([len(features) for _, features in group], float)
        for emotion in (style.acted_emotion, "neutral"):
            if any(has_emotion := [passage.emotion == emotion for passage, _ in group]):
                weights *= has_emotion
                break
        weights[[passage.performer in style.performers for passage, _ in group]] *= PERFORMER_WEIGHT
        overlap = round(CROSSFADE_SECONDS * self._fps)
        fade = filters.smoothstep(np.arange(overlap), 0, overlap)[:, None].astype(np.float32)
        result = group[0][1][:0]
        while len(result) < frame_count:
            features = group[rng.choice(len(group), p=weights / weights.sum())][1]
            start = rng.integers(len(features) - 2 * overlap)
            part = features[start : start + round(MAX_PART_SECONDS * self._fps)]
            if len(result):
                result[-overlap:] += (part[:overlap] - result[-overlap:]) * fade
            result = np.vstack([result, part[overlap:] if len(result) else part])
        return result[:frame_count]
