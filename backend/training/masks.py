"""Random inpainting masks, from which the network learns to complete partly known motion."""

import numpy as np
from numpy.random import Generator

from ..arrays import Array
from ..motion.humanoid import ARM, LEG

EMPTY_MASK_PROBABILITY = 0.6
MASK_KINDS = ("key_poses", "ends", "body_part", "trajectory")

FRAMES_PER_KEY_POSE = 32  # at the highest density
NON_POSE_GROUPS = ("travel", "turn", "ground", "path", "feet")
PREFIX_PROBABILITY, SUFFIX_PROBABILITY = 0.8, 0.6
LOWER_BODY_GROUPS = (
    "travel",
    "height",
    "heading",
    "path",
    "feet",
    "hips",
    *LEG,
    "turn",
    "ground",
    "hips_position",
    "foot_position",
)
ARM_GROUPS = (*ARM, "hand_position", "fingers")

ADDED_TRAJECTORY_PROBABILITY = 0.45  # in a mask of another kind
TRAJECTORY_GROUPS = (("path",), ("path", "heading"), ("heading",))
TRAJECTORY_PROBABILITIES = (0.5, 0.35, 0.15)


# For the smooth-root encoding: how often each kind of constraint is given, independently.
ROOT_PROBABILITY = 0.25  # the whole trajectory, as in a second pass
GROUP_PROBABILITIES = {"ground": 0.7, "turn": 0.4, "travel": 0.3, "feet": 0.08}
POSITION_PROBABILITY = 0.2
OVERLAP_PROBABILITY = 0.1  # the first frames, as in a later window
POSE_MASK_PROBABILITY = 0.28


def sample_inpainting_mask(rng: Generator, frame_count: int, groups: list[str]) -> Array:
    """(frames, groups) booleans, true where a group of channels is given to the network."""
    if "turn" in groups:
        return _sample_smooth_root_mask(rng, frame_count, groups)
    mask = np.zeros((frame_count, len(groups)), bool)
    if rng.random() < EMPTY_MASK_PROBABILITY:
        return mask
    kind = MASK_KINDS[rng.integers(len(MASK_KINDS))]
    _add_pose_mask(rng, mask, kind, groups)
    if kind == "trajectory" or rng.random() < ADDED_TRAJECTORY_PROBABILITY:
        index = rng.choice(len(TRAJECTORY_GROUPS), p=TRAJECTORY_PROBABILITIES)
        mask |= np.isin(groups, TRAJECTORY_GROUPS[index])
    return mask


def _sample_smooth_root_mask(rng: Generator, frame_count: int, groups: list[str]) -> Array:
    mask = np.zeros((frame_count, len(groups)), bool)
    if rng.random() < POSE_MASK_PROBABILITY:
        _add_pose_mask(rng, mask, str(rng.choice(MASK_KINDS[:3], p=(0.5, 0.3, 0.2))), groups)
    if rng.random() < OVERLAP_PROBABILITY:
        mask[: rng.integers(6, 19)] = True
    if rng.random() < ROOT_PROBABILITY:
        mask |= np.isin(groups, ("travel", "turn", "ground"))
    for group, probability in GROUP_PROBABILITIES.items():
        if rng.random() < probability:
            mask[_sample_range(rng, frame_count), groups.index(group)] = True
    if rng.random() < POSITION_PROBABILITY:
        positions = [index for index, group in enumerate(groups) if group.endswith("_position")]
        for index in rng.choice(positions, rng.integers(1, 4)):
            start = rng.integers(frame_count)
            length = 1 if rng.random() < 0.4 else rng.integers(2, frame_count)
            mask[start : start + length, index] = True
    return mask


def _sample_range(rng: Generator, frame_count: int) -> slice:
    """All frames, or those before or after a random one, or those between two."""
    start, end = np.sort(rng.integers(frame_count, size=2))
    return slice(start if rng.random() < 0.25 else 0, end if rng.random() < 0.3 else None)


def _add_pose_mask(rng: Generator, mask: Array, kind: str, groups: list[str]) -> None:
    frame_count = len(mask)
    if kind == "key_poses":
        key_count = rng.integers(1, frame_count // FRAMES_PER_KEY_POSE + 2)
        key_frames = rng.integers(frame_count, size=key_count)
        mask[key_frames] = [group not in NON_POSE_GROUPS for group in groups]
    elif kind == "ends":
        has_prefix = rng.random() < PREFIX_PROBABILITY
        prefix_length = rng.integers(frame_count // 3)
        has_suffix = rng.random() < SUFFIX_PROBABILITY
        suffix_length = 1 + rng.integers(frame_count // 3)
        mask[:prefix_length] = has_prefix
        mask[-suffix_length:] = has_suffix
    elif kind == "body_part":
        mask[:] = _sample_body_part(rng, groups)


def _sample_body_part(rng: Generator, groups: list[str]) -> Array:
    """(groups,): the lower body, the upper body, or everything except one or both arms."""
    is_lower_body = np.array([group.endswith(LOWER_BODY_GROUPS) for group in groups])
    side_prefix = str(rng.choice(["left", "right", ""]))
    is_arm = np.array(
        [group.startswith(side_prefix) and group.endswith(ARM_GROUPS) for group in groups]
    )
    choices = is_lower_body, ~is_lower_body, ~is_arm
    return choices[rng.integers(len(choices))]
