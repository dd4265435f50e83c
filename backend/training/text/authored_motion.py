"""Performs an authored pose over a captured idle, to make training clips."""

import math
from itertools import cycle, islice

import numpy as np

from ...arrays import Array
from ...motion import filters
from ...motion import quaternions as quat
from ...motion.finger_curls import HAND_SHAPES, measure_curls, set_curls
from ...motion.humanoid import FINGER_ROLES, SIDES
from ...motion.ik import solve_two_bone_ik
from ...motion.poses import Poses
from ...motion.quaternions import X, Y, Z
from .authored_poses import ArmKey, AuthoredPose

REPEATING_SECONDS = 6
REPEATED_KEY_COUNT = 100  # enough to last REPEATING_SECONDS
RELEASE_SECONDS = 0.55
POSITION_NOISE = 0.012  # metres
TEMPO_RANGE = (0.85, 1.2)
LEAN_FRACTIONS = {"hips": 0.45, "spine": 0.65, "middle_spine": 0.85}  # the rest lean fully
NOD_FRACTIONS = {"neck": 0.5, "head": 1.0}
HANGING_ARM_FRACTION = 0.1  # of a lean, because gravity keeps an arm vertical
LEG_PARTS = ("thigh", "shin", "foot", "toe")
_DIRECTIONS = {"U": Y, "D": -Y, "F": Z, "B": -Z, "I": X, "O": -X}  # for the right arm


def perform_authored_pose(pose: AuthoredPose, idle: Poses, rng: np.random.Generator) -> Poses:
    """`idle` stands at the origin facing +Z, has fingers, and lasts over REPEATING_SECONDS."""
    key_count = REPEATED_KEY_COUNT if pose.repeats else len(pose.keys)
    keys = list(islice(cycle(pose.keys), key_count))
    tempo = rng.uniform(*TEMPO_RANGE)
    key_times = np.cumsum([key.seconds for key in keys] or [pose.seconds]) * tempo
    if pose.repeats or not pose.attack_seconds:
        seconds = REPEATING_SECONDS if pose.repeats else key_times[-1]
        times = np.arange(round(seconds * idle.fps)) / idle.fps
        weight = np.ones(len(times))
    else:
        attack = pose.attack_seconds * tempo
        times = np.arange(-attack - 0.1, key_times[-1] + RELEASE_SECONDS + 0.1, 1 / idle.fps)
        weight = filters.smoothstep(times, -attack, 0)
        weight *= filters.smoothstep(times, key_times[-1] + RELEASE_SECONDS, key_times[-1])
    key_positions = np.interp(times, key_times, np.arange(len(key_times)))
    key_positions = np.floor(key_positions) + filters.smoothstep(key_positions % 1, 0, 1)

    start = rng.integers(len(idle.pelvis) - len(times))
    poses = idle.select_frames(np.arange(start, start + len(times)))
    swing = np.sin(math.tau * times / (pose.period * tempo)) if pose.period else 1
    _bend_body(poses, pose, weight * swing * rng.uniform(0.85, 1.15))
    left_keys = keys if pose.both_arms else list(islice(cycle(pose.left_keys), key_count))
    for side, arm_keys in zip(SIDES, (left_keys, keys), strict=True):
        if arm_keys:
            _pose_arm(poses, side, pose, arm_keys, key_positions, weight, rng)
    return poses


def _bend_body(poses: Poses, pose: AuthoredPose, weight: Array) -> None:
    ankles = [poses.compute_leg_positions(side)[2] for side in SIDES]
    for role in poses.body.joints:
        if not role.endswith(LEG_PARTS):
            spine, head = LEAN_FRACTIONS.get(role, 1.0), NOD_FRACTIONS.get(role, 0.0)
            follow = HANGING_ARM_FRACTION if _is_hanging(role) else 1.0
            for axis, degrees in (
                (X, follow * pose.lean * spine + pose.nod * head),
                (-Y, pose.twist * spine**2 + pose.turn * head),
                (Z, (follow if role.startswith("right") else 1.0) * pose.tilt * spine**2),
            ):
                poses.apply_rotation(role, quat.from_axis_angle(axis, np.radians(degrees) * weight))
    poses.pelvis = poses.pelvis - weight[:, None] * (pose.crouch * Y + pose.recoil * Z) / 100
    for side, ankle in zip(SIDES, ankles, strict=True):
        leg = (f"{side}_thigh", f"{side}_shin", f"{side}_foot")
        solve_two_bone_ik(poses, leg, ankle - poses.compute_leg_positions(side)[0], X)


def _is_hanging(role: str) -> bool:
    return role in FINGER_ROLES or role.endswith(("upper_arm", "forearm", "hand"))


def _pose_arm(
    poses: Poses,
    side: str,
    pose: AuthoredPose,
    keys: list[ArmKey],
    key_positions: Array,
    weight: Array,
    rng: np.random.Generator,
) -> None:
    body = poses.body
    mirror = np.array([1 if side == "right" else -1, 1, 1])
    roles = [f"{side}_{part}" for part in ("upper_arm", "forearm", "hand")]

    def interpolate_keys(values: list[Array]) -> Array:
        indices = np.arange(len(values))
        return np.column_stack([np.interp(key_positions, indices, x) for x in np.array(values).T])

    def parse_direction(letters: str) -> Array:
        return quat.normalize(np.sum([_DIRECTIONS[letter] for letter in letters], axis=0)) * mirror

    positions = poses.compute_positions()
    wrist = interpolate_keys([np.array(key.wrist) * [-0.01, 0.01, 0.01] * mirror for key in keys])
    wrist += rng.normal(0, POSITION_NOISE, 3) * [0.3, 1, 1]
    anchor_rotation = quat.IDENTITY
    if pose.anchor != "floor":
        anchor_rotation = poses.get_rotation(pose.anchor)
        offset = wrist + body.floor - body.get_rest_position(pose.anchor)
        wrist = positions[body.joints[pose.anchor]] + quat.rotate(anchor_rotation, offset)

    upper_length = float(quat.norm(body.get_rest_offset(*roles[:2])))
    lower_length = float(quat.norm(body.get_rest_offset(*roles[1:])))
    reach = wrist - positions[body.joints[roles[0]]]
    distance = np.minimum(quat.norm(reach), 0.985 * (upper_length + lower_length))[:, None]
    axis = quat.normalize(reach)
    pole = quat.rotate(poses.get_rotation("chest"), parse_direction(pose.elbow))
    pole = quat.normalize(pole - axis * quat.dot(pole, axis)[:, None])
    along = (upper_length**2 - lower_length**2 + distance**2) / (2 * distance)
    upper = axis * along + pole * np.sqrt(upper_length**2 - along**2)
    lower = axis * distance - upper
    sign = -mirror[0]  # of the arm's bones along X in the T-pose
    hinge = np.cross(lower, upper) * sign
    fingers, palm = (
        quat.rotate(anchor_rotation, interpolate_keys([parse_direction(text) for text in texts]))
        for texts in zip(*((key.fingers, key.palm) for key in keys), strict=True)
    )
    curls = measure_curls(poses, side)
    targets = [(upper, hinge), (lower, hinge), (fingers, -palm)]
    for role, (direction, up) in zip(roles, targets, strict=True):
        rotations = quat.from_axes(sign * direction, up)
        poses.rotations[body.joints[role]] = quat.slerp(poses.get_rotation(role), rotations, weight)
    target_curls = interpolate_keys([np.array(HAND_SHAPES[key.shape]) for key in keys])
    set_curls(poses, side, curls + weight[:, None] * (target_curls - curls))
