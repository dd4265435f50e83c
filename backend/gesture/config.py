"""The two configs of MambaGesture: as published, and as shipped."""

from dataclasses import dataclass
from typing import Any

from ..diffusion.model import DiffusionConfig
from ..encoders.text_encoder import DEFAULT_TEXT_ENCODER
from .denoiser import DenoiserConfig

# The spectral channels that accompany WavLM's.
MEL_BAND_COUNT = 40
MFCC_COUNT = 20


@dataclass(frozen=True, kw_only=True)
class PretrainedEncoders:
    """The Hugging Face names of the audio and word encoders, and their output widths."""

    wavlm: str
    wavlm_width: int
    words: str
    words_width: int


@dataclass(frozen=True, kw_only=True)
class GestureConfig:
    """Model files store these field names and values."""

    recipe: str
    fps: int
    denoiser: DenoiserConfig
    diffusion: DiffusionConfig
    pretrained: PretrainedEncoders | None = None  # None conditions on prosody and cue words only
    has_stress: bool = False  # accents are the viseme network's stressed vowels, not the loud ones
    has_seated_flag: bool = False
    speech_temperature: float = 1.0  # scales the noise while speaking; more is more varied

    @classmethod
    def parse(cls, fields: dict[str, Any]) -> "GestureConfig":
        """The inverse of `dataclasses.asdict`."""
        pretrained = fields["pretrained"]
        return cls(
            recipe=fields["recipe"],
            fps=fields["fps"],
            denoiser=DenoiserConfig(**fields["denoiser"]),
            diffusion=DiffusionConfig(**fields["diffusion"]),
            pretrained=PretrainedEncoders(**pretrained) if pretrained else None,
            has_stress=fields.get("has_stress", False),
            has_seated_flag=fields.get("has_seated_flag", False),
            speech_temperature=fields.get("speech_temperature", 1.0),
        )


CONFIGS = {
    "paper": GestureConfig(
        recipe="paper",
        fps=30,
        denoiser=DenoiserConfig(
            width=512,
            blocks=8,
            states=16,
            expand=2,
            both_ways=False,
            feature_width=256,
            reach=300,
            patch=1,
            has_distance_bias=False,
        ),
        diffusion=DiffusionConfig(
            encoding="matrices",
            schedule="linear",
            steps=1000,
            predicts="pose",
            sampler="ddpm",
            sampling_steps=1000,
            guidance=1,
            guided_above=0,
            plain_loss=True,
            huber=True,
        ),
        pretrained=PretrainedEncoders(
            wavlm="microsoft/wavlm-large",
            wavlm_width=1024,
            words=DEFAULT_TEXT_ENCODER,
            words_width=384,
        ),
    ),
    "shipped": GestureConfig(
        recipe="shipped",
        fps=20,
        denoiser=DenoiserConfig(
            width=256,
            blocks=5,
            states=8,
            expand=1,
            both_ways=True,
            feature_width=96,
            reach=8,
            patch=4,
        ),
        diffusion=DiffusionConfig(
            encoding="rotation_vectors",
            schedule="shifted_cosine",
            steps=1000,
            predicts="pose",
            sampler="dpm_solver",
            sampling_steps=12,
            guidance=2.0,
            guided_above=0.5,
            huber=True,
        ),
        has_stress=True,
        has_seated_flag=True,
        speech_temperature=1.3,
    ),
}
