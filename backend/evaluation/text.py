"""Scores a text model: R-precision, MM-Dist and FID."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import torch

from ..arrays import Array
from ..datasets.clips import Clip, map_clips
from ..diffusion.encodings import ENCODINGS
from ..encoders.text_encoder import TextEncoder, load_text_encoder
from ..errors import MamboError
from ..metrics.text import TextMotionEvaluator
from ..motion.bodies import SMPL
from ..motion.edits import convert_to_body
from ..motion.poses import Poses
from ..pipeline.request import GenerationRequest
from ..text.conditioning import FPS
from ..text.model import TextModel
from ..text.request import MAX_SECONDS, TextOptions
from ..training.text.cleaning import MIN_FRAME_COUNT, repair_clip
from ..training.text.segments import extract_segments, read_captions
from .comparison import (
    GENERATED_ROW,
    REAL_ROW,
    EvaluationContext,
    PosePair,
    Processing,
    ScoreTable,
    convert_to_tracks,
    generate_pairs,
)

logger = logging.getLogger(__name__)

SHUFFLED_ROW = "Real motion, shuffled"  # the chance level of the retrieval scores
MIN_CAPTION_COUNT = 2  # for a covariance
NORMALIZATION_STRIDE = 10  # frames
ENCODING = ENCODINGS["bone_axes"](SMPL)  # the same for every model, so that scores compare


def evaluate_task(context: EvaluationContext) -> dict[Processing, ScoreTable]:
    """Generate a take for each written caption of the validation clips."""
    model = TextModel.load(context.model_path)
    encoder = load_text_encoder(model.config.encoder, context.settings)
    motions_by_clip = map_clips(
        _select_captioned_clips(context.validation_clips), _load_captioned_motions
    )
    results = _generate_for_captions(list(chain.from_iterable(motions_by_clip)), context)
    _check_caption_count(len(results), "validation")

    context.progress(1.0, "Training the evaluator")
    train_clips = context.train_clips or context.validation_clips
    evaluator, normalize = _fit_evaluator(train_clips, model, encoder)
    texts = _embed_captions([result[Processing.RAW].title for result in results], model, encoder)
    shuffled_indices = np.random.default_rng(0).permutation(len(results))
    tables = {}
    for processing in Processing:
        pairs = [result[processing] for result in results]
        real = [normalize(_encode_poses(pair.real)) for pair in pairs]
        generated = [normalize(_encode_poses(pair.generated)) for pair in pairs]
        shuffled = [real[index] for index in shuffled_indices]
        rows = {
            REAL_ROW: evaluator.compute_scores(real, real, texts),
            GENERATED_ROW: evaluator.compute_scores(generated, real, texts),
            SHUFFLED_ROW: evaluator.compute_scores(shuffled, real, texts),
        }
        tables[processing] = ScoreTable(pairs=list(map(convert_to_tracks, pairs)), rows=rows)
    return tables


def _check_caption_count(count: int, split: str) -> None:
    if count < MIN_CAPTION_COUNT:
        raise MamboError(
            f"Scoring needs at least {MIN_CAPTION_COUNT} usable {split} captions, not {count}."
        )


def _select_captioned_clips(clips: list[Clip]) -> list[Clip]:
    """Labels are used only if no clip has captions."""
    captioned_clips = [
        replace(clip, fields={**clip.fields, "label": ""})
        for clip in clips
        if clip.has_field("captions")
    ]
    return captioned_clips or clips


def _load_captioned_motions(clip: Clip) -> list[tuple[str, Poses]]:
    """Unlike training segments, these have no root correction, so they count as raw."""
    poses, captions_apply = repair_clip(clip, SMPL, FPS)
    if not captions_apply:
        return []
    motions = [
        (caption.text, poses.select_frames(caption.frames)) for caption in read_captions(clip, FPS)
    ]
    return [(text, motion) for text, motion in motions if len(motion.pelvis) >= MIN_FRAME_COUNT]


def _generate_for_captions(
    motions: list[tuple[str, Poses]], context: EvaluationContext
) -> list[dict[Processing, PosePair]]:
    results = []
    for index, (caption, real) in enumerate(motions):
        context.progress(index / len(motions), "Generating takes")
        try:
            options = TextOptions(
                prompt=caption,
                seconds=min(len(real.pelvis) / FPS, MAX_SECONDS),
                seed=index,
                model=str(context.model_path),
            )
        except MamboError as error:
            logger.warning("Skipped the caption %r: %s", caption[:60], error)
            continue
        request = GenerationRequest(options=options, fps=FPS)
        results.append(generate_pairs(caption, real, request, context.settings))
    return results


def _fit_evaluator(
    clips: list[Clip], model: TextModel, encoder: TextEncoder
) -> tuple[TextMotionEvaluator, Callable[[Array], Array]]:
    """The evaluator, and the function that normalizes its motion features."""
    extract = partial(extract_segments, encoding=ENCODING, detect_events=False)
    segments = list(chain.from_iterable(map_clips(_select_captioned_clips(clips), extract)))
    _check_caption_count(len(segments), "training")
    frames = np.concatenate([_align(s.features)[::NORMALIZATION_STRIDE] for s in segments])
    mean, scale = frames.mean(0), ENCODING.scale(frames.std(0))

    def normalize(features: Array) -> Array:
        return ((_align(features) - mean) / scale).astype(np.float16)

    motions = [normalize(segment.features) for segment in segments]
    texts = _embed_captions([segment.first_caption for segment in segments], model, encoder)
    torch.manual_seed(0)
    return TextMotionEvaluator(motions[0].shape[1], texts.shape[1]).fit(motions, texts), normalize


def _encode_poses(poses: Poses) -> Array:
    return ENCODING.encode(convert_to_body(poses, SMPL))


def _align(features: Array) -> Array:
    return ENCODING.align_to_heading(features.astype(np.float32), 0, FPS)


def _embed_captions(captions: list[str], model: TextModel, encoder: TextEncoder) -> Array:
    """(captions, width): the normalized sentence vector, which is an embedding's first row."""
    distinct_captions = sorted(set(captions))
    embeddings = dict(zip(distinct_captions, encoder.encode_texts(distinct_captions), strict=True))
    return np.array(
        [model.normalize_text_features(embeddings[caption][:1])[0] for caption in captions]
    )
