"""From a prompt to timed actions and root targets, with a note for whatever is not understood."""

import logging
import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..arrays import Array
from ..constraints.motion_constraints import MotionConstraints
from ..encoders.text_encoder import TextEncoder
from ..motion.postures import detect_posture
from ..pipeline.constraint_mask import ConstraintMask
from .actions import ActionInfo, TimedAction
from .interpreter import Phrase, create_phrase, interpret_prompt
from .model import TextModel
from .phrase_notes import warn_about_phrases
from .planner import Planner, Segment
from .prompts import normalize_text
from .request import TextOptions
from .root_targets import add_root_targets
from .spelling import correct_spelling
from .strides import choose_gaits, fit_strides

logger = logging.getLogger(__name__)

MIN_ACTION_CONFIDENCE = 0.15  # if no phrase reaches this, the prompt is given as free text
BLEND_FRAMES = 8
SPEED_VARIATION = 0.1  # between seeds
OPEN_END_SECONDS = 3  # an ongoing last action continues past the take, so that it does not stop


@lru_cache(maxsize=32)  # a take's length and its schedule both read the prompt
def read_prompt(model: TextModel, encoder: TextEncoder, prompt: str) -> list[Phrase]:
    """An action's own name always selects it, whatever the classifier says."""
    actions = model.config.actions
    indices = {normalize_text(action.name): index for index, action in enumerate(actions)}

    def classify(texts: list[str]) -> Array:
        probabilities = model.classify_texts(encoder.encode_texts(texts))
        for row, text in zip(probabilities, map(normalize_text, texts), strict=True):
            if text in indices:
                row *= 1e-3
                row[indices[text]] = 1
        return probabilities

    if normalize_text(prompt) in indices:  # a taught name may contain "then" or a number
        return [replace(create_phrase("", classify([prompt])[0], actions), text=prompt)]
    prompt = correct_spelling(prompt.lower(), model.config.vocabulary, encoder.has_word)
    return interpret_prompt(prompt, actions, classify) if prompt else []


def _is_usable(phrase: Phrase) -> bool:
    return phrase.confidence >= MIN_ACTION_CONFIDENCE


def list_usable_phrases(model: TextModel, encoder: TextEncoder, prompt: str) -> list[Phrase]:
    """A wrong action is worse than none, so a guess is left out. It still gets its note."""
    phrases = read_prompt(model, encoder, prompt) if model.config.actions else []
    return [
        phrase if phrase.layer is None or _is_usable(phrase.layer) else replace(phrase, layer=None)
        for phrase in phrases
        if _is_usable(phrase)
    ]


def plan_prompt(
    model: TextModel, encoder: TextEncoder, prompt: str, constraints: MotionConstraints
) -> list[Segment]:
    """The segments, without their frames. There are none if the prompt names no action."""
    start = constraints.start
    posture = start.posture if start and start.continues else None
    phrases = list_usable_phrases(model, encoder, prompt)
    if posture and model.config.actions and not prompt and not len(constraints.keyframes):
        rest = Planner(model.config.actions).choose_rest([], posture)
        return [] if len(constraints.path) else [Segment(action=rest, seconds=None)]
    if not phrases:
        return []
    start_indices = np.flatnonzero(constraints.pose_frames == constraints.first_frame)
    if constraints.poses and len(start_indices):
        posture = detect_posture(constraints.poses, int(start_indices[0]))
    return Planner(model.config.actions).plan_segments(phrases, posture)


