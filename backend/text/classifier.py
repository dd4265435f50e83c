"""Maps a phrase to one of a model's named actions."""

import numpy as np
import torch
from torch import Tensor, nn

from ..arrays import Array

# After the actions: a phrase that names no action, and one that names several.
NO_ACTION, SEVERAL_ACTIONS = -2, -1
EXTRA_CLASS_COUNT = 2
MAX_ROW_COUNT = 24  # the sentence and its first tokens
HIDDEN_WIDTH = 512


def pad_text_features(texts: list[Array]) -> Tensor:
    """(texts, rows, channels) from normalised text features. Padding is zero."""
    row_count = min(max(2, *map(len, texts)), MAX_ROW_COUNT)
    padded = np.zeros((len(texts), row_count, texts[0].shape[1]), np.float32)
    for rows, text in zip(padded, texts, strict=True):
        rows[: len(text)] = text[:row_count]
    return torch.from_numpy(padded)


class ActionClassifier(nn.Module):
    """The maximum over tokens lets one verb outweigh the subject and the setting."""

    def __init__(self, text_channels: int, action_count: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.25)
        self.tokens = nn.Linear(text_channels, HIDDEN_WIDTH)
        self.output = nn.Linear(HIDDEN_WIDTH + text_channels, action_count + EXTRA_CLASS_COUNT)

    def forward(self, text: Tensor) -> Tensor:
        """Logits, from the output of `pad_text_features`."""
        return self.output(self.extract_features(text))

    def extract_features(self, text: Tensor) -> Tensor:
        is_token = text[:, 1:].any(-1, keepdim=True)
        text = self.dropout(text)
        pooled = (self.tokens(text[:, 1:]).relu() * is_token).amax(1)
        return torch.cat([self.dropout(pooled), text[:, 0]], dim=-1)
