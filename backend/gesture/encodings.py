"""Pose encodings for a standing speaker. The root is a position, so it cannot drift."""

import numpy as np

from ..arrays import Array
from ..diffusion.encodings import PoseEncoding
from ..motion import quaternions as quat
from ..motion.heading import compute_heading
from ..motion.humanoid import FINGERS, SIDES
from ..motion.poses import Poses
from ..motion.quaternions import Y
from ..motion.skeleton import Motion

RIGID_ROLE_SUFFIXES = ("_0", "_4", "crown", "arch", "toe", "tip")  # palms, toes and chain ends
# Gains on the normalised channels. A larger gain raises a channel's signal-to-noise ratio, so it
# is learned earlier and more accurately.
ROOT_GAIN = 2.0
ARM_GAIN = 1.8
HAND_GAIN = 1.1
FINGER_GAIN = 0.45
DEFAULT_GAIN = 0.9
BASE_SCALE = 0.6


class StandingEncoding(PoseEncoding):
    """The pelvis position in metres, then each joint's rotation relative to its parent."""

    ROOT = ("hips",) * 3

    def get_group(self, role: str) -> str:
        """Fingers are masked together with their hand."""
        side, _, part = role.partition("_")
        return f"{side}_hand" if side in SIDES and part.startswith(FINGERS) else role

    def compute_reference_heading(self, poses: Poses) -> float:
        """The mean heading, in radians."""
        return float(compute_heading(poses).mean())

    def encode(self, poses: Poses) -> Array:
        """(frames, channels), with the mean floor position and the mean heading removed."""
        poses = Poses(self.body, poses.fps, poses.rotations, poses.pelvis)
        poses.rotate(quat.from_axis_angle(Y, -self.compute_reference_heading(poses)))
        poses.pelvis = poses.pelvis - poses.pelvis.mean(0) * [1, 0, 1]
        joints = [self.body.joints[role] for role in self.roles]
        poses.rotations = {
            joint: poses.rotations[joint] for joint in joints if joint in poses.rotations
        }
        values = self._encode_rotations(poses.to_motion().rotations[:, joints])
        return np.hstack([poses.pelvis, values.reshape(len(values), -1)])

    def decode(self, features: Array, fps: float) -> Poses:
        """From (frames, channels). Joints that are not encoded have their rest rotation."""
        frame_count, skeleton = len(features), self.body.skeleton
        joints = [self.body.joints[role] for role in self.roles]
        values = features[:, len(self.ROOT) :].reshape(frame_count, -1, self.JOINT_WIDTH)
        local_rotations = np.tile(quat.IDENTITY, (frame_count, len(skeleton.names), 1))
        local_rotations[:, joints] = self._decode_rotations(values)
        poses = Poses.from_motion(Motion(skeleton, fps, local_rotations, {}), self.body)
        poses.pelvis = features[:, : len(self.ROOT)].astype(float)
        return poses

    def _encode_rotations(self, rotations: Array) -> Array:
        raise NotImplementedError

    def _decode_rotations(self, values: Array) -> Array:
        raise NotImplementedError


class RotationMatrixEncoding(StandingEncoding):
    """As published: a rotation matrix for every joint."""

    JOINT_WIDTH = 9

    def _encode_rotations(self, rotations: Array) -> Array:
        return quat.to_matrix(rotations).swapaxes(-1, -2)

    def _decode_rotations(self, values: Array) -> Array:
        return quat.from_axes(values[..., :3], values[..., 3:6])


class RotationVectorEncoding(StandingEncoding):
    """Exponential maps of the joints that are not rigid. They can be blended linearly."""

    JOINT_WIDTH = 3

    def get_group(self, role: str) -> str:
        return "" if role.endswith(RIGID_ROLE_SUFFIXES) else super().get_group(role)

    def get_channel_indices(self, *roles: str) -> Array:
        """(3 * len(roles),) channel indices: X, Y and Z for each of `roles`."""
        starts = [len(self.ROOT) + self.JOINT_WIDTH * self.roles.index(role) for role in roles]
        return np.add.outer(starts, np.arange(self.JOINT_WIDTH)).ravel()

    def scale(self, deviation: Array) -> Array:
        """(channels,) divisors, from the channels' standard deviations."""
        gains = [ROOT_GAIN] * len(self.ROOT)
        for role in self.roles:
            gains += [self._get_gain(role)] * self.JOINT_WIDTH
        return BASE_SCALE * np.sqrt(deviation + 1e-3) / gains

    def _get_gain(self, role: str) -> float:
        if self.get_group(role) != role:
            return FINGER_GAIN
        if role.endswith("arm"):
            return ARM_GAIN
        if role.endswith("hand"):
            return HAND_GAIN
        return DEFAULT_GAIN

    def _encode_rotations(self, rotations: Array) -> Array:
        return quat.to_rotation_vector(rotations)

    def _decode_rotations(self, values: Array) -> Array:
        return quat.from_rotation_vector(values)


# Model files store these keys.
ENCODINGS: dict[str, type[StandingEncoding]] = {
    "matrices": RotationMatrixEncoding,
    "rotation_vectors": RotationVectorEncoding,
}
