"""Each emotion's expression, and the brows' accents. The numbers are model-written."""

import numpy as np
from numpy.random import Generator

from ..arrays import Array
from ..motion import filters
from .lines import SpokenLine

# The controls have ARKit's names, without a side. None opens the mouth, which is the lips' own.
EXPRESSIONS: dict[str, dict[str, float]] = {
    "neutral": {},
    "anger": {"browDown": 0.85, "eyeSquint": 0.4, "noseSneer": 0.3, "mouthFrown": 0.35},
    "happiness": {"mouthSmile": 0.55, "cheekSquint": 0.45, "eyeSquint": 0.2, "browOuterUp": 0.2},
    "fear": {"browInnerUp": 0.85, "browOuterUp": 0.2, "eyeWide": 0.7, "mouthFrown": 0.3},
    "disgust": {"noseSneer": 0.75, "browDown": 0.5, "eyeSquint": 0.55, "mouthFrown": 0.5},
    "sadness": {"browInnerUp": 0.8, "browDown": 0.15, "eyeSquint": 0.3, "mouthFrown": 0.65},
    "contempt": {"mouthSmileLeft": 0.5, "browOuterUpRight": 0.55, "eyeSquint": 0.35},
    "surprise": {"browInnerUp": 0.7, "browOuterUp": 0.85, "eyeWide": 0.75},
}
FROWNING_EMOTIONS = ("anger", "disgust")  # their accents lower the brows
RISE_SECONDS, FALL_SECONDS = 0.4, 0.9
LISTENER_DELAY_SECONDS = 0.7
PAUSE_INTENSITY = 0.75  # of an expression between phrases
MIN_BROW_INTERVAL_SECONDS = 1.1
BROW_ACCENT_FRACTION = 0.45  # of the accents, the strongest
BROW_ACCENT_SIZE = 0.42
BROW_RISE_SECONDS, BROW_FALL_SECONDS = 0.2, 0.5
LISTENER_BROW_PROBABILITY = 0.25


def compute_pulses(times: Array, centers: Array, rise_seconds: float, fall_seconds: float) -> Array:
    """(frames,) from 0 to 1, and 1 at each of the sorted `centers`."""
    bounds = np.r_[-np.inf, centers, np.inf]
    following = np.searchsorted(bounds, times)
    rise = filters.smoothstep(bounds[following] - times, rise_seconds, 0)
    return np.maximum(rise, filters.smoothstep(times - bounds[following - 1], fall_seconds, 0))


def _select_brow_accents(line: SpokenLine, rng: Generator) -> Array:
    selected: list[float] = []
    order = np.argsort(-line.accent_strengths)
    for time in line.accent_times[order[: round(BROW_ACCENT_FRACTION * len(order) + 0.5)]]:
        if np.abs(np.subtract(selected, time)).min(initial=np.inf) > MIN_BROW_INTERVAL_SECONDS:
            selected.append(time)
    times = np.sort(selected)
    if line.is_listening:
        return times[rng.random(len(times)) < LISTENER_BROW_PROBABILITY] + LISTENER_DELAY_SECONDS
    return times


def compute_expression(line: SpokenLine, times: Array, rng: Generator) -> dict[str, Array]:
    """(frames,) values by control, and by the emotion's name. `times` are those of the line."""
    start, end = line.phrases[0, 0], line.seconds
    start += LISTENER_DELAY_SECONDS * line.is_listening
    presence = filters.smoothstep(times, start - RISE_SECONDS, start)
    presence *= filters.smoothstep(times, end + FALL_SECONDS, end)
    phrase_pulses = compute_pulses(times, line.phrases.mean(1), 1.5, 1.5)
    intensity = line.strength * presence * (PAUSE_INTENSITY + (1 - PAUSE_INTENSITY) * phrase_pulses)
    controls = {name: value * intensity for name, value in EXPRESSIONS[line.emotion].items()}
    controls[line.emotion] = intensity
    accents = _select_brow_accents(line, rng)
    pulses = BROW_ACCENT_SIZE * compute_pulses(times, accents, BROW_RISE_SECONDS, BROW_FALL_SECONDS)
    is_frowning = line.emotion in FROWNING_EMOTIONS and line.strength > 0.5
    for name in ("browDown",) if is_frowning else ("browInnerUp", "browOuterUp"):
        value = controls.get(name, 0)
        controls[name] = value + (1 - np.minimum(value, 1)) * pulses
    return controls
