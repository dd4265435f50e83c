"""Blinks, saccades and glances away. Times are in seconds."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..arrays import Array
from ..motion import filters
from .expressions import compute_pulses
from .lines import SpokenLine

BLINK_INTERVAL_RANGE = (1.7, 4.6)
FIRST_BLINK_RANGE = (0.5, 2.0)
BLINK_SNAP_SECONDS = 0.6  # a blink moves this far, to a pause or a shift of the gaze
CLOSE_SECONDS, OPEN_SECONDS = 0.1, 0.2
SACCADE_SECONDS = 0.07
FIXATION_RANGE = (0.5, 1.4)
FIXATION_SPREAD = np.array([0.03, 0.018])  # radians: between the other's eyes and mouth
# A speaker looks away to think, as a phrase starts. A listener seldom does.
SPEAKER_GLANCE_PROBABILITY, LISTENER_GLANCE_PROBABILITY = 0.6, 0.25
GLANCE_RANGE = (0.5, 1.1)
MIN_GLANCE_INTERVAL = 3.0
GLANCE_YAW_RANGE = (0.15, 0.3)
GLANCE_PITCH = {"sadness": -0.25, "fear": -0.1, "disgust": -0.15, "contempt": 0.12}
DEFAULT_GLANCE_PITCH_RANGE = (-0.18, 0.1)


class Glance(NamedTuple):
    start: float
    end: float
    angles: tuple[float, float]  # radians to the left and upwards


def plan_glances(line: SpokenLine, offset: float, rng: Generator) -> list[Glance]:
    """`offset` is the time at which the line starts."""
    probability = LISTENER_GLANCE_PROBABILITY if line.is_listening else SPEAKER_GLANCE_PROBABILITY
    glances: list[Glance] = []
    for phrase_start, phrase_end in line.phrases + offset:
        for start in np.arange(phrase_start - 0.15, phrase_end - 1.5, MIN_GLANCE_INTERVAL + 1):
            is_due = not glances or start > glances[-1].start + MIN_GLANCE_INTERVAL
            if is_due and rng.random() < probability:
                yaw = rng.choice([-1, 1]) * rng.uniform(*GLANCE_YAW_RANGE)
                pitch = GLANCE_PITCH.get(line.emotion, rng.uniform(*DEFAULT_GLANCE_PITCH_RANGE))
                glances.append(Glance(start, start + rng.uniform(*GLANCE_RANGE), (yaw, pitch)))
    return glances


def compute_eye_offsets(times: Array, glances: list[Glance], rng: Generator) -> Array:
    """(frames, 2): radians to the left of, and above, what the character looks at."""
    count = int((times[-1] - times[0]) / FIXATION_RANGE[0]) + 2
    starts = times[0] + np.r_[-1, np.cumsum(rng.uniform(*FIXATION_RANGE, count))]
    fixations = rng.uniform(-1, 1, (len(starts), 2)) * FIXATION_SPREAD
    indices = np.searchsorted(starts, times, "right") - 1
    progress = filters.smoothstep(times - starts[indices], 0, SACCADE_SECONDS)[:, None]
    offsets = fixations[indices - 1] + progress * (fixations[indices] - fixations[indices - 1])
    for start, end, angles in glances:
        window = slice(*np.searchsorted(times, [start, end]))
        distances = np.minimum(times[window] - start, end - times[window])
        offsets[window] += filters.smoothstep(distances, 0, 1.5 * SACCADE_SECONDS)[:, None] * angles
    return offsets


def compute_blinks(times: Array, cue_times: Array, rng: Generator) -> Array:
    """(frames,): the lids' closure, which is 1 on one frame of each blink, and 0 at both ends."""
    centers = []
    time = times[0] + rng.uniform(*FIRST_BLINK_RANGE)
    while time < times[-1]:
        nearby = cue_times[np.abs(cue_times - time) < BLINK_SNAP_SECONDS]
        center = nearby[0] if len(nearby) else time
        center = times[np.searchsorted(times, center).clip(max=len(times) - 1)]
        if times[0] + CLOSE_SECONDS < center < times[-1] - OPEN_SECONDS:
            centers.append(center)
        time += rng.uniform(*BLINK_INTERVAL_RANGE)
    return compute_pulses(times, np.array(centers), CLOSE_SECONDS, OPEN_SECONDS)
