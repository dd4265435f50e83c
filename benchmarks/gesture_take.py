"""A take that gesture.py has saved, and the measures of its hands."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mambo.backend.metrics import gesture as gesture_metrics
from mambo.backend.metrics.motion import FPS, MEASURED_ROLES, SHOULDERS, JointTrack
from mambo.backend.motion.humanoid import SIDES
from mambo.backend.motion.quaternions import norm, normalize

FINGERS = ("index", "middle", "ring", "little")
MAX_EXTENDED_DEGREES = 45
MIN_CURLED_DEGREES = 80
TRUNK_HALF_WIDTH = 0.13  # metres
TRUNK_HALF_DEPTH = 0.09
HANGING_WRIST_HEIGHT = -0.45  # metres, relative to the shoulder
MAX_STROKE_GAP_SECONDS = 3
ARM_BONES = (
    ("upper_arm", "forearm"),
    ("forearm", "hand"),
    ("hand", "middle_1"),
    ("little_1", "index_1"),
    ("index_1", "index_3"),
)

Positions = dict[str, NDArray]  # (frames, 3) in metres, by role


class GestureTake:
    def __init__(self, path: Path) -> None:
        self.positions: Positions = dict(np.load(path))
        labels = json.loads(str(self.positions.pop("labels")))
        self.group = labels["group"]
        self.emotion = labels.get("emotion")
        self.speaker = labels.get("speaker")
        self.audio = labels.get("audio")
        joints = np.stack([self.positions[role] for role in MEASURED_ROLES], axis=1)
        toes = np.stack([self.positions[f"{side}_toe"] for side in SIDES], axis=1)
        self.track = JointTrack.from_positions(joints, toes)
        self.annotations = {}  # as reference_speech.py writes them
        if self.audio and (annotation_path := Path(self.audio).with_suffix(".json")).exists():
            self.annotations = json.loads(annotation_path.read_text())
        self._phrases = self.annotations.get("phrases", [[0, len(joints) / FPS]])

    def is_speaking(self, times: NDArray) -> NDArray:
        return np.any([(start <= times) & (times < end) for start, end in self._phrases], axis=0)

    def compute_wrist_speed(self) -> float:
        """The mean within phrases, in m/s."""
        speeds = self.track.speeds[:, gesture_metrics.WRISTS]
        return speeds[self.is_speaking(np.arange(len(speeds)) / FPS)].mean()

    def compute_finger_curls(self) -> NDArray:
        """(frames, side, finger): degrees from the palm to each finger's middle bone."""
        curls = [[self._compute_curl(side, finger) for finger in FINGERS] for side in SIDES]
        return np.array(curls).transpose(2, 0, 1)

    def compute_lone_middle_finger_fraction(self) -> float:
        """The fraction of frames with a middle finger extended and its neighbours curled."""
        index, middle, ring, _ = np.moveaxis(self.compute_finger_curls(), -1, 0)
        is_lone = (middle < MAX_EXTENDED_DEGREES) & (np.minimum(index, ring) > MIN_CURLED_DEGREES)
        return is_lone.any(1).mean()

    def compute_penetration_fraction(self) -> float:
        """The fraction of frames with a wrist or a knuckle inside the trunk."""
        pelvis, shoulders = self._get_midpoint("thigh"), self._get_midpoint("upper_arm")
        left = normalize(self.positions["left_upper_arm"] - shoulders)
        up = shoulders - pelvis
        axes = left, up, normalize(np.cross(left, up))
        is_inside = np.zeros(len(pelvis), bool)
        for role in (f"{side}_{part}" for side in SIDES for part in ("hand", "middle_1")):
            x, y, z = (((self.positions[role] - pelvis) * axis).sum(1) for axis in axes)
            radius = np.hypot(x / TRUNK_HALF_WIDTH, z / TRUNK_HALF_DEPTH)
            is_inside |= (y > 0) & (y < norm(up) ** 2) & (radius < 1)
        return is_inside.mean()

    def compute_rest_fraction(self) -> float:
        """The fraction of short gaps between strokes in which both arms hang. NaN if none."""
        heights = self.track.joints[..., 1]
        wrist_heights = heights[:, gesture_metrics.WRISTS] - heights[:, SHOULDERS]
        is_hanging = (wrist_heights < HANGING_WRIST_HEIGHT).all(1)
        has_rest = [
            is_hanging[round(start * FPS) : round(end * FPS)].any()
            for start, end in pairwise(gesture_metrics.find_stroke_times(self.track))
            if end - start < MAX_STROKE_GAP_SECONDS
        ]
        return np.mean(has_rest) if has_rest else np.nan

    def _get_midpoint(self, part: str) -> NDArray:
        return (self.positions[f"left_{part}"] + self.positions[f"right_{part}"]) / 2

    def _compute_curl(self, side: str, finger: str) -> NDArray:
        wrist = self.positions[f"{side}_hand"]
        knuckle, middle, end = (self.positions[f"{side}_{finger}_{i}"] for i in (1, 2, 3))
        cosines = (normalize(knuckle - wrist) * normalize(end - middle)).sum(1)
        return np.degrees(np.arccos(cosines.clip(-1, 1)))


def compute_arm_directions(positions: Positions) -> NDArray:
    """(side, frames, 15): the directions of ARM_BONES, with the right arm mirrored."""
    arms = []
    for side, sign in zip(SIDES, (1, -1), strict=True):
        bones = [positions[f"{side}_{end}"] - positions[f"{side}_{top}"] for top, end in ARM_BONES]
        arms.append(np.hstack([normalize(bone) * [sign, 1, 1] for bone in bones]))
    return np.array(arms)
