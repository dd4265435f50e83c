"""Measures what each control of a rig does, by turning it and moving it in a copy of the rig."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..motion import quaternions as quat
from .rig import REST_BASIS, Basis, EvaluatePoses, Rig

PROBE_RADIANS = 0.25
PROBE_METRES = 0.02  # on a standard body
PROBE_AXIS = quat.normalize(np.array([1, 0.35, 0.8]))  # in the control's own axes
PROBE_TURN = Basis(np.zeros(3), quat.from_axis_angle(PROBE_AXIS, PROBE_RADIANS))
MAX_RESPONSE_ERROR = 0.25  # of a probe's size, for a bone to count as moving with the control


Probe = tuple[dict[int, Basis], Collection[str]]  # the posed controls, and the flipped switches


class Response(NamedTuple):
    """How far each bone is from the neutral pose. Both are (bones, 3), in armature space."""

    rotations: Array  # as rotation vectors
    displacements: Array


def matches_probe(actual: Array, expected: Array) -> bool:
    return bool(quat.norm(actual - expected) < MAX_RESPONSE_ERROR * quat.norm(expected))


class ProbedMode:
    """A rig's neutral pose and its responses, for one setting of its switches."""

    def __init__(
        self, rig: Rig, evaluate_poses: EvaluatePoses, switches: Collection[str], distance: float
    ) -> None:
        self._rig, self._evaluate_poses, self._switches = rig, evaluate_poses, switches
        self.shift_vector = distance * PROBE_AXIS
        (self.orientations,), (self.heads,) = self._evaluate_probes([({}, ())])
        rest_rotations = np.array([bone.rotation for bone in rig.bones[: len(self.heads)]])
        self.neutral_rotations = quat.multiply(self.orientations, quat.invert(rest_rotations))
        self.turns: dict[int, Response] = {}  # by control
        self.shifts: dict[int, Response] = {}

    def _evaluate_probes(self, probes: list[Probe]) -> tuple[Array, Array]:
        bases = {}
        for control in {control for pose, _ in probes for control in pose}:
            values = [pose.get(control, REST_BASIS) for pose, _ in probes]
            bases[control] = Basis(*map(np.array, zip(*values, strict=True)))
        switches = [[*self._switches, *others] for _, others in probes]
        bones = list(self._rig.index.values())
        matrices = np.nan_to_num(self._evaluate_poses(bases, switches, bones))
        return quat.from_scaled_matrix(matrices[..., :3, :3]), matrices[..., :3, 3]

    def measure_responses(self, probes: list[Probe]) -> list[Response]:
        orientations, heads = self._evaluate_probes(probes)
        rotations = quat.multiply(orientations, quat.invert(self.orientations))
        return list(map(Response, quat.to_rotation_vector(rotations), heads - self.heads))

    def create_shift(self, control: int, displacement: Array) -> Basis:
        """Return the basis that moves `control` by `displacement`, in armature space."""
        bone, axes = self._rig.bones[control], self.orientations[control]
        if not bone.local_location:
            axes = self.orientations[bone.parent] if bone.parent >= 0 else quat.IDENTITY
        return Basis(quat.rotate(quat.invert(axes), displacement), quat.IDENTITY)

    def probe_controls(self, dependents: dict[int, set[int]]) -> None:
        """Fill in `turns` and `shifts` for each control. `dependents` is what each can move."""
        batches = _group_independent(dependents)
        poses = [dict.fromkeys(batch, PROBE_TURN) for batch in batches]
        for batch in batches:
            poses.append({item: self.create_shift(item, self.shift_vector) for item in batch})
        responses = self.measure_responses([(pose, ()) for pose in poses])
        indices = {control: index for index, batch in enumerate(batches) for control in batch}
        for control, bones in dependents.items():
            mask = np.zeros((len(self.heads), 1), np.float32)
            mask[list(bones)] = 1
            self.turns[control], self.shifts[control] = (
                Response(rotations * mask, displacements * mask)
                for rotations, displacements in responses[indices[control] :: len(batches)]
            )

    def can_turn(self, control: int) -> bool:
        """Return whether the control's rotation channels work, and nothing overrides them."""
        expected = quat.rotate(self.orientations[control], PROBE_RADIANS * PROBE_AXIS)
        return matches_probe(self.turns[control].rotations[control], expected)

    def carries_bone(self, control: int, bone: int) -> bool:
        """Return whether moving `control` moves `bone` as far."""
        return matches_probe(self.shifts[control].displacements[bone], self.shift_vector)


def list_dependents(rig: Rig, controls: Collection[int], bones: set[int]) -> dict[int, set[int]]:
    """Return, for each of `controls`, those of `bones` that it can move."""
    followers: dict[int, list[int]] = {}
    for bone in bones:
        for source in rig.list_inputs(bone):
            followers.setdefault(source, []).append(bone)
    dependents = {}
    for control in controls:
        dependents[control] = visited = {control}
        stack = [control]
        while stack:
            new_bones = set(followers.get(stack.pop(), ())) - visited
            visited |= new_bones
            stack += new_bones
    return dependents


def _group_independent(dependents: dict[int, set[int]]) -> list[list[int]]:
    """Return batches of controls that move no bone in common, and so can be probed at once."""
    batches: list[tuple[list[int], set[int]]] = []
    for control, bones in dependents.items():
        batch = next((batch for batch in batches if batch[1].isdisjoint(bones)), None)
        if batch is None:
            batches.append(batch := ([], set()))
        batch[0].append(control)
        batch[1].update(bones)
    return [controls for controls, _ in batches]
