"""SFM's denoiser: a UNet of Spatial-Frequency State Space Groups."""

import math
from dataclasses import dataclass, replace
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..diffusion.encodings import PoseEncoding
from ..diffusion.known_features import KnownFeatureEmbedding, KnownFeatureFeedback
from ..diffusion.layers import FrameHead, TimeEmbedding
from ..encoders.cue_words import CUE_COUNT
from ..ssm.layers import CausalConv, SelectiveSSM, scan_directions
from .action_embedding import ACTION_COLUMN_COUNT, ActionEmbedding
from .conditioning import END_COLUMN, FPS, POSITION_COLUMN, SENTENCE_COLUMN, START_COLUMN

HEAD_COUNT = 4


@dataclass(frozen=True, kw_only=True)
class DenoiserConfig:
    """Model files store these fields, and the attribute names of the modules below."""

    width: int
    blocks: tuple[int, ...]  # in each group: down the UNet, at its bottom, and up again
    spatial: int  # channels of the spatial branch
    frequency: int  # channels of the frequency branch; 0 omits it
    states: int
    text_width: int
    patch: int  # frames to a token
    dropout: float
    text_dropout: float = 0.0  # of the encoder's channels, against overfitting to captions

    @property
    def multiple(self) -> int:
        """The number of frames must be a multiple of this."""
        return self.patch * 2 ** (len(self.blocks) // 2)


@dataclass(frozen=True)
class TextContext:
    """The conditioning at one level of the UNet."""

    film: Tensor  # (batch, tokens, text width): the timestep, and each token's caption
    words: Tensor  # (batch, rows, text width)
    attention_bias: Tensor  # (batch, 1, tokens, rows): -inf for rows of other captions


class CrossAttention(nn.Module):
    def __init__(self, width: int, text_width: int, inner_width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.query = nn.Linear(width, inner_width, bias=False)
        self.key_value = nn.Linear(text_width, 2 * inner_width, bias=False)
        self.dropout = dropout

    def forward(self, x: Tensor, context: TextContext) -> Tensor:
        query = self.query(x).float().unflatten(2, (HEAD_COUNT, -1)).transpose(1, 2)
        pair = self.key_value(context.words).float().unflatten(2, (2, HEAD_COUNT, -1))
        key, value = pair.permute(2, 0, 3, 1, 4)
        with torch.autocast(x.device.type, enabled=False):
            mixed = functional.scaled_dot_product_attention(
                query, key, value, context.attention_bias, self.dropout * self.training
            )
        return mixed.transpose(1, 2).flatten(2)


@cache  # never evicted, because a CUDA graph may hold its address
@torch.inference_mode(False)
def create_dct_matrix(length: int, device: torch.device) -> Tensor:
    """The orthonormal DCT-II, whose inverse is its transpose."""
    index = torch.arange(length, device=device)
    matrix = torch.cos(math.pi / length * index[:, None] * (index + 0.5))
    return matrix / matrix.norm(dim=1, keepdim=True)


class FrequencyModule(nn.Module):
    """F-SSM: a scan along the spectrum, under a soft mask that the text sets."""

    def __init__(self, config: DenoiserConfig) -> None:
        super().__init__()
        channels = config.frequency
        self.in_proj = nn.Linear(config.width, 2 * channels, bias=False)
        self.ssm = SelectiveSSM(channels, config.states, math.ceil(channels / 16), reverse=False)
        self.z_conv = CausalConv(channels, reverse=True)
        self.attention = CrossAttention(channels, config.text_width, channels // 2)
        self.mask = nn.Sequential(
            nn.Linear(channels // 2, 16), nn.SiLU(), nn.Linear(16, 1), nn.Sigmoid()
        )
        self.out_proj = nn.Linear(2 * channels, config.width, bias=False)

    def forward(self, hidden: Tensor, context: TextContext) -> Tensor:
        x, z = self.in_proj(hidden).chunk(2, dim=-1)
        z, dct = self.z_conv(z), create_dct_matrix(hidden.shape[1], hidden.device)
        attended = self.attention(z, context)
        attended = functional.layer_norm(
            attended, attended.shape[-1:]
        )  # keeps the sigmoid unsaturated
        spectrum = self.ssm.scan(dct @ self.ssm.conv1d(x)) * self.mask(attended)
        return self.out_proj(torch.cat([(dct.T @ spectrum).float(), z], dim=-1))


class SpatialModule(nn.Module):
    """S-SSM: a scan each way through time, both under one gate."""

    def __init__(self, config: DenoiserConfig) -> None:
        super().__init__()
        channels, rank = config.spatial, math.ceil(config.width / 16)
        self.in_proj = nn.Linear(config.width, 2 * channels, bias=False)
        self.onward = SelectiveSSM(channels, config.states, rank, reverse=False)
        self.backward = SelectiveSSM(channels, config.states, rank, reverse=True)
        self.z_conv = CausalConv(channels)
        self.out_proj = nn.Linear(2 * channels, config.width, bias=False)

    def forward(self, hidden: Tensor) -> Tensor:
        x, z = self.in_proj(hidden).chunk(2, dim=-1)
        z = self.z_conv(z)
        return self.out_proj(
            torch.cat([y * z for y in scan_directions(x, self.onward, self.backward)], -1)
        )


class SpatialFrequencyBlock(nn.Module):
    def __init__(self, config: DenoiserConfig) -> None:
        super().__init__()
        self.film = nn.Linear(config.text_width, 2 * config.width)
        self.spatial = SpatialModule(config)
        self.frequency = FrequencyModule(config) if config.frequency else None
        self.norm = nn.LayerNorm(config.width)
        nn.init.constant_(self.norm.weight, 0.3)

    def forward(self, hidden: Tensor, context: TextContext) -> Tensor:
        scale, shift = self.film(context.film).float().chunk(2, dim=-1)
        x = torch.addcmul(shift, functional.layer_norm(hidden, hidden.shape[-1:]), 1 + scale)
        mixed = self.spatial(x) + self.frequency(x, context) if self.frequency else self.spatial(x)
        return hidden + self.norm(mixed.float())


class SpatialFrequencyGroup(nn.Module):
    """An SFSSG: blocks, then semantic attention."""

    def __init__(self, config: DenoiserConfig, blocks: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(SpatialFrequencyBlock(config) for _ in range(blocks))
        self.norm = nn.LayerNorm(config.width)
        text_width = config.text_width
        self.attention = CrossAttention(config.width, text_width, text_width, config.dropout)
        self.out_proj = nn.Linear(text_width, config.width, bias=False)

    def forward(self, hidden: Tensor, context: TextContext) -> Tensor:
        for block in self.blocks:
            hidden = block(hidden, context)
        return hidden + self.out_proj(self.attention(self.norm(hidden), context))


class TextContextEncoder(nn.Module):
    """Builds the `TextContext` of each level. It does not depend on the timestep."""

    def __init__(self, config: DenoiserConfig, text_channels: int) -> None:
        super().__init__()
        width = config.text_width
        self.strides = [config.patch * 2**level for level in range(len(config.blocks) // 2 + 1)]
        self.dropout = nn.Dropout(config.text_dropout)
        self.embed_words = nn.Sequential(nn.Linear(text_channels + 2, width), nn.LayerNorm(width))
        self.embed_sentence = nn.Sequential(
            nn.Linear(text_channels + 2, 2 * width), nn.SiLU(), nn.Linear(2 * width, width)
        )
        self.embed_timing = nn.Linear(24, width, bias=False)

    def forward(self, conditioning: Tensor, frame_count: int) -> list[TextContext]:
        # An empty last row is always active, so that no token has an all -inf attention row.
        conditioning = functional.pad(conditioning, (0, 0, 0, 1))
        start, end = conditioning[:, None, :, START_COLUMN], conditioning[:, None, :, END_COLUMN]
        embeddings = self.dropout(conditioning[..., : POSITION_COLUMN - CUE_COUNT])
        rows = torch.cat(
            [embeddings, conditioning[..., POSITION_COLUMN - CUE_COUNT : START_COLUMN]], dim=-1
        )
        words = self.embed_words(rows).float()
        is_sentence = conditioning[..., SENTENCE_COLUMN] > 0
        sentences = self.embed_sentence(rows)
        contexts = []
        for stride in self.strides:
            centers = torch.arange(stride / 2, frame_count, stride, device=conditioning.device)[
                :, None
            ]
            is_active = (start <= centers) & (centers < end)
            sentence_weights = (is_active & is_sentence[:, None]).float()
            elapsed, remaining = (
                (sentence_weights * offset).sum(2) / FPS
                for offset in (centers - start, end - centers)
            )
            timers = torch.stack(
                [elapsed / 4, remaining / 4, elapsed / (elapsed + remaining + 1e-3)], dim=-1
            )
            angles = (timers[..., None] * 2 ** torch.arange(4, device=conditioning.device)).flatten(
                2
            )
            timing = self.embed_timing(torch.cat([angles.sin(), angles.cos()], dim=-1))
            is_active[..., -1].fill_(True)
            contexts.append(
                TextContext(
                    sentence_weights @ sentences + timing, words, is_active[:, None].float().log()
                )
            )
        return contexts


class SFM(nn.Module):
    def __init__(
        self,
        config: DenoiserConfig,
        encoding: PoseEncoding,
        text_channels: int,
        action_count: int,
    ) -> None:
        super().__init__()
        channel_groups = encoding.channel_groups
        channels, groups = len(channel_groups), len(encoding.groups)
        width, self.patch, levels = config.width, config.patch, len(config.blocks) // 2
        self.reader = TextContextEncoder(config, text_channels)
        self.embed_time = TimeEmbedding(config.text_width)
        # Equivalent to a strided convolution, and faster.
        self.embed_motion = nn.Linear(self.patch * (channels + groups), width)
        self.extract = nn.Sequential(
            nn.GroupNorm(8, width),
            nn.Mish(),
            nn.Conv1d(width, width, 3, padding=1, groups=width // 32),
            nn.GroupNorm(8, width),
            nn.Mish(),
        )
        self.groups = nn.ModuleList(
            SpatialFrequencyGroup(config, blocks) for blocks in config.blocks
        )
        self.down = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(levels))
        self.up = nn.ModuleList(nn.Linear(width, 2 * width) for _ in range(levels))
        self.head = FrameHead(width, channels, self.patch)
        self.embed_actions = None
        if action_count:
            self.embed_actions = ActionEmbedding(action_count, config.text_width)
            self.project_actions = nn.Linear(config.text_width, width, bias=False)
            self.input_gate = nn.Linear(config.text_width, width)
            self.action_gate = nn.Linear(config.text_width, width, bias=False)
            nn.init.zeros_(self.action_gate.weight)
            self.embed_known = KnownFeatureEmbedding(channel_groups, self.patch, width)
            self.feedback = KnownFeatureFeedback(channel_groups, encoding.is_control)

    def forward(self, noisy: Tensor, mask: Tensor, time: Tensor, conditioning: Tensor) -> Tensor:
        """`noisy` and `mask` are (batch, frames, ...), with a config's `multiple` of frames."""
        film = timestep = self.embed_time(time)[:, None]
        if self.embed_actions:
            actions = self.embed_actions(conditioning, noisy.shape[1], self.patch)
            film = film + actions
            conditioning = conditioning[..., ACTION_COLUMN_COUNT:]
        contexts = []
        for context in self.reader(conditioning, noisy.shape[1]):
            if film.shape[1] > context.film.shape[1]:
                film = film.unflatten(1, (-1, 2)).mean(2)
            contexts.append(replace(context, film=functional.silu(context.film + film)))
        hidden = self.embed_motion(
            _concatenate_neighbors(torch.cat([noisy, mask], dim=-1), self.patch)
        ).float()
        hidden = hidden + self.extract(hidden.mT).mT
        if self.embed_actions:
            # The output head reads this stream, so ungated noise would reach a held pose as drift.
            # A dance needs that noise for its variety, so the gate depends on the action too.
            hidden = hidden * (self.input_gate(timestep) + self.action_gate(actions)).sigmoid()
            hidden = hidden + self.project_actions(actions) + self.embed_known(noisy, mask)
        groups, skips = iter(self.groups), []
        for down, context in zip(self.down, contexts, strict=False):
            skips.append(next(groups)(hidden, context))
            hidden = down(_concatenate_neighbors(skips[-1], 2)).float()
        hidden = next(groups)(hidden, contexts[-1])
        for up, context in zip(self.up, contexts[-2::-1], strict=True):
            skip = skips.pop()
            hidden = next(groups)(skip + up(hidden).reshape(skip.shape), context)
        output = self.head(hidden)
        return self.feedback(output, noisy, mask) if self.embed_actions else output


def _concatenate_neighbors(x: Tensor, count: int) -> Tensor:
    return x.reshape(len(x), -1, count * x.shape[2])
