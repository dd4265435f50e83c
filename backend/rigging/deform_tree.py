"""Arranges the deforming bones of a rig as an anatomical hierarchy.

In a control rig, parents say little about anatomy: a forearm may be a child of the root, and be
held at the elbow by a constraint. So a deforming bone's anatomical parent is the deforming bone
that ends where it starts or, failing that, the one that whatever positions it moves with.
"""

from collections import Counter

import numpy as np

from ..arrays import Array
from ..motion import quaternions as quat
from ..motion.bone_names import classify_bone_name
from .rig import Bone, Rig

# The anatomical parent of each selected bone (-1 for none). It may differ from the rig's parent.
BoneTree = dict[int, int]

MAX_JOINT_GAP = 0.02  # between two points that are one joint, in lengths of the shorter bone
MIN_TWIN_COSINE = 0.98  # between the directions of two bones that start at the same joint
MIN_CONTINUATION_COSINE = -0.9  # a bone that doubles back does not continue another
MAX_DETACHED_DEPTH = 2  # a detached hand or foot is a root bone or the child of one
MAX_END_BONE_GAP = 0.02  # from an end bone to a detached bone, in lengths of the preceding bone
MAX_CONTINUATION_SLOPE = 0.1  # offset from a bone's axis over distance along it


class DeformingBones:
    """Geometric queries on the deforming bones of a rig."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.indices = [index for index in rig.index.values() if rig.bones[index].deforms]
        bones = [rig.bones[index] for index in self.indices]
        self._heads = np.array([bone.head for bone in bones]).reshape(-1, 3)
        self._tails = np.array([bone.tail for bone in bones]).reshape(-1, 3)
        self._lengths = quat.norm(self._tails - self._heads)
        self._directions = quat.normalize(self._tails - self._heads)
        self._twins: dict[int, int] = {index: index for index in self.indices}

    def find_twin(self, index: int) -> int:
        """Return the deforming bone that lies along this bone and moves with it, or -1."""
        if index not in self._twins:
            bone = self.rig.bones[index]
            self._twins[index] = min(
                (
                    match
                    for match in self.list_overlapping(index)
                    if self._is_follower(match, index)
                ),
                key=lambda match: quat.norm(self.rig.bones[match].tail - bone.tail),
                default=-1,
            )
        return self._twins[index]

    def list_overlapping(self, index: int) -> list[int]:
        return self._find_matches(self.rig.bones[index], self._heads, MIN_TWIN_COSINE)

    def _is_follower(self, follower: int, leader: int) -> bool:
        """An export keeps a control rig's bones without its constraints, so those are assumed."""
        rig = self.rig
        return not rig.is_constrained(follower) or leader in rig.find_dependencies([follower])

    def list_predecessors(self, index: int) -> list[int]:
        """Return the deforming bones that end where this bone starts, the best aligned first."""
        return self._find_matches(self.rig.bones[index], self._tails, MIN_CONTINUATION_COSINE)

    def _find_matches(self, bone: Bone, points: Array, min_cosine: float) -> list[int]:
        vector = bone.tail - bone.head
        gaps = quat.norm(points - bone.head) / np.minimum(self._lengths, quat.norm(vector))
        cosines = self._directions @ quat.normalize(vector)
        matches = np.flatnonzero((gaps < MAX_JOINT_GAP) & (cosines > min_cosine))
        return [self.indices[match] for match in matches[np.argsort(-cosines[matches])]]


def build_deform_tree(deforming: DeformingBones) -> BoneTree:
    """Return the deforming bones, and the other bones that are needed to join them."""
    rig, tree = deforming.rig, BoneTree()
    # Bones that continue another come first, so that a reversed spine chain cannot close a cycle.
    queue = sorted(deforming.indices, key=lambda bone: not deforming.list_predecessors(bone))
    for bone in queue:  # `queue` grows with the parents that do not deform
        if bone not in tree:
            candidates = _list_parent_candidates(deforming, bone)
            tree[bone] = next(
                (item for item in candidates if not _is_descendant(tree, item, bone)), -1
            )
            if tree[bone] >= 0:
                queue.append(tree[bone])
    leaves = tree.keys() - tree.values()
    for index in rig.index.values():  # a hand or a foot that deforms nothing is still one
        parent = rig.bones[index].parent
        if index not in tree and parent in leaves and parent in deforming.list_predecessors(index):
            tree[index] = parent
    return tree


