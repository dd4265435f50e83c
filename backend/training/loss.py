"""The training loss of a batch."""

from torch import Tensor, nn

from ..diffusion.model import DiffusionModel, InpaintingCondition


class DiffusionLoss(nn.Module):
    """The loss as a module's `forward`, which is what `DistributedDataParallel` wraps."""

    def __init__(self, model: DiffusionModel) -> None:
        super().__init__()
        self.model = model

    def forward(
        self, features: Tensor, mask: Tensor, conditions: Tensor, steps: Tensor, noise: Tensor
    ) -> Tensor:
        """The arguments are the fields of `LossInputs`."""
        return self.model.compute_loss(
            InpaintingCondition(features, mask), conditions, steps, noise
        )
