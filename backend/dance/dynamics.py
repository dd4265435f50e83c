"""A song's dynamics on a beat grid: silence, energy, breaks and accents."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import percentile_filter

from ..arrays import Array
from ..motion import filters
from .beat_features import average_between, subdivide_beats
from .spectrum import Spectrum, convert_to_decibels

MIN_OVERLAP_SECONDS = 0.05  # with the song, for a beat's level to be measured
IDLE_THRESHOLD_DB = -38  # relative to the 90th percentile of the level; the dancer idles below it
DYNAMIC_RANGE_DB = 50  # beats further below the peak are left out of that percentile
MAX_REST_BEATS = 2  # a rest up to this long is not idled through
# A compressed record gets the steeper slope, so that its chorus still stands out.
ENERGY_PER_DB, MAX_ENERGY_PER_DB = 0.055, 0.13
TYPICAL_ENERGY_RANGE = 0.55  # between the 20th and 80th percentiles
MAX_ENERGY, MAX_PLAIN_ENERGY = 0.4, 0.36
LEVEL_SIGMA_BEATS = 1.5

BREAK_DEPTH_DB = 11  # under the music on both sides
MAX_BREAK_BEATS = 8
BREAK_CONTEXT_BEATS = 4
ACCENT_SECONDS = 0.12
ACCENT_HEIGHT_DB = 3  # over the same beat of the bars around it
ACCENT_RISE_DB = 3
DROP_RISE_DB = 4  # from one bar to the next
MIN_ACCENT_GAP_BEATS = 3


@dataclass(frozen=True, kw_only=True)
class Dynamics:
    """Each array has a value for each interval between beats, unless noted."""

    playing: Array  # 1 to dance, 0 to idle
    energy: Array  # the log of a factor on the joints' speed
    plain_energy: Array  # the same from power alone, for a model that is not choreographed
    breaks: list[tuple[int, int]]  # the beats at which the music stops and resumes
    accents: Array  # (accents,) beat indices, in halves
    drops: Array  # (drops,) the accents at which a louder passage begins


def compute_dynamics(spectrum: Spectrum, beats: Array, bar_positions: Array) -> Dynamics:
    loudness = spectrum.perceived_loudness
    levels = convert_to_decibels(average_between(loudness, beats))
    indices = np.arange(len(levels))
    # The end levels are held past the song, so that the dance neither fades in nor out.
    is_in_song = beats[1:] > MIN_OVERLAP_SECONDS
    is_in_song &= beats[:-1] < spectrum.seconds - MIN_OVERLAP_SECONDS
    power_levels = 10 * np.log10(average_between(spectrum.loudness, beats) + 1e-12)
    levels, power_levels = (
        np.interp(indices, indices[is_in_song], values[is_in_song])
        for values in (levels, power_levels)
    )

    loud_level = np.percentile(levels[levels > levels.max() - DYNAMIC_RANGE_DB], 90)
    is_audible = levels > loud_level + IDLE_THRESHOLD_DB
    is_playing = is_audible.copy()
    for previous, following in itertools.pairwise(indices[is_audible]):
        if following - previous - 1 <= MAX_REST_BEATS:
            is_playing[previous:following] = True

    half_beats = subdivide_beats(beats, 2)
    late_levels = convert_to_decibels(average_between(loudness, half_beats)[1::2])
    breaks = _find_breaks(levels, late_levels)
    is_sustained = is_audible.copy()
    for start, end in breaks:
        is_sustained[start:end] = False
    is_sustained &= is_in_song
    sustained_levels = filters.smooth_gaussian(levels[is_sustained], LEVEL_SIGMA_BEATS, "symmetric")
    sustained_levels = np.interp(indices, indices[is_sustained], sustained_levels)
    drops = _find_drops(levels, bar_positions, is_audible)
    power_levels = np.interp(indices, indices[is_audible], power_levels[is_audible])
    power_levels = filters.smooth_gaussian(power_levels, LEVEL_SIGMA_BEATS)
    return Dynamics(
        playing=is_playing.astype(float),
        energy=_compute_energy(sustained_levels, is_playing, MAX_ENERGY_PER_DB, MAX_ENERGY),
        plain_energy=_compute_energy(power_levels, is_playing, ENERGY_PER_DB, MAX_PLAIN_ENERGY),
        breaks=breaks,
        accents=_find_accents(loudness, half_beats, drops, loud_level),
        drops=drops,
    )


def _compute_energy(levels: Array, is_playing: Array, max_slope: float, limit: float) -> Array:
    soft, median, loud = np.percentile(levels[is_playing], [20, 50, 80])
    slope = np.clip(TYPICAL_ENERGY_RANGE / (loud - soft + 1e-9), ENERGY_PER_DB, max_slope)
    return limit * np.tanh(slope * (levels - (soft + median + loud) / 3) / limit)


def _find_breaks(levels: Array, late_levels: Array) -> list[tuple[int, int]]:
    """`late_levels` are of each beat's second half. A break starts on its last hit, if any."""
    breaks: list[tuple[int, int]] = []
    windows = np.lib.stride_tricks.sliding_window_view(levels, BREAK_CONTEXT_BEATS)
    thresholds = np.percentile(windows, 30, axis=1) - BREAK_DEPTH_DB  # of the beats from each one
    end = 0
    for start in range(BREAK_CONTEXT_BEATS, len(thresholds)):
        threshold = thresholds[start - BREAK_CONTEXT_BEATS]
        if start < end + BREAK_CONTEXT_BEATS or levels[start] > threshold:
            continue
        stop = start + int(np.argmax(levels[start : start + MAX_BREAK_BEATS + 1] > threshold))
        if start < stop < len(thresholds) and np.median(levels[start:stop]) < thresholds[stop]:
            end = stop
            breaks.append((start - int(late_levels[start - 1] < threshold), end))
    return breaks


