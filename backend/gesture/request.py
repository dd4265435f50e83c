"""The options of Generate Gestures."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from ..audio.transcript_files import MAX_TRANSCRIPT_CHARACTERS, get_transcript_path
from ..errors import MamboError
from ..options import AudioTaskOptions, declare_model_option, declare_option

# Model files depend on this order.
EMOTIONS = ("neutral", "anger", "happiness", "fear", "disgust", "sadness", "contempt", "surprise")
MAX_STRENGTH = 1.5


@dataclass(frozen=True, kw_only=True)
class GestureOptions(AudioTaskOptions):
    task: ClassVar[str] = "gesture"

    transcript: str = declare_option(
        "",
        "Transcript",
        "Corrects the recognised words. Type them, or name a transcript file",
        path_type="FILE_PATH",
        max_length=MAX_TRANSCRIPT_CHARACTERS,
    )
    emotion: str = declare_option(EMOTIONS[0], "Emotion", f"One of {', '.join(EMOTIONS)}")
    strength: float = declare_option(
        1.0, "Strength", "How strongly the emotion shows. 0 is neutral", limits=(0, MAX_STRENGTH)
    )
    speaker: str = declare_option("", "Speaker", "A style of gesturing. Empty is the model's first")
    listening: bool = declare_option(
        False, "Listening", "The character listens to the speech, and does not speak it"
    )
    text_model: str = declare_model_option(
        "Text Model", "The model of the legs of a speaker who travels", blender_only=True
    )
    seated: bool = False  # the hands rest on the lap; set from the legs that the speaker is given

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.normalized_emotion not in EMOTIONS:
            raise MamboError(
                f"There is no emotion {self.emotion!r}. Choose from {', '.join(EMOTIONS)}."
            )

    @property
    def normalized_emotion(self) -> str:
        return self.emotion.strip().casefold() or EMOTIONS[0]

    @property
    def style_name(self) -> str:
        return self.speaker

    @property
    def variant_name(self) -> str:
        return "listening" if self.listening else self.normalized_emotion

    @property
    def input_paths(self) -> list[Path]:
        if transcript_path := get_transcript_path(self.transcript):
            return [self.model_path, Path(transcript_path)]
        return [self.model_path]
