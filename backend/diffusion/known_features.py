"""Layers that make a denoiser meet known features. Model files store their attribute names."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

FEEDBACK_SIGMAS = (2.5, 6.0)  # frames; the error at the last one is also mixed between channels
FEEDBACK_PRIOR = 0.15  # the weight of a zero error, which fades the correction with distance
BLOCK_FRAMES = 28  # the Gaussian is negligible beyond this distance


def _can_skip(layer: nn.Module, mask: Tensor) -> bool:
    """A CUDA graph cannot branch on data, and DDP needs a gradient for every parameter."""
    return not (layer.training or mask.is_cuda or mask.any())


class KnownFeatureEmbedding(nn.Module):
    """The mean of each token's known features, apart from the noise in its other frames."""

    channel_groups: Tensor

    def __init__(self, channel_groups: Sequence[int], patch: int, width: int) -> None:
        super().__init__()
        self.patch = patch
        self.register_buffer("channel_groups", torch.tensor(channel_groups), persistent=False)
        group_count = max(channel_groups) + 1
        self.linear = nn.Linear(len(channel_groups) + (patch + 1) * group_count, width, bias=False)

    def forward(self, noisy: Tensor, mask: Tensor) -> Tensor:
        if _can_skip(self, mask):
            return noisy.new_zeros(())
        noisy, mask = (tensor.unflatten(1, (-1, self.patch)) for tensor in (noisy, mask))
        counts = mask.sum(2)
        weights = (mask / counts[:, :, None].clamp(min=1))[..., self.channel_groups]
        inputs = [(noisy * weights).sum(2), counts.clamp(max=1), mask.flatten(2)]
        return self.linear(torch.cat(inputs, dim=-1)).float()


def _blur_frames(values: Tensor, sigma: float) -> Tensor:
    """Convolves (batch, frames, channels) with a Gaussian whose peak is 1, in linear time."""
    frame_count = values.shape[1]
    padding = BLOCK_FRAMES, BLOCK_FRAMES + -frame_count % BLOCK_FRAMES
    blocks = functional.pad(values, (0, 0, *padding)).unflatten(1, (-1, BLOCK_FRAMES))
    windows = torch.cat([blocks[:, :-2], blocks[:, 1:-1], blocks[:, 2:]], dim=2)
    frames = torch.arange(3 * BLOCK_FRAMES, device=values.device)
    distances = frames[BLOCK_FRAMES:-BLOCK_FRAMES, None] - frames
    kernel = (-0.5 * (distances / sigma).square()).clamp(min=-30).exp()
    return (kernel.expand(*windows.shape[:2], -1, -1) @ windows).flatten(1, 2)[:, :frame_count]


class KnownFeatureFeedback(nn.Module):
    """Spreads the head's error at the known features over nearby frames and related channels.

    A token is too narrow to carry a given pose to the head exactly.
    """

    membership: Tensor  # (groups, channels); control channels belong to no group

    def __init__(self, channel_groups: Sequence[int], is_control: Sequence[bool]) -> None:
        super().__init__()
        channel_count = len(channel_groups)
        membership = functional.one_hot(torch.tensor(channel_groups)).T.float()
        self.register_buffer("membership", membership * ~torch.tensor(is_control), persistent=False)
        self.gains = nn.Parameter(torch.full((len(FEEDBACK_SIGMAS), channel_count), 0.45))
        self.mix = nn.Linear(channel_count, channel_count, bias=False)
        nn.init.zeros_(self.mix.weight)

    def forward(self, output: Tensor, known: Tensor, mask: Tensor) -> Tensor:
        """`output` and `known` are (batch, frames, channels), and `mask` is by group."""
        if _can_skip(self, mask):
            return output
        with torch.autocast(output.device.type, enabled=False):
            output = output.float()
            errors = (known - output) * (mask @ self.membership)
            for sigma, gain in zip(FEEDBACK_SIGMAS, self.gains, strict=True):
                normalizers = (_blur_frames(mask, sigma) + FEEDBACK_PRIOR).reciprocal()
                spread = _blur_frames(errors, sigma) * (normalizers @ self.membership)
                output = torch.addcmul(output, gain, spread)
            return output + self.mix(spread)
