"""Whether takes follow production prompts, and whether failures get a note. Needs no Blender."""

import argparse
from dataclasses import dataclass
from importlib import import_module

from support import source  # noqa: F401  # isort: skip

import numpy as np
from production.body import Body
from production.suite import GROUPS, Case
from tables import format_median_and_worst, print_header, print_row

from mambo.backend.inference.generator import MotionGenerator
from mambo.backend.metrics.motion import (
    FPS,
    MEASURED_ROLES,
    JointTrack,
    compute_foot_skate,
)
from mambo.backend.motion.poses import Poses
from mambo.backend.pipeline.request import GenerationRequest
from mambo.backend.postprocess.stage import apply_contact_steps
from mambo.backend.text.request import TextOptions

FIRST_SEED = 1001


@dataclass(frozen=True, kw_only=True)
class Result:
    case: Case
    is_followed: bool
    has_note: bool
    raw_skate: float
    final_skate: float


def convert_to_body(poses: Poses) -> Body:
    positions = poses.compute_positions()
    joints = poses.body.joints
    head = MEASURED_ROLES.index("head")
    scale = JointTrack.from_poses(poses).joints[0, head, 1] / positions[joints["head"]][0, 1]
    return Body(
        {role: scale * positions[joint] for role, joint in joints.items()},
        {role: poses.get_rotation(role) for role in joints},
    )


def run_case(case: Case, seed: int, model: str) -> Result:
    length = {"seconds": case.seconds} if case.seconds else {}
    options = TextOptions(prompt=case.prompt, seed=seed, model=model, **length)
    generator = MotionGenerator()
    raw = generator.generate(GenerationRequest(options=options, fps=FPS, post_process=False))
    take = generator.generate(GenerationRequest(options=options, fps=FPS))
    final = apply_contact_steps(take.poses)
    return Result(
        case=case,
        is_followed=bool(case.check(convert_to_body(final))),
        has_note=bool(take.notes),
        raw_skate=compute_foot_skate(JointTrack.from_poses(raw.poses)),
        final_skate=compute_foot_skate(JointTrack.from_poses(final)),
    )


def compute_percentage(flags: list[bool]) -> float:
    return 100 * float(np.mean(flags)) if flags else np.nan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["development", "held_out"])
    parser.add_argument("model", nargs="?", default="", help="default: the shipped model")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    results = [
        run_case(case, FIRST_SEED + index, options.model)
        for case in import_module(f"production.{options.suite}").CASES
        for index in range(options.seeds)
    ]
    print_header(
        "Prompts",
        "Takes",
        "Followed, %",
        "Failures with a note, %",
        "Successes with a note, %",
        "Raw skate, cm/s",
        "Final skate, cm/s",
    )
    for group in (*GROUPS, "all"):
        rows = [result for result in results if group in (result.case.group, "all")]
        print_row(
            group,
            len(rows),
            compute_percentage([row.is_followed for row in rows]),
            compute_percentage([row.has_note for row in rows if not row.is_followed]),
            compute_percentage([row.has_note for row in rows if row.is_followed]),
            format_median_and_worst([row.raw_skate for row in rows]),
            format_median_and_worst([row.final_skate for row in rows]),
        )
    if options.suite == "development":  # the held-out prompts are not shown, so none is tuned to
        failures = sorted({row.case.prompt for row in results if not row.is_followed})
        print("\nNot always followed:", *failures, sep="\n")


if __name__ == "__main__":
    main()
