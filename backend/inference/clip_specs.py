"""What a clip set consists of. It imports no NumPy, so that the sidebar can use it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..errors import MamboError
from ..options import MAX_SEED, Options, declare_option, get_option_specs
from ..text.request import MAX_PROMPT_CHARACTERS, MIN_SECONDS, TextOptions

IDLE_NAME = "idle"
MAX_CLIP_COUNT = 200
MAX_NAME_BYTES = 59  # Blender's limit of 63, less a numeric suffix
RESERVED_NAME_CHARACTERS = '<>:"/\\|?*'  # a name becomes a file's, on Windows too

ClipList = str | Mapping[str, str | Mapping[str, Any]]


@dataclass(frozen=True, kw_only=True)
class ClipSpec(Options):
    name: str = declare_option("", "Name", "What the clip is called in the engine")
    prompt: str = declare_option(
        "", "Prompt", "What the character does", max_length=MAX_PROMPT_CHARACTERS
    )
    kind: str = declare_option(
        "auto",
        "Kind",
        "Whether the clip repeats",
        choices={
            "auto": "A gait or a held action loops, and anything else plays once",
            "loop": "It repeats. A gait is one stride, from the left foot's landing",
            "once": "It starts at the idle pose, and ends there unless it ends in another posture",
        },
    )
    speed: float = declare_option(
        0.0, "Speed (m/s)", "How fast a loop travels. 0 suits the prompt", limits=(0, 6)
    )
    seconds: float = declare_option(
        0.0, "Seconds", "The clip's length. 0 suits the prompt", limits=(MIN_SECONDS, 60)
    )
    seed: int = declare_option(0, "Seed", "Another seed gives another clip", limits=(0, MAX_SEED))

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < len(self.name.strip().encode()) <= MAX_NAME_BYTES:
            raise MamboError(
                f"A clip's name needs 1 to {MAX_NAME_BYTES} bytes, unlike {self.name!r}."
            )
        if set(self.name) & set(RESERVED_NAME_CHARACTERS) or not self.name.isprintable():
            raise MamboError(
                f"The clip name {self.name!r} must not contain {RESERVED_NAME_CHARACTERS}."
            )
        try:
            TextOptions(prompt=self.prompt)
        except MamboError as error:
            raise MamboError(f"The clip {self.name}: {error}") from error

    @property
    def is_idle(self) -> bool:
        return self.name.casefold() == IDLE_NAME


DEFAULT_IDLE = ClipSpec(name=IDLE_NAME, prompt="stands")
PRESETS: dict[str, dict[str, str | dict[str, Any]]] = {
    "locomotion": {
        "idle": "stands",
        "walk": "walks forward",
        "walk_back": "walks backward",
        "run": "runs forward",
        "run_back": "runs backward",
        "strafe_left": {"prompt": "strafes left", "speed": 0.8},
        "strafe_right": {"prompt": "strafes right", "speed": 0.8},
        "turn_left": "turns left",
        "turn_right": "turns right",
        "jump": "jumps",
    },
    "combat": {
        "idle": "holds a fighting stance",
        "advance": "advances in a fighting stance",
        "retreat": "retreats in a fighting stance",
        "attack": "punches",
        "kick": "kicks",
        "block": "blocks",
        "dodge": "dodges",
        "hit": "is hit in the chest",
        "death": "dies",
    },
}


def parse_clip_list(clips: ClipList, seed: int = 0) -> list[ClipSpec]:
    """`clips` is a preset's name, or maps each name to a prompt or to the fields of `ClipSpec`."""
    if isinstance(clips, str):
        if clips not in PRESETS:
            raise MamboError(f"There is no clip set {clips!r}. Choose {' or '.join(PRESETS)}.")
        clips = PRESETS[clips]
    if not isinstance(clips, Mapping) or not 0 < len(clips) <= MAX_CLIP_COUNT:
        raise MamboError(f"A clip set maps 1 to {MAX_CLIP_COUNT} names to their prompts.")
    specs = []
    for name, value in clips.items():
        fields = dict(value) if isinstance(value, Mapping) else {"prompt": value}
        if unknown := fields.keys() - (get_option_specs(ClipSpec).keys() - {"name"}):
            raise MamboError(f"The clip {name} has no option {min(map(str, unknown))!r}.")
        specs.append(ClipSpec(**{"seed": seed, **fields, "name": name}))
    check_unique_names(specs)
    return specs


def check_unique_names(specs: list[ClipSpec]) -> None:
    names = [spec.name.casefold() for spec in specs]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise MamboError(f"Two clips are named {repeated!r}.")


def find_idle(specs: list[ClipSpec]) -> ClipSpec:
    """The clip whose first pose the one-shots share."""
    return next((spec for spec in specs if spec.is_idle), DEFAULT_IDLE)
