"""A residual, dilated convolution over time, for the small networks that label audio."""

import torch
from torch import Tensor, nn

KERNEL_SIZE = 5


class DilatedBlock(nn.Module):
    """On (batch, frames, width)."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(width)
        self.mix = nn.Linear(KERNEL_SIZE * width, width)
        self.output = nn.Linear(width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        radius = self.dilation * (KERNEL_SIZE // 2)
        padded = nn.functional.pad(self.norm(hidden), (0, 0, radius, radius))
        taps = [
            padded.narrow(1, tap * self.dilation, hidden.shape[1]) for tap in range(KERNEL_SIZE)
        ]
        return hidden + self.output(self.mix(torch.cat(taps, dim=-1)).relu())
