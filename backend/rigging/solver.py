"""Evaluates a rig for all frames at once, and solves for the channels that reach given goals.

It evaluates no constraint: the states of the body's bones are given, IK targets are placed to match
them, and a constrained bone between two controls follows its `Space`.
"""

from typing import NamedTuple

from ..arrays import Array
from ..motion import quaternions as quat
from .controls import Controls
from .rig import REST_BASIS, Basis, Rig
from .spaces import Space


class BoneState(NamedTuple):
    """The evaluated transform of a bone, in armature space."""

    rotation: Array  # (4,) or (frames, 4), the rotation from rest
    head: Array  # (3,) or (frames, 3)


class BoneGoal(NamedTuple):
    """A target `BoneState`. A field that is None is inherited from the parent."""

    rotation: Array | None
    head: Array | None


class RigSolver:
    """Evaluates bones on demand and caches the results. Dictionaries are keyed by bone index."""

    def __init__(
        self,
        rig: Rig,
        controls: Controls,
        known_states: dict[int, BoneState],
        goals: dict[int, BoneGoal],
        bases: dict[int, Basis],
    ) -> None:
        """A goal overrides a known state, which overrides a basis. Other bones are at rest."""
        self.rig = rig
        self.goals = goals
        self._spaces, self._aims = controls.spaces, controls.aims
        self.bases = dict(bases)
        self._arguments = controls, known_states, bases
        self._states = {bone: state for bone, state in known_states.items() if bone not in goals}

    def replace_goals(self, goals: dict[int, BoneGoal]) -> "RigSolver":
        controls, known_states, bases = self._arguments
        return RigSolver(self.rig, controls, known_states, self.goals | goals, bases)

    def get_basis(self, index: int) -> Basis:
        """Return the channel values of a bone, solving for them if it has a goal."""
        self.get_state(index)
        return self.bases.get(index, REST_BASIS)

    def get_state(self, index: int) -> BoneState:
        """Return the evaluated transform of a bone."""
        if index not in self._states:
            bone = self.rig.bones[index]
            # A dependency cycle reads this rest state, which ends the recursion.
            self._states[index] = BoneState(quat.IDENTITY, bone.head)
            if index in self.goals:
                self._states[index] = self._solve_goal(index, self.goals[index])
            else:
                self._states[index] = self._apply_basis(index)
        return self._states[index]

    def compute_parent_transform(self, index: int) -> tuple[Array, Array, Array]:
        """Return what a bone inherits: its rotation, its head, and the axes of its location."""
        bone = self.rig.bones[index]
        if index in self._spaces:
            rotation, head = self._evaluate_space(index, self._spaces[index])
            axes = bone.rotation if bone.local_location else quat.IDENTITY
            return rotation, head, quat.multiply(rotation, axes)
        if bone.parent < 0:
            return quat.IDENTITY, bone.head, bone.rotation if bone.local_location else quat.IDENTITY
        parent = self.rig.bones[bone.parent]
        parent_rotation, parent_head = self.get_state(bone.parent)
        rest_axes = bone.rotation if bone.local_location else parent.rotation
        head = parent_head + quat.rotate(parent_rotation, bone.head - parent.head)
        rotation = parent_rotation if bone.inherits_rotation else quat.IDENTITY
        return rotation, head, quat.multiply(parent_rotation, rest_axes)

    def _solve_goal(self, index: int, goal: BoneGoal) -> BoneState:
        """Store the basis that reaches `goal`, and return the resulting state."""
        bone = self.rig.bones[index]
        rotation, head, location_axes = self.compute_parent_transform(index)
        location, local_rotation = REST_BASIS
        if goal.head is not None and not bone.connected:
            location = quat.rotate(quat.invert(location_axes), goal.head - head)
            head = goal.head
        if goal.rotation is not None:
            difference = quat.multiply(quat.invert(rotation), goal.rotation)
            local_rotation = quat.change_basis(bone.rotation, difference)
            rotation = goal.rotation
        self.bases[index] = Basis(location, local_rotation)
        return BoneState(rotation, head)

    def _apply_basis(self, index: int) -> BoneState:
        bone = self.rig.bones[index]
        rotation, head, location_axes = self.compute_parent_transform(index)
        if index in self.bases:
            location, local_rotation = self.bases[index]
            difference = quat.change_basis(quat.invert(bone.rotation), local_rotation)
            rotation = quat.multiply(rotation, difference)
            if not bone.connected:
                head = head + quat.rotate(location_axes, location)
        if index in self._aims:
            direction = quat.rotate(quat.multiply(rotation, bone.rotation), quat.Y)
            swing = quat.find_shortest_arc(direction, self.get_state(self._aims[index]).head - head)
            rotation = quat.multiply(swing, rotation)
        return BoneState(rotation, head)

    def _evaluate_space(self, index: int, space: Space) -> BoneState:
        def get_rotation(source: int) -> Array:
            if source < 0:
                return quat.IDENTITY
            to_rest = quat.invert(space.neutral_rotations[source])
            return quat.multiply(self.get_state(source).rotation, to_rest)

        head = space.neutral_heads[index]
        if space.carrier >= 0:
            offset = head - space.neutral_heads[space.carrier]
            head = self.get_state(space.carrier).head + quat.rotate(
                get_rotation(space.carrier), offset
            )
        rotation = space.rotation.compute_rotation(get_rotation)
        return BoneState(quat.multiply(rotation, space.neutral_rotations[index]), head)
