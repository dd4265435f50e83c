"""The interface between the trainer and the `task` module of dance, text and gesture."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..datasets.clips import Clip
from ..diffusion.model import DiffusionModel
from ..metrics.motion import JointTrack
from ..settings import RuntimeSettings
from ..weights.model_file import ModelInfo, read_model_info
from .batches import ExampleSampler, MaskAdapter
from .recipe import Recipe
from .request import TrainingRequest

Metric = Callable[[JointTrack], float]


@dataclass(frozen=True, kw_only=True)
class ValidationSet:
    sample_example: ExampleSampler
    frame_count: int  # of each take that is sampled for scoring
    fps: float
    extra_metrics: Mapping[str, Metric] = field(default_factory=dict)  # by key on the model card


@dataclass(frozen=True, kw_only=True)
class TrainingTask:
    """A model with its data, ready to train."""

    model: DiffusionModel
    create_info: Callable[[dict[str, Any]], ModelInfo]  # describes the model, given its card
    recipe: Recipe
    sample_example: ExampleSampler
    frame_count: int  # in one epoch
    validation: ValidationSet | None
    trained_styles: list[str]  # the others keep the weights of the start model
    adapt_to_mask: MaskAdapter | None = None


@dataclass(frozen=True, kw_only=True)
class TaskDefinition:
    """Each task's `task` module has one, named `DEFINITION`."""

    name_field: str  # the clip field for which `TrainingRequest.name` is the default
    infer_name: Callable[[Clip], str | list[str]]  # that field, for a clip with no manifest
    prepare: Callable[[list[Clip], TrainingRequest, RuntimeSettings], TrainingTask]


def get_directory_name(clip: Clip) -> str:
    """Return the name of the clip folder, which is the default style or speaker."""
    return clip.directory.resolve().name


def plan_styles(start_model: Path, clip_styles: list[str]) -> tuple[str, list[str]]:
    """Return the style whose weights are fine-tuned, and all styles of the resulting model."""
    model_styles = read_model_info(start_model, None).styles
    clip_names = {style.casefold() for style in clip_styles}
    shared_styles = [style for style in model_styles if style.casefold() in clip_names]
    return (shared_styles or model_styles)[0], list(dict.fromkeys(model_styles + clip_styles))
