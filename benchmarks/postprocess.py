"""Removes each post-process correction in turn, and reports what it earns. Needs no Blender.

The second table lists the pairs in which one correction reverses part of another's displacement.
"""

import argparse
import hashlib
import itertools
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from ablation_cases import Case, create_cases, generate_take
from ablation_metrics import Measurement, measure_take
from tables import format_number, print_header, print_row

from mambo.backend.diffusion.model import DiffusionModel
from mambo.backend.inference import locomotion, timeline
from mambo.backend.motion import edits
from mambo.backend.postprocess import foot_lock, root_correction, stage
from mambo.backend.postprocess.take import Take
from mambo.backend.rigging import splicing

MIN_DISPLACEMENT_CM = 0.01  # a correction that moves no joint this far did not apply to a take
MIN_REVERSED_FRACTION = 0.15
MAX_CONFLICT_COSINE = -0.5  # between two displacements; above it they are taken as unrelated
MIN_PAIR_DISPLACEMENT_CM = 0.1  # the mean over joints and frames


def skip_call(first_argument: Any, *_arguments: Any, **_keywords: Any) -> Any:
    """Replaces a correction, whether it returns its input or modifies it in place."""
    return first_argument


def remove_function(owner: Any, name: str) -> AbstractContextManager:
    return patch.object(owner, name, skip_call)


def remove_call(caller: ModuleType, module_name: str, name: str) -> AbstractContextManager:
    """Removes `module_name.name` for `caller` only."""
    members = vars(getattr(caller, module_name)) | {name: skip_call}
    return patch.object(caller, module_name, SimpleNamespace(**members))


# Each context manager removes one correction. They are in the order in which they run.
GENERATION_REMOVALS = {
    "overwrite known": remove_function(DiffusionModel, "_overwrite_known"),
    "root: floor": remove_function(root_correction, "_move_root_to_floor"),
    "root: drift": remove_function(root_correction, "_remove_root_drift"),
    **{
        name: patch.dict(stage.CONSTRAINT_STEPS, {name: skip_call})
        for name in stage.CONSTRAINT_STEPS
    },
    "blend: floor error": patch.object(
        edits, "_distribute_floor_error", lambda poses, *_: poses.pelvis.copy()
    ),
    "blend: minimum jerk": remove_call(edits, "filters", "minimize_jerk"),
    "join blend": remove_call(timeline, "edits", "blend_poses_to_keyframes"),
    "legs blend": remove_call(locomotion, "edits", "blend_poses_to_keyframes"),
}
PLAYBACK_REMOVALS = {
    **{name: patch.dict(stage.CONTACT_STEPS, {name: skip_call}) for name in stage.CONTACT_STEPS},
    "foot lock: key blend": remove_call(foot_lock, "filters", "blend_to_keyframes"),
    "foot lock: lowering": remove_function(foot_lock, "_lower_pelvis"),
    "channel blend": remove_function(splicing, "blend_track_to_keyframes"),
}
REMOVALS = GENERATION_REMOVALS | PLAYBACK_REMOVALS


@contextmanager
def cache_samples() -> Iterator[None]:
    """Runs the network only for inputs that it has not seen, which few removals cause."""
    sample = DiffusionModel.sample
    samples: dict[str, torch.Tensor] = {}

    def sample_cached(
        model: DiffusionModel, *tensors: Any, overwrite_known: bool, **options: Any
    ) -> torch.Tensor:
        inpainting = options["inpainting"]
        inputs = [*tensors, *(vars(inpainting).values() if inpainting else ())]
        digest = hashlib.sha256(repr((options["seed"], options["frame_count"])).encode())
        for tensor in inputs:
            if tensor is not None:
                digest.update(tensor.numpy().tobytes())
        key = digest.hexdigest()
        if key not in samples:
            samples[key] = sample(model, *tensors, overwrite_known=False, **options)
        features = samples[key].clone()
        if overwrite_known and inpainting:
            model._overwrite_known(features, inpainting)
        return features

    with patch.object(DiffusionModel, "sample", sample_cached):
        yield


@contextmanager
def remove_corrections(names: tuple[str, ...]) -> Iterator[None]:
    with ExitStack() as stack:
        for name in names:
            stack.enter_context(REMOVALS[name])
        yield


