"""Locates the action that a clip's label names, for kinds that geometry cannot identify."""

import re
from itertools import pairwise

import numpy as np

from ...motion import filters
from ...motion import quaternions as quat
from ...motion.humanoid import SIDES
from ...text.conditioning import FPS
from .events import Event, Events
from .phrases import ACTIVITIES, GAIT_STYLES, PHRASES, SWINGS
from .signals import BodySignals, find_runs


def find_labelled_events(signals: BodySignals, label: str) -> Events:
    """Yield events of each kind whose `Phrase.label_pattern` matches `label`."""
    for kind, phrase in PHRASES.items():
        if phrase.label_pattern and re.search(phrase.label_pattern, label):
            if kind in GAIT_STYLES:
                yield from _find_travel(signals, kind)
            elif kind in ACTIVITIES:
                yield from _find_activity(signals, kind)
            elif kind in SWINGS:
                yield from _find_swings(signals, kind)
            else:
                yield from _find_inversions(signals, kind)


def _find_travel(signals: BodySignals, kind: str) -> Events:
    is_travelling = (filters.smooth_gaussian(signals.speed, 0.4 * FPS) > 0.2) & (
        signals.sole_heights.min(1) < 0.2
    )
    is_straight = np.abs(filters.smooth_gaussian(signals.turn_rate, 0.5 * FPS)) < 30
    for start, end in find_runs(is_travelling & is_straight, 2):
        yield Event(kind, start, end)


def _find_activity(signals: BodySignals, kind: str) -> Events:
    hand_speed = filters.smooth_gaussian(
        quat.norm(filters.compute_deltas(signals.hands)).max(1), 0.5 * FPS
    )
    is_active = (hand_speed > 0.45 * np.percentile(hand_speed, 80)) | ~signals.is_arm_down.any(1)
    if kind == "swim":
        is_active &= signals.uprightness < 0.5
    for start, end in find_runs(is_active, 1.5, 0.5):
        piece_count = max((end - start) // (12 * FPS), 1)  # so a long clip gets more weight
        boundaries = np.linspace(start, end, piece_count + 1).astype(int).tolist()
        yield from (Event(kind, *frames) for frames in pairwise(boundaries))


def _find_swings(signals: BodySignals, kind: str) -> Events:
    speed = quat.norm(filters.compute_deltas(signals.arms)) * FPS
    if kind == "throw":  # overhand only
        speed = np.where(signals.arms[..., 1] > 0, speed, 0)
    for start, end in find_runs(speed.max(1) > max(4.2, 0.75 * speed.max()), 0.05, 1.5):
        side = SIDES[speed[start:end].max(0).argmax()] if kind == "throw" else ""
        yield Event(kind, *signals.pad_range(start, end, 1.6, 1.2), side)


def _find_inversions(signals: BodySignals, kind: str) -> Events:
    for start, end in find_runs(signals.uprightness < -0.3, 0.1):
        padded_start, padded_end = signals.pad_range(start, end, 1.4, 1.4)
        if signals.uprightness[[padded_start, padded_end - 1]].min() > 0.8:
            yield Event(kind, padded_start, padded_end)
