"""Generates a clip of a set: a loop that blends with the others, or a one-shot from the idle."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..constraints.motion_constraints import MotionConstraints
from ..motion import filters
from ..motion.contacts import find_footfalls
from ..motion.heading import compute_heading
from ..motion.poses import Poses
from ..motion.postures import detect_posture
from ..options import MAX_SEED
from ..pipeline.request import GenerationRequest
from ..postprocess.idle_pose import create_idle_targets
from ..postprocess.loops import cut_cycle
from ..postprocess.take import Take
from ..text.request import TextOptions
from .clip_request import ClipRequest
from .generator import MotionGenerator

LOOP_SECONDS = 4.0  # of an idle, and of the strides from which a gait's best one is cut
MAX_LOOP_ATTEMPTS, ATTEMPT_SEED_STRIDE = 4, 1000
MAX_HEADING_ERROR_RADIANS = 0.35
STILL_METRES, SETTLING_SECONDS = 0.05, 0.2
KEYED_FRAME_COUNT = 2  # at each end of a one-shot, so that it starts and ends at rest
MIN_TRAVEL_METRES = 0.35  # a one-shot that drifts less ends where it started
MIN_TURN_RADIANS = 0.7  # and one that turns less ends facing as it started
TURN_STEP_RADIANS = np.pi / 4


def generate_clip(generator: MotionGenerator, clip: ClipRequest) -> Take:
    spec = clip.spec
    options = TextOptions(
        prompt=spec.prompt, seconds=spec.seconds, seed=spec.seed, model=clip.model
    )
    constraints = MotionConstraints(speed=spec.speed / clip.body_scale)
    request = GenerationRequest(options=options, fps=clip.fps, constraints=constraints)
    is_continuous, stride_seconds = generator.measure_cycle(request)
    if clip.idle is None or spec.kind == "loop" or (spec.kind == "auto" and is_continuous):
        return _generate_loop(generator, request, stride_seconds)
    return _generate_one_shot(generator, request, clip.idle)


def _generate_loop(
    generator: MotionGenerator, request: GenerationRequest[Any], stride_seconds: float
) -> Take:
    """A gait is one stride, unless the clip has a length. Either starts as the left foot lands."""
    period = round((request.options.seconds or stride_seconds or LOOP_SECONDS) * request.fps)
    cycle_count = max(round(LOOP_SECONDS * request.fps / period), 1)
    options = replace(request.options, seconds=(cycle_count * period + 1) / request.fps)
    constraints = replace(request.constraints, loop=True)
    takes = []
    for attempt in range(MAX_LOOP_ATTEMPTS):  # a strafe may turn toward its travel
        seed = (options.seed + attempt * ATTEMPT_SEED_STRIDE) % (MAX_SEED + 1)
        takes.append(
            generator.generate(
                replace(request, options=replace(options, seed=seed), constraints=constraints)
            )
        )
        if not stride_seconds or _measure_heading_error(takes[-1]) < MAX_HEADING_ERROR_RADIANS:
            break
    take = min(takes, key=_measure_heading_error)
    landings = [frame for side, frame in find_footfalls(take.poses) if side == "left"]
    poses = cut_cycle(take.poses, landings if stride_seconds and landings else [0], period)
    return replace(take, poses=poses, last_frame=period, is_loop=True)


def _measure_heading_error(loop: Take) -> float:
    return abs(float(np.angle(np.exp(1j * compute_heading(loop.poses)).sum())))


def _trim_still_end(take: Take) -> Take:
    """A game waits for a clip to end, so it must not linger in its last pose."""
    poses = take.poses
    positions = np.array(poses.compute_positions()) / poses.body.size
    distances = np.linalg.norm(positions - positions[:, -1:], axis=-1).max(0)
    if not len(moving_frames := np.flatnonzero(distances > STILL_METRES)):
        return take
    last_frame = min(int(moving_frames[-1]) + round(SETTLING_SECONDS * poses.fps), take.last_frame)
    return replace(take, poses=poses.select_frames(slice(last_frame + 1)), last_frame=last_frame)


def _generate_one_shot(
    generator: MotionGenerator, request: GenerationRequest[Any], idle: Poses
) -> Take:
    """A first take shows where and how the clip ends, and a second meets the idle pose there."""

    def generate_between_keys(targets: Poses, frames: Array, seconds: float) -> Take:
        constraints = MotionConstraints(
            poses=targets.select_frames(frames), pose_frames=frames, keyframes=frames
        )
        options = replace(request.options, seconds=seconds)
        take = generator.generate(replace(request, options=options, constraints=constraints))
        return replace(take, has_position=False, fixed_foot_frames=tuple(frames.tolist()))

    start_frames = np.arange(KEYED_FRAME_COUNT)
    start = idle.select_frames(0 * start_frames)
    draft = generate_between_keys(start, start_frames, request.options.seconds)
    poses, frame_count = draft.poses, len(draft.poses.pelvis)
    if detect_posture(poses, -1) != detect_posture(idle, 0):
        return draft
    turn = float(np.diff(compute_heading(poses)[[0, -1]])[0])
    turn = (
        TURN_STEP_RADIANS * round(turn / TURN_STEP_RADIANS) if abs(turn) > MIN_TURN_RADIANS else 0.0
    )
    if (
        abs(filters.to_floor(poses.pelvis[-1] - poses.pelvis[0]))
        < MIN_TRAVEL_METRES * poses.body.size
    ):
        poses = replace(poses, pelvis=np.tile(poses.pelvis[0], (frame_count, 1)))
    frames = np.r_[start_frames, frame_count - KEYED_FRAME_COUNT + start_frames]
    take = generate_between_keys(
        create_idle_targets(poses, idle, turn), frames, frame_count / request.fps
    )
    take = take if request.options.seconds else _trim_still_end(take)
    return replace(take, clip_turn=turn, fixed_foot_frames=(0, take.last_frame))
