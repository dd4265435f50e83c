"""How closely the raw text model meets key poses, pins and speeds. Needs no Blender.

Key poses and pins come from held-out real clips.
"""

import argparse
from contextlib import suppress
from pathlib import Path

from support import source  # noqa: F401  # isort: skip

import numpy as np
from tables import print_header, print_summary_row

from mambo.backend.constraints.motion_constraints import MotionConstraints
from mambo.backend.constraints.pins import Pin
from mambo.backend.datasets.clips import Clip, read_clips, split_clips
from mambo.backend.diffusion.smooth_root import estimate_root
from mambo.backend.errors import MamboError
from mambo.backend.inference.generator import MotionGenerator
from mambo.backend.metrics.motion import FPS, MEASURED_ROLES, JointTrack, compute_foot_skate
from mambo.backend.motion import edits, filters
from mambo.backend.motion.bodies import SMPL
from mambo.backend.motion.contacts import find_contacts
from mambo.backend.motion.poses import Poses
from mambo.backend.pipeline.request import GenerationRequest
from mambo.backend.postprocess.stage import ContactContext, apply_contact_steps
from mambo.backend.text.request import TextOptions

FRAME_COUNT = 4 * FPS + 1
KEY_FRAMES = np.arange(0, FRAME_COUNT, 2 * FPS)
PIN_FRAME = 2 * FPS
RUN_SPEEDS = (2, 3, 4, 5, 6)  # m/s
PINNED_ROLES = ("left_hand", "right_hand", "left_foot", "right_foot")


def generate_poses(
    prompt: str, seed: int, model: str, constraints: MotionConstraints
) -> tuple[Poses, Poses]:
    """The raw and the final poses."""
    options = TextOptions(
        prompt=prompt, seconds=FRAME_COUNT / FPS, seed=seed, model=model, allow_empty_prompt=True
    )
    raw, final = (
        MotionGenerator()
        .generate(GenerationRequest(options=options, constraints=constraints, post_process=flag))
        .poses
        for flag in (False, True)
    )
    keyframes = constraints.keyframes if len(constraints.keyframes) else None
    return raw, apply_contact_steps(final, ContactContext(source=final, keyframes=keyframes))


def compute_skates(raw: Poses, final: Poses) -> dict[str, float]:
    return {
        "raw": compute_foot_skate(JointTrack.from_poses(raw)),
        "final": compute_foot_skate(JointTrack.from_poses(final)),
    }


def get_positions(poses: Poses, roles: tuple[str, ...]) -> np.ndarray:
    """(roles, frames, 3), in centimetres."""
    return 100 * np.array(poses.compute_positions())[[poses.body.joints[role] for role in roles]]


def load_references(clips: list[Clip], count: int) -> list[Poses]:
    """The middle of each clip, moved to the origin."""
    references = []
    for clip in clips:
        poses = Poses.from_motion(clip.load_poses(SMPL).to_motion().resample(FPS), SMPL)
        start = (len(poses.pelvis) - FRAME_COUNT) // 2
        if start >= 0 and not clip.has_field("flags"):
            poses = poses.select_frames(slice(start, start + FRAME_COUNT))
            root = estimate_root(poses)
            poses = edits.transform_poses(poses, 0, -complex(filters.to_floor(root.positions[0])))
            references.append(edits.transform_poses(poses, -float(root.heading[0])))
        if len(references) == count:
            break
    return references


def score_key_poses(reference: Poses, seed: int, model: str) -> dict[str, float]:
    constraints = MotionConstraints(
        poses=reference.select_frames(KEY_FRAMES), pose_frames=KEY_FRAMES, keyframes=KEY_FRAMES
    )
    raw, final = generate_poses("", seed, model, constraints)
    errors = get_positions(raw, MEASURED_ROLES) - get_positions(reference, MEASURED_ROLES)
    error = np.linalg.norm(errors[:, KEY_FRAMES], axis=-1).mean()
    return {"error": error, **compute_skates(raw, final)}


def score_pin(reference: Poses, role: str, seed: int, model: str) -> dict[str, float]:
    target = get_positions(reference, (role,))[:, PIN_FRAME]
    pin = Pin(role=role, frames=np.array([PIN_FRAME]), positions=target / 100)
    raw, final = generate_poses("", seed, model, MotionConstraints(pins=(pin,)))
    error = np.linalg.norm(get_positions(raw, (role,))[:, PIN_FRAME] - target)
    return {"error": error, **compute_skates(raw, final)}


def score_run(speed: float, seed: int, model: str) -> dict[str, float]:
    raw, final = generate_poses(f"runs at {speed} m/s", seed, model, MotionConstraints())
    seconds = (len(final.pelvis) - 1) / FPS
    plant_counts = (np.diff((find_contacts(final).planted > 0.5).astype(int), axis=0) > 0).sum(0)
    return {
        "speed": abs(filters.to_floor(final.pelvis[-1] - final.pelvis[0])) / seconds,
        "plants": plant_counts.min() / seconds,
        **compute_skates(raw, final),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip_directory", type=Path, help="the CMU takes")
    parser.add_argument("model", nargs="?", default="", help="default: the shipped model")
    parser.add_argument("--count", type=int, default=40, help="of real clips")
    arguments = parser.parse_args()
    model = arguments.model
    _, validation_clips = split_clips(read_clips(arguments.clip_directory))
    np.random.default_rng(0).shuffle(validation_clips)
    references = load_references(validation_clips, arguments.count)

    print_header("Median (worst)", "Raw error, cm", "Raw skate, cm/s", "Final skate, cm/s")
    print_summary_row("Key poses", [score_key_poses(r, i, model) for i, r in enumerate(references)])
    for name, roles in (("Hand pins", PINNED_ROLES[:2]), ("Foot pins", PINNED_ROLES[2:])):
        rows = []
        for index, reference in enumerate(references):
            with suppress(MamboError):  # a jump or a climb can take a limb out of standing reach
                rows.append(score_pin(reference, roles[index % 2], index, model))
        print_summary_row(f"{name}, {len(references) - len(rows)} refused", rows)
    print_header("Runs", "m/s", "Plants a second, lesser foot", "Raw skate", "Final skate")
    for speed in RUN_SPEEDS:
        rows = [score_run(speed, seed, model) for seed in range(3)]
        print_summary_row(f"{speed} m/s", rows, higher_is_better=["speed", "plants"])


if __name__ == "__main__":
    main()
