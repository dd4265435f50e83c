"""Stills a dance at its holds and accents. The network chooses each pose, and the way into it."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..arrays import Array
from ..diffusion.smooth_root import CONTACTS, ROOT_VELOCITY
from ..motion import filters
from .choreography import Choreography
from .conditioning import FRAMES_PER_BEAT
from .model import DanceModel

SETTLE_FRAMES = (-3, 3)  # about the start of a hold
RELEASE_FRAMES = (5, -3)  # about its end
STILLNESS = 0.95  # the rest keeps a held pose alive
HIT_WEIGHTS = (0.15, 0.5, 0.85, 0.85, 0.85, 0.8, 0.6, 0.35, 0.15, 0.05)
HIT_LEAD_FRAMES = 3  # of those, before the accent
HIT_POSE_FRAMES = 3


class _Hold(NamedTuple):
    start: int
    weights: Tensor  # (frames, 1)
    source: slice  # the frames whose mean is the pose
    is_hit: bool = False  # a dancer who is in the air does not stop for one


class HeldPoses:
    """`indices` are the frames of the song's grid that are sampled."""

    def __init__(self, model: DanceModel, plan: Choreography, indices: Array) -> None:
        self._mean, self._scale = model.mean, model.scale
        is_held = plan.held.repeat(FRAMES_PER_BEAT) > 0
        is_held[: plan.stance_frame] = True
        is_held = is_held[indices]
        self._holds = []
        for frame in np.flatnonzero(np.isin(indices, plan.accent_frames) & ~is_held).tolist():
            start = frame - HIT_LEAD_FRAMES
            if 0 <= start <= len(indices) - len(HIT_WEIGHTS):
                source = slice(frame, frame + HIT_POSE_FRAMES)
                self._holds.append(_Hold(start, self._to_column(HIT_WEIGHTS), source, is_hit=True))
        edges = np.flatnonzero(np.diff(is_held, prepend=False, append=False))
        for start, end in edges.reshape(-1, 2).tolist():
            first = max(start + SETTLE_FRAMES[0], 0)
            frames = np.arange(first, min(end + RELEASE_FRAMES[0], len(indices)))
            weights = np.full(len(frames), STILLNESS)
            if start:
                weights *= filters.smoothstep(frames - start, *SETTLE_FRAMES)
            if end < len(indices):
                weights *= filters.smoothstep(frames - end, *RELEASE_FRAMES)
            # The pose is read where it meets the dance.
            source = slice(start, min(start + FRAMES_PER_BEAT, end))
            source = source if start else slice(max(end - FRAMES_PER_BEAT, 0), end)
            self._holds.append(_Hold(first, self._to_column(weights), source))

    def _to_column(self, weights: Array | tuple[float, ...]) -> Tensor:
        return torch.tensor(weights)[:, None].to(self._mean)

    def hold_estimate(self, denoised: Tensor) -> Tensor:
        """`denoised` is (1, frames, channels), normalised. It is edited in place."""
        for start, weights, source, is_hit in self._holds:
            pose = denoised[0, source].mean(0)
            pose[ROOT_VELOCITY] = (-self._mean / self._scale)[ROOT_VELOCITY]
            if is_hit:
                weights = weights * (pose * self._scale + self._mean)[CONTACTS].sum().clamp(0, 1)
            denoised[0, start : start + len(weights)].lerp_(pose, weights)
        return denoised
