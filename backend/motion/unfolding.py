"""Assigns roles to a skeleton that is only known in arbitrary poses, such as crouching or lying."""

import numpy as np

from ..arrays import Array
from . import quaternions as quat
from .humanoid import ARM_CHAIN, LEG_CHAIN, Humanoid
from .limbs import LimbSearch
from .mapping import find_humanoid
from .quaternions import Y
from .skeleton import Motion, Skeleton


def find_humanoid_in_motion(motion: Motion) -> Humanoid:
    """Return the humanoid in the mean pose of `motion`, with its torso and legs straightened.

    The mapper expects a standing body. The limbs are therefore first found by their proportions
    and names alone, and unfolded. Raises `MamboError` if the result is not a humanoid.
    """
    mean_pose = Motion(motion.skeleton, motion.fps, quat.compute_mean(motion.rotations)[None], {})
    world_rotations, _ = mean_pose.world_transforms
    skeleton = motion.mean_skeleton.bake_pose(world_rotations[0])
    search = LimbSearch(skeleton)
    legs = search.find_pair_in_any_pose(LEG_CHAIN)
    arms = search.find_pair_in_any_pose(ARM_CHAIN, excluded=legs) if legs else None
    if legs is None or arms is None:
        return find_humanoid(skeleton)

    hips = skeleton.rest_positions[legs.top_joints]
    torso = skeleton.rest_positions[arms.top_joints].mean(0) - hips.mean(0)
    to_upright = quat.invert(quat.from_axes(hips[0] - hips[1], torso))
    skeleton = skeleton.bake_pose(np.tile(to_upright, (len(skeleton.names), 1)))
    for leg in legs.limbs:
        thigh, shin, foot = leg.joints
        skeleton = _aim_subtree(skeleton, thigh, shin, -Y)
        skeleton = _aim_subtree(skeleton, shin, foot, -Y)
    return find_humanoid(skeleton)


def _aim_subtree(skeleton: Skeleton, joint: int, end: int, direction: Array) -> Skeleton:
    """Rotate `joint` and its descendants so that `end` lies along `direction` from it."""
    bone = skeleton.rest_positions[end] - skeleton.rest_positions[joint]
    in_subtree = [joint in skeleton.get_root_path(other) for other in range(len(skeleton.names))]
    swing = quat.find_shortest_arc(bone, direction)
    return skeleton.bake_pose(np.where(np.array(in_subtree)[:, None], swing, quat.IDENTITY))
