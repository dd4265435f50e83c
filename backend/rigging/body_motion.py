"""Retargets a take to a rig's body, and expresses it in armature space."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..motion import bone_names, filters
from ..motion import quaternions as quat
from ..motion.humanoid import SIDES, STANDARD_LEG_LENGTH, Humanoid
from ..motion.poses import Poses
from ..motion.retarget import retarget
from ..postprocess.idle_pose import match_idle_pose
from ..postprocess.loops import solve_loop_contacts
from ..postprocess.scene_stage import SceneResult, apply_scene_steps
from ..postprocess.stage import ContactContext, apply_contact_steps
from .anatomy import Anatomy
from .controls import Controls
from .options import KeyingOptions
from .placement import Placement
from .root_motion import HORIZONTAL
from .solver import BoneState, RigSolver
from .twist import distribute_twist
from .volumes import find_collision_volumes, find_hulls

MIN_TOE_FRACTION = 0.7  # of the way from the ankle to the ball of the foot
MAX_PELVIS_JOINT_DISTANCE = 0.3  # leg lengths from the midpoint of the hip joints


def retarget_take(
    source: Poses,
    anatomy: Anatomy,
    keying: KeyingOptions,
    skin: dict[str, Array],
    placement: Placement,
) -> tuple[Poses, SceneResult]:
    """`source` on the rig's body, with contacts and the scene solved, and twist distributed.

    The poses are relative to `placement.start_position`, and so is the result's gaze.
    """
    if placement.loop:
        poses = solve_loop_contacts(
            source, lambda item: _retarget_with_contacts(item, anatomy, keying, skin, Placement())
        )
    else:
        poses = _retarget_with_contacts(source, anatomy, keying, skin, placement)
    if not placement.has_position:
        poses.pelvis = poses.pelvis - poses.pelvis[0] * HORIZONTAL
    result = SceneResult()
    if placement.scene:
        start = filters.from_floor(np.array(placement.start_position))
        poses.pelvis = poses.pelvis + start
        result = apply_scene_steps(poses, placement.scene)
        poses.pelvis = poses.pelvis - start
        if gaze := result.gaze:
            result = replace(result, gaze=gaze._replace(targets=gaze.targets - start))
    distribute_twist(poses, anatomy)
    _move_sibling_toes(poses)
    if placement.idle:
        poses = match_idle_pose(poses, placement.idle, placement.clip_turn)
    return poses, result


def _retarget_with_contacts(
    source: Poses,
    anatomy: Anatomy,
    keying: KeyingOptions,
    skin: dict[str, Array],
    placement: Placement,
) -> Poses:
    poses = retarget(source, anatomy.body)
    for joint in _find_pelvis_joints(anatomy.body, skin):
        poses.rotations[joint] = poses.get_rotation("hips")
    if keying.contacts:
        context = ContactContext(
            source=source,
            volumes=tuple(find_collision_volumes(anatomy, skin)),
            hulls=find_hulls(anatomy, skin),
            keyframes=placement.keyframe_indices,
            upper_body_only=keying.upper_body,
        )
        poses = apply_contact_steps(poses, context)
    return poses


def _move_sibling_toes(poses: Poses) -> None:
    """Gives the toes beside the mapped one its rotation, in place."""
    body, skeleton = poses.body, poses.body.skeleton
    for side in SIDES:
        if (toe := body.joints.get(f"{side}_toe", -1)) not in poses.rotations:
            continue
        ball = body.get_ball_offset(side)
        for joint in skeleton.children[skeleton.parents[toe]]:
            offset = skeleton.rest_positions[joint] - body.get_rest_position(f"{side}_foot")
            labels = bone_names.classify_bone_name(skeleton.names[joint])
            if (
                offset @ ball > MIN_TOE_FRACTION * ball @ ball
                and not labels & bone_names.NON_BODY_LABELS
            ):
                poses.rotations.setdefault(joint, poses.rotations[toe])


def _find_pelvis_joints(body: Humanoid, skin: dict[str, Array]) -> list[int]:
    """The ancestors of the hips that move with them, as opposed to a root that stays behind."""
    skeleton, hips = body.skeleton, body.joints["hips"]
    arm_ancestors = skeleton.get_root_path(body.joints["left_upper_arm"])
    hips_ancestors = skeleton.get_root_path(hips)
    # The joint at which the upper and the lower body branch.
    branch_joints = [joint for joint in hips_ancestors if joint in arm_ancestors][-1:]
    is_hips_inferred = "hips" not in bone_names.classify_bone_name(skeleton.names[hips])
    distances = quat.norm(skeleton.rest_positions - body.get_midpoint("thigh"))
    distances = distances / (STANDARD_LEG_LENGTH * body.size)
    return [
        joint
        for joint in hips_ancestors
        if distances[joint] < MAX_PELVIS_JOINT_DISTANCE
        and (is_hips_inferred or joint in branch_joints or skeleton.names[joint] in skin)
    ]


def compute_joint_states(poses: Poses) -> list[BoneState]:
    """Each joint's rotation and position in armature space."""
    body = poses.body
    rotations, positions = poses.get_all_rotations(), poses.compute_positions()
    return [
        BoneState(
            quat.multiply(body.facing, rotation), body.floor + quat.rotate(body.facing, position)
        )
        for rotation, position in zip(rotations, positions, strict=True)
    ]


def attach_to_existing_hips(
    poses: Poses, anatomy: Anatomy, controls: Controls, existing: RigSolver
) -> list[BoneState]:
    """The joint states of `poses`, with its hip motion replaced by that of `existing`."""
    follow = controls.bindings[controls.anchor]
    anchor_rotation, anchor_head = existing.get_state(controls.anchor)
    for joint in controls.fixed_to_hips:
        poses.rotations[joint] = poses.get_rotation("hips")
    states = compute_joint_states(poses)
    joint_rotation, joint_head = states[follow.joint]
    correction = quat.multiply(
        anchor_rotation, quat.invert(quat.multiply(joint_rotation, follow.offset))
    )
    rest_offset = (
        anatomy.rig.bones[controls.anchor].head - poses.body.skeleton.rest_positions[follow.joint]
    )
    pivot = joint_head + quat.rotate(joint_rotation, rest_offset)
    return [
        BoneState(
            quat.multiply(correction, rotation), anchor_head + quat.rotate(correction, head - pivot)
        )
        for rotation, head in states
    ]


def to_local_state(state: BoneState, parent: BoneState) -> BoneState:
    """`state` in the moving frame of reference `parent`."""
    (rotation, head), (parent_rotation, parent_head) = state, parent
    inverse = quat.invert(parent_rotation)
    return BoneState(quat.multiply(inverse, rotation), quat.rotate(inverse, head - parent_head))
