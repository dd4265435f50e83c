"""Text training examples: segments balanced by kind, fitted to a length and joined in sequences."""

from collections import Counter
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...diffusion.encodings import PoseEncoding
from ...text.conditioning import FPS, TimedCaption, build_text_conditioning
from . import splicing
from .phrases import PHRASES
from .segments import CaptionedSegment

TEXT_ROW_COUNT = 40
TEXT_DROPOUT = 0.1  # for classifier-free guidance
EVENT_FRACTION = 0.62  # of the examples, if there are events; the rest have written captions
FULL_WEIGHT_SEGMENT_COUNT = 6  # a kind with fewer is down-weighted, to prevent memorization
MIN_EVENT_COVERAGE = 0.85  # the fraction of a non-continuous event that must fit in an example
MAX_SPEED_CHANGE = 0.12

STEP_COUNT_PROBABILITIES = {1: 0.62, 2: 0.3, 3: 0.08}  # a step is one captioned action
MIN_FRAMES_PER_STEP = 40  # on average
BOUNDARY_MULTIPLE = 4  # frames
JOIN_CANDIDATE_COUNT = 48
UPRIGHT_HEIGHT = 0.72  # metres, of the hips
REPEAT_PROBABILITY = 0.6

# Events of one arm, which may be layered on a walk.
ARM_KINDS, WALK_KINDS = ("wave", "arm up"), ("walk", "walk slowly")
WHILE_WALKING_PROBABILITY = 0.15
SIMILAR_CAPTION_COSINE = 0.6


