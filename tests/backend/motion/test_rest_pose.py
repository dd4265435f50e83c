"""BVH files whose zero pose is not a body pose must load like the same motion on a T-pose."""

from dataclasses import replace

import numpy as np
import pytest

from mambo.backend.errors import MamboError
from mambo.backend.motion import quaternions as quat
from mambo.backend.motion.bodies import MOTORICA, SMPL
from mambo.backend.motion.bvh import format_bvh, read_bvh
from mambo.backend.motion.bvh_import import convert_motion_to_poses
from mambo.backend.motion.quaternions import X, Y, Z
from mambo.backend.motion.retarget import retarget
from mambo.backend.motion.skeleton import Motion, Skeleton
from support import walk
from support.motions import change_joint_axes, load_joint_positions

MAX_JOINT_ERROR_METRES = 0.04
ARMS_DOWN = {"left_upper_arm": (-70, 0, 0), "right_upper_arm": (70, 0, 0)}
# The height of the hips in metres, and degrees about Z, X and Y by role.
STATIC_POSES = {
    "standing": (0.98, {}),
    "stooped": (0.98, {"spine": (0, 15, 0), "chest": (0, 15, 0), "neck": (0, 20, 0)}),
    "bowing": (0.98, {"hips": (0, 60, 0), "left_thigh": (0, -60, 0), "right_thigh": (0, -60, 0)}),
    "mid_stride": (
        0.98,
        {
            "left_thigh": (0, -65, 0),
            "left_shin": (0, 40, 0),
            "right_thigh": (0, 25, 0),
            "right_shin": (0, 110, 0),
        },
    ),
    "seated": (
        0.56,
        {
            "left_thigh": (0, -90, 0),
            "left_shin": (0, 90, 0),
            "right_thigh": (0, -90, 0),
            "right_shin": (0, 90, 0),
            "left_forearm": (0, 0, -80),
            "right_forearm": (0, 0, 80),
        },
    ),
    "prone": (0.14, {"hips": (0, 90, 0)}),
}


def create_static_motion(name):
    height, degrees_by_role = STATIC_POSES[name]
    rotations = np.tile(quat.IDENTITY, (10, len(SMPL.joints), 1))
    for role, degrees in (ARMS_DOWN | degrees_by_role).items():
        rotations[:, SMPL.joints[role]] = quat.from_euler(np.radians(degrees), "ZXY")
    return Motion(SMPL.skeleton, 30, rotations, {0: np.tile([0, height, 1.1], (10, 1))})


def compute_bone_axes(skeleton, bone_axis):
    """Return the rotations that take `bone_axis` to each joint's first child, or to its tip."""
    directions = [
        skeleton.offsets[children[0]] if children else tip + 1e-3 * X
        for children, tip in zip(skeleton.children, skeleton.tips, strict=True)
    ]
    return quat.find_shortest_arc(bone_axis, np.array(directions))


def compute_positions(motion):
    poses = retarget(convert_motion_to_poses(motion), MOTORICA)
    return np.stack(poses.compute_positions(), axis=1)


def assert_loads_like(motion, expected_motion):
    errors = quat.norm(compute_positions(motion) - compute_positions(expected_motion))
    assert errors.max() < MAX_JOINT_ERROR_METRES


@pytest.mark.parametrize("pose", STATIC_POSES)
@pytest.mark.parametrize("bone_axis", [X, Y, -Y, -Z], ids=["x", "y", "minus_y", "minus_z"])
def test_static_pose_is_preserved_with_bones_along_one_axis(pose, bone_axis):
    motion = create_static_motion(pose)
    axes = compute_bone_axes(motion.skeleton, bone_axis)
    assert_loads_like(change_joint_axes(motion, axes), motion)


@pytest.mark.parametrize("pose", STATIC_POSES)
def test_joint_names_are_not_required(pose):
    motion = create_static_motion(pose)
    names = tuple(f"joint_{index}" for index in range(len(motion.skeleton.names)))
    unnamed = replace(motion, skeleton=replace(motion.skeleton, names=names))
    assert_loads_like(change_joint_axes(unnamed, compute_bone_axes(motion.skeleton, X)), motion)


@pytest.mark.parametrize("seed", range(5))
def test_walk_is_preserved_with_random_joint_axes(tmp_path, seed):
    motion = read_bvh(walk.write_bvh(tmp_path / "walk.bvh", spin=30))
    axes = quat.normalize(np.random.default_rng(seed).normal(size=(len(walk.JOINTS), 4)))
    positions = load_joint_positions(tmp_path, format_bvh(change_joint_axes(motion, axes)))
    errors = quat.norm(positions - load_joint_positions(tmp_path, format_bvh(motion)))
    assert errors.max() < MAX_JOINT_ERROR_METRES


def test_zero_pose_that_resembles_an_inverted_body_is_not_trusted():
    """The arms hang from a chest along -Y, and the legs point up, so they could be swapped."""
    motion = create_static_motion("standing")
    axes = compute_bone_axes(motion.skeleton, -Y)
    for role, joint in SMPL.joints.items():
        if role.endswith(("thigh", "shin")):
            axes[joint] = quat.from_axis_angle(X, np.pi)
        elif role.endswith(("shoulder", "foot", "toe")):
            axes[joint] = quat.IDENTITY
    converted = change_joint_axes(motion, axes)
    assert convert_motion_to_poses(converted).body.joints["left_thigh"] == SMPL.joints["left_thigh"]
    assert_loads_like(converted, motion)


def test_z_up_motion_is_made_upright():
    motion = create_static_motion("standing")
    z_up = quat.from_axis_angle(X, np.pi / 2)
    rotations = motion.rotations.copy()
    rotations[:, 0] = quat.multiply(z_up, rotations[:, 0])
    translations = {0: quat.rotate(z_up, motion.translations[0])}
    rotated = replace(motion, rotations=rotations, translations=translations)
    assert_loads_like(change_joint_axes(rotated, compute_bone_axes(motion.skeleton, X)), motion)


def test_body_lying_along_z_is_not_mistaken_for_z_up():
    motion = create_static_motion("prone")
    assert compute_positions(motion)[:, MOTORICA.joints["head"], 1].max() < 0.3


def test_skeleton_without_limbs_is_rejected():
    skeleton = Skeleton(tuple("abcdef"), (-1, 0, 1, 2, 3, 4), np.tile(X, (6, 1)), np.zeros((6, 3)))
    with pytest.raises(MamboError, match="not a humanoid"):
        convert_motion_to_poses(Motion(skeleton, 30, np.tile(quat.IDENTITY, (3, 6, 1)), {}))
