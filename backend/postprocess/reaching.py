"""Makes the hips, the feet and the hands meet their pins exactly, on the final skeleton.

The network has brought the body close. What is left is its error, and the difference between its
proportions and the rig's. Each function modifies `poses` in place.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..constraints.pin_parts import FOOT_PARTS, HAND_PARTS, SEAT
from ..constraints.pins import Pin, list_carries
from ..motion import filters
from ..motion import quaternions as quat
from ..motion.body_parts import get_part_joints
from ..motion.heading import compute_heading
from ..motion.humanoid import SIDES
from ..motion.ik import solve_two_bone_ik
from ..motion.poses import Poses
from ..motion.quaternions import X, Y, Z
from .limb_goals import get_ankles, place_feet, rotate_joints

BLEND_SECONDS = 0.7  # over which a correction fades in before a pin, and out after it
EASE_SECONDS = 0.3  # on each side of a pin, replaced by a minimum-jerk curve
SEAT_SWAY_METRES = 0.01
MAX_ARM_EXTENSION = 0.95  # arm lengths; the trunk covers the rest
REACH_PASS_COUNT = 6
LEAN_SIGMA_SECONDS = 0.08
# How readily each moves for a metre at the shoulder: the trunk, then the hips along x, y and z.
TRUNK_COMPLIANCE, PELVIS_COMPLIANCE = 1.0, np.array([0.15, 0.25, 0.15])
BOW_BIAS = 0.8  # of the distance to the goal
MAX_TRUNK_RADIANS = 0.25  # in each pass
MAX_PELVIS_METRES = 0.08  # in each pass
MAX_SHRUG_RADIANS = 0.4
RAISED_PROP_METRES = (-0.05, -0.22)  # from the shoulder; higher, a prop may tilt, as in drinking


class Goal(NamedTuple):
    """The pins of one part, over all frames of a take."""

    is_pinned: Array
    positions: Array  # (frames, 3), in the body's units; meaningful where `is_pinned`


def collect_goal(pins: tuple[Pin, ...], role: str, frames: Array, size: float) -> Goal:
    goal = Goal(np.zeros(len(frames), bool), np.zeros((len(frames), 3)))
    for pin in pins:
        if pin.role == role:
            is_inside = (pin.frames >= frames[0]) & (pin.frames <= frames[-1])
            goal.is_pinned[pin.frames[is_inside] - frames[0]] = True
            goal.positions[pin.frames[is_inside] - frames[0]] = (
                pin.joint_positions[is_inside] * size
            )
    return goal


def _fade_offsets(offsets: Array, is_pinned: Array, fps: float) -> Array:
    """`offsets` at the pinned frames, fading to 0 around them."""
    return filters.decay_offsets(offsets * is_pinned[:, None], is_pinned, BLEND_SECONDS * fps)


def _lead_to_goal(track: Array, goal: Goal, fps: float) -> Array:
    """`track`, which arrives at the pinned positions and leaves them without a jolt."""
    track = track + _fade_offsets(goal.positions - track, goal.is_pinned, fps)
    is_near = filters.compute_sliding_max(goal.is_pinned, round(EASE_SECONDS * fps))
    return filters.minimize_jerk(track, is_near & ~goal.is_pinned)


def sit_on_seats(poses: Poses, pins: tuple[Pin, ...], frames: Array) -> None:
    size = poses.body.size
    goal = collect_goal(pins, SEAT, frames, size)
    if not goal.is_pinned.any():
        return
    ankles, sway = get_ankles(poses), SEAT_SWAY_METRES * size
    positions = goal.positions + sway * np.tanh((poses.pelvis - goal.positions) / (4 * sway)) * [
        1,
        0,
        1,
    ]
    poses.pelvis = _lead_to_goal(poses.pelvis, Goal(goal.is_pinned, positions), poses.fps)
    place_feet(poses, ankles)


def pin_feet(poses: Poses, pins: tuple[Pin, ...], frames: Array, planted: Array) -> None:
    """A foot's correction changes while it is lifted, and not while it is planted."""
    goals = [collect_goal(pins, role, frames, poses.body.size) for role in FOOT_PARTS]
    if not any(goal.is_pinned.any() for goal in goals):
        return
    ankles = get_ankles(poses)
    extensions = [quat.norm(np.subtract(*poses.compute_leg_positions(side)[::2])) for side in SIDES]
    for index, goal in enumerate(goals):
        if goal.is_pinned.any():
            errors = goal.positions - ankles[index]
            # Time passes only while the foot is in the air.
            clock = np.cumsum(1.02 - planted[:, index] ** 2) / poses.fps
            pinned = np.flatnonzero(goal.is_pinned)
            held = np.interp(clock, clock[pinned], filters.to_floor(errors[pinned]))
            nearest = pinned[np.searchsorted((clock[pinned][1:] + clock[pinned][:-1]) / 2, clock)]
            distances = np.abs(clock - clock[nearest])
            ankle = ankles[index] + filters.from_floor(
                held * filters.smoothstep(distances, BLEND_SECONDS / 2, 0)
            )
            ankles[index] = ankle + _fade_offsets(goal.positions - ankle, goal.is_pinned, poses.fps)
            extensions[index] = extensions[index] * ~goal.is_pinned
    place_feet(poses, ankles, extensions)


