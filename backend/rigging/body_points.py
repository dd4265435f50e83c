"""Predicts where given channel values put the body, in FK and in IK, without Blender."""

import numpy as np

from ..arrays import Array
from ..motion import quaternions as quat
from ..motion.humanoid import LIMBS
from .anatomy import Anatomy
from .controls import Controls, Limb
from .solver import BoneState, RigSolver

ROLL_LEVER_METRES = 0.1  # a point this far from each joint shows the joint's own rotation
ROLL_DIRECTIONS = quat.normalize(np.array([[1, 1, 0], [0, -1, 1]]))


def predict_body_points(anatomy: Anatomy, controls: Controls, solver: RigSolver) -> list[Array]:
    """Return points (frames, 3) whose displacement bounds that of the body."""
    body, skeleton = anatomy.body, anatomy.body.skeleton
    rest = skeleton.rest_positions

    def get_joint_state(control: int) -> BoneState:
        binding, (rotation, head) = controls.bindings[control], solver.get_state(control)
        rotation = quat.multiply(rotation, quat.invert(binding.offset))
        if binding.point is not None:
            head = head - quat.rotate(rotation, binding.point - rest[binding.joint])
        return BoneState(rotation, head)

    fk_controls = {
        binding.joint: control
        for control, binding in controls.bindings.items()
        if control not in controls.targets
    }
    fk_controls |= {j: c for j, c in controls.twist_sources.items() if j in anatomy.torso_joints}
    anchor, anchor_joint = (
        get_joint_state(controls.anchor),
        controls.bindings[controls.anchor].joint,
    )
    states: dict[int, BoneState] = {}

    def get_state(joint: int) -> BoneState:
        if joint not in states:
            parent = skeleton.parents[joint]
            if parent < 0 or joint == anchor_joint or joint in controls.fixed_to_hips:
                rotation, head = anchor.rotation, anchor.head
                head = head + quat.rotate(rotation, rest[joint] - rest[anchor_joint])
            else:
                rotation, head = get_state(parent)
                head = head + quat.rotate(rotation, skeleton.offsets[joint])
            if joint in fk_controls:
                rotation = get_joint_state(fk_controls[joint]).rotation
            states[joint] = BoneState(rotation, head)
        return states[joint]

    def list_points(state: BoneState) -> list[Array]:
        levers = ROLL_LEVER_METRES * body.size * ROLL_DIRECTIONS
        return [state.head + quat.rotate(state.rotation, lever) for lever in levers]

    parents = {skeleton.parents[joint] for joint in anatomy.main_joints}
    points = [get_state(joint).head for joint in anatomy.main_joints]
    for joint in anatomy.main_joints:
        if joint not in parents:
            points.append(
                get_state(joint).head + quat.rotate(states[joint].rotation, skeleton.tips[joint])
            )
    if "head" in body.joints:
        points += list_points(get_state(body.joints["head"]))
    for limb in LIMBS:
        top, middle, end = (get_state(body.joints[role]) for role in limb)
        points += list_points(end)
        for target in controls.targets:
            if controls.bindings[target].joint == body.joints[limb[2]]:
                effector = get_joint_state(target)
                fk_axis = end.head - top.head
                points += [effector.head, *list_points(effector)]
                points.append(
                    _solve_middle(anatomy, limb, top.head, middle.head, fk_axis, effector.head)
                )
                for joint in body.list_subtree(limb[2]) & set(anatomy.main_joints):
                    offset = quat.rotate(
                        quat.invert(end.rotation), get_state(joint).head - end.head
                    )
                    points.append(effector.head + quat.rotate(effector.rotation, offset))
                for pole in (
                    item
                    for item, binding in controls.poles.items()
                    if binding.end == body.joints[limb[2]]
                ):
                    pole_head = solver.get_state(pole).head
                    axis = effector.head - top.head
                    points.append(
                        _solve_middle(anatomy, limb, top.head, pole_head, axis, effector.head)
                    )
    return points


def _solve_middle(
    anatomy: Anatomy, limb: Limb, top: Array, hint: Array, hint_axis: Array, end: Array
) -> Array:
    """Return the elbow or knee, on the side of the limb where `hint` is off `hint_axis`."""
    upper, lower = (quat.norm(anatomy.body.get_rest_offset(*limb[i : i + 2])) for i in (0, 1))
    distance = np.minimum(quat.norm(end - top), upper + lower)[..., None]
    axis = quat.normalize(end - top)
    side = quat.normalize(np.cross(np.cross(hint_axis, hint - top), axis))
    along = (upper**2 - lower**2 + distance**2) / np.maximum(2 * distance, 1e-9)
    return top + along * axis + np.sqrt(np.maximum(upper**2 - along**2, 0)) * side
