"""Pose encodings: the (frames, channels) arrays that are denoised. Velocities are per frame."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor

from ..arrays import Array
from ..motion import filters
from ..motion import quaternions as quat
from ..motion.contacts import find_contacts
from ..motion.heading import compute_heading
from ..motion.humanoid import SIDES, Humanoid
from ..motion.poses import Poses
from ..motion.quaternions import X, Y
from ..motion.skeleton import Motion

MIN_SCALE = 1e-4
PATH_SMOOTHING_SECONDS = 0.5
HEADING_DRIFT_SMOOTHING_SECONDS = 0.3
# The foot loss is a smoothed L1 norm, quadratic below these errors in metres.
SLIDE_EPSILON = 0.003
HEIGHT_EPSILON = 0.005
SLIDE_LOSS_WEIGHT = 8
HEIGHT_LOSS_WEIGHT = 2


def split_complex(values: Array) -> Array:
    """(frames, 2) real and imaginary parts."""
    return np.column_stack([values.real, values.imag])


def join_complex(columns: Array) -> Array:
    return columns[:, 0] + 1j * columns[:, 1]


def integrate_root(local_velocity: Array, heading: Array, height: Array) -> Array:
    """(frames, 3) positions, from x = z = 0, for a (frames, 2) forward and leftward velocity."""
    velocity = join_complex(local_velocity) * np.exp(1j * heading)
    return filters.from_floor(filters.integrate_deltas(velocity)) + Y * height[:, None]


def compute_drift_free_heading(turn_rate: Array, direction: Array, fps: float) -> Array:
    """Integrates `turn_rate`, and takes the low frequencies from the (frames, 2) `direction`."""
    sigma = HEADING_DRIFT_SMOOTHING_SECONDS * fps
    heading = filters.integrate_deltas(turn_rate)
    drift = join_complex(direction) * np.exp(-1j * heading)
    drift = np.unwrap(np.angle(filters.smooth_gaussian(drift, sigma)))
    return heading + filters.smooth_gaussian(drift, sigma)


def is_bone_along_x(role: str) -> bool:
    """Whether the bone lies along X in the T-pose, as an arm's do. The others lie along Y."""
    return role.startswith(SIDES) and not role.endswith(("thigh", "shin", "foot", "toe"))


def encode_bone_axes(poses: Poses, roles: list[str], heading: Array) -> Array:
    """(frames, 6 * roles): each bone's X and Y axes, with `heading` removed."""
    rotations = np.stack([poses.get_rotation(role) for role in roles], axis=1)
    rotations = quat.multiply(quat.from_axis_angle(Y, -heading)[:, None], rotations)
    axes = np.concatenate([quat.rotate(rotations, X), quat.rotate(rotations, Y)], axis=-1)
    return axes.reshape(len(heading), -1)


def decode_bone_axes(channels: Array, roles: list[str], heading: Array) -> Array:
    """(roles, frames, 4) world rotations. The axis along each bone is kept exactly."""
    x, y = channels.reshape(len(channels), -1, 2, 3).transpose(2, 1, 0, 3)
    along_x = np.array([is_bone_along_x(role) for role in roles])[:, None, None]
    x = np.where(along_x, x, np.cross(y, np.cross(x, y)))
    return quat.multiply(quat.from_axis_angle(Y, heading), quat.from_axes(x, y))


def list_bone_axis_gains(roles: list[str]) -> list[float]:
    """The normalised amplitude of each axis channel: more where it moves the joints more."""
    gains = []
    for role in roles:
        is_major = role.endswith(("arm", "thigh", "shin")) or role in ("hips", "chest")
        along, across = (1.3, 0.7) if is_major else (0.7, 0.6)
        x_gain, y_gain = (along, across) if is_bone_along_x(role) else (across, along)
        gains += [x_gain] * 3 + [y_gain] * 3
    return gains


def compute_bone_axis_scale(deviation: Array) -> Array:
    """A square root, so that a channel that barely varies is not amplified to unit variance."""
    return 0.55 * np.sqrt(deviation)


def rotate_by_bone_axes(axes: Tensor, vector: Array) -> Tensor:
    """Rotates a constant (3,) `vector` by (..., 6) bone axes, differentiably."""
    x_axis, y_axis = axes.split(3, dim=-1)
    x, y, z = vector.tolist()
    rotated = x * x_axis + y * y_axis
    return rotated + z * torch.cross(x_axis, y_axis, dim=-1) if z else rotated


