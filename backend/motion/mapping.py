"""Assigns humanoid roles to the joints of a skeleton from its hierarchy, proportions and names.

Scores follow the conventions of `limbs`.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import MamboError
from . import quaternions as quat
from .bone_names import NON_BODY_LABELS, get_side_sign
from .fingers import find_fingers
from .humanoid import ARM_CHAIN, LEG_CHAIN, REQUIRED_ROLES, SIDES, Humanoid
from .limbs import NON_LIMB_LABELS, Limb, LimbPair, LimbSearch
from .quaternions import X, Y, Z
from .skeleton import Skeleton

EXPECTED_UP_BONUS = 3  # added to the score of the caller's up axis
ACCEPTANCE_SCORE = -2.0  # above this, no other up axis is tried
MAX_FOOT_DEPTH = 3  # joints below the ankle
MIN_THIGH_DROP = 0.7  # in thigh lengths; a bone above the thigh that descends this far is the thigh
MAX_NECK_DEPTH = 6  # joints below the chest
MAX_HIPS_DISTANCE = 0.25  # from the pelvis, in leg lengths
MIN_TOE_DISTANCE, TYPICAL_TOE_DISTANCE = 0.03, 0.15  # in front of the ankle, in leg lengths
MIN_HEAD_HEIGHT, TYPICAL_HEAD_HEIGHT = -0.05, 0.33  # above the shoulders, in torso heights
MAX_HEAD_LATERAL_OFFSET = 0.12  # torso heights


class RoleGuess(NamedTuple):
    joints: dict[str, int]  # by role
    missing_limbs: str  # a description, or "" if all were found
    score: float


def find_humanoid(
    skeleton: Skeleton,
    up: Array = Y,
    front: Array = Z,
    corrections: Mapping[str, str] | None = None,
) -> Humanoid:
    """Assign roles to `skeleton`, or raise `MamboError` naming what is missing.

    Args:
        up, front: Unit vectors (3,), the expected orientation. Other orientations are tried too.
        corrections: Bone names by role, which override the result. "" leaves a role unassigned.
    """
    joints, missing_limbs, _ = guess_roles(skeleton, up, front)
    for corrected_role, name in (corrections or {}).items():
        if name and name not in skeleton.names:
            raise MamboError(f"The bone map names {name!r}, which is not a bone that can be used.")
        joints = {
            role: joint
            for role, joint in joints.items()
            if role != corrected_role and skeleton.names[joint] != name
        }
        if name:
            joints[corrected_role] = skeleton.names.index(name)
    missing_roles = [role.replace("_", " ") for role in REQUIRED_ROLES if role not in joints]
    if missing_roles:
        description = missing_limbs or ", ".join(missing_roles)
        raise MamboError(f"It is not a humanoid: found no {description}.")
    for side in SIDES:
        for parts in (ARM_CHAIN, LEG_CHAIN):
            chain = [joints[f"{side}_{part}"] for part in parts]
            if not quat.norm(np.diff(skeleton.rest_positions[chain], axis=0)).all():
                top_name = parts[0].replace("_", " ")
                raise MamboError(f"Its {side} {top_name} starts a limb with a zero-length bone.")
    return Humanoid(skeleton, joints)


def guess_roles(skeleton: Skeleton, up: Array, front: Array) -> RoleGuess:
    """Return the most likely roles, which may be incomplete."""
    guess = _guess_roles_cached(
        skeleton.names,
        skeleton.parents,
        tuple(array.tobytes() for array in (skeleton.offsets, skeleton.tips, up, front)),
    )
    return guess._replace(joints=dict(guess.joints))


@lru_cache(maxsize=32)  # the clips of a data set share a few skeletons
def _guess_roles_cached(
    names: tuple[str, ...], parents: tuple[int, ...], buffers: tuple[bytes, ...]
) -> RoleGuess:
    """Implement `guess_roles`. Arrays are passed as `buffers` because bytes are hashable."""
    offsets, tips, (expected_up,), (front,) = (
        np.frombuffer(buffer).reshape(-1, 3) for buffer in buffers
    )
    search = LimbSearch(Skeleton(names, parents, offsets, tips))
    candidates = []
    missing_limbs = "pair of legs (thigh, shin and foot) under a pair of arms"
    for up in (expected_up, Y, Z, X, -Y, -Z, -X):
        legs = search.find_legs(up)
        if legs is None:
            continue
        arms = search.find_arms(up, legs)
        if arms is None:
            if up is expected_up:
                missing_limbs = "pair of arms (upper arm, forearm and hand) on an upright torso"
            continue
        score = legs.score + arms.score
        if up is expected_up:
            score += EXPECTED_UP_BONUS
        candidates.append((score, up, legs, arms))
        if up is expected_up and score > ACCEPTANCE_SCORE:
            break
    if not candidates:
        return RoleGuess({}, missing_limbs, -np.inf)
    score, up, legs, arms = max(candidates, key=lambda candidate: candidate[0])
    return RoleGuess(_assign_roles(search, up, front, legs, arms), "", score)


def _assign_roles(
    search: LimbSearch, up: Array, front: Array, legs: LimbPair, arms: LimbPair
) -> dict[str, int]:
    skeleton, positions = search.skeleton, search.positions
    left = _estimate_left_axis(search, up, front, legs, arms)
    joints = _assign_torso_roles(search, up, legs, arms)
    for pair, parts in ((legs, LEG_CHAIN), (arms, ARM_CHAIN)):
        left_to_right = sorted(pair.limbs, key=lambda limb: -positions[limb.joints[0]] @ left)
        for side, limb in zip(SIDES, left_to_right, strict=True):
            chain = _find_top_of_leg(search, up, limb, pair) if pair is legs else limb.joints
            for part, joint in zip(parts, chain, strict=True):
                joints[f"{side}_{part}"] = joint
    for side in SIDES:
        path = skeleton.get_root_path(joints[f"{side}_upper_arm"])
        clavicles = path[path.index(arms.common_ancestor) + 1 : -1]
        if clavicles:
            joints[f"{side}_shoulder"] = clavicles[0]
        toe = _find_toe(search, joints[f"{side}_foot"], np.cross(left, up), legs.length)
        if toe is not None:
            joints[f"{side}_toe"] = toe
        fingers = find_fingers(skeleton, joints[f"{side}_forearm"], joints[f"{side}_hand"])
        for finger, chain in fingers.items():
            for number, joint in enumerate(chain, 1):
                joints[f"{side}_{finger}_{number}"] = joint
    return joints


def _find_top_of_leg(search: LimbSearch, up: Array, leg: Limb, legs: LimbPair) -> list[int]:
    """Return the thigh, shin and foot. A digitigrade leg's third long bone is part of its foot."""
    skeleton, chain = search.skeleton, list(leg.joints)
    while (parent := skeleton.parents[chain[0]]) != legs.common_ancestor:
        bone = -skeleton.offsets[chain[0]]
        if bone @ up < MIN_THIGH_DROP * leg.upper_length:
            break
        chain = [parent, *chain[:2]]
    return chain


