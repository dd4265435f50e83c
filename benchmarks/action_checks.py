"""Geometric checks of what a take does. They share no code with the computed training captions.

Thresholds are in metres, seconds and degrees, on a body with a 0.85 m leg.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mambo.backend.metrics.motion import ANKLES, FPS, HIPS, KNEES, SHOULDERS, JointTrack

LEFT, RIGHT = 0, 1
WRISTS = slice(5, 7)
ANKLE_HEIGHT = 0.08
TOE_HEIGHT = 0.02


class BodyMotion:
    """A track in the body's frame: x is left, y is the height over the floor and z is forward.

    Paired joints are (frames, side, 3). `path` and `velocity` are complex: forward + i left.
    """

    def __init__(self, track: JointTrack) -> None:
        self.track = track
        self.seconds = len(track.joints) / FPS
        self.head_height = track.joints[:, 0, 1]
        self.hip_height = track.hips[:, 1]
        positions = track.local_positions + self.hip_height[:, None, None] * [0, 1, 0]
        self.shoulders = positions[:, SHOULDERS]
        self.hands = positions[:, WRISTS]
        self.knees = positions[:, KNEES]
        self.feet = positions[:, ANKLES]
        self.arms = self.hands - self.shoulders
        self.sole_heights = np.minimum(
            track.joints[:, ANKLES, 1] - ANKLE_HEIGHT, track.toes[..., 1] - TOE_HEIGHT
        )
        left_hip, right_hip = track.joints[:, HIPS].swapaxes(0, 1)
        hip_axis = left_hip - right_hip
        heading = np.unwrap(np.angle(hip_axis[:, 0] - 1j * hip_axis[:, 2]))
        initial_heading = heading[:3].mean()
        self.turn_degrees = np.degrees(heading - initial_heading)
        floor_positions = track.hips[:, 2] + 1j * track.hips[:, 0]
        self.path = (floor_positions - floor_positions[0]) * np.exp(-1j * initial_heading)
        self.velocity = (np.diff(floor_positions) * np.exp(-1j * heading[1:])).mean() * FPS

    def select_fraction(self, start: float, end: float) -> "BodyMotion":
        """`start` and `end` are fractions of the length."""
        return BodyMotion(self.track.cut(start * self.seconds, end * self.seconds))


Check = Callable[[BodyMotion], bool]


def count_oscillations(values: NDArray, amplitude: float) -> int:
    """How many times `values` rises by `amplitude` and falls by as much, or the reverse."""
    reversal_count = direction = 0
    minimum = maximum = values[0]
    for value in values:
        minimum, maximum = min(minimum, value), max(maximum, value)
        if direction <= 0 and value - minimum > amplitude:
            reversal_count += 1
            direction, maximum = 1, value
        elif direction >= 0 and maximum - value > amplitude:
            reversal_count += 1
            direction, minimum = -1, value
    return reversal_count // 2


def _compute_speeds(positions: NDArray) -> NDArray:
    return np.linalg.norm(np.diff(positions, axis=0), axis=-1) * FPS


def _get_side_sign(side: int) -> int:
    return 1 if side == LEFT else -1


def _has_strides(motion: BodyMotion) -> bool:
    foot_separation = motion.feet[:, LEFT, 2] - motion.feet[:, RIGHT, 2]
    return count_oscillations(foot_separation, 0.25) >= max(motion.seconds // 3, 1)


def create_walk_check(min_speed: float = 0.45, max_speed: float = 1.9) -> Check:
    def check(motion: BodyMotion) -> bool:
        speed = motion.velocity.real
        is_straight = abs(motion.path[-1]) > 0.8 * speed * motion.seconds
        return (
            min_speed < speed < max_speed
            and _has_strides(motion)
            and motion.hip_height.min() > 0.72
            and is_straight
        )

    return check


def create_run_check(min_speed: float = 1.9) -> Check:
    return lambda motion: (
        motion.velocity.real > min_speed
        and _has_strides(motion)
        and (motion.sole_heights.min(1) > 0.02).any()
    )


def check_backward_walk(motion: BodyMotion) -> bool:
    return motion.velocity.real < -0.25 and _has_strides(motion)


def create_sidestep_check(side: int) -> Check:
    return lambda motion: (
        _get_side_sign(side) * motion.path[-1].imag > max(0.7, 1.5 * abs(motion.path[-1].real))
        and (np.abs(motion.turn_degrees).max() < 50)
    )


def create_circle_check(side: int | None = None, min_speed: float = 0.4) -> Check:
    def check(motion: BodyMotion) -> bool:
        turn = motion.turn_degrees[-1]
        turn = abs(turn) if side is None else _get_side_sign(side) * turn
        return turn > min(40 * motion.seconds, 240) and motion.velocity.real > min_speed

    return check


def create_veer_check(side: int) -> Check:
    return lambda motion: (
        50 < _get_side_sign(side) * motion.turn_degrees[-1] < 200 and motion.velocity.real > 0.35
    )


def create_turn_check(side: int) -> Check:
    return lambda motion: (
        55 < _get_side_sign(side) * motion.turn_degrees[-1] < 150 and np.abs(motion.path).max() < 1
    )


def check_half_turn(motion: BodyMotion) -> bool:
    return 135 < abs(motion.turn_degrees[-1]) < 230 and np.abs(motion.path).max() < 1.2


def check_spin(motion: BodyMotion) -> bool:
    return np.ptp(motion.turn_degrees) > 300 and np.abs(motion.path).max() < 1.5


def check_standing(motion: BodyMotion) -> bool:
    return _compute_speeds(motion.track.joints).mean() < 0.08 and motion.hip_height.min() > 0.8


def check_sneak(motion: BodyMotion) -> bool:
    return (
        motion.velocity.real > 0.25
        and np.median(motion.head_height) < 1.25
        and np.median(motion.hands[..., 1]) > 0.25
    )


def _count_flights(motion: BodyMotion) -> int:
    return count_oscillations(np.clip(motion.sole_heights.min(1), 0, 0.08), 0.07)


def check_jump(motion: BodyMotion) -> bool:
    return (
        _count_flights(motion) >= 1
        and motion.hip_height.max() > 1.03
        and np.abs(motion.path).max() < 1
    )


def check_leap(motion: BodyMotion) -> bool:
    return (
        _count_flights(motion) >= 1
        and motion.path[-1].real > 0.6
        and np.percentile(motion.hip_height, 2) < 0.8
    )


def check_bounce(motion: BodyMotion) -> bool:
    return (
        count_oscillations(np.clip(motion.sole_heights.min(1), 0, 0.05), 0.04) >= motion.seconds / 2
        and abs(motion.velocity) < 0.4
    )


def check_hop(motion: BodyMotion) -> bool:
    return (motion.sole_heights > 0.05).mean(0).max() > 0.8 and count_oscillations(
        motion.hip_height, 0.06
    ) >= motion.seconds / 2


def check_jumping_jacks(motion: BodyMotion) -> bool:
    stance_width = motion.feet[:, 0, 0] - motion.feet[:, 1, 0]
    return (
        count_oscillations(motion.arms[..., 1].min(1), 0.55) >= 2
        and count_oscillations(stance_width, 0.25) >= 2
    )


def create_kick_check(side: int) -> Check:
    def check(motion: BodyMotion) -> bool:
        height, speed = motion.feet[..., 1].max(0), _compute_speeds(motion.feet).max(0)
        return height[side] > max(0.45, height[1 - side] + 0.15) and speed[side] > 3

    return check


def create_foot_lift_check(side: int) -> Check:
    return lambda motion: (
        ((motion.sole_heights[:, side] > 0.12) & (motion.sole_heights[:, 1 - side] < 0.05)).sum()
        > FPS
        and (motion.sole_heights[:, 1 - side].max() < 0.12)
    )


def create_arm_raise_check(side: int) -> Check:
    return lambda motion: (
        motion.arms[:, side, 1].max() > 0.3 and motion.arms[:, 1 - side, 1].max() < 0
    )


def check_both_arms_raised(motion: BodyMotion) -> bool:
    return motion.arms[..., 1].min(1).max() > 0.3 and motion.head_height.min() > 1.1


def check_arms_spread(motion: BodyMotion) -> bool:
    return ((motion.arms[..., 0] * [1, -1]).min(1) > 0.42).sum() > FPS


def create_wave_check(side: int) -> Check:
    def check(motion: BodyMotion) -> bool:
        is_raised = motion.arms[:, side, 1] > -0.05
        is_other_arm_down = np.median(motion.arms[:, 1 - side, 1]) < -0.25
        return (
            is_raised.sum() > FPS
            and count_oscillations(motion.arms[is_raised, side, 0], 0.025) >= 2
            and is_other_arm_down
        )

    return check


def create_punch_check(side: int | None) -> Check:
    def check(motion: BodyMotion) -> bool:
        is_extended = (motion.arms[1:, :, 2] > 0.3) & (np.abs(motion.arms[1:, :, 1]) < 0.2)
        thrust_counts = (is_extended & (np.diff(motion.arms[..., 2], axis=0) * FPS > 1.2)).sum(0)
        return (
            thrust_counts.min() > 0
            if side is None
            else thrust_counts[side] > 2 * thrust_counts[1 - side]
        )

    return check


def check_sit_down(motion: BodyMotion) -> bool:
    last_frames = slice(-FPS // 3, None)
    is_seated = (
        0.28 < motion.hip_height[last_frames].mean() < 0.68
        and motion.feet[last_frames, :, 2].mean() > 0.2
    )
    return (
        motion.hip_height.max() > 0.76
        and is_seated
        and (motion.head_height - motion.hip_height)[last_frames].mean() > 0.35
    )


def check_stand_up(motion: BodyMotion) -> bool:
    return (
        motion.hip_height[: len(motion.hip_height) // 3].min() < 0.68
        and motion.hip_height[-5:].mean() > 0.8
    )


def check_stand_up_from_floor(motion: BodyMotion) -> bool:
    return (
        motion.hip_height[: len(motion.hip_height) // 3].min() < 0.3
        and motion.hip_height[-5:].mean() > 0.75
    )


def check_sit_on_floor(motion: BodyMotion) -> bool:
    return (
        (motion.hip_height < 0.25) & (motion.head_height - motion.hip_height > 0.35)
    ).sum() > FPS


def check_lie_down(motion: BodyMotion) -> bool:
    return ((motion.hip_height < 0.3) & (motion.head_height < 0.4)).sum() > FPS // 2


def check_kneel(motion: BodyMotion) -> bool:
    is_low = (
        (motion.knees[..., 1].min(1) < 0.15)
        & (motion.hip_height > 0.22)
        & (motion.head_height - motion.hip_height > 0.3)
    )
    return is_low.sum() > FPS // 2


def check_crawl(motion: BodyMotion) -> bool:
    is_low = (
        (motion.hands[..., 1].min(1) < 0.25)
        & (motion.head_height < 0.9)
        & (motion.hip_height < 0.75)
    )
    return is_low.sum() > 2 * FPS and np.abs(np.diff(motion.path))[is_low[1:]].sum() > 0.7


def check_crouch(motion: BodyMotion) -> bool:
    frame = motion.hip_height.argmin()
    return (
        0.15 < motion.hip_height[frame] < 0.56
        and motion.feet[frame, :, 2].mean() < 0.3
        and abs(motion.velocity) < 0.2
    )


def check_squat(motion: BodyMotion) -> bool:
    return count_oscillations(motion.hip_height, 0.25) >= 1 and check_crouch(motion)


def check_pick_up(motion: BodyMotion) -> bool:
    return (
        count_oscillations(motion.hands[..., 1].min(1).clip(0.3, 0.7), 0.35) >= 1
        and motion.head_height[-1] > 1.1
    )


def check_bow(motion: BodyMotion) -> bool:
    lean = motion.shoulders[..., 2].mean(1)
    return lean.max() > 0.28 and motion.hip_height.min() > 0.68 and lean.min() < 0.12


def check_cartwheel(motion: BodyMotion) -> bool:
    return (
        (motion.head_height < motion.hip_height - 0.25) & (motion.feet[..., 1].max(1) > 1.3)
    ).any()


def check_golf_swing(motion: BodyMotion) -> bool:
    are_hands_together = (
        np.median(np.linalg.norm(motion.hands[:, 0] - motion.hands[:, 1], axis=-1)) < 0.22
    )
    grip = motion.hands.mean(1)
    return are_hands_together and np.ptp(grip[:, 0]) > 0.45 and np.ptp(grip[:, 1]) > 0.45


def check_dribble(motion: BodyMotion) -> bool:
    has_bouncing_hand = any(
        count_oscillations(motion.arms[:, side, 1].clip(max=-0.05), 0.15) >= motion.seconds * 0.45
        and motion.arms[:, side, 2].mean() > 0.03
        for side in (LEFT, RIGHT)
    )
    is_grounded = (motion.sole_heights.min(1) < 0.03).mean() > 0.8
    return has_bouncing_hand and is_grounded and motion.head_height.min() > 0.9


def check_throw(motion: BodyMotion) -> bool:
    is_fast = (
        (_compute_speeds(motion.arms) > 4)
        & (motion.arms[1:, :, 1] > 0.05)
        & (np.diff(motion.arms[..., 2], axis=0) > 0)
    )
    return (
        is_fast.any()
        and (motion.arms[..., 1].min(1) > 0.2).mean() < 0.03
        and _count_flights(motion) == 0
    )


def check_swim(motion: BodyMotion) -> bool:
    is_horizontal = np.median(np.abs(motion.head_height - motion.hip_height)) < 0.35
    return (
        is_horizontal
        and count_oscillations(motion.arms[:, 0, 2], 0.3) >= 1
        and motion.arms[..., 2].max() > 0.4
    )


def create_sequence_check(first: Check, second: Check) -> Check:
    """`first` passes on about the first half of the take, and `second` on the rest."""
    return lambda motion: any(
        first(motion.select_fraction(0, split - 0.05)) and second(motion.select_fraction(split, 1))
        for split in (0.4, 0.45, 0.5, 0.55)
    )
