"""Whether takes follow their prompts, raw and final, beside real clips."""

from pathlib import Path

from blender_takes import (  # isort: skip
    STAGES,
    create_parser,
    generate_tracks,
    parse_path,
    play_real_motion,
)
from support.blender import exit_blender  # isort: skip

import bpy
import numpy as np
from action_checks import BodyMotion
from prompt_suite import PROMPT_SUITE, PromptCase
from reworded_prompts import REWORDED_PROMPTS
from tables import format_median_and_worst, print_header, print_row, print_summary_row

from mambo.backend.datasets.clips import Clip, read_clips
from mambo.backend.metrics import motion as metrics
from mambo.backend.motion.bodies import SMPL
from mambo.backend.motion.poses import Poses
from mambo.backend.text.prompts import split_steps

FIRST_SEED = 1001
CASES = [case for group in PROMPT_SUITE.values() for case in group]
METRICS = {"Skate, cm/s": metrics.compute_foot_skate, "Jerk, m/s³": metrics.compute_jerk}

Motions = dict[str, BodyMotion]  # of one take, by stage
MotionsByPrompt = dict[str, list[Motions]]


def generate_motions(prompt: str, seed: int, model: str) -> Motions:
    seconds = 4 + 2 * len(split_steps(prompt))
    tracks = generate_tracks(
        bpy.ops.mambo.generate_text, prompt=prompt, seconds=seconds, seed=seed, model=model
    )
    return {stage: BodyMotion(track) for stage, track in tracks.items()}


def load_real_motions(clips: dict[str, Clip], reference: str) -> Motions:
    """`reference` is one of `PromptCase.real_clips`."""
    name, _, time_range = reference.rstrip("'").partition(":")
    poses = Poses.from_motion(clips[name].load_poses(SMPL).to_motion(), SMPL)
    if reference.endswith("'"):
        poses = poses.mirror()
    tracks = play_real_motion(poses)
    if time_range:
        start, end = map(float, time_range.split("-"))
        tracks = {stage: track.cut(start, end) for stage, track in tracks.items()}
    return {stage: BodyMotion(track) for stage, track in tracks.items()}


def run_checks(cases: list[PromptCase], motions: MotionsByPrompt, stage: str) -> list[list[bool]]:
    """For each case, whether each of its takes passes."""
    return [[case.check(take[stage]) for take in motions[case.prompt]] for case in cases]


def report_stage(
    stage: str, generated: MotionsByPrompt, reworded: MotionsByPrompt, real: MotionsByPrompt
) -> None:
    print_header(
        f"{stage.title()}: prompts",
        "Number",
        "Followed, %",
        "Reworded, %",
        "Reworded, by prompt: median (worst)",
        "Real clips",
        "Takes of other prompts, %",
    )
    all_cases = [case for case in CASES if case.prompt in generated]
    for name, group in (PROMPT_SUITE | {"All": CASES}).items():
        cases = [case for case in group if case in all_cases]
        if not cases:
            continue
        reworded_rates = 100 * np.mean(run_checks(cases, reworded, stage), axis=1)
        real_results = np.concatenate(run_checks(cases, real, stage))
        false_positives = [
            case.check(takes[0][stage])
            for case in cases
            for prompt, takes in generated.items()
            if prompt != case.prompt
        ]
        print_row(
            name,
            len(cases),
            100 * np.mean(run_checks(cases, generated, stage)),
            reworded_rates.mean(),
            format_median_and_worst(reworded_rates, higher_is_better=True),
            f"{real_results.sum():.0f} of {len(real_results)}" if len(real_results) else "",
            100 * np.mean(false_positives),
        )

    print_header(f"{stage.title()}: median (worst)", *METRICS)
    for name, motions in (("Generated", generated), ("Real clips", real)):
        tracks = [take[stage].track for takes in motions.values() for take in takes]
        rows = [{key: metric(track) for key, metric in METRICS.items()} for track in tracks]
        print_summary_row(name, rows)
    print()
    for case, results in zip(all_cases, run_checks(all_cases, generated, stage), strict=True):
        if not all(results):
            print(f"{sum(results)} of {len(results)}: {case.prompt}")


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("clip_directory", type=parse_path, help="the CMU takes")
    parser.add_argument("model", type=parse_path, nargs="?", help="default: the shipped model")
    parser.add_argument("--seeds", type=int, default=3, help="takes of each prompt")
    arguments = parser.parse_args()
    model = str(arguments.model or "")
    seeds = range(FIRST_SEED, FIRST_SEED + arguments.seeds)
    pairs = list(zip(CASES, REWORDED_PROMPTS, strict=True))
    if arguments.quick:
        seeds, pairs = seeds[:1], pairs[12::45]

    clips = {
        Path(clip.get_text("file")).stem: clip for clip in read_clips(arguments.clip_directory)
    }
    generated, reworded, real = {}, {}, {}
    for case, reworded_prompt in pairs:
        generated[case.prompt] = [generate_motions(case.prompt, seed, model) for seed in seeds]
        reworded[case.prompt] = [generate_motions(reworded_prompt, seed, model) for seed in seeds]
        real[case.prompt] = [load_real_motions(clips, name) for name in case.real_clips.split()]
    for stage in STAGES:
        report_stage(stage, generated, reworded, real)


if __name__ == "__main__":
    main()
    exit_blender(0)