def _list_descendants(skeleton: Skeleton, joint: int, max_depth: int) -> list[int]:
    if max_depth == 0:
        return []
    descendants = list(skeleton.children[joint])
    for child in skeleton.children[joint]:
        descendants += _list_descendants(skeleton, child, max_depth - 1)
    return descendants


def _estimate_left_axis(
    search: LimbSearch, up: Array, front: Array, legs: LimbPair, arms: LimbPair
) -> Array:
    """Return the unit vector from the right hip to the left hip.

    Its sign is a weighted vote of the toe direction, the bone names, `front` and the knee bend.
    """
    skeleton, positions = search.skeleton, search.positions
    hips = positions[legs.top_joints]
    left = quat.normalize(hips[0] - hips[1])
    forward = np.cross(left, up)
    votes = 0.3 * float(front @ forward)
    for leg in legs.limbs:
        hip, knee, ankle = leg.joints
        foot_joints = _list_descendants(skeleton, ankle, MAX_FOOT_DEPTH)
        foot_offsets = positions[foot_joints] - positions[ankle]
        foot_extent = np.append(foot_offsets @ forward, 0) / leg.length
        votes += 1.5 * np.clip(10 * (foot_extent.max() + foot_extent.min()), -1, 1)
        if not foot_joints:
            votes += 0.4 * np.clip(10 * skeleton.tips[ankle] @ forward / leg.length, -1, 1)
        knee_offset = positions[knee] - (positions[hip] + positions[ankle]) / 2
        votes += 0.1 * np.clip(30 * (knee_offset @ forward / leg.length), -1, 1)
    pelvis = hips.mean(0)
    for joint in (*legs.top_joints, *arms.top_joints):
        named_side = get_side_sign(skeleton.names[joint])
        votes += 0.6 * named_side * np.sign((positions[joint] - pelvis) @ left)
    return left if votes >= 0 else -left


