"""Generates or imports motion in Blender, and returns it both raw and final.

Raw is as decoded, or as a BVH file has it. Final is as Blender plays it on the mannequin.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

from support import armatures, played, source  # noqa: F401  # isort: skip
from support.blender import TEMPORARY_DIRECTORY, api, import_add_on_module, create_scene  # isort: skip

import bpy
from numpy.typing import NDArray

from mambo.backend.audio.synthesis import write_wav
from mambo.backend.metrics.motion import JointTrack
from mambo.backend.motion.bvh import format_bvh
from mambo.backend.motion.poses import Poses
from mambo.backend.pipeline.request import GenerationRequest
from mambo.backend.postprocess.take import Take

STAGES = ("raw", "final")
POLL_INTERVAL_SECONDS = 0.02

Tracks = dict[str, JointTrack]  # by stage

bpy.context.preferences.system.use_online_access = True  # the worker may download encoders


def create_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="a smoke test on a tiny input")
    return parser


def parse_path(text: str) -> Path:
    """Absolute, because the worker has another working directory."""
    return Path(text).absolute()


def create_mannequin_scene() -> bpy.types.Object:
    """Replaces the scene with one that holds only the mannequin's armature, and returns that."""
    create_scene()
    return armatures.create_bare_mannequin()


def write_audio(samples: NDArray, name: str = "audio") -> Path:
    return write_wav(TEMPORARY_DIRECTORY / f"{name}.wav", samples)


def generate_with_raw_take(generate: Callable[[], Any]) -> tuple[GenerationRequest, Take]:
    """Calls `generate`, then sends the worker the same request with `post_process` off."""
    job_type = import_add_on_module("backend.runtime.client").WorkerJob
    with patch.object(job_type, "__init__", autospec=True, side_effect=job_type.__init__) as spy:
        generate()
    _, start_worker, request, settings = spy.call_args.args
    job = job_type(start_worker, replace(request, post_process=False), settings)
    while (take := job.poll()) is None:
        time.sleep(POLL_INTERVAL_SECONDS)
    return request, take


def generate_on_mannequin(
    operator: Callable[..., Any], **options: Any
) -> tuple[Poses, bpy.types.Object]:
    """The raw poses, and the mannequin that plays the final take."""
    rig = create_mannequin_scene()
    _, take = generate_with_raw_take(lambda: operator(**options))
    return take.poses, rig


def apply_to_mannequin(poses: Poses) -> bpy.types.Object:
    """Gives real motion the retargeting and contact steps that a generated take gets."""
    path = TEMPORARY_DIRECTORY / "real.bvh"
    path.write_text(format_bvh(poses.to_motion()), "utf-8")
    rig = create_mannequin_scene()
    api.apply_motion(rig, path)
    return rig


def read_tracks(raw_poses: Poses, rig: bpy.types.Object) -> Tracks:
    return {"raw": JointTrack.from_poses(raw_poses), "final": played.evaluate_joint_track(rig)}


def generate_tracks(operator: Callable[..., Any], **options: Any) -> Tracks:
    return read_tracks(*generate_on_mannequin(operator, **options))


def play_real_motion(poses: Poses) -> Tracks:
    return read_tracks(poses, apply_to_mannequin(poses))
