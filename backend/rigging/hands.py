"""Gives flat hands a relaxed pose, for motion that has no finger data."""

import numpy as np

from ..arrays import Array
from ..motion import quaternions as quat
from ..motion.humanoid import FINGER_ROLES
from ..motion.quaternions import Z
from .anatomy import Anatomy
from .controls import Controls
from .rig import Basis

MAX_FLAT_BEND_RADIANS = np.radians(30)  # a finger bent further from the palm counts as posed
INDEX_CURL_RADIANS = np.radians([14, 22, 14])  # for each phalanx
CURL_SCALES = {"thumb": 0.3, "index": 1.0, "middle": 1.25, "ring": 1.45, "little": 1.6}


def compute_relaxed_fingers(anatomy: Anatomy, controls: Controls, side: str) -> dict[int, Basis]:
    """Return a relaxed basis for each finger control, or {} if the hand is posed or keyed."""
    rig, body = anatomy.rig, anatomy.body
    roles = [role for role in FINGER_ROLES if role.startswith(side) and role in body.joints]
    if _has_finger_keys(anatomy, controls, roles) or _has_bent_fingers(anatomy, side, roles):
        return {}
    role_by_joint = {body.joints[role]: role for role in roles}
    t_pose_axis = -Z if side == "left" else Z
    bases = {}
    for control, binding in controls.bindings.items():
        if binding.joint not in role_by_joint:
            continue
        role = role_by_joint[binding.joint]
        _, finger, number = role.split("_")
        axis = quat.rotate(quat.invert(body.t_pose[role]), t_pose_axis)
        curl = quat.from_axis_angle(axis, INDEX_CURL_RADIANS[int(number) - 1] * CURL_SCALES[finger])
        bases[control] = Basis(np.zeros(3), quat.change_basis(rig.bones[control].rotation, curl))
    return bases


def _has_finger_keys(anatomy: Anatomy, controls: Controls, roles: list[str]) -> bool:
    """Return whether the active action keys a finger, or anything else that is on its palm."""
    rig, joints = anatomy.rig, {anatomy.body.joints[role] for role in roles}
    knuckles = [anatomy.get_bone_index(role) for role in roles if role.endswith("1")]
    knuckles += [bone for bone, binding in controls.bindings.items() if binding.joint in joints]
    palms = {rig.bones[bone].parent for bone in knuckles} - {-1}
    return any(
        bone.keyed and not palms.isdisjoint(rig.get_root_path(index)[:-1])
        for index, bone in enumerate(rig.bones)
    )


def _has_bent_fingers(anatomy: Anatomy, side: str, roles: list[str]) -> bool:
    def get_t_pose_rotation(role: str) -> Array:
        bone = anatomy.rig.bones[anatomy.get_bone_index(role)]
        return quat.multiply(bone.pose_rotation, quat.invert(anatomy.body.t_pose[role]))

    to_hand = quat.invert(get_t_pose_rotation(f"{side}_hand"))
    bends = [
        quat.multiply(to_hand, get_t_pose_rotation(role)) for role in roles if "thumb" not in role
    ]
    return any(quat.norm(quat.to_rotation_vector(bend)) > MAX_FLAT_BEND_RADIANS for bend in bends)
