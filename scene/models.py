"""Finds the model file for a take: a named one, a taught one, or the shipped one."""

import logging
from contextlib import suppress
from pathlib import Path

from ..backend.errors import MamboError
from ..backend.runtime import migration
from ..backend.runtime.data_directory import get_data_directory
from ..backend.weights.model_file import get_shipped_model_path, match_style_name, read_model_info
from . import strips
from .preferences import list_legacy_directories

logger = logging.getLogger(__name__)


def get_taught_models_directory() -> Path:
    return get_data_directory().models


def migrate_taught_models() -> None:
    """A failure does not stop the add-on from being enabled, and the next start tries again."""
    for directory in list_legacy_directories():
        try:
            migration.migrate_models(directory)
        except OSError as error:
            logger.warning("The taught models in %s could not be copied: %s", directory, error)


def list_styles(task: str, filepath: str) -> list[str]:
    """The dance styles or gesture speakers of the model `filepath`, or of every model."""
    if filepath:
        return read_model_info(find_model(task, filepath), task).styles
    return list(_map_styles_to_models(task))


def list_action_names(filepath: str) -> list[str]:
    """The named actions of the text model `filepath`, or of the shipped one, in sorted order."""
    config = read_model_info(find_model("text", filepath), "text").config
    return sorted(action["name"] for action in config.get("actions", ()))


def find_model(task: str, filepath: str, name: str = "") -> Path:
    """`filepath` if it is set, or else the model that has the style or speaker `name`."""
    if filepath:
        return migration.resolve_migrated_model(strips.resolve_path(filepath))
    shipped_path = get_shipped_model_path(task)
    if not name:
        return shipped_path
    paths = _map_styles_to_models(task)
    style = match_style_name(name, list(reversed(paths)))
    return paths[style] if style else shipped_path


def _map_styles_to_models(task: str) -> dict[str, Path]:
    """The newest model that was fine-tuned on a style takes precedence."""
    shipped_path = get_shipped_model_path(task)
    paths = dict.fromkeys(read_model_info(shipped_path, task).styles, shipped_path)
    taught_paths = get_taught_models_directory().glob("[!.]*.safetensors")
    for path in sorted(taught_paths, key=lambda path: path.stat().st_mtime):
        with suppress(MamboError):  # a model of another task, or a damaged one
            info = read_model_info(path, task)
            paths |= {name: path for name in info.styles if not info.resolve_weights(name)[0]}
    return paths
