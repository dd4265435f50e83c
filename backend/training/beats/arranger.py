"""Composes random songs in popular genres, which are scarce among openly licensed MIDI files."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ...arrays import Array
from .genres import GENRES, Genre
from .scores import DRUM_CHANNEL, Note, Score

SECTION_COUNT = 8
SECTION_BAR_COUNTS = (2, 4, 4, 4, 8, 8)
BASS_CHANNEL, LEAD_CHANNEL, CHORD_CHANNELS = 0, 1, (2, 3, 4)
MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)
DEGREE_PROBABILITIES = (0.24, 0.1, 0.08, 0.2, 0.18, 0.19, 0.01)
ANTICIPATION_PROBABILITY = 0.22  # of a section in which some chords change an eighth early

# General MIDI programs and drum notes.
BASS_PROGRAMS = range(32, 40)
VOICE_PROGRAMS = (52, 53, 54, 85, 85, 53, 64, 65, 66, 40, 56, 73, 80, 81, 22, 29)
ACOUSTIC_PROGRAMS = (0, 0, 1, 4, 5, 11, 12, 16, 17, 21, 24, 25, 25, 26, 27, 27, 28, 45, 48, 49, 61)
SYNTH_PROGRAMS = (0, 4, 5, 17, 27, 45, 50, 51, 62, 63, 80, 81, 87, 88, 89, 90, 91, 95, 99)
DISTORTED_PROGRAMS = (29, 30, 30)
ACOUSTIC_KITS, ELECTRONIC_KITS = (0, 0, 8, 16, 32, 40), (24, 25, 25, 16, 0)
KICKS, SNARES, CRASHES = (35, 36), (38, 38, 40, 39, 37), (49, 57, 55)
CYMBALS, TOMS = (42, 42, 42, 44, 46, 51, 54, 69, 70), (38, 50, 48, 47, 45, 43)
PERCUSSION = (54, 56, 60, 62, 63, 64, 69, 75, 76)


@dataclass(frozen=True, kw_only=True)
class Harmony:
    """The chords of a section, as scale degrees. Times are steps from the section's start."""

    starts: Array
    degrees: Array
    key: int

    def get_pitch(self, step: int, interval: int, lowest_pitch: int) -> int:
        """The note `interval` degrees above the chord's root, in the octave from `lowest_pitch`."""
        degree = self.degrees[np.searchsorted(self.starts, step, "right") - 1] + interval
        return int(lowest_pitch + (self.key + MAJOR_SCALE[degree % 7] - lowest_pitch) % 12)


