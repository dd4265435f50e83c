"""Compares dances with real ones: a style classifier, and the nearest training window."""

import numpy as np
from numpy.typing import NDArray

from mambo.backend.metrics import motion as metrics
from mambo.backend.metrics.motion import FPS, JointTrack
from mambo.backend.motion.filters import smooth_gaussian
from mambo.backend.motion.humanoid import mirror_role

WINDOW_SECONDS = 6
STRIDE_SECONDS = 2
STEP_COUNT = 600
LEARNING_RATE = 0.1
MOMENTUM = 0.95
WEIGHT_DECAY = 2e-3
MIRRORED_JOINTS = [metrics.MEASURED_ROLES.index(mirror_role(r)) for r in metrics.MEASURED_ROLES]

LabelledTrack = tuple[str, JointTrack]  # a style and a dance


class StyleClassifier:
    """Softmax regression on statistics of each window."""

    def __init__(self, examples: list[LabelledTrack]) -> None:
        self.styles = sorted({style for style, _ in examples})
        track_features = [_extract_features(track) for _, track in examples]
        labels = [self.styles.index(style) for style, _ in examples]
        targets = np.eye(len(self.styles))[np.repeat(labels, list(map(len, track_features)))]
        features = np.concatenate(track_features)
        self._mean = features.mean(0)
        self._scale = features.std(0) + 1e-6
        features = (features - self._mean) / self._scale
        self._weights = np.zeros((features.shape[1], len(self.styles)))
        velocity = np.zeros_like(self._weights)
        for _ in range(STEP_COUNT):
            probabilities = np.exp(features @ self._weights)
            probabilities /= probabilities.sum(1, keepdims=True)
            gradient = features.T @ (probabilities - targets) / len(features)
            velocity = MOMENTUM * velocity + gradient + WEIGHT_DECAY * self._weights
            self._weights -= LEARNING_RATE * velocity

    def compute_accuracy(self, examples: list[LabelledTrack]) -> float:
        """The fraction of all windows that are classified correctly."""
        is_correct = []
        for style, track in examples:
            logits = (_extract_features(track) - self._mean) / self._scale @ self._weights
            is_correct += list(logits.argmax(1) == self.styles.index(style))
        return float(np.mean(is_correct))


def _extract_features(track: JointTrack) -> NDArray:
    """(windows, features), invariant to mirroring."""
    rows = []
    last_start = max(len(track.joints) / FPS - WINDOW_SECONDS, 0.1)
    for start in np.arange(0, last_start, STRIDE_SECONDS):
        window = track.cut(start, start + WINDOW_SECONDS)
        # Smoothed, or the classifier would learn the noise of the real takes' video capture.
        positions = smooth_gaussian(window.local_positions, 1)
        heights = smooth_gaussian(window.hips[:, 1], 1)
        positions[:, 2::2, 0] *= -1  # the right side
        positions[:, 0, 0] = np.abs(positions[:, 0, 0])  # the head
        magnitudes = [
            positions.std(0),
            np.abs(np.diff(positions, axis=0)).mean(0),
            np.abs(np.diff(positions, 2, axis=0)).mean(0),
        ]
        joint_features = np.hstack(
            [*np.percentile(positions, [10, 50, 90], axis=0), *np.log(np.array(magnitudes) + 1e-3)]
        )
        hip_features = [
            heights.mean(),
            np.log(heights.std() + 1e-3),
            np.log(np.abs(np.diff(heights)).mean() + 1e-4),
        ]
        paired_features = (joint_features[1::2] + joint_features[2::2]).ravel()
        rows.append([*joint_features[0], *paired_features, *hip_features])
    return np.array(rows)


def compute_novelty(tracks: list[JointTrack], training_tracks: list[JointTrack]) -> NDArray:
    """(windows,) centimetres a joint from each 2 s window to the nearest training window."""
    queries = np.concatenate([metrics.extract_windows(track, 2 * FPS) for track in tracks])
    nearest = np.full(len(queries), np.inf)
    for track in training_tracks:
        mirrored = JointTrack(track.joints[:, MIRRORED_JOINTS] * [-1, 1, 1], track.toes)
        for candidate in (track, mirrored):
            windows = metrics.extract_windows(candidate, 2)
            distances = metrics.compute_pairwise_distances(queries, windows)
            nearest = np.minimum(nearest, distances.min(1))
    return nearest
