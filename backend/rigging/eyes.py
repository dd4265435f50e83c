"""Finds a rig's eyes, and aims them: by their own bones, or by the controls that they track."""

from typing import NamedTuple

from ..arrays import Array
from ..motion import quaternions as quat
from ..motion.bone_names import tokenize_name
from ..motion.poses import Poses
from ..postprocess.gaze import EYE_OFFSET_METRES, Gaze, compute_eye_rotations
from .anatomy import Anatomy
from .rig import TRACK_CONSTRAINTS
from .solver import BoneGoal, BoneState

EYE_WORDS = {"eye", "eyeball", "目"}
# Bones about an eye that do not turn with it.
OTHER_WORDS = frozenset(
    "lid brow lash blink socket master corner inner outer upper lower top bottom end nub "  # noqa: SIM905
    "open close look".split()
)


class Eye(NamedTuple):
    bone: int
    control: int  # the bone to key: `bone` itself, or the target that it tracks


def find_eyes(anatomy: Anatomy) -> list[Eye]:
    rig = anatomy.rig
    if "head" not in anatomy.body.joints:
        return []
    bones = []
    for index in anatomy.list_attached_bones("head"):
        words = tokenize_name(rig.bones[index].name)
        if words & EYE_WORDS and not words & OTHER_WORDS:
            bones.append(index)
    tracked = [
        Eye(index, constraint.target)
        for index in bones
        for constraint in rig.bones[index].constraints
        if constraint.kind in TRACK_CONSTRAINTS and constraint.influence
    ]
    if tracked:  # an object that the eyes track is the animator's
        return [eye for eye in tracked if not rig.bones[eye.control].is_object]
    return [
        Eye(index, index)
        for index in bones
        if not (rig.bones[index].constraints or set(rig.get_root_path(index)[:-1]) & set(bones))
    ]


def compute_eye_level(poses: Poses, anatomy: Anatomy) -> Array:
    """(frames, 3): the point behind the eyes about which the head turns, for another to look at."""
    body, eyes = anatomy.body, find_eyes(anatomy)
    height = EYE_OFFSET_METRES[1] * body.size
    if eyes:
        offset = anatomy.rig.bones[eyes[0].bone].head - body.get_rest_position("head")
        height = quat.rotate(quat.invert(body.facing), offset)[1]
    up = quat.rotate(quat.multiply(poses.get_rotation("head"), body.facing), quat.Y)
    return poses.compute_position("head") + height * up


def compute_parent_states(
    anatomy: Anatomy, eyes: tuple[Eye, ...], head: BoneState
) -> dict[int, BoneState]:
    """The parents of the eyes' controls that move with the head, through whatever constraints."""
    bones, head_rest = anatomy.rig.bones, anatomy.body.get_rest_position("head")
    parents = {bones[eye.control].parent for eye in eyes} & set(anatomy.list_attached_bones("head"))
    return {
        bone: BoneState(
            head.rotation, head.head + quat.rotate(head.rotation, bones[bone].head - head_rest)
        )
        for bone in parents
    }


def compute_eye_goals(
    poses: Poses, anatomy: Anatomy, eyes: tuple[Eye, ...], gaze: Gaze, head: BoneState
) -> dict[int, BoneGoal]:
    """`poses` are in the space of `gaze`, and `head` is the head as it is keyed."""
    body, bones = anatomy.body, anatomy.rig.bones
    head_rotation, head_rest = poses.get_rotation("head"), body.get_rest_position("head")
    goals = {}
    for eye in eyes:
        offset = bones[eye.bone].head - head_rest
        center = poses.compute_position("head") + quat.rotate(head_rotation, offset)
        turn = compute_eye_rotations(quat.multiply(head_rotation, body.facing), center, gaze)
        rotation: Array = quat.multiply(head.rotation, quat.change_basis(head_rotation, turn))
        if eye.control == eye.bone:
            goals[eye.control] = BoneGoal(rotation, None)
        else:
            reach = quat.rotate(rotation, bones[eye.control].head - bones[eye.bone].head)
            goals[eye.control] = BoneGoal(
                None, head.head + quat.rotate(head.rotation, offset) + reach
            )
    return goals
