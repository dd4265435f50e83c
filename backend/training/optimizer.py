"""The optimizer of a run: AdamW, and Muon for the large matrices if the recipe selects it."""

from typing import Any

import torch
from torch import Tensor, nn

from .distributed import DistributedContext
from .muon import Muon
from .recipe import OptimizerName

BETAS = 0.92, 0.99  # Muon's momentum is the first
EPSILON = 1e-9
WEIGHT_DECAY = 0.05
MAX_GRADIENT_NORM = 1.0
MIN_MUON_DIMENSION = 64
MOMENT_NAMES = "exp_avg", "exp_avg_sq"


def _is_large_matrix(parameter: Tensor) -> bool:
    return parameter.ndim > 1 and min(len(parameter), parameter[0].numel()) >= MIN_MUON_DIMENSION


def _group_by_weight_decay(parameters: dict[str, nn.Parameter]) -> list[dict[str, Any]]:
    decayed, undecayed = [], []
    for name, parameter in parameters.items():
        if name.endswith("weight") and parameter.ndim > 1:
            decayed.append(parameter)
        else:
            undecayed.append(parameter)
    return [
        {"params": decayed, "weight_decay": WEIGHT_DECAY},
        {"params": undecayed, "weight_decay": 0.0},
    ]


class CombinedOptimizer:
    """Clips the gradients and steps both optimizers. `step` can be captured in a CUDA graph."""

    def __init__(
        self, network: nn.Module, name: OptimizerName, distributed: DistributedContext
    ) -> None:
        self.parameters = list(network.parameters())
        device = self.parameters[0].device
        self._learning_rate = torch.zeros((), device=device)
        adamw_parameters, muon_parameters = {}, {}
        for parameter_name, parameter in network.named_parameters():
            if name == "muon" and _is_large_matrix(parameter):
                muon_parameters[parameter_name] = parameter
            else:
                adamw_parameters[parameter_name] = parameter
        self._adamw = torch.optim.AdamW(
            _group_by_weight_decay(adamw_parameters),
            lr=self._learning_rate,
            betas=BETAS,
            eps=EPSILON,
            fused=True,
            capturable=device.type == "cuda",
        )
        self._muon = Muon(
            _group_by_weight_decay(muon_parameters),
            lr=self._learning_rate,
            momentum=BETAS[0],
            distributed=distributed,
        )

    def set_learning_rate(self, learning_rate: float) -> None:
        """Update the rate in place, so that captured steps see it."""
        self._learning_rate.fill_(learning_rate)

    def step(self) -> None:
        """Apply the gradients, and clear them."""
        nn.utils.clip_grad_norm_(self.parameters, MAX_GRADIENT_NORM, foreach=True)
        for optimizer in (self._adamw, self._muon):
            optimizer.step()
            optimizer.zero_grad()

    def export_moments(self) -> Tensor:
        """(2, total parameter size): the first and second moments, as a checkpoint stores them.

        The columns follow `network.parameters()`. Muon has no second moment, so that is zero.
        """
        columns = []
        for parameter in self.parameters:
            state = self._muon.state.get(parameter) or self._adamw.state.get(parameter, {})
            moments = [state.get(name, torch.zeros_like(parameter)) for name in MOMENT_NAMES]
            columns.append(torch.stack(moments).flatten(1))
        return torch.cat(columns, dim=1)

    def import_moments(self, moments: Tensor, step_count: int) -> None:
        """Restore what `export_moments` returned after `step_count` steps."""
        columns = moments.split([parameter.numel() for parameter in self.parameters], dim=1)
        for parameter, column in zip(self.parameters, columns, strict=True):
            first, second = (
                torch.empty_like(parameter).copy_(c.view_as(parameter)) for c in column
            )
            if parameter in self._muon.state:
                self._muon.state[parameter]["exp_avg"] = first
            else:
                step = torch.tensor(float(step_count), device=parameter.device)
                self._adamw.state[parameter] = {
                    "step": step,
                    "exp_avg": first,
                    "exp_avg_sq": second,
                }
