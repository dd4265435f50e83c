"""Finds the controls of any rig: the body's own bones, and whatever probing shows to move them."""

from collections.abc import Hashable
from copy import copy
from functools import lru_cache

import numpy as np

from ..motion import quaternions as quat
from ..motion.bone_names import classify_bone_name
from ..motion.humanoid import LIMBS, REQUIRED_ROLES
from .anatomy import Anatomy
from .controls import Controls, JointBinding
from .fk_controls import FkSearch
from .ik_controls import FoldTest, bind_ik_chain, find_ik_chains
from .probing import PROBE_METRES, ProbedMode, list_dependents
from .rig import COPY_CONSTRAINTS, DRIVER, TRACK_CONSTRAINTS, EvaluatePoses
from .spaces import Blend, fit_space
from .virtual_joints import is_virtual

FULL_INFLUENCE = 0.99
MIN_EFFECT = 1e-3  # radians, or metres on a standard body
MAX_CACHED_RIGS = 16
# A bone of the body with any other constraint is a mechanism, in a rig whose controls have shapes.
POSEABLE_KINDS = {"IK", "COPY_ROTATION", "LIMIT_ROTATION", "DAMPED_TRACK", "TRACK_TO", "CHILD_OF"}

_controls_by_fingerprint: dict[Hashable, Controls] = {}


def resolve_controls(anatomy: Anatomy, driven_joints: set[int] | None = None) -> Controls:
    """Return the controls of `driven_joints`, which default to every joint that has a role."""
    rig, body = anatomy.rig, anatomy.body
    if driven_joints is None:
        driven_joints = set(anatomy.main_joints)
    probed = _get_probed_controls(anatomy)
    controls = copy(probed)
    controls.hinges = dict(probed.hinges)
    controls.bindings = {
        bone: binding
        for bone, binding in probed.bindings.items()
        if binding.joint in driven_joints or bone in probed.targets
    }
    for joint, bone in enumerate(anatomy.bones):
        parent = body.skeleton.parents[joint]
        # A detached bone does not inherit the motion of its anatomical parent, so it needs keys.
        is_detached = (
            parent >= 0
            and anatomy.bones[parent] not in rig.get_root_path(bone)
            and probed.poseable is None
            and not driven_joints.isdisjoint(body.skeleton.get_root_path(joint))
        )
        if (joint in driven_joints or is_detached) and not is_virtual(body.skeleton, joint):
            _bind_own_bone(anatomy, controls, joint)
    if controls.anchor < 0:
        controls.anchor = hips = anatomy.get_bone_index("hips")
        controls.bindings[hips] = JointBinding(body.joints["hips"], rig.bones[hips].head)
    for limb in LIMBS:
        for index, binding in controls.bindings.items():
            control = rig.bones[index]
            if binding.joint == body.joints[limb[1]] and control.fk_hinge is not None:
                axis = quat.rotate(control.rotation, np.eye(3)[control.fk_hinge])
                controls.hinges.setdefault(limb, quat.rotate(binding.offset, axis))
    return controls


def _bind_own_bone(anatomy: Anatomy, controls: Controls, joint: int) -> None:
    """Bind the joint's bone if it can be posed, and the objects and bones that it is aimed at."""
    rig, index = anatomy.rig, anatomy.bones[joint]
    bone = rig.bones[index]
    has_control = any(
        binding.joint == joint and control != index
        for control, binding in controls.bindings.items()
    )
    is_overridden = controls.poseable is not None and not _is_poseable(anatomy, controls, index)
    for constraint in bone.constraints:
        target = rig.bones[constraint.target]
        if constraint.kind == "COPY_TRANSFORMS" and constraint.influence > FULL_INFLUENCE:
            is_overridden = True
        if constraint.kind in COPY_CONSTRAINTS and target.is_object:
            previous = controls.bindings.get(constraint.target, JointBinding(joint))
            point = bone.head if constraint.kind == "COPY_TRANSFORMS" else previous.point
            controls.bindings[constraint.target] = JointBinding(joint, point, bone.rotation)
        elif constraint.kind in TRACK_CONSTRAINTS and constraint.target not in anatomy.joints:
            if target.is_object:
                controls.bindings.setdefault(constraint.target, JointBinding(joint, bone.tail))
            elif not (has_control or is_overridden) and constraint.target in (
                controls.poseable or ()
            ):
                controls.bindings.setdefault(constraint.target, JointBinding(joint, target.head))
    if not is_overridden and (rig.is_constrained(index) or not has_control):
        controls.bindings.setdefault(index, JointBinding(joint, bone.head))


