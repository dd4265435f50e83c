"""A song's beats, bars and sections, and its dynamics per beat."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from ..arrays import Array
from .bars import compute_triple_evidence, count_bar_positions, find_bar_positions, find_metre
from .beat_features import compute_beat_descriptors, compute_beat_features, compute_frame_features
from .beat_network import load_beat_network
from .beats import fit_constant_beats, track_beats
from .dynamics import MIN_OVERLAP_SECONDS, Dynamics, compute_dynamics
from .request import PACE_FACTORS, DanceOptions
from .sections import Section, find_sections
from .spectrum import FRAME_RATE, Spectrum

DOWNBEAT_LOG_ODDS = -1.1  # of a beat about which nothing is known
FRAME_ODDS_WEIGHT = 0.5


@dataclass(frozen=True, kw_only=True)
class BeatGrid:
    beats: Array  # seconds; they span the song
    bar_positions: Array  # each beat's index in its bar
    metre: int  # beats in most bars
    dynamics: Dynamics


@dataclass(frozen=True, eq=False)
class SongAnalysis:
    """The part of the analysis that does not depend on the options, so that it can be cached."""

    spectrum: Spectrum

    @cached_property
    def _frame_logits(self) -> Array:
        return load_beat_network().predict_frames(compute_frame_features(self.spectrum))

    @cached_property
    def beats(self) -> Array:
        """The detected beat times, in seconds."""
        return track_beats(self.spectrum, self._frame_logits)

    @cached_property
    def bar_positions(self) -> Array:
        """The index of each of `beats` in its bar."""
        return self._find_bar_positions(self.beats)

    @cached_property
    def sections(self) -> list[Section]:
        return find_sections(self.spectrum, self.beats, self.bar_positions)

    def get_beat_grid(self, options: DanceOptions) -> BeatGrid:
        """The beats to dance to, after the `bpm`, `first_beat` and `pace` options."""
        if options.bpm:
            # `first_beat` overrides the phase, which then only numbers the beats, as in format 1.
            is_given = options.first_beat >= 0
            strengths = self.spectrum.onsets if is_given else expit(self._frame_logits[:, 0])
            beats = fit_constant_beats(self.spectrum, strengths, options.bpm)
            bar_positions = self._find_bar_positions(beats)
        else:
            beats, bar_positions = self.beats, self.bar_positions
        metre = find_metre(bar_positions)
        if options.first_beat >= 0:
            nearest = int(np.abs(beats - options.first_beat).argmin())
            period = np.gradient(beats)[nearest]
            beats = beats + np.clip(options.first_beat - beats[nearest], -period, period)
            bar_positions = (np.arange(len(beats)) - nearest) % metre

        if (stride := 1 / PACE_FACTORS[options.pace]) != 1:
            first_downbeat = int(bar_positions.argmin())
            # The end is just past the last index, so that the last beat is included.
            indices = np.arange(first_downbeat % stride, len(beats) - 0.99, stride)
            beats = np.interp(indices, np.arange(len(beats)), beats)
            anchors = np.flatnonzero(bar_positions == 0) if stride < 1 else first_downbeat
            bar_positions = count_bar_positions(np.isin(indices, anchors), metre)
        dynamics = compute_dynamics(self.spectrum, beats, bar_positions)
        return BeatGrid(beats=beats, bar_positions=bar_positions, metre=metre, dynamics=dynamics)

    def _find_bar_positions(self, beats: Array) -> Array:
        """Both networks give odds of a downbeat. A beat that is not heard has none."""
        is_inside = (beats > -MIN_OVERLAP_SECONDS) & (beats < self.spectrum.seconds)
        log_odds = np.full(len(beats), DOWNBEAT_LOG_ODDS)
        triple_evidence = 0.0
        if is_inside.sum() > 1:
            _, _, timbre, rhythm = compute_beat_descriptors(self.spectrum, beats[is_inside])
            triple_evidence = compute_triple_evidence([timbre, rhythm])
            features = compute_beat_features(self.spectrum, beats[is_inside])
            frames = np.arange(len(self._frame_logits))
            frame_odds = np.interp(beats[is_inside] * FRAME_RATE, frames, self._frame_logits[:, 1])
            beat_odds = np.append(load_beat_network().predict_downbeats(features), frame_odds[-1])
            log_odds[is_inside] = beat_odds + FRAME_ODDS_WEIGHT * (frame_odds - beat_odds)
        return find_bar_positions(log_odds, triple_evidence)


def analyze_song(samples: Array) -> SongAnalysis:
    """`samples` is mono, at `audio.decoding.SAMPLE_RATE`."""
    return SongAnalysis(Spectrum.from_samples(samples))
