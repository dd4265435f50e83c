"""A MambaGesture with its speakers, as it is stored in a model file."""

from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..arrays import Array
from ..diffusion.model import DiffusionModel, InpaintingCondition
from ..motion.bodies import BEAT
from ..weights.model_file import ModelInfo
from .config import MEL_BAND_COUNT, MFCC_COUNT, GestureConfig
from .denoiser import ConditioningChannels, MambaGesture
from .encodings import ENCODINGS
from .request import EMOTIONS
from .speech import MEANINGS, PROSODY_CHANNEL_COUNT


class GestureModel(DiffusionModel):
    TASK = "gesture"

    network: MambaGesture

    def __init__(self, config: GestureConfig, speakers: list[str]) -> None:
        encoding = ENCODINGS[config.diffusion.encoding](BEAT)
        audio_channels = PROSODY_CHANNEL_COUNT
        word_channels = len(MEANINGS)
        if config.pretrained:
            audio_channels += MEL_BAND_COUNT + MFCC_COUNT + config.pretrained.wavlm_width
            word_channels = config.pretrained.words_width
        flag_count = 1 + config.has_seated_flag  # listening and seated precede the one-hot speaker
        channels = ConditioningChannels(
            audio=audio_channels,
            words=word_channels,
            style=flag_count + len(speakers),
            emotion=len(EMOTIONS),
        )
        network = MambaGesture(
            config.denoiser,
            pose_channels=len(encoding.channel_groups),
            group_count=len(encoding.groups),
            channels=channels,
        )
        super().__init__(network, encoding, config.diffusion)
        self.channels = channels
        self.config = config
        self.speakers = speakers

    @classmethod
    def from_info(cls, info: ModelInfo) -> "GestureModel":
        """An untrained model with the config and speakers in `info`."""
        return cls(GestureConfig.parse(info.config), info.styles)

    def create_info(self, card: dict[str, Any]) -> ModelInfo:
        """The metadata to store with the weights."""
        return ModelInfo(
            self.TASK, asdict(self.config), self.describe_skeleton(), self.speakers, card
        )

    def add_speakers(self, names: list[str]) -> "GestureModel":
        """A copy that also has `names`. A new embedding starts as the mean of the others."""
        existing = {name.casefold() for name in self.speakers}
        new_names = {name.casefold(): name for name in names if name.casefold() not in existing}
        model = GestureModel(self.config, [*self.speakers, *new_names.values()])
        state = self.state_dict()
        key = "network.fusion.embed.2.weight"  # the style embedding
        embeddings = state[key].unflatten(1, (self.config.denoiser.patch, -1))
        mean_embedding = embeddings[..., -len(self.speakers) :].mean(-1, keepdim=True)
        new_embeddings = mean_embedding.expand(-1, -1, len(new_names))
        state[key] = torch.cat([embeddings, new_embeddings], dim=-1).flatten(1)
        model.load_state_dict(state)
        return model

    def build_conditioning(
        self,
        speech_features: Array,
        speaker: int,
        emotion: str,
        strength: float,
        listening: bool,
        seated: bool = False,
    ) -> Array:
        """(frames, channels) float16 conditioning, laid out as `self.channels`.

        Args:
            speech_features: (frames, audio channels + word channels).
            speaker: an index into `self.speakers`.
            strength: interpolates from neutral, at 0, to `emotion`, at 1.
        """
        style_vector = np.zeros(self.channels.style)
        style_vector[0] = float(listening)
        if self.config.has_seated_flag:
            style_vector[1] = float(seated)
        style_vector[speaker - len(self.speakers)] = 1
        emotion_vector = np.zeros(self.channels.emotion)
        emotion_vector[0] = 1 - strength
        emotion_vector[EMOTIONS.index(emotion)] += strength
        labels = np.tile(np.r_[style_vector, emotion_vector], (len(speech_features), 1))
        return np.hstack([speech_features, labels], dtype=np.float16, casting="same_kind")

    def build_unconditional(self, conditioning: Array) -> Array:
        """The baseline for classifier-free guidance: of the speech, only `speaking` remains."""
        unconditional = conditioning.copy()
        unconditional[..., 1 : self.channels.audio + self.channels.words] = 0
        return unconditional

    def compute_loss(
        self, batch: InpaintingCondition, conditioning: Tensor, step: Tensor, noise: Tensor
    ) -> Tensor:
        """The diffusion loss plus the fusion module's style and emotion losses."""
        diffusion_loss = super().compute_loss(batch, conditioning, step, noise)
        return diffusion_loss + self.network.fusion.compute_disentanglement_loss(conditioning)
