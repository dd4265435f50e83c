"""What a take follows in the scene: a prompt or a sound."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene

from ..backend.audio.transcript_files import get_transcript_path
from ..backend.constraints.motion_constraints import MotionConstraints
from ..backend.constraints.references import Clause
from ..backend.dance.request import DanceOptions
from ..backend.errors import MamboError
from ..backend.gesture.request import GestureOptions
from ..backend.inference.timeline_request import TimelineRequest
from ..backend.options import MAX_SEED, AudioTaskOptions, TaskOptions
from ..backend.pipeline.request import GenerationRequest
from ..backend.rigging.anatomy import Anatomy
from ..backend.text.request import MIN_SECONDS, TextOptions
from ..backend.weights.model_file import read_model_info
from ..scene import cues, models, strips
from ..scene.dialogue import Look
from ..scene.sections import read_sections

MAX_PROMPT_TITLE_LENGTH = 45
MAX_SOUND_TITLE_LENGTH = 30

Request = GenerationRequest[Any] | TimelineRequest
Clauses = dict[str, tuple[Clause, ...]]  # of each prompt that names objects


class TakeSource(ABC):
    """Turns options, with the paths and strips that they name, into requests for the worker."""

    task: str
    model_paths: list[Path]
    prompts: tuple[str, ...] = ()
    has_sound = False
    source_id = ""  # if not empty, a take replaces an earlier one that has the same ID
    looks: Sequence[Look] = ()  # at the other characters of a dialogue

    def __init__(self) -> None:
        self.frame = bpy.context.scene.frame_current
        self.fps = strips.get_frame_rate(bpy.context.scene)

    @abstractmethod
    def create_request(
        self, seed_offset: int, constraints: MotionConstraints, clauses: Clauses
    ) -> Request:
        """The request for the take whose seed is `seed_offset` after that of the options."""

    @abstractmethod
    def format_title(self, seed_offset: int) -> str:
        """The name of the take's action."""

    def select_performers(self, armatures: list[Object]) -> list[Object]:
        """Those of `armatures` that have something to do."""
        return armatures

    def assign_character(self, armature: Object, anatomy: Anatomy) -> "TakeSource":
        """What this character follows: the source itself, unless each has its own part."""
        return self

    def get_origin_frame(self, scene: Scene) -> float:
        """The scene frame of the take's frame 0. Raises MamboError if the source has changed."""
        return self.frame

    def add_cues(self, constraints: MotionConstraints, origin_frame: int) -> MotionConstraints:
        """A copy with the scene's markers that steer this source."""
        scene = bpy.context.scene
        sections = read_sections(scene, origin_frame) if self.task == DanceOptions.task else ()
        return replace(constraints, holds=cues.read_holds(scene, origin_frame), sections=sections)

    def add_to_scene(self, scene: Scene) -> None:  # noqa: B027
        """Adds anything else that playback needs."""


def resolve_model(options: TaskOptions) -> str:
    """The absolute path of the model, once it is known to serve the options' task and style."""
    path = models.find_model(options.task, options.model, options.style_name)
    info = read_model_info(path, options.task)
    if info.styles:
        info.get_style_index(options.style_name)
    return str(path)


def _offset_seed(seed: int, offset: int) -> int:
    return (seed + offset) % (MAX_SEED + 1)


class PromptSource(TakeSource):
    """A prompt, from the current frame on."""

    def __init__(self, options: TextOptions) -> None:
        super().__init__()
        self.task = options.task
        self._options = replace(options, model=resolve_model(options))
        self.model_paths = [self._options.model_path]
        self.prompts = (options.prompt,)
        # None leaves the length to the prompt.
        self.frame_count = max(round(options.seconds * self.fps), 1) if options.seconds else None

    def create_request(
        self, seed_offset: int, constraints: MotionConstraints, clauses: Clauses
    ) -> GenerationRequest[Any]:
        options = replace(self._options, seed=_offset_seed(self._options.seed, seed_offset))
        constraints = replace(constraints, clauses=clauses.get(options.prompt, ()))
        if constraints.last_frame is not None:
            frame_count = constraints.last_frame - constraints.first_frame + 1
            options = replace(options, seconds=max(frame_count / self.fps, MIN_SECONDS))
        return GenerationRequest(options=options, fps=self.fps, constraints=constraints)

    def format_title(self, seed_offset: int) -> str:
        prompt = " ".join(self._options.prompt.split())[:MAX_PROMPT_TITLE_LENGTH].rstrip()
        return f"{prompt or 'in between'} {self._options.seed + seed_offset}"


class AudioSource(TakeSource):
    """A sound strip, or a file that gets a strip at the current frame."""

    has_sound = True
    joins_cut_strips = True  # whether the other strips of the same file are followed too

    def __init__(self, options: AudioTaskOptions) -> None:
        super().__init__()
        self.task = options.task
        self._filepath, self._strip = options.filepath, options.strip
        self._options = replace(options, model=resolve_model(options), filepath="", strip="")
        self.model_paths = [self._options.model_path]
        self._sound = self._find_sound(bpy.context.scene)
        self.source_id = f"{self.task} {self._sound.strip_name}"

    def _find_sound(self, scene: Scene) -> strips.SoundSource:
        return strips.find_sound(
            scene, self._filepath, self._strip, join_cut_strips=self.joins_cut_strips
        )

    def create_request(
        self, seed_offset: int, constraints: MotionConstraints, clauses: Clauses
    ) -> GenerationRequest[Any]:
        options = replace(self._options, seed=_offset_seed(self._options.seed, seed_offset))
        return GenerationRequest(
            options=options, audio=self._sound.segments, fps=self.fps, constraints=constraints
        )

    def format_title(self, seed_offset: int) -> str:
        name = self._sound.name[:MAX_SOUND_TITLE_LENGTH]
        return f"{name} {self._options.variant_name} {self._options.seed + seed_offset}"

    def get_origin_frame(self, scene: Scene) -> float:
        sound = self._find_sound(scene)
        if sound.segments != self._sound.segments:
            raise MamboError("The sound was changed while the take was being generated.")
        self._sound = sound
        return self.frame if sound.start_frame is None else sound.start_frame

    def add_to_scene(self, scene: Scene) -> None:
        if self._sound.start_frame is None:
            strips.add_sound(scene, Path(self._sound.segments[0].path), self.frame)


class SpeechSource(AudioSource):
    """Speech, with an optional transcript."""

    joins_cut_strips = False  # each strip of a recording can be a different speaker's line

    def __init__(self, options: GestureOptions) -> None:
        if transcript_path := get_transcript_path(options.transcript):
            options = replace(options, transcript=str(strips.resolve_path(transcript_path)))
        text_model = str(models.find_model(TextOptions.task, options.text_model))
        super().__init__(replace(options, text_model=text_model))
