"""Selects the bones of a rig that form the body."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..errors import MamboError
from ..motion import quaternions as quat
from ..motion.humanoid import Humanoid
from ..motion.mapping import find_humanoid, guess_roles
from ..motion.skeleton import Skeleton
from .deform_tree import BoneTree, DeformingBones, build_deform_tree, reattach_extremities
from .rig import Rig
from .virtual_joints import add_virtual_joints, is_virtual

MIN_FINGER_COUNT = 3  # a forearm with this many children may have fingers and no hand
VIRTUAL_JOINT_PENALTY = 2.5  # subtracted from the score of a body whose limbs lack bones


@dataclass(frozen=True, eq=False)
class Anatomy:
    """A rig, and the humanoid that a subset of its bones forms."""

    rig: Rig
    body: Humanoid
    deforming: DeformingBones

    @cached_property
    def bones(self) -> list[int]:
        """The bone index of each joint. A virtual joint has the bone that it lies on."""
        skeleton, bones = self.body.skeleton, list[int]()
        for joint, name in enumerate(skeleton.names):
            is_real = not is_virtual(skeleton, joint)
            bones.append(self.rig.index[name] if is_real else bones[skeleton.parents[joint]])
        return bones

    @cached_property
    def joints(self) -> dict[int, int]:
        """The joint index of each bone that is part of the body."""
        return {bone: joint for joint, bone in reversed(list(enumerate(self.bones)))}

    def get_bone_index(self, role: str) -> int:
        """Return the index of the bone with this role."""
        return self.bones[self.body.joints[role]]

    @cached_property
    def torso_joints(self) -> list[int]:
        """The joints from the hips to the head."""
        body = self.body
        joints = body.get_chain("spine", "chest") + body.get_chain("neck", "head")
        return [
            body.joints["hips"],
            *(item for item in joints if not is_virtual(body.skeleton, item)),
        ]

    @cached_property
    def main_joints(self) -> list[int]:
        """The joints that have a role or are part of the spine or the neck, parents first."""
        return sorted({*self.body.joints.values(), *self.torso_joints})

    def list_attached_bones(self, role: str) -> list[int]:
        """Return the bones that move with `role`: what it carries, and what its twins carry."""
        joints = self.body.list_subtree(role)
        if is_virtual(self.body.skeleton, self.body.joints[role]):
            joints.remove(self.body.joints[role])
        is_attached = {-1: False} | {self.bones[joint]: True for joint in joints}

        def check_bone(bone: int) -> bool:
            if bone not in is_attached:
                is_attached[bone] = False  # ends a cycle
                is_attached[bone] = bone not in self.joints and (
                    self.joints.get(self.deforming.find_twin(bone)) in joints
                    or check_bone(self.rig.bones[bone].carrier)
                )
            return is_attached[bone]

        return [bone for bone in self.rig.index.values() if check_bone(bone)]

    def compute_joint_positions(self, matrices: Array, joints: list[int]) -> Array:
        """Return (..., joints, 3) from evaluated bone `matrices` (..., bones, 4, 4)."""
        bones = [self.rig.bones[self.bones[joint]] for joint in joints]
        offsets = self.body.skeleton.rest_positions[joints] - [bone.head for bone in bones]
        points = quat.rotate(quat.invert(np.array([bone.rotation for bone in bones])), offsets)
        matrices = matrices[..., [self.bones[joint] for joint in joints], :3, :]
        return np.einsum("...jab,jb->...ja", matrices[..., :3], points) + matrices[..., 3]


def find_anatomy(rig: Rig) -> Anatomy:
    """Return the humanoid that the deforming bones form or, failing that, that all bones form."""
    deforming = DeformingBones(rig)
    with suppress(MamboError):
        return _build_anatomy(deforming, build_deform_tree(deforming))
    return _build_anatomy(deforming, {bone: rig.bones[bone].parent for bone in rig.index.values()})


def _build_anatomy(deforming: DeformingBones, tree: BoneTree) -> Anatomy:
    rig = deforming.rig
    skeleton = _complete_limbs(rig, build_skeleton(rig, reattach_extremities(rig, tree)))
    corrections = dict(rig.corrections)
    for role, name in corrections.items():  # a control stands for the deforming bone that it moves
        if name in rig.index and name not in skeleton.names:
            twin = deforming.find_twin(rig.index[name])
            corrections[role] = rig.bones[twin].name if twin >= 0 else name
    return Anatomy(rig, find_humanoid(skeleton, rig.up, rig.front, corrections), deforming)


def _complete_limbs(rig: Rig, skeleton: Skeleton) -> Skeleton:
    """Return `skeleton`, with virtual wrists, ankles, elbows or knees if that fits much better."""
    joints, _, best_score = guess_roles(skeleton, rig.up, rig.front)
    if best_score > 0 and len(skeleton.children[joints["left_forearm"]]) < MIN_FINGER_COUNT:
        return skeleton
    best = skeleton
    for fractions in ((1.0,), (0.5, 1.0)):
        candidate = add_virtual_joints(skeleton, fractions)
        score = guess_roles(candidate, rig.up, rig.front).score
        if (score := score - VIRTUAL_JOINT_PENALTY * len(fractions)) > best_score:
            best_score, best = score, candidate
    return best


def build_skeleton(rig: Rig, tree: BoneTree) -> Skeleton:
    """Return the bones of `tree` as a skeleton in armature space, in breadth-first order."""
    children: dict[int, list[int]] = {}
    for bone in sorted(tree):
        children.setdefault(tree[bone], []).append(bone)
    order = list(children.get(-1, []))
    for bone in order:  # `order` is also the queue of the traversal
        order += children.get(bone, [])
    if not order:
        raise MamboError("It has no bones.")
    joint_by_bone = {-1: -1} | {bone: joint for joint, bone in enumerate(order)}
    parents = tuple(joint_by_bone[tree[bone]] for bone in order)
    bones = [rig.bones[bone] for bone in order]
    heads = np.array([bone.head for bone in bones])
    parent_heads = np.array([heads[parent] if parent >= 0 else np.zeros(3) for parent in parents])
    tips = np.array([bone.tail - bone.head for bone in bones])
    return Skeleton(tuple(bone.name for bone in bones), parents, heads - parent_heads, tips)