class PoseEncoding(ABC):
    """For a body in a T-pose whose joints all have roles.

    Channels belong to named groups, and the inpainting mask has one value for each group.
    """

    ROOT: tuple[str, ...]  # the group of each channel that precedes the joints
    JOINT_WIDTH: int  # channels for each joint
    # Where known, these groups bypass the network, whose small errors would accumulate.
    CONTROL_GROUPS: tuple[str, ...] = ()
    HAS_DIRECTION = False  # whether the features hold the heading itself, not only its rate

    def __init__(self, body: Humanoid) -> None:
        self.body = body
        self.roles = sorted(filter(self.get_group, body.joints), key=body.joints.__getitem__)
        channels = list(self.ROOT)
        for role in self.roles:
            channels += [self.get_group(role)] * self.JOINT_WIDTH
        self.groups = list(dict.fromkeys(channels))
        self.channel_groups = [self.groups.index(group) for group in channels]

    @property
    def is_control(self) -> list[bool]:
        """For each channel, whether it is in CONTROL_GROUPS."""
        return [self.groups[group] in self.CONTROL_GROUPS for group in self.channel_groups]

    def get_group(self, role: str) -> str:
        """The group of a joint's channels, or "" if the joint is not encoded."""
        return role

    @abstractmethod
    def encode(self, poses: Poses) -> Array: ...

    @abstractmethod
    def decode(self, features: Array, fps: float) -> Poses: ...

    def align_to_heading(self, features: Array, heading: float, fps: float) -> Array:
        """Recomputes any world-space channels from the velocities, starting at `heading`."""
        return features

    def rotate_features(self, features: Array, angle: float) -> Array:
        """Rotates any world-space channels about Y."""
        return features

    def compute_reference_heading(self, poses: Poses) -> float:
        """The heading that becomes 0 when `poses` is encoded and decoded."""
        return float(compute_heading(poses)[0])

    def scale(self, deviation: Array) -> Array:
        """The divisor that normalises each channel, given its standard deviation."""
        return np.maximum(deviation, MIN_SCALE)

    def compute_foot_loss(self, predicted: Tensor, target: Tensor) -> Tensor:
        """(batch,) loss on planted feet. Zero for an encoding without contacts."""
        return predicted.new_zeros(len(predicted))


class ExponentialMapEncoding(PoseEncoding):
    """Motorica's: root velocity, turn rate, hip height and parent-relative exponential maps."""

    ROOT = ("travel", "travel", "travel", "height")
    JOINT_WIDTH = 3

    def encode(self, poses: Poses) -> Array:
        heading = compute_heading(poses)
        rotations = poses.to_motion().rotations
        rotations[:, 0] = quat.multiply(quat.from_axis_angle(Y, -heading), rotations[:, 0])
        velocity = filters.compute_deltas(filters.to_floor(poses.pelvis)) * np.exp(-1j * heading)
        return np.column_stack(
            [
                split_complex(velocity),
                filters.compute_deltas(heading),
                poses.pelvis[:, 1],
                quat.to_rotation_vector(rotations).reshape(len(heading), -1),
            ]
        )

    def decode(self, features: Array, fps: float) -> Poses:
        heading = filters.integrate_deltas(features[:, 2])
        rotations = quat.from_rotation_vector(features[:, 4:].reshape(len(features), -1, 3))
        rotations[:, 0] = quat.multiply(quat.from_axis_angle(Y, heading), rotations[:, 0])
        poses = Poses.from_motion(Motion(self.body.skeleton, fps, rotations, {}), self.body)
        poses.pelvis = integrate_root(features[:, :2], heading, features[:, 3])
        return poses


