"""Selects the controls that a take keys, and computes the pose that each one must reach."""

import numpy as np

from ..motion import quaternions as quat
from ..motion.body_parts import get_part_joints
from .anatomy import Anatomy
from .control_search import resolve_controls
from .controls import Controls
from .rig import REST_BASIS, Basis
from .root_bone import find_root
from .solver import BoneGoal, BoneState


def find_root_bone(anatomy: Anatomy) -> int | None:
    """The bone at the floor that is an ancestor of every control, if the rig has one."""
    controls = resolve_controls(anatomy)
    translation_bone = _find_translation_bone(anatomy, controls)
    return find_root(anatomy, {*controls.bindings, *controls.poles, translation_bone})


def _find_translation_bone(anatomy: Anatomy, controls: Controls) -> int:
    """The anchor or its nearest unconnected ancestor: a connected bone ignores its location."""
    rig = anatomy.rig
    ancestors = reversed(rig.get_root_path(controls.anchor))
    return next(bone for bone in ancestors if not rig.bones[bone].connected)


def select_part_joints(anatomy: Anatomy, controls: Controls, parts: str) -> set[int]:
    """The joints of `parts`. Spine joints that the anchor moves belong to the lower body."""
    joints = get_part_joints(anatomy.body, parts)
    if parts == "lower_body":
        return joints | controls.fixed_to_hips
    return joints - controls.fixed_to_hips


def select_part_controls(anatomy: Anatomy, controls: Controls, parts: str) -> list[int]:
    """The bones that are keyed to animate `parts`."""
    joints = select_part_joints(anatomy, controls, parts)
    bones = [bone for bone, follow in controls.bindings.items() if follow.joint in joints]
    bones += [bone for bone, pole in controls.poles.items() if pole.joint in joints]
    if parts == "lower_body":
        bones.append(_find_translation_bone(anatomy, controls))
    return bones


def compute_control_goals(
    anatomy: Anatomy, controls: Controls, joint_states: list[BoneState]
) -> dict[int, BoneGoal]:
    """The rotation and position of each control that put the body at `joint_states`."""
    rest_positions = anatomy.body.skeleton.rest_positions
    goals = {}
    for bone, follow in controls.bindings.items():
        rotation, head = joint_states[follow.joint]
        position = None
        if follow.point is not None:
            position = head + quat.rotate(rotation, follow.point - rest_positions[follow.joint])
        goals[bone] = BoneGoal(quat.multiply(rotation, follow.offset), position)
    for bone, pole in controls.poles.items():
        rotation, limb_start = joint_states[pole.joint]
        limb_end = joint_states[pole.end].head
        axis = quat.normalize(limb_end - limb_start)
        direction = quat.rotate(rotation, pole.direction)
        direction = quat.normalize(direction - axis * quat.dot(direction, axis)[:, None])
        limb_length = quat.norm(rest_positions[pole.end] - rest_positions[pole.joint])
        goals[bone] = BoneGoal(None, (limb_start + limb_end) / 2 + direction * limb_length)
    return goals


def compute_translation_goal(
    anatomy: Anatomy, controls: Controls, goals: dict[int, BoneGoal]
) -> dict[int, BoneGoal]:
    """The goal of the ancestor that moves a connected anchor, or nothing if `goals` suffice."""
    bones = anatomy.rig.bones
    bone = _find_translation_bone(anatomy, controls)
    anchor_head = goals[controls.anchor].head
    if bone in goals or anchor_head is None:
        return {}
    return {bone: BoneGoal(None, anchor_head + bones[bone].head - bones[controls.anchor].head)}


def compute_reset_bases(
    anatomy: Anatomy, controls: Controls, driven_joints: set[int], *, upper_body_only: bool
) -> dict[int, Basis]:
    """The rest pose, for bones that the solver assumes to be at rest but that are not."""
    rig = anatomy.rig
    indices = rig.find_dependencies([anatomy.bones[joint] for joint in driven_joints])
    if upper_body_only:
        lower_joints = driven_joints - select_part_joints(anatomy, controls, "upper_body")
        indices -= rig.find_dependencies([anatomy.bones[joint] for joint in lower_joints])
    if controls.poseable is not None:  # a mechanism's pose is part of the rig
        indices &= controls.poseable
    bases = {}
    for index in indices:
        bone = rig.bones[index]
        if not (bone.at_rest or bone.is_object):
            bases[index] = Basis(np.zeros(3), REST_BASIS.rotation)
    return bases