class TextMotionDataset:
    def __init__(
        self,
        segments: list[CaptionedSegment],
        text_features: dict[str, Array],
        encoding: PoseEncoding,
        feature_scale: Array,
    ) -> None:
        """`text_features` maps every caption to its normalized embedding."""
        self.segments = segments
        self.text_features = text_features
        self.encoding = encoding
        self.metric = metric = splicing.PoseMetric(encoding, feature_scale)
        self.lengths = np.array([len(segment.features) for segment in segments])
        self.kinds = np.array([segment.kind for segment in segments])
        self.is_continuous = np.array([segment.timing == "continuous" for segment in segments])
        first_frames = [segment.features[0] for segment in segments]
        self.start_poses = np.array([metric.embed(frame) for frame in first_frames])
        self.start_heights = np.array([frame[splicing.HEIGHT_CHANNEL] for frame in first_frames])
        self.can_hold = np.array(
            [
                segment.timing == "holdable" or metric.ends_at_rest(segment.features)
                for segment in segments
            ]
        )
        self.cycles = [self._find_cycle(segment) for segment in segments]
        self.can_extend = self.can_hold | np.array([cycle is not None for cycle in self.cycles])
        self.walk_indices = np.flatnonzero(np.isin(self.kinds, WALK_KINDS) & self.can_extend)
        self._base_weights = _compute_base_weights(segments, text_features)
        self._cumulative_weights: dict[int, Array] = {}  # by frame count

    def sample_example(self, rng: Generator, frame_count: int) -> tuple[Array, Array]:
        """Return (frames, channels) features and their text conditioning."""
        drawn_count = rng.choice(
            list(STEP_COUNT_PROBABILITIES), p=list(STEP_COUNT_PROBABILITIES.values())
        )
        step_count = min(int(drawn_count), max(frame_count // MIN_FRAMES_PER_STEP, 1))
        features, captions = self._sample_sequence(rng, frame_count, step_count)
        conditions = build_text_conditioning(captions, TEXT_ROW_COUNT)
        if rng.random() < TEXT_DROPOUT:
            conditions *= 0
        return self.encoding.align_to_heading(features, 0, FPS).astype(np.float32), conditions

    def _find_cycle(self, segment: CaptionedSegment) -> tuple[int, int] | None:
        features = segment.features
        if segment.timing == "repeatable":
            distance = np.linalg.norm(self.metric.embed(features[-1] - features[0]))
            return (0, len(features) - 1) if distance < splicing.MAX_JOIN_DISTANCE else None
        if segment.kind and segment.timing == "continuous":
            return self.metric.find_cycle(features, max_length=4 * FPS, end_margin=2 * FPS)
        return self.metric.find_cycle(features, max_length=2 * FPS, end_margin=FPS // 2)

    def _sample_sequence(
        self, rng: Generator, frame_count: int, step_count: int
    ) -> tuple[Array, list[TimedCaption]]:
        """Join `step_count` segments. If no segment can follow one, retry with a step fewer."""
        cumulative_durations = np.cumsum(rng.uniform(1, 1.6, step_count))
        boundaries = cumulative_durations[:-1] / cumulative_durations[-1] * frame_count
        ends = [int(frame) // BOUNDARY_MULTIPLE * BOUNDARY_MULTIPLE for frame in boundaries]
        ends.append(frame_count)
        first_index = self._sample_indices(rng, ends[0], 1)[0]
        features, text = self._sample_step(rng, first_index, ends[0], is_continuation=False)
        captions = [TimedCaption(text, 0, ends[0])]
        for start, end in pairwise(ends):
            index = self._sample_successor(rng, features[-1], end - start)
            if index is None:
                return self._sample_sequence(rng, frame_count, step_count - 1)
            step_features, text = self._sample_step(rng, index, end - start, is_continuation=True)
            features = splicing.concatenate_smoothly(features, step_features)
            captions.append(TimedCaption(text, start, end))
        return features, captions

    def _sample_successor(self, rng: Generator, last_frame: Array, frame_count: int) -> int | None:
        """Return the nearer of the first two sampled segments that start near `last_frame`."""
        candidates = self._sample_indices(rng, frame_count, JOIN_CANDIDATE_COUNT)
        offsets = self.start_poses[candidates] - self.metric.embed(last_frame)
        distances = np.linalg.norm(offsets, axis=1)
        # A blend can plausibly start or stop a walk, but cannot raise a body from the floor.
        heights = np.minimum(self.start_heights[candidates], last_frame[splicing.HEIGHT_CHANNEL])
        limits = splicing.MAX_JOIN_DISTANCE * np.where(heights > UPRIGHT_HEIGHT, 3, 1.5)
        joinable = np.flatnonzero(distances < limits)[:2]
        if not len(joinable):
            return None
        return int(candidates[joinable[distances[joinable].argmin()]])

    def _sample_indices(self, rng: Generator, frame_count: int, count: int) -> Array:
        if frame_count not in self._cumulative_weights:
            self._cumulative_weights[frame_count] = np.cumsum(self._compute_weights(frame_count))
        cumulative = self._cumulative_weights[frame_count]
        return np.searchsorted(cumulative, rng.random(count) * cumulative[-1])

    def _compute_weights(self, frame_count: int) -> Array:
        """Favour segments that suit `frame_count`, while each kind keeps its total weight."""
        is_written = self.kinds == ""
        coverage = np.minimum(frame_count / self.lengths, 1)
        event_fit = np.where(coverage > MIN_EVENT_COVERAGE, 1.0, 0.0)
        crop_fit = np.where(self.is_continuous, 1, np.where(is_written, coverage**3, event_fit))
        recorded_fraction = np.minimum(self.lengths / frame_count, 1)
        extension_fit = np.where(self.can_extend, recorded_fraction**0.5, 0)
        extension_fit[recorded_fraction == 1] = 1
        fit = crop_fit * extension_fit + 1e-9 * recorded_fraction

        weights = fit * self._base_weights
        weights[is_written] *= (1 - EVENT_FRACTION) / max(weights[is_written].sum(), 1e-30)
        event_kinds = sorted(set(self.kinds) - {""})
        total_phrase_weight = sum(PHRASES[kind].weight for kind in event_kinds)
        for kind in event_kinds:
            is_kind = self.kinds == kind
            support = min(fit[is_kind].sum() / FULL_WEIGHT_SEGMENT_COUNT, 1)
            kind_fraction = PHRASES[kind].weight / total_phrase_weight * support
            weights[is_kind] *= EVENT_FRACTION * kind_fraction / weights[is_kind].sum()
        return weights

    def _sample_step(
        self, rng: Generator, index: int, frame_count: int, is_continuation: bool
    ) -> tuple[Array, Array]:
        """Return motion and text features. A continuation starts at its segment's first frame."""
        segment = self.segments[index]
        features = self._sample_retimed(rng, index, frame_count, is_continuation)
        group = segment.caption_groups[rng.integers(len(segment.caption_groups))]
        caption = group[rng.integers(len(group))]
        can_layer = segment.kind in ARM_KINDS and not is_continuation and len(self.walk_indices)
        if can_layer and rng.random() < WHILE_WALKING_PROBABILITY:
            walk_index = int(rng.choice(self.walk_indices))
            walk = self._sample_retimed(rng, walk_index, frame_count, is_continuation=False)
            features = splicing.replace_arm(self.encoding, walk, features, segment.side)
            caption = append_while_walking(caption)
        return features, self.text_features[caption]

    def _sample_retimed(
        self, rng: Generator, index: int, frame_count: int, is_continuation: bool
    ) -> Array:
        speed = rng.triangular(1 - MAX_SPEED_CHANGE, 1, 1 + MAX_SPEED_CHANGE)
        source_frame_count = int(frame_count * speed) + 1
        if self.lengths[index] >= source_frame_count:
            features = self._crop_segment(rng, index, source_frame_count, is_continuation)
        else:
            features = self._extend_segment(rng, index, source_frame_count)
        return splicing.change_speed(features, speed, frame_count)

    def _crop_segment(
        self, rng: Generator, index: int, frame_count: int, is_continuation: bool
    ) -> Array:
        segment = self.segments[index]
        starts = rng.integers(len(segment.features) - frame_count + 1, size=2)
        if is_continuation or (segment.kind and segment.timing != "continuous"):
            starts[:] = 0
        crops = [
            segment.features[start : start + frame_count].astype(np.float32) for start in starts
        ]
        if segment.kind:
            return crops[0]
        # The crop with more motion is more likely to contain what a written caption describes.
        return max(crops, key=self._compute_pose_variance)

    def _extend_segment(self, rng: Generator, index: int, frame_count: int) -> Array:
        segment, cycle = self.segments[index], self.cycles[index]
        features = segment.features.astype(np.float32)
        should_repeat = segment.timing == "continuous"
        if segment.timing == "repeatable":
            should_repeat = rng.random() < REPEAT_PROBABILITY
        if cycle and (should_repeat or not self.can_hold[index]):
            return splicing.repeat_cycle(features, cycle, frame_count)
        return splicing.hold_last_pose(features, frame_count)

    def _compute_pose_variance(self, features: Array) -> float:
        return float(self.metric.embed(features[::4]).var(0).sum())


def append_while_walking(caption: str) -> str:
    """Return the caption of an arm event that is layered on a walk."""
    return f"{caption} while walking"


def _compute_base_weights(
    segments: list[CaptionedSegment], text_features: dict[str, Array]
) -> Array:
    """Down-weight a written caption by the number of similar ones, such as the many walks."""
    weights = np.array([segment.weight for segment in segments], float)
    written_indices = [index for index, segment in enumerate(segments) if not segment.kind]
    written_captions = [segments[index].first_caption for index in written_indices]
    caption_counts = Counter(written_captions)
    if not caption_counts:
        return weights
    vectors = np.array([text_features[caption][0] for caption in caption_counts], np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    counts = np.array(list(caption_counts.values()), np.float32)
    chunks = np.array_split(vectors, len(vectors) // 1000 + 1)  # to bound memory
    similar_counts = np.concatenate(
        [(chunk @ vectors.T > SIMILAR_CAPTION_COSINE) @ counts for chunk in chunks]
    )
    counts_by_caption = dict(zip(caption_counts, similar_counts, strict=True))
    weights[written_indices] *= [
        (counts_by_caption[caption] + 30) ** -0.6 for caption in written_captions
    ]
    return weights
