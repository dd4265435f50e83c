"""Runs a request through its task's pipeline."""

import logging
from dataclasses import dataclass, field, replace
from typing import Any, cast

from ..files import check_input_file
from ..motion.postures import SEATED, detect_posture
from ..pipeline.audio_cache import CachedAudio, load_audio
from ..pipeline.context import PipelineContext, PromptPipeline
from ..pipeline.request import GenerationRequest
from ..postprocess.take import Take
from ..reporting import ProgressCallback, collect_notes, ignore_progress
from ..settings import RuntimeSettings
from ..weights.model_file import read_model_info
from . import corrections, locomotion, seated_dance
from .registry import TASKS

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class MotionGenerator:
    """Models and audio analyses are cached per process, so an instance is cheap."""

    settings: RuntimeSettings = field(default_factory=RuntimeSettings)
    progress: ProgressCallback = ignore_progress

    def generate(self, request: GenerationRequest[Any]) -> Take:
        """Raises MamboError for invalid input, where possible before torch is imported."""
        options = request.options
        info = read_model_info(options.model_path, options.task)
        if info.styles:
            info.get_style_index(options.style_name)
        for path in request.input_paths:
            check_input_file(path)
        if not request.audio and request.constraints.needs_planning:
            request = replace(request, constraints=replace(request.constraints, is_placed=True))
        audio = None
        if request.audio:
            self.progress(0.0, "Decoding the audio")
            audio = load_audio(request.audio)
        seconds = audio.seconds if audio else options.duration or self._compute_duration(request)
        frame_count = round(seconds * request.fps)
        constraints = request.constraints.clip_to_length(max(frame_count, 1), request.fps)
        if constraints.start and not constraints.has_position:
            # The take is generated at the origin, and later moved to its start.
            constraints = replace(
                constraints, target=constraints.target - constraints.start.position
            )
        request = replace(request, constraints=constraints)

        with collect_notes() as notes:
            if len(corrections.find_corrected_frames(constraints)):
                take = corrections.generate_correction(request, self.generate)
            elif TASKS[options.task].is_upper_body_layer and locomotion.needs_travel(constraints):
                take = self._generate_with_legs(request, audio)
            elif audio and seated_dance.has_seat(constraints):
                take = seated_dance.generate_seated_dance(request, self.generate)
            else:
                take = self._run_pipeline(request, audio)
        return take.add_notes(*(audio.notes if audio else ()), *notes)

    def _generate_with_legs(
        self, request: GenerationRequest[Any], audio: CachedAudio | None
    ) -> Take:
        constraints = request.constraints
        notes: tuple[str, ...] = ()
        legs, pins = locomotion.get_existing_legs(constraints), constraints.pins
        if legs is None:
            take = self.generate(locomotion.create_legs_request(request))
            legs, pins = take.poses, tuple(pin.shift(constraints.first_frame) for pin in take.pins)
            notes = take.notes
        upper_request = locomotion.create_upper_body_request(request)
        if is_seated := detect_posture(legs, len(legs.pelvis) // 2) == SEATED:
            upper_request = locomotion.seat_speaker(upper_request)
        upper_body = self._run_pipeline(upper_request, audio).add_notes(*notes)
        if is_seated:
            upper_body = replace(
                upper_body, poses=locomotion.match_seated_lean(upper_body.poses, legs)
            )
        return locomotion.attach_legs(upper_body, legs, pins, request)

    def measure_speed(self, request: GenerationRequest[Any]) -> float:
        """The m/s at which a prompt would travel."""
        pipeline = cast(PromptPipeline, TASKS[request.options.task].load_pipeline())
        return pipeline.measure_speed(request, self._create_context(None))

    def measure_cycle(self, request: GenerationRequest[Any]) -> tuple[bool, float]:
        """As `PromptPipeline.measure_cycle`."""
        pipeline = cast(PromptPipeline, TASKS[request.options.task].load_pipeline())
        return pipeline.measure_cycle(request, self._create_context(None))

    def _compute_duration(self, request: GenerationRequest[Any]) -> float:
        pipeline = cast(PromptPipeline, TASKS[request.options.task].load_pipeline())
        return pipeline.compute_duration(request, self._create_context(None))

    def _create_context(self, audio: CachedAudio | None) -> PipelineContext:
        from .devices import choose_device

        device = choose_device(self.settings.device)
        return PipelineContext(
            settings=self.settings, device=device, progress=self.progress, audio=audio
        )

    def _run_pipeline(self, request: GenerationRequest[Any], audio: CachedAudio | None) -> Take:
        import torch

        pipeline = TASKS[request.options.task].load_pipeline()
        context = self._create_context(audio)
        try:
            return pipeline.generate_take(request, context)
        except torch.OutOfMemoryError:
            if context.device == "cpu":
                raise
        logger.warning("The GPU ran out of memory, so the CPU was used.")
        take = pipeline.generate_take(request, replace(context, device="cpu"))
        torch.cuda.empty_cache()
        return take
