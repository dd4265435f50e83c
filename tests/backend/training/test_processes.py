"""Training in several processes: under torchrun, and with spawned data loader workers."""

import os
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from mambo.backend.weights.model_file import read_model_info
from support.source import ROOT

# Like launch.py, it registers the package only in the main process.
SCRIPT = """
if __name__ == "__main__":
    import multiprocessing, os, sys
    from dataclasses import replace

    from support import source
    from mambo.backend.cli.main import main
    from mambo.backend.dance.config import CONFIGS
    from mambo.backend.training import trainer
    from mambo.backend.training.dance.recipes import RECIPES
    from mambo.backend.training.recipe import Stage

    multiprocessing.set_start_method("spawn")
    trainer.choose_worker_count = lambda _: int(os.environ["WORKER_COUNT"])
    denoiser = replace(CONFIGS["shipped"].denoiser, width=64, blocks=1, states=4, time_width=16)
    CONFIGS["shipped"] = replace(CONFIGS["shipped"], denoiser=denoiser)
    stages = (Stage(end_fraction=1, frame_count=64, batch_size=5),)
    RECIPES["choreography"] = replace(RECIPES["choreography"], epochs=3, stages=stages)
    main(sys.argv[1:])
"""
TORCHRUN = ("-m", "torch.distributed.run", "--standalone", "--nproc-per-node", "2")


@pytest.fixture
def train_in_subprocess(clip_directory):
    script_path = clip_directory / "train.py"
    script_path.write_text(SCRIPT)

    def run_training(output_name, launcher=(), worker_count=0):
        output_path = clip_directory / output_name
        arguments = ["train", "dance", clip_directory, "-o", output_path, "--device", "cpu"]
        variables = {
            "PYTHONPATH": str(ROOT / "tests"),
            "MAMBO_PRECISION": "float32",
            "WORKER_COUNT": str(worker_count),
        }
        command = [sys.executable, *launcher, script_path, *arguments]
        subprocess.run(command, check=True, env=os.environ | variables)
        assert read_model_info(output_path, "dance").card["training"]["steps"] > 5
        return load_file(output_path)

    return run_training


def test_weights_do_not_depend_on_process_or_worker_count(train_in_subprocess):
    expected = train_in_subprocess("single_process")
    with_worker = train_in_subprocess("spawned_worker", worker_count=1)
    torch.testing.assert_close(with_worker, expected)
    distributed = train_in_subprocess("two_processes", launcher=TORCHRUN)
    torch.testing.assert_close(distributed, expected, atol=2e-4, rtol=2e-3)
