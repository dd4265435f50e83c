"""Training examples for the `paper` config: windows of dances, paired with their own music."""

from dataclasses import dataclass

import numpy as np
import torch

from ...arrays import Array
from ...dance.model import MUSIC_COMPONENT_COUNT, DanceModel


@dataclass(frozen=True, kw_only=True)
class PairedClip:
    features: Array  # (frames, channels) at 30 fps
    music_features: Array  # (frames, 29)
    style_index: int


def fit_music_pca(model: DanceModel, clips: list[PairedClip]) -> None:
    """Fit the model's whitening PCA to the standardized music features of `clips`."""
    music = np.concatenate([clip.music_features for clip in clips], dtype=np.float64)
    mean, deviation = music.mean(0), music.std(0) + 1e-6
    variances, axes = np.linalg.eigh(np.cov((music - mean) / deviation, rowvar=False))
    whitened_axes = axes / np.sqrt(np.maximum(variances, 1e-6))
    principal_axes = whitened_axes[:, ::-1][:, :MUSIC_COMPONENT_COUNT]
    model.music_mean.copy_(torch.from_numpy(mean))
    model.music_axes.copy_(torch.from_numpy(principal_axes / deviation[:, None]))


class PairedDanceDataset:
    """Samples clips in proportion to their length."""

    def __init__(self, model: DanceModel, clips: list[PairedClip]) -> None:
        self.features = [clip.features for clip in clips]
        self.conditions = [
            model.build_audio_conditioning(
                torch.from_numpy(clip.music_features), clip.style_index
            ).numpy()
            for clip in clips
        ]
        lengths = np.array([len(clip.features) for clip in clips])
        self.probabilities = lengths / lengths.sum()

    def sample_example(self, rng: np.random.Generator, frame_count: int) -> tuple[Array, Array]:
        """Return features and conditions. Clips shorter than `frame_count` are concatenated."""
        features, conditions = [], []
        remaining = frame_count
        while remaining:
            index = rng.choice(len(self.features), p=self.probabilities)
            start = rng.integers(max(len(self.features[index]) - remaining, 0) + 1)
            window = slice(start, start + remaining)
            features.append(self.features[index][window])
            conditions.append(self.conditions[index][window])
            remaining -= len(features[-1])
        return np.concatenate(features), np.concatenate(conditions)
