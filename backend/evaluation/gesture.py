"""Scores a gesture model: FGD, diversity, BeatAlign and SRGR."""

from dataclasses import dataclass
from functools import partial
from statistics import fmean

import librosa
import numpy as np
import torch

from ..arrays import Array
from ..audio.segments import AudioSegment
from ..datasets.clips import Clip, map_clips
from ..encoders.voice_activity import SAMPLE_RATE
from ..gesture.request import GestureOptions
from ..metrics.frechet import compute_frechet_distance
from ..metrics.gesture import (
    GestureAutoencoder,
    compute_beat_align,
    compute_diversity,
    compute_srgr,
)
from ..metrics.motion import FPS, JointTrack
from ..motion.bodies import SMPL
from ..pipeline.request import GenerationRequest
from ..training.gesture.task import get_clip_speaker, has_paired_motion, load_clip_speech
from .comparison import (
    GENERATED_ROW,
    MIN_SECONDS,
    REAL_ROW,
    EvaluationContext,
    Processing,
    ScoreTable,
    TrackPair,
    convert_to_aligned_tracks,
    generate_pairs,
    map_scored_clips,
)

MAX_AUTOENCODER_CLIP_COUNT = 50  # from each split
NON_CUE_RELEVANCE = 1e-3  # SRGR's weight for a frame outside the cue words, whose weight is 1


@dataclass(frozen=True, kw_only=True)
class _ClipResult:
    pairs: dict[Processing, TrackPair]
    onsets: Array  # seconds
    relevance: Array  # (frames,)


def evaluate_task(context: EvaluationContext) -> dict[Processing, ScoreTable]:
    """Generate gestures for the speech of each validation clip that has motion."""
    clips = [clip for clip in context.validation_clips if has_paired_motion(clip)]
    generate = partial(_generate_for_clip, context=context)
    results = map_scored_clips(clips, generate, context.progress)
    autoencoder = _fit_autoencoder(context.train_clips, results)
    tables = {}
    for processing in Processing:
        pairs = [result.pairs[processing] for result in results]
        real, generated = [pair.real for pair in pairs], [pair.generated for pair in pairs]
        rows = {
            REAL_ROW: _compute_scores(real, real, results, autoencoder),
            GENERATED_ROW: _compute_scores(generated, real, results, autoencoder),
        }
        tables[processing] = ScoreTable(pairs=pairs, rows=rows)
    return tables


def _generate_for_clip(clip: Clip, context: EvaluationContext) -> _ClipResult:
    voice, speech = load_clip_speech(clip, context.settings, has_stress=False)
    options = GestureOptions(
        emotion=clip.get_text("emotion", ""),
        speaker=get_clip_speaker(clip),
        seed=clip.line_number,
        model=str(context.model_path),
    )
    request = GenerationRequest(options=options, audio=(AudioSegment(str(clip.get_path("audio"))),))
    pairs = convert_to_aligned_tracks(
        generate_pairs(clip.get_text("file"), clip.load_poses(SMPL), request, context.settings)
    )
    relevance = np.full(len(pairs[Processing.RAW].real.joints), NON_CUE_RELEVANCE)
    for cue in speech.cues:
        relevance[round(cue.start * FPS) : round(cue.end * FPS)] = 1
    onsets = librosa.onset.onset_detect(y=voice.samples, sr=SAMPLE_RATE, units="time")
    return _ClipResult(pairs=pairs, onsets=onsets, relevance=relevance)


def _fit_autoencoder(train_clips: list[Clip], results: list[_ClipResult]) -> GestureAutoencoder:
    """Train on real motion that is not post-processed."""
    clips = [clip for clip in train_clips if has_paired_motion(clip)][:MAX_AUTOENCODER_CLIP_COUNT]
    tracks = map_clips(clips, lambda clip: JointTrack.from_poses(clip.load_poses(SMPL)))
    tracks = [track for track in tracks if len(track.joints) >= MIN_SECONDS * FPS]
    tracks += [result.pairs[Processing.RAW].real for result in results[:MAX_AUTOENCODER_CLIP_COUNT]]
    torch.manual_seed(0)
    return GestureAutoencoder(tracks)


def _compute_scores(
    tracks: list[JointTrack],
    real_tracks: list[JointTrack],
    results: list[_ClipResult],
    autoencoder: GestureAutoencoder,
) -> dict[str, float]:
    features = autoencoder.extract_features(tracks)
    onsets = [result.onsets for result in results]
    relevances = [result.relevance for result in results]
    return {
        "FGD": compute_frechet_distance(features, autoencoder.extract_features(real_tracks)),
        "Diversity": compute_diversity(features),
        "BeatAlign": fmean(map(compute_beat_align, tracks, onsets)),
        "SRGR": fmean(map(compute_srgr, tracks, real_tracks, relevances)),
    }
