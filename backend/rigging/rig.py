"""A Blender armature as plain data, in armature space."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Array
from ..motion import quaternions as quat

COPY_CONSTRAINTS = ("COPY_ROTATION", "COPY_TRANSFORMS")
TRACK_CONSTRAINTS = ("DAMPED_TRACK", "STRETCH_TO", "TRACK_TO", "LOCKED_TRACK")
DRIVER = "DRIVER"  # in `Bone.constraint_kinds`: a driver sets its location or rotation
REST_LOCATION_TOLERANCE = 1e-4  # bone lengths
REST_ROTATION_TOLERANCE = 1e-5  # of a quaternion's vector part


class Basis(NamedTuple):
    """The values of a bone's location and rotation channels (Blender's `matrix_basis`)."""

    location: Array  # (3,) or (frames, 3)
    rotation: Array  # (4,) or (frames, 4)


REST_BASIS = Basis(np.zeros(3), quat.IDENTITY)


@dataclass(frozen=True)
class BoneConstraint:
    """An IK, copy or track constraint. Targets are bone indices."""

    kind: str  # Blender's `Constraint.type`
    target: int
    influence: float
    pole: int = -1  # the IK pole target, or -1
    pole_angle: float = 0.0  # radians
    chain: int = 0  # the IK chain length; 0 extends to the root
    use_tail: bool = True


@dataclass(frozen=True, eq=False)
class Bone:
    """A bone, or an object that a constraint targets: parentless, with its rest at the origin."""

    name: str
    parent: int  # -1 for none
    head: Array  # (3,), at rest
    tail: Array  # (3,), at rest
    rotation: Array  # (4,), the rest orientation
    basis: Basis  # at the first frame of the take
    pose_rotation: Array  # (4,), the evaluated rotation from rest at the current frame
    mode: str = "QUATERNION"  # Blender's `rotation_mode`
    scale: float = 1.0  # the mean of the pose scale
    keyed: bool = False  # whether the active action animates it
    connected: bool = False
    deforms: bool = False
    inherits_rotation: bool = True
    local_location: bool = True
    hinge: int | None = None  # the only local axis that its IK limits leave free
    fk_hinge: int | None = None  # the only local axis that its locks and Limit Rotation leave free
    constraints: tuple[BoneConstraint, ...] = ()  # its IK, copy and track constraints, in order
    constraint_kinds: frozenset[str] = frozenset()  # of all that can move it, and `DRIVER`
    inputs: tuple[int, ...] = ()  # the bones that any of its constraints or drivers read
    carrier: int = -1  # the bone that positions its head: its parent, or a constraint's target
    has_shape: bool = False  # a custom shape, which marks a control
    is_locked: bool = False  # in all of its location and rotation channels
    is_object: bool = False

    def compute_fingerprint(self) -> Hashable:
        """A value that changes with the bone's construction, and not with its pose."""
        rest = np.concatenate([self.head, self.tail, self.rotation]).tobytes()
        flags = self.connected, self.inherits_rotation, self.local_location, self.has_shape
        targets = tuple((item.target, item.pole) for item in self.constraints)
        return self.name, self.parent, self.inputs, targets, rest, flags, self.is_locked, self.hinge

    @property
    def at_rest(self) -> bool:
        """Whether the bone is neither keyed nor posed."""
        length = np.linalg.norm(self.tail - self.head)
        is_translated = np.abs(self.basis.location).max() > REST_LOCATION_TOLERANCE * length
        is_rotated = np.abs(self.basis.rotation[1:]).max() > REST_ROTATION_TOLERANCE
        return not (self.keyed or is_translated or is_rotated)


class EvaluatePoses(Protocol):
    def __call__(
        self, bases: dict[int, Basis], switches: Sequence[Collection[str]], bones: list[int]
    ) -> Array:
        """Return the armature-space matrices (frames, bones, 4, 4) of a rig's copy.

        `switches` has, for each frame, the switches that are flipped.
        """


class RigEvaluator(Protocol):
    """Blender's evaluation of a rig's constraints and drivers."""

    def compute_fingerprint(self, bones: Collection[int]) -> Hashable:
        """A value that changes with any setting that affects how `bones` evaluate."""

    def list_switches(self, bones: Collection[int]) -> list[str]:
        """The data paths of the custom properties that drive the constraints of `bones`."""

    def open_copy(self, controls: Collection[int]) -> AbstractContextManager[EvaluatePoses]:
        """Creates an unanimated copy of the rig, in which `controls` are at rest."""


@dataclass(frozen=True, eq=False)
class Rig:
    """The bones of an armature, and the world's orientation and scale in armature space."""

    bones: tuple[Bone, ...]
    up: Array  # (3,), the world's +Z
    front: Array  # (3,), the world's -Y
    units_per_metre: float  # the length of one metre in armature units
    corrections: dict[str, str]  # the user's overrides of the bone map: bone name by role
    evaluator: RigEvaluator
    own_object: int = -1  # the index of the armature object, if it carries the root motion

    @cached_property
    def index(self) -> dict[str, int]:
        """The bone indices by name, without objects."""
        return {bone.name: index for index, bone in enumerate(self.bones) if not bone.is_object}

    def get_root_path(self, bone: int) -> list[int]:
        """Return the bones from the root down to `bone`, inclusive."""
        path = []
        while bone >= 0:
            path.append(bone)
            bone = self.bones[bone].parent
        return path[::-1]

    def get_carrier_path(self, bone: int) -> list[int]:
        """Return the bones that position `bone`, from its own carrier upward."""
        path = [bone]
        while (carrier := self.bones[path[-1]].carrier) >= 0 and carrier not in path:
            path.append(carrier)
        return path[1:]

    def get_ik_chain(self, owner: int, constraint: BoneConstraint) -> list[int]:
        """Return the bones that an IK constraint on `owner` rotates, from the top down."""
        last = owner if constraint.use_tail else self.bones[owner].parent
        return self.get_root_path(last)[-constraint.chain :]

    @cached_property
    def ik_owners(self) -> dict[int, list[int]]:
        """For each bone in an IK chain, the bones whose IK constraints rotate it."""
        owners: dict[int, list[int]] = {}
        for owner, bone in enumerate(self.bones):
            for constraint in bone.constraints:
                if constraint.kind == "IK":
                    for member in self.get_ik_chain(owner, constraint):
                        owners.setdefault(member, []).append(owner)
        return owners

    def is_constrained(self, bone: int) -> bool:
        """Return whether anything but its parent and its own channels can move `bone`."""
        return bool(self.bones[bone].constraint_kinds) or bone in self.ik_owners

    def list_inputs(self, index: int) -> list[int]:
        """Return the bones that move a bone directly. A missing parent is -1."""
        bone = self.bones[index]
        return [bone.parent, *bone.inputs, *self.ik_owners.get(index, ())]

    def find_dependencies(self, bones: Iterable[int]) -> set[int]:
        """Return `bones` with every bone that can move them, recursively."""
        visited, stack = {-1}, list(bones)
        while stack:
            index = stack.pop()
            if index in visited:
                continue
            visited.add(index)
            stack += self.list_inputs(index)
        return visited - {-1}