class BoneAxesEncoding(PoseEncoding):
    """Each bone's X and Y axes relative to the heading, so that errors do not add up along a limb.

    The heading appears twice: as a rate, which keeps spins smooth, and as a direction, which does
    not drift. `path` is the smoothed world-space velocity, through which a take is steered.
    """

    ROOT = ("travel",) * 3 + ("height",) + ("heading",) * 2 + ("path",) * 2 + ("feet",) * 2
    ROOT_GAINS = (1.3, 1.3, 1.3, 2.5, 1.3, 1.3, 0.8, 0.8, 0.9, 0.9)
    JOINT_WIDTH = 6
    HAS_DIRECTION = True
    VELOCITY = slice(0, 2)
    TURN_RATE = 2
    HEIGHT = 3
    DIRECTION = slice(4, 6)
    PATH = slice(6, 8)
    CONTACTS = slice(8, 10)

    def encode(self, poses: Poses) -> Array:
        heading = compute_heading(poses)
        velocity = filters.compute_deltas(filters.to_floor(poses.pelvis))
        return np.column_stack(
            [
                split_complex(velocity * np.exp(-1j * heading)),
                filters.compute_deltas(heading),
                poses.pelvis[:, 1],
                split_complex(np.exp(1j * heading)),
                split_complex(
                    filters.smooth_gaussian(velocity, PATH_SMOOTHING_SECONDS * poses.fps)
                ),
                find_contacts(poses).planted,
                encode_bone_axes(poses, self.roles, heading),
            ]
        )

    def decode(self, features: Array, fps: float) -> Poses:
        heading = compute_drift_free_heading(
            features[:, self.TURN_RATE], features[:, self.DIRECTION], fps
        )
        rotations = decode_bone_axes(features[:, len(self.ROOT) :], self.roles, heading)
        pelvis = integrate_root(features[:, self.VELOCITY], heading, features[:, self.HEIGHT])
        return Poses(self.body, fps, dict(enumerate(rotations)), pelvis)

    def align_to_heading(self, features: Array, heading: float, fps: float) -> Array:
        direction = np.exp(1j * (heading + filters.integrate_deltas(features[:, self.TURN_RATE])))
        velocity = join_complex(features[:, self.VELOCITY]) * direction
        features = features.copy()
        features[:, self.DIRECTION] = split_complex(direction)
        features[:, self.PATH] = split_complex(
            filters.smooth_gaussian(velocity, PATH_SMOOTHING_SECONDS * fps)
        )
        return features

    def rotate_features(self, features: Array, angle: float) -> Array:
        features = features.copy()
        for channels in (self.DIRECTION, self.PATH):
            rotated = join_complex(features[:, channels]) * np.exp(1j * angle)
            features[:, channels] = split_complex(rotated)
        return features

    def scale(self, deviation: Array) -> Array:
        root_count = len(self.ROOT)
        scale = np.r_[deviation[:root_count], compute_bone_axis_scale(deviation[root_count:])]
        return super().scale(scale / [*self.ROOT_GAINS, *list_bone_axis_gains(self.roles)])

    def compute_foot_loss(self, predicted: Tensor, target: Tensor) -> Tensor:
        velocity, height = self._compute_foot_motion(predicted)
        target_velocity, target_height = self._compute_foot_motion(target)
        planted = target[:, :-1, self.CONTACTS, None].clamp(0, 1)
        slide = ((velocity - target_velocity).square().sum(-1) + SLIDE_EPSILON**2).sqrt()
        hover = ((height - target_height).square() + HEIGHT_EPSILON**2).sqrt()[:, :-1]
        errors = SLIDE_LOSS_WEIGHT * slide + HEIGHT_LOSS_WEIGHT * hover
        return (errors * planted).mean((1, 2, 3))

    def _compute_foot_motion(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The velocity (batch, frames - 1, side, ankle or ball, 3) and the height of the feet."""
        body = self.body
        points = []
        for side in SIDES:
            thigh, shin, foot = (f"{side}_{part}" for part in ("thigh", "shin", "foot"))
            hip_offset = body.get_rest_position(thigh) - body.get_midpoint("thigh")
            ankle = (
                self._rotate_offset(features, "hips", hip_offset)
                + self._rotate_offset(features, thigh, body.get_rest_offset(thigh, shin))
                + self._rotate_offset(features, shin, body.get_rest_offset(shin, foot))
            )
            points += [
                ankle,
                ankle + self._rotate_offset(features, foot, body.get_ball_offset(side)),
            ]
        x, y, z = torch.stack(points, dim=2).unflatten(2, (2, 2)).unbind(-1)
        forward, leftward, turn_rate, hip_height = features[..., :4, None, None].unbind(2)
        velocity = [
            leftward[:, :-1] + x.diff(dim=1) + turn_rate[:, :-1] * z[:, 1:],
            (y + hip_height).diff(dim=1),
            forward[:, :-1] + z.diff(dim=1) - turn_rate[:, :-1] * x[:, 1:],
        ]
        return torch.stack(velocity, dim=-1), y + hip_height

    def _rotate_offset(self, features: Tensor, role: str, offset: Array) -> Tensor:
        start = len(self.ROOT) + self.JOINT_WIDTH * self.body.joints[role]
        return rotate_by_bone_axes(features[..., start : start + self.JOINT_WIDTH], offset)


ENCODINGS: dict[str, type[PoseEncoding]] = {
    "exponential_maps": ExponentialMapEncoding,
    "bone_axes": BoneAxesEncoding,
}
