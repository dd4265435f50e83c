"""ChoreoMamba's denoiser (section 4.4 of the paper)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ..diffusion.encodings import PoseEncoding
from ..diffusion.known_features import KnownFeatureEmbedding, KnownFeatureFeedback
from ..diffusion.layers import FrameHead, TimeEmbedding
from ..ssm.layers import BidirectionalMamba


@dataclass(frozen=True, kw_only=True)
class DenoiserConfig:
    """Model files store these field names."""

    width: int
    blocks: int
    states: int  # the state dimension of each Mamba layer
    time_width: int  # of the diffusion time's embedding
    patch: int  # frames per token


class ResidualMambaBlock(nn.Module):
    """A bidirectional Mamba layer, with FiLM on the time and a skip connection from the input."""

    def __init__(self, config: DenoiserConfig) -> None:
        super().__init__()
        self.film = nn.Linear(config.time_width, 2 * config.width)
        self.norm = nn.LayerNorm(config.width)
        self.mamba = BidirectionalMamba(config.width, config.states)

    def forward(self, hidden: Tensor, inputs: Tensor, time_embedding: Tensor) -> Tensor:
        """`hidden` and `inputs` are (batch, tokens, width)."""
        scale, shift = self.film(time_embedding)[:, None].chunk(2, dim=-1)
        return hidden + self.mamba(self.norm(torch.addcmul(inputs + shift, hidden, 1 + scale)))


class MambaRefinerBlock(nn.Module):
    """A residual bidirectional Mamba layer with no conditioning."""

    def __init__(self, config: DenoiserConfig) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(config.width)
        self.mamba = BidirectionalMamba(config.width, config.states)

    def forward(self, hidden: Tensor) -> Tensor:
        return hidden + self.mamba(self.norm(hidden))


class ChoreoMamba(nn.Module):
    def __init__(
        self,
        config: DenoiserConfig,
        encoding: PoseEncoding,
        conditioning_channels: int,
    ) -> None:
        super().__init__()
        width, channel_groups = config.width, encoding.channel_groups
        pose_channels, group_count = len(channel_groups), len(encoding.groups)
        self.patch = config.patch
        self.embed_motion = nn.Conv1d(
            pose_channels + group_count, width, self.patch, stride=self.patch
        )
        self.embed_conditions = nn.Conv1d(
            conditioning_channels, width, self.patch, stride=self.patch
        )
        self.embed_time = TimeEmbedding(config.time_width)
        self.blocks = nn.ModuleList(ResidualMambaBlock(config) for _ in range(config.blocks))
        self.refiner = MambaRefinerBlock(config)
        self.norm = nn.LayerNorm(width)
        self.head = FrameHead(width, pose_channels, self.patch)
        nn.init.constant_(self.norm.bias, 0.5)
        self.feedback = None
        if encoding.CONTROL_GROUPS:
            self.embed_known = KnownFeatureEmbedding(channel_groups, self.patch, width)
            self.feedback = KnownFeatureFeedback(channel_groups, encoding.is_control)

    def forward(self, noisy: Tensor, mask: Tensor, time: Tensor, conditioning: Tensor) -> Tensor:
        """Returns (batch, frames, pose_channels). `frames` is a multiple of `patch`.

        Args:
            noisy: (batch, frames, pose_channels).
            mask: (batch, frames, group_count), 1 where `noisy` holds known values.
            time: (batch,), from 0 (clean) to 1 (noise).
            conditioning: (batch, frames, conditioning_channels).
        """
        motion = self.embed_motion(torch.cat([noisy, mask], dim=-1).mT)
        inputs = (motion.float() + self.embed_conditions(conditioning.mT)).mT.contiguous()
        if self.feedback:
            inputs = inputs + self.embed_known(noisy, mask)
        hidden = inputs
        time_embedding = self.embed_time(time)
        for block in self.blocks:
            hidden = block(hidden, inputs, time_embedding)
        output = self.head(self.norm(self.refiner(hidden)).relu())
        return self.feedback(output, noisy, mask) if self.feedback else output
