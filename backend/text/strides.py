"""Fits a gait's phase to the given poses, so that whole strides lead from one to the next."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..arrays import Array
from ..diffusion import smooth_root as channels
from ..motion import filters
from ..pipeline.constraint_mask import ConstraintMask
from .actions import ActionInfo, TimedAction

STRIDE_PHASE_COUNT = 16  # of the ankle positions that a model stores for each gait
MATCH_OFFSETS = np.array([-4, -2, 0, 2, 4])  # frames about a pose that are compared, if known
MIN_STEPPING_SPEED = 0.2  # m/s; between closer poses the feet can stay planted
MIN_FITTED_FRAMES = 8
PERIOD_SPEED_EXPONENT = 0.5
PERIOD_RATIO_LIMITS = (0.8, 1.3)
FITTED_PERIOD_RATIO_LIMITS = (0.65, 1.5)  # beyond these, a whole number of strides does not fit


def compute_stride_period(action: ActionInfo, speed: float | None) -> float:
    """In seconds. A faster gait has both a longer stride and a shorter period."""
    if not (speed and action.speed):
        return action.period
    ratio = (action.speed / speed) ** PERIOD_SPEED_EXPONENT
    return action.period * float(np.clip(ratio, *PERIOD_RATIO_LIMITS))


def choose_gaits(mask: ConstraintMask, actions: tuple[ActionInfo, ...]) -> list[TimedAction]:
    """For in-betweening: a plain gait wherever two poses are too far apart to stay planted."""
    gaits = [
        (index, is_left, complex(action.velocity[0], action.velocity[1] * (-1 if is_left else 1)))
        for index, action in enumerate(actions)
        if action.is_plain_gait
        for is_left in ((False, True) if action.side else (False,))
    ]
    timed_actions = []
    for start, end in pairwise(_list_anchor_frames(mask)):
        velocity = _compute_velocity(mask, start, end)
        if gaits and end - start >= MIN_FITTED_FRAMES and abs(velocity) > MIN_STEPPING_SPEED:
            index, is_left, _ = min(gaits, key=lambda gait: abs(np.log(velocity / gait[2])))
            period = actions[index].period * mask.frame_rate
            timed_actions.append(
                TimedAction(index=index, start=start, end=end, is_left=is_left, period=period)
            )
    return timed_actions


def fit_strides(
    timed: TimedAction, action: ActionInfo, template: Array, mask: ConstraintMask
) -> list[TimedAction]:
    """Splits `timed` at the given poses. `template` is (STRIDE_PHASE_COUNT, 6) ankle positions."""
    anchors = [f for f in _list_anchor_frames(mask) if timed.start <= f <= timed.end]
    if timed.is_left and action.side:
        template = (template.reshape(-1, 2, 3)[:, ::-1] * [-1, 1, 1]).reshape(len(template), -1)
    phases = {frame: _match_phase(mask, frame, template, timed.period) for frame in anchors}
    pieces = []
    for start, end in pairwise(sorted({timed.start, *anchors, timed.end})):
        period, phase = timed.period, phases.get(start, timed.phase)
        if start in phases and end in phases:
            speed = abs(_compute_velocity(mask, start, end))
            period = compute_stride_period(action, speed) * mask.frame_rate
            cycle_count = (end - start) / period
            cycle_count += (phases[end] - phase - cycle_count + 0.5) % 1 - 0.5
            fitted = (end - start) / max(cycle_count, 1e-3)
            period *= float(np.clip(fitted / period, *FITTED_PERIOD_RATIO_LIMITS))
        elif end in phases:
            phase = phases[end] - (end - start) / period
        pieces.append(replace(timed, start=start, end=end, period=period, phase=phase))
    return pieces


def _list_anchor_frames(mask: ConstraintMask) -> list[int]:
    """The isolated poses, and the first and the last frame of each run of them."""
    is_known = mask.is_known("hips") & mask.is_known("left_foot_position")
    is_interior = np.r_[False, is_known[:-1]] & np.r_[is_known[1:], False]
    return list(map(int, np.flatnonzero(is_known & ~is_interior)))


def _compute_velocity(mask: ConstraintMask, start: int, end: int) -> complex:
    """Forward and leftward m/s between two poses, or 0 if their floor positions are free."""
    if not mask.targets.constraints.anchored:
        return 0j
    poses = mask.targets.sample_poses(mask.times[[start, end]], mask.frame_rate)
    travel = np.diff(filters.to_floor(poses.pelvis))[0]
    heading = np.angle(np.exp(1j * mask.key_headings[[start, end]]).sum())
    return complex(travel * np.exp(-1j * heading) * mask.frame_rate / (end - start))


def _match_phase(mask: ConstraintMask, frame: int, template: Array, period: float) -> float:
    known_frames = np.flatnonzero(mask.is_known("left_foot_position"))
    offsets = MATCH_OFFSETS[np.isin(frame + MATCH_OFFSETS, known_frames)]
    ankles = mask.get_features(frame + offsets)[:, channels.ANKLES]
    shifts = np.round(offsets / period * len(template)).astype(int)
    candidates = template[(np.arange(len(template))[:, None] + shifts) % len(template)]
    return float(np.square(candidates - ankles).sum((1, 2)).argmin() / len(template))
