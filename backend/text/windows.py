"""Samples a take of any length as overlapping windows, each inpainted from the previous one."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ..arrays import Array
from ..diffusion.model import InpaintingCondition
from ..motion import filters
from ..motion.humanoid import ARM, LEG
from ..reporting import StepCallback
from .action_embedding import build_conditioning
from .actions import TimedAction
from .conditioning import FPS, TimedCaption, build_text_conditioning
from .model import TextModel

OVERLAP_FRAMES = 16
# Sampled and discarded at the end of a constrained window, so that the next window is not asked
# for a key pose on its first frames.
LOOKAHEAD_FRAMES = 32
MIN_WINDOW_FRAMES = 48
UNGUIDED_RADIUS_FRAMES = 5  # about each known feature
LEG_GROUPS = (*LEG, "feet", "foot_position", "hips_position")
ARM_GROUPS = (*ARM, "hand_position")
# Of the guidance on a layer's arms, which otherwise tend to stay as the given poses have them.
CONTINUED_LAYER_GAIN = 2.0

# The noise temperature of an ongoing action rises between these mean wrist speeds, in m/s.
FREE_WRIST_SPEEDS = (0.1, 0.8)
STEADY_TEMPERATURE, FREE_TEMPERATURE = 0.6, 1.7

MAX_ATTEMPTS = 3  # samples of a window that stalls
MIN_TRAVEL_SPEED = 0.5  # m/s; a caption with a lower median speed is not checked for stalls
# Fractions of the caption's median speed so far. Below the first a window is sampled again. A
# caption that has already been below the second includes pauses, and is not checked.
STALL_FRACTION = 0.6
PAUSE_FRACTION = 0.3
MIN_STEADY_FRAMES = 2 * FPS
TRANSITION_FRAMES = 3 * FPS // 2  # at each end of a caption, where the speed may change
SPEED_SMOOTHING_SECONDS = 0.2


@dataclass(frozen=True, kw_only=True)
class WindowedSampler:
    model: TextModel
    captions: list[TimedCaption]
    actions: list[TimedAction]  # with neither these nor captions, sampling is unconditional
    frame_count: int
    seed: int
    guidance: float
    overwrite_known: bool
    on_step: StepCallback

    def sample(self, inpainting: InpaintingCondition | None) -> Array:
        """(frame_count, channels) features."""
        lookahead = LOOKAHEAD_FRAMES if inpainting else 0
        window_length = self._compute_window_length(lookahead)
        rng = np.random.default_rng(self.seed)
        features = np.zeros((0, len(self.model.encoding.channel_groups)))
        while len(features) < self.frame_count:
            if inpainting:  # the constraints decide the speed
                new_features = self._sample_window(features, window_length, rng, inpainting)
            else:
                new_features = self._sample_without_stall(features, window_length, rng)
            features = np.vstack([features, new_features])
            if len(features) < self.frame_count:
                features = features[: len(features) - lookahead]
        if not inpainting:
            features = self.model.encoding.align_to_heading(features, 0, FPS)
        return features[: self.frame_count]

    def _sample_without_stall(self, features: Array, length: int, rng: Generator) -> Array:
        """The frames that follow `features`, sampled again if they interrupt steady travel.

        A window sees only the overlap, so the model cannot tell that a walk has been steady, and
        now and then it almost stops.
        """
        min_speed, end_frame = self._find_steady_travel(features)
        best_speed, best_features = -np.inf, features[:0]
        for attempt in range(MAX_ATTEMPTS):
            new_features = self._sample_window(features, length, rng, is_retry=attempt > 0)
            speeds = self._compute_speeds(new_features)[: end_frame - len(features)]
            slowest_speed = speeds.min(initial=np.inf)
            if slowest_speed >= min_speed:
                return new_features
            if slowest_speed > best_speed:
                best_speed, best_features = slowest_speed, new_features
        return best_features

    def _find_steady_travel(self, features: Array) -> tuple[float, int]:
        """The speed below which the current caption would stall, and the frame until it applies.

        The speed is 0 unless the caption has travelled without a pause so far.
        """
        frame = len(features)
        for caption in self.captions:
            start, end = caption.start + TRANSITION_FRAMES, caption.end - TRANSITION_FRAMES
            if caption is self.captions[-1]:
                end = self.frame_count
            if start + MIN_STEADY_FRAMES <= frame < end:
                speeds = self._compute_speeds(features[start:])
                median_speed = float(np.median(speeds))
                if median_speed > MIN_TRAVEL_SPEED and speeds.min() > PAUSE_FRACTION * median_speed:
                    return STALL_FRACTION * median_speed, end
        return 0.0, frame

    def _compute_speeds(self, features: Array) -> Array:
        """(frames,) the smoothed speed over the floor, in m/s."""
        forward, sideways = self._select_group(features, "travel").T[:2]
        steps = filters.smooth_gaussian(forward + 1j * sideways, SPEED_SMOOTHING_SECONDS * FPS)
        return np.abs(steps) * FPS

    def _select_group(self, features: Array, group: str) -> Array:
        encoding = self.model.encoding
        return features[..., np.array(encoding.groups)[encoding.channel_groups] == group]

    def _sample_window(
        self,
        features: Array,
        length: int,
        rng: Generator,
        inpainting: InpaintingCondition | None = None,
        is_retry: bool = False,
    ) -> Array:
        """The new frames of a window that starts with the last frames of `features`."""
        overlap = features[-OVERLAP_FRAMES:]
        start = len(features) - len(overlap)
        # Each window is sampled starting at heading 0, as in training.
        heading = 0.0
        if len(overlap) and "heading" in self.model.encoding.groups:
            cosine, sine = self._select_group(overlap[0], "heading")
            heading = float(np.arctan2(sine, cosine))
        overhead = OVERLAP_FRAMES + (LOOKAHEAD_FRAMES if inpainting else 0)
        new_frame_count = min(max(length - overhead, 0), self.frame_count - len(features))

        def report_step(fraction: float) -> None:
            window_fraction = 1.0 if is_retry else fraction  # progress must not move backwards
            self.on_step((len(features) + window_fraction * new_frame_count) / self.frame_count)

        conditioning = self._build_conditioning(start, length)
        window_inpainting = self._crop_inpainting(inpainting, overlap, start, length, heading)
        window = self.model.sample(
            conditioning,
            torch.zeros_like(conditioning) if self.captions or self.actions else None,
            frame_count=length,
            seed=int(rng.integers(2**31)),
            on_step=report_step,
            inpainting=window_inpainting,
            guidance=self._compute_guidance(start, window_inpainting.mask[0]),
            overwrite_known=self.overwrite_known,
            temperature=self._compute_temperatures(start, length),
        )[0].numpy()
        return self.model.encoding.rotate_features(window[len(overlap) :], heading)

    def _compute_guidance(self, start: int, mask: Tensor) -> Tensor | float:
        """(frames, channels), from a window's (frames, groups) `mask`.

        Guidance would pull a limb off its constraint, and lengthen a plain stride until the knee
        locks, so there it is 1.
        """
        if not self.actions:
            return self.guidance
        encoding = self.model.encoding
        is_near = filters.compute_sliding_max(mask.numpy(), UNGUIDED_RADIUS_FRAMES)
        nearness = filters.smooth_gaussian(is_near.astype(float), UNGUIDED_RADIUS_FRAMES / 2)
        weights = 1 - nearness[:, encoding.channel_groups]
        guidance = torch.from_numpy(1 + (self.guidance - 1) * weights).float()
        is_leg = torch.tensor([group.endswith(LEG_GROUPS) for group in encoding.groups])
        is_arm = torch.tensor([group.endswith(ARM_GROUPS) for group in encoding.groups])
        continues_poses = start == 0 and bool(mask[0, encoding.groups.index("hips")])
        for timed in self.actions:
            frames = slice(max(timed.start - start, 0), max(timed.end - start, 0))
            if self.model.config.actions[timed.index].is_plain_gait:
                guidance[frames, is_leg[encoding.channel_groups]] = 1
            if timed.is_layer and continues_poses:
                channels = is_arm[encoding.channel_groups]
                guidance[frames, channels] = 1 + CONTINUED_LAYER_GAIN * (
                    guidance[frames, channels] - 1
                )
        return guidance

    def _compute_temperatures(self, start: int, length: int) -> Tensor:
        """(length, 1). Noise unsteadies a held pose, but it is all that moves a free dance."""
        actions = self.model.config.actions
        temperatures = torch.full((length, 1), STEADY_TEMPERATURE if actions else 1.0)
        for timed in self.actions:
            action = actions[timed.index]
            if action.timing == "continuous" and not action.period:
                frames = slice(max(timed.start - start, 0), max(timed.end - start, 0))
                temperature = np.interp(
                    action.wrist_speed, FREE_WRIST_SPEEDS, (STEADY_TEMPERATURE, FREE_TEMPERATURE)
                )
                temperatures[frames] = temperatures[frames].clamp(min=float(temperature))
        return temperatures

    def _compute_window_length(self, lookahead: int) -> int:
        """The length of the fewest equal windows that cover the take."""
        overhead = OVERLAP_FRAMES + lookahead
        new_frames = self.frame_count - overhead
        window_count = max(
            math.ceil(new_frames / (self.model.config.max_window_frames - overhead)), 1
        )
        length = max(overhead + new_frames / window_count, MIN_WINDOW_FRAMES)
        multiple = self.model.config.denoiser.multiple
        return math.ceil(length / multiple) * multiple

    def _build_conditioning(self, start: int, length: int) -> Tensor:
        """(1, rows, channels), in the window's frames. The last caption continues to its end."""
        if self.model.config.actions:
            rows = build_conditioning(
                [
                    replace(timed, start=timed.start - start, end=timed.end - start)
                    for timed in self.actions
                    if timed.end > start and timed.start < start + length
                ],
                self.model.config.actions,
                self._crop_captions(start, length),
                self.model.script_channels,
            )
            return torch.from_numpy(rows)[None]
        if not self.captions:
            return torch.zeros(1, 1, self.model.script_channels)
        return torch.from_numpy(build_text_conditioning(self._crop_captions(start, length)))[None]

    def _crop_captions(self, start: int, length: int) -> list[TimedCaption]:
        ends = [*(caption.end for caption in self.captions[:-1]), start + length]
        captions = [
            TimedCaption(caption.text, max(caption.start - start, 0), min(end - start, length))
            for caption, end in zip(self.captions, ends, strict=False)
        ]
        return [caption for caption in captions if caption.end > caption.start]

    def _crop_inpainting(
        self,
        inpainting: InpaintingCondition | None,
        overlap: Array,
        start: int,
        length: int,
        heading: float,
    ) -> InpaintingCondition:
        """One window of `inpainting`, rotated by `-heading`, with `overlap` as its first frames."""
        encoding = self.model.encoding
        features = np.zeros((length, len(encoding.channel_groups)))
        mask = np.zeros((length, len(encoding.groups)), bool)
        if inpainting:
            known = inpainting.features[0, start : start + length].numpy()
            features[: len(known)] = encoding.rotate_features(known, -heading)
            mask[: len(known)] = inpainting.mask[0, start : start + length].numpy()
        if len(overlap):
            has_path = mask[:OVERLAP_FRAMES] & (np.array(encoding.groups) == "path")
            features[:OVERLAP_FRAMES] = np.where(
                has_path[:, encoding.channel_groups],
                features[:OVERLAP_FRAMES],
                encoding.align_to_heading(overlap, 0, FPS),
            )
            mask[:OVERLAP_FRAMES] = True
        return InpaintingCondition(
            torch.from_numpy(features).float()[None], torch.from_numpy(mask)[None]
        )
