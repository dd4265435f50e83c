"""Keeps the latest models loaded."""

from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path
from typing import TypeVar, cast

from ..diffusion.model import DiffusionModel
from ..files import FileVersion, get_file_version
from ..options import TaskOptions
from ..weights.model_file import read_model_info

MAX_CACHED_MODELS = 4

Model = TypeVar("Model", bound=DiffusionModel)


def load_model(model_type: type[Model], options: TaskOptions, device: str) -> Model:
    """The weights that serve `options.style_name`, on `device`."""
    path = options.model_path
    style = _find_first_style_with_same_weights(path, options.style_name)
    model = _load_model(cast(Hashable, model_type), path, get_file_version(path), style)
    model.move_to(device)
    return cast(Model, model)


def _find_first_style_with_same_weights(path: Path, style: str) -> str:
    info = read_model_info(path, None)
    prefix, _ = info.resolve_weights(style)
    return next((name for name in info.styles if info.resolve_weights(name)[0] == prefix), "")


@lru_cache(maxsize=MAX_CACHED_MODELS)
def _load_model(
    model_type: type[DiffusionModel], path: Path, _version: FileVersion, style: str
) -> DiffusionModel:
    return model_type.load(path, style)
