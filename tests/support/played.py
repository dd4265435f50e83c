"""Measures the motion that Blender evaluates."""

import numpy as np

from .blender import api, evaluate_bone_matrices, get_action_frames, import_add_on_module

metrics = import_add_on_module("backend.metrics.motion")
Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
# Indices into the measured joints. Each pair is left, then right.
HEAD = 0
WRISTS = slice(5, 7)
LEG_JOINTS = slice(7, 13)
ANKLES = slice(11, 13)
# Bones, as the indices of their two joints.
ARMS = [(1, 3), (2, 4), (3, 5), (4, 6)]
LEGS = [(7, 9), (8, 10), (9, 11), (10, 12)]

MAX_ARM_ERROR_DEGREES = 4
MAX_LEG_ERROR_DEGREES = 8
MAX_FOOT_SKATE = 3  # cm/s


def get_joint_indices(*roles):
    return [metrics.MEASURED_ROLES.index(role) for role in roles]


def evaluate_joint_track(rig, frames=None, names=None):
    """The measured joints, scaled to a standard body. `names` overrides the bone map."""
    names = api.bone_map(rig) | (names or {})
    toes = [names.get(f"{side}_toe") or names[f"{side}_foot"] for side in ("left", "right")]
    poses = evaluate_bone_matrices(
        rig,
        [names[role] for role in metrics.MEASURED_ROLES] + toes,
        get_action_frames(rig) if frames is None else frames,
    )
    points = poses[..., :3, 3]
    if "left_toe" not in names:  # use the foot bone's tail
        points[:, -2:] += poses[:, -2:, :3, 1] * rig.data.bones[toes[0]].length
    points = points @ Y_UP.T
    return metrics.JointTrack.from_positions(points[:, :-2], points[:, -2:])


def compute_mean_bone_angle(first, second, bones):
    """The mean angle between the `bones` of two tracks."""
    first_vectors = _compute_bone_vectors(first, bones)
    second_vectors = _compute_bone_vectors(second, bones)
    sines = np.linalg.norm(np.cross(first_vectors, second_vectors), axis=-1)
    cosines = (first_vectors * second_vectors).sum(-1)
    return float(np.degrees(np.arctan2(sines, cosines)).mean())


def _compute_bone_vectors(joint_track, bones):
    joints = joint_track.joints
    return np.stack([joints[:, tail] - joints[:, head] for head, tail in bones])


def load_bvh_track(path):
    """The measured joints of a BVH file, without retargeting."""
    motion = import_add_on_module("backend.motion.bvh").read_bvh(path)
    body = import_add_on_module("backend.motion.mapping").find_humanoid(motion.skeleton)
    return metrics.JointTrack.from_poses(
        import_add_on_module("backend.motion.poses").Poses.from_motion(motion, body)
    )


def _compute_hip_axis(joint_track):
    """(frames,) the vector from the right hip to the left, as complex numbers z + ix."""
    left_hip, right_hip = joint_track.joints[:, metrics.HIPS].swapaxes(0, 1)
    return (left_hip - right_hip) @ [1j, 0, 1]


def align_heading(reference, source):
    """`source`, rotated about the vertical to the mean heading of `reference`."""
    angle = np.angle((_compute_hip_axis(reference) * _compute_hip_axis(source).conj()).sum())
    cos, sin = np.cos(angle), np.sin(angle)
    rotation = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
    return metrics.JointTrack(source.joints @ rotation, source.toes @ rotation)


def assert_follows(rig, path, names=None):
    """The limb directions match those of the BVH file at `path`, and planted feet do not slide."""
    actual = evaluate_joint_track(rig, names=names)
    source = align_heading(actual, load_bvh_track(path))
    assert compute_mean_bone_angle(actual, source, ARMS) < MAX_ARM_ERROR_DEGREES
    assert compute_mean_bone_angle(actual, source, LEGS) < MAX_LEG_ERROR_DEGREES
    assert metrics.compute_foot_skate(actual) < MAX_FOOT_SKATE
