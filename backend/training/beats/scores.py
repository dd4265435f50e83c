"""Scores: notes on a known metrical grid, and their import from MIDI files."""

import logging
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import mido
import numpy as np

from ...arrays import Array

logger = logging.getLogger(__name__)

DRUM_CHANNEL = 9
VOLUME_CONTROL = 7
DEFAULT_VOLUME = 100
MIN_NOTE_COUNT = 100
GRID_TOLERANCE = 0.045  # quarter notes from a sixteenth or a triplet
MIN_QUANTIZED_FRACTION = 0.7  # a file with less was played without regard to its grid
LABEL_BPM_LIMITS = (56, 215)


class Note(NamedTuple):
    start: float  # beats
    duration: float
    pitch: int
    velocity: int
    channel: int


@dataclass(frozen=True, kw_only=True)
class Score:
    notes: list[Note]
    programs: dict[int, int]  # General MIDI, by channel
    bar_positions: Array  # of each beat, from 0 at a downbeat
    bpm: float
    lead_channels: tuple[int, ...]  # rendered apart from the drums and from the accompaniment


def read_midi_score(path: Path) -> Score | None:
    """The score at its most common tempo. None if its notes do not follow its bars."""
    midi = mido.MidiFile(path, clip=True)
    notes, signatures = [], [(0.0, 4, 4)]
    programs: dict[int, int] = {}
    sounding: dict[tuple[int, int], tuple[float, int]] = {}
    volumes: dict[int, int] = {}
    tempo_lengths: Counter[int] = Counter()
    time, tempo = 0.0, mido.bpm2tempo(120)
    for message in midi.merged_track:
        time += message.time / midi.ticks_per_beat
        tempo_lengths[tempo] += message.time
        if message.type == "set_tempo":
            tempo = message.tempo
        elif message.type == "time_signature":
            signatures.append((time, message.numerator, message.denominator))
        elif message.type == "program_change":
            programs.setdefault(message.channel, message.program)
        elif message.is_cc(VOLUME_CONTROL):
            volumes[message.channel] = message.value
        elif message.type in ("note_on", "note_off"):
            key = message.channel, message.note
            if key in sounding:
                start, velocity = sounding.pop(key)
                notes.append(Note(start, time - start, message.note, velocity, message.channel))
            if message.type == "note_on" and message.velocity:
                gain = volumes.get(message.channel, DEFAULT_VOLUME) / DEFAULT_VOLUME
                sounding[key] = time, round(message.velocity * gain)
    starts = np.array([note.start for note in notes])
    errors = [np.abs(starts - np.round(starts * division) / division) for division in (3, 4)]
    if (
        len(notes) < MIN_NOTE_COUNT
        or np.mean(np.minimum(*errors) < GRID_TOLERANCE) < MIN_QUANTIZED_FRACTION
    ):
        return None

    beats, bar_positions = _list_beats(signatures, time)
    bpm = mido.tempo2bpm(tempo_lengths.most_common(1)[0][0]) / float(np.median(np.diff(beats)))
    indices = np.arange(len(beats))
    ends = np.interp(starts + [note.duration for note in notes], beats, indices)
    starts = np.interp(starts, beats, indices)
    if not (
        LABEL_BPM_LIMITS[0] < bpm < LABEL_BPM_LIMITS[1]
        and _stresses_downbeats(notes, starts, bar_positions)
    ):
        return None
    channels = sorted({note.channel for note in notes} - {DRUM_CHANNEL})
    return Score(
        notes=[
            note._replace(start=start, duration=end - start)
            for note, start, end in zip(notes, starts.tolist(), ends.tolist(), strict=True)
        ],
        programs=programs,
        bar_positions=bar_positions,
        bpm=bpm,
        lead_channels=tuple(channels[::3]),
    )


def _list_beats(signatures: list[tuple[float, int, int]], end: float) -> tuple[Array, Array]:
    """Each beat's time in quarter notes, and its position in its bar. 6/8 has two beats."""
    beats, bar_positions = [], []
    ends = [*(time for time, _, _ in signatures[1:]), end + 1]
    for (start, numerator, denominator), next_start in zip(signatures, ends, strict=True):
        bar_length = 4 * numerator / denominator
        is_compound = denominator == 8 and numerator % 3 == 0
        beat_count = numerator // 3 if is_compound else max(round(bar_length), 1)
        times = np.arange(start, next_start - 1e-6, bar_length / beat_count)
        beats.append(times)
        bar_positions.append(np.arange(len(times)) % beat_count)
    return np.concatenate(beats), np.concatenate(bar_positions)


def _stresses_downbeats(notes: list[Note], starts: Array, bar_positions: Array) -> bool:
    """Whether long notes start most often on the downbeat. Some files have misplaced bar lines."""
    halves = np.round(2 * starts).astype(int)
    weights = [note.duration * (note.channel != DRUM_CHANNEL) for note in notes]
    return bool(np.bincount(2 * bar_positions[halves // 2] + halves % 2, weights).argmax() == 0)


def read_midi_scores(directory: Path) -> list[Score]:
    scores = []
    for path in sorted(directory.rglob("*.mid")):
        try:
            score = read_midi_score(path)
        except (OSError, ValueError, EOFError, mido.KeySignatureError) as error:
            logger.warning("Skipped %s: %s", path.name, error)
            continue
        if score:
            scores.append(score)
        else:
            logger.warning("Skipped %s: its notes do not follow its bars.", path.name)
    return scores
