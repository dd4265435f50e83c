"""Converts SMPL joint rotations, or joint positions, to poses. No body model is needed."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Array
from ..motion import quaternions as quat
from ..motion.bodies import BEAT, SMPL
from ..motion.humanoid import LIMBS, SIDES, STANDARD_LEG_LENGTH
from ..motion.poses import Poses
from ..motion.quaternions import Y
from ..rigging.twist import constrain_to_hinge, get_hinge_axis

SMPL_ROLES = (
    *("hips", "left_thigh", "right_thigh", "spine", "left_shin", "right_shin", "middle_spine"),
    *("left_foot", "right_foot", "chest", "left_toe", "right_toe", "neck", "left_shoulder"),
    *("right_shoulder", "head", "left_upper_arm", "right_upper_arm", "left_forearm"),
    *("right_forearm", "left_hand", "right_hand"),
)
SMPL_FINGER_ROLES = tuple(
    f"{side}_{finger}_{segment}"
    for side in SIDES
    for finger in ("index", "middle", "little", "ring", "thumb")
    for segment in (1, 2, 3)
)
# Approximate directions of SMPL's left leg bones at rest. In Mambo's bodies they are vertical.
LEG_REST_DIRECTIONS = {"thigh": (0.1, -1, 0), "shin": (-0.03, -1, -0.1)}
# Interpolation weight of each spine joint's rotation, from the hips' (0) to the chest's (1).
SPINE_WEIGHTS = {"hips": 0, "spine": 0.2, "middle_spine": 0.8, "chest": 1}


def convert_smpl_rotations(
    body_rotations: Array, translations: Array, fps: float, finger_rotations: Array | None = None
) -> Poses:
    """Build poses from parent-relative quaternions.

    Args:
        body_rotations: (frames, joints, 4). The first 22 joints are `SMPL_ROLES`.
        translations: (frames, 3) root translation, in metres.
        finger_rotations: (frames, 30, 4), in the order of `SMPL_FINGER_ROLES`.
    """
    body = SMPL
    local_rotations = dict(zip(SMPL_ROLES, body_rotations.swapaxes(0, 1), strict=False))
    if finger_rotations is not None:
        body = BEAT
        local_rotations.update(zip(SMPL_FINGER_ROLES, finger_rotations.swapaxes(0, 1), strict=True))
    roles = {joint: role for role, joint in body.joints.items()}
    rotations: dict[int, Array] = {}
    for joint, parent in enumerate(body.skeleton.parents):
        rotations[joint] = quat.multiply(
            rotations.get(parent, quat.IDENTITY), local_rotations.get(roles[joint], quat.IDENTITY)
        )
    for side, sign in zip(SIDES, (1, -1), strict=True):
        for part, (x, y, z) in LEG_REST_DIRECTIONS.items():
            joint = body.joints[f"{side}_{part}"]
            rest_correction = quat.find_shortest_arc(-Y, np.array([sign * x, y, z]))
            rotations[joint] = quat.multiply(rotations[joint], rest_correction)
    pelvis = translations + quat.rotate(rotations[0], body.get_midpoint("thigh"))
    return Poses(body, fps, rotations, pelvis)


def convert_joint_positions(positions: Mapping[str, Array], fps: float) -> Poses:
    """Build poses from (frames, 3) positions by role, with Y up, in any unit.

    Positions do not determine a limb's twist, so it is inferred from the plane in which it bends.
    """

    def get_vector(start_role: str, end_role: str) -> Array:
        return positions[end_role] - positions[start_role]

    total_leg_length = sum(
        quat.norm(get_vector(f"{side}_{start}", f"{side}_{end}")).mean()
        for side in SIDES
        for start, end in (("thigh", "shin"), ("shin", "foot"))
    )
    pelvis = (positions["left_thigh"] + positions["right_thigh"]) / 2
    poses = Poses(SMPL, fps, {}, pelvis * (2 * STANDARD_LEG_LENGTH) / total_leg_length)

    shoulder_centre = (positions["left_upper_arm"] + positions["right_upper_arm"]) / 2
    hips_rotation = quat.from_axes(
        get_vector("right_thigh", "left_thigh"), positions["middle_spine"] - pelvis
    )
    chest_rotation = quat.from_axes(
        get_vector("right_upper_arm", "left_upper_arm"), shoulder_centre - positions["middle_spine"]
    )
    for role, weight in SPINE_WEIGHTS.items():
        poses.rotations[SMPL.joints[role]] = quat.slerp(hips_rotation, chest_rotation, weight)

    def aim_bone(parent_rotation: Array, role: str, child_role: str) -> None:
        inherited_direction = quat.rotate(parent_rotation, SMPL.get_rest_offset(role, child_role))
        swing = quat.find_shortest_arc(inherited_direction, get_vector(role, child_role))
        poses.rotations[SMPL.joints[role]] = quat.multiply(swing, parent_rotation)

    aim_bone(chest_rotation, "neck", "head")
    for limb in LIMBS:
        root, middle, end = limb
        is_leg = root.endswith("thigh")
        aim_bone(hips_rotation if is_leg else chest_rotation, root, middle)
        aim_bone(poses.get_rotation(root), middle, end)
        constrain_to_hinge(poses, limb, get_hinge_axis(SMPL, root))
        if is_leg:
            aim_bone(poses.get_rotation(middle), end, end.replace("foot", "toe"))
    return poses


def has_swapped_sides(positions: Mapping[str, Array]) -> bool:
    """Whether the left hip is on the right, given the direction of the feet and Y up."""
    forward = sum(positions[f"{side}_toe"] - positions[f"{side}_foot"] for side in SIDES)
    leftward = positions["left_thigh"] - positions["right_thigh"]
    return bool(quat.dot(np.cross(Y, forward), leftward).mean() < 0)
