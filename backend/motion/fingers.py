"""Identifies the fingers of a hand by their names or, if they have none, by their layout."""

import numpy as np

from . import quaternions as quat
from .bone_names import NON_BODY_LABELS, classify_bone_name
from .humanoid import FINGERS
from .skeleton import Skeleton

MIN_UNNAMED_FINGERS = 3  # fewer unnamed chains under a hand are not treated as fingers


def find_fingers(skeleton: Skeleton, forearm: int, hand: int) -> dict[str, list[int]]:
    """Return up to three joints for each finger of `hand`, from the knuckle outward."""
    chains = _list_finger_chains(skeleton, hand)
    chains_by_finger = _identify_by_name(skeleton, chains)
    if not chains_by_finger:
        chains_by_finger = _identify_by_layout(skeleton, forearm, hand, chains)
    return {
        finger: _select_phalanges(skeleton, hand, chain, is_thumb=finger == "thumb")
        for finger, chain in chains_by_finger.items()
    }


def _list_finger_chains(skeleton: Skeleton, hand: int) -> list[list[int]]:
    """Return the unbranched chains that end at the leaves under `hand`, shortest first."""
    chains, stack = [], list(skeleton.children[hand])
    while stack:
        chain = [stack.pop()]
        while len(children := _list_main_children(skeleton, hand, chain)) == 1:
            chain.append(children[0])
        stack += children
        if not children and not classify_bone_name(skeleton.names[chain[0]]) & NON_BODY_LABELS:
            chains.append(chain)
    return sorted(chains, key=len)


def _list_main_children(skeleton: Skeleton, hand: int, chain: list[int]) -> list[int]:
    """Return the children of the chain's last joint, without a knuckle's corrective bones."""
    children = skeleton.children[chain[-1]]
    if len(branches := [child for child in children if skeleton.children[child]]) == 1:
        return branches
    if children and not branches and len(chain) > 1:
        ends = skeleton.rest_positions[children] + skeleton.tips[children]
        return [children[quat.norm(ends - skeleton.rest_positions[hand]).argmax()]]
    return children


def _identify_by_name(skeleton: Skeleton, chains: list[list[int]]) -> dict[str, list[int]]:
    chains_by_finger = {}
    for chain in chains:
        middle_joint = chain[len(chain) // 2]
        fingers = classify_bone_name(skeleton.names[middle_joint]) & set(FINGERS)
        if len(fingers) == 1:
            (finger,) = fingers
            chains_by_finger[finger] = chain
    return chains_by_finger


def _identify_by_layout(
    skeleton: Skeleton, forearm: int, hand: int, chains: list[list[int]]
) -> dict[str, list[int]]:
    """Find the thumb, then order the other fingers by their distance from it across the palm."""
    chains = [chain for chain in chains if len(chain) >= 2][-len(FINGERS) :]
    if len(chains) < MIN_UNNAMED_FINGERS:
        return {}
    rest = skeleton.rest_positions
    # The thumb ends nearest to the wrist and is least parallel to the other fingers.
    arm_direction = quat.normalize(rest[hand] - rest[forearm])
    distal_offsets = rest[[chain[-2] for chain in chains]] - rest[hand]
    extension = distal_offsets @ arm_direction / quat.norm(distal_offsets).max()
    directions = quat.normalize(np.array([rest[chain[-1]] - rest[chain[0]] for chain in chains]))
    alignment = directions @ directions.mean(0)
    thumb = chains.pop(int((extension + alignment).argmin()))

    knuckles = rest[[_select_phalanges(skeleton, hand, chain)[0] for chain in chains]]
    knuckle_axis = np.linalg.svd(knuckles - knuckles.mean(0))[2][0]
    away_from_thumb = knuckle_axis * np.sign((knuckles.mean(0) - rest[thumb[1]]) @ knuckle_axis)
    chains = [chains[index] for index in np.argsort(knuckles @ away_from_thumb)]
    return dict(zip(FINGERS, [thumb, *chains], strict=False))


def _select_phalanges(
    skeleton: Skeleton, hand: int, chain: list[int], is_thumb: bool = False
) -> list[int]:
    """Return `chain` without the metacarpal and the end bone that some rigs add."""
    if not is_thumb and len(chain) > 3:
        positions = skeleton.rest_positions[[hand, *chain[:2]]]
        distance_from_wrist, first_bone_length = quat.norm(np.diff(positions, axis=0))
        is_named_metacarpal = "metacarpal" in classify_bone_name(skeleton.names[chain[0]])
        if first_bone_length > distance_from_wrist or is_named_metacarpal:
            chain = chain[1:]
    distal_joints = [
        joint for joint in chain[1:3] if "end" not in classify_bone_name(skeleton.names[joint])
    ]
    return [chain[0], *distal_joints]
