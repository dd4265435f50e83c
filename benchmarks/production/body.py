"""Measurements of a body's motion: the input of every check. Model-written."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .signals import (
    Array,
    compute_angle,
    compute_norm,
    compute_rate,
    normalize_vectors,
    smooth_values,
)

SIDES = ("left", "right")
LEFT, RIGHT = 0, 1
SIDE_SIGNS = np.array([1.0, -1.0])
FINGERS = ("index", "middle", "ring", "little")
X, Y, Z = np.eye(3)


def rotate_vectors(quaternions: Array, vectors: Array) -> Array:
    axis = quaternions[..., 1:]
    cross = 2 * np.cross(axis, vectors)
    return vectors + quaternions[..., :1] * cross + np.cross(axis, cross)


@dataclass(frozen=True, eq=False)
class Body:
    """A take at 30 fps, in metres, Y up, with the floor at 0 and a 0.85 m leg.

    Paired measurements have the shape (frames, side, ...), left first. Local coordinates are
    (left, up, forward). Angles are in degrees, and a positive yaw is to the left.

    Attributes:
        positions: (frames, 3) world position of each role's bone head.
        rotations: (frames, 4) world wxyz rotation of each role from a T-pose that faces +Z with
            the palms down.
        skip_missing_fingers: Whether finger conditions pass when there are no finger roles. Only
            validation on real clips sets it.
    """

    positions: dict[str, Array]
    rotations: dict[str, Array]
    skip_missing_fingers: bool = False

    def __len__(self) -> int:
        return len(self.positions["hips"])

    def get_pair(self, part: str) -> Array:
        return np.stack([self.positions[f"{side}_{part}"] for side in SIDES], axis=1)

    def compute_bone_direction(self, part: str) -> Array:
        """World direction of an arm or finger bone, which points outward in the T-pose."""
        rotations = np.stack([self.rotations[f"{side}_{part}"] for side in SIDES], axis=1)
        return rotate_vectors(rotations, SIDE_SIGNS[:, None] * X)

    def convert_to_heading_frame(self, vectors: Array) -> Array:
        yaw = np.radians(self.heading).reshape(-1, *[1] * (vectors.ndim - 2))
        x, y, z = np.moveaxis(vectors, -1, 0)
        return np.stack(
            [x * np.cos(yaw) - z * np.sin(yaw), y, x * np.sin(yaw) + z * np.cos(yaw)], axis=-1
        )

    @cached_property
    def pelvis(self) -> Array:
        """The midpoint of the hip joints: about 0.9 m high when standing."""
        return self.get_pair("thigh").mean(1)

    @cached_property
    def height(self) -> Array:
        return self.pelvis[:, 1]

    @cached_property
    def shoulders(self) -> Array:
        return self.get_pair("upper_arm")

    @cached_property
    def wrists(self) -> Array:
        return self.get_pair("hand")

    @cached_property
    def knees(self) -> Array:
        return self.get_pair("shin")

    @cached_property
    def ankles(self) -> Array:
        return self.get_pair("foot")

    @cached_property
    def sole_heights(self) -> Array:
        return np.minimum(self.ankles[..., 1] - 0.08, self.get_pair("toe")[..., 1] - 0.02)

    @cached_property
    def heading(self) -> Array:
        """Unwrapped yaw of the hips."""
        across = self.positions["left_thigh"] - self.positions["right_thigh"]
        return np.degrees(np.unwrap(np.arctan2(-across[:, 2], across[:, 0])))

    @cached_property
    def velocity(self) -> Array:
        """Of the pelvis in the heading frame, averaged over 0.6 s."""
        return smooth_values(self.convert_to_heading_frame(compute_rate(self.pelvis)), 0.6)

    @cached_property
    def speed(self) -> Array:
        """Horizontal speed of the pelvis, averaged over 0.6 s."""
        return compute_norm(smooth_values(compute_rate(self.pelvis), 0.6)[:, ::2])

    @cached_property
    def torso_axes(self) -> Array:
        """(frames, axis, 3): the left, up and forward axes of the torso."""
        up = normalize_vectors(self.positions["neck"] - self.pelvis)
        forward = normalize_vectors(np.cross(self.shoulders[:, 0] - self.shoulders[:, 1], up))
        return np.stack([np.cross(up, forward), up, forward], axis=1)

    @cached_property
    def tilt(self) -> Array:
        """Of the torso from vertical, in any direction."""
        return compute_angle(self.torso_axes[:, 1], Y)

    @cached_property
    def lean(self) -> Array:
        """Forward pitch of the torso."""
        up = self.convert_to_heading_frame(self.torso_axes[:, 1])
        return np.degrees(np.arctan2(up[:, 2], up[:, 1]))

    @cached_property
    def gaze(self) -> Array:
        return rotate_vectors(self.rotations["head"], Z)

    @cached_property
    def head_pitch(self) -> Array:
        """Positive when looking up."""
        return 90 - compute_angle(self.gaze, Y)

    @cached_property
    def head_yaw(self) -> Array:
        """Relative to the hips."""
        gaze = self.convert_to_heading_frame(self.gaze)
        return np.degrees(np.arctan2(gaze[:, 0], gaze[:, 2]))

    @cached_property
    def arms(self) -> Array:
        """Shoulder-to-wrist vectors in world axes."""
        return self.wrists - self.shoulders

    @cached_property
    def arm_extension(self) -> Array:
        """Shoulder-to-wrist distance as a fraction of the arm's length."""
        elbows = self.get_pair("forearm")
        length = compute_norm(elbows - self.shoulders) + compute_norm(self.wrists - elbows)
        return compute_norm(self.arms) / length

    @cached_property
    def arm_elevation(self) -> Array:
        """-90 for a hanging arm, 0 for a horizontal one."""
        return 90 - compute_angle(self.arms, Y)

    @cached_property
    def local_wrists(self) -> Array:
        """In the torso's axes, from the midpoint of the shoulders."""
        offsets = self.wrists - self.shoulders.mean(1, keepdims=True)
        return np.einsum("fab,fsb->fsa", self.torso_axes, offsets)

    @cached_property
    def wrist_speed(self) -> Array:
        """Relative to the pelvis."""
        return compute_norm(compute_rate(self.wrists - self.pelvis[:, None]))

    @cached_property
    def palms(self) -> Array:
        return self.wrists + 0.07 * self.compute_bone_direction("hand")

    @cached_property
    def palm_normals(self) -> Array:
        rotations = np.stack([self.rotations[f"{side}_hand"] for side in SIDES], axis=1)
        return rotate_vectors(rotations, -Y)

    @cached_property
    def palm_gap(self) -> Array:
        return compute_norm(self.palms[:, 0] - self.palms[:, 1])

    @cached_property
    def head_palms(self) -> Array:
        """The palms as (outward, up, forward) in the head's axes, from the skull's centre."""
        inverse = self.rotations["head"][:, None] * [1, -1, -1, -1]
        local = rotate_vectors(inverse, self.palms - self.positions["head"][:, None])
        local = local - [0, 0.07, 0.02]
        local[..., 0] *= SIDE_SIGNS
        return local

    @cached_property
    def local_ankles(self) -> Array:
        """In the heading frame, from the pelvis."""
        return self.convert_to_heading_frame(self.ankles - self.pelvis[:, None])

    @cached_property
    def knee_flexion(self) -> Array:
        return compute_angle(self.knees - self.get_pair("thigh"), self.ankles - self.knees)

    @cached_property
    def has_fingers(self) -> bool:
        roles = (f"{s}_{finger}_{n}" for s in SIDES for finger in FINGERS for n in (1, 2, 3))
        return all(role in self.rotations for role in roles)

    @cached_property
    def finger_curl(self) -> Array:
        """(frames, side, finger): total flexion of the three joints, index finger first."""
        curls = []
        for finger in FINGERS:
            parts = ["hand", *(f"{finger}_{n}" for n in (1, 2, 3))]
            directions = np.array([self.compute_bone_direction(part) for part in parts])
            curls.append(compute_angle(directions[:-1], directions[1:]).sum(0))
        return np.stack(curls, axis=-1)

    @cached_property
    def is_clenched(self) -> Array:
        """(frames, side) mask for conditions that forbid a fist. False without fingers."""
        return self.detect_hand_shape("fist") & self.has_fingers

    def detect_hand_shape(self, shape: str) -> Array:
        """(frames, side) mask for the `shape` "fist", "grip" or "point"."""
        if not self.has_fingers:
            return np.full((len(self), 2), self.skip_missing_fingers)
        index, others = self.finger_curl[..., 0], self.finger_curl[..., 1:].mean(-1)
        return {
            "fist": (index > 140) & (others > 160),
            "grip": others > 100,
            "point": (index < 65) & (others > index + 60),
        }[shape]
