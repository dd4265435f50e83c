"""The shipped model's conditioning. Its frames lie on the beat grid, at any tempo."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..motion import filters

FRAMES_PER_BEAT = 16
BEATS_PER_BAR = 4
FRAMES_PER_BAR = BEATS_PER_BAR * FRAMES_PER_BEAT
RHYTHM_CHANNEL_COUNT = 13  # followed by any `Cues`, and by one channel for each style

# Channel normalisation. Trained models depend on these values and on the order of the channels.
REFERENCE_BPM = 105
LOG_BPM_GAIN = 4
ENERGY_GAIN = 3
STYLE_GAIN = 3
GROOVE_MEAN = 0.2
GROOVE_SCALE = 0.15
SPREAD_MEAN_CM = 16
SPREAD_SCALE_CM = 5
CUE_GAINS = (3, 16, 3, 6, 5)
ACCENT_SIGMA_FRAMES = 1.5


class StyleTargets(NamedTuple):
    """What a style is asked for at the song's typical loudness. Model files store this order."""

    groove: float = 0.35
    spread: float = 20.5  # centimetres
    energy: float = 0.15  # a style's median energy includes its slow basic steps
    temperature: float = 1.0  # scales the noise; lower is steadier
    guidance: float = 0.0  # 0 is the config's


class Cues(NamedTuple):
    """What the choreography asks for. Each array is (frames,)."""

    held: Array  # 1 while a pose is frozen
    accent: Array  # 1 at a frame on which a fast move stops
    floor: Array  # 1 during floor work
    turned: Array  # the local mean of turning: 0 faces the audience, and 1 faces away
    gaze: Array  # the local mean of the sine of the face's elevation

    def to_array(self) -> Array:
        pulses = filters.smooth_gaussian(self.accent, ACCENT_SIGMA_FRAMES)
        return np.column_stack(self._replace(accent=pulses)) * CUE_GAINS


@dataclass(frozen=True, kw_only=True)
class RhythmConditioning:
    """Each array is (frames,) unless noted. None leaves that quantity unconditioned."""

    counts: Array  # beats since a bar line
    beats_known: bool
    bars_known: bool  # whether there are four beats to a bar, and `counts` follows them
    bpm: Array
    playing: Array  # 1 to dance, 0 to idle
    styles: Array  # (frames, styles), one-hot
    energy: Array | None  # the log of the joints' speed over the style's median speed
    groove: Array | None  # the fraction of the movement's variance that repeats with the beat
    spread: Array | None  # the joints' standard deviation about the hips, in centimetres
    cues: Cues | None  # None for a model whose config is not `is_choreographed`

    def to_array(self) -> Array:
        """(frames, channels) float32."""
        has_bar_phase = self.beats_known and self.bars_known
        energy = np.zeros(len(self.counts))
        if self.energy is not None:
            energy = ENERGY_GAIN * self.energy * self.playing
        columns = [
            self._encode_phase(1, self.beats_known),
            self._encode_phase(2, has_bar_phase),
            self._encode_phase(BEATS_PER_BAR, has_bar_phase),
            LOG_BPM_GAIN * np.log(self.bpm / REFERENCE_BPM),
            2 * self.playing - 1,
            energy,
            self._encode_optional(self.groove, GROOVE_MEAN, GROOVE_SCALE),
            self._encode_optional(self.spread, SPREAD_MEAN_CM, SPREAD_SCALE_CM),
            *([self.cues.to_array()] if self.cues else []),
            STYLE_GAIN * self.styles,
        ]
        return np.column_stack(columns).astype(np.float32)

    def _encode_phase(self, period_beats: int, is_known: bool) -> Array:
        """(frames, 2): the phase's cosine and sine, or zeros."""
        if not is_known:
            return np.zeros((len(self.counts), 2))
        phasors = np.exp(2j * np.pi * self.counts / period_beats)
        return np.column_stack([phasors.real, phasors.imag])

    def _encode_optional(self, values: Array | None, mean: float, scale: float) -> Array:
        """(frames, 2): whether `values` applies, and its normalised value."""
        if values is None:
            return np.zeros((len(self.counts), 2))
        return np.column_stack([self.playing, (values - mean) / scale * self.playing])


def compute_grid_times(beats: Array) -> Array:
    """((beats - 1) * FRAMES_PER_BEAT,) seconds, from the first of `beats` up to the last."""
    beat_positions = np.arange((len(beats) - 1) * FRAMES_PER_BEAT) / FRAMES_PER_BEAT
    return np.interp(beat_positions, np.arange(len(beats)), beats)
