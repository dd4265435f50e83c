"""Overfits a task's `paper` config, at its full size, to one short clip. Needs no Blender.

The window, batch size and learning rate are changed to suit a few seconds of motion and a CPU. A
dance is paired with a synthesised tune at its tempo. The distances are of raw takes.
"""

import argparse
import json
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

from support import source  # noqa: F401  # isort: skip

import numpy as np
import torch
from tables import print_header, print_row

from mambo.backend.audio.synthesis import compute_beat_times, synthesize_tune, write_wav
from mambo.backend.cli import main as cli
from mambo.backend.datasets.clips import read_clips
from mambo.backend.errors import MamboError
from mambo.backend.metrics.motion import FPS, JointTrack, compute_pose_distance
from mambo.backend.motion.bodies import BEAT
from mambo.backend.motion.bvh import format_bvh
from mambo.backend.training.recipe import Recipe, Stage
from mambo.backend.training.trainer import Trainer

CLIP_SECONDS = 3.2
REQUIRED_FIELDS = {"dance": "bpm", "text": "captions", "gesture": "words"}
RECIPE_NAMES = {"dance": "audio", "text": "paper", "gesture": "paper"}
FRAME_RATES = {"dance": 30, "text": 20, "gesture": 30}


def write_single_clip(task: str, clip_directory: Path, output_directory: Path) -> None:
    clip = next(
        clip for clip in read_clips(clip_directory) if clip.has_field(REQUIRED_FIELDS[task])
    )
    poses = clip.load_poses(BEAT)
    motion = poses.select_frames(slice(round(CLIP_SECONDS * poses.fps))).to_motion()
    (output_directory / "clip.bvh").write_text(format_bvh(motion), "utf-8")
    fields = {"file": "clip.bvh", "style": "only", "captions": "the only take"}
    if task == "dance":
        samples = synthesize_tune(compute_beat_times([(clip.fields["bpm"], CLIP_SECONDS + 1)]))
        fields["audio"] = write_wav(output_directory / "tune.wav", samples).name
    if task == "gesture":
        fields |= {name: str(clip.get_path(name).absolute()) for name in ("audio", "words")}
    (output_directory / "clips.jsonl").write_text(json.dumps(fields))


def substitute_wavlm_if_unavailable(directory: Path) -> None:
    from transformers import WavLMConfig, WavLMModel

    from mambo.backend.gesture import conditioning
    from mambo.backend.gesture.config import CONFIGS

    pretrained = CONFIGS["paper"].pretrained
    try:
        conditioning.fetch_pretrained_model(
            pretrained.wavlm, conditioning.WAVLM_FILES, "speech encoder", True
        )
    except MamboError as error:
        print(f"{error}\nOne layer of random weights replaces WavLM in this run.")
        config = WavLMConfig(
            hidden_size=pretrained.wavlm_width, num_attention_heads=16, num_hidden_layers=1
        )
        WavLMModel(config).save_pretrained(directory)
        conditioning.fetch_pretrained_model = lambda *_: directory


def compute_sample_error(trainer: Trainer) -> float:
    """The distance from a sampled take to the clip, in centimetres a joint."""
    model, frame_count = trainer.average, trainer.task.recipe.stages[0].frame_count
    expected, conditioning = trainer.task.sample_example(np.random.default_rng(1), frame_count)
    sampled = model.sample(
        torch.from_numpy(conditioning)[None], None, frame_count=frame_count, seed=0
    )
    sampled_track, expected_track = (
        JointTrack.from_poses(model.encoding.decode(features.astype(float), FPS))
        for features in (sampled[0].numpy(), expected)
    )
    return compute_pose_distance(sampled_track, expected_track)


def measure_around_training(task: str) -> None:
    """Wraps `Trainer.run`, so that it prints the error before and after."""
    run = Trainer.run

    def run_and_report(trainer: Trainer, *arguments: Any) -> None:
        initial_error = compute_sample_error(trainer)
        run(trainer, *arguments)
        final_error = compute_sample_error(trainer)
        parameter_count = sum(parameter.numel() for parameter in trainer.model.parameters())
        print_header("Task", "Million parameters", "Steps", "Before, cm a joint", "After")
        print_row(task, parameter_count / 1e6, trainer.progress.step, initial_error, final_error)

    Trainer.run = run_and_report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=REQUIRED_FIELDS)
    parser.add_argument("clip_directory", type=Path)
    parser.add_argument("output", help="the model file to write")
    parser.add_argument("minutes", nargs="?", default="4")
    arguments = parser.parse_args()
    task = arguments.task
    stage = Stage(end_fraction=1, frame_count=round(CLIP_SECONDS * FRAME_RATES[task]), batch_size=2)
    recipes = import_module(f"mambo.backend.training.{task}.recipes").RECIPES
    recipes[RECIPE_NAMES[task]] = Recipe(
        optimizer="adamw", learning_rate=1e-3, epochs=1, stages=(stage,)
    )
    measure_around_training(task)
    with tempfile.TemporaryDirectory() as directory:
        write_single_clip(task, arguments.clip_directory, Path(directory))
        if task == "gesture":
            substitute_wavlm_if_unavailable(Path(directory, "wavlm"))
        options = ["--config", "paper", "--minutes", arguments.minutes, "--force"]
        cli.main(["train", task, directory, "-o", arguments.output, *options])


if __name__ == "__main__":
    main()
