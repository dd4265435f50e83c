"""`mambo evaluate`: scores a model on the validation clips of a clip folder."""

import logging
from importlib import import_module
from pathlib import Path

import numpy as np

from ..datasets.clips import read_clips, split_clips
from ..datasets.file_io import translate_write_errors
from ..files import write_atomically
from ..metrics.motion import JointTrack, compute_foot_skate, compute_variety
from ..reporting import ProgressCallback
from ..settings import RuntimeSettings
from ..weights.model_file import read_model_info
from .comparison import (
    GENERATED_ROW,
    REAL_ROW,
    EvaluationContext,
    Processing,
    ScoreTable,
    TaskEvaluation,
)
from .contact_sheet import write_contact_sheet

logger = logging.getLogger(__name__)

# Imported on demand, because each task loads its own large libraries.
TASK_MODULES = {"dance": ".dance", "text": ".text", "gesture": ".gesture"}
COMMON_METRICS = {"Variety": compute_variety, "Skate": compute_foot_skate}  # by column heading


def evaluate_model(
    model_path: Path,
    clip_directory: Path,
    sheet_path: Path,
    settings: RuntimeSettings,
    progress: ProgressCallback,
) -> str:
    """Write a contact sheet of the final takes, and return the raw and final scores as Markdown."""
    task = read_model_info(model_path, None).task
    train_clips, validation_clips = split_clips(read_clips(clip_directory))
    if not validation_clips:
        logger.warning("No clip is held out, so these are scores on the training clips.")
    evaluate_task: TaskEvaluation = import_module(TASK_MODULES[task], __package__).evaluate_task
    tables = evaluate_task(
        EvaluationContext(
            model_path=model_path,
            train_clips=train_clips,
            validation_clips=validation_clips or train_clips,
            settings=settings,
            progress=progress,
        )
    )
    with translate_write_errors(sheet_path), write_atomically(sheet_path) as temporary_path:
        write_contact_sheet(temporary_path, tables[Processing.FINAL].pairs)
    return "\n".join(
        f"{processing.value}\n\n{_format_table(table)}\n" for processing, table in tables.items()
    )


def _compute_common_scores(tracks: list[JointTrack]) -> dict[str, float]:
    return {
        heading: float(np.median([metric(track) for track in tracks]))
        for heading, metric in COMMON_METRICS.items()
    }


def _format_table(table: ScoreTable) -> str:
    common_scores = {
        REAL_ROW: _compute_common_scores([pair.real for pair in table.pairs]),
        GENERATED_ROW: _compute_common_scores([pair.generated for pair in table.pairs]),
    }
    headings = [*table.rows[GENERATED_ROW], *COMMON_METRICS]
    lines = [_format_row([f"{len(table.pairs)} takes", *headings])]
    lines.append("|---" * (len(headings) + 1) + "|")
    for title, task_scores in table.rows.items():
        scores = task_scores | common_scores.get(title, {})
        cells = [f"{scores[heading]:.3f}" if heading in scores else "" for heading in headings]
        lines.append(_format_row([title, *cells]))
    return "\n".join(lines)


def _format_row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"
