"""The interface between the generator and a pipeline."""

from dataclasses import dataclass
from typing import Any, Protocol

from ..postprocess.take import Take
from ..reporting import ProgressCallback
from ..settings import RuntimeSettings
from .audio_cache import CachedAudio
from .request import GenerationRequest


@dataclass(frozen=True, kw_only=True)
class PipelineContext:
    settings: RuntimeSettings
    device: str
    progress: ProgressCallback
    audio: CachedAudio | None = None  # the request's audio, if it has any


class PromptPipeline(Protocol):
    """What the `pipeline` module of a task with no audio also provides."""

    def compute_duration(self, request: GenerationRequest[Any], context: PipelineContext) -> float:
        """The take's length in seconds, when the options do not state it."""

    def measure_speed(self, request: GenerationRequest[Any], context: PipelineContext) -> float:
        """The m/s at which the take would travel, or 0 if it stays on its spot."""

    def measure_cycle(
        self, request: GenerationRequest[Any], context: PipelineContext
    ) -> tuple[bool, float]:
        """Whether the prompt goes on indefinitely, and the seconds in its stride, or 0."""


class Pipeline(Protocol):
    """What each task's `pipeline` module provides."""

    def generate_take(self, request: GenerationRequest[Any], context: PipelineContext) -> Take:
        """`request.constraints` is already clipped to the length of the audio or prompt."""
