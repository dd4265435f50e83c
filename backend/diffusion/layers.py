"""Layers that the three denoisers share."""

import torch
from torch import Tensor, nn

FREQUENCY_COUNT = 16
MAX_LOG10_FREQUENCY = 1.6  # the frequencies are log-spaced from 1 to 40 radians per unit of time


class TimeEmbedding(nn.Module):
    """Sinusoidal features of the diffusion time, followed by an MLP."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(2 * FREQUENCY_COUNT, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()
        )

    def forward(self, time: Tensor) -> Tensor:
        """(batch, width) from (batch,) `time`, which runs from 0 to 1."""
        frequencies = torch.logspace(0, MAX_LOG10_FREQUENCY, FREQUENCY_COUNT, device=time.device)
        angles = time[:, None] * frequencies
        return self.layers(torch.cat([angles.sin(), angles.cos()], dim=-1))


class FrameHead(nn.Conv1d):
    """The output projection, from each token to `patch` frames.

    Each frame depends on the two nearest tokens, which avoids a discontinuity between patches.
    """

    def __init__(self, width: int, channels: int, patch: int) -> None:
        super().__init__(width, patch * channels, 2, padding=1, padding_mode="replicate")
        self.channels = channels
        self.patch = patch
        nn.init.zeros_(self.weight)

    def forward(self, hidden: Tensor) -> Tensor:
        """(batch, tokens * patch, channels) from (batch, tokens, width)."""
        batch_size, token_count, _ = hidden.shape
        output = super().forward(hidden.mT).mT.reshape(batch_size, -1, self.channels)
        first_frame = self.patch // 2
        return output[:, first_frame : first_frame + token_count * self.patch]
