"""A skeleton with anatomical roles assigned to its joints, and measurements of its rest pose."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from . import quaternions as quat
from .quaternions import X, Y, Z
from .skeleton import Skeleton

# Role names and their order are stored in .blend files and model files.
SIDES = ("left", "right")
TORSO = ("hips", "spine", "chest", "neck", "head")
ARM = ("shoulder", "upper_arm", "forearm", "hand")
LEG = ("thigh", "shin", "foot", "toe")
FINGERS = ("thumb", "index", "middle", "ring", "little")
PHALANX_NUMBERS = (1, 2, 3)
BODY_ROLES = (*TORSO, *(f"{side}_{part}" for side in SIDES for part in (*ARM, *LEG)))
FINGER_ROLES = tuple(
    f"{side}_{finger}_{number}"
    for side in SIDES
    for finger in FINGERS
    for number in PHALANX_NUMBERS
)
ROLES = (*BODY_ROLES, *FINGER_ROLES)
# The three joints of each two-bone limb.
ARM_CHAIN = ("upper_arm", "forearm", "hand")
LEG_CHAIN = ("thigh", "shin", "foot")
LIMBS = [
    tuple(f"{side}_{part}" for part in parts) for side in SIDES for parts in (ARM_CHAIN, LEG_CHAIN)
]
REQUIRED_ROLES = ("hips", *(f"{side}_{part}" for side in SIDES for part in ARM_CHAIN + LEG_CHAIN))

# Metres from hip to ankle. Thresholds and metrics in metres refer to a body of this size.
STANDARD_LEG_LENGTH = 0.85
SOLE_THICKNESS_METRES = 0.02  # from the floor to the ball of the foot
MAX_SOLE_THICKNESS_METRES = 0.15
DEFAULT_BALL_OFFSET_METRES = (0, -0.06, 0.13)  # from the ankle, for a foot with no usable tip
MIN_FOOT_LENGTH_METRES = 0.03  # a shorter foot has no reliable direction

UP_AXIS_SNAP_COSINE = 0.9
MIN_HINGE_BEND_SINE = 0.5  # a rest pose that bends a limb this much defines its hinge axis
T_POSE_THUMB_DROP = 0.4  # downward component of the thumb, relative to its forward component


def mirror_role(role: str) -> str:
    """Return the same role on the opposite side. A role with no side is returned unchanged."""
    side, _, part = role.partition("_")
    if side not in SIDES:
        return role
    return f"right_{part}" if side == "left" else f"left_{part}"


@dataclass(frozen=True, eq=False)
class Humanoid:
    """A skeleton and its role assignment. Vectors are (3,), in the skeleton's rest pose."""

    skeleton: Skeleton
    joints: dict[str, int]  # joint index by role

    def get_rest_position(self, role: str) -> Array:
        """Return the rest position of the joint with this role."""
        return self.skeleton.rest_positions[self.joints[role]]

    def get_rest_offset(self, start: str, end: str) -> Array:
        """Return the rest vector from role `start` to role `end`."""
        return self.get_rest_position(end) - self.get_rest_position(start)

    def get_midpoint(self, part: str) -> Array:
        """Return the midpoint of the left and right `part`, such as "thigh"."""
        left, right = (self.get_rest_position(f"{side}_{part}") for side in SIDES)
        return (left + right) / 2

    @cached_property
    def size(self) -> float:
        """The mean leg length divided by `STANDARD_LEG_LENGTH`."""
        bones = []
        for side in SIDES:
            bones.append(self.get_rest_offset(f"{side}_thigh", f"{side}_shin"))
            bones.append(self.get_rest_offset(f"{side}_shin", f"{side}_foot"))
        return float(quat.norm(np.array(bones)).sum() / 2 / STANDARD_LEG_LENGTH)

    @cached_property
    def facing(self) -> Array:
        """The rotation (4,) from Y up and facing +Z to the orientation of the rest pose."""
        torso_up = quat.normalize(self.get_midpoint("upper_arm") - self.get_midpoint("thigh"))
        legs_up = quat.normalize(self.get_midpoint("thigh") - self.get_midpoint("foot"))
        up = quat.normalize(torso_up + legs_up)
        # A natural stance leans slightly, while the floor is normal to a coordinate axis.
        axis = np.abs(up).argmax()
        if abs(up[axis]) > UP_AXIS_SNAP_COSINE:
            up = np.eye(3)[axis] * np.sign(up[axis])
        left = self.get_rest_offset("right_thigh", "left_thigh")
        left = left + self.get_rest_offset("right_upper_arm", "left_upper_arm")
        return quat.from_axes(left - up * (left @ up), up)

    @cached_property
    def up(self) -> Array:
        """The unit up vector of the rest pose."""
        return quat.rotate(self.facing, Y)

    @cached_property
    def floor(self) -> Array:
        """The point on the floor under the pelvis."""
        pelvis = self.get_midpoint("thigh")
        pelvis_height = (pelvis - self.get_midpoint("foot")) @ self.up + self.ankle_height
        return pelvis - self.up * pelvis_height

    @cached_property
    def ankle_height(self) -> float:
        """The height of the ankles above the soles, in the skeleton's units."""
        height_over_origin = float(self.get_midpoint("foot") @ self.up)
        height_over_ball = -float(self.get_ball_offset("left") @ self.up)
        # Most rigs stand on their origin. A BVH skeleton has its hips there instead.
        minimum = max(height_over_ball - SOLE_THICKNESS_METRES * self.size, 0)
        maximum = height_over_ball + MAX_SOLE_THICKNESS_METRES * self.size
        if minimum < height_over_origin < maximum:
            return height_over_origin
        return max(height_over_ball, 0) + SOLE_THICKNESS_METRES * self.size

    def get_ball_offset(self, side: str) -> Array:
        """Return the rest vector from the ankle to the ball of the foot."""
        if f"{side}_toe" in self.joints:
            return self.get_rest_offset(f"{side}_foot", f"{side}_toe")
        tip = self.skeleton.tips[self.joints[f"{side}_foot"]]
        left, up, forward = quat.rotate(quat.invert(self.facing), tip) / self.size
        tip_is_plausible = up <= 0 and 0.05 < forward < 0.3 and abs(left) < forward / 2
        if tip_is_plausible:
            return tip
        return quat.rotate(self.facing, np.array(DEFAULT_BALL_OFFSET_METRES) * self.size)

    def list_subtree(self, role: str) -> set[int]:
        """Return the joint with this role, and its descendants."""
        joints = [self.joints[role]]
        for joint in joints:  # `joints` is also the queue of the traversal
            joints += self.skeleton.children[joint]
        return set(joints)

    def get_chain(self, first: str, last: str) -> list[int]:
        """Return the joints from role `first` down to role `last`, inclusive.

        If a role is absent, or `first` is not an ancestor, only the roles present are returned.
        """
        ends = [self.joints[role] for role in (first, last) if role in self.joints]
        if not ends:
            return []
        path = self.skeleton.get_root_path(ends[-1])
        return path[path.index(ends[0]) :] if ends[0] in path else ends

    @cached_property
    def t_pose(self) -> dict[str, Array]:
        """The world rotation (4,) of each role from rest to a T-pose: facing +Z, palms down."""
        to_upright = quat.invert(self.facing)
        rotations = dict.fromkeys(self.joints, to_upright)
        for side, outward in zip(SIDES, (X, -X), strict=True):
            arm = [f"{side}_{part}" for part in ARM_CHAIN]
            leg = [f"{side}_{part}" for part in LEG_CHAIN]
            rotations |= self._straighten_limb(arm, direction=outward, bend_direction=Z)
            rotations |= self._straighten_limb(leg, direction=-Y, bend_direction=-Z)
            rotations |= self._flatten_hand(side, rotations[f"{side}_forearm"], outward)
            left, _, forward = quat.rotate(to_upright, self.get_ball_offset(side))
            has_direction = forward > MIN_FOOT_LENGTH_METRES * self.size
            toe_out_angle = np.arctan2(left, forward) if has_direction else 0.0
            foot_rotation = quat.multiply(quat.from_axis_angle(Y, -toe_out_angle), to_upright)
            rotations[f"{side}_foot"] = rotations[f"{side}_toe"] = foot_rotation
        return rotations

    def _straighten_limb(
        self, limb: list[str], direction: Array, bend_direction: Array
    ) -> dict[str, Array]:
        """Return the rotations that align both bones of `limb` with `direction`."""
        top, middle, end = limb
        upper_bone, lower_bone = (
            self.get_rest_offset(top, middle),
            self.get_rest_offset(middle, end),
        )
        rotation = _aim_bone(quat.invert(self.facing), upper_bone, direction)
        bend = quat.rotate(rotation, quat.normalize(lower_bone))
        bend = bend - direction * (bend @ direction)
        if quat.norm(bend) > MIN_HINGE_BEND_SINE and bend @ bend_direction > -0.1:
            rotation = quat.multiply(quat.find_shortest_arc(bend, bend_direction), rotation)
        return {top: rotation, middle: _aim_bone(rotation, lower_bone, direction)}

    def _flatten_hand(self, side: str, forearm_rotation: Array, outward: Array) -> dict[str, Array]:
        """Return the rotations that turn the palm down and straighten the fingers."""
        hand, hand_rotation = f"{side}_hand", forearm_rotation
        knuckle_roles = [f"{side}_{finger}_1" for finger in FINGERS if finger != "thumb"]
        knuckles = [self.get_rest_position(role) for role in knuckle_roles if role in self.joints]
        if len(knuckles) >= 2:
            palm = np.mean(knuckles, axis=0) - self.get_rest_position(hand)
            hand_rotation = _aim_bone(hand_rotation, palm, outward)
            knuckle_axis = quat.rotate(hand_rotation, knuckles[0] - knuckles[-1])
            roll = quat.find_shortest_arc(knuckle_axis * [0, 1, 1], Z)
            hand_rotation = quat.multiply(roll, hand_rotation)
        rotations = {hand: hand_rotation}
        for finger in FINGERS:
            roles = [f"{side}_{finger}_{number}" for number in PHALANX_NUMBERS]
            roles = [role for role in roles if role in self.joints]
            direction = outward
            if finger == "thumb":
                direction = quat.normalize(outward + Z - T_POSE_THUMB_DROP * Y)
            rotation = hand_rotation
            for role, next_role in zip(roles, [*roles[1:], None], strict=False):
                if next_role:
                    rotation = _aim_bone(rotation, self.get_rest_offset(role, next_role), direction)
                rotations[role] = rotation
        return rotations


def _aim_bone(rotation: Array, rest_vector: Array, direction: Array) -> Array:
    """Return `rotation`, followed by the shortest arc that aims the bone along `direction`."""
    swing = quat.find_shortest_arc(quat.rotate(rotation, rest_vector), direction)
    return quat.multiply(swing, rotation)
