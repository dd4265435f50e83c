"""Assembles training batches.

Random numbers depend only on the seed, the step and the row. A run therefore sees the same batches
when it is resumed, and for any number of processes or workers.
"""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from ..arrays import Array
from ..diffusion.model import DiffusionModel
from .distributed import DistributedContext
from .masks import sample_inpainting_mask
from .spawn import SpawnableDataset

MAX_WORKER_COUNT = 14
RESERVED_CORE_COUNT = 2  # for the training process itself

# (rng, frame_count) -> (frames, channels) features that are not normalized, and their conditions.
# It is pickled for spawned workers, so it must not be a closure or refer to GPU tensors.
ExampleSampler = Callable[[np.random.Generator, int], tuple[Array, Array]]
# (rng, features, conditions, mask) -> the features and conditions to train on under that mask.
MaskAdapter = Callable[[np.random.Generator, Array, Array, Array], tuple[Array, Array]]


@dataclass(frozen=True, kw_only=True)
class BatchSpec:
    seed: int
    step: int
    frame_count: int
    batch_size: int  # over all processes
    distributed: DistributedContext = field(default_factory=DistributedContext)

    @property
    def rows(self) -> range:
        """The rows of the global batch that this process computes."""
        return range(self.distributed.rank, self.batch_size, self.distributed.world_size)


class LossInputs(NamedTuple):
    features: Tensor  # (rows, frames, channels)
    mask: Tensor  # (rows, frames, groups), true where the features are given to the network
    conditions: Tensor
    diffusion_steps: Tensor  # (rows,)
    noise: Tensor  # (rows, frames, channels)


@dataclass(frozen=True, kw_only=True)
class Batch:
    """This process's rows, on the CPU. The tensors are those of `LossInputs`."""

    spec: BatchSpec
    features: Tensor
    mask: Tensor
    conditions: Tensor
    diffusion_steps: Tensor

    def to_loss_inputs(self, device: torch.device) -> LossInputs:
        """Move the tensors to `device`, and sample the diffusion noise there."""
        spec = self.spec
        seed = int(np.random.default_rng([spec.seed, spec.step]).integers(2**62))
        generator = torch.Generator(device).manual_seed(seed)
        shape = spec.batch_size, *self.features.shape[1:]
        global_noise = torch.randn(shape, generator=generator, device=device)
        return LossInputs(
            features=self.features.to(device).float(),
            mask=self.mask.to(device),
            conditions=self.conditions.to(device).float(),
            diffusion_steps=self.diffusion_steps.to(device),
            noise=global_noise[spec.distributed.rank :: spec.distributed.world_size],
        )


class BatchDataset(Dataset[Batch]):
    """Maps a `BatchSpec` to its batch."""

    def __init__(
        self,
        sample_example: ExampleSampler,
        model: DiffusionModel,
        adapt_to_mask: MaskAdapter | None = None,
    ) -> None:
        self.sample_example = sample_example
        self.adapt_to_mask = adapt_to_mask
        self.groups = model.encoding.groups
        self.diffusion_step_count = model.diffusion.steps

    def __getitem__(self, spec: BatchSpec) -> Batch:
        rows = []
        for row in spec.rows:
            rng = np.random.default_rng([spec.seed, spec.step, row])
            features, conditions = self.sample_example(rng, spec.frame_count)
            mask = sample_inpainting_mask(rng, spec.frame_count, self.groups)
            if self.adapt_to_mask:
                features, conditions = self.adapt_to_mask(rng, features, conditions, mask)
            # Stratified sampling: each row has its own interval of noise levels.
            diffusion_step = int((row + rng.random()) / spec.batch_size * self.diffusion_step_count)
            rows.append((features.astype(np.float16), mask, conditions, diffusion_step))
        columns = [torch.from_numpy(np.array(column)) for column in zip(*rows, strict=True)]
        return Batch(
            spec=spec,
            features=columns[0],
            mask=columns[1],
            conditions=columns[2],
            diffusion_steps=columns[3],
        )


def choose_worker_count(device: torch.device) -> int:
    """Return the number of data loader workers. CPU training needs its cores for the network."""
    if device.type == "cpu":
        return 0
    core_count = (os.cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    return max(min(core_count - RESERVED_CORE_COUNT, MAX_WORKER_COUNT), 0)


def load_batches(
    dataset: BatchDataset, specs: Iterator[BatchSpec], worker_count: int
) -> Iterator[Batch]:
    """Yield the batch of each of `specs`. Workers consume `specs` a few steps ahead."""
    loader = DataLoader(
        SpawnableDataset(dataset), batch_size=None, sampler=specs, num_workers=worker_count
    )
    return iter(loader)
