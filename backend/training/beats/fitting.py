"""Fits the beat tracker's two networks."""

from functools import partial

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ...dance.beat_network import BeatNetwork
from ..labellers import fit_network
from .mixing import sample_beat_example, sample_frame_example
from .rendering import Excerpt

FRAME_BATCH_SIZE, BEAT_BATCH_SIZE = 12, 48
# Mixing costs more than a step, so each example is used several times.
FRAME_REUSE_COUNT, BEAT_REUSE_COUNT = 2, 8
DOWNBEAT_LOSS_WEIGHT = 2


def fit_frame_network(network: BeatNetwork, excerpts: list[Excerpt], step_count: int) -> None:
    def compute_loss(features: Tensor, targets: Tensor) -> Tensor:
        logits = network.compute_frame_logits(features)
        losses = binary_cross_entropy_with_logits(logits, targets, reduction="none")
        return (losses[..., 0] + DOWNBEAT_LOSS_WEIGHT * losses[..., 1] * targets[..., 0]).mean()

    fit_network(
        network.frames,
        compute_loss,
        partial(sample_frame_example, excerpts=excerpts),
        step_count=step_count,
        batch_size=FRAME_BATCH_SIZE,
        reuse_count=FRAME_REUSE_COUNT,
    )


def fit_downbeat_network(network: BeatNetwork, excerpts: list[Excerpt], step_count: int) -> None:
    def compute_loss(features: Tensor, targets: Tensor) -> Tensor:
        logits = network.compute_downbeat_logits(features)
        return binary_cross_entropy_with_logits(logits[targets >= 0], targets[targets >= 0])

    fit_network(
        network.beats,
        compute_loss,
        partial(sample_beat_example, excerpts=excerpts),
        step_count=step_count,
        batch_size=BEAT_BATCH_SIZE,
        reuse_count=BEAT_REUSE_COUNT,
    )
