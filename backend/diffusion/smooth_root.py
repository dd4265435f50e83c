"""A pose encoding in which positions can be constrained: a smooth root, with the body about it.

The root is a low-pass filtered point on the ground under the hips. It is encoded as velocities, so
that features do not depend on where a take is. The hips, wrists and ankles are encoded as positions
about the root. Once the root's velocities are given, any world position is a local one that can be
given too. Decoding bends the limbs to the predicted wrists and ankles.
"""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from ..arrays import Array
from ..motion import filters
from ..motion import quaternions as quat
from ..motion.contacts import compute_sole_positions, find_contacts
from ..motion.finger_curls import HAND_SHAPES, has_fingers, measure_curls, set_curls
from ..motion.heading import compute_heading
from ..motion.humanoid import FINGER_ROLES, SIDES, Humanoid, mirror_role
from ..motion.ik import solve_two_bone_ik
from ..motion.poses import Poses
from ..motion.quaternions import X, Y
from .encodings import (
    SLIDE_EPSILON,
    PoseEncoding,
    compute_bone_axis_scale,
    decode_bone_axes,
    encode_bone_axes,
    integrate_root,
    list_bone_axis_gains,
    split_complex,
)

ROOT_SMOOTHING_SECONDS = 0.25
HEADING_SMOOTHING_SECONDS = 0.15
MAX_FLIGHT_SECONDS = 0.8  # a body that is off the floor for longer is on higher ground
JOINT_RADIUS = 0.06  # metres from any joint but the feet's to the skin
MIN_GROUND_HEIGHT = 0.08  # metres; lower ground is noise
CLIMB_DEAD_ZONE = (0.0005, 0.0015)  # metres a frame; integrating less would only add drift

# Each limb's joints, and its hinge axis in the T-pose, in the order of the position channels.
LIMBS = (
    (("left_upper_arm", "left_forearm", "left_hand"), -Y),
    (("right_upper_arm", "right_forearm", "right_hand"), Y),
    (("left_thigh", "left_shin", "left_foot"), X),
    (("right_thigh", "right_shin", "right_foot"), X),
)
POSITION_GROUPS = ("hips_position", *(f"{limb[-1]}_position" for limb, _ in LIMBS))

TRAVEL = slice(0, 2)  # forward and leftward
TURN_RATE = 2
CLIMB = 3
ROOT_VELOCITY = slice(0, 4)
POSITIONS = slice(4, 19)
PELVIS = slice(4, 7)
WRISTS = slice(7, 13)
ANKLES = slice(13, 19)
CONTACTS = slice(19, 21)
CURLS = slice(21, 31)
AXES = slice(31, None)


class RootTrajectory(NamedTuple):
    positions: Array  # (frames, 3), on the ground
    heading: Array  # (frames,) radians


def smooth_trajectory(values: Array, sigma: float) -> Array:
    """A Gaussian filter that continues the slope at each end, so that travel is not shortened."""
    radius = int(3 * sigma + 0.5)
    padding = [(radius, radius)] + [(0, 0)] * (values.ndim - 1)
    padded = np.pad(values, padding, mode="reflect", reflect_type="odd")
    return filters.smooth_gaussian(padded, sigma)[radius : radius + len(values)]


def estimate_ground_height(poses: Poses) -> Array:
    """(frames,) the height of whatever supports the body."""
    joint_heights = np.array(poses.compute_positions())[..., 1].min(0) - JOINT_RADIUS
    lowest = np.minimum(compute_sole_positions(poses)[..., 1].min((1, 2)), joint_heights + 0.06)
    radius = round(MAX_FLIGHT_SECONDS / 2 * poses.fps)
    opened = filters.compute_sliding_max(-filters.compute_sliding_max(-lowest, radius), radius)
    ground = opened * filters.smoothstep(opened, MIN_GROUND_HEIGHT / 2, 1.5 * MIN_GROUND_HEIGHT)
    return smooth_trajectory(ground, ROOT_SMOOTHING_SECONDS * poses.fps)


def estimate_root(poses: Poses) -> RootTrajectory:
    positions = smooth_trajectory(poses.pelvis, ROOT_SMOOTHING_SECONDS * poses.fps)
    positions[:, 1] = estimate_ground_height(poses)
    heading = smooth_trajectory(compute_heading(poses), HEADING_SMOOTHING_SECONDS * poses.fps)
    return RootTrajectory(positions, heading)


