"""Detects everyday actions with geometric rules, so that their captions are exact.

Thresholds are in the units of `BodySignals`: metres, seconds and degrees.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...motion import filters
from ...motion import quaternions as quat
from ...motion.humanoid import SIDES
from ...text.conditioning import FPS
from .signals import BodySignals, find_runs


@dataclass(frozen=True)
class Event:
    kind: str  # a key of `phrases.PHRASES`
    start: int  # the first frame
    end: int  # exclusive
    side: str = ""


Events = Iterator[Event]


def find_events(signals: BodySignals) -> list[Event]:
    """Return the events of every detector. They may overlap."""
    detectors = (
        _find_gaits,
        _find_curved_gaits,
        _find_turns,
        _find_jumps,
        _find_leg_actions,
        _find_arm_actions,
        _find_posture_changes,
        _find_bends,
    )
    return [event for detector in detectors for event in detector(signals)]


def _get_side(leftward: float) -> str:
    return "right" if leftward < 0 else "left"


def _filter_majority(mask: Array) -> Array:
    return filters.smooth_gaussian(mask.astype(float), 0.4 * FPS) > 0.8


def _compute_gait_masks(signals: BodySignals) -> dict[str, Array]:
    """Return a (frames,) mask for an ordinary "walk" and one for a "run"."""
    stride_lengths = np.abs(signals.ankles[:, 0, 2] - signals.ankles[:, 1, 2])
    is_forward = np.abs(np.angle(signals.velocity)) < 0.5
    is_striding = is_forward & (filters.smooth_gaussian(stride_lengths, 0.4 * FPS) > 0.16)
    flight_fraction = filters.smooth_gaussian(
        (signals.sole_heights.min(1) > 0.03).astype(float), 0.4 * FPS
    )
    has_walk_posture = _filter_majority(
        signals.is_standing & signals.is_arm_down.all(1) & (signals.sole_heights.max(1) < 0.25)
    )
    is_running = (signals.speed > 2.1) | ((signals.speed > 1.4) & (flight_fraction > 0.3))
    return {
        "walk": is_striding & has_walk_posture & (signals.speed > 0.4) & ~is_running,
        "run": is_striding
        & is_running
        & _filter_majority(
            (signals.uprightness > 0.85) & (signals.hip_height > 0.7) & (signals.hip_height < 1.1)
        ),
    }


def _find_gaits(signals: BodySignals) -> Events:
    is_straight, gait_masks = np.abs(signals.turn_rate) < 22, _compute_gait_masks(signals)
    for gait, min_seconds, slow_speed, fast_speed in (
        ("walk", 1.8, 0.75, 1.4),
        ("run", 0.9, 2.9, 3.6),
    ):
        for start, end in find_runs(gait_masks[gait] & is_straight, min_seconds):
            speed = signals.speed[start:end].mean()
            if abs(signals.compute_turn(start, end)) < 25:
                if speed < slow_speed:
                    yield Event(f"{gait} slowly", start, end)
                elif speed > fast_speed:
                    yield Event(f"{gait} fast", start, end)
                else:
                    yield Event(gait, start, end)
    is_travelling = (
        _filter_majority(signals.is_standing)
        & (np.abs(signals.turn_rate) < 30)
        & (signals.speed > 0.25)
    )
    travel_angle = np.angle(signals.velocity)
    for kind, side, target_angle in (
        ("back", "", np.pi),
        ("sidestep", "left", np.pi / 2),
        ("sidestep", "right", -np.pi / 2),
    ):
        for start, end in find_runs(
            is_travelling & (np.cos(travel_angle - target_angle) > 0.85), 1.2, 0.5
        ):
            if (
                abs(signals.compute_displacement(start, end)) > 0.8
                and abs(signals.compute_turn(start, end)) < 30
            ):
                yield Event(kind, start, end, side)
    is_crouched = (
        (signals.hip_height > 0.45)
        & (signals.hip_height < 0.74)
        & (signals.hands[..., 1].min(1) > 0.25)
    )
    for start, end in find_runs(_filter_majority(is_crouched) & (signals.velocity.real > 0.3), 2):
        yield Event("crouch walk", start, end)
    is_on_all_fours = (
        (signals.hands[..., 1].min(1) < 0.2)
        & (signals.uprightness < 0.6)
        & (signals.hip_height > 0.25)
        & (signals.hip_height < 0.75)
    )
    for start, end in find_runs(is_on_all_fours & (signals.speed > 0.12), 2, 0.5):
        if abs(signals.compute_displacement(start, end)) > 0.6:
            yield Event("crawl", start, end)
    is_resting = (
        signals.is_standing
        & signals.is_arm_down.all(1)
        & (signals.speed < 0.08)
        & (np.abs(signals.turn_rate) < 12)
    )
    are_hands_still = quat.norm(filters.compute_deltas(signals.hands)).max(1) * FPS < 0.25
    for start, end in find_runs(
        is_resting & are_hands_still & (signals.sole_heights.max(1) < 0.05), 2
    ):
        yield Event("stand", start, end)


def _find_curved_gaits(signals: BodySignals) -> Events:
    for gait, is_gait in _compute_gait_masks(signals).items():
        for sign in (1, -1):
            for start, end in find_runs(is_gait & (sign * signals.turn_rate > 18), 0.5, 0.4):
                angle = sign * signals.compute_turn(start, end)
                padded_start, padded_end = signals.pad_range(start, end, 1.2, 1.2)
                total_angle = sign * signals.compute_turn(padded_start, padded_end)
                if angle > (230 if gait == "walk" else 65) and angle * FPS > 40 * (end - start):
                    yield Event(f"{gait} circle", start, end, _get_side(sign))
                if (
                    55 < total_angle < 125
                    and angle > 45
                    and is_gait[padded_start:padded_end].mean() > 0.8
                ):
                    yield Event(f"{gait} corner", padded_start, padded_end, _get_side(sign))
    is_walking = _compute_gait_masks(signals)["walk"]
    for start, end in find_runs(np.abs(signals.turn_rate) > 35, 0.6):
        padded_start, padded_end = signals.pad_range(start, end, 1.5, 1.5)
        walks_on_both_sides = (
            min(is_walking[padded_start:start].sum(), is_walking[end:padded_end].sum()) > FPS / 2
        )
        if (
            walks_on_both_sides
            and end - start < 3 * FPS
            and 150 < abs(signals.compute_turn(padded_start, padded_end)) < 215
        ):
            yield Event("walk return", padded_start, padded_end)


def _find_turns(signals: BodySignals) -> Events:
    for sign in (1, -1):
        for start, end in find_runs(sign * signals.turn_rate > 20, 0.5, 0.2):
            start, end = signals.pad_range(start, end, 0.2, 0.2)
            angle, frames = sign * signals.compute_turn(start, end), slice(start, end)
            if (
                signals.is_standing[frames].mean() < 0.9
                or abs(signals.compute_displacement(start, end)) > 0.55
            ):
                continue
            if angle > 310 and signals.speed[frames].mean() < 0.5:
                yield Event("spin", start, end, _get_side(sign))
            elif signals.is_arm_down[frames].mean() > 0.9 and signals.speed[frames].max() < 0.55:
                if (
                    signals.sole_heights[end - 1].max() > 0.05
                    or signals.speed[[start, end - 1]].max() > 0.3
                ):
                    continue
                if 65 < angle < 120:
                    yield Event("turn", start, end, _get_side(sign))
                elif 150 < angle < 215:
                    yield Event("turn around", start, end, _get_side(sign))


def _find_jumps(signals: BodySignals) -> Events:
    for start, end in find_runs(signals.is_airborne & (signals.uprightness > 0.6), 0.2, 0.05):
        padded_start, padded_end = signals.pad_range(start, end, 0.9, 0.9)
        jump_height = signals.sole_heights[start:end].min(1).max()
        if (
            padded_start == start
            or padded_end == end
            or jump_height < 0.1
            or signals.sole_heights[[padded_start, padded_end - 1]].max() > 0.2
        ):
            continue
        feet = signals.ankles[start - 1]
        if np.abs(feet[0] - feet[1])[1:].max() > 0.2 or signals.speed[padded_start] > 0.7:
            continue
        displacement, angle = (
            signals.compute_displacement(padded_start, padded_end),
            signals.compute_turn(padded_start, padded_end),
        )
        if abs(angle) > 120:
            yield Event("jump turn", padded_start, padded_end)
        elif abs(angle) > 40:
            continue
        elif abs(displacement) < 0.3:
            yield Event("jump", padded_start, padded_end)
        elif abs(displacement.imag) > max(abs(displacement.real), 0.4):
            yield Event("jump aside", padded_start, padded_end, _get_side(displacement.imag))
        elif abs(displacement.real) > 0.45:
            yield Event(
                "jump forward" if displacement.real > 0 else "jump back", padded_start, padded_end
            )
    is_bouncing = (signals.sole_heights.min(1) > 0.03) & signals.is_airborne
    for start, end in find_runs(is_bouncing, 1.5, 0.75):
        frames = slice(start, end)
        lifted_fractions = (signals.sole_heights[frames] > 0.06).mean(0)
        hand_heights = signals.arms[frames, :, 1].min(1)
        if lifted_fractions.max() > 0.95 and lifted_fractions.min() < 0.6:
            yield Event("hop", start, end, SIDES[lifted_fractions.argmin()])
        elif (
            signals.speed[frames].mean() < 0.4
            and np.abs(np.diff(signals.sole_heights[frames])).mean() < 0.04
        ):
            stance_widths = signals.ankles[frames, 0, 0] - signals.ankles[frames, 1, 0]
            is_jumping_jacks = (
                hand_heights.max() > 0.3
                and hand_heights.min() < -0.3
                and np.ptp(stance_widths) > 0.3
            )
            yield Event("jumping jacks" if is_jumping_jacks else "bounce", start, end)


def _find_leg_actions(signals: BodySignals) -> Events:
    for side_index, side in enumerate(SIDES):
        is_supported = (
            (signals.sole_heights[:, 1 - side_index] < 0.1)
            & (signals.hip_height > 0.7)
            & (signals.uprightness > 0.5)
        )
        speed = quat.norm(filters.compute_deltas(signals.ankles[:, side_index])) * FPS
        for start, end in find_runs(
            is_supported & (signals.sole_heights[:, side_index] > 0.35), 0.1
        ):
            padded_start, padded_end = signals.pad_range(start, end, 0.8, 0.9)
            foot = signals.ankles[start:end, side_index]
            is_fast = end - start < FPS and speed[padded_start:padded_end].max() > 3.5
            is_balanced = (
                signals.sole_heights[padded_start:padded_end, 1 - side_index].max() < 0.25
                and abs(signals.compute_turn(padded_start, padded_end)) < 70
            )
            if is_fast and is_balanced and np.hypot(foot[:, 0], foot[:, 2].clip(0)).max() > 0.62:
                yield Event("kick", padded_start, padded_end, side)
        for start, end in find_runs(
            is_supported & (signals.sole_heights[:, side_index] > 0.15) & (signals.speed < 0.25),
            1.3,
        ):
            padded_start, _ = signals.pad_range(start, end, 0.5, 0)
            if (
                np.ptp(signals.heading[start:end]) < 50
                and signals.sole_heights[start:end, 1 - side_index].max() < 0.05
            ):
                yield Event(
                    "lift leg",
                    padded_start,
                    start + int(signals.sole_heights[start:end, side_index].argmax()) + 1,
                    side,
                )


def _find_arm_actions(signals: BodySignals) -> Events:
    is_stationary = signals.is_standing & (signals.speed < 0.35) & (np.abs(signals.turn_rate) < 60)
    is_raised = signals.arms[..., 1] > 0.3
    for start, end in find_runs(is_stationary & is_raised.all(1), 0.6):
        yield Event("arms up", *_find_arm_raise_range(signals, start, end, slice(None)))
    outward_offsets = signals.arms[..., 0] * [1, -1]
    for start, end in find_runs(is_stationary & (outward_offsets > 0.44).all(1), 1):
        yield Event("arms out", _find_arm_raise_range(signals, start, end, slice(None))[0], end - 5)
    for side_index, side in enumerate(SIDES):
        arm, is_other_arm_down = signals.arms[:, side_index], signals.is_arm_down[:, 1 - side_index]
        swing = arm[:, 0] - filters.smooth_gaussian(arm[:, 0], 0.25 * FPS)
        is_waving = (
            (filters.smooth_gaussian(np.abs(swing), 0.3 * FPS) > 0.012)
            & (arm[:, 1] > 0)
            & (arm[:, 2] < 0.33)
        )
        is_waving &= outward_offsets[:, side_index] > 0.05
        for start, end in find_runs(is_stationary & is_waving & is_other_arm_down, 1.0, 0.2):
            if np.abs(np.diff(np.sign(swing[start:end]))).sum() >= 8:
                yield Event("wave", start, end, side)
        for start, end in find_runs(
            is_stationary & is_raised[:, side_index] & is_other_arm_down & ~is_waving, 0.5
        ):
            yield Event(
                "arm up",
                *_find_arm_raise_range(signals, start, end, slice(side_index, side_index + 1)),
                side,
            )
        extension_speed = filters.compute_deltas(quat.norm(arm)) * FPS
        is_extended = (quat.norm(arm) > 0.45) & (arm[:, 2] > 0.3) & (np.abs(arm[:, 1]) < 0.18)
        for start, end in find_runs(
            is_extended & (signals.uprightness > 0.85) & (signals.speed < 0.8), 0.05
        ):
            padded_start, padded_end = signals.pad_range(start, end, 0.5, 0.5)
            is_fast = end - start < 0.6 * FPS and extension_speed[padded_start:end].max() > 1.7
            stays_level = (
                arm[padded_start:padded_end, 1].max() < 0.22
                and arm[padded_start:padded_end, 1].min() > -0.38
            )
            if (
                is_fast
                and stays_level
                and signals.arms[padded_start:padded_end, 1 - side_index, 2].max() < 0.38
            ):
                yield Event("punch", padded_start, padded_end, side)


def _find_arm_raise_range(
    signals: BodySignals, start: int, end: int, arms: slice
) -> tuple[int, int]:
    """Return the frames from when `arms` were last down, within 1.5 s, until they are highest."""
    padded_start, _ = signals.pad_range(start, end, 1.5, 0)
    down_frames = np.flatnonzero(signals.is_arm_down[padded_start:start, arms].all(1))
    highest_frame = start + int(signals.arms[start:end, arms, 1].sum(1).argmax())
    return max(padded_start + down_frames[-1] - 4, 0) if len(down_frames) else start, min(
        highest_frame + 3, end - 2
    )


def _find_posture_changes(signals: BodySignals) -> Events:
    ankle_offset, knee_height = signals.ankles[..., 2].mean(1), signals.knees[..., 1].min(1)
    is_erect, is_still = signals.uprightness > 0.55, signals.speed < 0.3
    are_feet_together = np.abs(signals.ankles[:, 0] - signals.ankles[:, 1]) @ [0.5, 0, 1] < 0.4
    postures = {
        "chair": is_erect
        & (signals.hip_height > 0.3)
        & (signals.hip_height < 0.66)
        & (ankle_offset > 0.24)
        & (knee_height > 0.3),
        "floor": is_erect & (signals.hip_height < np.where(ankle_offset > 0.35, 0.24, 0.15)),
        "kneel": is_erect
        & (signals.hip_height > 0.25)
        & (signals.hip_height < 0.6)
        & (knee_height < 0.13),
        "lie": (signals.hip_height < 0.25) & (signals.shoulders[..., 1].mean(1) < 0.3),
        "squat": is_erect
        & (signals.hip_height > 0.2)
        & (signals.hip_height < 0.55)
        & (ankle_offset < 0.24)
        & (knee_height > 0.16)
        & are_feet_together,
    }
    for name, in_posture in postures.items():
        search_seconds = 5 if name in ("floor", "lie") else 2.5
        for start, end in find_runs(in_posture & is_still, 0.7 if name == "chair" else 0.2, 0.2):
            padded_start, padded_end = signals.pad_range(start, end, search_seconds, search_seconds)
            standing_before = np.flatnonzero(signals.is_standing[padded_start:start])
            standing_after = np.flatnonzero(signals.is_standing[end:padded_end])
            if len(standing_before):
                descent_start = max(padded_start + standing_before[-1] - FPS // 2, 0)
                yield Event(f"to {name}", descent_start, min(start + FPS, (start + end) // 2 + 1))
            if len(standing_after):
                ascent_end = min(end + standing_after[0] + FPS * 3 // 4, signals.frame_count)
                yield Event(f"from {name}", max(end - FPS // 2, (start + end) // 2), ascent_end)
            if end - start > 2.5 * FPS:
                yield Event(f"in {name}", start, end)
            elif name == "squat" and len(standing_before) and len(standing_after):
                yield Event("squats", descent_start, ascent_end)


def _find_bends(signals: BodySignals) -> Events:
    """Detect a bend at the waist that returns to standing."""
    for start, end in find_runs(
        (signals.uprightness < 0.6) & (signals.hip_height > 0.55) & (signals.speed < 0.4), 0.3
    ):
        padded_start, padded_end = signals.pad_range(start, end, 1.1, 1.1)
        if end - start > 3 * FPS or not signals.is_standing[[padded_start, padded_end - 1]].all():
            continue
        frames = slice(start, end)
        min_hand_heights = signals.hands[frames, :, 1].min(0)
        if (
            signals.uprightness[frames].min() < -0.5
            or signals.shoulders[frames, :, 2].mean() < 0.25
        ):
            continue
        if min_hand_heights.max() < 0.3:
            yield Event("touch floor", padded_start, padded_end)
        elif min_hand_heights.min() < 0.3 and np.ptp(min_hand_heights) > 0.15:
            yield Event("pick up", padded_start, padded_end, SIDES[min_hand_heights.argmin()])
        elif min_hand_heights.min() > 0.4:
            yield Event("bow", padded_start, padded_end)
