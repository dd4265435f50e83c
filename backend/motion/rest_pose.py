"""Estimates a rest pose for motion whose zero pose is not a body pose.

Some BVH exporters write each offset in its bone's own axes (every bone along X, say), so that zero
rotations give a heap of bones. No frame can replace the rest pose, because the performer may never
stand upright. Instead, each joint gets a "neutral rotation": its world rotation in a T-pose that
is Y up and faces +Z. The evidence, in order of preference:

1. Geometry: the spine and legs are vertical, the arms are horizontal, the hips and shoulders lie
   along X.
2. Motion: knees and elbows flex about known axes, and planted feet are flat on the floor.
3. Convention: if a bone and its parent lie along the same local axis, zero rotation is untwisted.
4. The joint's mean rotation relative to its parent, over all frames.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from . import quaternions as quat
from .humanoid import ARM_CHAIN, LEG_CHAIN, SIDES, STANDARD_LEG_LENGTH, Humanoid
from .poses import Poses
from .quaternions import X, Y, Z
from .skeleton import Motion, Skeleton

# A rest pose is rejected if the motion never comes within these angles of it.
MAX_TORSO_OFFSET_RADIANS = np.radians(100)
MAX_ANKLE_OFFSET_RADIANS = np.radians(50)
MIN_FOOT_FORWARD_COSINE = 0.4

MIN_LANDMARK_DISTANCE = 0.01  # leg lengths; a shorter vector has no reliable direction
SAME_AXIS_COSINE = np.cos(np.radians(3))
MAX_CONVENTIONAL_TWIST_RADIANS = np.radians(60)
# Weight of the current twist estimate against the evidence, whose weight is at most 1.
TWIST_PRIOR_WEIGHT = 0.01

# The slope from the ankle down to the ball of a flat foot.
MIN_FOOT_SLOPE_RADIANS, MAX_FOOT_SLOPE_RADIANS = np.radians([12, 45])
MAX_PLANTED_ANKLE_HEIGHT = 0.02  # above the lowest ankle height, in leg lengths
LOWEST_ANKLE_PERCENTILE = 10
MIN_PLANTED_SHIN_COSINE = 0.7  # with the vertical
MIN_Z_UP_COSINE = 0.8  # between Z and the mean direction of the torso


@dataclass(frozen=True, kw_only=True)
class _Alignment:
    """The constraints on a joint's neutral rotation. Local vectors are in the joint's own axes."""

    local_direction: Array  # of the bone
    direction: Array  # of the bone in the T-pose
    local_axis: Array | None = None  # fixes the twist; its length is its weight
    axis: Array | None = None  # the direction of `local_axis` in the T-pose


def has_valid_rest_pose(poses: Poses) -> bool:
    """Return whether the rest pose and roles of `poses.body` are consistent with the motion."""
    body = poses.body
    leg_fork, arm_fork = (
        body.skeleton.find_common_ancestor(*(body.joints[f"{side}_{part}"] for side in SIDES))
        for part in ("thigh", "upper_arm")
    )
    if arm_fork in body.skeleton.get_root_path(leg_fork)[:-1]:
        return False  # arms and legs are swapped

    def get_min_angle(parent: str, child: str) -> float:
        if parent not in body.joints or child not in body.joints:
            return 0.0
        similarity = np.abs(quat.dot(poses.get_rotation(parent), poses.get_rotation(child)))
        return float(2 * np.arccos(min(similarity.max(), 1)))

    torso_offset = max(get_min_angle("hips", "chest"), get_min_angle("chest", "head"))
    ankle_offset = min(get_min_angle(f"{side}_shin", f"{side}_foot") for side in SIDES)
    # Feet may be pointed throughout a clip, as in flying, so their rest geometry must be wrong too.
    foot_direction = quat.normalize(body.get_ball_offset("left"))
    foot_points_forward = foot_direction @ quat.rotate(body.facing, Z) > MIN_FOOT_FORWARD_COSINE
    has_valid_feet = foot_points_forward or ankle_offset < MAX_ANKLE_OFFSET_RADIANS
    return bool(has_valid_feet and torso_offset < MAX_TORSO_OFFSET_RADIANS)


def rebuild_rest_pose(motion: Motion, body: Humanoid) -> Poses:
    """Return the world-space motion unchanged, on a skeleton whose rest pose is a T-pose.

    Only the roles and the size of `body` are used.
    """
    neutral_rotations = _NeutralPoseEstimator(motion, body).estimate_rotations()
    skeleton = motion.mean_skeleton.bake_pose(neutral_rotations)
    offsets = skeleton.offsets.copy()
    offsets[np.array(skeleton.parents) < 0] -= Humanoid(skeleton, body.joints).get_midpoint("thigh")
    centred_skeleton = Skeleton(skeleton.names, skeleton.parents, offsets, skeleton.tips)
    poses = Poses.from_motion(motion, Humanoid(centred_skeleton, body.joints))
    poses.rotations = {
        joint: quat.multiply(rotation, quat.invert(neutral_rotations[joint]))
        for joint, rotation in poses.rotations.items()
    }
    return poses


class _NeutralPoseEstimator:
    def __init__(self, motion: Motion, body: Humanoid) -> None:
        self.skeleton = motion.skeleton
        self.body = body
        self.rotations, self.positions = motion.world_transforms
        self.leg_length = STANDARD_LEG_LENGTH * body.size
        self.pelvis = self._get_midpoint("thigh")
        self.alignments: dict[int, _Alignment] = {}
        self.reference_frames: dict[int, Array] = {}  # masks that limit a joint's mean rotation

    def estimate_rotations(self) -> Array:
        """Return the neutral rotation of every joint, (joints, 4)."""
        hips = self.body.joints["hips"]
        hips_rotation = self._align_pelvis()
        self._align_spine(hips_rotation)
        for side, outward, elbow_axis in zip(SIDES, (X, -X), (-Y, Y), strict=True):
            self._align_arm(side, outward, elbow_axis)
            self._align_leg(side)
        self._align_feet()

        neutral_rotations = {hips: hips_rotation}
        for joint, parent in enumerate(self.skeleton.parents):
            if joint != hips:
                reference = parent if parent >= 0 else hips
                neutral_rotations[joint] = self._estimate_rotation(
                    joint, reference, neutral_rotations[reference]
                )
        return np.array([neutral_rotations[joint] for joint in range(len(neutral_rotations))])

    def _estimate_rotation(self, joint: int, parent: int, parent_rotation: Array) -> Array:
        frames = self.reference_frames.get(joint, slice(None))
        local_rotation = quat.compute_mean(
            quat.multiply(
                quat.invert(self.rotations[frames, parent]), self.rotations[frames, joint]
            )
        )
        alignment = self.alignments.get(joint)
        if alignment is None:
            return quat.multiply(parent_rotation, local_rotation)
        if parent in self.alignments:
            parent_direction = self.alignments[parent].local_direction
            twist = quat.compute_twist_angle(local_rotation, alignment.local_direction)
            shares_axis = alignment.local_direction @ parent_direction > SAME_AXIS_COSINE
            if shares_axis and abs(twist) < MAX_CONVENTIONAL_TWIST_RADIANS:
                local_rotation = quat.IDENTITY
        return _apply_alignment(quat.multiply(parent_rotation, local_rotation), alignment)

    def _get_positions(self, role: str) -> Array:
        return self.positions[:, self.body.joints[role]]

    def _get_midpoint(self, part: str) -> Array:
        return (self._get_positions(f"left_{part}") + self._get_positions(f"right_{part}")) / 2

    def _get_lateral_axis(self, part: str) -> Array:
        return self._get_positions(f"left_{part}") - self._get_positions(f"right_{part}")

    def _to_local(self, joint: int, vectors: Array) -> Array:
        """Return the mean of the world `vectors` (frames, 3) in the axes of `joint`."""
        return quat.rotate(quat.invert(self.rotations[:, joint]), vectors).mean(0)

    def _get_bone_vectors(self, joint: int, end: int | None = None) -> Array | None:
        """Return the world vectors (frames, 3) to `end`, or else to the only child or the tip."""
        children = self.skeleton.children[joint]
        if end is None and len(children) == 1:
            end = children[0]
        if end is None:
            vectors = quat.rotate(self.rotations[:, joint], self.skeleton.tips[joint])
        else:
            vectors = self.positions[:, end] - self.positions[:, joint]
        has_length = quat.norm(vectors).mean() > MIN_LANDMARK_DISTANCE * self.leg_length
        return vectors if has_length else None

    def _add_alignment(
        self,
        joint: int,
        end: int | None,
        direction: Array,
        world_axes: Array | None = None,
        axis: Array | None = None,
    ) -> None:
        """Aim the bone from `joint` to `end` along `direction`, with `world_axes` along `axis`."""
        vectors = self._get_bone_vectors(joint, end)
        if vectors is not None:
            self.alignments[joint] = _Alignment(
                local_direction=quat.normalize(self._to_local(joint, vectors)),
                direction=direction,
                local_axis=None if world_axes is None else self._to_local(joint, world_axes),
                axis=axis,
            )

    def _align_pelvis(self) -> Array:
        """Return the neutral rotation of the hips.

        The hips joint and the first spine joint each suggest an up axis, and either may lie in
        front of or behind the hip joints. Of the axes between these two, the one nearest to the
        mean direction of the torso is used, so that a constant stoop is not straightened.
        """
        hips = self.body.joints["hips"]
        left = quat.normalize(self._to_local(hips, self._get_lateral_axis("thigh")))
        torso = self._to_local(hips, self._get_midpoint("upper_arm") - self.pelvis)
        torso_rotation = quat.invert(quat.from_axes(left, torso))
        pitches = []
        for joint in [hips, *self.body.get_chain("spine", "chest")[:1]]:
            offset = self._to_local(hips, self.positions[:, joint] - self.pelvis)
            _, up, forward = quat.rotate(torso_rotation, offset)
            if up > MIN_LANDMARK_DISTANCE * self.leg_length:
                pitches.append(np.arctan2(forward, up))
        pitch = np.clip(0, min(pitches, default=0), max(pitches, default=0))
        rotation = quat.multiply(quat.from_axis_angle(X, -pitch), torso_rotation)
        local_up = quat.rotate(quat.invert(rotation), Y)
        self.alignments[hips] = _Alignment(local_direction=local_up, direction=Y)
        return rotation

    def _align_spine(self, hips_rotation: Array) -> None:
        """Straighten the spine so that it ends above the pelvis, under a vertical neck."""
        spine, neck = self.body.get_chain("spine", "chest"), self.body.get_chain("neck", "head")
        chain = spine + neck
        ends: list[int | None] = [*chain[1:], None]
        if spine:
            base = self._to_local(
                self.body.joints["hips"], self.positions[:, spine[0]] - self.pelvis
            )
            forward_offset = quat.rotate(hips_rotation, base)[2]
            path = self.positions[0, spine + neck[:1]]
            length = quat.norm(np.diff(path, axis=0)).sum()
            direction = quat.normalize(length * Y - forward_offset * Z) if length else Y
            for joint, end in zip(spine[:-1], ends, strict=False):
                self._add_alignment(joint, end, direction)
            shoulder_axis = quat.normalize(self._get_lateral_axis("upper_arm"))
            self._add_alignment(spine[-1], ends[len(spine) - 1], direction, shoulder_axis, X)
        for joint, end in zip(neck, ends[len(spine) :], strict=False):
            self._add_alignment(joint, end, Y)

    def _compute_hinge_axes(self, top: int, middle: int, end: int) -> Array:
        """Return the normal of a limb's plane at each frame, weighted by its squared bend sine."""
        upper = quat.normalize(self.positions[:, middle] - self.positions[:, top])
        lower = quat.normalize(self.positions[:, end] - self.positions[:, middle])
        normals = np.cross(upper, lower)
        return normals * quat.norm(normals)[:, None]

    def _align_arm(self, side: str, outward: Array, elbow_axis: Array) -> None:
        upper_arm, forearm, hand = (self.body.joints[f"{side}_{part}"] for part in ARM_CHAIN)
        hinge_axes = self._compute_hinge_axes(upper_arm, forearm, hand)
        self._add_alignment(upper_arm, forearm, outward, hinge_axes, elbow_axis)
        self._add_alignment(forearm, hand, outward)
        self._add_alignment(hand, None, outward)

    def _align_leg(self, side: str) -> None:
        thigh, shin, foot = (self.body.joints[f"{side}_{part}"] for part in LEG_CHAIN)
        hinge_axes = self._compute_hinge_axes(thigh, shin, foot)
        self._add_alignment(thigh, shin, -Y, hinge_axes, X)
        self._add_alignment(shin, foot, -Y, hinge_axes, X)

    def _align_feet(self) -> None:
        """Give both feet the slope that they have when planted, or else their mean slope."""
        torso = quat.normalize(self._get_midpoint("upper_arm") - self.pelvis).mean(0)
        up = Z if torso @ Z > MIN_Z_UP_COSINE else Y
        heights = np.array([self._get_positions(f"{side}_foot") @ up for side in SIDES])
        lowest_height = np.percentile(heights.min(0), LOWEST_ANKLE_PERCENTILE)
        feet, planted_slopes, shin_slopes = [], [], []
        for side, height in zip(SIDES, heights, strict=True):
            foot, toe = self.body.joints[f"{side}_foot"], self.body.joints.get(f"{side}_toe")
            vectors = self._get_bone_vectors(foot, toe)
            if vectors is None:
                continue
            directions = quat.normalize(vectors)
            shin_up = quat.normalize(self._get_positions(f"{side}_shin") - self.positions[:, foot])
            slopes = np.arcsin(np.clip(-directions @ up, -1, 1))
            is_planted = (
                (height < lowest_height + MAX_PLANTED_ANKLE_HEIGHT * self.leg_length)
                & (shin_up @ up > MIN_PLANTED_SHIN_COSINE)
                & (slopes > MIN_FOOT_SLOPE_RADIANS)
                & (slopes < MAX_FOOT_SLOPE_RADIANS)
            )
            planted_slopes += slopes[is_planted].tolist()
            shin_slopes += np.arcsin(np.clip(-quat.dot(directions, shin_up), -1, 1)).tolist()
            feet.append((foot, toe, np.where(is_planted[:, None], np.cross(up, directions), 0)))
            if toe is not None and is_planted.any():
                self.reference_frames[toe] = is_planted
        for foot, toe, lateral_axes in feet:
            slope = np.median(planted_slopes or shin_slopes)
            slope = np.clip(slope, MIN_FOOT_SLOPE_RADIANS, MAX_FOOT_SLOPE_RADIANS)
            self._add_alignment(foot, toe, np.cos(slope) * Z - np.sin(slope) * Y, lateral_axes, X)


def _apply_alignment(rotation: Array, alignment: _Alignment) -> Array:
    """Swing `rotation` to the bone's direction, then twist it to match the secondary axis."""
    direction = alignment.direction
    swing = quat.find_shortest_arc(quat.rotate(rotation, alignment.local_direction), direction)
    rotation = quat.multiply(swing, rotation)
    if alignment.local_axis is None or alignment.axis is None:
        return rotation
    axis = quat.rotate(rotation, alignment.local_axis) + TWIST_PRIOR_WEIGHT * alignment.axis
    twist = np.arctan2(np.cross(axis, alignment.axis) @ direction, axis @ alignment.axis)
    return quat.multiply(quat.from_axis_angle(direction, twist), rotation)
