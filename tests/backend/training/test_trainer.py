"""Resuming, timing, and what a failed run leaves on the disk."""

import errno
import math
import os
import shutil
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file

from mambo.backend.dance.model import DanceModel
from mambo.backend.training import trainer
from mambo.backend.training.checkpoint import get_checkpoint_path
from mambo.backend.training.trainer import Trainer
from mambo.backend.weights.model_file import read_model_info

MODEL_NAME = "model.safetensors"
FAULT_STEP = 3


def patch_after_step(monkeypatch, step, action):
    """Call `action(trainer)` once the weights of `step`, counted from 0, are updated."""
    train_step = Trainer.train_step

    def train_step_then_act(self, batch):
        loss = train_step(self, batch)
        if self.progress.step == step:
            action(self)
        return loss

    monkeypatch.setattr(Trainer, "train_step", train_step_then_act)


def read_run_files(directory):
    """The contents of the model, its checkpoint and any temporary files, by name."""
    return {path.name: path.read_bytes() for path in directory.glob(f"*{MODEL_NAME}*")}


def raise_interrupt(_trainer):
    raise KeyboardInterrupt


@pytest.fixture
def interrupted_files(train_dance, clip_directory, monkeypatch):
    """The files of a run that saved after each step, and was interrupted during `FAULT_STEP`."""
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(trainer, "CHECKPOINT_INTERVAL_SECONDS", 0)
        patch.setattr(trainer, "compute_validation_scores", lambda *_: {})
        patch_after_step(patch, FAULT_STEP, raise_interrupt)
        train_dance(MODEL_NAME)
    files = read_run_files(clip_directory)
    assert set(files) == {MODEL_NAME, f"{MODEL_NAME}.checkpoint"}
    return files


def test_interrupted_run_resumes_to_same_weights(train_dance, clip_directory, interrupted_files):
    expected = load_file(train_dance("uninterrupted.safetensors"))
    torch.testing.assert_close(load_file(train_dance(MODEL_NAME)), expected)
    assert set(read_run_files(clip_directory)) == {MODEL_NAME}
    with pytest.raises(SystemExit, match="exists"):
        train_dance(MODEL_NAME)


@pytest.mark.parametrize("factor", [math.nan, 1e3], ids=["nan", "finite"])
@pytest.mark.parametrize("interval", [0, math.inf], ids=["periodic_save", "final_save"])
def test_diverged_run_keeps_last_good_files(
    train_dance, clip_directory, interrupted_files, monkeypatch, factor, interval
):
    def corrupt_weights(self):
        with torch.no_grad():
            self.model.network.norm.weight.mul_(factor).add_(factor)

    monkeypatch.setattr(trainer, "CHECKPOINT_INTERVAL_SECONDS", interval)
    patch_after_step(monkeypatch, FAULT_STEP, corrupt_weights)
    with pytest.raises(SystemExit, match="Training diverged by step"):
        train_dance(MODEL_NAME)
    assert read_run_files(clip_directory) == interrupted_files


def test_crash_in_final_scoring_keeps_last_good_files(
    train_dance, clip_directory, interrupted_files, monkeypatch
):
    def raise_memory_error(*_):
        raise MemoryError

    monkeypatch.setattr(trainer, "compute_validation_scores", raise_memory_error)
    with pytest.raises(MemoryError):
        train_dance(MODEL_NAME)
    assert read_run_files(clip_directory) == interrupted_files


@pytest.mark.parametrize(
    ("interval", "file_name"), [(0, f"{MODEL_NAME}.checkpoint"), (math.inf, MODEL_NAME)]
)
def test_full_disk_is_named_and_keeps_last_good_files(
    train_dance, clip_directory, interrupted_files, monkeypatch, interval, file_name
):
    def raise_no_space(_descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(trainer, "CHECKPOINT_INTERVAL_SECONDS", interval)
    monkeypatch.setattr(os, "fsync", raise_no_space)
    with pytest.raises(SystemExit, match=f"Cannot write .*{file_name}: No space left on device"):
        train_dance(MODEL_NAME)
    assert read_run_files(clip_directory) == interrupted_files


@pytest.mark.parametrize("has_own_checkpoint", [False, True])
def test_finished_run_keeps_checkpoint_of_another_run(
    train_dance, clip_directory, interrupted_files, monkeypatch, has_own_checkpoint
):
    other_path = get_checkpoint_path(clip_directory / MODEL_NAME)
    own_path = get_checkpoint_path(clip_directory / "own")

    def overwrite_checkpoint(self):
        if has_own_checkpoint:
            self.save_checkpoint()
        shutil.copy(other_path, own_path)

    patch_after_step(monkeypatch, FAULT_STEP, overwrite_checkpoint)
    assert read_model_info(train_dance("own"), "dance").card["training"]["steps"] > FAULT_STEP
    assert own_path.read_bytes() == interrupted_files[other_path.name]


def test_damaged_checkpoint_is_refused_and_kept(train_dance, clip_directory, interrupted_files):
    checkpoint_path = get_checkpoint_path(clip_directory / MODEL_NAME)
    checkpoint_path.write_bytes(interrupted_files[checkpoint_path.name][:5000])
    files = read_run_files(clip_directory)
    with pytest.raises(SystemExit, match=r"\.checkpoint is not a checkpoint, or is damaged"):
        train_dance(MODEL_NAME, "--force")
    assert read_run_files(clip_directory) == files


def test_time_limit_excludes_kernel_compilation(train_dance, monkeypatch):
    """The clock is simulated: a pass takes 1 s, and the first one 100 s more in each direction."""
    clock = SimpleNamespace(seconds=0, compiled=set())
    compute_loss = DanceModel.compute_loss

    def advance_clock(direction):
        clock.seconds += 1 if direction in clock.compiled else 101
        clock.compiled.add(direction)

    def compute_timed_loss(self, *arguments):
        loss = compute_loss(self, *arguments)
        advance_clock("forward")
        if loss.requires_grad:
            loss.register_hook(lambda _: advance_clock("backward"))
        return loss

    monkeypatch.setattr(DanceModel, "compute_loss", compute_timed_loss)
    monkeypatch.setattr(trainer, "time", SimpleNamespace(monotonic=lambda: clock.seconds))
    summary = read_model_info(train_dance(MODEL_NAME, "--minutes", 0.2), "dance").card["training"]
    assert (summary["steps"], summary["minutes"]) == (6, 0.2)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")
def test_cuda_graph_replay_matches_eager_steps(train_dance, monkeypatch):
    monkeypatch.setattr(trainer, "choose_worker_count", lambda _: 0)
    replayed = load_file(train_dance("replayed", "--device", "cuda"))
    monkeypatch.setattr(trainer.CudaGraphCache, "call", lambda _, function, *args: function(*args))
    eager = load_file(train_dance("eager", "--device", "cuda"))
    torch.testing.assert_close(replayed, eager, atol=1e-3, rtol=1e-2)