def _is_descendant(tree: BoneTree, bone: int, ancestor: int) -> bool:
    while bone not in (-1, ancestor):
        bone = tree.get(bone, -1)
    return bone == ancestor


def _list_parent_candidates(deforming: DeformingBones, index: int) -> list[int]:
    """Return the bones that could be the anatomical parent, the most likely first."""
    rig, bone = deforming.rig, deforming.rig.bones[index]
    if bone.carrier == bone.parent >= 0 and rig.bones[bone.parent].deforms:
        return [bone.parent]
    path = [item for item in rig.get_carrier_path(index) if not rig.bones[item].is_object]
    overlapping = {index, *deforming.list_overlapping(index)}
    carriers = [item for item in path if deforming.find_twin(item) not in overlapping]
    twins = [twin for item in carriers if (twin := deforming.find_twin(item)) >= 0]

    def rank_predecessor(candidate: int) -> int:
        if candidate == bone.parent:
            return -1
        if candidate in twins[:1]:
            return 0
        return 1 if set(rig.bones[candidate].inputs) & {index, *path} else 2

    predecessors = deforming.list_predecessors(index) if bone.deforms else []
    candidates = sorted(predecessors, key=rank_predecessor) + twins[:1] + carriers[:1]
    if twins and candidates[0] == twins[0] and twins[0] in path:
        # Plain bones in between, such as a twist bone without weights, are part of the body.
        between = path[: path.index(twins[0])]
        is_plain = not any(rig.bones[item].constraint_kinds - {"IK"} for item in (index, *between))
        if is_plain and between == carriers[: len(between)]:
            return path[:1] + candidates
    return candidates


def reattach_extremities(rig: Rig, tree: BoneTree) -> BoneTree:
    """Return `tree` with hands and feet that are parented to the root moved to their limbs."""
    child_counts = Counter(tree.values())

    def ends_incomplete_limb(leaf: int) -> bool:
        """Return whether `leaf` ends an unbranched chain of two bones, not counting an end bone."""
        ancestors = [leaf]
        while tree[ancestors[-1]] >= 0:
            ancestors.append(tree[ancestors[-1]])
        chain_length = next(
            (index for index, bone in enumerate(ancestors) if child_counts[bone] > 1), 0
        )
        return chain_length == (3 if _is_end_bone(rig.bones[leaf]) else 2)

    leaves = [bone for bone in tree if not child_counts[bone] and ends_incomplete_limb(bone)]
    detached_bones = [
        bone
        for bone in tree
        if rig.bones[bone].deforms and len(rig.get_root_path(bone)) <= MAX_DETACHED_DEPTH
    ]
    tree = dict(tree)
    for leaf in leaves:
        leaf_bone, parent_bone = rig.bones[leaf], rig.bones[tree[leaf]]
        for bone in detached_bones:
            if _is_descendant(tree, leaf, bone):
                continue
            if _continues_limb(rig.bones[bone], leaf_bone, parent_bone):
                tree[bone] = tree[leaf] if _is_end_bone(leaf_bone) else leaf
                detached_bones.remove(bone)
                break
    return tree


def _is_end_bone(bone: Bone) -> bool:
    return "end" in classify_bone_name(bone.name)


def _continues_limb(bone: Bone, leaf: Bone, leaf_parent: Bone) -> bool:
    """Return whether `bone` starts where the limb that ends in `leaf` has its wrist or ankle."""
    parent_length = quat.norm(leaf.head - leaf_parent.head)
    offset = bone.head - leaf.head
    if _is_end_bone(leaf):
        return bool(quat.norm(offset) < MAX_END_BONE_GAP * parent_length)
    # Importers guess the length of a leaf bone, so only its direction is used.
    direction = quat.normalize(leaf.tail - leaf.head)
    distance = float(offset @ direction)
    is_on_axis = quat.norm(offset - distance * direction) < MAX_CONTINUATION_SLOPE * distance
    return bool(is_on_axis and 0.5 * parent_length < distance < 2 * parent_length)
