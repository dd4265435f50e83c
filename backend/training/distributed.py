"""The process group of a torchrun launch, or a group of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed


@dataclass(frozen=True, kw_only=True)
class DistributedContext:
    rank: int = 0
    world_size: int = 1

    @property
    def is_main_process(self) -> bool:
        """Only the main process logs and writes files."""
        return self.rank == 0

    def all_reduce_mean(self, value: float) -> float:
        """Return the mean of `value` over all processes."""
        if self.world_size == 1:
            return value
        total = torch.tensor(value, dtype=torch.float64)
        distributed.all_reduce(total)
        return total.item() / self.world_size

    def broadcast(self, tensor: Tensor, source_rank: int) -> None:
        """Overwrite the contiguous `tensor` in every process with that of `source_rank`."""
        if self.world_size > 1:
            distributed.broadcast(tensor, source_rank)


@contextmanager
def join_process_group() -> Iterator[DistributedContext]:
    """Join the group that torchrun's environment variables describe, if they are set."""
    if "WORLD_SIZE" not in os.environ:
        yield DistributedContext()
        return
    backends = "cpu:gloo"
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
        backends += ",cuda:nccl"
    distributed.init_process_group(backends)
    yield DistributedContext(rank=distributed.get_rank(), world_size=distributed.get_world_size())
    # Not after an error: this call can block while the other processes wait in a collective.
    distributed.destroy_process_group()
