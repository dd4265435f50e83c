"""The training loop, which is the same for every task."""

import json
import logging
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import count
from pathlib import Path
from statistics import fmean
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from ..diffusion.cuda_graphs import CudaGraphCache
from ..diffusion.model import DiffusionModel
from ..errors import MamboError
from ..reporting import ProgressCallback
from .batches import Batch, BatchDataset, BatchSpec, LossInputs, choose_worker_count, load_batches
from .checkpoint import (
    Checkpoint,
    CheckpointFile,
    TrainingProgress,
    get_checkpoint_path,
    write_tensor_file,
)
from .distributed import DistributedContext
from .frozen_weights import FrozenWeights
from .loss import DiffusionLoss
from .optimizer import CombinedOptimizer
from .task import TrainingTask
from .validation import compute_validation_loss, compute_validation_scores

logger = logging.getLogger(__name__)

CHECKPOINT_INTERVAL_SECONDS = 180
LOG_INTERVAL_SECONDS = 10
PROGRESS_INTERVAL_SECONDS = 0.5

MAX_EMA_DECAY = 0.995
EMA_WARMUP_STEPS = 10

PROBE_BATCH_SIZE = 2
# A run has diverged if its loss on the probe batch grows by this factor. Features are normalized,
# so an initial loss under 1 counts as 1.
DIVERGENCE_FACTOR = 10


def _update_ema(
    averages: Sequence[Tensor], parameters: Sequence[Tensor], update_count: Tensor | int
) -> None:
    """The decay starts at 0, so that a short run is not dominated by its initial weights."""
    decay = min(MAX_EMA_DECAY, 1 - EMA_WARMUP_STEPS / (int(update_count) + EMA_WARMUP_STEPS))
    get_ema_multi_avg_fn(decay)(averages, parameters, update_count)


