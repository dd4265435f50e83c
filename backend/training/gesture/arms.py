"""Blends planned strokes over an arm's motion. Times are in seconds from the first frame."""

import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...motion import filters
from .channels import ARM_CHANNELS, ELBOW_FLEXION, LIMB_CHANNELS, SIDE_SIGNS
from .library import APEX_SECONDS, STROKE_FPS, Stroke
from .planning import PlannedStroke
from .styles import StyleParameters

BASE_TEMPO = 1.25  # relative to the captured strokes
BASE_SIZE, MAX_SIZE = 1.5, 1.8
BASE_ATTACK = 1.85  # the power that delays a preparation's peak speed until just before the apex
MAX_PREPARATION_SECONDS = 1.2
NO_NEIGHBOUR_SECONDS = 9  # the interval assumed before the first stroke and after the last
WIND_UP_ANGLE = 0.62
APEX_SPREAD = 0.19  # radians, in each channel of the limb
REBOUND_ANGLE, REBOUND_SECONDS = 0.2, 0.1


def animate_arm(
    rng: Generator,
    rest: Array,
    times: Array,
    side: int,
    plan: list[PlannedStroke],
    style: StyleParameters,
) -> Array:
    """Blend each stroke over the motion before it. `rest` is (frames, arm channels)."""
    arm = rest.copy()
    tempo = BASE_TEMPO * (1 + style.tempo)
    arm_plan = [planned for planned in plan if planned.stroke.active_arms[side]]
    apex_times = [planned.time for planned in arm_plan]
    apex_times = [-NO_NEIGHBOUR_SECONDS, *apex_times, times[-1] + NO_NEIGHBOUR_SECONDS]
    for index, planned in enumerate(arm_plan):
        previous_time, next_time = apex_times[index], apex_times[index + 2]
        start_time = max(planned.time - MAX_PREPARATION_SECONDS, previous_time)
        window = slice(*np.searchsorted(times, [start_time, next_time]))
        if window.stop <= window.start:
            continue
        offsets = times[window] - planned.time
        target = _sample_arm_stroke(rng, planned, side, offsets * tempo, rest[window.start], style)
        retraction = _sample_retraction(rng, offsets, next_time - planned.time, tempo)
        target += (rest[window] - target) * retraction[:, None]

        travel = (arm[window.start] - _get_apex(planned.stroke, side))[: len(LIMB_CHANNELS[side])]
        preparation_seconds = min(
            (0.4 + 0.28 * np.linalg.norm(travel)) / tempo, planned.time - previous_time - 0.08
        )
        progress = np.clip(1 + offsets / preparation_seconds, 0, 1)
        blend_weights = filters.smoothstep(progress ** (BASE_ATTACK * (1 + style.attack)), 0, 1)
        arm[window] += (target - arm[window]) * blend_weights[:, None]
    return arm


def evaluate_stroke(stroke: Stroke, offsets: Array) -> Array:
    """Return the features at `offsets` seconds from the apex, holding the first and last frames."""
    frames = np.clip(((offsets + APEX_SECONDS) * STROKE_FPS).round(), 0, len(stroke.features) - 1)
    return stroke.features[frames.astype(int)]


def _get_apex(stroke: Stroke, side: int) -> Array:
    return stroke.features[round(APEX_SECONDS * STROKE_FPS), ARM_CHANNELS[side]]


def _sample_arm_stroke(
    rng: Generator,
    planned: PlannedStroke,
    side: int,
    offsets: Array,
    rest_pose: Array,
    style: StyleParameters,
) -> Array:
    """(offsets, arm channels): the stroke, scaled about its apex. A beat is also displaced."""
    is_limb = np.arange(len(ARM_CHANNELS[side])) < len(LIMB_CHANNELS[side])
    apex = _get_apex(planned.stroke, side)
    size = planned.intensity * (1 + style.size) * rng.uniform(0.85, 1.15)
    # What follows the apex slows down, so that the stroke ends clearly.
    stroke_offsets = np.where(offsets > 0, 0.5 * offsets, offsets)
    arm = evaluate_stroke(planned.stroke, stroke_offsets)[:, ARM_CHANNELS[side]]
    arm = apex + (arm - apex) * np.where(is_limb, min(BASE_SIZE * size, MAX_SIZE), 1)
    if planned.is_semantic:
        return arm
    lift = style.hand_lift + rng.uniform(-0.15, 0.2)
    spread = APEX_SPREAD * (1 + style.size)
    displacement = lift * (apex - rest_pose) + rng.normal(0, spread, len(is_limb))
    arm[:, is_limb] += displacement[is_limb]
    # The captured beats are small, so the elbow winds up before the apex and rebounds after it.
    wind_up = filters.smoothstep(offsets, -0.5, -0.2) * filters.smoothstep(offsets, 0.02, -0.2)
    phase = np.maximum(offsets, 0) / REBOUND_SECONDS
    rebound = REBOUND_ANGLE * (1 + style.attack) * phase**2 * np.exp(2 - 2 * phase)
    flexion = WIND_UP_ANGLE * (1 + style.wind_up) * wind_up + rebound
    arm[:, ELBOW_FLEXION] -= SIDE_SIGNS[side] * size * flexion
    return arm


def _sample_retraction(rng: Generator, offsets: Array, interval: float, tempo: float) -> Array:
    """Weight of the rest pose at `offsets` from an apex, `interval` seconds before the next."""
    hold_seconds = rng.uniform(0.4, 1.0) / tempo
    retracts_fully = interval > rng.uniform(1.8, 3.5)
    depth = 1 if retracts_fully else rng.uniform(0.05, 0.2) * interval
    return depth * filters.smoothstep(offsets, hold_seconds, hold_seconds + 1.3 / tempo)
