"""The options of Generate Dance."""

from dataclasses import dataclass
from typing import ClassVar

from ..options import AudioTaskOptions, declare_option
from ..weights.model_file import read_model_info

PACE_FACTORS = {"auto": 1.0, "half": 0.5, "double": 2.0}


@dataclass(frozen=True, kw_only=True)
class DanceOptions(AudioTaskOptions):
    task: ClassVar[str] = "dance"

    style: str = declare_option("", "Style", "One of the model's styles. Empty is its first")
    energy: float = declare_option(
        1.0,
        "Energy",
        "How fast and large the movement is, on top of the song's dynamics",
        limits=(0.5, 1.5),
    )
    bpm: float = declare_option(
        0.0, "BPM", "A constant tempo. 0 follows the music", limits=(30, 300)
    )
    first_beat: float = declare_option(
        -1.0,
        "First Beat",
        "Seconds into the take of a beat that starts a bar. -1 follows the music",
        limits=(-1, 3600),
    )
    pace: str = declare_option(
        "auto",
        "Pace",
        "Dance in half or double time",
        choices={
            "auto": "A step to each beat, or to every other one in very fast music",
            "half": "Half as many steps",
            "double": "Twice as many steps",
        },
    )

    @property
    def style_name(self) -> str:
        return self.style

    @property
    def variant_name(self) -> str:
        info = read_model_info(self.model_path, self.task)
        return info.styles[info.get_style_index(self.style)]
