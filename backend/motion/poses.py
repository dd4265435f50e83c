"""World-space motion of a humanoid: the representation for retargeting and post-processing."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from . import quaternions as quat
from .humanoid import SIDES, Humanoid, mirror_role
from .skeleton import Motion


@dataclass(eq=False)
class Poses:
    """A sequence of poses, Y up, over a floor at y = 0."""

    body: Humanoid
    fps: float
    rotations: dict[int, Array]  # by driven joint: world rotation from rest, (frames, 4)
    pelvis: Array  # (frames, 3), the midpoint of the hip joints

    @classmethod
    def from_motion(cls, motion: Motion, body: Humanoid) -> "Poses":
        """Apply forward kinematics to `motion`, whose skeleton has the joints of `body`."""
        rotations, positions = motion.world_transforms
        pelvis = positions[:, [body.joints[f"{side}_thigh"] for side in SIDES]].mean(1)
        return cls(body, motion.fps, dict(enumerate(rotations.swapaxes(0, 1))), pelvis)

    def select_frames(self, frames: slice | Array) -> "Poses":
        """Return the poses at `frames`. A slice gives views of this object's arrays."""
        rotations = {joint: rotation[frames] for joint, rotation in self.rotations.items()}
        return Poses(self.body, self.fps, rotations, self.pelvis[frames])

    def concatenate(self, *others: "Poses") -> "Poses":
        """Return these poses followed by `others`, which have the same body and driven joints."""
        parts = self, *others
        rotations = {
            joint: np.vstack([part.rotations[joint] for part in parts]) for joint in self.rotations
        }
        return Poses(self.body, self.fps, rotations, np.vstack([part.pelvis for part in parts]))

    def get_rotation(self, role: str) -> Array:
        """Return the world rotation of `role` from the rest pose, (frames, 4)."""
        return self.rotations[self.body.joints[role]]

    def apply_rotation(self, role: str, rotation: Array) -> None:
        """Apply a world-space `rotation` to `role` in place. Its children keep their rotations."""
        self.rotations[self.body.joints[role]] = quat.multiply(rotation, self.get_rotation(role))

    def get_t_pose_rotation(self, role: str) -> Array:
        """Return the world rotation of `role` from the T-pose, (frames, 4).

        Unlike `get_rotation`, it is independent of the body's rest pose.
        """
        return quat.multiply(self.get_rotation(role), quat.invert(self.body.t_pose[role]))

    def rotate(self, rotation: Array) -> None:
        """Rotate all frames about the origin, in place."""
        self.rotations = {
            joint: quat.multiply(rotation, joint_rotation)
            for joint, joint_rotation in self.rotations.items()
        }
        self.pelvis = quat.rotate(rotation, self.pelvis)

    def get_all_rotations(self) -> list[Array]:
        """Return (frames, 4) for every joint. An undriven joint follows its parent, or the hips."""
        rotations: list[Array] = []
        for joint, parent in enumerate(self.body.skeleton.parents):
            inherited = rotations[parent] if parent >= 0 else self.get_rotation("hips")
            rotations.append(self.rotations.get(joint, inherited))
        return rotations

    def compute_positions(self) -> list[Array]:
        """Return the world position (frames, 3) of every joint."""
        skeleton, rotations = self.body.skeleton, self.get_all_rotations()
        positions: list[Array] = []
        for joint, parent in enumerate(skeleton.parents):
            if parent < 0:
                positions.append(self.transform_pelvis_point(skeleton.rest_positions[joint]))
            else:
                offset = quat.rotate(rotations[parent], skeleton.offsets[joint])
                positions.append(positions[parent] + offset)
        return positions

    def compute_position(self, role: str) -> Array:
        """Return the world position (frames, 3) of one joint."""
        skeleton = self.body.skeleton
        root, *joints = skeleton.get_root_path(self.body.joints[role])
        position = self.transform_pelvis_point(skeleton.rest_positions[root])
        rotation = self.rotations.get(root, self.get_rotation("hips"))
        for joint in joints:
            position = position + quat.rotate(rotation, skeleton.offsets[joint])
            rotation = self.rotations.get(joint, rotation)
        return position

    def transform_pelvis_point(self, rest_point: Array) -> Array:
        """Return the trajectory (frames, 3) of a rest-pose point that is fixed to the pelvis."""
        offset = rest_point - self.body.get_midpoint("thigh")
        return self.pelvis + quat.rotate(self.get_rotation("hips"), offset)

    def get_bone_vector(self, start: str, end: str) -> Array:
        """Return the vector (frames, 3) from role `start` to the next role in its limb, `end`."""
        return quat.rotate(self.get_rotation(start), self.body.get_rest_offset(start, end))

    def compute_leg_positions(self, side: str) -> Array:
        """Return the positions (4, frames, 3) of the hip, knee, ankle and ball of the foot."""
        thigh, shin, foot = f"{side}_thigh", f"{side}_shin", f"{side}_foot"
        hip = self.transform_pelvis_point(self.body.get_rest_position(thigh))
        bones = [
            self.get_bone_vector(thigh, shin),
            self.get_bone_vector(shin, foot),
            quat.rotate(self.get_rotation(foot), self.body.get_ball_offset(side)),
        ]
        return np.cumsum([hip, *bones], axis=0)

    def mirror(self) -> "Poses":
        """Reflect in the plane x = 0.

        The body must be symmetric, face +Z, and have a role for every joint.
        """
        reflection = np.array([1, 1, -1, -1])
        rotations = {
            joint: self.get_rotation(mirror_role(role)) * reflection
            for role, joint in self.body.joints.items()
        }
        return Poses(self.body, self.fps, rotations, self.pelvis * [-1, 1, 1])

    def to_motion(self) -> Motion:
        """Convert to parent-relative rotations. Undriven joints get the identity."""
        skeleton, frame_count = self.body.skeleton, len(self.pelvis)
        local_rotations = np.tile(quat.IDENTITY, (len(skeleton.names), frame_count, 1))
        nearest_driven = {-1: -1}  # for each joint: itself, its nearest driven ancestor, or -1
        translations = {}
        for joint, parent in enumerate(skeleton.parents):
            ancestor = nearest_driven[parent]
            if joint not in self.rotations:
                nearest_driven[joint] = ancestor
                continue
            nearest_driven[joint] = joint
            if ancestor >= 0:
                to_ancestor = quat.invert(self.rotations[ancestor])
                local_rotations[joint] = quat.multiply(to_ancestor, self.rotations[joint])
            else:
                local_rotations[joint] = self.rotations[joint]
                rest_position = skeleton.rest_positions[joint]
                parent_position = rest_position - skeleton.offsets[joint]
                translations[joint] = self.transform_pelvis_point(rest_position) - parent_position
        return Motion(skeleton, self.fps, local_rotations.swapaxes(0, 1), translations)
