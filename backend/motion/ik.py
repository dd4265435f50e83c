"""Analytic two-bone inverse kinematics."""

import numpy as np

from ..arrays import Array
from . import filters
from . import quaternions as quat
from .poses import Poses

# Soft IK: near full extension a millimetre rotates the middle joint by degrees. Beyond this
# fraction of the limb's length, only `SOFT_LIMIT_GAIN` of the remaining length is used.
SOFT_LIMIT_FRACTION = 0.99
SOFT_LIMIT_GAIN = 0.7
HINGE_BIAS = 0.3  # weight of the anatomical hinge axis against the current bend plane
MIN_BEND_COSINE = -0.98  # limits flexion to 169 degrees
HYPEREXTENSION_RELEASE_FRACTION = 0.01  # of the limb's length


def solve_two_bone_ik(
    poses: Poses, limb: tuple[str, str, str], target: Array, hinge: Array
) -> None:
    """Rotate the two bones of `limb` in place so that its end reaches `target`.

    Args:
        limb: The roles of the top, middle and end joints. The end keeps its world rotation.
        target: (frames, 3), relative to the top joint.
        hinge: (3,), the axis about which the middle joint flexes in the T-pose.
    """
    top, middle, end = limb
    upper, lower = poses.get_bone_vector(top, middle), poses.get_bone_vector(middle, end)
    upper_length, lower_length = quat.norm(upper), quat.norm(lower)
    limb_length = upper_length + lower_length
    current_distance = quat.norm(upper + lower)
    distance = _apply_soft_limit(quat.norm(target), current_distance, limb_length)

    # A bent limb flexes in its current plane, and a straight one about its hinge.
    rest_hinge = quat.rotate(quat.invert(poses.body.t_pose[top]), hinge)
    world_hinge = quat.rotate(poses.get_rotation(top), rest_hinge)
    axis = np.cross(upper, lower) / (upper_length * lower_length)[:, None]
    hinge_weight = HINGE_BIAS - np.minimum(quat.dot(axis, world_hinge), 0)
    axis = quat.normalize(axis + world_hinge * hinge_weight[:, None])

    # The law of cosines, applied to the bones' components in the plane normal to `axis`.
    upper_axial, lower_axial = quat.dot(upper, axis), quat.dot(lower, axis)
    upper_planar = upper - axis * upper_axial[:, None]
    lower_planar = lower - axis * lower_axial[:, None]
    planar_dot = (distance**2 - upper_length**2 - lower_length**2) / 2 - upper_axial * lower_axial
    cosine = planar_dot / (quat.norm(upper_planar) * quat.norm(lower_planar))
    current_angle = np.arctan2(
        quat.dot(np.cross(upper_planar, lower_planar), axis), quat.dot(upper_planar, lower_planar)
    )
    # A hyperextended joint stays hyperextended unless the limb has to shorten.
    release_distance = HYPEREXTENSION_RELEASE_FRACTION * float(limb_length[0])
    release = filters.smoothstep(current_distance - distance, 0, release_distance)
    bend_sign = np.where(current_angle < 0, 2 * release - 1, 1)
    target_angle = bend_sign * np.arccos(np.clip(cosine, MIN_BEND_COSINE, 1))

    flexion = quat.from_axis_angle(axis, target_angle - current_angle)
    swing = quat.find_shortest_arc(upper + quat.rotate(flexion, lower), target)
    poses.apply_rotation(top, swing)
    poses.apply_rotation(middle, quat.multiply(swing, flexion))


def _apply_soft_limit(distance: Array, current_distance: Array, limb_length: Array) -> Array:
    """Compress the part of `distance` beyond both the soft limit and `current_distance`."""
    soft_limit = np.maximum(current_distance, SOFT_LIMIT_FRACTION * limb_length)
    remaining = np.maximum(limb_length - soft_limit, 1e-9)
    excess = np.maximum(distance - soft_limit, 0)
    compressed_excess = SOFT_LIMIT_GAIN * remaining * np.tanh(excess / remaining)
    return np.minimum(distance, soft_limit) + compressed_excess