def pin_hands(poses: Poses, pins: tuple[Pin, ...], frames: Array, *, moves_hips: bool) -> None:
    size = poses.body.size
    goals = {role: collect_goal(pins, role, frames, size) for role in HAND_PARTS}
    goals = {role: goal for role, goal in goals.items() if goal.is_pinned.any()}
    if not goals:
        return
    is_seated = collect_goal(pins, SEAT, frames, size).is_pinned
    freedom = moves_hips * (1 - _fade_offsets(np.ones((len(frames), 1)), is_seated, poses.fps))
    _lean_towards_goals(poses, goals, freedom)
    for role, goal in goals.items():
        side = role.partition("_")[0]
        limb = f"{side}_upper_arm", f"{side}_forearm", role
        shoulder, wrist = _get_arm_ends(poses, side)
        forearm = poses.get_rotation(limb[1])
        target = _lead_to_goal(wrist, goal, poses.fps)
        solve_two_bone_ik(poses, limb, target - shoulder, -Y if side == SIDES[0] else Y)
        swing = quat.multiply(poses.get_rotation(limb[1]), quat.invert(forearm))
        rotate_joints(poses, poses.body.list_subtree(role), swing)


def _get_arm_ends(poses: Poses, side: str) -> tuple[Array, Array]:
    return poses.compute_position(f"{side}_upper_arm"), poses.compute_position(f"{side}_hand")


def _measure_shortfall(poses: Poses, role: str, goal: Goal) -> tuple[Array, Array]:
    """The shoulder's positions, and how it must move for the arm to reach."""
    body, side = poses.body, role.partition("_")[0]
    joints = np.array(
        [body.get_rest_position(f"{side}_{part}") for part in ("upper_arm", "forearm", "hand")]
    )
    length = MAX_ARM_EXTENSION * quat.norm(np.diff(joints, axis=0)).sum()
    shoulder = poses.compute_position(f"{side}_upper_arm")
    offsets = goal.positions - shoulder
    shortfalls = np.maximum(quat.norm(offsets) - length, 0) * goal.is_pinned
    return shoulder, quat.normalize(offsets) * shortfalls[:, None]


def _limit_length(vectors: Array, limit: float) -> Array:
    return vectors / np.maximum(quat.norm(vectors) / limit, 1)[:, None]


def _widen_goal(goal: Goal, radius: int) -> Goal:
    pinned = np.flatnonzero(goal.is_pinned)
    frames = np.arange(len(goal.is_pinned))
    nearest = pinned[np.searchsorted((pinned[1:] + pinned[:-1]) / 2, frames)]
    return Goal(np.abs(frames - nearest) <= radius, goal.positions[nearest])


def _smooth_faded_offsets(offsets: Array, is_pinned: Array, fps: float) -> Array:
    return filters.smooth_gaussian(_fade_offsets(offsets, is_pinned, fps), LEAN_SIGMA_SECONDS * fps)


