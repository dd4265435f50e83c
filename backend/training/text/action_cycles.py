"""Finds the cycles of gaits and of rhythmic actions, and reads them at a constant period.

Their phase can then be part of the conditioning. Without it, a small network averages over the
phases that it cannot tell apart, and a wave or a stride loses its amplitude.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...diffusion import smooth_root as channels
from ...diffusion.smooth_root import SmoothRootEncoding
from ...motion import filters
from ...text.strides import STRIDE_PHASE_COUNT
from ..tracks import ANKLE_VELOCITY, read_track
from .action_segments import FPS, ActionSegment
from .catalog import CatalogEntry

GAIT_TREND_SECONDS = 0.9  # slower change than this is not part of the oscillation
GESTURE_TREND_SECONDS = 0.25
HYSTERESIS = 0.35  # standard deviations of the signal
PERIOD_RATIO_LIMITS = (0.7, 1.4)  # of a cycle to its segment's median
MAX_STRIDE_SECONDS = 3.5
MAX_GESTURE_PERIOD_SECONDS = 1.45


def cut_cycles(
    entry: CatalogEntry, segments: list[ActionSegment], encoding: SmoothRootEncoding
) -> list[ActionSegment]:
    """Runs of regular cycles, on the right side.

    The phase is that of the action's principal oscillation, so it means the same in every run.
    """
    variants = []
    for segment in segments:
        features = segment.features[segment.start : segment.end]
        features = encoding.mirror_features(features) if segment.is_left else features
        variants.append(replace(segment, features=features, is_left=False))
    oscillations = [_extract_oscillation(entry, v.features, encoding) for v in variants]
    covariance = sum(x.T @ x / (np.square(x).sum() + 1e-9) for x in oscillations)
    axis = np.linalg.eigh(covariance)[1][:, -1]
    axis *= np.sign(axis[np.abs(axis).argmax()])
    max_seconds = MAX_STRIDE_SECONDS if entry.timing == "gait" else MAX_GESTURE_PERIOD_SECONDS
    return [
        replace(variant, start=int(run[0]), end=math.ceil(run[-1]), cycle_frames=run)
        for variant, oscillation in zip(variants, oscillations, strict=True)
        for run in _split_regular_runs(_find_upward_crossings(oscillation @ axis), max_seconds)
    ]


def _extract_oscillation(
    entry: CatalogEntry, features: Array, encoding: SmoothRootEncoding
) -> Array:
    if entry.layer == "head":
        start = channels.AXES.start + encoding.JOINT_WIDTH * encoding.roles.index("head")
        values = features[:, start : start + encoding.JOINT_WIDTH]
    elif entry.timing == "gait" and entry.posture != "prone":
        values = features[:, channels.ANKLES]
    else:
        values = features[:, channels.WRISTS if entry.layer else channels.POSITIONS]
    values = values.astype(float)
    seconds = GAIT_TREND_SECONDS if entry.timing == "gait" else GESTURE_TREND_SECONDS
    return filters.smooth_gaussian(values, 1) - filters.smooth_gaussian(values, seconds * FPS)


def _find_upward_crossings(signal: Array) -> Array:
    """The fractional frames at which `signal` crosses zero, from clearly below to clearly above."""
    decisive = np.flatnonzero(np.abs(signal) > HYSTERESIS * signal.std())
    rises = np.flatnonzero(np.diff(np.sign(signal[decisive])) > 0)
    below, above = decisive[rises], decisive[rises + 1]
    return below + (above - below) * signal[below] / (signal[below] - signal[above])


def _split_regular_runs(crossings: Array, max_seconds: float) -> list[Array]:
    periods = np.diff(crossings)
    if not len(periods):
        return []
    ratios = periods / np.median(periods)
    is_regular = (ratios > PERIOD_RATIO_LIMITS[0]) & (ratios < PERIOD_RATIO_LIMITS[1])
    is_regular &= periods < max_seconds * FPS
    return [run for run in np.split(crossings, np.flatnonzero(~is_regular) + 1) if len(run) > 1]


def read_cycles(
    rng: Generator, segment: ActionSegment, features: Array, length: int, speed: float
) -> tuple[Array, float]:
    """A seamless loop of about `length` frames or fewer that starts at phase 0, and its period.

    `features` replaces those of `segment`, and `speed` is the playback speed.
    """
    bounds = segment.cycle_frames
    cycle_count = min(math.ceil(length * speed / segment.period), len(bounds) - 1)
    bounds = bounds[rng.integers(len(bounds) - cycle_count) :][: cycle_count + 1]
    frame_count = max(round((bounds[-1] - bounds[0]) / speed), 2)
    phases = np.linspace(0, cycle_count, frame_count + 1)
    frames = np.interp(phases, np.arange(len(bounds)), bounds)
    track = read_track(features, frames, np.gradient(frames)[:, None])
    track[-1, ANKLE_VELOCITY] = track[
        0, ANKLE_VELOCITY
    ]  # the last ankle velocity has no next frame
    track += (phases / cycle_count)[:, None] * (track[0] - track[-1])
    return track[:-1], frame_count / cycle_count


def compute_stride_template(segments: list[ActionSegment]) -> Array:
    """(STRIDE_PHASE_COUNT, 6): the mean ankle positions at each phase of the first cycles."""
    phases = np.arange(STRIDE_PHASE_COUNT) / STRIDE_PHASE_COUNT
    cycles = [
        segment.features[np.interp(phases, (0, 1), segment.cycle_frames[:2]).round().astype(int)]
        for segment in segments
    ]
    return np.array(cycles, float)[..., channels.ANKLES].mean(0)
