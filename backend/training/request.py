"""What a training run is asked to do. Blender imports this, so it has no dependencies."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import MamboError
from ..options import Options, declare_model_option, declare_option

MAX_MINUTES = 24 * 60


@dataclass(frozen=True, kw_only=True)
class TrainingOptions(Options):
    """The options of Train in Blender, which always fine-tunes."""

    task: str = declare_option(
        "dance",
        "Task",
        "The model to fine-tune",
        choices={
            "dance": "A new style",
            "text": "New actions, by their captions",
            "gesture": "A new speaker, from takes with their speech",
        },
    )
    name: str = declare_option(
        "", "Name", "The style, speaker or caption of clips that have none of their own"
    )
    folder: str = declare_option(
        "",
        "Folder",
        "BVH, FBX or glTF files, each with any sound or text of the same name. Empty uses actions",
        path_type="DIR_PATH",
    )
    bpm: float = declare_option(
        0.0,
        "BPM",
        "For clips that start on a beat. 0 finds the beat in the sound, or the motion",
        limits=(30, 300),
    )
    minutes: float = declare_option(
        3.0, "Minutes", "The whole schedule is fitted into this time", limits=(0, MAX_MINUTES)
    )
    model: str = declare_model_option("Model", "The model to start from")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.name.strip() and self.task != "text":
            raise MamboError("Name the style or the speaker.")
        _check_minutes(self.minutes)


@dataclass(frozen=True, kw_only=True)
class TrainingRequest:
    task: str
    clip_directory: Path
    output: Path
    start_model: Path | None = None  # None trains `config` from random weights
    config: str = "shipped"
    card: Path | None = None  # a TOML file whose entries go into the model card
    name: str = ""  # the style, caption or speaker of each clip that has none
    bpm: float = 0.0  # the tempo of each clip that has none
    minutes: float | None = None  # None trains for the recipe's epochs
    seed: int = 0
    overwrite: bool = False

    def __post_init__(self) -> None:
        _check_minutes(self.minutes)
        if self.config == "captions" and self.task != "text":
            raise MamboError(f"The config captions is for the text model, not for {self.task}.")


def _check_minutes(minutes: float | None) -> None:
    if minutes is not None and not minutes > 0:
        raise MamboError(f"The minutes to train must be over 0, not {minutes}.")
