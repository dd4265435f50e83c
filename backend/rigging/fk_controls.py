"""Finds the controls that rotate the body's joints, from what each control was seen to turn."""

from itertools import takewhile

import numpy as np

from ..arrays import Array
from ..motion import quaternions as quat
from ..motion.humanoid import LIMBS, SIDES
from .anatomy import Anatomy
from .controls import Controls, JointBinding
from .probing import MAX_RESPONSE_ERROR, PROBE_RADIANS, PROBE_TURN, ProbedMode, matches_probe
from .virtual_joints import is_virtual

MAX_PIVOT_DISTANCE = (
    0.5  # from a control to the joint that it turns, in lengths of the joint's bone
)
MIN_PELVIS_SHIFT = 0.005  # metres on a standard body, for a probe to count as moving the pelvis
TAIL_COST = (
    0.3  # of a control's tail being a bone's length from the joint's, against 1 for its head
)


class FkSearch:
    """Adds rotation controls to `controls`, for one setting of a rig's switches."""

    def __init__(self, anatomy: Anatomy, mode: ProbedMode, controls: Controls) -> None:
        self._anatomy, self._mode, self._controls = anatomy, mode, controls
        self._rig, self._body = anatomy.rig, anatomy.body
        self._candidates = [control for control in mode.turns if mode.can_turn(control)]
        self.active_controls: dict[int, int] = {}  # by joint, the one that turns it in this mode
        joints = anatomy.body.joints
        self._next_joints = {
            joints[limb[index]]: joints[limb[index + 1]]
            for limb in LIMBS
            for index in (0, 1)
            if not is_virtual(anatomy.body.skeleton, joints[limb[index + 1]])
        }

    def _get_segment(self, joint: int) -> Array:
        skeleton = self._body.skeleton
        if joint not in self._next_joints:
            return skeleton.tips[joint]
        return skeleton.rest_positions[self._next_joints[joint]] - skeleton.rest_positions[joint]

    def _turns_joint(self, control: int, joint: int) -> bool:
        """Only the swing counts, as rigs spread twist over several bones or along a B-Bone."""
        rotations, bone = self._mode.turns[control].rotations, self._anatomy.bones[joint]
        if not rotations[bone].any():
            return False
        if joint in self._next_joints:
            return self._turns_segment(control, joint, self._next_joints[joint])
        thighs = (self._body.joints[f"{side}_thigh"] for side in SIDES)
        if joint == self._body.joints["hips"] and not self._turns_segment(control, *thighs):
            return False
        axis = quat.rotate(self._mode.orientations[bone], quat.Y)
        return matches_probe(np.cross(rotations[bone], axis), np.cross(rotations[control], axis))

    def _turns_segment(self, control: int, start_joint: int, end_joint: int) -> bool:
        rotations, displacements = self._mode.turns[control]
        start, end = self._anatomy.bones[start_joint], self._anatomy.bones[end_joint]
        segment = self._mode.heads[end] - self._mode.heads[start]
        expected = quat.rotate(quat.from_rotation_vector(rotations[control]), segment) - segment
        return matches_probe(displacements[end] - displacements[start], expected)

    def _compute_cost(self, control: int, joint: int) -> float:
        """The best control has a shape, and lies where the joint's bone does."""
        bone, segment = self._rig.bones[control], self._get_segment(joint)
        head = self._body.skeleton.rest_positions[joint]
        pivot_distance = min(quat.norm(bone.head - head), quat.norm(bone.head - head - segment))
        distance = pivot_distance + TAIL_COST * quat.norm(bone.tail - head - segment)
        return round(float(distance / quat.norm(segment)), 2) + (not bone.has_shape)

    def _bind_control(self, control: int, joint: int, *, with_location: bool = False) -> None:
        mode, bone = self._mode, self._anatomy.bones[joint]
        to_rest = quat.invert(mode.neutral_rotations[bone])
        is_plain = not any(map(self._rig.is_constrained, self._rig.get_root_path(control)))
        point = None
        if with_location or (is_plain and mode.carries_bone(control, bone)):
            lever = quat.rotate(to_rest, mode.heads[control] - mode.heads[bone])
            point = self._body.skeleton.rest_positions[joint] + lever
        offset = quat.multiply(to_rest, mode.neutral_rotations[control])
        if control == bone and not with_location:
            point, offset = self._rig.bones[bone].head, quat.IDENTITY
        self._controls.bindings.setdefault(control, JointBinding(joint, point, offset))
        self.active_controls.setdefault(joint, control)

    def bind_torso(self) -> None:
        """Bind the anchor, and the controls of the hips, the spine and the neck."""
        mode, controls, joints = self._mode, self._controls, self._anatomy.torso_joints
        trunk = [self._anatomy.get_bone_index(limb[0]) for limb in LIMBS]
        thighs, chest = trunk[1::2], self._body.joints.get("chest", joints[0])
        pelvis = self._body.get_midpoint("thigh")
        anchors = [
            control
            for control in mode.shifts
            if all(mode.carries_bone(control, bone) for bone in (control, *trunk))
            and quat.norm(mode.heads[control] - pelvis) < quat.norm(self._body.floor - pelvis) / 2
        ]
        turning_anchors = [item for item in anchors if self._turns_joint(item, joints[0])]
        options: dict[int, list[int]] = {}
        for control in self._candidates:
            turned = [joint for joint in joints if self._turns_joint(control, joint)]
            if joints[0] in turned:  # a reversed chain bends the spine downward from a pivot
                turned = list(takewhile(turned.__contains__, joints))[::-1]
                if chest in turned:  # it turns the whole body, which is the anchor's job
                    turned = [] if turning_anchors else joints[:1]
            if turned and control not in controls.targets:
                options.setdefault(turned[0], []).append(control)
        if joints[0] not in options:  # the pelvis may be several joints that move as one
            lowest = min(options, default=-1)
            if any(self._turns_joint(item, joints[0]) for item in options.get(lowest, ())):
                options[joints[0]] = options.pop(lowest)
        anchor_joint = joints[0]
        for joint in joints:
            if joint in options:
                control = min(options[joint], key=lambda item: self._compute_cost(item, joint))
                self._bind_control(control, joint)
                shift = quat.norm(mode.turns[control].displacements[thighs].mean(0))
                if shift > MIN_PELVIS_SHIFT * self._body.size:
                    anchor_joint = joint
        if chest in options:  # animators adjust the whole chest with its main control
            self._bind_control(options[chest][-1], chest)
        if anchors and controls.anchor < 0:
            controls.fixed_to_hips = set(joints[: joints.index(anchor_joint) + 1])
            controls.anchor = min(
                turning_anchors or anchors, key=lambda item: not self._rig.bones[item].has_shape
            )
            self._bind_control(controls.anchor, anchor_joint, with_location=True)

    def find_spine_switches(self, switches: list[str]) -> list[str]:
        """Return the first of `switches` that disconnects the chest's control, if there is one."""
        chest = self._body.joints.get("chest", -1)
        if not switches or chest not in self.active_controls:
            return []
        control, bone = self.active_controls[chest], self._anatomy.bones[chest]
        responses = self._mode.measure_responses(
            [({control: PROBE_TURN}, [switch]) for switch in switches]
        )
        limit = MAX_RESPONSE_ERROR * quat.norm(self._mode.turns[control].rotations[bone])
        return [
            switch
            for switch, response in zip(switches, responses, strict=True)
            if quat.norm(response.rotations[bone]) < limit
        ][:1]

    def bind_limbs(self, skipped_joints: set[int]) -> None:
        """Bind a control to each limb and finger joint that lacks one in this mode."""
        body, bindings = self._body, self._controls.bindings
        torso = self._anatomy.torso_joints
        known_joints = set(self._anatomy.main_joints)
        for joint in sorted(known_joints - skipped_joints - set(torso)):
            if is_virtual(body.skeleton, joint):
                continue
            ancestors = [
                item for item in body.skeleton.get_root_path(joint) if item in known_joints
            ]
            max_shift = MAX_PIVOT_DISTANCE * PROBE_RADIANS * quat.norm(self._get_segment(joint))
            options = [
                control
                for control in self._candidates
                if self._turns_joint(control, joint)
                and not any(self._turns_joint(control, item) for item in ancestors[-2:-1])
            ]
            if bound := [
                item for item in options if item in bindings and bindings[item].joint == joint
            ]:
                self.active_controls[joint] = bound[0]
                continue
            options = [
                control
                for control in options
                if control not in bindings
                and quat.norm(self._mode.turns[control].displacements[self._anatomy.bones[joint]])
                < max_shift
            ]
            if options:
                self._bind_control(
                    min(options, key=lambda item: self._compute_cost(item, joint)), joint
                )