def schedule_actions(
    model: TextModel,
    encoder: TextEncoder,
    options: TextOptions,
    seconds: float,
    mask: ConstraintMask,
) -> list[TimedAction]:
    """The actions on the frames of `mask`, to which their root targets are added.

    The result is empty if the prompt names no action. An empty prompt may get gaits.
    """
    actions, fps = model.config.actions, model.config.fps
    prompt, constraints = options.prompt, mask.targets.constraints
    offset = round(mask.times[0] * fps)
    warn_about_phrases(model.config, read_prompt(model, encoder, prompt))
    segments = plan_prompt(model, encoder, prompt, constraints)
    if not segments:
        frames = np.arange(len(mask.times)) + offset
        mask.suggest_group("ground", frames, np.zeros((len(frames), 1)))
        return [] if prompt else _fit_gaits(model, choose_gaits(mask, actions), mask)
    planner = Planner(actions)
    if planner.compute_min_seconds(segments) > seconds + 1 / fps:
        needed_seconds = math.ceil(planner.compute_natural_seconds(segments))
        logger.warning("The prompt needs a longer take: try %d seconds.", needed_seconds)
    segments = planner.add_lead_in(segments, options.lead_in_seconds, seconds)
    segments = planner.schedule_segments(segments, seconds, fps)
    rng = np.random.default_rng(options.seed)
    segments = [_choose_speed(s, actions[s.action], constraints, seconds, rng) for s in segments]
    add_root_targets(mask, segments, actions)
    return time_actions(model, segments, mask, rng)


def time_actions(
    model: TextModel,
    segments: list[Segment],
    mask: ConstraintMask,
    rng: np.random.Generator,
    *,
    joins_gaits: bool = False,
) -> list[TimedAction]:
    """The conditioning of scheduled segments. With `joins_gaits`, gaits keep their phase."""
    actions, fps, constraints = model.config.actions, model.config.fps, mask.targets.constraints
    offset, end = round(mask.times[0] * fps), segments[-1].end
    timed_actions = []
    stride_end, stride_phase = -1, 0.0
    for timed in Planner(actions).list_timed_actions(segments, fps):
        if timed.end == end and not actions[timed.index].is_phased:
            timed = replace(timed, end=end + OPEN_END_SECONDS * fps)
        if actions[timed.index].timing != "gait" and constraints.parts == "all":
            timed = _leave_room_for_blends(timed, mask, offset, end)
        if timed.period and constraints.loop:
            frame_count = (
                (constraints.final_frame - constraints.first_frame) * fps / mask.targets.fps
            )
            timed = replace(timed, period=frame_count / max(round(frame_count / timed.period), 1))
        elif timed.period and actions[timed.index].timing == "gait":
            is_joined = joins_gaits and timed.start == stride_end
            timed = replace(timed, phase=stride_phase if is_joined else rng.random())
            stride_end = timed.end
            stride_phase = (timed.phase + (timed.end - timed.start) / timed.period) % 1
        timed_actions.append(replace(timed, start=timed.start - offset, end=timed.end - offset))
    return _fit_gaits(model, timed_actions, mask)


def _leave_room_for_blends(
    timed: TimedAction, mask: ConstraintMask, offset: int, end: int
) -> TimedAction:
    """A blend is centred on an action's boundary, so that must lie inside given context."""
    is_given = mask.is_known("hips")
    if min(timed.end, end) - timed.start < 3 * BLEND_FRAMES:
        return timed
    if timed.start == 0 and is_given[-offset]:
        timed = replace(timed, start=BLEND_FRAMES)
    if timed.end >= end and is_given[end - offset :].any():
        timed = replace(timed, end=end - BLEND_FRAMES)
    return timed


def _fit_gaits(
    model: TextModel, timed_actions: list[TimedAction], mask: ConstraintMask
) -> list[TimedAction]:
    fitted = []
    for timed in timed_actions:
        action = model.config.actions[timed.index]
        if action.timing == "gait" and timed.period and not timed.is_layer:
            template = model.strides[timed.index].float().cpu().numpy()
            fitted += fit_strides(timed, action, template, mask)
        else:
            fitted.append(timed)
    return fitted


def _choose_speed(
    segment: Segment,
    action: ActionInfo,
    constraints: MotionConstraints,
    seconds: float,
    rng: np.random.Generator,
) -> Segment:
    """A gait has the speed of its constraints, or of its prompt, or else about its usual one."""
    if action.timing != "gait":
        return segment
    speed = constraints.speed or np.abs(np.diff(constraints.path)).sum() / seconds or segment.speed
    if not (speed or segment.distance):
        speed = action.speed * rng.uniform(1 - SPEED_VARIATION, 1 + SPEED_VARIATION)
    return replace(segment, speed=speed)
