"""Mixes rendered stems into training examples that are as dense and as blurred as real records."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from ...arrays import Array
from ...dance.beat_features import compute_beat_features, compute_frame_features
from ...dance.spectrum import BAND_COUNT, FRAME_RATE, PITCH_STRIDE, BandPowers, Spectrum
from .rendering import DRUMS, LEAD, STORAGE_EXPONENT, Excerpt

EXAMPLE_FRAME_COUNT = 1024
EXAMPLE_BEAT_COUNT = 48
MAX_LOG_STRETCH = 0.17
STEM_LEVEL_DB = (-3, 0, -3)  # drums, accompaniment and lead; each varies by STEM_SPREAD_DB
STEM_SPREAD_DB = 5
MUTED_DRUMS_PROBABILITY = 0.15
STRANGER_PROBABILITY = 0.5  # of a lead from another song, which stands in for a loose singer
EQUALIZER_SPREAD_DB = 4
TARGET_SIGMA_FRAMES = 1.5
# The tracker's grid may be in half or double time.
HALF_TIME_BPM, DOUBLE_TIME_BPM = 150, 72


class Mix(NamedTuple):
    spectrum: Spectrum
    beats: Array
    bar_positions: Array


def _read_stems(stored: Array, start: float, count: int, speed: float) -> Array:
    frames = np.minimum(start + speed * np.arange(count), stored.shape[1] - 1.001)
    indices = frames.astype(int)
    low, high = (stored[:, indices + offset].astype(np.float32) for offset in (0, 1))
    values = low + (high - low) * (frames - indices)[:, None].astype(np.float32)
    return values ** round(1 / STORAGE_EXPONENT)


def _add_reverb(power: Array, wetness: float, decay_frames: float) -> Array:
    decay = np.exp(-1 / decay_frames)
    return power + wetness * lfilter([1 - decay], [1, -decay], power, axis=0).astype(np.float32)


def mix_excerpt(rng: Generator, excerpts: list[Excerpt], frame_count: int | None = None) -> Mix:
    """A random part of a random excerpt, or all of it without `frame_count`."""
    excerpt, stranger = (excerpts[index] for index in rng.integers(len(excerpts), size=2))
    speed = np.exp(rng.uniform(-MAX_LOG_STRETCH, MAX_LOG_STRETCH))
    frame_count = frame_count or int(excerpt.mel.shape[1] / speed)
    start = rng.uniform(0, max(excerpt.mel.shape[1] - frame_count * speed, 0))
    mel, pitches = (
        np.concatenate(
            [_read_stems(stems, start / stride, -(-frame_count // stride), speed) for stems in pair]
        )
        for pair, stride in (
            ((excerpt.mel, stranger.mel[LEAD:]), 1),
            ((excerpt.pitches, stranger.pitches[LEAD:]), PITCH_STRIDE),
        )
    )
    levels = mel.mean((1, 2))
    decibels = np.r_[STEM_LEVEL_DB, -6] + rng.normal(0, STEM_SPREAD_DB, len(levels))
    gains = 10 ** (decibels / 10) / (levels + 0.01 * levels.max() + 1e-9)
    gains[-1] *= rng.random() < STRANGER_PROBABILITY
    if rng.random() < MUTED_DRUMS_PROBABILITY:
        gains[DRUMS] *= 1e-4

    knots = rng.normal(0, EQUALIZER_SPREAD_DB, (len(gains), 7)) + np.linspace(
        0, rng.uniform(-4, 10), 7
    )
    curves = [np.interp(np.linspace(0, 6, BAND_COUNT), range(7), row) for row in knots]
    band_gains = (gains[:, None] * 10 ** (np.array(curves) / 10)).astype(np.float32)
    mel = np.einsum("sfb,sb->fb", mel, band_gains)
    pitches = np.tensordot(gains.astype(np.float32), pitches, 1)
    wetness, decay_frames = rng.uniform(0, 1) ** 2, rng.uniform(4, 25)
    noise_level = 10 ** rng.uniform(-3, -0.3)
    mel, pitches = (
        power
        + noise_level * power.mean(0) * rng.standard_exponential(power.shape, np.float32)
        + 1e-9
        for power in (
            _add_reverb(mel, wetness, decay_frames),
            _add_reverb(pitches, wetness, decay_frames / PITCH_STRIDE),
        )
    )
    spectrum = Spectrum.from_powers(BandPowers(mel, np.zeros(0), pitches), frame_count / FRAME_RATE)
    return Mix(spectrum, (excerpt.beats - start / FRAME_RATE) / speed, excerpt.bar_positions)


def sample_frame_example(rng: Generator, excerpts: list[Excerpt]) -> tuple[Array, Array]:
    """Features, and (frames, 2) targets: a pulse at each beat, and whether it is a downbeat."""
    mix = mix_excerpt(rng, excerpts, EXAMPLE_FRAME_COUNT)
    distances = np.abs(np.arange(EXAMPLE_FRAME_COUNT)[:, None] - mix.beats * FRAME_RATE)
    pulses = np.exp(-0.5 * (distances.min(1) / TARGET_SIGMA_FRAMES) ** 2)
    targets = np.column_stack([pulses, mix.bar_positions[distances.argmin(1)] == 0])
    return compute_frame_features(mix.spectrum), targets.astype(np.float32)


def sample_beat_example(rng: Generator, excerpts: list[Excerpt]) -> tuple[Array, Array]:
    """EXAMPLE_BEAT_COUNT rows of features, and of targets: 1 at a downbeat, and -1 as padding."""
    mix = mix_excerpt(rng, excerpts)
    bpm = 60 / np.median(np.diff(mix.beats)) * np.exp(rng.normal(0, 0.08))
    stride = 2 if bpm > HALF_TIME_BPM else 0.5 if bpm < DOUBLE_TIME_BPM else 1
    indices = np.arange(mix.bar_positions.argmin() % stride, len(mix.beats) - 1, stride)
    beats = np.interp(indices, np.arange(len(mix.beats)), mix.beats)
    features = compute_beat_features(mix.spectrum, beats + rng.normal(0, 0.008, len(beats)))
    targets = np.isin(indices[:-1], np.flatnonzero(mix.bar_positions == 0)).astype(np.float32)
    start = rng.integers(max(len(targets) - EXAMPLE_BEAT_COUNT, 0) + 1)
    rows = slice(start, start + EXAMPLE_BEAT_COUNT)
    padding = 0, EXAMPLE_BEAT_COUNT - len(targets[rows])
    return np.pad(features[rows], (padding, (0, 0))), np.pad(
        targets[rows], padding, constant_values=-1
    )
