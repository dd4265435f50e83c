"""Generates whatever owns the legs at each time of a timeline, each from the state before it."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..constraints.character_state import HELD_POSTURE_SECONDS, Proportions, StartState
from ..constraints.motion_constraints import MotionConstraints
from ..constraints.pin_parts import SEAT
from ..constraints.pins import Pin, crop_pins
from ..motion import edits, filters
from ..motion.heading import compute_heading
from ..motion.poses import Poses
from ..motion.postures import SEATED, STANDING
from ..pipeline.request import GenerationRequest
from ..postprocess.take import Take
from ..staging.stations import find_start
from ..text.request import TextOptions
from .locomotion import create_text_request
from .registry import TASKS
from .timeline_request import TimelineBlock, TimelineRequest
from .timeline_segments import MAX_JOIN_SECONDS, Segment

MIN_IDLE_SECONDS = 1.5  # a longer gap is filled with an idle, a shorter one with the join
# A partner further to the side than the first is brought to the second by a turn of the body.
MAX_PARTNER_RADIANS, TURNED_PARTNER_RADIANS = 1.2, 0.7
MIN_PARTNER_DISTANCE = 0.3  # metres
IDLE_PROMPT = "stands still"


class Run(NamedTuple):
    """Scene frames in which one block, or else an idle, owns the legs."""

    block: TimelineBlock | None
    first_frame: int
    last_frame: int

    @property
    def is_prompt(self) -> bool:
        return bool(self.block and isinstance(self.block.request.options, TextOptions))


def is_layer(block: TimelineBlock) -> bool:
    return TASKS[block.request.options.task].is_upper_body_layer


def list_runs(request: TimelineRequest, layers: list[Segment]) -> list[Run]:
    """In order. A layer owns the legs where no other block does."""
    ranges = [Run(layer.block, layer.first_frame, layer.last_frame) for layer in layers]
    ranges += [Run(block, *block.frame_range) for block in request.blocks if not is_layer(block)]
    fps, limits = (
        request.fps,
        [frame for run in ranges for frame in (run.first_frame, run.last_frame)],
    )
    limits += [
        frame
        for frame in request.scene_range
        if max(min(limits) - frame, frame - max(limits)) > MIN_IDLE_SECONDS * fps / 2
    ]
    origin = min(limits)
    owners = np.full(max(limits) - origin + 1, -1)
    for index, run in enumerate(ranges):
        owners[run.first_frame - origin : run.last_frame - origin + 1] = index
    runs = []
    for start, end in pairwise([0, *(np.flatnonzero(np.diff(owners)) + 1).tolist(), len(owners)]):
        owner = ranges[owners[start]].block if owners[start] >= 0 else None
        is_interior = start > 0 and end < len(owners)
        if not is_interior or end - start > (MAX_JOIN_SECONDS if owner else MIN_IDLE_SECONDS) * fps:
            runs.append(Run(owner, origin + start, origin + end - 1))
    return runs


class LegSequence:
    """`segments` follow one another in one space, but are not yet joined."""

    def __init__(
        self,
        request: TimelineRequest,
        layers: list[Segment],
        generate: Callable[[GenerationRequest[Any]], Take],
        measure_speed: Callable[[GenerationRequest[Any]], float],
    ) -> None:
        self._request, self._generate, self._measure_speed = request, generate, measure_speed
        self._layers = {layer.block: layer for layer in layers}
        constraints = request.constraints
        self.has_position = bool(
            constraints.has_position
            or constraints.ground
            or any(block.request.constraints.clauses for block in request.blocks)
        )
        self.segments: list[Segment] = []
        self.pins: tuple[Pin, ...] = tuple(pin for pin in constraints.pins if not pin.moves_body)
        self.prompt_pins: tuple[Pin, ...] = ()
        self._state = constraints.start or StartState()
        if not self.has_position:
            self._state = replace(self._state, pelvis=np.zeros(3), heading=0.0)
        elif len(constraints.path):
            stance = find_start(constraints, [])
            pelvis = filters.from_floor(np.array(stance.position)) + self._state.pelvis * [0, 1, 0]
            self._state = replace(self._state, pelvis=pelvis, heading=stance.heading)
        runs = list_runs(request, layers)
        for index, (run, path) in enumerate(zip(runs, self._split_path(runs), strict=True)):
            self._add_run(run, runs[index + 1 :], path)
        for before, after in pairwise(runs):  # a short gap has no run, and its join meets the pins
            gap = before.last_frame + 1, after.first_frame - 1
            if gap[0] <= gap[1]:
                pins = crop_pins(constraints.pins, *gap)
                self.pins += tuple(pin for pin in pins if pin.is_limb and not pin.prop_action)

    def _split_path(self, runs: list[Run]) -> list[Array]:
        """The prompts with a gait share the path. Without any, all blocks do."""
        path = self._request.constraints.path
        if not len(path):
            return [path] * len(runs)
        lengths = np.array([run.last_frame - run.first_frame + 1 for run in runs])
        speeds = [
            self._measure_speed(run.block.request) if run.block and run.is_prompt else 0
            for run in runs
        ]
        distances = np.cumsum(np.r_[0, lengths * speeds if any(speeds) else lengths])
        indices = np.round(distances / distances[-1] * (len(path) - 1)).astype(int)
        return [
            path[first : last + 1] if last > first else path[:0]
            for first, last in pairwise(indices)
        ]

    def _crop_constraints(self, run: Run, later: list[Run], path: Array) -> MotionConstraints:
        """The scene's constraints on `run`, in scene frames."""
        whole = self._request.constraints
        pins = crop_pins((*whole.pins, *self.prompt_pins), run.first_frame, run.last_frame)
        is_inside = (whole.pose_frames >= run.first_frame) & (whole.pose_frames <= run.last_frame)
        frames = whole.pose_frames[is_inside]
        constraints = replace(
            whole,
            first_frame=run.first_frame,
            last_frame=run.last_frame,
            poses=whole.poses.select_frames(is_inside) if whole.poses and len(frames) else None,
            pose_frames=frames,
            keyframes=frames,
            path=path,
            is_followed=bool(len(path) and path[-1] != whole.path[-1]),
            pins=tuple(pin for pin in pins if pin.moves_body),
        )
        if run.is_prompt and later and not constraints.has_position:
            upcoming = replace(
                whole, pins=crop_pins(whole.pins, later[0].first_frame, later[0].last_frame)
            )
            constraints = replace(
                constraints,
                destination=next(
                    (p for p in upcoming.body_pins if p.frames[0] > run.last_frame), None
                ),
            )
        return constraints

    def _has_risen(self, run: Run) -> bool:
        """Whether the range of a seat has just ended."""
        seats = (pin for pin in self._request.constraints.pins if pin.role == SEAT)
        return any(not pin.is_open and pin.frames[-1] == run.first_frame - 1 for pin in seats)

    def _add_run(self, run: Run, later: list[Run], path: Array) -> None:
        constraints, state = self._crop_constraints(run, later, path), self._state
        block, origin, take = run.block, run.first_frame, None
        is_dance = bool(block and not (run.is_prompt or is_layer(block)))
        has_scene = constraints.has_position or (run.is_prompt and constraints.needs_planning)
        has_scene = has_scene or bool(block and block.request.constraints.clauses)
        follows = self.segments and self.segments[-1].last_frame == run.first_frame - 1
        has_lead_in = bool(follows and has_scene and not is_dance)
        if has_lead_in:
            constraints = _add_lead_in(constraints, self.segments[-1].poses)
        constraints = constraints.continue_from(
            state, stays_seated=not (is_dance or self._has_risen(run))
        )
        if block and not is_layer(block):
            origin = block.origin_frame
            take = self._generate(self._create_block_request(block, constraints))
        elif constraints.has_position or state.posture != STANDING:
            prompt = "walks" if len(path) else ""
            take = self._generate_text(
                prompt, self._remove_unused_placement(constraints.shift(-origin))
            )
        elif not block:
            take = self._generate_text(
                IDLE_PROMPT, MotionConstraints(last_frame=run.last_frame - origin)
            )
        if take:
            first_frame, poses = origin + take.start_frame, take.poses
            self.pins += tuple(pin.shift(origin) for pin in take.pins)
            self.prompt_pins += tuple(pin.shift(origin) for pin in take.prompt_pins)
        else:
            first_frame, poses = self._layers[block].first_frame, self._layers[block].poses
            self._state = state = self._turn_to_partner(state)
        start = max(run.first_frame - first_frame, 0)
        poses = poses.select_frames(slice(start, run.last_frame + 1 - first_frame))
        is_placed = bool(take and take.has_position)
        if not is_placed:
            poses = edits.transform_poses(poses, state.heading)
            poses = edits.transform_poses(
                poses, 0, state.position - complex(filters.to_floor(poses.pelvis[0]))
            )
        segment = Segment(
            block=block,
            first_frame=first_frame + start,
            poses=poses,
            take=take,
            heading=state.heading,
            has_lead_in=has_lead_in,
        )
        self.segments.append(segment)
        self._state = self._find_end_state(
            segment, keeps_front=not run.is_prompt and not (is_placed and not block)
        )

    def _turn_to_partner(self, state: StartState) -> StartState:
        """The body turns only if the head and the chest could not do it comfortably."""
        start = self._request.constraints.start or StartState()
        if not self._request.partner_position or (start.continues and not self.segments):
            return state
        partner = complex(*self._request.partner_position)
        if not self.has_position:
            partner = (partner - start.position) * np.exp(-1j * start.heading)
        offset = (partner - state.position) * np.exp(-1j * state.heading)
        angle = float(np.angle(offset))
        if abs(angle) < MAX_PARTNER_RADIANS or abs(offset) < MIN_PARTNER_DISTANCE:
            return state
        return replace(
            state, heading=state.heading + angle - np.sign(angle) * TURNED_PARTNER_RADIANS
        )

    def _find_end_state(self, segment: Segment, *, keeps_front: bool) -> StartState:
        """A dancer or a speaker keeps the same front. A prompt leaves it where it ends."""
        poses, ground = segment.poses, self._request.constraints.ground
        state = StartState.from_poses(
            poses.select_frames(slice(-round(HELD_POSTURE_SECONDS * poses.fps) - 1, None))
        )
        if segment.block and not segment.task.accepts_layers:
            state = replace(state, posture=STANDING)  # a dance's low pose is only a move
        height = 0.0
        if ground:
            height = ground.trace(filters.to_floor(poses.pelvis), self._state.ground_height)[0][-1]
        heading = float(compute_heading(poses)[-1])
        is_walked = bool(
            segment.take and segment.take.has_position and segment.block and is_layer(segment.block)
        )
        if keeps_front and not is_walked and state.posture == STANDING:
            heading = self._state.heading
        pelvis = state.pelvis + np.array([0, height, 0])
        seats = [pin for pin in self.pins if pin.role == SEAT and segment.last_frame in pin.frames]
        if seats:
            state = replace(state, posture=SEATED)
            pelvis, heading = seats[-1].joint_positions[-1], seats[-1].heading
        return replace(state, pelvis=pelvis, heading=heading, ground_height=height)

    def _remove_unused_placement(self, constraints: MotionConstraints) -> MotionConstraints:
        """What does not depend on where the block is leaves that out, so that it stays cached."""
        if constraints.has_position or constraints.needs_planning:
            return constraints
        start = None
        if constraints.start and constraints.start.continues:
            start = StartState(posture=constraints.start.posture, continues=True)
        return replace(
            constraints, start=start, obstacles=np.zeros((0, 3)), proportions=Proportions()
        )

    def _generate_text(self, prompt: str, constraints: MotionConstraints) -> Take:
        timeline = self._request
        return self._generate(
            create_text_request(prompt, constraints, timeline.fps, timeline.text_model)
        )

    def _create_block_request(
        self, block: TimelineBlock, scene: MotionConstraints
    ) -> GenerationRequest[Any]:
        request, own = block.request, block.request.constraints
        constraints = replace(
            scene.shift(-block.origin_frame),
            holds=own.holds,
            sections=own.sections,
            clauses=own.clauses,
        )
        constraints = self._remove_unused_placement(constraints)
        if isinstance(request.options, TextOptions):
            # A join replaces the start of a block, which must not be the start of its action.
            options = replace(request.options, lead_in_seconds=MAX_JOIN_SECONDS)
            return replace(request, options=options, constraints=constraints)
        first_frames = [
            other.request.constraints.first_frame
            for other in self._request.blocks
            if (other.request.audio, other.origin_frame) == (request.audio, block.origin_frame)
        ]
        constraints = replace(
            constraints,
            is_preceded=min(first_frames) < own.first_frame,
            is_followed=max(first_frames) > own.first_frame,
        )
        return replace(request, constraints=constraints)


def _add_lead_in(constraints: MotionConstraints, previous: Poses) -> MotionConstraints:
    """Gives the model the end of `previous` to continue, so that no join is needed."""
    poses = previous.select_frames(slice(-round(HELD_POSTURE_SECONDS * previous.fps), None))
    frames = constraints.first_frame + np.arange(-len(poses.pelvis), 0)
    if constraints.poses:
        poses = poses.concatenate(edits.convert_to_body(constraints.poses, poses.body))
    frames = np.r_[frames, constraints.keyframes]
    return replace(constraints, poses=poses, pose_frames=frames, keyframes=frames)
