"""From a prompt to a take."""

import logging
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..constraints.motion_constraints import MotionConstraints
from ..constraints.targets import ConstraintTargets
from ..encoders.text_encoder import TextEncoder, load_text_encoder
from ..pipeline.constraint_mask import ConstraintMask
from ..pipeline.context import PipelineContext
from ..pipeline.decoding import create_take, decode_window
from ..pipeline.frames import get_time_range
from ..pipeline.model_cache import load_model
from ..pipeline.request import GenerationRequest
from ..pipeline.sampling_passes import SamplingPasses
from ..postprocess.stage import ConstraintContext, apply_constraint_steps
from ..postprocess.take import Take
from ..reporting import create_step_callback
from ..staging.timing import shorten_path
from .action_schedule import plan_prompt, schedule_actions
from .conditioning import TimedCaption
from .model import TextModel
from .moves import is_gait
from .pace import find_top_speed, warn_about_key_poses
from .planner import Planner
from .prompts import split_steps
from .request import MAX_SECONDS, MIN_SECONDS, OPEN_TAKE_SECONDS, TextOptions
from .staged_schedule import compute_staged_seconds, is_staged, schedule_staged_actions
from .strides import compute_stride_period
from .take_check import sample_best_candidate, warn_about_missing_actions
from .windows import WindowedSampler

MIN_FAMILIARITY = 0.42  # cosine similarity to the nearest training caption
MAX_UNFAMILIAR_NOTES = 3
MIN_STEP_SECONDS = 1.5
SUGGESTED_STEP_SECONDS = 3

logger = logging.getLogger(__name__)


def compute_duration(request: GenerationRequest[TextOptions], context: PipelineContext) -> float:
    """The seconds that the prompt needs. They include every key pose."""
    prompt, constraints = request.options.prompt, request.constraints
    keyed_seconds = (constraints.keyframes.max(initial=0) + 1) / request.fps
    if not prompt and keyed_seconds > MIN_SECONDS:
        return min(keyed_seconds, MAX_SECONDS)
    model, encoder = _load_networks(request.options, context)
    constraints = _adapt_constraints(model, encoder, prompt, constraints)
    seconds = max(OPEN_TAKE_SECONDS, SUGGESTED_STEP_SECONDS * len(split_steps(prompt)))
    if is_staged(constraints):
        seconds = compute_staged_seconds(model, encoder, prompt, constraints, request.fps)
    elif segments := plan_prompt(model, encoder, prompt, constraints):
        path_length = float(np.abs(np.diff(constraints.path)).sum())
        seconds = Planner(model.config.actions).compute_take_seconds(segments, path_length)
    return min(max(seconds, keyed_seconds, MIN_SECONDS), MAX_SECONDS)


def generate_take(request: GenerationRequest[TextOptions], context: PipelineContext) -> Take:
    options, constraints = request.options, request.constraints
    model, encoder = _load_networks(options, context)
    seconds = options.seconds or (constraints.final_frame + 1) / request.fps

    constraints = _adapt_constraints(model, encoder, options.prompt, constraints)
    if model.config.actions and not is_staged(constraints):
        segments = plan_prompt(model, encoder, options.prompt, constraints)
        top_speed = find_top_speed(segments, model.config.actions)
        warn_about_key_poses(constraints, top_speed, request.fps)
        constraints = shorten_path(constraints, top_speed, request.fps)
    times = _compute_frame_times(constraints, request.fps, model.config.fps)
    targets = ConstraintTargets(constraints, model.encoding.body, request.fps)
    actions, captions, staged = [], [], None
    if is_staged(constraints):
        staged = schedule_staged_actions(
            model, encoder, options.prompt, options.seed, targets, times
        )
        mask, actions = staged.mask, staged.actions
    else:
        mask = ConstraintMask(model, targets, times)
        if model.config.actions:
            actions = schedule_actions(model, encoder, options, seconds, mask)
    if options.prompt and not actions:
        steps = split_steps(options.prompt)
        embeddings = encoder.encode_texts(steps)
        _warn_about_steps(model, steps, embeddings, seconds)
        captions = _schedule_captions(model, embeddings, times, seconds)

    sampler = WindowedSampler(
        model=model,
        captions=captions,
        actions=actions,
        frame_count=len(times),
        seed=options.seed,
        guidance=model.diffusion.guidance * options.literal,
        overwrite_known=request.post_process,
        on_step=create_step_callback(context.progress, "Moving", 0.1, 0.95),
    )
    passes = SamplingPasses(mask)
    for inpainting in passes:
        passes.add_sample(sample_best_candidate(sampler, inpainting))
    warn_about_missing_actions(sampler, passes.best_features)

    poses = decode_window(mask, passes.best_features, request.post_process)
    if request.post_process:
        poses = apply_constraint_steps(
            poses, ConstraintContext(targets=mask.targets, pins=mask.pins)
        )
    return replace(create_take(mask, poses), prompt_pins=staged.prompt_pins if staged else ())


