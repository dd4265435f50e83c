"""Fits and writes the small networks that label audio: beats and visemes."""

import json
import logging
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from ..arrays import Array
from .checkpoint import write_tensor_file
from .distributed import DistributedContext
from .optimizer import CombinedOptimizer
from .recipe import Recipe

logger = logging.getLogger(__name__)

RECIPE = Recipe(optimizer="muon", learning_rate=4e-3, epochs=0, stages=())
POOL_BATCH_COUNT = 60
LOG_INTERVAL_STEPS = 100

Example = tuple[Array, Array]


def fit_network(
    network: nn.Module,
    compute_loss: Callable[[Tensor, Tensor], Tensor],
    sample_example: Callable[[Generator], Example],
    *,
    step_count: int,
    batch_size: int,
    reuse_count: int,
) -> None:
    rng = np.random.default_rng(0)
    optimizer = CombinedOptimizer(network.train(), RECIPE.optimizer, DistributedContext())
    pool: deque[Example] = deque(maxlen=POOL_BATCH_COUNT * batch_size)
    losses = []
    for step in range(step_count):
        pool.extend(sample_example(rng) for _ in range(batch_size // reuse_count))
        batch = [pool[index] for index in rng.integers(len(pool), size=batch_size)]
        optimizer.set_learning_rate(RECIPE.compute_learning_rate(step / step_count, step))
        loss = compute_loss(*(torch.from_numpy(np.array(x)) for x in zip(*batch, strict=True)))
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
        if len(losses) % LOG_INTERVAL_STEPS == 0:
            logger.info("step %d  loss %.4f", step + 1, np.mean(losses[-LOG_INTERVAL_STEPS:]))
    network.eval()


def write_network(path: Path, network: nn.Module, card: dict[str, Any]) -> None:
    tensors = {name: tensor.half() for name, tensor in network.state_dict().items()}
    write_tensor_file(path, tensors, {"card": json.dumps(card)})
