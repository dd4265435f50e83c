"""Reads the add-on's preferences, and locates the extension's user directories."""

import os
from pathlib import Path
from typing import Any

import bpy

from ..backend.settings import RuntimeSettings

ADD_ON = (__package__ or "").rpartition(".")[0]


def get_custom_python() -> Path | None:
    """The interpreter that the user has named, if any."""
    return _resolve_path(os.environ.get("MAMBO_PYTHON") or _get_preferences().python)


def get_worker_settings() -> RuntimeSettings:
    preferences = _get_preferences()
    return RuntimeSettings(
        encoder_directory=_resolve_path(preferences.encoder),
        recognizer_directory=_resolve_path(preferences.recogniser),
        online=bpy.app.online_access,
        device=None if preferences.use_gpu else "cpu",
    )


def get_legacy_directory() -> Path:
    """The extension's user directory, where Mambo 0.1 kept its data. It may not exist."""
    return Path(bpy.utils.extension_path_user(ADD_ON))


def list_legacy_directories() -> list[Path]:
    """This Blender's, and those of the other versions and repositories on this computer."""
    versions_directory = Path(bpy.utils.resource_path("USER")).parent
    pattern = "[0-9]*.[0-9]*/extensions/.user/*/mambo"
    return [get_legacy_directory(), *sorted(versions_directory.glob(pattern))]


def _get_preferences() -> Any:
    return bpy.context.preferences.addons[ADD_ON].preferences


def _resolve_path(value: str) -> Path | None:
    """None for an empty value. A bare name is kept, so that `python3` is found on the path."""
    if not value:
        return None
    path = Path(bpy.path.abspath(value)).expanduser()
    return path.absolute() if path.exists() else path
