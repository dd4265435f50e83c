"""Gesture metrics: wrist speed, stroke timing, and those of the MambaGesture paper.

FGD's autoencoder is trained during the evaluation, so FGD is not comparable with published values.
"""

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn

from ..arrays import Array
from ..motion import filters
from ..motion import quaternions as quat
from .motion import FPS, SHOULDERS, WRISTS, JointTrack

WINDOW_FRAMES, LATENT_WIDTH = 34, 32  # as in Yoon et al. 2020
HIDDEN_WIDTH = 256
BATCH_SIZE = 64
INPUT_SCALE = 10  # brings offsets in metres to about unit variance
DIVERSITY_PAIR_COUNT = 500

RAISED_WRIST_HEIGHT = -0.42  # metres, relative to the shoulder
MIN_STROKE_DECELERATION = 1.5  # m/s^2
PAUSE_RADIUS = 7  # frames within which a pause is the minimum of wrist speed
MIN_SPEED_NEAR_PAUSE = 0.3  # m/s


def compute_wrist_speed(track: JointTrack) -> float:
    """Mean speed of both wrists, in m/s."""
    return float(track.speeds[:, WRISTS].mean())


def compute_wrist_deceleration(wrists: Array, fps: float) -> Array:
    """(frames,) largest deceleration among (frames, wrists, 3) positions, in m/s^2."""
    sigma = 0.03 * fps
    speed = quat.norm(np.gradient(filters.smooth_gaussian(wrists, sigma), axis=0)) * fps
    return -np.gradient(filters.smooth_gaussian(speed, sigma), axis=0).min(1) * fps


def find_stroke_times(track: JointTrack) -> Array:
    """Times, in seconds, at which wrist deceleration peaks while a wrist is raised."""
    wrists = track.joints[:, WRISTS] - track.joints[:, SHOULDERS]
    deceleration = compute_wrist_deceleration(wrists, FPS)
    is_peak = deceleration == filters.compute_sliding_max(deceleration, FPS // 3)
    is_raised = (wrists[..., 1] > RAISED_WRIST_HEIGHT).any(1)
    return np.flatnonzero(is_peak & (deceleration > MIN_STROKE_DECELERATION) & is_raised) / FPS


def compute_beat_align(track: JointTrack, onsets: Array, sigma: float = 0.3) -> float:
    """BeatAlign (Li et al. 2021, as in BEAT), 0 to 1: proximity of `onsets` to wrist pauses.

    `onsets` and `sigma` are in seconds.
    """
    scores = []
    for speed in filters.smooth_gaussian(track.speeds[:, WRISTS], 1).T:
        is_minimum = -speed == filters.compute_sliding_max(-speed, PAUSE_RADIUS)
        is_moving = filters.compute_sliding_max(speed, PAUSE_RADIUS) > MIN_SPEED_NEAR_PAUSE
        pause_times = np.flatnonzero(is_minimum & is_moving) / FPS
        offsets = np.abs(onsets[:, None] - pause_times).min(1, initial=np.inf)
        scores.append(np.exp(-(offsets**2) / (2 * sigma**2)).mean())
    return float(np.mean(scores))


def compute_srgr(
    generated: JointTrack, real: JointTrack, relevance: Array, tolerance: float = 0.1
) -> float:
    """SRGR (Liu et al. 2022): the fraction of joints within `tolerance` metres of the real ones.

    `relevance` is (frames,): the semantic weight of each frame.
    """
    frame_count = min(len(generated.joints), len(real.joints))
    errors = quat.norm(generated.local_positions[:frame_count] - real.local_positions[:frame_count])
    return float(np.average((errors < tolerance).mean(1), weights=relevance[:frame_count]))


def _extract_upper_body_windows(tracks: list[JointTrack]) -> Tensor:
    windows = [
        sliding_window_view(track.local_positions[:, : WRISTS.stop], WINDOW_FRAMES, axis=0)[::2]
        for track in tracks
    ]
    return torch.from_numpy(np.concatenate(windows)).float().flatten(1)


def _build_mlp(input_width: int, output_width: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(input_width, HIDDEN_WIDTH), nn.GELU(), nn.Linear(HIDDEN_WIDTH, output_width)
    )


class GestureAutoencoder(nn.Module):
    """An autoencoder of upper-body windows. The constructor trains it on `tracks`, with L1 loss."""

    def __init__(self, tracks: list[JointTrack], step_count: int = 1500) -> None:
        super().__init__()
        windows = _extract_upper_body_windows(tracks)
        self.mean = windows.mean(0)
        self.encoder = _build_mlp(windows.shape[1], LATENT_WIDTH)
        decoder = _build_mlp(LATENT_WIDTH, windows.shape[1])
        optimizer = torch.optim.AdamW([*self.encoder.parameters(), *decoder.parameters()])
        for _ in range(step_count):
            batch = INPUT_SCALE * (windows[torch.randint(len(windows), (BATCH_SIZE,))] - self.mean)
            loss = (decoder(self.encoder(batch)) - batch).abs().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

    @torch.no_grad()
    def extract_features(self, tracks: list[JointTrack]) -> Array:
        """(windows, LATENT_WIDTH). FGD is the Fréchet distance between two such arrays."""
        windows = _extract_upper_body_windows(tracks)
        return self.encoder(INPUT_SCALE * (windows - self.mean)).double().numpy()


def compute_diversity(features: Array) -> float:
    """Mean L1 distance between random pairs of rows of (windows, d) `features`."""
    indices = np.random.default_rng(0).integers(len(features), size=(2, DIVERSITY_PAIR_COUNT))
    first, second = features[indices]
    return float(np.abs(first - second).sum(1).mean())
