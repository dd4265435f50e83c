"""Training examples for the `shipped` config: short clips spliced on beats into long ones."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...dance.conditioning import (
    BEATS_PER_BAR,
    FRAMES_PER_BAR,
    FRAMES_PER_BEAT,
    Cues,
    RhythmConditioning,
)
from ...diffusion.smooth_root import CONTACTS, ROOT_VELOCITY, WRISTS
from ...motion import filters
from ..tracks import ANKLE_VELOCITY, convert_to_track, hold_track, repair_contacts
from .preprocessing import DanceClip

MIN_BPM, MAX_BPM = 66, 146
TEMPO_MATCH_SIGMA = 0.14  # of the log ratio between a clip's tempo and the example's
BLEND_FRAMES = 8  # on each side of a splice
MAX_SKIPPED_BEATS = 16  # so that an example can start on any beat

# Probabilities at each splice.
STYLE_CHANGE_PROBABILITY = 0.04
TEMPO_CHANGE_PROBABILITY = 0.12
HOLD_PROBABILITY = 0.22
HOLD_BEAT_RANGE = 1, 7  # the upper bound is exclusive
HOLD_CANDIDATE_COUNT = 6  # the last beats of a segment, of which the boldest pose is held

IDLE_DESCRIPTORS = -0.3, 0.2, 14  # energy, groove and spread
DESCRIPTOR_NOISE = 0.06, 0.02, 0.7
LOG_BPM_NOISE = 0.02

# Probabilities that a condition is dropped from an example.
BEAT_DROPOUT = 0.12
BAR_DROPOUT = 0.25
GROOVE_DROPOUT = 0.15
SPREAD_DROPOUT = 0.4
ACCENT_DROPOUT = 0.4  # of each accent, so that a dancer also hits where none is asked for
UNCONDITIONAL_PROBABILITY = 0.1  # for classifier-free guidance


class _Splicing(NamedTuple):
    unit_frames: int  # segments last a whole number of these
    dance_range: tuple[int, int]  # in units; the upper bounds are exclusive
    idle_range: tuple[int, int]
    idle_probability: float
    candidate_count: int  # bars that are compared for each splice
    routine_exponent: float  # down-weights routines that were recorded many times


# By `is_choreographed`. A stance may end on any beat. A format 1 checkpoint keeps its examples.
SPLICINGS = {
    True: _Splicing(FRAMES_PER_BEAT, (8, 44), (2, 14), 0.1, 60, -0.6),
    False: _Splicing(FRAMES_PER_BAR, (2, 11), (1, 5), 0.07, 40, -0.5),
}


@dataclass(frozen=True, kw_only=True)
class _Segment:
    features: Array  # (frames, channels); a track, if the dataset `is_choreographed`
    descriptors: Array  # (frames, 3): energy, groove and spread
    cues: Array
    style_index: int
    bpm: float
    is_dancing: bool
    hold_frame: int | None = None  # from which its last pose is frozen


class _BarIndex:
    """The bars of some clips. A segment can start on any beat of one."""

    def __init__(self, clips: list[DanceClip], feature_scale: Array, splicing: _Splicing) -> None:
        self.candidate_count = splicing.candidate_count
        self.bars = [
            (clip, frame)
            for clip in clips
            for frame in range(0, len(clip.features), FRAMES_PER_BAR)
        ]
        self.feature_scale = feature_scale
        beat_frames = np.concatenate([clip.features[::FRAMES_PER_BEAT] for clip in clips])
        self.poses = beat_frames.reshape(len(self.bars), BEATS_PER_BAR, -1) / feature_scale
        self.bpms = np.array([clip.bpm for clip, _ in self.bars])
        routine_counts = Counter(clip.routine for clip in clips)
        self.weights = np.array(
            [routine_counts[clip.routine] ** splicing.routine_exponent for clip, _ in self.bars]
        )

    def compute_floor_share(self) -> float:
        shares = [Cues(*clip.cues[frame]).floor for clip, frame in self.bars]
        return float(np.average(shares, weights=self.weights))

    def sample_start(
        self, rng: Generator, bpm: float, position: int, previous_frame: Array | None
    ) -> tuple[DanceClip, int]:
        """Return a clip near `bpm`, and a frame on beat `position` near `previous_frame`."""
        tempo_match = np.exp(-0.5 * (np.log(self.bpms / bpm) / TEMPO_MATCH_SIGMA) ** 2)
        weights = self.weights * (tempo_match + 1e-9)
        count = 1 if previous_frame is None else self.candidate_count
        candidates = rng.choice(len(self.bars), count, p=weights / weights.sum())
        if previous_frame is not None:
            previous_pose = previous_frame[: len(self.feature_scale)] / self.feature_scale
            differences = self.poses[candidates, position] - previous_pose
            candidates = candidates[np.argsort((differences**2).sum(1))][rng.integers(2) :]
        clip, frame = self.bars[candidates[0]]
        return clip, frame + position * FRAMES_PER_BEAT


class SplicedDanceDataset:
    def __init__(
        self,
        clips: list[DanceClip],
        idle_clips: list[DanceClip],
        styles: list[str],
        feature_scale: Array,
        is_choreographed: bool,
    ) -> None:
        self.style_count = len(styles)
        self.is_choreographed = is_choreographed
        self.splicing = splicing = SPLICINGS[is_choreographed]
        self.idle_bars = _BarIndex(idle_clips, feature_scale, splicing)
        self.bars_by_style: dict[int, _BarIndex] = {}
        self.median_log_speeds: dict[int, float] = {}  # in metres per minute, by style
        for style_index, style in enumerate(styles):
            style_clips = [clip for clip in clips if clip.style == style]
            if style_clips:
                self.bars_by_style[style_index] = _BarIndex(style_clips, feature_scale, splicing)
                log_speeds = [clip.descriptors[:, 0] + np.log(clip.bpm) for clip in style_clips]
                self.median_log_speeds[style_index] = float(np.median(np.concatenate(log_speeds)))

    def sample_example(self, rng: Generator, frame_count: int) -> tuple[Array, Array]:
        """Return (frames, channels) features and their rhythm conditions."""
        start = int(rng.integers(MAX_SKIPPED_BEATS)) * FRAMES_PER_BEAT
        window = slice(start, start + frame_count)
        segments = self._sample_segments(rng, window.stop + BLEND_FRAMES)
        features = np.concatenate([segment.features for segment in segments], dtype=np.float32)
        is_pose = np.ones(features.shape[1], bool)
        if self.is_choreographed:
            is_pose[ROOT_VELOCITY] = is_pose[CONTACTS] = is_pose[ANKLE_VELOCITY] = False
        end = 0
        for segment in segments:
            start, end = end, end + len(segment.features)
            if segment.hold_frame:
                _blend_splice(features, start + segment.hold_frame, np.zeros_like(is_pose), False)
            if end < len(features):
                _blend_splice(features, end, is_pose, after_hold=bool(segment.hold_frame))
        features = repair_contacts(features[window]) if self.is_choreographed else features[window]
        return features, self._sample_conditioning(rng, segments, window).to_array()

    def _sample_segments(self, rng: Generator, min_frame_count: int) -> list[_Segment]:
        segments: list[_Segment] = []
        frame_count, style_index, bpm = 0, 0, 0.0
        while frame_count < min_frame_count:
            if not segments or rng.random() < STYLE_CHANGE_PROBABILITY:
                style_index = int(rng.choice(list(self.bars_by_style)))
            if not segments or rng.random() < TEMPO_CHANGE_PROBABILITY:
                bpm = float(np.exp(rng.uniform(np.log(MIN_BPM), np.log(MAX_BPM))))
            previous_frame = segments[-1].features[-1] if segments else None
            position = frame_count // FRAMES_PER_BEAT % BEATS_PER_BAR
            segment = self._sample_segment(rng, style_index, bpm, position, previous_frame)
            if self.is_choreographed and segment.is_dancing and rng.random() < HOLD_PROBABILITY:
                segment = _end_with_hold(segment, int(rng.integers(*HOLD_BEAT_RANGE)))
            segments.append(segment)
            frame_count += len(segment.features)
        return segments

    def _sample_segment(
        self,
        rng: Generator,
        style_index: int,
        bpm: float,
        position: int,
        previous_frame: Array | None,
    ) -> _Segment:
        splicing = self.splicing
        is_dancing = rng.random() > splicing.idle_probability
        bars = self.bars_by_style[style_index] if is_dancing else self.idle_bars
        clip, start = bars.sample_start(rng, bpm, position, previous_frame)
        unit_count = rng.integers(*splicing.dance_range if is_dancing else splicing.idle_range)
        frames = slice(start, start + unit_count * splicing.unit_frames)
        features = clip.features[frames].astype(np.float32)
        if is_dancing:
            # Energy is the log speed at this tempo, relative to the style's median.
            energy_offset = np.log(bpm) - self.median_log_speeds[style_index]
            descriptors = clip.descriptors[frames] + [energy_offset, 0, 0]
        else:
            descriptors = np.tile(IDLE_DESCRIPTORS, (len(features), 1))
        return _Segment(
            features=convert_to_track(features) if self.is_choreographed else features,
            descriptors=descriptors,
            cues=clip.cues[frames],
            style_index=style_index,
            bpm=bpm,
            is_dancing=is_dancing,
        )

    def _sample_conditioning(
        self, rng: Generator, segments: list[_Segment], window: slice
    ) -> RhythmConditioning:
        lengths = [len(segment.features) for segment in segments]
        style_indices = np.repeat([segment.style_index for segment in segments], lengths)
        bpms = np.repeat([segment.bpm for segment in segments], lengths)
        is_dancing = np.repeat([segment.is_dancing for segment in segments], lengths)
        descriptors = np.concatenate([segment.descriptors for segment in segments])
        # Smoothed, so that the network cannot locate the splices from its conditions.
        descriptors = filters.smooth_gaussian(descriptors, FRAMES_PER_BEAT)
        energy, groove, spread = (descriptors[window] + rng.normal(0, DESCRIPTOR_NOISE)).T
        conditioning = RhythmConditioning(
            counts=np.arange(window.start, window.stop) / FRAMES_PER_BEAT,
            beats_known=rng.random() > BEAT_DROPOUT,
            bars_known=rng.random() > BAR_DROPOUT,
            bpm=bpms[window] * np.exp(rng.normal(0, LOG_BPM_NOISE)),
            playing=is_dancing[window].astype(float),
            styles=np.eye(self.style_count)[style_indices[window]],
            energy=energy,
            groove=groove if rng.random() > GROOVE_DROPOUT else None,
            spread=spread if rng.random() > SPREAD_DROPOUT else None,
            cues=_sample_cues(rng, segments, window) if self.is_choreographed else None,
        )
        if rng.random() < UNCONDITIONAL_PROBABILITY:
            no_styles = np.zeros_like(conditioning.styles)
            return replace(conditioning, styles=no_styles, energy=None, groove=None, spread=None)
        return conditioning


def _sample_cues(rng: Generator, segments: list[_Segment], window: slice) -> Cues:
    cues = Cues(*np.concatenate([segment.cues for segment in segments]).T)
    cues = cues._replace(
        accent=cues.accent * (rng.random(len(cues.accent)) > ACCENT_DROPOUT),
        turned=filters.smooth_gaussian(cues.turned, FRAMES_PER_BEAT),
        gaze=filters.smooth_gaussian(cues.gaze, FRAMES_PER_BEAT),
    )
    return Cues(*(cue[window] for cue in cues))


def _end_with_hold(segment: _Segment, beat_count: int) -> _Segment:
    """Cuts `segment` at a balanced pose near its end, if it has one, and freezes that pose."""
    ends = np.arange(len(segment.features), 0, -FRAMES_PER_BEAT)[:HOLD_CANDIDATE_COUNT]
    ends = ends[segment.features[ends - 1, CONTACTS].min(1) > 0.5]
    if not len(ends):
        return segment
    wrists = segment.features[ends - 1, WRISTS].reshape(-1, 2, 3)
    end = ends[(wrists[..., 1] + np.abs(wrists[..., 0])).sum(1).argmax()]
    held = hold_track(segment.features[:end], beat_count * FRAMES_PER_BEAT)
    held[:, CONTACTS] = 1
    frames = np.arange(end + len(held))
    sources = np.minimum(frames, end - 1)
    cues = Cues(*segment.cues[sources].T)._replace(held=frames >= end)
    return replace(
        segment,
        features=np.vstack([segment.features[:end], held]),
        descriptors=segment.descriptors[sources],
        cues=np.column_stack(cues),
        hold_frame=int(end),
    )


def _blend_splice(features: Array, splice_frame: int, is_pose: Array, after_hold: bool) -> None:
    """Distribute the discontinuity of the `is_pose` channels at `splice_frame`, in place.

    It is spread over `BLEND_FRAMES` on each side, or only on the later side `after_hold`.
    """
    window = features[splice_frame - BLEND_FRAMES : splice_frame + BLEND_FRAMES]
    before, after = window[BLEND_FRAMES - 2 : BLEND_FRAMES], window[BLEND_FRAMES : BLEND_FRAMES + 2]
    # The difference between the two sides, each extrapolated linearly to the splice.
    discontinuity = 1.5 * (after[0] - before[1]) - 0.5 * (after[1] - before[0])
    frames = np.arange(2 * BLEND_FRAMES)
    smooth_step = filters.smoothstep(
        frames, after_hold * (BLEND_FRAMES - 1) - 0.5, frames[-1] + 0.5
    )
    hard_step = np.where(frames >= BLEND_FRAMES, 1.0, 0.0)
    window += (smooth_step - hard_step)[:, None] * (discontinuity * is_pose)
    smoothing_weights = filters.smoothstep(np.abs(frames - BLEND_FRAMES + 0.5), 4, 1)[:, None]
    window += smoothing_weights * (filters.smooth_gaussian(window, 1.2) - window)
