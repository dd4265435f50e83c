"""Per-frame kinematic signals, from which events are detected."""

from collections.abc import Iterator

import numpy as np

from ...arrays import Array
from ...motion import filters
from ...motion import quaternions as quat
from ...motion.contacts import compute_sole_positions
from ...motion.heading import compute_heading
from ...motion.humanoid import SIDES
from ...motion.poses import Poses
from ...motion.quaternions import Y
from ...text.conditioning import FPS


class BodySignals:
    """Units are metres, seconds and degrees.

    Paired signals are (frames, left or right, ...). Their positions are relative to the floor
    under the pelvis, with X to the left and Z forward. Complex numbers are forward + i * left.
    """

    def __init__(self, poses: Poses) -> None:
        positions = poses.compute_positions()
        heading = compute_heading(poses)
        inverse_heading = quat.from_axis_angle(Y, -heading)[:, None]

        def get_local_pair(part: str) -> Array:
            joints = [poses.body.joints[f"{side}_{part}"] for side in SIDES]
            points = np.stack([positions[joint] for joint in joints], axis=1)
            return quat.rotate(inverse_heading, points - poses.pelvis[:, None] * [1, 0, 1])

        self.frame_count = len(heading)
        self.hip_height = poses.pelvis[:, 1]
        self.shoulders, self.hands = get_local_pair("upper_arm"), get_local_pair("hand")
        self.knees, self.ankles = get_local_pair("shin"), get_local_pair("foot")
        self.arms = self.hands - self.shoulders
        self.sole_heights = compute_sole_positions(poses)[..., 1].min(-1)
        self.heading = np.degrees(heading)
        sigma = 0.25 * FPS
        self.turn_rate = filters.smooth_gaussian(filters.compute_deltas(self.heading), sigma) * FPS
        self.floor_position = filters.to_floor(poses.pelvis)
        velocity = filters.compute_deltas(self.floor_position) * np.exp(-1j * heading) * FPS
        self.velocity = filters.smooth_gaussian(velocity, sigma)
        self.speed = np.abs(self.velocity)
        trunk = self.shoulders.mean(1) - Y * self.hip_height[:, None]
        self.uprightness = quat.normalize(trunk)[:, 1]  # the cosine of the trunk's lean
        lower_sole = self.sole_heights.min(1)
        self.is_standing = (self.hip_height > 0.76) & (self.uprightness > 0.92) & (lower_sole < 0.2)
        self.is_arm_down = self.arms[..., 1] < -0.3
        vertical_acceleration = np.gradient(np.gradient(self.hip_height)) * FPS**2
        self.is_airborne = (lower_sole > 0.04) & (vertical_acceleration < -4)

    def compute_displacement(self, start: int, end: int) -> complex:
        """Return the travel over the frames [start, end), relative to the heading at `start`."""
        inverse_heading = np.exp(-1j * np.radians(self.heading[start]))
        return complex(
            (self.floor_position[end - 1] - self.floor_position[start]) * inverse_heading
        )

    def compute_turn(self, start: int, end: int) -> float:
        """Return the turn to the left over the frames [start, end)."""
        return float(self.heading[end - 1] - self.heading[start])

    def pad_range(self, start: int, end: int, before: float, after: float) -> tuple[int, int]:
        """Extend the frames [start, end) by `before` and `after` seconds, within the clip."""
        return max(start - round(before * FPS), 0), min(end + round(after * FPS), self.frame_count)


def find_runs(mask: Array, min_seconds: float, max_gap: float = 0.0) -> Iterator[tuple[int, int]]:
    """Yield the frame ranges in which `mask` is true, bridging gaps of up to `max_gap` seconds."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    starts, ends = edges[::2], edges[1::2]
    breaks = np.flatnonzero(starts[1:] - ends[:-1] > max_gap * FPS)
    merged_starts = [*starts[:1], *starts[breaks + 1]]
    merged_ends = [*ends[breaks], *ends[-1:]]
    for start, end in zip(merged_starts, merged_ends, strict=True):
        if end - start >= min_seconds * FPS:
            yield int(start), int(end)