def _is_poseable(anatomy: Anatomy, controls: Controls, index: int) -> bool:
    rig = anatomy.rig
    if anatomy.joints[index] in anatomy.main_joints:
        return index in (controls.poseable or ())
    path = [index] if rig.bones[index].deforms else rig.get_root_path(index)
    return not (
        rig.bones[index].is_locked or any(rig.bones[item].constraint_kinds for item in path)
    )


@lru_cache(maxsize=MAX_CACHED_RIGS)  # by the identity of `anatomy`
def _get_probed_controls(anatomy: Anatomy) -> Controls:
    rig, body, joints = anatomy.rig, anatomy.body, anatomy.main_joints
    bones = rig.find_dependencies(anatomy.bones[joint] for joint in joints)
    bones = {index for index in bones if not rig.bones[index].is_object}
    limb_bones = map(anatomy.get_bone_index, REQUIRED_ROLES[1:])
    if not any(map(rig.is_constrained, bones)) and not any(
        (parent := rig.bones[bone].parent) >= 0 and anatomy.deforming.find_twin(parent) == bone
        for bone in limb_bones
    ):
        return Controls()
    fingerprint = (
        tuple((index, rig.bones[index].compute_fingerprint()) for index in sorted(bones)),
        tuple(anatomy.bones),
        tuple(body.joints.items()),
        rig.evaluator.compute_fingerprint(bones),
    )
    if fingerprint not in _controls_by_fingerprint:
        if len(_controls_by_fingerprint) >= MAX_CACHED_RIGS:
            _controls_by_fingerprint.clear()
        candidates = _list_candidates(anatomy, bones)
        with rig.evaluator.open_copy(candidates) as evaluate_poses:
            controls = _probe_controls(anatomy, evaluate_poses, bones, candidates)
        _controls_by_fingerprint[fingerprint] = controls
    return _controls_by_fingerprint[fingerprint]


def _list_candidates(anatomy: Anatomy, bones: set[int]) -> list[int]:
    """Return those of `bones` that may be controls."""
    rig = anatomy.rig
    has_shapes = any(rig.bones[index].has_shape for index in bones)

    def is_candidate(index: int) -> bool:
        bone = rig.bones[index]
        if bone.is_locked or "mechanism" in classify_bone_name(bone.name):
            return False
        if bone.has_shape or not has_shapes:
            return True
        is_target = index in targets and not bone.constraint_kinds
        return is_target or (
            index in anatomy.joints and bone.constraint_kinds - {DRIVER} <= POSEABLE_KINDS
        )

    targets = {
        target
        for index in bones & anatomy.joints.keys()
        for constraint in rig.bones[index].constraints
        for target in (constraint.target, constraint.pole)
    }
    return list(filter(is_candidate, sorted(bones)))


def _probe_controls(
    anatomy: Anatomy, evaluate_poses: EvaluatePoses, bones: set[int], candidates: list[int]
) -> Controls:
    rig, body = anatomy.rig, anatomy.body
    dependents = list_dependents(rig, candidates, bones)
    # Every search then meets the controls that are nearest to the deforming bones first.
    dependents = dict(sorted(dependents.items(), key=lambda item: len(item[1])))

    def probe_mode(switches: tuple[str, ...]) -> ProbedMode:
        mode = ProbedMode(rig, evaluate_poses, switches, PROBE_METRES * body.size)
        mode.probe_controls(dependents)
        return mode

    controls, modes = Controls(), [probe_mode(())]
    mode_by_control: dict[int, ProbedMode] = {}

    def record_mode(mode: ProbedMode) -> None:
        for control in (*controls.bindings, *controls.poles):
            mode_by_control.setdefault(control, mode)

    searches = [FkSearch(anatomy, modes[0], controls)]
    searches[0].bind_torso()
    record_mode(modes[0])
    chains = find_ik_chains(anatomy, modes[0], bones)
    tests = [FoldTest(anatomy, modes[0], chains)]
    switches = tests[0].find_mode_switches(rig.evaluator.list_switches(bones))
    spine = rig.find_dependencies([anatomy.bones[body.joints.get("chest", 0)]])
    spine_switches = searches[0].find_spine_switches(rig.evaluator.list_switches(spine))
    controls.switches = (*switches, *spine_switches)
    if controls.switches:
        modes.append(probe_mode(controls.switches))
        tests.append(FoldTest(anatomy, modes[1], chains))
        searches.append(FkSearch(anatomy, modes[1], controls))
    if spine_switches:
        searches[1].bind_torso()
        record_mode(modes[1])
    for chain in chains:
        test = next((test for test in tests if test.states.get(chain.limb or ())), tests[0])
        bind_ik_chain(anatomy, controls, chain, test)
        record_mode(test.mode)
    for search, test in zip(searches, tests, strict=True):
        ik_limbs = [limb for limb, is_on in test.states.items() if is_on]
        search.bind_limbs({body.joints[role] for limb in ik_limbs for role in limb[:2]})
        record_mode(test.mode)

    controls.poseable = _find_effective_controls(anatomy, modes)
    controls.twist_sources = searches[0].active_controls
    for chain in chains:
        if chain.limb and tests[0].states.get(chain.limb) and len(chain.bones) == 2:
            joints = (body.joints[role] for role in chain.limb)
            controls.twist_sources.update(zip(joints, chain.bones, strict=False))
    controls.observable = {
        control
        for control in (*controls.bindings, *controls.poles)
        if control in modes[0].turns and control not in rig.ik_owners and modes[0].can_turn(control)
    }
    _fit_spaces(anatomy, controls, mode_by_control, modes[0])
    return controls


