"""Motion quality metrics, computed from joint positions at 30 fps on a body with a 0.85 m leg."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array
from ..motion import filters
from ..motion import quaternions as quat
from ..motion.humanoid import SIDES, STANDARD_LEG_LENGTH
from ..motion.poses import Poses
from ..motion.quaternions import Y

FPS = 30
CENTIMETRES_PER_METRE = 100

_PAIRED_PARTS = ("upper_arm", "forearm", "hand", "thigh", "shin", "foot")
MEASURED_ROLES = ("head", *(f"{side}_{part}" for part in _PAIRED_PARTS for side in SIDES))
# Indices into MEASURED_ROLES. Each slice is the left joint, then the right.
HEAD = 0
SHOULDERS, ELBOWS, WRISTS = slice(1, 3), slice(3, 5), slice(5, 7)
HIPS, KNEES, ANKLES = slice(7, 9), slice(9, 11), slice(11, 13)

WINDOW_FRAMES = 2 * FPS
BEAT_WINDOW_BEATS = 16
DETUNED_PERIODS = (0.83, 0.89, 1.11, 1.17)  # in beats
CYCLES_PER_BEAT = (0.5, 1, 2)
HIP_VELOCITY_WEIGHT = 3
CONTACT_HEIGHT = 0.03  # metres above a point's own 10th-percentile height
FROZEN_SPEED = 0.1  # m/s
REPETITION_DISTANCE = 6  # cm per joint, RMS
REPETITION_MIN_SECONDS = 16


@dataclass(frozen=True)
class JointTrack:
    """World positions at `FPS`, in metres with Y up."""

    joints: Array  # (frames, 13, 3), in the order of MEASURED_ROLES
    toes: Array  # (frames, 2, 3)

    @classmethod
    def from_positions(cls, joints: Array, toes: Array) -> "JointTrack":
        """Scale positions in any unit so that the leg is `STANDARD_LEG_LENGTH` long."""
        hips, knees, ankles = joints[0, HIPS], joints[0, KNEES], joints[0, ANKLES]
        scale = STANDARD_LEG_LENGTH / (quat.norm(hips - knees) + quat.norm(knees - ankles)).mean()
        return cls(joints * scale, toes * scale)

    @classmethod
    def from_poses(cls, poses: Poses) -> "JointTrack":
        """Resample `poses` to `FPS` and apply forward kinematics."""
        motion = poses.to_motion().resample(FPS)
        _, positions = motion.world_transforms
        resampled = Poses.from_motion(motion, poses.body)
        toes = np.stack([resampled.compute_leg_positions(side)[3] for side in SIDES], axis=1)
        indices = [poses.body.joints[role] for role in MEASURED_ROLES]
        return cls.from_positions(positions[:, indices], toes)

    def cut(self, start: float, end: float) -> "JointTrack":
        """Return the frames from `start` to `end`, in seconds."""
        frames = slice(round(start * FPS), round(end * FPS))
        return JointTrack(self.joints[frames], self.toes[frames])

    @property
    def hips(self) -> Array:
        """(frames, 3): the midpoint of the hip joints."""
        return self.joints[:, HIPS].mean(1)

    @property
    def speeds(self) -> Array:
        """(frames, 13), in m/s."""
        return quat.norm(filters.compute_deltas(self.joints)) * FPS

    @property
    def local_positions(self) -> Array:
        """(frames, 13, 3): positions relative to the hips, with the heading removed."""
        leftward = filters.to_floor(self.joints[:, HIPS.start] - self.joints[:, HIPS.start + 1])
        inverse_heading = quat.from_axis_angle(Y, np.pi / 2 - np.angle(leftward))
        return quat.rotate(inverse_heading[:, None], self.joints - self.hips[:, None])


def compute_rhythm_signals(track: JointTrack) -> Array:
    """(frames, 14) in m/s: each joint's speed, then the hips' weighted vertical velocity."""
    hip_velocity = HIP_VELOCITY_WEIGHT * filters.compute_deltas(track.hips[:, 1]) * FPS
    return np.column_stack([track.speeds, hip_velocity])


def compute_beat_variance_fraction(
    track: JointTrack, beat_positions: Array, start_beat: float, beat_count: float, period: float
) -> float:
    """Fraction of the rhythm signals' variance, in one window, that beat sinusoids explain.

    Args:
        beat_positions: (frames,) the fractional beat index of each frame.
        start_beat: Start of the window.
        beat_count: Length of the window.
        period: The beat period to test, as a multiple of the true one.
    """
    first, last = np.searchsorted(beat_positions, [start_beat, start_beat + beat_count])
    window = slice(first, last + 1)
    signals = compute_rhythm_signals(JointTrack(track.joints[window], track.toes[window]))
    signals = signals - signals.mean(0)
    angles = np.outer(beat_positions[window], np.array(CYCLES_PER_BEAT) * 2 * np.pi / period)
    sinusoids = np.column_stack([np.sin(angles), np.cos(angles)])
    fitted = sinusoids @ np.linalg.lstsq(sinusoids, signals, rcond=None)[0]
    return float((fitted**2).sum() / max((signals**2).sum(), 1e-12))


def compute_beat_lift(track: JointTrack, beats: Array) -> float:
    """Variance explained at the tempo of `beats` (seconds), divided by that at detuned tempos.

    A value of 1 means that the motion ignores the beat.
    """
    beat_positions = np.interp(np.arange(len(track.joints)) / FPS, beats, np.arange(len(beats)))
    first_start = np.ceil(beat_positions[0])
    # The last window may be up to 1.5 beats short, and there is always at least one.
    start_limit = max(beat_positions[-1] - (BEAT_WINDOW_BEATS - 1.5), first_start + 1)
    fractions = [
        [
            compute_beat_variance_fraction(
                track, beat_positions, start + 1e-6, BEAT_WINDOW_BEATS, period
            )
            for period in (1, *DETUNED_PERIODS)
        ]
        for start in np.arange(first_start, start_limit, BEAT_WINDOW_BEATS)
    ]
    on_beat, *detuned = np.mean(fractions, axis=0)
    return float(on_beat / np.mean(detuned))


def compute_mean_speed(track: JointTrack) -> float:
    """Mean joint speed, in cm/s."""
    return float(CENTIMETRES_PER_METRE * track.speeds.mean())


def compute_variety(track: JointTrack) -> float:
    """Mean over joints of the standard deviation of the hip-relative position, in cm."""
    return float(CENTIMETRES_PER_METRE * np.sqrt(track.local_positions.var(0).sum(-1)).mean())


def compute_foot_skate(track: JointTrack) -> float:
    """Mean horizontal speed of the slowest ankle or toe in contact with the floor, in cm/s."""
    points = np.concatenate([track.joints[:, ANKLES], track.toes], axis=1)
    heights = points[..., 1]
    in_contact = heights < np.percentile(heights, 10, axis=0) + CONTACT_HEIGHT
    displacements = np.abs(filters.compute_deltas(filters.to_floor(points)))
    smallest = np.where(in_contact, displacements, np.inf).min(1)
    return float(CENTIMETRES_PER_METRE * FPS * smallest[in_contact.any(1)].mean())


def compute_jerk(track: JointTrack) -> float:
    """Mean magnitude of the third derivative of joint position, in m/s^3."""
    return float(quat.norm(np.diff(track.joints, 3, axis=0)).mean() * FPS**3)


def compute_frozen_percentage(track: JointTrack) -> float:
    """Percentage of 2 s windows whose mean joint speed is under `FROZEN_SPEED`."""
    windows = sliding_window_view(track.speeds.mean(1), WINDOW_FRAMES)[:: WINDOW_FRAMES // 2]
    return float(100 * (windows.mean(1) < FROZEN_SPEED).mean())


def extract_windows(track: JointTrack, stride: int) -> Array:
    """(windows, features): a 2 s window every `stride` frames, subsampled to 10 fps.

    The scale makes the Euclidean distance between two rows the RMS distance per joint, in cm.
    """
    windows = sliding_window_view(track.local_positions.astype(np.float32), WINDOW_FRAMES, axis=0)
    windows = windows[::stride, ..., ::3]
    point_count = windows[0, :, 0].size
    scale = np.float32(CENTIMETRES_PER_METRE / np.sqrt(point_count))
    return windows.reshape(len(windows), -1) * scale


def compute_pairwise_distances(first: Array, second: Array) -> Array:
    """(n, m) Euclidean distances between the rows of (n, d) `first` and (m, d) `second`."""
    squared = quat.dot(first, first)[:, None] + quat.dot(second, second) - 2 * first @ second.T
    return np.sqrt(np.maximum(squared, 0))


def compute_repetition(track: JointTrack) -> float:
    """Percentage of 2 s windows that recur within 6 cm, at least 16 s away.

    Memory is quadratic in the length of `track`, so pass about a minute.
    """
    windows = extract_windows(track, 1)
    starts = np.arange(len(windows))
    queries = slice(None, None, FPS // 2)
    is_distant = np.abs(starts[queries, None] - starts) >= REPETITION_MIN_SECONDS * FPS
    is_similar = compute_pairwise_distances(windows[queries], windows) < REPETITION_DISTANCE
    return float(100 * (is_similar & is_distant).any(1).mean())


def compute_max_travel(track: JointTrack) -> float:
    """Largest horizontal distance of the hips from their first position, in metres."""
    return float(np.abs(filters.to_floor(track.hips - track.hips[0])).max())


def compute_pose_distance(first: JointTrack, second: JointTrack) -> float:
    """Mean distance between the hip-relative joints of two tracks of equal length, in cm."""
    return float(
        CENTIMETRES_PER_METRE * quat.norm(first.local_positions - second.local_positions).mean()
    )
