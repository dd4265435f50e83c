"""Builds a dance model's conditioning from an analysed song and the animator's options."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..arrays import Array
from ..motion import filters
from .choreography import Choreography
from .conditioning import (
    BEATS_PER_BAR,
    FRAMES_PER_BEAT,
    Cues,
    RhythmConditioning,
    StyleTargets,
    compute_grid_times,
)
from .model import DanceModel
from .request import DanceOptions
from .song import BeatGrid, SongAnalysis
from .spectrum import FEATURE_FPS

TARGET_TURNED = 0.04
TARGET_GAZE = 0.0
FLOOR_SPREAD_CM = 8  # added during floor work
FLOOR_GAZE = -0.6
FLOOR_TURNED = 0.2
SPREAD_EXPONENT = 0.5  # of the factor on the joints' speed
DYNAMICS_GAIN = 1.7  # the network follows less than the whole of a change in energy
# The guidance baseline has no beat, accent or floor work, and these fractions of energy and style.
BASELINE_ENERGY = 0.85
BASELINE_STYLE = 0.8
BPM_LIMITS = (62, 150)  # of the training data; beyond them the same steps are played at the tempo


class SongConditioning(NamedTuple):
    times: Array  # (frames,) in seconds
    conditioning: Tensor  # (frames, channels)
    unconditional: Tensor | None  # the baseline for classifier-free guidance
    guidance: Tensor | None = None  # (frames, 1); None is the config's
    temperature: Tensor | None = None  # (frames, 1)


def build_song_conditioning(
    model: DanceModel,
    song: SongAnalysis,
    grid: BeatGrid,
    options: DanceOptions,
    plan: Choreography | None,
) -> SongConditioning:
    """The conditioning of the whole song, on the model's frames."""
    style_index = model.create_info({}).get_style_index(options.style)
    if model.config.listens_to == "audio":
        times = np.arange(int(song.spectrum.seconds * FEATURE_FPS) + 2) / FEATURE_FPS
        music = torch.from_numpy(song.spectrum.compute_music_features(grid.beats, len(times)))
        return SongConditioning(times, model.build_audio_conditioning(music, style_index), None)
    rhythm = _build_rhythm(grid, np.eye(len(model.styles))[style_index], options.energy)
    sampling: tuple[Tensor, ...] = ()
    if plan:
        rhythm, sampling = _add_choreography(rhythm, plan, model, grid, options.energy)
    assert rhythm.energy is not None
    zeros = np.zeros(len(rhythm.energy))
    baseline = replace(
        rhythm,
        beats_known=False,
        energy=rhythm.energy * BASELINE_ENERGY,
        styles=rhythm.styles * BASELINE_STYLE,
        groove=None,
        spread=None,
        cues=rhythm.cues and rhythm.cues._replace(accent=zeros, floor=zeros),
    )
    return SongConditioning(
        compute_grid_times(grid.beats),
        torch.from_numpy(rhythm.to_array()),
        torch.from_numpy(baseline.to_array()),
        *sampling,
    )


def _upsample_beats(values: Array) -> Array:
    beat_positions = np.arange(len(values) * FRAMES_PER_BEAT) / FRAMES_PER_BEAT
    return np.interp(beat_positions, np.arange(len(values)) + 0.5, values)


def _build_rhythm(grid: BeatGrid, style_one_hot: Array, energy: float) -> RhythmConditioning:
    frame_count = (len(grid.beats) - 1) * FRAMES_PER_BEAT
    targets = StyleTargets()
    phases = np.arange(frame_count) / FRAMES_PER_BEAT % 1
    bpm = np.clip(60 / filters.smooth_gaussian(np.diff(grid.beats), 1), *BPM_LIMITS)
    return RhythmConditioning(
        counts=grid.bar_positions[:-1].repeat(FRAMES_PER_BEAT) + phases,
        beats_known=True,
        bars_known=grid.metre == BEATS_PER_BAR,
        bpm=_upsample_beats(bpm),
        playing=np.repeat(grid.dynamics.playing, FRAMES_PER_BEAT),
        styles=np.tile(style_one_hot, (frame_count, 1)),
        energy=_upsample_beats(grid.dynamics.plain_energy) + np.log(energy) + targets.energy,
        groove=np.full(frame_count, targets.groove),
        spread=np.full(frame_count, targets.spread * energy**SPREAD_EXPONENT),
        cues=None,
    )


def _add_choreography(
    rhythm: RhythmConditioning, plan: Choreography, model: DanceModel, grid: BeatGrid, energy: float
) -> tuple[RhythmConditioning, tuple[Tensor, ...]]:
    """Also returns the guidance and the temperature of `SongConditioning`."""
    style_indices = np.repeat(
        [model.styles.index(section.cue.style) for section in plan.sections],
        [(section.end - section.start) * FRAMES_PER_BEAT for section in plan.sections],
    )
    targets = model.style_targets.cpu().numpy()[style_indices]
    targets[targets[:, -1] == 0, -1] = model.diffusion.guidance
    targets = filters.smooth_gaussian(targets, FRAMES_PER_BEAT / 2)
    groove, spread, style_energy, temperature, guidance = targets.T
    log_speed = DYNAMICS_GAIN * _upsample_beats(grid.dynamics.energy) + np.log(energy)
    floor = _upsample_beats(plan.floor)
    slow_floor = _upsample_beats(filters.smooth_gaussian(plan.floor, 2.5))
    accent = np.zeros(len(floor))
    accent[plan.accent_frames] = 1
    choreographed = replace(
        rhythm,
        playing=plan.playing.repeat(FRAMES_PER_BEAT),
        styles=np.eye(len(model.styles))[style_indices],
        energy=style_energy + log_speed,
        groove=groove,
        spread=spread * np.exp(SPREAD_EXPONENT * log_speed) + FLOOR_SPREAD_CM * slow_floor,
        cues=Cues(
            held=plan.held.repeat(FRAMES_PER_BEAT),
            accent=accent,
            floor=floor,
            turned=TARGET_TURNED + FLOOR_TURNED * slow_floor,
            gaze=TARGET_GAZE + FLOOR_GAZE * slow_floor,
        ),
    )
    return choreographed, tuple(torch.tensor(x[:, None]).float() for x in (guidance, temperature))