class SmoothRootEncoding(PoseEncoding):
    """For a body from `add_fingers`."""

    ROOT = (
        *("travel", "travel", "turn", "ground"),
        *(group for group in POSITION_GROUPS for _ in range(3)),
        *("feet", "feet"),
        *(f"{side}_fingers" for side in SIDES for _ in range(5)),
    )
    JOINT_WIDTH = 6
    SLIDE_LOSS_WEIGHT = 50
    CONTROL_GROUPS = ("travel", "turn", "ground")

    def __init__(self, body: Humanoid) -> None:
        super().__init__(body)
        self._axes = slice(AXES.start, len(self.channel_groups))
        self._mirror_indices, self._mirror_signs = self._build_mirror()

    def get_group(self, role: str) -> str:
        return "" if role in FINGER_ROLES else role

    def encode_root(self, root: RootTrajectory) -> Array:
        """Features in which only the channels of CONTROL_GROUPS are set."""
        velocity = filters.compute_deltas(root.positions)
        features = np.zeros((len(velocity), len(self.channel_groups)))
        features[:, TRAVEL] = split_complex(filters.to_floor(velocity) * np.exp(-1j * root.heading))
        features[:, TURN_RATE] = filters.compute_deltas(root.heading)
        features[:, CLIMB] = velocity[:, 1]
        return features

    def decode_heading(self, features: Array, fps: float) -> Array:
        """It starts at 0, unless the encoding HAS_DIRECTION."""
        return filters.integrate_deltas(features[:, TURN_RATE])

    def decode_root(self, features: Array, fps: float) -> RootTrajectory:
        """The root, starting at the origin."""
        heading, climb = self.decode_heading(features, fps), features[:, CLIMB]
        height = filters.integrate_deltas(
            climb * filters.smoothstep(np.abs(climb), *CLIMB_DEAD_ZONE)
        )
        return RootTrajectory(integrate_root(features[:, TRAVEL], heading, height), heading)

    def encode(self, poses: Poses, root: RootTrajectory | None = None) -> Array:
        """Hands without finger rotations are relaxed. `root` defaults to the poses' estimate."""
        root = root or estimate_root(poses)
        joint_positions = poses.compute_positions()
        points = [poses.pelvis, *(joint_positions[self.body.joints[limb[-1]]] for limb, _ in LIMBS)]
        unturn = quat.from_axis_angle(Y, -root.heading)[:, None]
        local_points = quat.rotate(unturn, np.stack(points, axis=1) - root.positions[:, None])
        frame_count = len(poses.pelvis)
        if has_fingers(poses):
            curls = np.hstack([measure_curls(poses, side) for side in SIDES])
        else:
            curls = np.tile(HAND_SHAPES["relaxed"], (frame_count, 2))
        lowered_pelvis = poses.pelvis - root.positions * Y
        contacts = find_contacts(Poses(poses.body, poses.fps, poses.rotations, lowered_pelvis))
        features = self.encode_root(root)
        features[:, POSITIONS] = local_points.reshape(frame_count, -1)
        features[:, CONTACTS] = contacts.planted
        features[:, CURLS] = curls
        features[:, self._axes] = encode_bone_axes(poses, self.roles, root.heading)
        return features

    def decode(self, features: Array, fps: float) -> Poses:
        features = features.astype(float)
        root = self.decode_root(features, fps)
        turn = quat.from_axis_angle(Y, root.heading)[:, None]
        local_points = features[:, POSITIONS].reshape(len(features), -1, 3)
        pelvis, *limb_ends = (quat.rotate(turn, local_points) + root.positions[:, None]).swapaxes(
            0, 1
        )
        rotations = decode_bone_axes(features[:, self._axes], self.roles, root.heading)
        poses = Poses(self.body, fps, dict(enumerate(rotations)), pelvis)
        joint_positions = poses.compute_positions()
        for (limb, hinge), limb_end in zip(LIMBS, limb_ends, strict=True):
            limb_start = joint_positions[self.body.joints[limb[0]]]
            solve_two_bone_ik(poses, limb, limb_end - limb_start, hinge)
        for side, curls in zip(SIDES, np.split(features[:, CURLS], 2, axis=1), strict=True):
            set_curls(poses, side, curls.clip(-0.15, 1.1))
        poses.rotations = dict(sorted(poses.rotations.items()))
        return poses

    def compute_reference_heading(self, poses: Poses) -> float:
        return float(estimate_root(poses).heading[0])

    def mirror_features(self, features: Array) -> Array:
        return features[..., self._mirror_indices] * self._mirror_signs.astype(features.dtype)

    def scale(self, deviation: Array) -> Array:
        # Fixed scales, in metres or radians: rare climbing must not be amplified to unit variance.
        root_scale = [0.014, 0.008, 0.014, 0.006]
        position_scale = [0.05, 0.09, 0.05] + [0.13] * 6 + [0.08] * 6
        axis_scale = compute_bone_axis_scale(deviation[self._axes])
        axis_scale /= list_bone_axis_gains(self.roles)
        return super().scale(np.r_[root_scale, position_scale, [0.5] * 2, [0.35] * 10, axis_scale])

    def compute_foot_loss(self, predicted: Tensor, target: Tensor) -> Tensor:
        error = _compute_ankle_velocity(predicted) - _compute_ankle_velocity(target)
        slide = (error.square().sum(-1) + SLIDE_EPSILON**2).sqrt()
        return self.SLIDE_LOSS_WEIGHT * (slide * target[:, :-1, CONTACTS].clamp(0, 1)).mean((1, 2))

    def _build_mirror(self) -> tuple[Array, Array]:
        """The source channel and the sign of each channel of a mirror image."""
        groups = np.array(self.groups)[self.channel_groups]
        indices = np.arange(len(groups))
        for group in self.groups:
            indices[groups == group] = np.flatnonzero(groups == mirror_role(group))
        indices[CONTACTS] = indices[CONTACTS][::-1].copy()
        signs = np.ones(len(groups))
        signs[ROOT_VELOCITY] = 1, -1, -1, 1
        signs[POSITIONS] = np.tile([-1, 1, 1], len(POSITION_GROUPS))
        signs[AXES] = np.tile([1, -1, -1, -1, 1, 1], len(self.roles))
        return indices, signs


def _compute_ankle_velocity(features: Tensor) -> Tensor:
    """(batch, frames - 1, side, 3) world velocity, in the axes of each frame's heading."""
    ankles = features[..., ANKLES].unflatten(-1, (2, 3))
    forward, leftward, turn_rate, climb = features[:, :-1, ROOT_VELOCITY, None].unbind(2)
    x, _, z = ankles[:, 1:].unbind(-1)
    root_velocity = ankles.new_empty(*x.shape, 3)
    root_velocity[..., 0] = leftward + turn_rate * z
    root_velocity[..., 1] = climb
    root_velocity[..., 2] = forward - turn_rate * x
    return ankles.diff(dim=1) + root_velocity