def _find_toe(search: LimbSearch, ankle: int, forward: Array, leg_length: float) -> int | None:
    """Return the joint at the ball of the foot, or None."""

    def score_toe(joint: int) -> float:
        labels = search.labels[joint]
        offset = (search.positions[joint] - search.positions[ankle]) / leg_length
        distance = offset @ forward
        if distance < MIN_TOE_DISTANCE or labels & NON_LIMB_LABELS:
            return -np.inf
        score = -len(search.skeleton.get_root_path(joint))
        if "toe" in labels:
            score += 3
        if "end" in labels:
            score -= 2
        return score - 3 * abs(distance - TYPICAL_TOE_DISTANCE) - 0.1 * quat.norm(offset)

    foot_joints = _list_descendants(search.skeleton, ankle, MAX_FOOT_DEPTH)
    candidates = [joint for joint in foot_joints if score_toe(joint) > -np.inf]
    return max(candidates, key=score_toe, default=None)


def _assign_torso_roles(
    search: LimbSearch, up: Array, legs: LimbPair, arms: LimbPair
) -> dict[str, int]:
    """Return the hips, and those of the spine, chest, neck and head that exist."""
    skeleton, positions = search.skeleton, search.positions
    pelvis, shoulders = positions[legs.top_joints].mean(0), positions[arms.top_joints].mean(0)
    leg_ancestors = skeleton.get_root_path(legs.common_ancestor)
    # 3ds Max Biped parents the thighs to its first spine bone, and the clavicles to its neck.
    named_hips = [
        joint
        for joint in leg_ancestors
        if "hips" in search.labels[joint]
        and quat.norm(positions[joint] - pelvis) < MAX_HIPS_DISTANCE * legs.length
    ]
    joints = {"hips": named_hips[-1] if named_hips else legs.common_ancestor}
    arm_parent = arms.common_ancestor
    spine = [joint for joint in skeleton.get_root_path(arm_parent) if joint not in leg_ancestors]
    neck = _find_neck_chain(search, up, arms, torso_height=float((shoulders - pelvis) @ up))
    arm_parent_is_neck = (
        "neck" in search.labels[arm_parent]
        or (positions[arm_parent] - shoulders) @ up > 0.03 * legs.length
    )
    if len(spine) > 1 and len(neck) == 1 and arm_parent_is_neck:
        neck.insert(0, spine.pop())
    for chain, first_role, last_role in ((spine, "spine", "chest"), (neck, "neck", "head")):
        if len(chain) > 1:
            joints[first_role] = chain[0]
        if chain:
            joints[last_role] = chain[-1]
    return joints


def _find_neck_chain(
    search: LimbSearch, up: Array, arms: LimbPair, torso_height: float
) -> list[int]:
    """Return the joints above the arms' common ancestor, ending at the head. May be empty."""
    skeleton, positions = search.skeleton, search.positions
    shoulders = positions[arms.top_joints]
    shoulder_midpoint = shoulders.mean(0)
    lateral_axis = quat.normalize(shoulders[0] - shoulders[1])
    arm_joints = {joint for wrist in arms.end_joints for joint in skeleton.get_root_path(wrist)}

    def get_chain(joint: int) -> list[int]:
        path = skeleton.get_root_path(joint)
        return path[path.index(arms.common_ancestor) + 1 :]

    def score_head(joint: int) -> float:
        chain, labels = get_chain(joint), search.labels[joint]
        offset = (positions[joint] - shoulder_midpoint) / torso_height
        height = offset @ up
        if (
            chain[0] in arm_joints
            or height < MIN_HEAD_HEIGHT
            or abs(offset @ lateral_axis) > MAX_HEAD_LATERAL_OFFSET
        ):
            return -np.inf
        # A head usually has children (face, hair, end bone). A short, high leaf is its top.
        child_score = min(len(skeleton.children[joint]), 6)
        is_long = quat.norm(skeleton.tips[joint]) > 1.5 * quat.norm(skeleton.offsets[joint])
        if is_long:
            child_score = max(child_score, 3)
        elif not skeleton.children[joint] and len(chain) > 2 and height > 0.45:
            child_score = -3
        horizontal_offset = float(quat.norm(offset - up * height))
        score = 0.4 * child_score - 6 * abs(height - TYPICAL_HEAD_HEIGHT) - 4 * horizontal_offset
        if labels == {"head"}:
            score += 4
        if "end" in labels or labels & NON_BODY_LABELS:
            score -= 3
        if len(chain) >= 2:
            score += 0.7
        return score

    descendants = _list_descendants(skeleton, arms.common_ancestor, MAX_NECK_DEPTH)
    candidates = [joint for joint in descendants if score_head(joint) > -np.inf]
    return get_chain(max(candidates, key=score_head)) if candidates else []
