"""Prepares an SFM model and its training data from a clip folder."""

import logging
from functools import partial

import numpy as np

from ...datasets.clips import Clip, map_clips, split_clips
from ...datasets.file_io import read_text_file
from ...encoders.text_encoder import load_text_encoder
from ...settings import RuntimeSettings
from ...text.conditioning import FPS
from ...text.config import CONFIGS
from ...text.model import TextModel
from ..request import TrainingRequest
from ..task import TaskDefinition, TrainingTask, ValidationSet
from .action_task import prepare_action_task
from .dataset import ARM_KINDS, TextMotionDataset, append_while_walking
from .recipes import RECIPES
from .replay_samples import generate_replay_samples
from .segments import CaptionedSegment, extract_segments

logger = logging.getLogger(__name__)

# With fewer seconds of segments than this, fine-tuning adds replay samples to limit forgetting.
REPLAY_MAX_SECONDS = 3600
NORMALIZATION_STRIDE = 5  # frames
VALIDATION_FRAME_COUNT = 128


def infer_captions(clip: Clip) -> list[str]:
    """Return the lines of the clip's text file, or else its name without any numbering."""
    if not clip.has_field("words"):
        name = clip.get_text("animation", clip.get_path("file").stem)
        return [name.replace("_", " ").strip("0123456789 -")]
    return [line for line in read_text_file(clip.get_path("words")).splitlines() if line.strip()]


def prepare_task(
    clips: list[Clip], request: TrainingRequest, settings: RuntimeSettings
) -> TrainingTask:
    """Create or load the model, cut `clips` into segments and embed their captions."""
    start_model = TextModel.load(request.start_model) if request.start_model else None
    config = start_model.config if start_model else CONFIGS[request.config]
    if config.recipe == "actions":
        return prepare_action_task(clips, config, start_model, settings)
    train_clips, validation_clips = split_clips(clips)
    model = start_model or TextModel(config)
    encoder = load_text_encoder(model.config.encoder, settings)
    model.check_encoder(encoder)

    train_segments = _extract_all_segments(train_clips, model)
    validation_segments = _extract_all_segments(validation_clips, model)
    train_seconds = sum(len(segment.features) for segment in train_segments) / FPS
    is_pretrained = model.mean.any()
    if is_pretrained and 0 < train_seconds < REPLAY_MAX_SECONDS:
        logger.info("Generating replay samples")
        # Without these mirror images, a fine-tuned action keeps its left and right.
        train_segments = [segment for segment in train_segments if not segment.is_unmarked_mirror]
        train_segments += generate_replay_samples(model, encoder)
    model.fit_normalization(
        [segment.features[::NORMALIZATION_STRIDE] for segment in train_segments]
    )

    captions = _list_captions(train_segments + validation_segments)
    embeddings = dict(zip(captions, encoder.encode_texts(captions), strict=True))
    sentence_vectors = [
        embeddings[caption][0, : model.config.encoder_width]
        for caption in _list_captions(train_segments)
    ]
    model.fit_caption_landmarks(np.array(sentence_vectors))
    create_dataset = partial(
        TextMotionDataset,
        text_features={
            caption: model.normalize_text_features(embedding).astype(np.float16)
            for caption, embedding in embeddings.items()
        },
        encoding=model.encoding,
        feature_scale=model.scale.numpy(),
    )
    validation = None
    if validation_segments:
        validation = ValidationSet(
            sample_example=create_dataset(validation_segments).sample_example,
            frame_count=VALIDATION_FRAME_COUNT,
            fps=FPS,
        )
    return TrainingTask(
        model=model,
        create_info=model.create_info,
        recipe=RECIPES[model.config.recipe],
        sample_example=create_dataset(train_segments).sample_example,
        frame_count=_count_source_frames(train_segments),
        validation=validation,
        trained_styles=[],
    )


def _extract_all_segments(clips: list[Clip], model: TextModel) -> list[CaptionedSegment]:
    extract = partial(
        extract_segments, encoding=model.encoding, detect_events=model.config.recipe == "shipped"
    )
    return [segment for segments in map_clips(clips, extract) for segment in segments]


def _count_source_frames(segments: list[CaptionedSegment]) -> int:
    """Segments are overlapping views, so count each underlying array once."""
    arrays = {id(segment.features.base): segment.features.base for segment in segments}
    return sum(len(array) for array in arrays.values() if array is not None)


def _list_captions(segments: list[CaptionedSegment]) -> list[str]:
    """Return every caption that `TextMotionDataset` can sample for `segments`."""
    captions: set[str] = set()
    for segment in segments:
        for group in segment.caption_groups:
            captions.update(group)
            if segment.kind in ARM_KINDS:
                captions.update(map(append_while_walking, group))
    return sorted(captions)


DEFINITION = TaskDefinition(name_field="captions", infer_name=infer_captions, prepare=prepare_task)
