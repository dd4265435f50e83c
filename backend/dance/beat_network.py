"""The learned part of the beat tracker: beats from frames, and then bar lines from beats."""

from functools import cache

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from ..arrays import Array
from ..encoders.dilated_block import DilatedBlock
from ..ssm.layers import BidirectionalMamba
from ..weights.model_file import get_shipped_model_path
from .beat_features import BEAT_FEATURE_COUNT, FRAME_FEATURE_COUNT, FRAMES_PER_TOKEN

TASK = "beats"
WIDTH = 64
FRAME_DILATIONS = (1, 2, 4, 8, 16, 32, 3, 24)  # tokens
BEAT_DILATIONS = (1, 2, 4, 3)  # beats
STATE_COUNT = 4
INPUT_DROPOUT = 0.1


class ScanBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.mamba = BidirectionalMamba(WIDTH, STATE_COUNT, expand=1)

    def forward(self, hidden: Tensor) -> Tensor:
        return hidden + self.mamba(self.norm(hidden))


def _create_stack(input_count: int, dilations: tuple[int, ...], output_count: int) -> nn.Sequential:
    """The scan in the middle carries context from beyond the convolutions' reach."""
    blocks: list[nn.Module] = [DilatedBlock(WIDTH, dilation) for dilation in dilations]
    blocks.insert(len(blocks) // 2, ScanBlock())
    return nn.Sequential(
        nn.Dropout(INPUT_DROPOUT),
        nn.Linear(input_count, WIDTH),
        *blocks,
        nn.LayerNorm(WIDTH),
        nn.Linear(WIDTH, output_count),
    )


class BeatNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.frames = _create_stack(
            FRAMES_PER_TOKEN * FRAME_FEATURE_COUNT, FRAME_DILATIONS, FRAMES_PER_TOKEN * 2
        )
        self.beats = _create_stack(BEAT_FEATURE_COUNT, BEAT_DILATIONS, 1)

    def compute_frame_logits(self, features: Tensor) -> Tensor:
        """(batch, frames, 2): of a beat, and of a downbeat if there is a beat."""
        batch_size, frame_count, _ = features.shape
        padded = nn.functional.pad(features, (0, 0, 0, -frame_count % FRAMES_PER_TOKEN))
        tokens = padded.reshape(batch_size, -1, FRAMES_PER_TOKEN * FRAME_FEATURE_COUNT)
        return self.frames(tokens).reshape(batch_size, -1, 2)[:, :frame_count]

    def compute_downbeat_logits(self, features: Tensor) -> Tensor:
        """(batch, beats)."""
        return self.beats(features)[..., 0]

    @torch.inference_mode()
    def predict_frames(self, features: Array) -> Array:
        return self.compute_frame_logits(torch.from_numpy(features)[None])[0].numpy().astype(float)

    @torch.inference_mode()
    def predict_downbeats(self, features: Array) -> Array:
        logits = self.compute_downbeat_logits(torch.from_numpy(features)[None])
        return np.asarray(logits[0], float)


@cache
def load_beat_network() -> BeatNetwork:
    """It runs on the CPU, where it takes less time than the spectrogram."""
    network = BeatNetwork()
    network.load_state_dict(load_file(get_shipped_model_path(TASK)))
    return network.eval()
