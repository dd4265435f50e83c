"""Resolves collisions of the hands with the torso and head, and of the body with the floor."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..motion import filters
from ..motion import quaternions as quat
from ..motion.contacts import BALL, compute_sole_positions
from ..motion.humanoid import SIDES
from ..motion.ik import solve_two_bone_ik
from ..motion.poses import Poses
from ..motion.quaternions import Y, Z

SUPERELLIPSOID_EXPONENT = 2.6  # 2 is an ellipsoid; larger values approach a box
MIN_NORMALIZED_RADIUS = 0.05  # bounds the correction of a point near the centre of a volume
PALM_DISTANCE = 0.35  # from the wrist to the middle of the hand, in forearm lengths
HAND_RADIUS = 0.1  # half the hand's thickness, in forearm lengths
# Coarse to fine: the first passes select the side of a volume on which a hand passes.
PASS_SIGMAS_SECONDS = (0.1, 0.06, 0.04, 0.025)

LIFT_SIGMA_SECONDS = 0.05
FLOOR_CLEARANCE_METRES = {
    "left_shin": 0.04,
    "right_shin": 0.04,
    "hips": 0.08,
    "chest": 0.08,
    "head": 0.08,
}
MIN_TOE_LENGTH_METRES = 0.07
MAX_TOE_LENGTH = 1.2  # multiples of the distance from the ankle to the ball


@dataclass(frozen=True)
class CollisionVolume:
    """A superellipsoid fixed to a joint, in the body's rest axes: X left, Y up, Z forward."""

    joint: int
    centre: Array  # (3,), relative to the joint
    radii: Array  # (3,)


def resolve_hand_collisions(poses: Poses, volumes: list[CollisionVolume]) -> None:
    """Move each hand out of `volumes` and above the floor with arm IK, in place."""
    body, positions = poses.body, poses.compute_positions()
    posed_volumes = [
        (volume, positions[volume.joint], quat.multiply(poses.rotations[volume.joint], body.facing))
        for volume in volumes
    ]
    for side, hinge in zip(SIDES, (-Y, Y), strict=True):
        upper_arm, forearm, hand = f"{side}_upper_arm", f"{side}_forearm", f"{side}_hand"
        shoulder, wrist = positions[body.joints[upper_arm]], positions[body.joints[hand]]
        forearm_length = float(quat.norm(body.get_rest_offset(forearm, hand)))
        hand_radius = HAND_RADIUS * forearm_length
        hand_rotation = poses.get_t_pose_rotation(hand)
        direction = quat.rotate(hand_rotation, np.cross(Z, hinge))
        dorsal_axis = quat.rotate(hand_rotation, Y)

        palm_offset = PALM_DISTANCE * forearm_length * direction
        offset = _compute_wrist_offset(wrist, palm_offset, hand_radius, posed_volumes, poses.fps)
        old_forearm_rotation = poses.get_rotation(forearm)
        if offset.any():
            solve_two_bone_ik(poses, (upper_arm, forearm, hand), wrist + offset - shoulder, hinge)

        # The hand and fingers follow the forearm, then bend back to stay above the floor.
        correction = quat.multiply(poses.get_rotation(forearm), quat.invert(old_forearm_rotation))
        clearance = wrist[:, 1] + offset[:, 1] - 2 * hand_radius
        floor_bend = _compute_floor_bend(
            quat.rotate(correction, direction),
            quat.rotate(correction, dorsal_axis),
            max_drop=clearance / (2 * PALM_DISTANCE * forearm_length),
        )
        correction = quat.multiply(floor_bend, correction)
        for joint, rotation in poses.rotations.items():
            if body.joints[hand] in body.skeleton.get_root_path(joint):
                poses.rotations[joint] = quat.multiply(correction, rotation)