def _lean_towards_goals(poses: Poses, goals: dict[str, Goal], freedom: Array) -> None:
    """Bends the trunk, lowers the hips and raises the shoulders until the arms are long enough."""
    body, fps = poses.body, poses.fps
    ankles, upper_body = get_ankles(poses), get_part_joints(body, "upper_body")
    extensions = [quat.norm(np.subtract(*poses.compute_leg_positions(side)[::2])) for side in SIDES]
    goals = {
        role: _widen_goal(goal, round(2 * LEAN_SIGMA_SECONDS * fps)) for role, goal in goals.items()
    }
    for pass_index in range(REACH_PASS_COUNT):
        for role, goal in goals.items():
            shoulder, shortfall = _measure_shortfall(poses, role, goal)
            if not shortfall.any():
                continue
            collar = role.replace("hand", "shoulder")
            if pass_index == 1 and collar in body.joints:
                lever = shoulder - poses.compute_position(collar)
                shrug = _limit_length(
                    np.cross(lever, shortfall) / quat.dot(lever, lever)[:, None], MAX_SHRUG_RADIANS
                )
                rotate_joints(
                    poses,
                    [body.joints[collar]],
                    quat.from_rotation_vector(_smooth_faded_offsets(shrug, goal.is_pinned, fps)),
                )
                continue
            # The smallest weighted change that moves the shoulder along the shortfall.
            lever = shoulder - poses.pelvis
            direction = quat.normalize(shortfall)
            # An upright trunk does not lower a shoulder at first, but it should bow all the same.
            bowed = lever + BOW_BIAS * (goal.positions - shoulder) * [1, 0, 1] * (
                direction[:, 1:2] < 0
            )
            turn = TRUNK_COMPLIANCE * np.cross(bowed, direction) / quat.dot(lever, lever)[:, None]
            shift = PELVIS_COMPLIANCE * freedom * np.minimum(direction, [1, 0, 1])
            gain = quat.dot(np.cross(turn, lever) + shift, direction) + 0.05
            scale = (1.1 * quat.norm(shortfall) / gain)[:, None]
            turn = _smooth_faded_offsets(
                _limit_length(turn * scale, MAX_TRUNK_RADIANS), goal.is_pinned, fps
            )
            shift = _smooth_faded_offsets(
                _limit_length(shift * scale, MAX_PELVIS_METRES * body.size), goal.is_pinned, fps
            )
            rotate_joints(poses, upper_body, quat.from_rotation_vector(turn))
            if freedom.any():
                rotate_joints(poses, [body.joints["hips"]], quat.from_rotation_vector(turn * 0.7))
                poses.pelvis = poses.pelvis + shift
    place_feet(poses, ankles, extensions)


def level_props(poses: Poses, pins: tuple[Pin, ...], frames: Array) -> None:
    """Turns a hand that holds a prop thumb up, so that the prop stays upright."""
    for carry in list_carries(pins):
        is_held, role = carry.compute_mask(frames), carry.pick_up.role
        if not is_held.any():
            continue
        headings = compute_heading(poses)
        errors, is_pinned = np.zeros(len(frames)), np.zeros(len(frames), bool)
        for pin in filter(None, carry):
            is_inside = np.isin(frames, pin.frames)
            errors[is_inside] = np.angle(np.exp(1j * (pin.heading - headings[is_inside])))
            is_pinned |= is_inside
        headings += filters.decay_offsets(errors, is_pinned, BLEND_SECONDS * poses.fps)
        shoulder, wrist = _get_arm_ends(poses, role.partition("_")[0])
        weights = filters.smoothstep(
            (wrist - shoulder)[:, 1] / poses.body.size, *RAISED_PROP_METRES
        )
        weights = np.maximum(
            weights, _fade_offsets(np.ones((len(frames), 1)), is_pinned, poses.fps)[:, 0]
        )
        weights *= _fade_offsets(np.ones((len(frames), 1)), is_held, poses.fps)[:, 0]
        grasp = quat.from_axes(Z, X) if role == HAND_PARTS[0] else quat.from_axes(-Z, -X)
        level = quat.multiply(quat.from_axis_angle(Y, headings), grasp)
        correction = quat.multiply(level, quat.invert(poses.get_t_pose_rotation(role)))
        rotate_joints(
            poses, poses.body.list_subtree(role), quat.slerp(quat.IDENTITY, correction, weights)
        )