def measure_speed(request: GenerationRequest[TextOptions], context: PipelineContext) -> float:
    """The usual m/s of the prompt's fastest gait, or 0 if it has none."""
    model, encoder = _load_networks(request.options, context)
    actions = model.config.actions
    segments = plan_prompt(model, encoder, request.options.prompt, request.constraints)
    speeds = [s.speed or actions[s.action].speed for s in segments if is_gait(actions[s.action])]
    return max(speeds, default=0.0)


def measure_cycle(
    request: GenerationRequest[TextOptions], context: PipelineContext
) -> tuple[bool, float]:
    model, encoder = _load_networks(request.options, context)
    segments = plan_prompt(model, encoder, request.options.prompt, request.constraints)
    segments = [segment for segment in segments if segment.words]
    if len(segments) != 1 or segments[0].seconds is not None:
        return False, 0.0
    action = model.config.actions[segments[0].action]
    period = compute_stride_period(action, request.constraints.speed or segments[0].speed)
    return action.timing != "once", period if action.timing == "gait" else 0.0


def _adapt_constraints(
    model: TextModel, encoder: TextEncoder, prompt: str, constraints: MotionConstraints
) -> MotionConstraints:
    """A path is planned, and not slid along, if the prompt has an action that cannot travel.

    A model with no named actions cannot plan, so it gets only the pins that the user has set, and
    refuses those.
    """
    if not model.config.actions:
        pins = tuple(pin for pin in constraints.pins if pin.name)
        return replace(
            constraints, pins=pins, clauses=(), destination=None, start=None, is_placed=False
        )
    if not len(constraints.path) or len(constraints.keyframes):
        return constraints
    actions = [
        model.config.actions[s.action] for s in plan_prompt(model, encoder, prompt, constraints)
    ]
    return constraints if all(map(is_gait, actions)) else replace(constraints, is_placed=True)


def _load_networks(options: TextOptions, context: PipelineContext) -> tuple[TextModel, TextEncoder]:
    context.progress(0.0, "Loading the model")
    model = load_model(TextModel, options, context.device)
    encoder = load_text_encoder(model.config.encoder, context.settings)
    model.check_encoder(encoder)
    return model, encoder


def _compute_frame_times(constraints: MotionConstraints, fps: float, model_fps: int) -> Array:
    start, end = get_time_range(constraints, fps)
    frame_count = int(np.ceil((end - start) * model_fps - 1e-6)) + 1
    if constraints.loop:
        frame_count += 1
    return start + np.arange(max(frame_count, 2)) / model_fps


def _schedule_captions(
    model: TextModel, embeddings: list[Array], times: Array, seconds: float
) -> list[TimedCaption]:
    """The steps share the time equally."""
    boundary_times = np.linspace(0, seconds, len(embeddings) + 1)
    boundaries = np.searchsorted(times, boundary_times - 1e-6).tolist()
    boundaries[0] = 0  # the first step also covers any context before the range
    return [
        TimedCaption(model.normalize_text_features(embedding), start, end)
        for embedding, start, end in zip(embeddings, boundaries, boundaries[1:], strict=False)
    ]


def _warn_about_steps(
    model: TextModel, steps: list[str], embeddings: list[Array], seconds: float
) -> None:
    unfamiliar_steps = [
        step
        for step, embedding in zip(steps, embeddings, strict=True)
        if model.compute_familiarity(embedding) < MIN_FAMILIARITY
    ]
    for step in unfamiliar_steps[:MAX_UNFAMILIAR_NOTES]:
        logger.warning(
            '"%s" is far from anything the model learned, so the take may not show it.', step[:60]
        )
    if len(steps) > 1 and seconds / len(steps) < MIN_STEP_SECONDS:
        logger.warning(
            "%d steps need a longer take: try %d seconds.",
            len(steps),
            SUGGESTED_STEP_SECONDS * len(steps),
        )