def _compute_wrist_offset(
    wrist: Array,
    palm_offset: Array,
    hand_radius: float,
    posed_volumes: list[tuple[CollisionVolume, Array, Array]],
    fps: float,
) -> Array:
    """Return a smooth offset (frames, 3) that frees the wrist and the palm from all collisions.

    `posed_volumes` holds each volume with its joint's positions and its orientations.
    """
    offset = np.zeros_like(wrist)
    for sigma_seconds in PASS_SIGMAS_SECONDS:
        target = wrist + offset
        for volume, origin, orientation in posed_volumes:
            for probe_offset in (0, palm_offset):
                points = target + probe_offset - origin
                target = target + _compute_exit_vectors(points, volume, orientation, hand_radius)
        target[:, 1] = np.maximum(target[:, 1], 2 * hand_radius)
        offset += filters.smooth_gaussian(target - wrist - offset, sigma_seconds * fps)
    return offset


def _compute_exit_vectors(
    points: Array, volume: CollisionVolume, orientation: Array, margin: float
) -> Array:
    """Return the radial vectors from `points` to the surface of `volume`, or zero outside it."""
    local_points = quat.rotate(quat.invert(orientation), points) - volume.centre
    powers = np.abs(local_points / (volume.radii + margin)) ** SUPERELLIPSOID_EXPONENT
    normalized_radius = powers.sum(1) ** (1 / SUPERELLIPSOID_EXPONENT)
    expansion = np.maximum(1 / np.maximum(normalized_radius, MIN_NORMALIZED_RADIUS) - 1, 0)
    return quat.rotate(orientation, local_points * expansion[:, None])


def _compute_floor_bend(direction: Array, dorsal_axis: Array, max_drop: Array) -> Array:
    """Return the rotation (frames, 4) that keeps the tip of a hand or toe above the floor.

    `direction` (frames, 3) bends toward `dorsal_axis` until its tip is at most `max_drop`
    (frames,) below its base, as a fraction of its length.
    """
    sine = np.maximum(direction[:, 1], -max_drop.clip(0, 1))
    cosine = np.sqrt(1 - np.minimum(sine**2, 1))
    bent_direction = direction + dorsal_axis * (sine - direction[:, 1])[:, None]
    horizontal = quat.normalize(bent_direction * [1, 0, 1])
    return quat.find_shortest_arc(direction, horizontal * cosine[:, None] + Y * sine[:, None])


def lift_above_floor(poses: Poses, clearance_fraction: float = 1.0) -> None:
    """Raise the pelvis, in place, where the knees, torso or head would penetrate the floor."""
    body, positions = poses.body, poses.compute_positions()
    depths = [
        clearance_fraction * clearance * body.size - positions[body.joints[role]][:, 1]
        for role, clearance in FLOOR_CLEARANCE_METRES.items()
        if role in body.joints
    ]
    penetration = np.maximum(np.max(depths, axis=0), 0)
    lift = filters.compute_envelope(penetration, LIFT_SIGMA_SECONDS * poses.fps)
    poses.pelvis = poses.pelvis + Y * lift[:, None]


def bend_toes(poses: Poses) -> None:
    """Bend the toes, in place, so that they do not penetrate the floor when the heel rises."""
    body = poses.body
    ball_heights = compute_sole_positions(poses)[:, :, BALL, 1]
    for side, ball_height in zip(SIDES, ball_heights.T, strict=True):
        role = f"{side}_toe"
        if role not in body.joints:
            continue
        toe = body.joints[role]
        rotation = poses.rotations.setdefault(toe, poses.get_rotation(f"{side}_foot"))
        t_pose_rotation = poses.get_t_pose_rotation(role)
        direction, dorsal_axis = quat.rotate(t_pose_rotation, Z), quat.rotate(t_pose_rotation, Y)
        toe_length = np.clip(
            quat.rotate(body.t_pose[role], body.skeleton.tips[toe])[2],
            MIN_TOE_LENGTH_METRES * body.size,
            MAX_TOE_LENGTH * quat.norm(body.get_ball_offset(side)),
        )
        # A foot that lies on its instep, as in kneeling, keeps its toes straight.
        instep_weight = filters.smoothstep(dorsal_axis[:, 1], 0.1, -0.4)
        max_drop = ball_height / toe_length + instep_weight
        floor_bend = _compute_floor_bend(direction, dorsal_axis, max_drop)
        poses.rotations[toe] = quat.multiply(floor_bend, rotation)
