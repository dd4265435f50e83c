"""From a prompt and the scene's constraints to timed actions, a root and pins for the network."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..constraints.motion_constraints import MotionConstraints
from ..constraints.pin_parts import LOOK
from ..constraints.pins import Pin, list_carries
from ..constraints.targets import ConstraintTargets
from ..diffusion.smooth_root import smooth_trajectory
from ..encoders.text_encoder import TextEncoder
from ..errors import MamboError
from ..motion import filters
from ..pipeline.constraint_mask import ConstraintMask
from ..staging.routes import RoutePlanner
from ..staging.stations import find_start
from .action_schedule import list_usable_phrases, read_prompt, time_actions
from .actions import TimedAction
from .model import TextModel
from .moves import fit_gait
from .phrase_notes import warn_about_phrases
from .planner import Planner, Segment
from .root_targets import add_root_targets
from .script import Script, ScriptPlanner, list_look_pins
from .stage_planner import WALKING_SPEED, StagePlanner

ROOT_SIGMA_SECONDS = 0.2
STATION_BLEND_SECONDS = 0.8
LOOK_PHRASE = "waits 2 seconds"
CARRY_ACTION = "holds a drink"
CARRY_MARGIN_SECONDS = 0.4  # after a prop is taken and before it is left, the pin poses the arm


@dataclass(frozen=True, kw_only=True)
class StagedSchedule:
    mask: ConstraintMask
    actions: list[TimedAction]
    prompt_pins: tuple[Pin, ...]  # those that the prompt made, as the user would have set them


def is_staged(constraints: MotionConstraints) -> bool:
    """Whether the root is planned before sampling. A loop and a redone part have theirs already."""
    if constraints.loop or constraints.parts != "all":
        return False
    return constraints.has_stations or constraints.is_placed


def compute_staged_seconds(
    model: TextModel, encoder: TextEncoder, prompt: str, constraints: MotionConstraints, fps: float
) -> float:
    script = _read_script(model, encoder, prompt, constraints)
    seconds = _create_planner(model, script, constraints, fps).plan_moves().time
    if len(path := constraints.path):
        actions = model.config.actions
        speed = max((actions[phrase.action].speed for phrase in script.phrases), default=0)
        start = find_start(constraints, [])
        routes = RoutePlanner(constraints)
        route = routes.find_route(start.position, path[-1], start.height, 0)
        step_seconds = 0.62
        speed = speed if speed > 0.2 else WALKING_SPEED
        path_seconds = route.count_steps(speed * step_seconds)[-1] * step_seconds
        fixed = Planner(actions).plan_segments(script.phrases)
        path_seconds += sum(segment.seconds or 0 for segment in fixed)
        last_frame = max((pin.frames[-1] for pin in constraints.body_pins), default=0)
        seconds = max(path_seconds, (last_frame + 1) / fps)
    return seconds


def schedule_staged_actions(
    model: TextModel,
    encoder: TextEncoder,
    prompt: str,
    seed: int,
    targets: ConstraintTargets,
    times: Array,
) -> StagedSchedule:
    constraints, fps, model_fps = targets.constraints, targets.fps, model.config.fps
    texts = [clause.text for clause in constraints.clauses] or [prompt]
    warn_about_phrases(model.config, [p for t in texts for p in read_prompt(model, encoder, t)])
    planner = _create_planner(
        model, _read_script(model, encoder, prompt, constraints), constraints, fps
    )
    stage = planner.plan_moves()
    prompt_pins = (*planner.goal_pins, *list_look_pins(stage, fps))
    other_pins = [
        pin
        for pin in (*constraints.pins, *prompt_pins)
        if pin.role == LOOK or pin.frames[-1] < constraints.first_frame
    ]
    pins = (*other_pins, *stage.pins)
    # The planned root follows any path at its own pace.
    constraints = replace(constraints, pins=pins, path=constraints.path[:0], is_placed=True)
    mask = ConstraintMask(model, replace(targets, constraints=constraints), times)
    positions, headings = _compute_root(stage, times, model_fps)
    if len(constraints.target):
        headings = targets.compute_bearings(times, positions)
    mask.set_root(positions, headings, pins)
    segments = _list_segments(stage, model)
    add_root_targets(mask, segments, model.config.actions)
    actions = time_actions(model, segments, mask, np.random.default_rng(seed), joins_gaits=True)
    actions += _list_carry_layers(model, actions, pins, mask)
    return StagedSchedule(mask=mask, actions=actions, prompt_pins=prompt_pins)


def _create_planner(
    model: TextModel, script: Script, constraints: MotionConstraints, fps: float
) -> ScriptPlanner:
    if not any(action.is_plain_gait for action in model.config.actions):
        raise MamboError("This text model cannot follow pins. Use the shipped one.")
    return ScriptPlanner(model.config.actions, script, constraints, model.encoding.body, fps)


def _read_script(
    model: TextModel, encoder: TextEncoder, prompt: str, constraints: MotionConstraints
) -> Script:
    if not constraints.clauses:
        return Script(phrases=list_usable_phrases(model, encoder, prompt))
    script = Script(phrases=[])
    for clause in constraints.clauses:
        script.phrases.extend(list_usable_phrases(model, encoder, clause.text))
        if clause.relation == LOOK:
            if not (clause.is_simultaneous and script.phrases):
                script.phrases.extend(list_usable_phrases(model, encoder, LOOK_PHRASE))
            script.phrases[-1] = replace(script.phrases[-1], look_at=clause.landmark)
        elif clause.relation:
            script.goals.append((len(script.phrases), clause))
    return script


def _compute_root(stage: StagePlanner, times: Array, fps: float) -> tuple[Array, Array]:
    """The moves' positions and headings at `times`, smoothed except where a station fixes them."""
    ends = stage.start_time + np.cumsum([move.seconds for move in stage.moves])
    root = []
    for name in ("positions", "headings"):
        tracks = [getattr(move, name) for move in stage.moves]
        knots = [
            np.linspace(end - move.seconds, end - 1e-9, max(len(track), 2))
            for move, track, end in zip(stage.moves, tracks, ends, strict=True)
        ]
        values = np.concatenate([np.resize(t, len(k)) for t, k in zip(tracks, knots, strict=True)])
        values = np.interp(times, np.concatenate(knots), values)
        root.append(smooth_trajectory(values, ROOT_SIGMA_SECONDS * fps))
    positions, headings = root
    errors, is_fixed = np.zeros(len(times), complex), np.zeros(len(times), bool)
    for station_times, station_positions in stage.root_targets:
        first, last = np.abs(times[:, None] - station_times[[0, -1]]).argmin(0)
        span = slice(first, last + 1)
        errors[span] = np.interp(times[span], station_times, station_positions) - positions[span]
        is_fixed[span] = True
    return positions + filters.decay_offsets(
        errors, is_fixed, STATION_BLEND_SECONDS * fps
    ), headings


