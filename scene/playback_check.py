"""Checks that the deforming bones, as Blender evaluates them, follow a take that was keyed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..backend.arrays import Array
from ..backend.errors import MamboError
from ..backend.motion import quaternions as quat
from ..backend.motion.humanoid import LIMBS, STANDARD_LEG_LENGTH
from ..backend.rigging.control_goals import select_part_joints
from .evaluation import remove_root_transform, sample_pose_matrices
from .takes import SolvedTake

CHECKED_FRAME_COUNT = 5
# Errors are in limb lengths. With a driver or a constraint that overrides the keys, the maximum
# error must be within the first tolerance. Otherwise the median error must be within the second,
# which allows for joint limits, IK without a pole, and stretching.
OVERRIDE_TOLERANCE = 0.05
DEFAULT_TOLERANCE = 0.35
PELVIS_TOLERANCE = 0.25  # of the maximum error, since no joint limit or IK solver affects it
MAX_SCALE_DEVIATION = 0.05  # beyond it, the user has scaled the body and its position differs
COPY_CONSTRAINT_TYPES = ("COPY_LOCATION", "COPY_ROTATION", "COPY_TRANSFORMS")


@dataclass(frozen=True, kw_only=True)
class _Influences:
    """What moves one body part, other than the take's keys."""

    overrides: list[str]  # a description of each driver or constraint that replaces the keys
    is_directed: bool  # the user has attached the part to another object, or aimed it at one
    constraint_names: list[str]


def check_playback(solved: SolvedTake) -> None:
    """Raises MamboError, naming the cause, if the armature does not play `solved`."""
    fit, anatomy, armature = solved.fit, solved.anatomy, solved.armature
    if fit.root in fit.solver.goals and (drivers := _list_driver_overrides(solved, {fit.root})):
        raise MamboError(f"Its root does not follow the take, because of {drivers[0]}.")
    candidates = solved.unblended_indices
    positions = np.linspace(0, len(candidates) - 1, CHECKED_FRAME_COUNT).round().astype(int)
    indices = np.unique(candidates[positions])
    matrices = sample_pose_matrices(armature, (solved.write_options.start_frame + indices).tolist())
    matrices = remove_root_transform(armature, matrices, fit.root)

    def get_positions(roles: tuple[str, ...]) -> tuple[Array, Array]:
        """(roles, frames, 3), as evaluated and as expected."""
        joints = [anatomy.body.joints[role] for role in roles]
        actual = anatomy.compute_joint_positions(matrices, joints).swapaxes(0, 1)
        for index, role in enumerate(roles):
            if (bone := _find_deforming_bone(solved, role)) != anatomy.get_bone_index(role):
                actual[index] = matrices[:, bone, :3, 3]
        expected = np.array([fit.joint_states[joint].head for joint in joints])
        if fit.root is not None:
            rotation, head = fit.solver.get_state(fit.root)
            expected = quat.rotate(quat.invert(rotation), expected - head)
            expected = expected + anatomy.rig.bones[fit.root].head
        return actual, expected[:, indices]

    part_joints = select_part_joints(anatomy, fit.controls, solved.parts)
    for limb in LIMBS:
        if anatomy.body.joints[limb[1]] in part_joints:
            actual, expected = map(_normalize_limb, get_positions(limb))
            _check_errors(solved, limb, quat.norm(actual - expected))

    hips_scales = np.linalg.norm(matrices[:, anatomy.get_bone_index("hips"), :3, :3], axis=-2)
    if solved.has_exact_position and np.abs(hips_scales - 1).max() < MAX_SCALE_DEVIATION:
        actual, expected = get_positions(("left_thigh", "right_thigh"))
        errors = quat.norm((actual - expected).mean(0)) / (STANDARD_LEG_LENGTH * anatomy.body.size)
        _check_errors(solved, ("hips",), errors[None])


def _normalize_limb(positions: Array) -> Array:
    """(2, frames, 3): the middle and the end joint from the top one, in limb lengths."""
    length = quat.norm(np.diff(positions, axis=0)).sum(0)
    return (positions[1:] - positions[0]) / np.maximum(length, 1e-9)[:, None]