class Arranger:
    def __init__(self, rng: Generator, genre: Genre) -> None:
        self._rng, self._genre = rng, genre
        self._bar_steps = len(genre.kick.replace(" ", ""))
        self._key = int(rng.integers(12))
        self._has_drums = rng.random() < 0.85

    def compose_score(self) -> Score:
        rng, genre = self._rng, self._genre
        sections = [self._compose_section(int(rng.choice(SECTION_BAR_COUNTS))) for _ in range(4)]
        notes, step = [], 0
        for index in np.cumsum(rng.integers(4, size=SECTION_COUNT)) % len(sections):
            section_notes, step_count = sections[index]
            notes += [note._replace(start=note.start + step) for note in section_notes]
            step += step_count
        beat_count = step // genre.steps_per_beat
        chord_programs = SYNTH_PROGRAMS if genre.is_electronic else ACOUSTIC_PROGRAMS
        programs = {
            DRUM_CHANNEL: rng.choice(ELECTRONIC_KITS if genre.is_electronic else ACOUSTIC_KITS),
            BASS_CHANNEL: rng.choice(BASS_PROGRAMS),
            LEAD_CHANNEL: rng.choice(VOICE_PROGRAMS),
            **{channel: rng.choice(chord_programs) for channel in CHORD_CHANNELS},
        }
        if genre.is_distorted:
            programs |= {channel: rng.choice(DISTORTED_PROGRAMS) for channel in CHORD_CHANNELS[:2]}
        return Score(
            notes=self._convert_to_beats([note for note in notes if note.start >= 0]),
            programs={channel: int(program) for channel, program in programs.items()},
            bar_positions=np.arange(beat_count) % (self._bar_steps // genre.steps_per_beat),
            bpm=rng.uniform(*genre.bpm_range),
            lead_channels=(LEAD_CHANNEL,),
        )

    def _convert_to_beats(self, notes: list[Note]) -> list[Note]:
        """Swing delays every second eighth or sixteenth."""
        rng, genre = self._rng, self._genre
        swing = rng.uniform(0.56, 0.68) if rng.random() < genre.swing_probability else 0.5
        unit = 1 if genre.bpm_range[1] > 160 else 0.5

        def convert_step(step: float) -> float:
            whole, fraction = divmod(step / genre.steps_per_beat / unit, 1)
            return unit * (whole + float(np.interp(fraction, (0, 0.5, 1), (0, swing, 1))))

        return [
            note._replace(
                start=convert_step(note.start), duration=note.duration / genre.steps_per_beat
            )
            for note in notes
        ]

    def _compose_section(self, bar_count: int) -> tuple[list[Note], int]:
        """Its notes, timed in steps, and its length."""
        rng, genre = self._rng, self._genre
        step_count = bar_count * self._bar_steps
        harmony = self._compose_harmony(step_count)
        kick_steps = self._sample_steps(genre.kick, step_count)
        notes: list[Note] = []
        if self._has_drums and rng.random() < 0.85:
            notes += self._play_drums(kick_steps, step_count)
        if rng.random() < 0.85:
            follows_kick = rng.random() < 0.4
            steps = (
                kick_steps
                if follows_kick
                else self._sample_steps(rng.choice(genre.bass), step_count)
            )
            notes += self._play_bass(harmony, steps, step_count)
        for channel in CHORD_CHANNELS[: rng.integers(1, len(CHORD_CHANNELS) + 1)]:
            notes += self._play_chords(harmony, channel, step_count)
        if rng.random() < 0.8:
            notes += self._play_melody(harmony, step_count)
        if rng.random() < 0.15:  # a stop before the next section
            stop = step_count - genre.steps_per_beat * rng.integers(1, 4)
            notes = [note for note in notes if note.start < stop or note.channel == LEAD_CHANNEL]
        return notes, step_count

    def _sample_steps(self, pattern: str, step_count: int) -> Array:
        """The steps that sound, which repeat every one or two bars."""
        chances = np.array(list(pattern.replace(" ", "")), int) / 9
        first, second = self._rng.random((2, len(chances))) < chances
        if self._rng.random() < 0.55:
            second = first
        return np.flatnonzero(np.resize(np.r_[first, second], step_count))

    def _compose_harmony(self, step_count: int) -> Harmony:
        rng, bar = self._rng, self._bar_steps
        lengths = [[bar], [bar], [bar], [2 * bar], [bar, bar, 2 * bar], [4 * bar]]
        if bar == 4 * self._genre.steps_per_beat:
            lengths += [[bar // 2], [bar, bar // 2, bar // 2], [bar * 3 // 8, bar * 5 // 8]]
        starts = np.r_[0, np.cumsum(np.resize(lengths[rng.integers(len(lengths))], 32))]
        if rng.random() < ANTICIPATION_PROBABILITY:
            starts[1::2] -= self._genre.steps_per_beat // 2
        loop = rng.choice(7, rng.choice([2, 4, 4, 4, 8]), p=DEGREE_PROBABILITIES)
        starts = starts[starts < step_count]
        return Harmony(starts=starts, degrees=np.resize(loop, len(starts)), key=self._key)

    def _play_drums(self, kick_steps: Array, step_count: int) -> Iterator[Note]:
        rng, genre = self._rng, self._genre
        beat = genre.steps_per_beat
        fill_start = step_count - beat * rng.choice([0, 0, 1, 2, 3])
        percussion = "".join(rng.choice(list("0279"), self._bar_steps // 2)) * 2
        parts = [
            (KICKS, kick_steps, 112, 0.93),
            (SNARES, self._sample_steps(genre.snare, step_count), 110, 0.85),
            (CYMBALS, self._sample_steps(rng.choice(genre.cymbal), step_count), 85, 0.88),
            (PERCUSSION, self._sample_steps(percussion, step_count), 70, 0.3),
        ]
        for pitches, steps, velocity, probability in parts:
            pitch, accent = int(rng.choice(pitches)), rng.uniform(-8, 28)
            if rng.random() < probability:
                for step in steps[steps < fill_start].tolist():
                    yield Note(
                        step, 1, pitch, round(velocity - accent * bool(step % beat)), DRUM_CHANNEL
                    )
        for step in range(fill_start, step_count):
            if rng.random() < 0.75:
                yield Note(step, 1, TOMS[(step - fill_start) // 2], 100, DRUM_CHANNEL)
        if rng.random() < 0.65:
            for step in range(0, step_count, self._bar_steps * rng.choice([2, 4, 8])):
                yield Note(step, 4, int(rng.choice(CRASHES)), 100, DRUM_CHANNEL)

    def _play_bass(self, harmony: Harmony, steps: Array, step_count: int) -> Iterator[Note]:
        rng = self._rng
        steps = np.union1d(steps, harmony.starts if rng.random() < 0.8 else [0])
        intervals = rng.choice([0, 2, 4, 6, 3], self._bar_steps) * (
            rng.random(self._bar_steps) < rng.uniform(0, 0.7)
        )
        intervals[0] = 0
        legato, velocity = rng.uniform(0.5, 1), int(rng.integers(85, 120))
        for step, length in zip(steps.tolist(), np.diff(steps, append=step_count), strict=True):
            pitch = harmony.get_pitch(step, intervals[step % self._bar_steps], 29)
            yield Note(step, length * legato, pitch, velocity, BASS_CHANNEL)

    def _play_chords(self, harmony: Harmony, channel: int, step_count: int) -> Iterator[Note]:
        rng, genre = self._rng, self._genre
        pattern = rng.choice(genre.chords)
        steps = self._sample_steps(pattern, step_count)
        is_off_beat = pattern.startswith("0")
        if not is_off_beat:
            steps = np.union1d(steps, harmony.starts)
        is_power_chord = genre.is_distorted and channel != CHORD_CHANNELS[-1]
        intervals = (0, 4) if is_power_chord else (0, 2, 4, 6)[: rng.choice([3, 3, 4])]
        lowest_pitch = 38 if is_power_chord else int(rng.integers(48, 68))
        is_arpeggio = len(steps) >= step_count / 2 and rng.random() < 0.45
        arpeggio = rng.integers(7 if is_power_chord else 3, size=rng.choice([3, 4, 8]))
        legato = rng.uniform(0.2, 0.5) if is_off_beat else rng.uniform(0.6, 1)
        velocities = rng.integers(55, 100) + rng.integers(-12, 12, self._bar_steps)
        for index, (step, length) in enumerate(
            zip(steps.tolist(), np.diff(steps, append=step_count), strict=True)
        ):
            sounding = [2 * arpeggio[index % len(arpeggio)]] if is_arpeggio else intervals
            for interval in sounding:
                pitch = harmony.get_pitch(step, interval, lowest_pitch)
                yield Note(
                    step, length * legato, pitch, int(velocities[step % self._bar_steps]), channel
                )

    def _play_melody(self, harmony: Harmony, step_count: int) -> Iterator[Note]:
        """Phrases of two bars, which start before, on or after the downbeat, as a singer's do."""
        rng, beat = self._rng, self._genre.steps_per_beat
        phrase_steps = 2 * self._bar_steps
        lengths = rng.choice([[1, 1, 2, 2, 3], [2, 2, 2, 4, 6], [2, 4, 4, 6, 8]])
        rhythm = np.r_[0, np.cumsum(rng.choice(lengths, phrase_steps))]
        rhythm = rhythm[rhythm < phrase_steps * rng.uniform(0.5, 0.9)]
        offset, lowest_pitch = rng.integers(-3, 4) * (beat // 2), int(rng.integers(50, 66))
        for start in range(offset, step_count + offset, phrase_steps):
            for step, length in zip(
                start + rhythm, np.diff(rhythm, append=rhythm[-1] + 1.5 * beat), strict=True
            ):
                pitch = harmony.get_pitch(
                    max(step, 0), int(rng.choice([0, 1, 2, 2, 4, 4, 5])), lowest_pitch
                )
                yield Note(
                    step + rng.normal(0, 0.17),
                    length,
                    pitch,
                    int(rng.integers(85, 125)),
                    LEAD_CHANNEL,
                )


def compose_random_score(rng: Generator) -> Score:
    genres = list(GENRES.values())
    weights = np.array([genre.weight for genre in genres])
    return Arranger(rng, genres[rng.choice(len(genres), p=weights / weights.sum())]).compose_score()
