"""Turns the chest, the neck and the head towards a target, within a body's limits."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..constraints.pin_parts import LOOK
from ..constraints.pins import Pin
from ..motion import filters
from ..motion import quaternions as quat
from ..motion.body_parts import get_part_joints
from ..motion.poses import Poses
from ..motion.quaternions import X, Y, Z
from .limb_goals import rotate_joints

TURN_SECONDS = 0.6  # before a look starts, and after it ends
GLANCE_SECONDS = 0.4  # at a prop, before the hand takes or leaves it
# Limits in radians.
MAX_CHEST_YAW, MAX_HEAD_YAW, MAX_HEAD_PITCH, MAX_EYE_ANGLE = 0.55, 1.25, 0.75, 0.5
CHEST_YAW_SHARE, CHEST_PITCH_SHARE = 0.3, 0.15
BEHIND_RADIANS = (2.9, 2.3)  # of yaw, between which a target behind the body is given up
GIVE_UP_SIGMA_SECONDS = 0.2
NOD_SIGMA_SECONDS = 0.3  # quicker motion of the head is its own, and partly stays
NOD_GAIN = 0.5
POSTURE_GAIN = 0.6  # of the head's own slow motion, which stays in a conversation
POSTURE_RADIANS = 0.3  # its limit, within which the eyes can still reach the partner
FIXATION_METRES, FIXATION_SIGMA_SECONDS = 2.5, 0.7  # of a speaker who has nothing to look at
EYE_OFFSET_METRES = np.array([0, 0.08, 0.08])  # from the head's joint


class Gaze(NamedTuple):
    targets: Array  # (frames, 3), in the body's units
    weights: Array  # (frames,), 0 where the character does not look
    looseness: Array  # (frames,), 1 where the head keeps its nods and posture, as towards a partner


def plan_gaze(
    pins: tuple[Pin, ...], partners: tuple[Pin, ...], frames: Array, size: float, fps: float
) -> Gaze | None:
    """Later pins take precedence, and all over `partners`. A prop gets a glance."""
    glances = [
        pin.hold(pin.frames[0] - round(GLANCE_SECONDS * fps), pin.frames[-1])
        for pin in pins
        if pin.prop_action
    ]
    looks = [*partners, *glances, *(pin for pin in pins if pin.role == LOOK)]
    looks = [pin for pin in looks if np.isin(pin.frames, frames).any()]
    gaze = None
    for pin in looks:
        first, last = pin.frames[0], pin.frames[-1]
        weights = filters.smoothstep(
            np.maximum(first - frames, frames - last), TURN_SECONDS * fps, 0
        )
        targets = pin.hold(frames[0], frames[-1]).positions * size
        looseness = np.full(len(frames), float(pin in partners))
        if gaze:
            total = weights + gaze.weights * (1 - weights)
            fractions = weights / np.maximum(total, 1e-9)
            targets, weights = gaze.targets + fractions[:, None] * (targets - gaze.targets), total
            looseness = gaze.looseness + fractions * (looseness - gaze.looseness)
        gaze = Gaze(targets, weights, looseness)
    return gaze


def _get_orientation(poses: Poses, *roles: str) -> Array:
    """Of the first of `roles` that the body has, from upright and facing +Z."""
    role = next(role for role in roles if role in poses.body.joints)
    return quat.multiply(poses.get_rotation(role), poses.body.facing)


def _compute_eye_position(poses: Poses) -> Array:
    """(frames, 3): about the midpoint of the eyes."""
    offset = quat.rotate(_get_orientation(poses, "head"), EYE_OFFSET_METRES * poses.body.size)
    return poses.compute_position("head") + offset


def _measure_angles(poses: Poses, frame: Array, targets: Array) -> tuple[Array, Array]:
    """The yaw and the upward pitch from the eyes to `targets`, in the axes of `frame`."""
    directions = quat.rotate(quat.invert(frame), targets - _compute_eye_position(poses))
    floor = filters.to_floor(directions)
    return np.angle(floor), np.arctan2(directions[:, 1], np.abs(floor))


def _from_angles(yaw: Array, pitch: Array) -> Array:
    return quat.multiply(quat.from_axis_angle(Y, yaw), quat.from_axis_angle(X, -pitch))


def _limit_softly(angles: Array, limit: float) -> Array:
    return angles / (1 + (angles / limit) ** 8) ** (1 / 8)


def turn_towards_gaze(poses: Poses, gaze: Gaze) -> Gaze:
    """Modifies `poses` in place, and returns `gaze` without the frames that were given up."""
    body, fps = poses.body, poses.fps
    if "head" not in body.joints:
        return gaze
    chest = _get_orientation(poses, "chest", "spine", "hips")
    yaw, pitch = _measure_angles(poses, chest, gaze.targets)
    attention = filters.smoothstep(np.abs(yaw), *BEHIND_RADIANS)
    weights = gaze.weights * (
        1 - filters.compute_envelope(1 - attention, GIVE_UP_SIGMA_SECONDS * fps)
    )
    # The trunk turns slowly, so that it keeps its own rhythm.
    slow_yaw, slow_pitch = filters.smooth_gaussian(
        np.column_stack([yaw, pitch]) * weights[:, None], NOD_SIGMA_SECONDS * fps
    ).T
    twist = _from_angles(
        _limit_softly(CHEST_YAW_SHARE * slow_yaw, MAX_CHEST_YAW), CHEST_PITCH_SHARE * slow_pitch
    )
    twist = quat.multiply(quat.multiply(chest, twist), quat.invert(chest))
    spine = body.get_chain("spine", "chest")
    if spine:
        _rotate_chain(poses, spine, get_part_joints(body, "upper_body"), twist)

    chest, head = _get_orientation(poses, "chest", "spine", "hips"), _get_orientation(poses, "head")
    own = quat.make_continuous(quat.multiply(quat.invert(chest), head))
    steady = quat.normalize(filters.smooth_gaussian(own, NOD_SIGMA_SECONDS * fps))
    nod = quat.slerp(
        quat.IDENTITY,
        quat.multiply(quat.invert(steady), own),
        NOD_GAIN + (1 - NOD_GAIN) * gaze.looseness,
    )
    posture = POSTURE_GAIN * gaze.looseness[:, None] * quat.to_rotation_vector(steady)
    nod = quat.multiply(quat.from_rotation_vector(_limit_softly(posture, POSTURE_RADIANS)), nod)
    yaw, pitch = _measure_angles(poses, chest, gaze.targets)
    aim = _from_angles(_limit_softly(yaw, MAX_HEAD_YAW), _limit_softly(pitch, MAX_HEAD_PITCH))
    aimed = quat.slerp(head, quat.multiply(chest, quat.multiply(aim, nod)), weights)
    neck = body.get_chain("neck", "head")
    _rotate_chain(
        poses, neck, get_part_joints(body, "head"), quat.multiply(aimed, quat.invert(head))
    )
    return gaze._replace(weights=weights)


def add_eye_movements(poses: Poses, gaze: Gaze | None, offsets: Array, attention: Array) -> Gaze:
    """What the eyes alone look at. Without a target they hold a point ahead as the head nods.

    Args:
        offsets: (frames, 2) radians to the left of the target, and above it.
        attention: (frames,), 1 where the eyes hold that point.
    """
    eyes, forward = _compute_eye_position(poses), quat.rotate(_get_orientation(poses, "head"), Z)
    directions = quat.normalize(
        filters.smooth_gaussian(forward, FIXATION_SIGMA_SECONDS * poses.fps)
    )
    distances = np.full(len(eyes), FIXATION_METRES * poses.body.size)
    if gaze:
        to_targets = gaze.targets - eyes
        fractions = np.minimum(gaze.weights / np.maximum(attention, 1e-9), 1)
        directions += fractions[:, None] * (quat.normalize(to_targets) - directions)
        distances += fractions * (quat.norm(to_targets) - distances)
        attention = np.maximum(attention, gaze.weights)
    floor = filters.to_floor(directions)
    yaw, pitch = np.angle(floor), np.arctan2(directions[:, 1], np.abs(floor))
    directions = quat.rotate(_from_angles(yaw + offsets[:, 0], pitch + offsets[:, 1]), Z)
    return Gaze(eyes + directions * distances[:, None], attention, np.zeros(len(eyes)))


def compute_eye_angles(poses: Poses, gaze: Gaze) -> Array:
    """(frames, 2): radians to the left and upwards, within the head."""
    angles = _measure_angles(poses, _get_orientation(poses, "head"), gaze.targets)
    return _limit_softly(np.column_stack(angles), MAX_EYE_ANGLE) * gaze.weights[:, None]


def _rotate_chain(poses: Poses, chain: list[int], joints: set[int], rotation: Array) -> None:
    """Spreads `rotation` along `chain`. The rest of `joints` follow its last joint."""
    for index, joint in enumerate(chain[:-1]):
        fractions = np.full(len(rotation), (index + 1) / len(chain))
        rotate_joints(poses, [joint], quat.slerp(quat.IDENTITY, rotation, fractions))
    ancestors = set(poses.body.skeleton.get_root_path(chain[-1])[:-1])
    rotate_joints(poses, joints - ancestors, rotation)


def compute_eye_rotations(head: Array, eyes: Array, gaze: Gaze) -> Array:
    """(frames, 4): the world rotation, from straight ahead, of an eye at `eyes` in `head`."""
    forward = quat.rotate(head, Z)
    arcs = quat.to_rotation_vector(quat.find_shortest_arc(forward, gaze.targets - eyes))
    angles = quat.norm(arcs) + 1e-9
    return quat.from_rotation_vector(
        arcs * (gaze.weights * _limit_softly(angles, MAX_EYE_ANGLE) / angles)[:, None]
    )
