"""Extends, concatenates and combines (frames, channels) features.

The channels that are in world space are not updated: `PoseEncoding.align_to_heading` does that.
"""

import numpy as np

from ...arrays import Array
from ...diffusion.encodings import PoseEncoding
from ...motion import filters
from ...motion.humanoid import ARM
from ...text.conditioning import FPS

VELOCITY_CHANNELS = slice(0, 3)  # two of travel, then the turn rate
TURN_RATE_CHANNEL, HEIGHT_CHANNEL = 2, 3
BLEND_FRAMES = 5  # on each side of a join

# Distances between the vectors of `PoseMetric.embed`.
MAX_STILL_DISTANCE = 0.09
MAX_SEAMLESS_DISTANCE = 0.34
MAX_JOIN_DISTANCE = 0.77

MAX_STILL_SPEED, MAX_STILL_TURN_RATE = 0.25, 0.8  # m/s and rad/s
MIN_CYCLE_FRAMES = FPS // 2
HOLD_SWAY_SECONDS = 3


class PoseMetric:
    """A distance between frames that ignores the channels in world space."""

    def __init__(self, encoding: PoseEncoding, feature_scale: Array) -> None:
        groups = np.array(encoding.groups)[encoding.channel_groups]
        is_local = ~np.isin(groups, ["heading", "path", "feet"])
        weights = np.where(is_local, 1, 0)
        weights[groups == "travel"] = 2
        self._weights = (weights / feature_scale / np.sqrt(is_local.sum())).astype(np.float32)

    def embed(self, features: Array) -> Array:
        """Scale `features` so that Euclidean distance is this metric."""
        return features * self._weights

    def ends_at_rest(self, features: Array) -> bool:
        """Whether the pose and the root are almost still in the last four frames."""
        tail = features[-4:].astype(np.float32)
        velocities = np.abs(tail[:, VELOCITY_CHANNELS].mean(0)) * FPS
        pose_change = np.linalg.norm(np.diff(self.embed(tail), axis=0), axis=1).mean()
        return bool(
            pose_change < MAX_STILL_DISTANCE
            and velocities[:TURN_RATE_CHANNEL].max() < MAX_STILL_SPEED
            and velocities[TURN_RATE_CHANNEL] < MAX_STILL_TURN_RATE
        )

    def find_cycle(
        self, features: Array, max_length: int, end_margin: int
    ) -> tuple[int, int] | None:
        """Return the start and end frames of a loop that ends in the last `end_margin` frames."""
        offset = max(len(features) - max_length - end_margin, 0)
        poses = self.embed(features[offset:])
        states = np.hstack([poses[:-1], 2 * np.diff(poses, axis=0)])
        ends = np.arange(max(len(states) - end_margin, 0), len(states))
        costs = np.linalg.norm(states[:, None] - states[ends], axis=-1)
        max_cost = max(MAX_SEAMLESS_DISTANCE, 0.55 * costs.mean())  # large motion masks a seam
        costs[ends - np.arange(len(states))[:, None] < MIN_CYCLE_FRAMES] = np.inf
        if costs.min() >= max_cost:
            return None
        start, end_index = np.unravel_index(costs.argmin(), costs.shape)
        return offset + int(start), offset + int(ends[end_index])


def replace_arm(encoding: PoseEncoding, features: Array, donor: Array, side: str) -> Array:
    """Return `features` with the arm on `side` taken from `donor`, which may be one frame."""
    is_arm = np.isin(encoding.groups, [f"{side}_{part}" for part in ARM])
    return np.where(is_arm[encoding.channel_groups], donor, features)


def concatenate_smoothly(first: Array, second: Array, next_frame: Array | None = None) -> Array:
    """Concatenate, and distribute the offset at the join over `BLEND_FRAMES` on each side.

    The offset is from `next_frame`, which would have followed `first`, or else from its last frame.
    """
    offset = (first[-1] if next_frame is None else next_frame) - second[0]
    features = np.vstack([first, second])
    before, after = min(BLEND_FRAMES, len(first)), min(BLEND_FRAMES, len(second))
    frames = np.arange(-before, after)
    smooth_step = filters.smoothstep(frames + 0.5, -before, after)
    hard_step = np.where(frames >= 0, 1.0, 0.0)
    features[len(first) + frames] -= offset * (smooth_step - hard_step)[:, None]
    return features


def repeat_cycle(features: Array, cycle: tuple[int, int], frame_count: int) -> Array:
    """Extend to `frame_count` frames by repeating the frames from `cycle[0]` to `cycle[1]`."""
    start, end = cycle
    result = features[:end]
    while len(result) < frame_count:
        result = concatenate_smoothly(result, features[start:end], features[end])
    return result[:frame_count]


def change_speed(features: Array, speed: float, frame_count: int) -> Array:
    """Resample to `frame_count` frames that play `speed` times as fast."""
    result = filters.interpolate_cubic(features, np.arange(frame_count) * speed)
    result[:, VELOCITY_CHANNELS] *= speed
    return result


def add_turn_rate(features: Array, turn_rates: Array | float) -> Array:
    """Return a copy that turns left by an additional `turn_rates` radians per frame."""
    result = features.copy()
    result[:, TURN_RATE_CHANNEL] += turn_rates
    return result


def hold_last_pose(features: Array, frame_count: int) -> Array:
    """Extend to `frame_count` frames by oscillating slowly over the last frames, without travel."""
    tail_frames = np.arange(1, frame_count - len(features) + 1)
    phases = tail_frames * 2 * np.pi / (HOLD_SWAY_SECONDS * FPS)
    tail = filters.interpolate_cubic(features[-4:], 3 - 0.6 * (1 - np.cos(phases)))
    tail[:, VELOCITY_CHANNELS] *= 0.6 ** tail_frames[:, None]
    result = np.vstack([features, tail])
    smoothing_weights = np.exp(-(((np.arange(frame_count) - len(features)) / 3) ** 2))[:, None]
    return result + (filters.smooth_gaussian(result, 1.5) - result) * smoothing_weights
