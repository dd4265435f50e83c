"""`mambo train`: from a clip folder to a model file."""

import logging
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import torch

from ..datasets.clips import (
    DISCOVERED_FIELD,
    MANIFEST_NAME,
    PATH_FIELDS,
    Clip,
    map_clips,
    read_clips,
)
from ..datasets.file_io import read_text_file
from ..errors import MamboError
from ..files import check_output_path
from ..inference.devices import choose_device
from ..reporting import PACKAGE_LOGGER, ProgressCallback, ignore_progress
from ..settings import RuntimeSettings
from ..weights.model_file import read_model_info
from .checkpoint import get_checkpoint_path
from .distributed import DistributedContext, join_process_group
from .frozen_weights import FrozenWeights, load_frozen_weights
from .recipe import FINE_TUNING_MAX_FRAMES
from .request import TrainingRequest
from .task import TaskDefinition
from .trainer import Trainer

logger = logging.getLogger(__name__)

# Imported on demand, because each task loads its own large libraries.
TASK_MODULES = {"dance": ".dance.task", "text": ".text.task", "gesture": ".gesture.task"}


def train_model(
    request: TrainingRequest, settings: RuntimeSettings, progress: ProgressCallback
) -> None:
    """Train or fine-tune a model and write it to `request.output`, or resume doing so."""
    definition: TaskDefinition = import_module(TASK_MODULES[request.task], __package__).DEFINITION
    with join_process_group() as distributed, _silence_other_processes(distributed):
        if not distributed.is_main_process:
            progress = ignore_progress
        progress(0.0, "Preparing the clips")
        clips = read_clips(request.clip_directory)
        can_resume = get_checkpoint_path(request.output).exists()
        input_paths = _list_input_paths(request, clips)
        check_output_path(request.output, input_paths, request.overwrite or can_resume)
        clips = map_clips(clips, lambda clip: _add_default_fields(clip, request, definition))
        card = _create_card(request, len(clips))
        device = choose_device(settings.device)

        logger.info("Preparing %d clips", len(clips))
        torch.manual_seed(request.seed)
        task = definition.prepare(clips, request, settings)
        frozen_weights = FrozenWeights()
        if request.start_model:
            frozen_weights = load_frozen_weights(request.start_model, task.trained_styles)
            if task.frame_count < FINE_TUNING_MAX_FRAMES:
                task = replace(task, recipe=task.recipe.adapt_for_fine_tuning())

        progress(0.0, "Compiling the kernels")
        with _flush_denormals():
            trainer = Trainer(
                task,
                output_path=request.output,
                card=card,
                frozen_weights=frozen_weights,
                seed=request.seed,
                device=device,
                distributed=distributed,
            )
            trainer.run(request.minutes, progress)


def _add_default_fields(clip: Clip, request: TrainingRequest, definition: TaskDefinition) -> Clip:
    if request.bpm:
        clip = clip.add_default("bpm", request.bpm)
    if request.name:
        return clip.add_default(definition.name_field, request.name)
    if not clip.in_manifest or clip.has_field(DISCOVERED_FIELD):
        return clip.add_default(definition.name_field, definition.infer_name(clip))
    return clip


def _list_input_paths(request: TrainingRequest, clips: list[Clip]) -> list[Path]:
    paths = [request.clip_directory / MANIFEST_NAME]
    paths += [clip.get_path(name) for clip in clips for name in PATH_FIELDS if clip.has_field(name)]
    if request.start_model:
        paths.append(request.start_model)
    return paths


def _create_card(request: TrainingRequest, clip_count: int) -> dict[str, Any]:
    """Return the model card, without its `training` entry. Its keys are stored."""
    directory_name = request.clip_directory.resolve().name
    card: dict[str, Any] = {"data": f"{clip_count} clips from the folder {directory_name}"}
    if request.start_model:
        card["started_from"] = read_model_info(request.start_model, request.task).card
    if request.card:
        try:
            card |= tomllib.loads(read_text_file(request.card))
        except tomllib.TOMLDecodeError as error:
            raise MamboError(f"The card {request.card.name} is not valid TOML: {error}") from error
    return card


@contextmanager
def _silence_other_processes(distributed: DistributedContext) -> Iterator[None]:
    """Every process prepares the same clips, so only the main one reports on them."""
    level = PACKAGE_LOGGER.level
    if not distributed.is_main_process:
        PACKAGE_LOGGER.setLevel(logging.ERROR)
    try:
        yield
    finally:
        PACKAGE_LOGGER.setLevel(level)


@contextmanager
def _flush_denormals() -> Iterator[None]:
    """Arithmetic on denormal floats is many times slower on a CPU."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