def _find_drops(levels: Array, bar_positions: Array, is_audible: Array) -> Array:
    """The downbeats at which two bars are much louder than both of the two before."""
    edges = np.flatnonzero(bar_positions[:-1] == 0)
    if len(edges) < 4:
        return np.zeros(0, int)
    bar_levels = np.add.reduceat(levels, edges) / np.diff(edges, append=len(levels))
    after = np.minimum(bar_levels[2:-1], bar_levels[3:])
    is_drop = after - bar_levels[1:-2] > DROP_RISE_DB
    is_drop &= bar_levels[2:-1] - bar_levels[1:-2] >= bar_levels[1:-2] - bar_levels[:-3]
    return np.asarray(edges[2:-1][is_drop & is_audible[edges[2:-1]]])


def _find_accents(loudness: Array, half_beats: Array, drops: Array, loud_level: float) -> Array:
    """The drops, and the sounds that stand out from the pattern around them, strongest first."""
    after, before = (
        convert_to_decibels(average_between(loudness, (half_beats[:, None] + offsets).ravel())[::2])
        for offsets in ((0, ACCENT_SECONDS), (-ACCENT_SECONDS, 0))
    )
    # Louder than the usual peak of the beats on either side, so that no backbeat is an accent.
    is_heard = after > loud_level + IDLE_THRESHOLD_DB
    peaks = np.full(len(after), np.inf)
    if is_heard.any():
        peaks[is_heard] = percentile_filter(filters.compute_sliding_max(after[is_heard], 4), 30, 25)
    heights = np.where(after - before > ACCENT_RISE_DB, after - peaks, 0)
    heights[after < loud_level - BREAK_DEPTH_DB] = 0
    heights[2 * drops] = np.inf
    accents: list[float] = []
    for index in np.argsort(-heights)[: np.count_nonzero(heights > ACCENT_HEIGHT_DB)]:
        if all(abs(index / 2 - other) >= MIN_ACCENT_GAP_BEATS for other in accents):
            accents.append(index / 2)
    return np.sort(accents)
