"""Muon (Jordan et al. 2024): Nesterov momentum, orthogonalized for each weight matrix.

`torch.optim.Muon` always computes in bfloat16, which is very slow on most CPUs.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from ..ssm.precision import enable_autocast
from .distributed import DistributedContext

NEWTON_SCHULZ_COEFFICIENTS = 3.4445, -4.775, 2.0315
NEWTON_SCHULZ_ITERATIONS = 4
# The cost of orthogonalizing is quadratic in the shorter side. Whole matrices took a third of a
# CPU step, so larger ones are divided into blocks.
MAX_BLOCK_ROWS = 128
UPDATE_RMS = 0.2  # about AdamW's, so that both optimizers can share a learning rate


def orthogonalize(matrices: Tensor) -> Tensor:
    """Move the singular values of (batch, rows, columns) `matrices` close to 1."""
    is_tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if is_tall else matrices
    # Rescale first, so that the squares of a small gradient do not underflow.
    x = x / x.abs().amax((1, 2), keepdim=True).clamp(min=1e-30)
    a, b, c = NEWTON_SCHULZ_COEFFICIENTS
    with enable_autocast(x.device):
        gram = x @ x.mT
        # This bounds the spectral norm more tightly than the norm of x, which saves an iteration.
        gram_norm = gram.float().norm(dim=(1, 2), keepdim=True) + 1e-20
        x = (x / gram_norm.sqrt()).to(gram.dtype)
        gram = gram / gram_norm
        for iteration in range(NEWTON_SCHULZ_ITERATIONS):
            if iteration > 0:
                gram = x @ x.mT
            x = x.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), x, beta=a)
    return x.mT if is_tall else x


def compute_block_update(matrices: Tensor) -> Tensor:
    """Orthogonalize each block of (batch, rows, columns) `matrices`, and scale it to UPDATE_RMS."""
    if matrices.shape[1] > matrices.shape[2]:
        return compute_block_update(matrices.mT).mT
    _, row_count, column_count = matrices.shape
    divisors = (size for size in range(MAX_BLOCK_ROWS, 0, -1) if row_count % size == 0)
    blocks = orthogonalize(matrices.reshape(-1, next(divisors), column_count)).float()
    return (blocks * (UPDATE_RMS * column_count**0.5)).reshape(matrices.shape)


class Muon(torch.optim.Optimizer):
    """Matrices of one shape are orthogonalized as a batch, and processes divide the batches.

    Each parameter group has a `weight_decay`. `lr` is a tensor, which a CUDA graph can read.
    """

    def __init__(
        self,
        groups: Iterable[dict[str, Any]],
        *,
        lr: Tensor,
        momentum: float,
        distributed: DistributedContext,
    ) -> None:
        super().__init__(groups, {"lr": lr, "momentum": momentum})
        self.distributed = distributed
        for group in self.param_groups:
            for parameter in group["params"]:
                self.state[parameter]["exp_avg"] = torch.zeros_like(parameter)

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            parameters_by_shape = defaultdict(list)
            for parameter in group["params"]:
                if parameter.grad is not None:
                    parameters_by_shape[parameter.shape].append(parameter)
            batches = list(parameters_by_shape.values())
            owners = [index % self.distributed.world_size for index in range(len(batches))]
            updates = [
                self._compute_updates(parameters, group["momentum"], owner)
                for parameters, owner in zip(batches, owners, strict=True)
            ]
            for parameters, update, owner in zip(batches, updates, owners, strict=True):
                self.distributed.broadcast(update, owner)
                torch._foreach_mul_(parameters, 1 - group["lr"] * group["weight_decay"])
                torch._foreach_sub_(parameters, (update * group["lr"]).unbind())

    def _compute_updates(self, parameters: list[Any], momentum: float, owner: int) -> Tensor:
        """Advance the momentum. The stacked updates are valid only in the process `owner`."""
        gradients = [parameter.grad for parameter in parameters]
        averages = [self.state[parameter]["exp_avg"] for parameter in parameters]
        torch._foreach_lerp_(averages, gradients, 1 - momentum)
        lookahead = torch.stack(torch._foreach_lerp(gradients, averages, momentum))
        if owner != self.distributed.rank:
            return lookahead
        return compute_block_update(lookahead.flatten(2)).reshape(lookahead.shape).contiguous()
