"""Makes the sections of one routine the same dance, while the network invents the joins.

They start from the same noise. At each sampling step, a later one also takes the first one's
estimate, except near its ends and wherever the two are asked to do different things.
"""

import numpy as np
import torch
from torch import Tensor

from ..arrays import Array
from ..diffusion.stage_root import StageRootEncoding
from ..motion import filters
from .choreography import Choreography, PlannedSection
from .conditioning import FRAMES_PER_BEAT
from .model import DanceModel

# The distances from a free frame, in frames, over which a repeat's weight rises from 0 to 1.
FREE_FRAMES = (2, 14)


class RepeatedSections:
    """`indices` are the frames of the song's grid that are sampled."""

    def __init__(self, model: DanceModel, plan: Choreography, indices: Array) -> None:
        assert isinstance(model.encoding, StageRootEncoding)
        self._mirror = model.encoding.mirror_features
        self._mean, self._scale = model.mean.cpu().numpy(), model.scale.cpu().numpy()
        self._plan, self._indices = plan, indices
        # For each frame of the grid: the frame that it repeats, and whether as a mirror image.
        self._sources = np.arange(len(plan.held) * FRAMES_PER_BEAT)
        self._is_mirrored = np.zeros(len(self._sources), bool)
        first_sections: dict[tuple[str, str, int], PlannedSection] = {}
        for section in plan.sections:
            if section.start * FRAMES_PER_BEAT >= indices[0]:
                first = first_sections.setdefault(section.cue.routine, section)
                offsets = np.arange(
                    min(section.end - section.start, first.end - first.start) * FRAMES_PER_BEAT
                )
                frames = section.start * FRAMES_PER_BEAT + offsets
                self._sources[frames] = first.start * FRAMES_PER_BEAT + offsets
                self._is_mirrored[frames] = section.cue.mirrored != first.cue.mirrored
        self._frames, self._weights = self._compute_weights()

    def sample_noise(self, seeds: list[int]) -> Tensor:
        """(1, frames, channels). A section's noise depends on no other section."""
        parts = []
        for section in self._plan.sections:
            shape = (section.end - section.start) * FRAMES_PER_BEAT, len(self._mean)
            noise = section.create_rng(seeds).standard_normal(shape, np.float32)
            parts.append(self._mirror(noise) if section.cue.mirrored else noise)
        return torch.from_numpy(np.vstack(parts)[self._indices])[None]

    def _compute_weights(self) -> tuple[Array, Array]:
        """The sampled frames that repeat another, and how fully."""
        plan, sources = self._plan, self._sources
        states = np.column_stack([plan.playing, plan.held, plan.floor]).repeat(FRAMES_PER_BEAT, 0)
        lags = np.arange(len(sources)) - sources
        is_free = (lags == 0) | (states != states[sources]).any(1)
        is_free[1:] |= np.diff(lags) != 0
        free_frames = np.flatnonzero(is_free)
        following = np.searchsorted(free_frames, self._indices).clip(1, len(free_frames) - 1)
        distances = np.abs(free_frames[[following - 1, following]] - self._indices).min(0)
        weights = filters.smoothstep(distances, *FREE_FRAMES).astype(np.float32)
        frames = np.flatnonzero(weights)
        return frames, weights[frames, None]

    def tie_estimate(self, denoised: Tensor) -> Tensor:
        """`denoised` is (1, frames, channels), normalised."""
        if not len(self._frames):
            return denoised
        estimate = denoised[0].cpu().numpy().copy()
        grid_frames = self._indices[self._frames]
        repeated = estimate[np.searchsorted(self._indices, self._sources[grid_frames])]
        is_mirrored = self._is_mirrored[grid_frames]
        mirrored = self._mirror(repeated[is_mirrored] * self._scale + self._mean)
        repeated[is_mirrored] = (mirrored - self._mean) / self._scale
        estimate[self._frames] += self._weights * (repeated - estimate[self._frames])
        return torch.from_numpy(estimate)[None].to(denoised.device)
