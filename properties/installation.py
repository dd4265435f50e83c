"""Draws the installation in the preferences. The sidebar shares its buttons and progress bar."""

import textwrap
from functools import lru_cache
from pathlib import Path
from typing import Any

from bpy.types import UILayout

from ..backend.runtime.data_directory import get_data_directory
from ..backend.runtime.disk_usage import format_size, measure_directory
from ..backend.runtime.environment import find_environment, get_download_size
from ..backend.runtime.gpu_support import detect_gpu_support
from ..jobs.background import SetUpRunner
from ..scene.preferences import get_custom_python

PREFERENCES_LINE_LENGTH = 80


def draw_installation(layout: UILayout) -> None:
    installed = find_environment()
    if SetUpRunner.running:
        draw_set_up_progress(layout)
    elif get_custom_python():
        layout.operator("mambo.set_up", icon="IMPORT")
    else:
        _draw_build_buttons(layout, is_installed=installed is not None)
    draw_set_up_outcome(layout, PREFERENCES_LINE_LENGTH)

    data = get_data_directory()
    row = layout.row()
    row.label(text=str(data.root), icon="FILE_FOLDER")
    if not SetUpRunner.running:
        version = (installed, _list_entries(data.root), _list_entries(data.models))
        row = row.row()
        row.alignment = "RIGHT"
        row.label(text=format_size(_measure_data_directory(version)))
        row.operator("mambo.remove_data", text="Remove...", icon="TRASH")


def _draw_build_buttons(layout: UILayout, is_installed: bool) -> None:
    gpu_support = detect_gpu_support()
    row = layout.row()
    draw_set_up_button(row, "Set Up Again" if is_installed else "Set Up", gpu=False, again=True)
    if not gpu_support.obstacle:
        draw_set_up_button(row, f"Set Up for the {gpu_support.name}", gpu=True, again=True)
    elif gpu_support.name:
        layout.label(text=gpu_support.obstacle, icon="INFO")


def draw_set_up_button(layout: UILayout, text: str, gpu: bool, again: bool = False) -> None:
    properties: Any = layout.operator(
        "mambo.set_up", text=f"{text} ({get_download_size(gpu)})", icon="IMPORT"
    )
    properties.gpu, properties.again = gpu, again


def draw_set_up_progress(layout: UILayout) -> None:
    fraction, label = SetUpRunner.running.progress
    layout.progress(factor=fraction, text=label)
    layout.operator("mambo.cancel_set_up", icon="CANCEL")


def draw_set_up_outcome(layout: UILayout, line_length: int) -> None:
    column = layout.column(align=True)
    column.alert = SetUpRunner.has_failed
    for line in textwrap.wrap(SetUpRunner.outcome, line_length):
        column.label(text=line)


def _list_entries(directory: Path) -> tuple[str, ...]:
    return tuple(sorted(path.name for path in directory.glob("*")))


@lru_cache(maxsize=1)
def _measure_data_directory(_version: object) -> int:
    """Too slow for every redraw, so it is repeated only when `_version` changes."""
    return measure_directory(get_data_directory().root)
