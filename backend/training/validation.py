"""Validation loss, and metrics of sampled takes beside those of the validation examples."""

import numpy as np
import torch

from ..arrays import Array
from ..diffusion.model import DiffusionModel
from ..metrics.motion import JointTrack, compute_foot_skate, compute_jerk, compute_variety
from .batches import BatchDataset, BatchSpec
from .loss import DiffusionLoss
from .recipe import Stage
from .task import Metric, ValidationSet

LOSS_BATCH_COUNT = 4
SAMPLED_TAKE_COUNT = 8
# The keys are stored on the model card.
COMMON_METRICS: dict[str, Metric] = {
    "variety": compute_variety,
    "skate": compute_foot_skate,
    "jerk": compute_jerk,
}


@torch.no_grad()
def compute_validation_loss(
    model: DiffusionModel, validation: ValidationSet, stage: Stage
) -> float:
    """Return the mean loss of fixed batches that have the shape of `stage`."""
    dataset = BatchDataset(validation.sample_example, model)
    losses = []
    for step in range(LOSS_BATCH_COUNT):
        spec = BatchSpec(
            seed=0, step=step, frame_count=stage.frame_count, batch_size=stage.batch_size
        )
        inputs = dataset[spec].to_loss_inputs(model.mean.device)
        losses.append(DiffusionLoss(model)(*inputs).item())
    return round(float(np.mean(losses)), 4)


def compute_validation_scores(
    model: DiffusionModel, validation: ValidationSet
) -> dict[str, dict[str, float]]:
    """Return median metrics of `sampled` and `real` takes, with no guidance or post-processing."""
    examples = [
        validation.sample_example(np.random.default_rng([1, index]), validation.frame_count)
        for index in range(SAMPLED_TAKE_COUNT)
    ]
    real, conditions = (np.array(column) for column in zip(*examples, strict=True))
    sampled = model.sample(torch.from_numpy(conditions), None, validation.frame_count, seed=0)

    def compute_medians(takes: Array) -> dict[str, float]:
        tracks = [
            JointTrack.from_poses(model.encoding.decode(features.astype(float), validation.fps))
            for features in takes
        ]
        return {
            key: round(float(np.median([metric(track) for track in tracks])), 2)
            for key, metric in {**COMMON_METRICS, **validation.extra_metrics}.items()
        }

    return {"sampled": compute_medians(sampled.numpy()), "real": compute_medians(real)}