def _list_segments(stage: StagePlanner, model: TextModel) -> list[Segment]:
    """The moves' segments with their frames. Adjacent rests become one."""
    actions, fps = model.config.actions, model.config.fps
    segments: list[Segment] = []
    time = stage.start_time
    for move in stage.moves:
        start, end = max(round(time * fps), 0), round((time + move.seconds) * fps)
        time += move.seconds
        segment, last = fit_gait(move, actions), segments[-1] if segments else None
        is_same = (
            last
            and segment
            and (last.action, last.layer) == (segment.action, segment.layer)
            and actions[last.action].timing == "continuous"
        )
        if last and (segment is None or is_same):
            segments[-1] = replace(last, end=end)
        elif segment and end > start:
            segments.append(replace(segment, start=start, end=end))
    return segments


def _list_carry_layers(
    model: TextModel, timed_actions: list[TimedAction], pins: tuple[Pin, ...], mask: ConstraintMask
) -> list[TimedAction]:
    """Holds each prop level in front, wherever the prompt does not need that arm."""
    actions, fps = model.config.actions, mask.targets.fps
    index = next((i for i, action in enumerate(actions) if action.name == CARRY_ACTION), None)
    is_free = np.ones(len(mask.times), bool)
    for timed in timed_actions:
        action = actions[timed.index]
        if timed.is_layer or not (action.role or action.timing == "gait" or action.side == "turn"):
            is_free[max(timed.start, 0) : timed.end] = False
    layers = []
    for carry in list_carries(pins) if index is not None else ():
        start_time = carry.pick_up.frames[-1] / fps + CARRY_MARGIN_SECONDS
        end_time = (
            carry.put_down.frames[0] / fps - CARRY_MARGIN_SECONDS if carry.put_down else math.inf
        )
        is_held = is_free & (mask.times > start_time) & (mask.times < end_time)
        is_free &= ~is_held
        edges = np.flatnonzero(np.diff(np.r_[False, is_held, False])).reshape(-1, 2)
        is_left = carry.pick_up.role.startswith("left")
        for start, end in edges.tolist():
            assert index is not None
            end += 2 * model.config.fps * (end == len(is_held))
            layers.append(
                TimedAction(index=index, start=start, end=end, is_left=is_left, is_layer=True)
            )
    return layers
