"""MambaGesture's denoiser: SEAD fusion, then MambaAttn blocks."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ..diffusion.layers import FrameHead, TimeEmbedding
from ..ssm.layers import BidirectionalMamba, Mamba
from .attention import LocalAttention

INITIAL_MAMBA_GAIN = 0.3  # of the layer norm after each Mamba layer


@dataclass(frozen=True, kw_only=True)
class DenoiserConfig:
    """Model files store these field names."""

    width: int
    blocks: int
    states: int  # the state dimension of each Mamba layer
    expand: int  # a Mamba layer's inner width, as a multiple of `width`
    both_ways: bool  # bidirectional Mamba layers
    feature_width: int  # of each condition's embedding, and of attention
    reach: int  # the attention radius, in tokens
    patch: int  # frames per token
    has_distance_bias: bool = True  # if not, all but the cross-local attention starts as global


@dataclass(frozen=True, kw_only=True)
class ConditioningChannels:
    """The channel count of each part of the conditioning, in order."""

    audio: int
    words: int
    style: int
    emotion: int


class SEAD(nn.Module):
    """Style and Emotion Aware Disentangled fusion, with cross-attention (section 4.1)."""

    def __init__(
        self, config: DenoiserConfig, motion_channels: int, channels: ConditioningChannels
    ) -> None:
        super().__init__()
        feature_width = config.feature_width
        self.patch = config.patch
        self.sizes = [channels.audio, channels.words, channels.style, channels.emotion]
        self.embed = nn.ModuleList(
            nn.Linear(self.patch * size, feature_width) for size in self.sizes
        )
        self.embed_time = TimeEmbedding(feature_width)
        self.embed_motion = nn.Linear(self.patch * motion_channels, config.width)
        self.split_audio = nn.Linear(feature_width, 3 * feature_width)
        self.fuse_style, self.fuse_emotion, self.fuse_both = (
            nn.Linear(2 * feature_width, feature_width) for _ in range(3)
        )
        self.cross = LocalAttention(
            feature_width, feature_width, config.reach, config.has_distance_bias
        )
        self.fuse_all = nn.Linear(5 * feature_width + config.width, config.width)
        self.norm = nn.LayerNorm(config.width)
        self.cross_local = LocalAttention(config.width, feature_width, max(config.reach // 2, 1))

    def _patchify(self, x: Tensor) -> Tensor:
        """(batch, tokens, patch * channels) from (batch, frames, channels)."""
        return x.reshape(len(x), -1, self.patch * x.shape[2])

    def _embed_conditioning(self, conditioning: Tensor) -> list[Tensor]:
        """The words, style and emotion, then the audio's style, emotion and gesture parts."""
        parts = zip(self.embed, conditioning.split(self.sizes, dim=-1), strict=True)
        audio, words, style, emotion = (embed(self._patchify(part)) for embed, part in parts)
        return [words, style, emotion, *self.split_audio(audio).chunk(3, dim=-1)]

    def compute_disentanglement_loss(self, conditioning: Tensor) -> Tensor:
        """The L1 distance from the audio's style and emotion to the labels' detached embeddings."""
        _, style, emotion, audio_style, audio_emotion, _ = self._embed_conditioning(conditioning)
        style_loss = (audio_style - style.detach()).abs().mean()
        emotion_loss = (audio_emotion - emotion.detach()).abs().mean()
        return style_loss + emotion_loss

    def forward(self, motion: Tensor, time: Tensor, conditioning: Tensor) -> Tensor:
        """(batch, tokens, width). The inputs are as in `MambaGesture.forward`."""
        words, style, emotion, audio_style, audio_emotion, audio = self._embed_conditioning(
            conditioning
        )
        style = self.fuse_style(torch.cat([audio_style, style], dim=-1))
        emotion = self.fuse_emotion(torch.cat([audio_emotion, emotion], dim=-1))
        audio = audio + self.cross(audio, self.fuse_both(torch.cat([style, emotion], dim=-1)))
        time = self.embed_time(time)[:, None].expand_as(audio)
        motion = self.embed_motion(self._patchify(motion))
        hidden = self.fuse_all(torch.cat([audio, style, emotion, words, time, motion], -1)).float()
        normalized = self.norm(hidden)
        return hidden + self.cross_local(normalized, normalized)


class MambaAttnBlock(nn.Module):
    """Self-attention, then Mamba, on (batch, tokens, width)."""

    def __init__(self, config: DenoiserConfig) -> None:
        super().__init__()
        self.before = nn.LayerNorm(config.width)
        self.after = nn.LayerNorm(config.width)
        self.attention = LocalAttention(
            config.width, config.feature_width, config.reach, config.has_distance_bias
        )
        mamba_type = BidirectionalMamba if config.both_ways else Mamba
        self.mamba = mamba_type(config.width, config.states, config.expand)
        nn.init.constant_(self.after.weight, INITIAL_MAMBA_GAIN)

    def forward(self, hidden: Tensor) -> Tensor:
        normalized = self.before(hidden)
        attended = self.attention(normalized, normalized)
        return hidden + attended + self.after(self.mamba(normalized + attended).float())


class MambaGesture(nn.Module):
    def __init__(
        self,
        config: DenoiserConfig,
        pose_channels: int,
        group_count: int,
        channels: ConditioningChannels,
    ) -> None:
        super().__init__()
        self.fusion = SEAD(config, pose_channels + group_count, channels)
        self.blocks = nn.Sequential(*(MambaAttnBlock(config) for _ in range(config.blocks)))
        self.head = FrameHead(config.width, pose_channels, config.patch)

    def forward(self, noisy: Tensor, mask: Tensor, time: Tensor, conditioning: Tensor) -> Tensor:
        """Returns (batch, frames, pose_channels). `frames` is a multiple of the config's `patch`.

        Args:
            noisy: (batch, frames, pose_channels).
            mask: (batch, frames, group_count), 1 where `noisy` holds known values.
            time: (batch,), from 0 (clean) to 1 (noise).
            conditioning: (batch, frames, channels), laid out as `ConditioningChannels`.
        """
        motion = torch.cat([noisy, mask], dim=-1)
        return self.head(self.blocks(self.fusion(motion, time, conditioning)))
