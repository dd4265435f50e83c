"""Fits one take to one rig: retarget, solve the contacts, then solve for the controls."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..constraints.pins import Pin
from ..motion import filters
from ..motion.humanoid import SIDES
from ..motion.poses import Poses
from ..postprocess.gaze import add_eye_movements, compute_eye_angles
from . import body_motion, control_goals
from .anatomy import Anatomy
from .control_search import resolve_controls
from .controls import Controls
from .eyes import compute_eye_goals, compute_eye_level, compute_parent_states
from .hands import compute_relaxed_fingers
from .ik_controls import compute_unsquash_scale
from .options import KeyingOptions
from .placement import Placement
from .refinement import refine_bases
from .rig import REST_BASIS, Basis
from .root_bone import compute_root_basis, find_root
from .root_motion import compute_root_motion, compute_travel
from .solver import BoneGoal, BoneState, RigSolver
from .twist import constrain_to_hinge
from .virtual_joints import straighten_virtual_limbs


@dataclass(frozen=True, kw_only=True)
class RigFit:
    """The channel values that make a rig play a take."""

    poses: Poses  # on the rig's body, as `retarget_take` returns them
    bases: dict[int, Basis]  # for each bone that is to be keyed
    scales: dict[int, Array]
    controls: Controls
    solver: RigSolver
    joint_states: list[BoneState]  # the body, in armature space
    root: int | None  # `joints` are relative to this bone's existing pose
    missed_pins: tuple[tuple[Pin, float], ...]  # as in `SceneResult`
    eye_angles: Array | None  # as `compute_eye_angles` returns them, if the take has a gaze
    eye_positions: Array | None  # (frames, 3), as `compute_eye_level` has them, on a standard body


def fit_to_rig(
    source: Poses,
    anatomy: Anatomy,
    keying: KeyingOptions,
    skin: dict[str, Array],
    sample_existing_basis: Callable[[int], Basis],
    placement: Placement,
) -> RigFit:
    """Solves for the controls that play `source`.

    Args:
        skin: Mesh points at rest, by the name of the bone that deforms them.
        sample_existing_basis: A bone's channels at each frame, under the existing animation.
    """
    rig = anatomy.rig
    poses, scene_result = body_motion.retarget_take(source, anatomy, keying, skin, placement)
    gaze_poses = poses.select_frames(slice(None))
    _hold_automatic_shoulders(poses, anatomy)
    controls = resolve_controls(anatomy, set(poses.rotations))
    _conform_to_rig(poses, controls)
    hips_scale = rig.bones[anatomy.get_bone_index("hips")].scale
    if hips_scale != 1 and not controls.targets:
        # The whole body is scaled about the hips, so their path must be scaled about the floor.
        hips = poses.transform_pelvis_point(anatomy.body.get_rest_position("hips"))
        poses.pelvis = poses.pelvis + (hips_scale - 1) * hips
    travel = compute_travel(poses, placement)
    if keying.travel == "in_place":
        poses.pelvis = poses.pelvis - travel
    start_offset = filters.from_floor(np.array(placement.start_position))
    poses.pelvis, travel = poses.pelvis + start_offset, travel + start_offset

    existing_bases: dict[int, Basis] = {}
    if keying.upper_body:
        for bone in rig.find_dependencies([controls.anchor]):
            existing_bases[bone] = sample_existing_basis(bone)
        existing = RigSolver(rig, controls, {}, {}, existing_bases)
        joints = body_motion.attach_to_existing_hips(poses, anatomy, controls, existing)
    else:
        joints = body_motion.compute_joint_states(poses)
    if placement.root_motion:
        joints = [body_motion.to_local_state(state, placement.root_motion) for state in joints]

    root_motion = None
    if keying.travel == "root" and not keying.upper_body:
        root_motion = compute_root_motion(anatomy, poses, travel, placement)
    if root_motion and rig.own_object >= 0:  # the object stands in for a root bone
        joints = [body_motion.to_local_state(state, root_motion) for state in joints]
    goals, root = _compute_goals(anatomy, controls, joints, keying, root_motion)
    eye_goals, eye_parents = {}, {}
    gaze, face, has_head = scene_result.gaze, placement.face, "head" in anatomy.body.joints
    if face and face.has_dialogue and has_head:
        gaze = add_eye_movements(gaze_poses, gaze, face.eye_offsets, face.attention)
    if gaze and placement.eyes:
        head = joints[anatomy.body.joints["head"]]
        eye_goals = compute_eye_goals(gaze_poses, anatomy, placement.eyes, gaze, head)
        eye_parents = compute_parent_states(anatomy, placement.eyes, head)
    known_joints = set(poses.rotations)
    if controls.poseable is not None:  # a mechanism that joins deforming bones is no body part
        known_joints &= set(anatomy.main_joints)
    known_states = {
        bone: joints[joint] for bone, joint in anatomy.joints.items() if joint in known_joints
    }
    solver = RigSolver(rig, controls, eye_parents | known_states, goals | eye_goals, existing_bases)
    solved = refine_bases(anatomy, controls, solver, joints, poses.fps)
    bases = control_goals.compute_reset_bases(
        anatomy, controls, set(poses.rotations), upper_body_only=keying.upper_body
    )
    bases |= {bone: solved[bone] for bone in goals}
    if root is not None and placement.keeps_root:
        bases.pop(root, None)
    elif root is not None:
        bases[root] = compute_root_basis(anatomy, root, solver.get_basis(root))
    if rig.own_object >= 0 and (root_motion or not placement.keeps_root):
        bases[rig.own_object] = Basis(*root_motion[::-1]) if root_motion else REST_BASIS
    if placement.parts != "all":
        part_controls = control_goals.select_part_controls(anatomy, controls, placement.parts)
        bases = {bone: bases[bone] for bone in part_controls}
    bases |= {eye.control: REST_BASIS for eye in placement.eyes}
    bases |= {bone: solved[bone] for bone in eye_goals}
    if not placement.spliced:
        bases |= _relax_undriven_fingers(source, anatomy)
    scales = {
        bone: compute_unsquash_scale(poses, limb, squash)
        for bone, (limb, squash) in controls.squashes.items()
        if bone in bases
    }
    return RigFit(
        poses=gaze_poses,
        bases=bases,
        scales=scales,
        controls=controls,
        solver=solver,
        joint_states=joints,
        root=root,
        missed_pins=scene_result.misses,
        eye_angles=compute_eye_angles(gaze_poses, gaze) if gaze and has_head else None,
        eye_positions=(compute_eye_level(gaze_poses, anatomy) + start_offset) / anatomy.body.size
        if has_head
        else None,
    )


def _hold_automatic_shoulders(poses: Poses, anatomy: Anatomy) -> None:
    """Drives the shoulders even if the motion has none, since a rig may move them by itself."""
    if resolve_controls(anatomy).spaces:
        for role in {f"{side}_shoulder" for side in SIDES} & anatomy.body.joints.keys():
            joint = anatomy.body.joints[role]
            poses.rotations[joint] = poses.get_all_rotations()[joint]


def _conform_to_rig(poses: Poses, controls: Controls) -> None:
    """Changes `poses` in place to what the rig can do, so that IK targets agree with the body."""
    for joint, blend in controls.followers.items():
        poses.rotations[joint] = blend.compute_rotation(poses.rotations.__getitem__)

    for limb, hinge in controls.hinges.items():
        constrain_to_hinge(poses, limb, hinge)
    straighten_virtual_limbs(poses)


def _compute_goals(
    anatomy: Anatomy,
    controls: Controls,
    joint_states: list[BoneState],
    keying: KeyingOptions,
    root_motion: BoneState | None,
) -> tuple[dict[int, BoneGoal], int | None]:
    """The goal of each bone to key, and the root bone if the take positions the character."""
    goals = control_goals.compute_control_goals(anatomy, controls, joint_states)
    if keying.upper_body:
        upper_controls = control_goals.select_part_controls(anatomy, controls, "upper_body")
        return {bone: goals[bone] for bone in upper_controls}, None
    goals |= control_goals.compute_translation_goal(anatomy, controls, goals)
    root = find_root(anatomy, set(goals))
    if root is not None and root_motion:
        goals[root] = BoneGoal(
            root_motion.rotation, anatomy.rig.bones[root].head + root_motion.head
        )
    return goals, root


def _relax_undriven_fingers(source: Poses, anatomy: Anatomy) -> dict[int, Basis]:
    controls = resolve_controls(anatomy)
    bases: dict[int, Basis] = {}
    for side in SIDES:
        if f"{side}_index_1" not in source.body.joints:
            bases |= compute_relaxed_fingers(anatomy, controls, side)
    return bases
