"""The options of Generate Motion."""

from dataclasses import dataclass
from typing import ClassVar

from ..errors import MamboError
from ..options import TaskOptions, declare_option

MAX_PROMPT_CHARACTERS = 1000
MIN_SECONDS = 0.5
MAX_SECONDS = 300
OPEN_TAKE_SECONDS = 6.0  # of a take whose prompt has no natural length, such as a walk


@dataclass(frozen=True, kw_only=True)
class TextOptions(TaskOptions):
    task: ClassVar[str] = "text"

    prompt: str = declare_option(
        "",
        "Prompt",
        'What the character does. Put "then" between steps',
        max_length=MAX_PROMPT_CHARACTERS,
    )
    seconds: float = declare_option(
        0.0,
        "Seconds",
        "The take's length. 0 gives the prompt the time that it needs",
        limits=(MIN_SECONDS, MAX_SECONDS),
    )
    literal: float = declare_option(
        1.0,
        "Literal",
        "Higher follows the prompt more strictly. Lower is looser and more varied",
        limits=(0.25, 2),
    )
    lead_in_seconds: float = 0.0  # of any spare time, spent at rest before the first action
    allow_empty_prompt: bool = False  # for in-betweening, which is unconditional

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.allow_empty_prompt and not self.prompt:
            return
        if not any(character.isalnum() for character in self.prompt):
            raise MamboError("The prompt is empty. Say what the character does.")

    @property
    def duration(self) -> float | None:
        return self.seconds or None
