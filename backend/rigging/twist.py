"""The roll of limb bones about their own axes: twist distribution and hinge joints."""

import numpy as np

from ..arrays import Array
from ..motion import filters
from ..motion import quaternions as quat
from ..motion.bone_names import NON_BODY_LABELS, classify_bone_name
from ..motion.humanoid import ARM_CHAIN, LEG_CHAIN, SIDES, Humanoid
from ..motion.poses import Poses
from ..motion.quaternions import X, Y
from .anatomy import Anatomy

# An unnamed twist bone lies near the axis of its segment. Both are fractions of its length.
MAX_TWIST_BONE_OFFSET = 0.03
MIN_TWIST_BONE_FRACTION, MAX_TWIST_BONE_FRACTION = 0.2, 0.9
TWIST_FADE_RADIANS = 2.0  # a larger twist fades to zero at pi, where its sign can flip
COUNTER_TWIST_FRACTION = 0.7  # of the shoulder's or hip's twist, cancelled at the top of the limb

REST_HINGE_BIAS = 0.02  # selects the sign of the hinge axis where the rest limb is straight
# The bend plane of a nearly straight limb is noise, so the upper bone's own axis is blended in:
# not at all at the first sine of the bend, and with `STRAIGHT_LIMB_WEIGHT` at the second.
STRAIGHT_LIMB_SINES = (0.45, 0.1)
STRAIGHT_LIMB_WEIGHT = 0.25


def find_twist_bones(anatomy: Anatomy, start: str, end: str) -> dict[int, float]:
    """Return the unconstrained twist joints between roles `start` and `end`.

    Each joint index maps to its position along the segment, from 0 to 1.
    """
    body, skeleton = anatomy.body, anatomy.body.skeleton
    segment = body.get_rest_offset(start, end)
    fractions = {}
    stack = list(skeleton.children[body.joints[start]])
    while stack:
        joint = stack.pop()
        if joint in body.joints.values():
            continue
        stack += skeleton.children[joint]
        bone = anatomy.rig.bones[anatomy.bones[joint]]
        labels = classify_bone_name(bone.name)
        offset = skeleton.rest_positions[joint] - body.get_rest_position(start)
        fraction = float(offset @ segment / (segment @ segment))
        lies_on_segment = (
            quat.norm(offset - fraction * segment) / quat.norm(segment) < MAX_TWIST_BONE_OFFSET
            and MIN_TWIST_BONE_FRACTION < fraction < MAX_TWIST_BONE_FRACTION
        )
        is_twist_bone = "twist" in labels or (lies_on_segment and not labels & NON_BODY_LABELS)
        if is_twist_bone and bone.deforms and not bone.constraints:
            fractions[joint] = min(max(fraction, 0.0), 1.0)
    return fractions


def distribute_twist(poses: Poses, anatomy: Anatomy) -> None:
    """Spread the twist of wrists, ankles, shoulders and hips over the twist bones, in place.

    A forearm with no twist bones takes half of the wrist's twist itself.
    """
    body = poses.body
    chest = "chest" if "chest" in body.joints else "hips"
    for side, outward in zip(SIDES, (X, -X), strict=True):
        upper_arm, forearm, hand = (f"{side}_{part}" for part in ARM_CHAIN)
        thigh, shin, foot = (f"{side}_{part}" for part in LEG_CHAIN)

        elbow_twist = _compute_twist(poses, upper_arm, forearm, outward)
        total_twist = elbow_twist + _compute_twist(poses, forearm, hand, outward)
        forearm_twist_bones = find_twist_bones(anatomy, forearm, hand)
        for joint, fraction in forearm_twist_bones.items():
            angle = fraction * total_twist - elbow_twist
            poses.rotations[joint] = _roll_segment(poses, forearm, hand, angle)
        angle = -elbow_twist if forearm_twist_bones else total_twist / 2 - elbow_twist
        poses.rotations[body.joints[forearm]] = _roll_segment(poses, forearm, hand, angle)

        for joint, fraction in find_twist_bones(anatomy, shin, foot).items():
            angle = fraction * _compute_twist(poses, shin, foot, -Y)
            poses.rotations[joint] = _roll_segment(poses, shin, foot, angle)

        upper_segments = (chest, upper_arm, forearm, outward), ("hips", thigh, shin, -Y)
        for parent, start, end, axis in upper_segments:
            for joint, fraction in find_twist_bones(anatomy, start, end).items():
                twist = _compute_twist(poses, parent, start, axis)
                angle = -COUNTER_TWIST_FRACTION * (1 - fraction) * twist
                poses.rotations[joint] = _roll_segment(poses, start, end, angle)


