"""What the evaluation of every task shares: its inputs, its results, and take generation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from typing import Any, TypeVar

from ..datasets.clips import Clip, map_clips
from ..errors import MamboError
from ..inference.generator import MotionGenerator
from ..metrics.motion import FPS, JointTrack
from ..motion.poses import Poses
from ..pipeline.request import GenerationRequest
from ..postprocess.stage import apply_contact_steps
from ..reporting import ProgressCallback
from ..settings import RuntimeSettings

REAL_ROW, GENERATED_ROW = "Real motion", "Generated"
MIN_SECONDS = 2

Result = TypeVar("Result")


class Processing(Enum):
    """The values are the titles of the score tables."""

    RAW = "Raw (no post-processing)"
    FINAL = "Final (after post-processing)"


@dataclass(frozen=True, kw_only=True)
class EvaluationContext:
    model_path: Path
    train_clips: list[Clip]  # for fitting feature extractors; it may be empty
    validation_clips: list[Clip]
    settings: RuntimeSettings
    progress: ProgressCallback


@dataclass(frozen=True, kw_only=True)
class PosePair:
    """A real motion and the take generated for its conditions, with the same processing."""

    title: str
    real: Poses
    generated: Poses


@dataclass(frozen=True, kw_only=True)
class TrackPair:
    title: str
    real: JointTrack
    generated: JointTrack


@dataclass(frozen=True, kw_only=True)
class ScoreTable:
    pairs: list[TrackPair]
    rows: dict[str, dict[str, float]]  # by row title, then by column heading


# The `evaluate_task` function of each task's module.
TaskEvaluation = Callable[[EvaluationContext], dict[Processing, ScoreTable]]


def generate_pairs(
    title: str, real: Poses, request: GenerationRequest[Any], settings: RuntimeSettings
) -> dict[Processing, PosePair]:
    """Generate `request` without and with post-processing, from the same seed."""
    generator = MotionGenerator(settings)
    raw = generator.generate(replace(request, post_process=False)).poses
    final = apply_contact_steps(generator.generate(request).poses)
    return {
        Processing.RAW: PosePair(title=title, real=real, generated=raw),
        Processing.FINAL: PosePair(title=title, real=apply_contact_steps(real), generated=final),
    }


def convert_to_tracks(pair: PosePair) -> TrackPair:
    """Compute the joint positions of both motions."""
    return TrackPair(
        title=pair.title,
        real=JointTrack.from_poses(pair.real),
        generated=JointTrack.from_poses(pair.generated),
    )


def convert_to_aligned_tracks(pairs: dict[Processing, PosePair]) -> dict[Processing, TrackPair]:
    """Compute joint positions, and cut the two motions of each pair to the same length."""
    aligned = {}
    for processing, pair in pairs.items():
        tracks = convert_to_tracks(pair)
        seconds = min(len(tracks.real.joints), len(tracks.generated.joints)) / FPS
        if seconds < MIN_SECONDS:
            raise MamboError(f"The clip lasts {seconds:.2f} s; the minimum is {MIN_SECONDS}.")
        aligned[processing] = replace(
            tracks, real=tracks.real.cut(0, seconds), generated=tracks.generated.cut(0, seconds)
        )
    return aligned


def map_scored_clips(
    clips: list[Clip], function: Callable[[Clip], Result], progress: ProgressCallback
) -> list[Result]:
    """Apply `map_clips` with progress reports. Raises `MamboError` if every clip is skipped."""
    results = []
    for index, clip in enumerate(clips):
        progress(index / len(clips), "Generating takes")
        results += map_clips([clip], function)
    if not results:
        raise MamboError("None of the clips can be scored.")
    progress(1.0, "Scoring")
    return results
