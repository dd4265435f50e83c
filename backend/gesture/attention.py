"""Sliding-window attention, whose cost is linear in the sequence length."""

import torch
from torch import Tensor, nn
from torch.nn import functional

HEAD_COUNT = 4
MASK_PENALTY = 1e4  # finite, so that a fully masked padding row has no NaN


class LocalAttention(nn.Module):
    """A token attends to those within `radius` of it, with a learned bias for each offset."""

    def __init__(
        self, width: int, attention_width: int, radius: int, has_distance_bias: bool = True
    ) -> None:
        """`has_distance_bias` starts the bias so that near tokens are preferred, or else at 0."""
        super().__init__()
        self.radius = radius
        self.query = nn.Linear(width, attention_width, bias=False)
        self.key_value = nn.Linear(width, 2 * attention_width, bias=False)
        self.out_proj = nn.Linear(attention_width, width, bias=False)
        slopes = has_distance_bias * 2.0 ** -torch.arange(HEAD_COUNT)[:, None]
        # The (heads, 2 * radius + 1) relative position bias. Model files store this name.
        self.nearness = nn.Parameter(-slopes * torch.arange(-radius, radius + 1).abs())

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        """Queries come from `x`, keys and values from `context`. All are (batch, tokens, width).

        Each block of `radius` queries attends to its own block of keys and the two adjacent ones.
        """
        radius, token_count = self.radius, x.shape[1]
        padding = -token_count % radius
        query = functional.pad(self.query(x), (0, 0, 0, padding))
        query = query.unflatten(2, (HEAD_COUNT, -1)).unflatten(1, (-1, radius)).transpose(2, 3)
        key_value = functional.pad(self.key_value(context), (0, 0, radius, padding + radius))
        key_value = key_value.unflatten(1, (-1, radius))
        key_value = torch.cat([key_value[:, :-2], key_value[:, 1:-1], key_value[:, 2:]], dim=2)
        key, value = key_value.unflatten(3, (2, HEAD_COUNT, -1)).permute(3, 0, 1, 4, 2, 5)
        bias = self._build_bias(token_count, block_count=query.shape[1])
        scores = query @ key.mT * query.shape[-1] ** -0.5 + bias
        attended = scores.softmax(-1) @ value
        return self.out_proj(attended.transpose(2, 3).flatten(3).flatten(1, 2)[:, :token_count])

    def _build_bias(self, token_count: int, block_count: int) -> Tensor:
        """(blocks, heads, radius, 3 * radius). It masks keys outside the window or the sequence."""
        radius, device = self.radius, self.nearness.device
        bias = functional.pad(self.nearness, (radius - 1, radius - 1), value=-MASK_PENALTY)
        bias = bias.unfold(1, 3 * radius, 1).flip(1)
        first_keys = radius * (torch.arange(block_count, device=device)[:, None] - 1)
        key_indices = torch.arange(3 * radius, device=device) + first_keys
        is_padding = (key_indices < 0) | (key_indices >= token_count)
        return torch.where(is_padding[:, None, None], bias - MASK_PENALTY, bias)
