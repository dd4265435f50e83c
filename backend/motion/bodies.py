"""The skeletons of the three models: published joint hierarchies with our own rest offsets.

Each table lists the torso and the left side; the right side is mirrored. Model files depend on the
joint names and their order.
"""

import numpy as np

from .humanoid import Humanoid
from .skeleton import Skeleton

Vector = tuple[float, float, float]
JointSpec = tuple[str, str, str, Vector]  # name, role, parent, offset in centimetres

_MOTORICA_JOINTS: list[JointSpec] = [
    ("Hips", "hips", "", (0, 0, 0)),
    ("Spine", "spine", "Hips", (0, 10, -1)),
    ("Spine1", "chest", "Spine", (0, 17, 0)),
    ("Neck", "neck", "Spine1", (0, 24, -1)),
    ("Head", "head", "Neck", (0, 10, 2)),
    ("LeftShoulder", "left_shoulder", "Spine1", (5, 18, 0)),
    ("LeftArm", "left_upper_arm", "LeftShoulder", (13, 1, -1)),
    ("LeftForeArm", "left_forearm", "LeftArm", (27, 0, 0)),
    ("LeftHand", "left_hand", "LeftForeArm", (26, 0, 0)),
    ("LeftUpLeg", "left_thigh", "Hips", (8, -7, 0)),
    ("LeftLeg", "left_shin", "LeftUpLeg", (0, -42, 0)),
    ("LeftFoot", "left_foot", "LeftLeg", (0, -43, 0)),
]
_MOTORICA_TIPS: dict[str, Vector] = {
    "Head": (0, 18, 0),
    "LeftHand": (10, 0, 0),
    "LeftFoot": (0, -6, 13),
}

_SMPL_JOINTS: list[JointSpec] = [
    ("Pelvis", "hips", "", (0, 0, 0)),
    ("Spine1", "spine", "Pelvis", (0, 10, -1)),
    ("Spine2", "middle_spine", "Spine1", (0, 11, 0)),
    ("Spine3", "chest", "Spine2", (0, 10, 0)),
    ("Neck", "neck", "Spine3", (0, 20, -1)),
    ("Head", "head", "Neck", (0, 10, 2)),
    ("Left_collar", "left_shoulder", "Spine3", (5, 14, 0)),
    ("Left_shoulder", "left_upper_arm", "Left_collar", (13, 1, -1)),
    ("Left_elbow", "left_forearm", "Left_shoulder", (27, 0, 0)),
    ("Left_wrist", "left_hand", "Left_elbow", (26, 0, 0)),
    ("Left_hip", "left_thigh", "Pelvis", (8, -7, 0)),
    ("Left_knee", "left_shin", "Left_hip", (0, -42, 0)),
    ("Left_ankle", "left_foot", "Left_knee", (0, -43, 0)),
    ("Left_foot", "left_toe", "Left_ankle", (0, -6, 13)),
]
_SMPL_TIPS: dict[str, Vector] = {
    "Head": (0, 18, 0),
    "Left_wrist": (10, 0, 0),
    "Left_foot": (0, 0, 6),
}

_BEAT_JOINTS: list[JointSpec] = [
    ("Hips", "hips", "", (0, 0, 0)),
    ("Spine", "spine", "Hips", (0, 8, -1)),
    ("Spine1", "lower_spine", "Spine", (0, 8, 0)),
    ("Spine2", "middle_spine", "Spine1", (0, 8, 0)),
    ("Spine3", "chest", "Spine2", (0, 8, 0)),
    ("Neck", "neck", "Spine3", (0, 19, -1)),
    ("Neck1", "upper_neck", "Neck", (0, 5, 1)),
    ("Head", "head", "Neck1", (0, 5, 1)),
    ("HeadEnd", "crown", "Head", (0, 18, 0)),
    ("LeftShoulder", "left_shoulder", "Spine3", (5, 13, 0)),
    ("LeftArm", "left_upper_arm", "LeftShoulder", (13, 1, -1)),
    ("LeftForeArm", "left_forearm", "LeftArm", (27, 0, 0)),
    ("LeftHand", "left_hand", "LeftForeArm", (26, 0, 0)),
    ("LeftHandIndex", "left_index_0", "LeftHand", (1.5, 0, 1)),
    ("LeftHandRing", "left_ring_0", "LeftHand", (1.5, 0, -0.5)),
    ("LeftHandPinky", "left_little_0", "LeftHandRing", (0.5, 0, -1)),
    ("LeftUpLeg", "left_thigh", "Hips", (8, -7, 0)),
    ("LeftLeg", "left_shin", "LeftUpLeg", (0, -42, 0)),
    ("LeftFoot", "left_foot", "LeftLeg", (0, -43, 0)),
    ("LeftForeFoot", "left_arch", "LeftFoot", (0, -4, 7)),
    ("LeftToeBase", "left_toe", "LeftForeFoot", (0, -2, 6)),
    ("LeftToeBaseEnd", "left_toe_tip", "LeftToeBase", (0, 0, 6)),
]
# Name, role, parent, offset of the first joint, and offset of each further joint.
_BEAT_FINGERS: list[tuple[str, str, str, Vector, Vector]] = [
    ("Thumb", "thumb", "LeftHandIndex", (1, -1, 1.5), (2.1, -0.84, 2.1)),
    ("Index", "index", "LeftHandIndex", (7, 0, 2), (2.9, 0, 0)),
    ("Middle", "middle", "LeftHand", (9, 0, 1), (3.1, 0, 0)),
    ("Ring", "ring", "LeftHandRing", (7.3, 0, -0.5), (2.9, 0, 0)),
    ("Pinky", "little", "LeftHandPinky", (6.5, 0, -1.5), (2.3, 0, 0)),
]
_BEAT_JOINTS_PER_FINGER = 4  # three phalanges and the fingertip


def _list_beat_finger_joints() -> list[JointSpec]:
    joints = []
    for finger_name, finger_role, parent, offset, phalanx_offset in _BEAT_FINGERS:
        for number in range(1, _BEAT_JOINTS_PER_FINGER + 1):
            name = f"LeftHand{finger_name}{number}"
            joints.append((name, f"left_{finger_role}_{number}", parent, offset))
            parent, offset = name, phalanx_offset
    return joints


def _build_symmetric_body(joints: list[JointSpec], tip_offsets: dict[str, Vector]) -> Humanoid:
    """Build a body in metres from its torso and left side, given in centimetres."""
    left_joints = [joint for joint in joints if joint[1].startswith("left")]
    right_joints = [
        (
            name.replace("Left", "Right"),
            role.replace("left", "right"),
            parent.replace("Left", "Right"),
            offset,
        )
        for name, role, parent, offset in left_joints
    ]
    names, roles, parent_names, joint_offsets = zip(*joints, *right_joints, strict=True)
    offsets = np.array(joint_offsets) / 100
    tips = np.array([tip_offsets.get(name, (0, 0, 0)) for name, *_ in joints + left_joints]) / 100
    offsets[len(joints) :, 0] *= -1
    tips[len(joints) :, 0] *= -1
    parents = tuple(names.index(parent) if parent else -1 for parent in parent_names)
    skeleton = Skeleton(names, parents, offsets, tips)
    return Humanoid(skeleton, {role: joint for joint, role in enumerate(roles)})


MOTORICA = _build_symmetric_body(_MOTORICA_JOINTS, _MOTORICA_TIPS)  # dance
SMPL = _build_symmetric_body(_SMPL_JOINTS, _SMPL_TIPS)  # text
BEAT = _build_symmetric_body(_BEAT_JOINTS + _list_beat_finger_joints(), {})  # gesture
