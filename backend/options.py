"""Declares each user option once, for the API, the operators and the command line.

An option is a dataclass field made by `declare_option`. Its type is that of its default value.
Blender imports this module when the add-on is enabled, so it uses the standard library only.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeVar

from .errors import MamboError
from .weights.model_file import get_shipped_model_path

MAX_SEED = 2**31 - 1

Value = TypeVar("Value", bool, int, float, str)


@dataclass(frozen=True, kw_only=True)
class OptionSpec:
    """How an option is presented and validated."""

    default: Any
    label: str
    description: str
    limits: tuple[float, float] | None = None  # inclusive; `default` is always accepted too
    # Each value's description. .blend files store the index, so new values go at the end.
    choices: Mapping[str, str] | None = None
    path_type: Literal["FILE_PATH", "DIR_PATH"] | None = None
    max_length: int | None = None  # of a string, in characters
    blender_only: bool = False  # omitted from the command line

    def validate(self, value: object) -> None:
        """Raises MamboError if `value` has the wrong type or is out of range."""
        if value == self.default or isinstance(self.default, bool):
            return
        if self.choices is not None and value not in self.choices:
            raise MamboError(
                f"{self.label} must be one of {', '.join(self.choices)}, not {value!r}."
            )
        if isinstance(self.default, str):
            if not isinstance(value, str):
                raise MamboError(f"{self.label} must be a string, not {value!r}.")
            if self.max_length and len(value) > self.max_length:
                raise MamboError(f"{self.label} is over {self.max_length:,} characters.")
            return
        minimum, maximum = self.limits or (-math.inf, math.inf)
        is_integer = isinstance(self.default, int)
        has_type = isinstance(value, Integral if is_integer else Real)
        if not (has_type and minimum <= float(value) <= maximum):  # type: ignore[arg-type]
            kind = "a whole number" if is_integer else "a number"
            raise MamboError(
                f"{self.label} must be {kind} from {minimum} to {maximum}, not {value!r}."
            )


def declare_option(default: Value, label: str, description: str, **details: Any) -> Value:
    """A dataclass field for an option. `details` are the other fields of `OptionSpec`."""
    spec = OptionSpec(default=default, label=label, description=description, **details)
    return field(default=default, metadata={"spec": spec})


def declare_model_option(label: str, description: str, **details: Any) -> str:
    return declare_option(
        "", label, f"{description}. Empty uses the shipped model", path_type="FILE_PATH", **details
    )


def get_option_specs(options_type: type[Any]) -> dict[str, OptionSpec]:
    return {
        item.name: item.metadata["spec"] for item in fields(options_type) if "spec" in item.metadata
    }


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options, validated on construction."""

    def __post_init__(self) -> None:
        for name, spec in get_option_specs(type(self)).items():
            spec.validate(getattr(self, name))


@dataclass(frozen=True, kw_only=True)
class TaskOptions(Options):
    """The options of one generator. They are also the `inputs` in a take's stored record."""

    task: ClassVar[str]

    seed: int = declare_option(0, "Seed", "Another seed gives another take", limits=(0, MAX_SEED))
    model: str = declare_model_option("Model", "A model file of your own")

    @property
    def model_path(self) -> Path:
        return Path(self.model) if self.model else get_shipped_model_path(self.task)

    @property
    def style_name(self) -> str:
        """The style or speaker that selects a set of weights. Empty is the model's first."""
        return ""

    @property
    def duration(self) -> float | None:
        """The take's length in seconds, or None if the audio or the prompt decides it."""
        return None

    @property
    def input_paths(self) -> list[Path]:
        """The files, other than audio, on which the take depends."""
        return [self.model_path]


@dataclass(frozen=True, kw_only=True)
class AudioTaskOptions(TaskOptions):
    """The options of a generator that follows audio."""

    strip: str = declare_option("", "Strip", "The sound strip to follow", blender_only=True)
    filepath: str = declare_option(
        "",
        "File",
        "The audio file to follow. It is added to the sequencer at the current frame",
        path_type="FILE_PATH",
        blender_only=True,
    )

    @property
    def variant_name(self) -> str:
        """The style or emotion that is shown in the take's name."""
        raise NotImplementedError
