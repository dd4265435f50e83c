"""Training examples for a model with named actions: composed actions, and captioned clips."""

import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...diffusion.smooth_root import POSITION_GROUPS, SmoothRootEncoding
from ...motion.humanoid import SIDES
from ...text.action_embedding import build_conditioning
from ...text.actions import ActionInfo
from ...text.conditioning import TimedCaption
from ..tracks import FEATURES, read_track
from .action_composer import ActionComposer
from .action_library import FreeCaption
from .segments import mirror_caption

ROW_COUNT = 16
CAPTION_PROBABILITY = 0.1
UNCONDITIONAL_PROBABILITY = 0.06  # of composed examples
UNCONDITIONAL_CAPTION_PROBABILITY = 0.3  # these teach general motion, for in-betweening
STEERING_PROBABILITY = 0.3
HIDDEN_ACTION_PROBABILITY = 0.3  # of examples with a sparse position constraint
REACH_PROBABILITY = 0.7  # of the others, for each pinned hand


class ActionDataset:
    def __init__(
        self,
        composer: ActionComposer | None,
        actions: tuple[ActionInfo, ...],
        captions: list[FreeCaption],
        text_features: dict[str, Array],
        encoding: SmoothRootEncoding,
        channel_count: int,
        caption_probability: float = CAPTION_PROBABILITY,
    ) -> None:
        """`text_features` has each caption and its mirror image, normalised for the network."""
        self._composer, self._actions, self._encoding = composer, actions, encoding
        self._captions, self._text_features = captions, text_features
        self._caption_weights = np.cumsum([caption.weight for caption in captions])
        self._caption_probability = caption_probability if captions else 0.0
        self._channel_count = channel_count

    def sample_example(self, rng: Generator, frame_count: int) -> tuple[Array, Array]:
        if self._composer is None or rng.random() < self._caption_probability:
            return self._sample_captioned_example(rng, frame_count)
        example = self._composer.compose(rng, frame_count, rng.random() < STEERING_PROBABILITY)
        timed_actions = [] if rng.random() < UNCONDITIONAL_PROBABILITY else example.actions
        return example.features, build_conditioning(
            timed_actions[:ROW_COUNT], self._actions, [], self._channel_count, ROW_COUNT
        )

    def adapt_to_mask(
        self, rng: Generator, features: Array, conditioning: Array, mask: Array
    ) -> tuple[Array, Array]:
        """Makes a sparse constraint informative.

        The network ignores a position that it can predict from the action's name. So the names are
        withheld, or a pinned hand does something that the conditioning does not mention.
        """
        columns = dict(zip(self._encoding.groups, mask.T, strict=True))
        # A prefix is the overlap with another window, and says little about what follows it.
        is_sparse = any(
            (columns[group][1:] > columns[group][:-1]).any() for group in POSITION_GROUPS
        )
        if is_sparse and rng.random() < HIDDEN_ACTION_PROBABILITY:
            return features, np.zeros_like(conditioning)
        for side in SIDES:
            frames = np.flatnonzero(columns[f"{side}_hand_position"] & ~columns[f"{side}_hand"])
            if self._composer and len(frames) and rng.random() < REACH_PROBABILITY:
                features = self._composer.add_reach(rng, features, frames[0], frames[-1], side)
        return features, conditioning

    def _sample_captioned_example(self, rng: Generator, frame_count: int) -> tuple[Array, Array]:
        totals = self._caption_weights
        caption = self._captions[np.searchsorted(totals, rng.random() * totals[-1])]
        start = caption.start + rng.integers(max(caption.end - caption.start - frame_count, 0) + 1)
        frames = start + np.arange(frame_count, dtype=float)
        features, text = read_track(caption.features, frames, 1.0)[:, FEATURES], caption.text
        if rng.integers(2):
            features, text = self._encoding.mirror_features(features), mirror_caption(text)
        captions = []
        if rng.random() >= UNCONDITIONAL_CAPTION_PROBABILITY:
            end = min(caption.end - start, frame_count)
            captions.append(TimedCaption(self._text_features[text], 0, int(end)))
        return features, build_conditioning([], (), captions, self._channel_count, ROW_COUNT)