def _compute_twist(poses: Poses, parent: str, child: str, axis: Array) -> Array:
    """Return the twist (frames,) of `child` relative to `parent` about a T-pose `axis`."""
    relative_rotation = quat.multiply(
        quat.invert(poses.get_t_pose_rotation(parent)), poses.get_t_pose_rotation(child)
    )
    angle = quat.compute_twist_angle(relative_rotation, axis)
    return angle * filters.smoothstep(np.abs(angle), np.pi, TWIST_FADE_RADIANS)


def _roll_segment(poses: Poses, start: str, end: str, radians: Array) -> Array:
    """Return the rotation of role `start`, rolled about its axis toward role `end`."""
    axis = quat.normalize(poses.body.get_rest_offset(start, end))
    return quat.multiply(poses.get_rotation(start), quat.from_axis_angle(axis, radians))


def get_hinge_axis(body: Humanoid, top: str) -> Array:
    """Return the rest axis (3,) about which the elbow or knee below role `top` flexes."""
    if top.endswith("thigh"):
        t_pose_axis = X
    elif top.startswith("left"):
        t_pose_axis = -Y
    else:
        t_pose_axis = Y
    return quat.rotate(quat.invert(body.t_pose[top]), t_pose_axis)


def constrain_to_hinge(poses: Poses, limb: tuple[str, ...], hinge: Array) -> None:
    """Pose `limb`, in place, as IK does when its middle joint rotates only about `hinge`.

    `hinge` is a unit vector (3,) in the rest pose. The end of the limb does not move.
    """
    body = poses.body
    top, middle, end = limb
    rest_upper, rest_lower = body.get_rest_offset(top, middle), body.get_rest_offset(middle, end)
    rest_normal = np.cross(quat.normalize(rest_upper), quat.normalize(rest_lower))
    hinge = hinge * np.sign(hinge @ (rest_normal + REST_HINGE_BIAS * get_hinge_axis(body, top)))

    upper, lower = poses.get_bone_vector(top, middle), poses.get_bone_vector(middle, end)
    direction = quat.normalize(upper + lower)
    normal = np.cross(quat.normalize(upper), quat.normalize(lower))
    posed_hinge = quat.rotate(poses.get_rotation(top), hinge)
    straightness = filters.smoothstep(quat.norm(normal), *STRAIGHT_LIMB_SINES)
    # The second term reflects the normal of a hyperextended limb.
    weight = STRAIGHT_LIMB_WEIGHT * straightness - 2 * np.minimum(quat.dot(normal, posed_hinge), 0)
    normal = normal + posed_hinge * weight[:, None]
    normal = quat.normalize(normal - direction * quat.dot(normal, direction)[:, None])

    upper_axial = direction * quat.dot(upper, direction)[:, None]
    new_upper = upper_axial + np.cross(direction, normal) * quat.norm(upper - upper_axial)[:, None]
    new_lower = upper + lower - new_upper
    for role, bone, rest_bone in ((top, new_upper, rest_upper), (middle, new_lower, rest_lower)):
        poses.rotations[body.joints[role]] = quat.multiply(
            quat.from_axes(bone, normal), quat.invert(quat.from_axes(rest_bone, hinge))
        )
