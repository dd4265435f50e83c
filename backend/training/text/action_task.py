"""Prepares an SFM model with named actions, and its training data."""

import logging
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from ...datasets.clips import Clip, map_clips, split_clips
from ...diffusion.smooth_root import SmoothRootEncoding
from ...encoders.text_encoder import load_text_encoder
from ...errors import MamboError
from ...motion.finger_curls import SMPL_WITH_FINGERS
from ...settings import RuntimeSettings
from ...text.action_embedding import PHASE_KNOT_COUNT
from ...text.actions import ActionInfo
from ...text.classifier import NO_ACTION, SEVERAL_ACTIONS
from ...text.config import TextConfig
from ...text.model import TextModel
from ...text.spelling import list_words
from ..task import TrainingTask, ValidationSet
from .action_composer import ActionComposer
from .action_cycles import compute_stride_template
from .action_dataset import ActionDataset
from .action_library import (
    ActionLibrary,
    add_authored_segments,
    align_segments,
    extract_library,
    select_clips,
)
from .action_measurements import describe_action, sample_signatures
from .action_replay import create_replay_entry, generate_replay_library
from .action_segments import FPS
from .catalog import CatalogEntry, load_catalog
from .classifier_training import (
    extend_action_classifier,
    fit_action_classifier,
    list_neutral_stems,
    sample_labelled_captions,
)
from .recipes import RECIPES
from .segments import mirror_caption
from .taught_actions import extract_taught_actions, select_taught_clips

logger = logging.getLogger(__name__)

ACTION_TABLE = "network.embed_actions.table.weight"
NORMALIZATION_EXAMPLE_COUNT = 600
VALIDATION_FRAME_COUNT = 144
TAUGHT_ODDS = 0.5  # of drawing a taught action, against all the others


def build_library(clips: list[Clip], encoding: SmoothRootEncoding) -> ActionLibrary:
    library = ActionLibrary()
    for clip_library in map_clips(select_clips(clips), partial(extract_library, encoding=encoding)):
        library.extend(clip_library)
    return library


def prepare_action_task(
    clips: list[Clip], config: TextConfig, start_model: TextModel | None, settings: RuntimeSettings
) -> TrainingTask:
    """A model of the actions that `clips` show, and of those that `start_model` knows."""
    encoding = SmoothRootEncoding(SMPL_WITH_FINGERS)
    encoder = load_text_encoder(config.encoder, settings)
    taught_clips = select_taught_clips(clips)
    taught_entries, taught_library = extract_taught_actions(split_clips(taught_clips)[0], encoding)
    other_clips = [clip for clip in clips if clip not in taught_clips]
    library, validation_library = (build_library(c, encoding) for c in split_clips(other_clips))
    add_authored_segments(library, encoding)
    align_segments(library, encoding)
    library.segments.update(taught_library.segments)
    if not any(library.segments.values()):
        raise MamboError("None of the clips can be trained on.")
    frame_count = sum(s.end - s.start for group in library.segments.values() for s in group)

    known_actions = start_model.config.actions if start_model else ()
    replayed = {
        action.name: action
        for action in known_actions
        if action.role != "hold" and not library.segments[action.name]
    }
    if start_model and replayed:
        logger.info("Generating replay samples of %d actions", len(replayed))
        library.extend(generate_replay_library(start_model, set(replayed)))
    entries = _list_entries(library, list(replayed.values()), taught_entries)
    segments = [library.segments[entry.name] for entry in entries]
    actions = [
        replayed.get(entry.name) or describe_action(entry, group)
        for entry, group in zip(entries, segments, strict=True)
    ]
    examples = sample_labelled_captions(entries)
    vocabulary = list_words(text for text, _ in examples)
    model = TextModel(
        replace(
            config,
            actions=tuple(actions),
            vocabulary=vocabulary,
            neutral_stems=list_neutral_stems(),
        )
    )
    if start_model:
        _copy_weights(start_model, model)
    model.check_encoder(encoder)
    for index, (entry, group) in enumerate(zip(entries, segments, strict=True)):
        if group and entry.name not in replayed:
            model.signatures[index] = torch.from_numpy(sample_signatures(entry, group, encoding))
            if actions[index].period:
                model.strides[index] = torch.from_numpy(compute_stride_template(group))

    captions = [caption.text for caption in library.captions + validation_library.captions]
    texts = sorted({*captions, *map(mirror_caption, captions), *(a.name for a in actions)})
    embeddings = dict(zip(texts, encoder.encode_texts(texts), strict=True))
    sentences = np.array([rows[0, : config.encoder_width] for rows in embeddings.values()])
    model.fit_caption_landmarks(sentences)
    logger.info("Training the classifier of %d actions", len(actions))
    known_names = {action.name for action in known_actions}
    if not replayed:
        model.fit_caption_landmarks(fit_action_classifier(model, encoder, examples))
    elif new_indices := [i for i, entry in enumerate(entries) if entry.name not in known_names]:
        extend_action_classifier(model, encoder, entries, new_indices)

    create_dataset = partial(
        ActionDataset,
        actions=model.config.actions,
        text_features={
            text: model.normalize_text_features(rows).astype(np.float16)
            for text, rows in embeddings.items()
        },
        encoding=encoding,
        channel_count=model.script_channels,
    )
    composer = ActionComposer(entries, actions, segments, encoding)
    dataset = create_dataset(composer, captions=library.captions)
    model.fit_normalization(
        [
            dataset.sample_example(np.random.default_rng(seed), 2 * FPS)[0]
            for seed in range(NORMALIZATION_EXAMPLE_COUNT)
        ]
    )
    # Most actions have one clip, so only the captions are held out.
    validation = create_dataset(composer, captions=validation_library.captions)
    return TrainingTask(
        model=model,
        create_info=model.create_info,
        recipe=RECIPES[config.recipe],
        sample_example=dataset.sample_example,
        frame_count=frame_count,
        validation=ValidationSet(
            sample_example=validation.sample_example, frame_count=VALIDATION_FRAME_COUNT, fps=FPS
        ),
        trained_styles=[],
        adapt_to_mask=dataset.adapt_to_mask,
    )


def _list_entries(
    library: ActionLibrary, replayed: list[ActionInfo], taught: list[CatalogEntry]
) -> list[CatalogEntry]:
    """A taught action that has a catalog action's name replaces its clips, and keeps its entry."""
    entries = {e.name: e for e in load_catalog() if library.segments[e.name] or e.role == "hold"}
    entries |= {action.name: create_replay_entry(action) for action in replayed}
    other_weight = sum(entry.weight for entry in entries.values())
    for entry in taught:
        weight = max(other_weight * TAUGHT_ODDS / len(taught), 1)
        entries[entry.name] = replace(entries.get(entry.name, entry), weight=weight)
    return list(entries.values())


def _copy_weights(source: TextModel, target: TextModel) -> None:
    """Actions are matched by name, so `target` may have more of them."""
    names = [action.name for action in target.config.actions]
    indices = [names.index(action.name) for action in source.config.actions]
    state = target.state_dict()
    for name, tensor in source.state_dict().items():
        if name == ACTION_TABLE:
            source_rows, target_rows = (
                table[PHASE_KNOT_COUNT:].unflatten(0, (-1, 2 * PHASE_KNOT_COUNT))
                for table in (tensor, state[name])
            )
            target_rows[indices] = source_rows
        elif name in ("signatures", "strides"):
            state[name][indices] = tensor
        elif name.startswith("classifier.output."):
            state[name][[*indices, NO_ACTION, SEVERAL_ACTIONS]] = tensor
        else:
            state[name].copy_(tensor)
