"""The metrics of the ChoreoMamba paper: DIVk, DIVg, BAS and jitter.

The geometric features are Mambo's own, so DIVg is not comparable with published values.
"""

from itertools import combinations

import numpy as np

from ..arrays import Array
from ..motion import filters
from ..motion import quaternions as quat
from .motion import (
    FPS,
    MEASURED_ROLES,
    JointTrack,
    compute_beat_lift,
    compute_jerk,
    compute_pairwise_distances,
)

# Each limb's end, its root, and the height of the end over the root (m) that counts as raised.
LIMBS = (
    ("left_hand", "left_upper_arm", 0.0),
    ("right_hand", "right_upper_arm", 0.0),
    ("left_foot", "left_thigh", -0.6),
    ("right_foot", "right_thigh", -0.6),
)
EXTREMITIES = ("head", "left_hand", "right_hand", "left_foot", "right_foot")
BAS_SIGMA = 0.05  # seconds


def extract_kinetic_features(track: JointTrack) -> Array:
    """(39,): each joint's hip-relative horizontal energy, vertical energy and acceleration."""
    velocities = np.diff(track.joints - track.hips[:, None], axis=0) * FPS
    energies = velocities**2
    horizontal_energies = energies[..., ::2].sum(-1).mean(0)
    vertical_energies = energies[..., 1].mean(0)
    accelerations = quat.norm(np.diff(velocities, axis=0)).mean(0) * FPS
    return np.concatenate([horizontal_energies, vertical_energies, accelerations])


def extract_geometric_features(track: JointTrack) -> Array:
    """(34,): the fraction of frames in which each boolean relation between joints holds."""
    positions = dict(zip(MEASURED_ROLES, track.local_positions.swapaxes(0, 1), strict=True))
    speeds = dict(zip(MEASURED_ROLES, track.speeds.T, strict=True))
    relations = []
    for end, root, raised_height in LIMBS:
        limb = positions[end] - positions[root]
        is_forward = limb[:, 2] > 0.2
        is_backward = limb[:, 2] < -0.15
        is_sideways = np.abs(limb[:, 0]) > 0.3
        is_bent = quat.norm(limb) < 0.85 * quat.norm(limb).max()
        is_raised = limb[:, 1] > raised_height
        is_fast = speeds[end] > 1.5
        relations += [is_forward, is_backward, is_sideways, is_bent, is_raised, is_fast]
    for first, second in combinations(EXTREMITIES, 2):
        are_close = quat.norm(positions[first] - positions[second]) < 0.45
        relations.append(are_close)
    return np.mean(relations, axis=1)


def compute_diversity(features: Array, real_features: Array) -> float:
    """Mean distance between rows of (takes, d) `features`, standardized by `real_features`."""
    min_deviation = 0.01 + 0.05 * np.abs(real_features.mean(0))
    scaled = features / np.maximum(real_features.std(0), min_deviation)
    pair_count = max(len(scaled) * (len(scaled) - 1), 1)
    return float(compute_pairwise_distances(scaled, scaled).sum() / pair_count)


def compute_beat_alignment(track: JointTrack, beats: Array) -> float:
    """BAS (Siyao et al. 2022), 0 to 1: proximity of `beats` (seconds) to minima of joint speed."""
    speed = filters.smooth_gaussian(track.speeds.mean(1), 2.5)
    minimum_times = np.flatnonzero(-speed == filters.compute_sliding_max(-speed, 1)) / FPS
    offsets = np.abs(beats[beats < len(speed) / FPS, None] - minimum_times).min(1)
    return float(np.exp(-(offsets**2) / (2 * BAS_SIGMA**2)).mean())


def compute_dance_scores(
    tracks: list[JointTrack], real_tracks: list[JointTrack], beats: list[Array]
) -> dict[str, float]:
    """Scores of `tracks` by table heading. `beats` holds each track's beat times, in seconds."""
    scores = {}
    for heading, extract_features in (
        ("DIVk", extract_kinetic_features),
        ("DIVg", extract_geometric_features),
    ):
        features = np.array([extract_features(track) for track in tracks])
        real_features = np.array([extract_features(track) for track in real_tracks])
        scores[heading] = compute_diversity(features, real_features)
    pairs = list(zip(tracks, beats, strict=True))
    scores["BAS"] = float(np.mean([compute_beat_alignment(*pair) for pair in pairs]))
    scores["Jitter"] = float(np.mean([compute_jerk(track) for track in tracks]))
    scores["Beat lift"] = float(np.median([compute_beat_lift(*pair) for pair in pairs]))
    return scores
