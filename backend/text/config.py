"""The configs of SFM: as shipped, as published, and a small one for free captions.

Model files store every field.
"""

from dataclasses import dataclass
from typing import Any

from ..diffusion.model import DiffusionConfig
from ..encoders.text_encoder import DEFAULT_TEXT_ENCODER
from .actions import ActionInfo
from .conditioning import FPS
from .denoiser import DenoiserConfig

MAX_WINDOW_FRAMES = 208  # the longest sequence that is trained on, or sampled at once
MAX_ACTION_WINDOW_FRAMES = 240


@dataclass(frozen=True, kw_only=True)
class TextConfig:
    recipe: str
    encoder: str  # its name on Hugging Face
    encoder_width: int
    denoiser: DenoiserConfig
    diffusion: DiffusionConfig
    fps: int = FPS
    actions: tuple[ActionInfo, ...] = ()  # filled in by training, if the encoding is smooth_root
    vocabulary: tuple[str, ...] = ()  # the words of the actions' captions, for spelling correction
    neutral_stems: str = ""  # of the subjects, settings and adverbs that suit any action

    @property
    def max_window_frames(self) -> int:
        return MAX_ACTION_WINDOW_FRAMES if self.actions else MAX_WINDOW_FRAMES

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "TextConfig":
        denoiser = fields["denoiser"] | {"blocks": tuple(fields["denoiser"]["blocks"])}
        nested: dict[str, Any] = {
            "denoiser": DenoiserConfig(**denoiser),
            "diffusion": DiffusionConfig(**fields["diffusion"]),
            "vocabulary": tuple(fields.get("vocabulary", ())),
            "actions": tuple(
                ActionInfo(**action | {"velocity": tuple(action["velocity"])})
                for action in fields.get("actions", ())
            ),
        }
        return cls(**fields | nested)


CONFIGS = {
    "shipped": TextConfig(
        recipe="actions",
        encoder=DEFAULT_TEXT_ENCODER,
        encoder_width=384,
        fps=30,
        denoiser=DenoiserConfig(
            width=320,
            blocks=(2, 3, 2),
            spatial=320,
            frequency=64,
            states=4,
            text_width=160,
            patch=6,
            dropout=0.0,
            text_dropout=0.15,
        ),
        diffusion=DiffusionConfig(
            encoding="smooth_root",
            schedule="log_uniform",
            steps=1000,
            predicts="pose",
            sampler="dpm_solver",
            sampling_steps=8,
            guidance=2.0,
            guided_above=0.5,
            root_weight=3.0,
            known_weight=1.5,
        ),
    ),
    "paper": TextConfig(
        recipe="paper",
        encoder=DEFAULT_TEXT_ENCODER,
        encoder_width=384,
        denoiser=DenoiserConfig(
            width=512,
            blocks=(2,) * 7,
            spatial=512,
            frequency=512,
            states=16,
            text_width=256,
            patch=1,
            dropout=0.1,
        ),
        diffusion=DiffusionConfig(
            encoding="bone_axes",
            schedule="linear",
            steps=1000,
            predicts="pose",
            sampler="dpm_solver",
            sampling_steps=10,
            guidance=3.0,
            guided_above=0.0,
            plain_loss=True,
        ),
    ),
    "captions": TextConfig(
        recipe="shipped",  # the name that format 1 files store
        encoder=DEFAULT_TEXT_ENCODER,
        encoder_width=384,
        denoiser=DenoiserConfig(
            width=256,
            blocks=(2, 3, 2),
            spatial=320,
            frequency=64,
            states=8,
            text_width=128,
            patch=4,
            dropout=0.1,
            text_dropout=0.25,
        ),
        diffusion=DiffusionConfig(
            encoding="bone_axes",
            schedule="shifted_cosine",
            steps=1000,
            predicts="pose",
            sampler="dpm_solver",
            sampling_steps=10,
            guidance=3.5,
            root_weight=4.0,
        ),
    ),
}
