"""Performs excerpts of scores with FluidSynth, and keeps the spectra of their stems."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import mido
import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...audio.decoding import SAMPLE_RATE
from ...dance.spectrum import compute_band_powers
from ...motion import filters
from .scores import DRUM_CHANNEL, Score

EXCERPT_SECONDS = 40
STEM_SECONDS = EXCERPT_SECONDS + 2  # the stems are rendered in turn, and each rings out
DRUMS, ACCOMPANIMENT, LEAD = range(3)
TICKS_PER_SECOND = 1000
RUBATO_PROBABILITY = 0.15
TEMPO_CHANGE_PROBABILITY = 0.08
STORAGE_EXPONENT = 0.25  # of the power, so that its range fits half precision


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    """`mel` and `pitches` are (stems, frames, bands), raised to STORAGE_EXPONENT."""

    mel: Array
    pitches: Array
    beats: Array  # seconds
    bar_positions: Array


def render_excerpt(rng: Generator, score: Score, soundfont: Path) -> Excerpt:
    beat_times = _sample_beat_times(rng, score)
    with tempfile.TemporaryDirectory() as directory:
        midi_path, audio_path = Path(directory, "stems.mid"), Path(directory, "stems.raw")
        _create_midi(rng, score, beat_times).save(midi_path)
        subprocess.run(
            [
                *("fluidsynth", "-niq", "-C0", f"-R{rng.integers(2)}", f"-r{SAMPLE_RATE}"),
                *("-o", "synth.dynamic-sample-loading=1", "-o", "synth.polyphony=48"),
                *("-T", "raw", "-O", "float", "-F", audio_path, soundfont.resolve(), midi_path),
            ],
            check=True,
            capture_output=True,
        )
        samples = np.fromfile(audio_path, np.float32)
    samples = samples[::2] + samples[1::2]
    length = 3 * STEM_SECONDS * SAMPLE_RATE
    stems = np.pad(samples[:length], (0, max(length - len(samples), 0))).reshape(3, -1)
    spectra = [compute_band_powers(stem[: EXCERPT_SECONDS * SAMPLE_RATE]) for stem in stems]
    is_heard = (beat_times >= 0) & (beat_times < EXCERPT_SECONDS)
    return Excerpt(
        mel=(np.array([s.mel for s in spectra]) ** STORAGE_EXPONENT).astype(np.float16),
        pitches=(np.array([s.pitches for s in spectra]) ** STORAGE_EXPONENT).astype(np.float16),
        beats=beat_times[is_heard],
        bar_positions=score.bar_positions[is_heard],
    )


def _sample_beat_times(rng: Generator, score: Score) -> Array:
    """The time of each beat of `score`, from the start of a random excerpt."""
    count = len(score.bar_positions)
    drift = rng.uniform(0.1, 0.3) if rng.random() < RUBATO_PROBABILITY else rng.choice([0, 0.04])
    log_periods = filters.smooth_gaussian(rng.normal(0, drift, count), 4)
    if rng.random() < TEMPO_CHANGE_PROBABILITY:
        log_periods += rng.uniform(-0.3, 0.3) * (np.arange(count) // 48 % 2)
    times = np.cumsum(60 / score.bpm * np.exp(log_periods))
    return times - rng.uniform(0, max(times[-1] - EXCERPT_SECONDS, 0))


def _create_midi(rng: Generator, score: Score, beat_times: Array) -> mido.MidiFile:
    indices = np.arange(len(beat_times))
    starts, durations = np.array([note[:2] for note in score.notes]).T
    ends = np.interp(starts + durations, indices, beat_times)
    starts = np.interp(starts, indices, beat_times) + rng.normal(
        0, rng.uniform(0, 0.012), len(ends)
    )
    transposition = int(rng.integers(-3, 4))
    events = [
        (0.0, mido.Message("program_change", channel=channel, program=program))
        for channel, program in score.programs.items()
    ]
    for note, start, end in zip(score.notes, starts.tolist(), ends.tolist(), strict=True):
        if 0 <= start < EXCERPT_SECONDS:
            is_drum = note.channel == DRUM_CHANNEL
            stem = (
                DRUMS if is_drum else LEAD if note.channel in score.lead_channels else ACCOMPANIMENT
            )
            pitch = min(max(note.pitch + (0 if is_drum else transposition), 0), 127)
            velocity = min(max(round(note.velocity * rng.uniform(0.9, 1.1)), 1), 127)
            end = min(max(end - 0.015, start + 0.03), EXCERPT_SECONDS + 0.1)
            for time, level in ((start, velocity), (end, 0)):
                message = mido.Message(
                    "note_on", skip_checks=True, channel=note.channel, note=pitch, velocity=level
                )
                events.append((time + stem * STEM_SECONDS, message))
    events.sort(key=lambda event: event[0])
    ticks = np.round([time * TICKS_PER_SECOND for time, _ in events]).astype(int)
    track = mido.MidiTrack([mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(60))])
    for (_, message), delta in zip(events, np.diff(ticks, prepend=0).tolist(), strict=True):
        message.time = delta
        track.append(message)
    return mido.MidiFile(ticks_per_beat=TICKS_PER_SECOND, tracks=[track])
