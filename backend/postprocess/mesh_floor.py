"""Keeps a character's mesh above the floor where its joints alone would not: a big head or boots.

Each function modifies `poses` in place.
"""

from collections.abc import Iterable

import numpy as np

from ..arrays import Array
from ..motion import filters
from ..motion import quaternions as quat
from ..motion.humanoid import SIDES
from ..motion.ik import solve_two_bone_ik
from ..motion.poses import Poses
from ..motion.quaternions import X, Y

# The outermost points of the mesh that each joint carries, as rest offsets from that joint.
Hulls = dict[int, Array]

TOLERANCE_METRES = 0.015  # flesh gives, and a sole is often modelled just under the floor
SMOOTHING_SECONDS = 0.06
TRUNK_SMOOTHING_SECONDS = 0.12
TRUNK_PASS_COUNT = 3
MAX_TRUNK_RADIANS = 0.5  # in each pass
UPRIGHT_TRUNK_METRES = (0.12, 0.04)  # of the head's lean, under which there is no way to straighten


def _measure_depth(poses: Poses, hulls: Hulls, joints: Iterable[int]) -> Array:
    """(frames,) how far the mesh of `joints` is under the floor, or 0."""
    positions, rotations = poses.compute_positions(), poses.get_all_rotations()
    depth = np.zeros(len(poses.pelvis))
    for joint in hulls.keys() & joints:
        heights = positions[joint][:, 1]
        is_near = heights < quat.norm(hulls[joint]).max()
        down = quat.rotate(quat.invert(rotations[joint][is_near]), -Y)
        depth[is_near] = np.maximum(
            depth[is_near], (down @ hulls[joint].T).max(1) - heights[is_near]
        )
    return np.maximum(depth - TOLERANCE_METRES * poses.body.size, 0)


def raise_trunk(poses: Poses, hulls: Hulls) -> None:
    """Straightens a bow that would put the head in the floor, and then lifts the whole body."""
    body = poses.body
    spine_role = next(role for role in ("spine", "chest", "head") if role in body.joints)
    upper_body = poses.body.list_subtree(spine_role)
    limb_ends = {
        joint
        for side in SIDES
        for part in ("forearm", "foot")
        for joint in poses.body.list_subtree(f"{side}_{part}")
    }
    for _ in range(TRUNK_PASS_COUNT):
        depth = _measure_depth(poses, hulls, upper_body - limb_ends)
        if not depth.any():
            break
        positions = poses.compute_positions()
        lean = (positions[body.joints["head"]] - positions[body.joints[spine_role]]) * [1, 0, 1]
        reach = quat.norm(lean)
        angles = np.minimum(depth / (reach + 1e-9), MAX_TRUNK_RADIANS)
        angles *= 1 - filters.smoothstep(reach / body.size, *UPRIGHT_TRUNK_METRES)
        sigma = TRUNK_SMOOTHING_SECONDS * poses.fps
        axes = quat.normalize(filters.smooth_gaussian(np.cross(lean, Y), sigma))
        rotation = quat.from_rotation_vector(
            axes * filters.compute_envelope(angles, sigma)[:, None]
        )
        for joint in upper_body & poses.rotations.keys():
            poses.rotations[joint] = quat.multiply(rotation, poses.rotations[joint])
    depth = _measure_depth(poses, hulls, hulls.keys() - limb_ends)
    lift = filters.compute_envelope(depth, SMOOTHING_SECONDS * poses.fps)
    poses.pelvis = poses.pelvis + Y * lift[:, None]


def raise_limbs(poses: Poses, hulls: Hulls, parts: tuple[str, str, str]) -> None:
    """Bends the arms or the legs, as `parts` names them, until their ends clear the floor."""
    for side, arm_hinge in zip(SIDES, (-Y, Y), strict=True):
        top, middle, end = (f"{side}_{part}" for part in parts)
        is_arm = parts[-1] == "hand"
        depth = _measure_depth(poses, hulls, poses.body.list_subtree(middle if is_arm else end))
        if depth.any():
            lift = filters.compute_envelope(depth, SMOOTHING_SECONDS / 2 * poses.fps)
            positions = poses.compute_positions()
            reach = positions[poses.body.joints[end]] - positions[poses.body.joints[top]]
            hinge = arm_hinge if is_arm else X
            solve_two_bone_ik(poses, (top, middle, end), reach + Y * lift[:, None], hinge)
