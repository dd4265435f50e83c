"""A ChoreoMamba with its styles, as it is stored in a model file."""

from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor

from ..diffusion.encodings import ENCODINGS, PoseEncoding
from ..diffusion.model import DiffusionModel
from ..diffusion.stage_root import StageRootEncoding
from ..motion.bodies import MOTORICA
from ..motion.finger_curls import MOTORICA_WITH_FINGERS
from ..weights.model_file import ModelInfo
from .conditioning import CUE_GAINS, RHYTHM_CHANNEL_COUNT, StyleTargets
from .config import DanceConfig
from .denoiser import ChoreoMamba

MUSIC_FEATURE_COUNT = 29
MUSIC_COMPONENT_COUNT = 6  # principal components of the music features


class DanceModel(DiffusionModel):
    TASK = "dance"

    # If `config.listens_to` is "audio": the PCA of the training set's music features.
    music_mean: Tensor
    music_axes: Tensor
    # If `config.is_choreographed`:
    floor_shares: Tensor  # the share of each style's training frames that is floor work
    style_targets: Tensor  # (styles, fields of `StyleTargets`)

    def __init__(self, config: DanceConfig, styles: list[str]) -> None:
        music_channels = (
            RHYTHM_CHANNEL_COUNT if config.listens_to == "rhythm" else MUSIC_COMPONENT_COUNT
        )
        encoding: PoseEncoding
        if config.is_choreographed:
            encoding = StageRootEncoding(MOTORICA_WITH_FINGERS)
            music_channels += len(CUE_GAINS)
        else:
            encoding = ENCODINGS[config.diffusion.encoding](MOTORICA)
        network = ChoreoMamba(config.denoiser, encoding, music_channels + len(styles))
        super().__init__(network, encoding, config.diffusion)
        self.config = config
        self.styles = styles
        if config.is_choreographed:
            self.register_buffer("floor_shares", torch.zeros(len(styles)))
            self.register_buffer("style_targets", torch.tensor([StyleTargets()] * len(styles)))
        if config.listens_to == "audio":
            self.register_buffer("music_mean", torch.zeros(MUSIC_FEATURE_COUNT))
            self.register_buffer(
                "music_axes", torch.zeros(MUSIC_FEATURE_COUNT, MUSIC_COMPONENT_COUNT)
            )

    def build_audio_conditioning(self, features: Tensor, style_index: int) -> Tensor:
        """(frames, MUSIC_COMPONENT_COUNT + styles), from the music `features` of each frame."""
        music = (features - self.music_mean.cpu()) @ self.music_axes.cpu()
        one_hot = torch.eye(len(self.styles))[style_index].expand(len(music), -1)
        return torch.cat([music, one_hot], dim=1)

    def add_styles(self, styles: list[str]) -> "DanceModel":
        """A copy that also has `styles`. A new embedding starts as the mean of the others."""
        new_styles = [style for style in styles if style not in self.styles]
        model = DanceModel(self.config, self.styles + new_styles)
        state = self.state_dict()
        key = "network.embed_conditions.weight"
        mean_embedding = state[key][:, -len(self.styles) :].mean(1, keepdim=True)
        state[key] = torch.cat([state[key], mean_embedding.expand(-1, len(new_styles), -1)], dim=1)
        if self.config.is_choreographed:
            for key in ("floor_shares", "style_targets"):
                state[key] = torch.cat([state[key], getattr(model, key)[len(self.styles) :]])
        model.load_state_dict(state)
        return model

    def create_info(self, card: dict[str, Any]) -> ModelInfo:
        """The metadata to store with the weights."""
        return ModelInfo(
            self.TASK, asdict(self.config), self.describe_skeleton(), self.styles, card
        )

    @classmethod
    def from_info(cls, info: ModelInfo) -> "DanceModel":
        """An untrained model with the config and styles in `info`."""
        return cls(DanceConfig.parse(info.config), info.styles)