def _check_errors(solved: SolvedTake, roles: tuple[str, ...], errors: Array) -> None:
    """`errors` is (joints, frames), and its last joint is the end of the limb."""
    if errors.max() <= OVERRIDE_TOLERANCE + solved.key_tolerance:
        return
    influences = _find_influences(solved, roles)
    part = roles[-1].replace("_", " ")
    if influences.overrides:
        raise MamboError(
            f"The take does not play on its {part}, because of {influences.overrides[0]}. "
            "Disable that, or animate what it follows."
        )
    error, tolerance = np.median(errors[-1]), DEFAULT_TOLERANCE
    if roles == ("hips",):
        error, tolerance = errors.max(), PELVIS_TOLERANCE
    if influences.is_directed or error <= tolerance + solved.key_tolerance:
        return
    bone = solved.anatomy.rig.bones[_find_deforming_bone(solved, roles[-1])]
    cause = "Check the bone map."
    if influences.constraint_names:
        cause = f"Check the bone map, and {', '.join(influences.constraint_names[:3])}."
    raise MamboError(
        f"The take does not play on its {part}: {bone.name} does not follow the keyed bones. "
        + cause
    )


def _find_deforming_bone(solved: SolvedTake, role: str) -> int:
    """The bone of `role` or, if that deforms nothing, a deforming bone that coincides with it."""
    anatomy = solved.anatomy
    index = anatomy.get_bone_index(role)
    if anatomy.rig.bones[index].deforms:
        return index
    return next(iter(anatomy.deforming.list_overlapping(index)), index)


def _list_driver_overrides(solved: SolvedTake, bones: set[Any]) -> list[str]:
    overrides = []
    for owner, track in solved.tracks:
        animation = owner.id_data.animation_data
        if track.bone in bones and animation:
            path = owner.path_from_id(track.channel)
            if any(curve.data_path == path and not curve.mute for curve in animation.drivers):
                overrides.append(f"the driver on the {track.channel} of {owner.name}")
    return overrides


def _find_influences(solved: SolvedTake, roles: tuple[str, ...]) -> _Influences:
    anatomy, armature, controls = solved.anatomy, solved.armature, solved.fit.controls
    is_arm = roles[-1].endswith("hand")
    # The end of a limb moves the joints above it only through an IK constraint.
    inner_roles = roles[:2]
    limb_bones = {anatomy.get_bone_index(role) for role in inner_roles}
    limb_bones |= {_find_deforming_bone(solved, role) for role in inner_roles}
    bones = anatomy.rig.find_dependencies(list(limb_bones)) - {solved.fit.root}
    end_bone = anatomy.get_bone_index(roles[-1])
    overrides = _list_driver_overrides(solved, bones)
    is_directed, constraint_names = False, []
    for index in sorted(bones | {end_bone}):
        if anatomy.rig.bones[index].is_object:
            continue
        pose_bone = armature.pose.bones[index]
        for constraint in pose_bone.constraints:
            is_active = constraint.is_valid and constraint.influence > 0 and not constraint.mute
            if not is_active or (index not in bones and constraint.type != "IK"):
                continue
            name = f"the constraint {constraint.name!r} on {pose_bone.name}"
            constraint_names.append(name)
            target = _find_unkeyed_target(constraint, solved.objects)
            if not target or constraint.type == "COPY_SCALE":
                continue
            is_hand_control = is_arm and index in controls.targets
            if (
                (target.type == "ARMATURE" and index in limb_bones and constraint.type != "IK")
                or (constraint.type in COPY_CONSTRAINT_TYPES and not is_hand_control)
                or (constraint.type == "IK" and roles[-1].endswith("foot"))
            ):
                overrides.append(f"{name}, which follows {target.name}")
            else:
                is_directed = True
    return _Influences(
        overrides=overrides, is_directed=is_directed, constraint_names=constraint_names[::-1]
    )


def _find_unkeyed_target(constraint: Any, keyed_objects: list[Any]) -> Any:
    targets = [getattr(constraint, "target", None)]
    targets += [item.target for item in getattr(constraint, "targets", ()) if item.weight > 0]
    return next((target for target in targets if target and target not in keyed_objects), None)