class Trainer:
    """Trains `task.model`, and writes its exponential moving average (EMA) to `output_path`.

    Until the run ends, the model is rewritten periodically beside a checkpoint. The constructor
    resumes from that checkpoint if it exists.
    """

    def __init__(
        self,
        task: TrainingTask,
        *,
        output_path: Path,
        card: Mapping[str, Any],
        frozen_weights: FrozenWeights,
        seed: int,
        device: str,
        distributed: DistributedContext,
    ) -> None:
        self.task = task
        self.output_path = output_path
        self.card = card
        self.frozen_weights = frozen_weights
        self.seed = seed
        self.distributed = distributed
        self.model = task.model.to(device).train()
        # DDP waits for every gradient, and only the network is optimized.
        self.model.requires_grad_(False).network.requires_grad_(True)
        self.device = self.model.mean.device
        self.progress = TrainingProgress()
        self._ema = AveragedModel(self.model, multi_avg_fn=_update_ema).requires_grad_(False).eval()
        self._optimizer = CombinedOptimizer(self.model.network, task.recipe.optimizer, distributed)
        self._dataset = BatchDataset(task.sample_example, self.model, task.adapt_to_mask)
        self._cuda_graphs = CudaGraphCache()

        info = task.create_info({})
        identity = json.dumps([info.task, info.config, info.styles, task.frame_count])
        self._checkpoint_file = CheckpointFile(get_checkpoint_path(output_path), identity)
        if checkpoint := self._checkpoint_file.read():
            self._restore(checkpoint)

        with self._preserve_rng_state():
            self._probe_inputs, initial_loss = self._warm_up()
        self._max_probe_loss = DIVERGENCE_FACTOR * max(initial_loss, 1)
        self._loss: nn.Module = DiffusionLoss(self.model)
        if distributed.world_size > 1:
            self._loss = DistributedDataParallel(self._loss)

    @property
    def average(self) -> DiffusionModel:
        """The model with the averaged weights."""
        return cast(DiffusionModel, self._ema.module)

    def run(self, minutes: float | None, report_progress: ProgressCallback) -> None:
        """Train for `minutes`, including time before a resume, or else for the recipe's epochs."""
        losses = []
        saved_at = logged_at = self.progress.seconds
        reported_at = -math.inf
        batches = load_batches(
            self._dataset, self._plan_batches(), choose_worker_count(self.device)
        )
        for step_index in count():
            if self.progress.fraction >= 1:
                break
            start_time = time.monotonic()
            batch = next(batches)
            if step_index == 0:
                start_time = time.monotonic()  # starting the workers is not training time
            losses.append(self.train_step(batch))
            self._advance(batch.spec, time.monotonic() - start_time, minutes)
            if not self.distributed.is_main_process:
                continue
            seconds = self.progress.seconds
            if seconds - reported_at >= PROGRESS_INTERVAL_SECONDS:
                report_progress(min(self.progress.fraction, 1), "Training")
                reported_at = seconds
            if seconds - logged_at >= LOG_INTERVAL_SECONDS:
                self._log_progress(fmean(losses))
                logged_at, losses = seconds, []
            if seconds - saved_at >= CHECKPOINT_INTERVAL_SECONDS and self.progress.fraction < 1:
                self.save_checkpoint()
                self.save_model()
                saved_at = seconds
        if self.distributed.is_main_process:
            report_progress(1, "Saving the model")
            self.save_model()
            self._checkpoint_file.delete_if_owned()

    def train_step(self, batch: Batch) -> float:
        """Update the weights and their average. Returns the loss of this process's rows."""
        spec = batch.spec
        self._optimizer.set_learning_rate(
            self.task.recipe.compute_learning_rate(self.progress.fraction, self.progress.step)
        )
        inputs = batch.to_loss_inputs(self.device)
        if self.distributed.world_size == 1:
            loss = self._cuda_graphs.call(self._optimize, *inputs).item()
        else:
            # DDP averages over processes, which may have different numbers of rows.
            loss_weight = len(spec.rows) * self.distributed.world_size / spec.batch_size
            loss = self._optimize(*inputs, loss_weight=loss_weight).item()
        if not math.isfinite(loss):
            raise self._create_divergence_error(f"the loss is {loss}")
        self._ema.update_parameters(self.model)
        return loss

    def save_checkpoint(self) -> None:
        """Write the state from which the run can resume, unless the run has diverged."""
        moments = self._optimizer.export_moments()
        if not moments.isfinite().all():
            raise self._create_divergence_error("the gradients are not finite")
        self._check_divergence(self.model)
        self._check_divergence(self.average)
        self._checkpoint_file.write(
            Checkpoint(
                progress=self.progress,
                model_state=self.model.state_dict(),
                average_state=self.average.state_dict(),
                optimizer_moments=moments,
            )
        )

    def save_model(self) -> None:
        """Write the averaged weights in half precision, unless the run has diverged."""
        self._check_divergence(self.average)
        tensors = {
            name: tensor.half() if name.startswith("network.") else tensor
            for name, tensor in self.average.state_dict().items()
        }
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise self._create_divergence_error("the weights are not finite in half precision")
        summary = self._summarize()
        info = self.task.create_info({**self.card, "training": summary})
        metadata = replace(info, kept=self.frozen_weights.descriptions).to_metadata()
        write_tensor_file(self.output_path, tensors | self.frozen_weights.tensors, metadata)
        logger.info("Saved %s: %s", self.output_path.name, json.dumps(summary))

    def _restore(self, checkpoint: Checkpoint) -> None:
        self.progress = checkpoint.progress
        self.model.load_state_dict(checkpoint.model_state)
        self.average.load_state_dict(checkpoint.average_state)
        self._ema.n_averaged.fill_(self.progress.step)
        self._optimizer.import_moments(checkpoint.optimizer_moments, self.progress.step)
        logger.info("Resuming from step %d.", self.progress.step)

    def _warm_up(self) -> tuple[LossInputs, float]:
        """Compile the forward and backward kernels before the clock starts. No weight changes.

        Returns a small fixed batch and its loss, which are the reference for divergence.
        """
        frame_counts = sorted(
            {stage.frame_count for stage in self.task.recipe.stages}, reverse=True
        )
        if self.device.type == "cpu":
            frame_counts = frame_counts[-1:]  # only GPU kernels are specialized by shape
        for frame_count in frame_counts:
            spec = BatchSpec(seed=0, step=0, frame_count=frame_count, batch_size=PROBE_BATCH_SIZE)
            inputs = self._dataset[spec].to_loss_inputs(self.device)
            loss = DiffusionLoss(self.model)(*inputs)
            loss.backward()
            self.model.zero_grad()
        return inputs, loss.item()

    def _preserve_rng_state(self) -> AbstractContextManager[None]:
        """Passes that are not training steps must not change the dropout masks of later steps."""
        return torch.random.fork_rng([self.device] if self.device.type == "cuda" else [])

    def _plan_batches(self) -> Iterator[BatchSpec]:
        recipe = self.task.recipe
        multiplier = recipe.gpu_batch_multiplier if self.device.type == "cuda" else 1
        for step in count(self.progress.step):
            stage = recipe.get_stage(self.progress.fraction, step)
            yield BatchSpec(
                seed=self.seed,
                step=step,
                frame_count=stage.frame_count,
                batch_size=max(stage.batch_size * multiplier, self.distributed.world_size),
                distributed=self.distributed,
            )

    def _optimize(self, *inputs: Tensor, loss_weight: float = 1) -> Tensor:
        """This is captured as a CUDA graph, so it must not synchronize with the CPU."""
        loss = self._loss(*inputs)
        (loss * loss_weight).backward()
        self._optimizer.step()
        return loss.detach()

    def _advance(self, spec: BatchSpec, step_seconds: float, minutes: float | None) -> None:
        # Every process must compute the same fraction, to choose the same stage and last step.
        step_seconds = self.distributed.all_reduce_mean(step_seconds)
        progress = self.progress
        frame_count = spec.frame_count * spec.batch_size
        if minutes is None:
            increment = frame_count / (self.task.recipe.epochs * self.task.frame_count)
            fraction = progress.fraction + increment
        elif step_seconds >= (remaining_seconds := 60 * minutes - progress.seconds):
            fraction = 1.0
        else:
            # Relative to what remains, because a resumed run may be given another time limit.
            increment = (1 - progress.fraction) * step_seconds / remaining_seconds
            fraction = progress.fraction + increment
        self.progress = TrainingProgress(
            step=progress.step + 1,
            frame_count=progress.frame_count + frame_count,
            seconds=progress.seconds + step_seconds,
            fraction=fraction,
        )

    def _log_progress(self, loss: float) -> None:
        progress = self.progress
        logger.info(
            "%3.0f%%  step %d  loss %.4f  %s frames/s",
            100 * progress.fraction,
            progress.step,
            loss,
            f"{progress.frame_count / progress.seconds:,.0f}",
        )

    def _summarize(self) -> dict[str, Any]:
        """Return the `training` entry of the model card. Its keys are stored."""
        summary: dict[str, Any] = {
            "steps": self.progress.step,
            "minutes": round(self.progress.seconds / 60, 1),
        }
        if validation := self.task.validation:
            first_stage = self.task.recipe.stages[0]
            summary["held_out_loss"] = compute_validation_loss(
                self.average, validation, first_stage
            )
            summary["scores"] = compute_validation_scores(self.average, validation)
        return summary

    @torch.no_grad()
    def _check_divergence(self, model: DiffusionModel) -> None:
        with self._preserve_rng_state():
            loss = DiffusionLoss(model)(*self._probe_inputs).item()
        if math.isnan(loss) or loss > self._max_probe_loss:
            raise self._create_divergence_error(
                f"the loss on a fixed batch is {loss:.3g}, and its limit is "
                f"{self._max_probe_loss:.3g}"
            )

    def _create_divergence_error(self, symptom: str) -> MamboError:
        return MamboError(
            f"Training diverged by step {self.progress.step}: {symptom}. "
            "Any model and checkpoint that were saved earlier are unchanged."
        )