@cache
def generate_without(case: Case, *names: str) -> Take:
    with remove_corrections(names):
        return generate_take(case)


@cache
def measure_without(case: Case, *names: str) -> Measurement:
    take = generate_without(case, *(name for name in names if name in GENERATION_REMOVALS))
    with remove_corrections(names):
        return measure_take(case, take)


def compute_displacement(case: Case, name: str, *absent_names: str) -> np.ndarray:
    """(frames, joints, 3) in centimetres: what `name` adds when `absent_names` are removed."""
    with_correction = measure_without(case, *absent_names)
    without_correction = measure_without(case, *sorted([name, *absent_names]))
    return 100 * (with_correction.positions - without_correction.positions)


def list_affected_cases(cases: list[Case], name: str) -> list[Case]:
    return [
        case
        for case in cases
        if np.abs(compute_displacement(case, name)).max() > MIN_DISPLACEMENT_CM
    ]


def print_comparison(label: str, cases: list[Case], name: str, summarize: Callable) -> None:
    """One row, in which each cell is `summarize` of the cases, "without → with" `name`."""
    distances = [np.linalg.norm(compute_displacement(case, name), axis=-1).mean() for case in cases]
    cells = []
    for key in measure_without(cases[0]).scores:
        pairs = np.array(
            [(measure_without(c, name).scores[key], measure_without(c).scores[key]) for c in cases]
        )
        pairs = pairs[~np.isnan(pairs[:, 0])]
        if not len(pairs):
            cells.append("")
            continue
        without_text, with_text = map(format_number, summarize(pairs, axis=0))
        cells.append("=" if without_text == with_text else f"{without_text} → {with_text}")
    print_row(label, len(cases), summarize(distances), *cells)


def report_removals(cases: list[Case], names: list[str], per_take: bool) -> None:
    score_names = measure_without(cases[0]).scores
    print_header("Without → with", "Takes", "Moves, cm", *score_names)
    for name in names:
        affected_cases = list_affected_cases(cases, name)
        if not affected_cases:
            print_row(name, 0, *[""] * (1 + len(score_names)))
            continue
        print_comparison(f"{name}, mean", affected_cases, name, np.mean)
        print_comparison(f"{name}, worst", affected_cases, name, np.max)
        if per_take:
            for case in affected_cases:
                print_comparison(f"· {case.name}", [case], name, np.mean)


def report_conflicts(cases: list[Case], names: list[str]) -> None:
    """Projects the second's displacement onto the one that the first makes without the second."""
    print_header("First", "Reversed by", "Take", "First moves, cm", "Reversed, %")
    for first, second in itertools.combinations(names, 2):
        for case in list_affected_cases(list_affected_cases(cases, first), second):
            first_displacement = compute_displacement(case, first, second)
            distance = np.linalg.norm(first_displacement, axis=-1).mean()
            if distance < MIN_PAIR_DISPLACEMENT_CM:
                continue
            second_displacement = compute_displacement(case, second)
            overlap = (second_displacement * first_displacement).sum()
            first_norm = np.linalg.norm(first_displacement)
            cosine = overlap / (first_norm * np.linalg.norm(second_displacement))
            fraction = -overlap / first_norm**2
            if fraction > MIN_REVERSED_FRACTION and cosine < MAX_CONFLICT_COSINE:
                print_row(first, second, case.name, distance, 100 * fraction)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="takes of each case")
    parser.add_argument("--corrections", nargs="+", choices=REMOVALS, default=list(REMOVALS))
    parser.add_argument("--cases", default="", help="only the cases whose name contains this")
    parser.add_argument("--per-take", action="store_true", help="add a row for each take")
    parser.add_argument("--pairs", action="store_true", help="also remove each pair; slow")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory, cache_samples():
        cases = [
            case
            for seed in range(arguments.seeds)
            for case in create_cases(Path(directory), seed)
            if arguments.cases in case.name
        ]
        if not cases:
            parser.error(f"No case's name contains {arguments.cases!r}.")
        report_removals(cases, arguments.corrections, arguments.per_take)
        if arguments.pairs:
            report_conflicts(cases, arguments.corrections)


if __name__ == "__main__":
    main()
