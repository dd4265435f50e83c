"""Fits the viseme network."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from ...encoders.viseme_network import VisemeNetwork
from ..labellers import Example, fit_network
from .phones import UNKNOWN

BATCH_SIZE, EXAMPLE_FRAME_COUNT = 32, 48
LABEL_SMOOTHING = 0.05


def fit_viseme_network(excerpts: list[Example], step_count: int) -> VisemeNetwork:
    """Each excerpt has the encoder's (frames, FEATURE_COUNT) features, and their labels."""
    network = VisemeNetwork()
    frames = np.concatenate([features[::20] for features, _ in excerpts], dtype=np.float32)
    network.mean.copy_(torch.from_numpy(frames.mean(0)))
    network.scale.copy_(torch.from_numpy(frames.std(0) + 1e-2))

    def sample_example(rng: Generator) -> Example:
        features, labels = excerpts[rng.integers(len(excerpts))]
        start = rng.integers(len(labels) - EXAMPLE_FRAME_COUNT)
        window = slice(start, start + EXAMPLE_FRAME_COUNT)
        return features[window], labels[window]

    def compute_loss(features: Tensor, labels: Tensor) -> Tensor:
        logits = network(features)
        visemes, stress = labels.unbind(-1)
        viseme_loss = cross_entropy(
            logits[..., :-1].mT, visemes, ignore_index=UNKNOWN, label_smoothing=LABEL_SMOOTHING
        )
        # Only some synthesisers know their stresses, and the others would bias them towards none.
        has_stress = (stress != UNKNOWN).all(1, keepdim=True).expand_as(stress).float()
        return viseme_loss + binary_cross_entropy_with_logits(
            logits[..., -1], stress.clamp(min=0).float(), 2 * has_stress
        )

    fit_network(
        network,
        compute_loss,
        sample_example,
        step_count=step_count,
        batch_size=BATCH_SIZE,
        reuse_count=1,
    )
    return network
