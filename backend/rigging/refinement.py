"""Corrects a solution against Blender's own evaluation, for mechanisms that `spaces` cannot model.

An automatic shoulder is one. The model is asked which channels would give the pose that was seen,
and their difference from the true channels is its defect, so it need only be roughly right. A rig
that it describes exactly costs one short check.
"""

from functools import partial

import numpy as np

from ..arrays import Array
from ..motion import filters
from ..motion import quaternions as quat
from ..motion.humanoid import LIMBS
from .anatomy import Anatomy
from .controls import Controls
from .rig import Basis, EvaluatePoses
from .solver import BoneGoal, BoneState, RigSolver

CHECKED_FRAME_COUNT = 8
SAMPLES_PER_SECOND = 10  # errors vary slowly, and are interpolated
MAX_ITERATIONS = 3
MAX_ERROR_RADIANS = 0.03
MAX_ERROR_METRES = 0.0005  # on a standard body
# An arm's IK target follows an error at the shoulder between these extensions, where the elbow's
# angle is most sensitive to it.
ARM_EXTENSION_RANGE = (0.8, 0.95)

Errors = dict[int, Array]  # by control: (frames, 6), a rotation vector and a displacement


def refine_bases(
    anatomy: Anatomy, controls: Controls, solver: RigSolver, joints: list[BoneState], fps: float
) -> dict[int, Basis]:
    """Return, for each of the solver's goals, the channels with which the rig reaches it."""
    modelled = {bone: solver.get_basis(bone) for bone in solver.goals}
    if not (controls.spaces and controls.poseable):
        return modelled
    frame_count = len(joints[0].head)
    tolerances = np.repeat([MAX_ERROR_RADIANS, MAX_ERROR_METRES * anatomy.body.size], 3)

    def select_frames(count: float) -> Array:
        return np.unique(np.linspace(0, frame_count - 1, max(round(count), 2)).round().astype(int))

    def is_accurate(errors: Errors) -> bool:
        return all((np.abs(error) < tolerances).all() for error in errors.values())

    with anatomy.rig.evaluator.open_copy(controls.poseable) as evaluate_poses:
        measure = partial(_measure_errors, anatomy, controls, evaluate_poses, solver.goals, joints)
        if is_accurate(measure(solver.bases, select_frames(CHECKED_FRAME_COUNT))):
            return modelled
        frames = select_frames(frame_count / fps * SAMPLES_PER_SECOND)
        positions = np.interp(np.arange(frame_count), frames, np.arange(len(frames)))
        bases = dict(modelled)
        for iteration in range(MAX_ITERATIONS):
            errors = measure(solver.bases | bases, frames)
            if iteration and is_accurate(errors):
                break
            seen = solver.replace_goals(
                {
                    bone: _move_goal(
                        solver.goals[bone], -filters.interpolate_cubic(error, positions)
                    )
                    for bone, error in errors.items()
                }
            )
            for bone in errors:
                bases[bone] = _add_defect(modelled[bone], bases[bone], seen.get_basis(bone))
    return bases


def _add_defect(modelled: Basis, actual: Basis, explanation: Basis) -> Basis:
    defect = quat.multiply(actual.rotation, quat.invert(explanation.rotation))
    location = modelled.location + actual.location - explanation.location
    return Basis(location, quat.multiply(defect, modelled.rotation))


def _move_goal(goal: BoneGoal, error: Array) -> BoneGoal:
    rotation, head = goal
    if rotation is not None:
        rotation = quat.multiply(quat.from_rotation_vector(error[:, :3]), rotation)
    return BoneGoal(rotation, None if head is None else head + error[:, 3:])


def _measure_errors(
    anatomy: Anatomy,
    controls: Controls,
    evaluate_poses: EvaluatePoses,
    goals: dict[int, BoneGoal],
    joints: list[BoneState],
    bases: dict[int, Basis],
    frames: Array,
) -> Errors:
    """Return how far each control is from `goals` at `frames`, with these `bases`."""
    rig, body = anatomy.rig, anatomy.body
    bases = {
        bone: Basis(*(values[frames] if values.ndim > 1 else values for values in basis))
        for bone, basis in bases.items()
        if not rig.bones[bone].is_object
    }
    observed = sorted(controls.observable & goals.keys())
    tops = [body.joints[limb[0]] for limb in LIMBS]
    bones = observed + [anatomy.bones[joint] for joint in tops]
    matrices = evaluate_poses(bases, [()] * len(frames), bones).swapaxes(0, 1)
    heads = matrices[..., :3, 3]
    top_errors = np.array([joints[joint].head[frames] for joint in tops]) - heads[len(observed) :]

    errors = {}
    for bone, matrix, head in zip(observed, matrices, heads, strict=False):
        errors[bone] = error = np.zeros((len(frames), 6))
        rotation_goal, head_goal = goals[bone]
        if rotation_goal is not None:
            expected = quat.multiply(rotation_goal[frames], rig.bones[bone].rotation)
            actual = quat.from_scaled_matrix(matrix[:, :3, :3])
            error[:, :3] = quat.to_rotation_vector(quat.multiply(expected, quat.invert(actual)))
        if head_goal is not None:
            error[:, 3:] = head_goal[frames] - head
    if controls.anchor in errors:
        errors[controls.anchor][:, 3:] = top_errors[1::2].mean(0)  # of the two thighs
    for limb, top_error in zip(LIMBS[::2], top_errors[::2], strict=True):
        points = np.array([joints[body.joints[role]].head[frames] for role in limb])
        extension = quat.norm(points[2] - points[0]) / quat.norm(np.diff(points, axis=0)).sum(0)
        weights = filters.smoothstep(extension, *ARM_EXTENSION_RANGE)[:, None]
        for bone in controls.targets & errors.keys():
            if controls.bindings[bone].joint == body.joints[limb[2]]:
                errors[bone][:, 3:] -= weights * top_error
    return errors
