"""Synthesises a dance tune with known beat times, for the demo, the warm-up and tests."""

import itertools
import wave
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..arrays import Array

SAMPLE_RATE = 22050
SOUND_SAMPLE_COUNT = SAMPLE_RATE // 2  # the length of each drum hit and note
CHORDS = ((0, 3, 7), (-4, 0, 3), (3, 7, 10), (-2, 2, 5))  # semitones above A, one chord per bar
BASS_HERTZ = 55  # A1
CHORD_HERTZ = 220  # A3
INT16_MAX = 32767


def compute_beat_times(sections: Sequence[tuple[float, float]], start: float = 0.0) -> Array:
    """Return the time of each beat and of the end, in seconds.

    Each section is (BPM, seconds), and is rounded to a whole number of beats.
    """
    periods = [np.full(round(seconds * bpm / 60), 60 / bpm) for bpm, seconds in sections]
    return start + np.append(0, np.cumsum(np.concatenate(periods)))


def synthesize_tune(beats: Array, metre: int = 4) -> Array:
    """Return drums, bass and chords as float32 samples that end at the last time in `beats`.

    `metre` is the number of beats per bar.
    """
    time = np.arange(SOUND_SAMPLE_COUNT) / SAMPLE_RATE
    noise = np.random.default_rng(0).normal(size=SOUND_SAMPLE_COUNT + 1)
    kick = np.sin(2 * np.pi * (48 * time - 4 * np.expm1(-30 * time))) * np.exp(-14 * time)
    snare = (0.3 * noise[1:] + 0.3 * np.sin(2 * np.pi * 190 * time)) * np.exp(-24 * time)
    hi_hat = 0.05 * np.diff(noise) * np.exp(-70 * time)
    bass_notes = [0.25 * _synthesize_note(BASS_HERTZ, chord[0], time) for chord in CHORDS]
    chord_sounds = [
        0.06 * sum(_synthesize_note(CHORD_HERTZ, semitones, time) for semitones in chord)
        for chord in CHORDS
    ]

    samples = np.zeros(round(beats[-1] * SAMPLE_RATE) + SOUND_SAMPLE_COUNT, np.float32)

    def add_sound(seconds: float, sound: Array) -> None:
        start = round(seconds * SAMPLE_RATE)
        samples[start : start + SOUND_SAMPLE_COUNT] += sound

    for index, (beat_time, next_beat_time) in enumerate(itertools.pairwise(beats)):
        bar, beat = divmod(index, metre)
        if beat == 0:
            drums = kick
        elif beat % 2 == 1 or metre == 3:
            drums = 0.4 * kick + snare
        else:
            drums = 0.8 * kick
        chord_index = bar % len(CHORDS)
        add_sound(beat_time, drums + hi_hat + bass_notes[chord_index])
        add_sound((beat_time + next_beat_time) / 2, hi_hat + chord_sounds[chord_index])
    return 0.5 * samples[:-SOUND_SAMPLE_COUNT]


def _synthesize_note(base_hertz: float, semitones: int, time: Array) -> Array:
    """Return four harmonics with a short attack and an exponential decay."""
    hertz = base_hertz * 2 ** (semitones / 12)
    tone = sum(
        np.sin(2 * np.pi * hertz * harmonic * time) / harmonic**1.5 for harmonic in (1, 2, 3, 4)
    )
    return tone * np.exp(-11 * time) * np.minimum(300 * time, 1)


def write_wav(path: Path, samples: Array) -> Path:
    """Write `samples` in [-1, 1] as a 16-bit mono WAV file at `SAMPLE_RATE`, and return `path`."""
    with wave.open(str(path), "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(SAMPLE_RATE)
        file.writeframes((np.clip(samples, -1, 1) * INT16_MAX).astype("<i2").tobytes())
    return path
