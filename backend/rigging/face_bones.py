"""Finds a face's bones and poses them: a plain jaw, or the controls of a face such as Rigify's."""

import re
from collections.abc import Collection

import numpy as np

from ..arrays import Array
from ..face.performance import FacePerformance
from ..face.roles import BLINK, JAW_BONE, SIDES, split_role
from ..face.shapes import compute_lip_gap, get_control_values, has_mouth_shapes
from ..motion import quaternions as quat
from ..motion.bone_names import get_side_sign
from ..motion.quaternions import X, Y, Z
from .anatomy import Anatomy
from .rig import COPY_CONSTRAINTS, Basis

# Matched against a name in lower case, without separators. The first pattern is preferred.
NAME_PATTERNS = {
    JAW_BONE: ("^jawmaster$", "jawroot$", "(?<!upper)(jaw|あご|顎)(bone|ctrl|control)?$"),
    "upperLidBone": ("^lidt[lr]002$", "(lid|blink)(upper|top)[lr]?$|upper(eye)?lid[lr]?$"),
    "lowerLidBone": ("^lidb[lr]002$", "(lid|blink)(lower|bottom)[lr]?$|lower(eye)?lid[lr]?$"),
    "browBone": ("^browt[lr]003$", "inner(eye)?brow[lr]?$|browinner[lr]?$"),
    "mouthCornerBone": ("^(lips[lr]|lipend[lr]001)$", "(mouth|lip)corner[lr]?$"),
}
# Character Creator's teeth and tongue follow this bone, and not the shape keys.
SHAPE_COMPANION_JAW = "JawRoot"
MAX_JAW_RADIANS = 0.2
LID_RADIANS = 0.85  # for a lid that turns about the eye
# Metres on a standard body.
MIN_LID_DISTANCE = 0.004
BROW_TRAVEL, SMILE_TRAVEL, CORNER_TRAVEL = 0.008, 0.009, 0.009


def find_face_bones(anatomy: Anatomy) -> dict[str, str]:
    """The bone name for each role. Bones that only copy another are left out."""
    rig = anatomy.rig
    if "head" not in anatomy.body.joints:
        return {}
    attached = set(anatomy.list_attached_bones("head")) - {anatomy.get_bone_index("head")}
    names = {
        name: re.sub(r"[\W_]", "", name.rpartition(":")[2].lower())
        for name, index in rig.index.items()
        if index in attached
        and not any(item.kind in COPY_CONSTRAINTS for item in rig.bones[index].constraints)
    }
    bones: dict[str, str] = {}
    for part, patterns in NAME_PATTERNS.items():
        for pattern in patterns:
            for name in (name for name, words in names.items() if re.search(pattern, words)):
                sign = get_side_sign(name)
                if (part == JAW_BONE) == (sign == 0):
                    bones.setdefault(part + ("", *SIDES)[sign], name)
    return bones


def _create_basis(anatomy: Anatomy, index: int, offsets: Array, pitch: Array) -> Basis:
    """From (frames, 3) offsets, Y up and facing +Z, and a downward rotation in radians."""
    to_local = quat.multiply(quat.invert(anatomy.rig.bones[index].rotation), anatomy.body.facing)
    rotations = quat.from_axis_angle(quat.rotate(to_local, X), pitch)
    return Basis(quat.rotate(to_local, offsets), rotations)


def compute_face_bases(
    face: FacePerformance, anatomy: Anatomy, bones: dict[str, int], shape_roles: Collection[str]
) -> dict[int, Basis]:
    """The channels of those of `bones` that must move, because no shape key does their job."""
    rig, size, count = anatomy.rig, anatomy.body.size, len(face.blinks)
    shape_controls = {split_role(role)[0] for role in shape_roles}
    _, pucker, _, stretch, _ = face.mouth.features.T
    bases = {}
    for role, index in bones.items():
        part, side = split_role(role)
        offsets, pitch = np.zeros((count, 3)), np.zeros(count)
        raised, lowered, smile, frown = (
            get_control_values(face.expression, control + side, count)
            for control in ("browInnerUp", "browDown", "mouthSmile", "mouthFrown")
        )
        if part == "upperLidBone" and BLINK not in shape_controls:
            lower_lid = rig.bones[bones.get(f"lowerLidBone{side}", index)]
            travel = quat.rotate(
                quat.invert(anatomy.body.facing), lower_lid.head - rig.bones[index].head
            )
            if quat.norm(travel) > MIN_LID_DISTANCE * size:
                offsets = face.blinks[:, None] * travel
            else:
                pitch = LID_RADIANS * face.blinks
        elif not face.has_dialogue:
            continue
        elif part == JAW_BONE and (
            not has_mouth_shapes(shape_roles) or rig.bones[index].name.endswith(SHAPE_COMPANION_JAW)
        ):
            pitch = MAX_JAW_RADIANS * compute_lip_gap(face.mouth)
        elif part == "browBone" and "browInnerUp" not in shape_controls:
            offsets = np.outer(raised - 0.7 * lowered, BROW_TRAVEL * size * Y)
        elif part == "mouthCornerBone" and not has_mouth_shapes(shape_roles):
            outward = X if side == SIDES[0] else -X
            widening = np.outer(0.4 * stretch + 0.5 * smile - pucker, outward - 0.5 * Z)
            offsets = size * (CORNER_TRAVEL * widening + SMILE_TRAVEL * np.outer(smile - frown, Y))
        else:
            continue
        bases[index] = _create_basis(anatomy, index, offsets, pitch)
    return bases
