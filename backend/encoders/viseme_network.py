"""Visemes and stress, from the layers of whisper-tiny's encoder.

The encoder has heard real voices in many languages, so a head that is fitted on synthesised speech
carries over to them.
"""

from functools import cache

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from ..arrays import Array
from ..face.visemes import VISEMES
from ..weights.model_file import get_shipped_model_path
from .dilated_block import DilatedBlock

TASK = "visemes"
FEATURE_COUNT = 5 * 384  # the encoder's input embedding and its four layers
WIDTH = 96
DILATIONS = (1, 2, 1)
INPUT_DROPOUT = 0.25


class VisemeNetwork(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(FEATURE_COUNT))
        self.register_buffer("scale", torch.ones(FEATURE_COUNT))
        self.layers = nn.Sequential(
            nn.Linear(FEATURE_COUNT, WIDTH),
            *(DilatedBlock(WIDTH, dilation) for dilation in DILATIONS),
            nn.LayerNorm(WIDTH),
            nn.Linear(WIDTH, len(VISEMES) + 1),
        )

    def forward(self, features: Tensor) -> Tensor:
        """(batch, frames, len(VISEMES) + 1) logits. The last is that of a stressed vowel."""
        # A channel is dropped for a whole example, so that no voice is recognised by a few.
        gain = (1 / self.scale).expand(len(features), 1, -1)
        gain = nn.functional.dropout(gain, INPUT_DROPOUT, self.training)
        return self.layers((features.float() - self.mean) * gain)

    @torch.inference_mode()
    def predict_probabilities(self, features: Tensor) -> Array:
        logits = self(features)
        return torch.cat([logits[..., :-1].softmax(-1), logits[..., -1:].sigmoid()], -1).numpy()


@cache
def load_viseme_network() -> VisemeNetwork:
    network = VisemeNetwork()
    network.load_state_dict(load_file(get_shipped_model_path(TASK)))
    return network.eval()