def _find_effective_controls(anatomy: Anatomy, modes: list[ProbedMode]) -> set[int]:
    """Return the controls that move the body, with those that are part of it."""
    bones = [anatomy.bones[joint] for joint in anatomy.body.joints.values()]
    return {
        control
        for mode in modes
        for responses in (mode.turns, mode.shifts)
        for control, (rotations, displacements) in responses.items()
        if control in anatomy.joints
        or np.abs([rotations[bones], displacements[bones] / anatomy.body.size]).max() > MIN_EFFECT
    }


def _find_ik_aim(anatomy: Anatomy, controls: Controls, mode: ProbedMode, index: int) -> int:
    """Return the bone that this one is only aimed at, if an IK control carries that, or else -1."""
    bone = anatomy.rig.bones[index]
    if bone.constraint_kinds == {"DAMPED_TRACK"} and len(bone.constraints) == 1:
        target = bone.constraints[0].target
        is_on = bone.constraints[0].influence > FULL_INFLUENCE and target < len(mode.heads)
        if is_on and any(
            mode.carries_bone(item, target) for item in controls.targets & mode.turns.keys()
        ):
            return target
    return -1


def _fit_spaces(
    anatomy: Anatomy, controls: Controls, modes: dict[int, ProbedMode], default_mode: ProbedMode
) -> None:
    """Model the nearest constrained bone above each control, and the joints that have none."""
    rig, torso = anatomy.rig, anatomy.torso_joints
    anchor = controls.anchor if controls.anchor >= 0 else anatomy.get_bone_index("hips")
    ancestors = rig.get_root_path(anchor)[::-1]
    joint_bones = [anatomy.bones[joint] for joint in anatomy.main_joints]
    probed = [
        bone
        for bone in dict.fromkeys([*controls.bindings, *ancestors, *joint_bones])
        if bone in default_mode.turns
    ]
    sources = list(dict.fromkeys([*probed, *joint_bones]))
    for control, mode in (dict.fromkeys(joint_bones, default_mode) | modes).items():
        if control not in mode.turns:
            continue
        path = rig.get_root_path(control)[::-1]
        if control in rig.ik_owners or not (mode.can_turn(control) or control in controls.poles):
            path = path[1:]
        independent = [item for item in sources if not mode.turns[control].rotations[item].any()]
        for bone in path:
            if bone != control and bone in sources:
                break
            if bone != control and (target := _find_ik_aim(anatomy, controls, mode, bone)) >= 0:
                controls.aims[bone] = target
                if target not in sources:
                    controls.spaces[target] = fit_space(
                        mode, target, list(controls.targets & mode.turns.keys()), probed
                    )
            elif rig.is_constrained(bone):
                controls.spaces[bone] = fit_space(mode, bone, independent, probed)
                break
    bound_joints = {-1: -1} | {
        bone: joint for joint, bone in controls.twist_sources.items() if joint in torso
    }
    bound_joints |= (
        {controls.anchor: controls.bindings[controls.anchor].joint} if controls.anchor >= 0 else {}
    )
    for joint in torso[1:]:
        bone = anatomy.bones[joint]
        if joint not in controls.twist_sources and bone not in default_mode.turns:
            bound = list(bound_joints)[1:]
            *indices, weight = fit_space(
                default_mode, bone, bound, bound, is_approximate=True
            ).rotation
            if -1 not in indices[: 3 if weight else 1]:
                base, start, end = (bound_joints[int(index)] for index in indices)
                controls.followers[joint] = Blend(base, start, end, weight)
