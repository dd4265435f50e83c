"""The input of one pipeline run. It imports no torch, so that Blender can build it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from ..audio.segments import AudioSegment
from ..constraints.motion_constraints import MotionConstraints
from ..errors import MamboError
from ..options import TaskOptions

DEFAULT_FPS = 30.0
MIN_FPS = 1
MAX_FPS = 240

OptionsT = TypeVar("OptionsT", bound=TaskOptions, covariant=True)


@dataclass(frozen=True, eq=False, kw_only=True)
class GenerationRequest(Generic[OptionsT]):
    options: OptionsT
    audio: tuple[AudioSegment, ...] = ()
    fps: float = DEFAULT_FPS
    constraints: MotionConstraints = field(default_factory=MotionConstraints)
    post_process: bool = True  # False returns the take as decoded, for raw metrics

    def __post_init__(self) -> None:
        if not MIN_FPS <= self.fps <= MAX_FPS:
            raise MamboError(f"The frame rate must be from {MIN_FPS} to {MAX_FPS}, not {self.fps}.")

    @property
    def input_paths(self) -> list[Path]:
        return [*self.options.input_paths, *(Path(segment.path) for segment in self.audio)]
