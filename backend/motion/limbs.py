"""Searches a joint hierarchy for the pairs of chains that most resemble two legs and two arms.

A score is a sum of heuristic terms, roughly log odds, and -inf rejects a candidate. The weights
are empirical. Distances are divided by a body length, so scores do not depend on the unit.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..arrays import Array
from . import quaternions as quat
from .bone_names import NON_BODY_LABELS, classify_bone_name
from .humanoid import ARM_CHAIN, FINGERS, LEG_CHAIN
from .skeleton import Skeleton

MAX_SKIPPED_JOINTS = 3  # twist bones within one segment of a limb
MAX_CANDIDATE_LIMBS = 40  # only the best are combined into pairs
MIN_SEGMENT_LENGTH = 0.02  # fraction of the skeleton's extent
MIN_SEGMENT_OFFSET = 0.05  # segment lengths, from its axis to a joint that is not part of it
MIN_LIMB_LENGTH = 0.08  # fraction of the skeleton's extent
MIN_SEGMENT_RATIO, TYPICAL_SEGMENT_RATIO, MAX_SEGMENT_RATIO = 0.4, 1.05, 2.5  # upper / lower
MAX_PAIR_ASYMMETRY = 0.4  # sum of the absolute log ratios of the segment lengths
MIN_LEG_VERTICALITY = 0.6  # height from ankle to hip, in leg lengths
MIN_HIP_WIDTH = 0.03  # leg lengths
MAX_HIP_HEIGHT_DIFFERENCE = 0.2  # leg lengths
MIN_TORSO_HEIGHT = 0.2  # leg lengths
MAX_TORSO_LEAN = 0.6  # forward offset of a shoulder over its height above the pelvis

NON_LIMB_LABELS = NON_BODY_LABELS | {"twist"}
FINGER_LABELS = frozenset(FINGERS) - {"middle"}
EXTREMITY_LABELS = frozenset({"end", *FINGERS})


@dataclass(frozen=True, kw_only=True)
class Limb:
    """A candidate two-bone chain."""

    joints: tuple[int, int, int]  # top, middle, end
    upper_length: float
    lower_length: float
    score: float

    @property
    def length(self) -> float:
        return self.upper_length + self.lower_length


@dataclass(frozen=True, kw_only=True)
class LimbPair:
    """Two candidate limbs, in no particular order of left and right."""

    limbs: tuple[Limb, Limb]
    common_ancestor: int
    score: float

    @property
    def length(self) -> float:
        """The mean length of the two limbs."""
        return (self.limbs[0].length + self.limbs[1].length) / 2

    @property
    def top_joints(self) -> list[int]:
        """The hip or shoulder joints."""
        return [limb.joints[0] for limb in self.limbs]

    @property
    def end_joints(self) -> list[int]:
        """The ankle or wrist joints."""
        return [limb.joints[2] for limb in self.limbs]


class LimbSearch:
    """Lists the candidate limbs of a skeleton once, and scores them for any up axis."""

    def __init__(self, skeleton: Skeleton) -> None:
        self.skeleton = skeleton
        self.positions = skeleton.rest_positions
        self.labels = [classify_bone_name(name) for name in skeleton.names]
        self._extent = float(np.ptp(self.positions, axis=0).max())
        # For each joint: the longest path to a descendant, and the number of chains of at least
        # two joints in its subtree.
        self._subtree_lengths = np.zeros(len(self.positions))
        self._branch_counts = np.zeros(len(self.positions), int)
        for joint, parent in reversed(list(enumerate(skeleton.parents))):
            if skeleton.children[joint]:
                self._branch_counts[joint] = max(self._branch_counts[joint], 1)
            if parent >= 0:
                length = self._subtree_lengths[joint] + quat.norm(skeleton.offsets[joint])
                self._subtree_lengths[parent] = max(self._subtree_lengths[parent], length)
                self._branch_counts[parent] += self._branch_counts[joint]
        self._limbs = list(self._generate_limbs())

    def find_legs(self, up: Array) -> LimbPair | None:
        """Return the best pair of legs for the unit vector `up`, or None."""
        heights = self.positions @ up
        heights_minimum = heights.min()

        def score_limb(limb: Limb) -> float:
            hip, _, ankle = limb.joints
            verticality = (heights[hip] - heights[ankle]) / limb.length
            if verticality < MIN_LEG_VERTICALITY:
                return -math.inf
            ankle_height = (heights[ankle] - heights_minimum) / limb.length
            foot_length = self._subtree_lengths[ankle] / limb.length
            score = 3 * (verticality - 1) - 3 * min(max(ankle_height - 0.3, 0), 1.5)
            score -= 4 * max(foot_length - 0.45, 0)
            if foot_length > 0:
                score += 0.6
            return score + self._score_names(limb, LEG_CHAIN)

        def score_pair(pair: LimbPair) -> float:
            first_hip, second_hip = self.positions[pair.top_joints]
            hip_width = float(quat.norm(first_hip - second_hip)) / pair.length
            height_difference = abs((first_hip - second_hip) @ up) / pair.length
            if hip_width < MIN_HIP_WIDTH or height_difference > MAX_HIP_HEIGHT_DIFFERENCE:
                return -math.inf
            ancestor_offset = (first_hip + second_hip) / 2 - self.positions[pair.common_ancestor]
            return -2 * max(float(quat.norm(ancestor_offset)) / pair.length - 0.3, 0)

        return self._find_best_pair(score_limb, score_pair)

    def find_arms(self, up: Array, legs: LimbPair) -> LimbPair | None:
        """Return the best pair of arms on an upright torso above `legs`, or None."""
        hips = self.positions[legs.top_joints]
        pelvis = hips.mean(0)
        lateral_axis = quat.normalize(hips[0] - hips[1])

        def score_limb(limb: Limb) -> float:
            shoulder, elbow, wrist = limb.joints
            offset = self.positions[shoulder] - pelvis
            height, lateral_offset = float(offset @ up), float(offset @ lateral_axis)
            forward_offset = float(quat.norm(offset - up * height - lateral_axis * lateral_offset))
            if (
                height < MIN_TORSO_HEIGHT * legs.length
                or forward_offset > MAX_TORSO_LEAN * height
                or "other" in self.labels[elbow]
            ):
                return -math.inf
            half_width = abs(lateral_offset) / limb.length
            hand_length = self._subtree_lengths[wrist] / limb.length
            score = -16 * max(0.19 - half_width, 0) - 5 * max(half_width - 0.55, 0)
            score -= 5 * max(hand_length - 0.5, 0)
            # A chain that is long relative to the torso or the legs is probably hair.
            score -= 4 * max(math.log(limb.length / height / 1.4), 0)
            score -= 4 * max(math.log(limb.length / legs.length / 0.75), 0)
            # Fingers descend from a forearm twist bone too, but are children only of the wrist.
            if self._branch_counts[wrist] >= 3:
                score += 2.2
            if len(self.skeleton.children[wrist]) >= 3:
                score += 0.7
            return score + self._score_names(limb, ARM_CHAIN)

        def score_pair(pair: LimbPair) -> float:
            first_shoulder, second_shoulder = self.positions[pair.top_joints] - pelvis
            on_same_side = (first_shoulder @ lateral_axis) * (second_shoulder @ lateral_axis) >= 0
            if on_same_side or pair.common_ancestor == legs.common_ancestor:
                return -math.inf
            chest_offset = self.positions[pair.common_ancestor] - pelvis
            chest_height = chest_offset @ up / (first_shoulder @ up)
            shoulder_depth = len(self.skeleton.get_root_path(pair.top_joints[0]))
            chest_depth = len(self.skeleton.get_root_path(pair.common_ancestor))
            clavicle_count = shoulder_depth - chest_depth - 1
            score = -8 * max(chest_height - 1.2, 0) - 3 * max(0.3 - chest_height, 0)
            return score - 1.1 * max(clavicle_count - 1, 0)

        return self._find_best_pair(score_limb, score_pair)

    def find_pair_in_any_pose(
        self, expected_labels: tuple[str, str, str], excluded: LimbPair | None = None
    ) -> LimbPair | None:
        """Return the best pair by proportions and names alone, outside the `excluded` limbs."""
        excluded_joints = set(excluded.end_joints) if excluded else set()
        excluded_paths = [self.skeleton.get_root_path(joint) for joint in excluded_joints]

        def score_limb(limb: Limb) -> float:
            middle = limb.joints[1]
            is_above_excluded_end = any(middle in path for path in excluded_paths)
            if is_above_excluded_end or excluded_joints & set(self.skeleton.get_root_path(middle)):
                return -math.inf
            return self._score_names(limb, expected_labels)

        return self._find_best_pair(score_limb, lambda _: 0.0)

    def _generate_segments(self, end: int) -> Iterator[tuple[int, float, float]]:
        """Yield (start joint, length, score) for each straight segment that could end at `end`."""
        path = self.skeleton.get_root_path(end)[-MAX_SKIPPED_JOINTS - 2 :]
        for index, start in enumerate(path[:-1]):
            segment = self.positions[end] - self.positions[start]
            length = float(quat.norm(segment))
            if length <= MIN_SEGMENT_LENGTH * self._extent:
                continue
            score = 0.0
            for skipped_joint in path[index + 1 : -1]:
                offset = (self.positions[skipped_joint] - self.positions[start]) / length
                fraction = float(offset @ segment) / length
                distance_from_axis = float(quat.norm(offset - fraction * segment / length))
                score -= 11 * distance_from_axis
                if "twist" not in self.labels[skipped_joint]:
                    score -= 0.15 if 0.2 < fraction < 0.8 else 0.7
            yield start, length, score

    def _generate_limbs(self) -> Iterator[Limb]:
        """Yield each chain of two segments that has the proportions of a limb."""
        segments = [list(self._generate_segments(joint)) for joint in range(len(self.positions))]
        for end, lower_segments in enumerate(segments):
            for middle, lower_length, lower_score in lower_segments:
                for top, upper_length, upper_score in segments[middle]:
                    ratio, length = upper_length / lower_length, upper_length + lower_length
                    if not MIN_SEGMENT_RATIO < ratio < MAX_SEGMENT_RATIO:
                        continue
                    if length <= MIN_LIMB_LENGTH * self._extent:
                        continue
                    score = lower_score + upper_score
                    score -= 5 * math.log(ratio / TYPICAL_SEGMENT_RATIO) ** 2
                    score += 3.5 * math.log(length / self._extent)
                    yield Limb(
                        joints=(top, middle, end),
                        upper_length=upper_length,
                        lower_length=lower_length,
                        score=score,
                    )

    def _starts_segment(self, limb: Limb) -> bool:
        """Return whether the limb's top joint is off the line from its parent to the middle."""
        top, middle, _ = limb.joints
        direction = quat.normalize(self.positions[middle] - self.positions[top])
        distance = quat.norm(np.cross(self.skeleton.offsets[top], direction))
        return bool(distance > MIN_SEGMENT_OFFSET * limb.upper_length)

    def _score_names(self, limb: Limb, expected_labels: tuple[str, str, str]) -> float:
        score = 0.0
        for joint, expected_label in zip(limb.joints, expected_labels, strict=True):
            labels = self.labels[joint]
            if joint == limb.joints[0] and self._starts_segment(limb):
                labels -= {"twist"}  # a segment may be split, with its twist bone first
            if labels & NON_LIMB_LABELS or (expected_label == "hand" and labels & FINGER_LABELS):
                score -= 3
            elif expected_label in labels and not labels & EXTREMITY_LABELS:
                score += 1.5
        return score

    def _find_best_pair(
        self, score_limb: Callable[[Limb], float], score_pair: Callable[[LimbPair], float]
    ) -> LimbPair | None:
        scored_limbs = [(limb.score + score_limb(limb), limb) for limb in self._limbs]
        candidates = [(score, limb) for score, limb in scored_limbs if score > -math.inf]
        candidates.sort(key=lambda candidate: -candidate[0])
        pairs = []
        for (first_score, first), (second_score, second) in combinations(
            candidates[:MAX_CANDIDATE_LIMBS], 2
        ):
            asymmetry = abs(math.log(first.upper_length / second.upper_length))
            asymmetry += abs(math.log(first.lower_length / second.lower_length))
            if asymmetry >= MAX_PAIR_ASYMMETRY:
                continue
            ancestor = self.skeleton.find_common_ancestor(first.joints[2], second.joints[2])
            if not 0 <= ancestor < min(first.joints[0], second.joints[0]):
                continue
            score = (first_score + second_score) / 2 - 8 * asymmetry
            pair = LimbPair(limbs=(first, second), common_ancestor=ancestor, score=score)
            score += score_pair(pair)
            if score > -math.inf:
                pairs.append(replace(pair, score=score))
        return max(pairs, key=lambda pair: pair.score, default=None)
