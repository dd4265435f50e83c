"""Gives legs to a speaker who travels, since the gesture model only stands on one spot."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..constraints.motion_constraints import MotionConstraints
from ..constraints.pin_parts import HAND_PARTS
from ..constraints.pins import Pin, list_carries
from ..motion import edits, filters
from ..motion import quaternions as quat
from ..motion.body_parts import get_part_joints
from ..motion.poses import Poses
from ..motion.postures import STANDING
from ..pipeline.request import GenerationRequest
from ..postprocess.limb_goals import rotate_joints
from ..postprocess.reaching import collect_goal
from ..postprocess.take import Take
from ..text.request import MIN_SECONDS, TextOptions

MAX_STANDING_TRAVEL = 0.4  # metres
REACH_SECONDS = 0.7  # on each side of a hand's pin


def needs_travel(constraints: MotionConstraints) -> bool:
    if len(constraints.path) or constraints.speed or constraints.body_pins:
        return True
    if constraints.start and constraints.start.posture != STANDING:
        return True
    if not constraints.poses:
        return False
    positions = filters.to_floor(constraints.poses.pelvis)
    return bool(np.abs(positions - positions[0]).max() > MAX_STANDING_TRAVEL)


def create_upper_body_request(request: GenerationRequest[Any]) -> GenerationRequest[Any]:
    """`request` over the same window, standing still."""
    window = request.constraints.window
    constraints = MotionConstraints(
        first_frame=int(window[0]),
        last_frame=int(window[-1]),
        loop=request.constraints.loop,
        holds=request.constraints.holds,
    )
    return replace(request, constraints=constraints)


def seat_speaker(request: GenerationRequest[Any]) -> GenerationRequest[Any]:
    """`request`, with hands that rest on the lap."""
    return replace(request, options=replace(request.options, seated=True))


def _measure_lean(poses: Poses) -> float:
    """The mean radians by which the trunk leans forward of the pelvis."""
    trunk = poses.compute_position("neck") - poses.pelvis
    _, up, forward = quat.rotate(quat.invert(poses.get_rotation("hips")), trunk).mean(0)
    return float(np.arctan2(forward, up))


def match_seated_lean(layer: Poses, seated: Poses) -> Poses:
    """A seated speaker's spine is bent for its own pelvis, which `seated` may tilt less."""
    result = layer.select_frames(slice(None))
    rotation = quat.from_axis_angle(quat.X, _measure_lean(seated) - _measure_lean(layer))
    rotate_joints(result, get_part_joints(layer.body, "upper_body"), rotation)
    return result


def get_existing_legs(constraints: MotionConstraints) -> Poses | None:
    """The poses over the window, if the constraints keep the legs throughout."""
    if not constraints.poses or constraints.parts in ("all", "lower_body"):
        return None
    indices = np.searchsorted(constraints.pose_frames, constraints.window)
    return constraints.poses.select_frames(indices)


def create_text_request(
    prompt: str, constraints: MotionConstraints, fps: float, model: str, seed: int = 0
) -> GenerationRequest[TextOptions]:
    """A request for the text model to fill the constraints' range. `prompt` may be empty."""
    seconds = max((constraints.final_frame - constraints.first_frame + 1) / fps, MIN_SECONDS)
    options = TextOptions(
        prompt=prompt, seconds=seconds, seed=seed, model=model, allow_empty_prompt=True
    )
    return GenerationRequest(options=options, fps=fps, constraints=constraints)


def create_legs_request(request: GenerationRequest[Any]) -> GenerationRequest[TextOptions]:
    constraints = request.constraints.shift(-request.constraints.first_frame)
    prompt = "walks" if len(constraints.path) or constraints.speed else ""
    legs_request = create_text_request(
        prompt, constraints, request.fps, request.options.text_model, request.options.seed
    )
    return replace(legs_request, post_process=request.post_process)


def layer_upper_body(
    base: Poses, layer: Poses, weights: Array, pins: tuple[Pin, ...], frames: Array
) -> Poses:
    """An arm that has a pin or a prop, and the trunk that leans for it, stay as in `base`."""
    body, radius = base.body, round(REACH_SECONDS * base.fps)
    trunk, trunk_weights = get_part_joints(body, "upper_body"), weights
    for role in HAND_PARTS:
        is_pinned = collect_goal(pins, role, frames, 1).is_pinned
        is_busy = is_pinned.copy()
        for carry in list_carries(pins):
            is_busy |= carry.compute_mask(frames) & (carry.pick_up.role == role)
        if is_busy.any():
            masks = filters.compute_sliding_max(np.column_stack([is_busy, is_pinned]), radius)
            busy, pinned = filters.smooth_gaussian(masks.astype(float), radius / 3).T
            arm = get_part_joints(body, role.replace("hand", "arm"))
            base = edits.blend_layer(base, layer, arm, weights * (1 - busy))
            trunk, trunk_weights = trunk - arm, trunk_weights * (1 - pinned)
    return edits.blend_layer(base, layer, trunk, trunk_weights)


def attach_legs(
    upper_body: Take, legs: Poses, pins: tuple[Pin, ...], request: GenerationRequest[Any]
) -> Take:
    constraints = request.constraints
    legs = edits.convert_to_body(legs, upper_body.poses.body)
    window = constraints.window
    poses = layer_upper_body(legs, upper_body.poses, np.ones(len(window)), pins, window)
    is_keyframe = np.isin(constraints.window, constraints.keyframes)
    return replace(
        upper_body,
        poses=edits.blend_poses_to_keyframes(poses, legs, is_keyframe),
        first_frame=constraints.first_frame,
        last_frame=constraints.final_frame,
        has_position=constraints.has_position or bool(constraints.ground),
        pins=pins,
    )
