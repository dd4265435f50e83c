"""The two configs of ChoreoMamba: as published, and as shipped."""

from dataclasses import dataclass
from typing import Any

from ..diffusion.model import DiffusionConfig
from .denoiser import DenoiserConfig


@dataclass(frozen=True, kw_only=True)
class DanceConfig:
    """Model files store these field names and values."""

    listens_to: str  # "rhythm", with frames on the beat grid, or "audio", at 30 frames a second
    denoiser: DenoiserConfig
    diffusion: DiffusionConfig

    @property
    def is_choreographed(self) -> bool:
        """Whether the model takes `Cues` and pins, and has fingers. Format 1's do not."""
        return self.diffusion.encoding == "stage_root"

    @classmethod
    def parse(cls, fields: dict[str, Any]) -> "DanceConfig":
        """The inverse of `dataclasses.asdict`."""
        return cls(
            listens_to=fields["listens_to"],
            denoiser=DenoiserConfig(**fields["denoiser"]),
            diffusion=DiffusionConfig(**fields["diffusion"]),
        )


CONFIGS = {
    "paper": DanceConfig(
        listens_to="audio",
        denoiser=DenoiserConfig(width=256, blocks=16, states=16, time_width=256, patch=1),
        diffusion=DiffusionConfig(
            encoding="exponential_maps",
            schedule="linear",
            steps=150,
            predicts="noise",
            sampler="ddpm",
            sampling_steps=150,
            guidance=1.0,
        ),
    ),
    "shipped": DanceConfig(
        listens_to="rhythm",
        denoiser=DenoiserConfig(width=256, blocks=6, states=8, time_width=48, patch=4),
        diffusion=DiffusionConfig(
            encoding="stage_root",
            schedule="shifted_cosine",
            steps=1000,
            predicts="pose",
            sampler="dpm_solver",
            sampling_steps=8,
            guidance=4.5,
            root_weight=2.0,
            known_weight=1.5,
        ),
    ),
}
