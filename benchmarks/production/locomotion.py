"""Checks of gaits, jumps and turns, and of their distances, speeds and angles. Model-written."""

import numpy as np

from .body import LEFT, RIGHT, Body
from .checks import Check, combine_checks, define_check
from .posture import is_upright
from .signals import (
    FPS,
    Array,
    apply_hysteresis,
    close_gaps,
    compute_angle,
    compute_norm,
    compute_range,
    compute_rate,
    detect_oscillation,
    dilate_mask,
    find_runs,
    get_windows,
    is_between,
    keep_sustained,
    smooth_values,
)


def detect_strides(body: Body) -> Array:
    """The feet alternate along the heading, which excludes a gliding pose."""
    separation = body.local_ankles[:, 0, 2] - body.local_ankles[:, 1, 2]
    strides = detect_oscillation(separation, 0.15, 2, 1.8, body.height > 0.33)
    return dilate_mask(strides, 0.4)


def is_running(body: Body) -> Array:
    """A flight phase, a speed above any walk, or the flexed stance knee of a jog."""
    velocities = compute_rate(np.concatenate([body.ankles, body.get_pair("toe")], axis=1))
    moving = compute_norm(velocities[..., ::2]).min(1) > 0.5 * np.maximum(body.speed, 1)
    flight = smooth_values((moving | (body.sole_heights.min(1) > 0.06)).astype(float), 1)
    flexed = (smooth_values(body.knee_flexion.min(1), 1) > 25) & (body.speed > 1.8)
    return ((flight > 0.15) & (body.speed > 1.5)) | flexed | (body.speed > 2.4)


@define_check(
    "rocketbox_?_walk_* rocketbox_?_run_* 100style_*_FW accad_*_WalkTurn* accad_*_RunTurn*"
)
def detect_forward_gait(body: Body) -> Array:
    return keep_sustained((body.velocity[:, 2] > 0.2) & detect_strides(body), 0.8)


@define_check("rocketbox_?_walk_* 100style_*_FW accad_*_B*3_Walk* accad_*_WalkTurn*")
def detect_walk(body: Body) -> Array:
    walking = ~is_running(body) & is_upright(body)
    return keep_sustained(detect_forward_gait.detect(body) & walking, 0.8)


@define_check("rocketbox_?_run_[nfs][eal]* accad_*_C03_Run mesh2motion_jog mesh2motion_sprint")
def detect_run(body: Body) -> Array:
    return keep_sustained(detect_forward_gait.detect(body) & is_running(body), 0.7)


@define_check("accad_*_WalkBackwards accad_*StandToWalkBack *_walk-back*")
def detect_backward_walk(body: Body) -> Array:
    mask = (body.velocity[:, 2] < -0.2) & (-body.velocity[:, 2] > np.abs(body.velocity[:, 0]))
    return keep_sustained(mask & detect_strides(body) & is_upright(body), 0.8)


@define_check("83_40 83_46 83_48 83_51 49_02 13_10 01_01 mesh2motion_jump-2-rm")
def detect_jump(body: Body) -> Array:
    clearance = body.sole_heights.min(1)
    rise = body.height - np.maximum(
        get_windows(body.height, 0.5, 0).min(-1), get_windows(body.height, 0, 0.5).min(-1)
    )
    airborne = (clearance > 0.06) & (rise > 0.15) & (body.height > 0.98) & (body.tilt < 50)
    return apply_hysteresis(airborne, close_gaps((clearance > 0.04) & (body.height > 0.9), 0.07))


def require_speed(gait: Check, minimum: float, maximum: float) -> Check:
    """`gait` lasts at least 1.5 s, and its median speed is from `minimum` to `maximum` m/s."""

    def detect(body: Body) -> Array:
        mask = gait.detect(body)
        return mask & (
            mask.sum() >= 1.5 * FPS and minimum <= np.median(body.speed[mask]) <= maximum
        )

    return combine_checks(f"speed_{minimum:g}_{maximum:g}", detect, gait)


def require_distance(gait: Check, metres: float) -> Check:
    """The take's horizontal displacement is `metres`, within the larger of 15% and 0.25 m."""

    def detect(body: Body) -> Array:
        distance = compute_norm((body.pelvis[-1] - body.pelvis[0])[::2])
        return gait.detect(body) & (abs(distance - metres) <= max(0.15 * metres, 0.25))

    return combine_checks(f"distance_{metres:g}", detect, gait)


def require_steps(gait: Check, count: int) -> Check:
    """`count` foot swings. A final swing that brings the feet together is optional."""

    def detect(body: Body) -> Array:
        swings = []
        for side in (LEFT, RIGHT):
            path = body.ankles[:, side, ::2]
            moving = compute_norm(smooth_values(compute_rate(path), 0.1)) > 0.45
            for start, stop in find_runs(moving):
                if compute_norm(path[stop - 1] - path[start]) > 0.15:
                    swings.append(stop - 1)
        closing = bool(swings) and abs(np.diff(body.local_ankles[max(swings), :, 2])[0]) < 0.2
        return gait.detect(body) & (count in (len(swings), len(swings) - closing))

    return combine_checks(f"steps_{count}", detect, gait)


def require_turn(degrees: float, either_side: bool = False) -> Check:
    """The net change of heading is `degrees` (left is positive), within 15 degrees plus 5%."""

    def detect(body: Body) -> Array:
        turn = body.heading - body.heading[:3].mean()
        if either_side:
            turn = np.abs(turn)
        if abs(turn[-3:].mean() - degrees) > 15 + 0.05 * abs(degrees):
            return np.zeros(len(body), bool)
        turning = is_between(turn / degrees, 0.25, 0.75)
        return turning & (body.tilt < 60)

    return Check(f"turn_{degrees:g}" + ("_either_side" if either_side else ""), detect)


@define_check("rocketbox_?_turn_*_180 accad_*TurnAround* mesh2motion_turn-*-180")
def detect_reversal(body: Body) -> Array:
    """About half a turn within 3 s, anywhere in the take."""
    turned = compute_range(body.heading, 3) > 145
    turning = np.abs(smooth_values(compute_rate(body.heading), 0.5)) > 50
    return apply_hysteresis(turned, turning) & is_upright(body)


@define_check("mesh2motion_climb-ladder mesh2motion_climb-wall 13_33 13_34 143_37 01_02")
def detect_climb(body: Body) -> Array:
    """The body gains height with the hands raised and the feet alternating."""
    gain = get_windows(body.height, 0, 1.5)[..., -1] - get_windows(body.height, 1.5, 0)[..., 0]
    holding = (body.local_wrists[..., 1].max(1) > -0.2) & (body.speed < 0.5) & (gain > 0.35)
    difference = body.ankles[:, 0, 1] - body.ankles[:, 1, 1]
    stepping = detect_oscillation(difference, 0.18, 2, 2, body.tilt < 50)
    return keep_sustained(holding & stepping & (body.sole_heights.min(1) > 0.1), 0.6)


@define_check("83_27 83_34 83_35 143_17 113_19 111_27")
def detect_stair_ascent(body: Body) -> Array:
    floor = get_windows(body.sole_heights.min(1), 0.4, 0.4).min(-1)
    gain = floor - get_windows(floor, 3, 0).min(-1)
    rising = smooth_values(compute_rate(body.height), 0.8) > 0.08
    return apply_hysteresis(
        (gain > 0.28) & is_upright(body), dilate_mask(rising, 0.5)
    ) & detect_forward_gait.detect(body)


@define_check("accad_*_A11_Crawl* mesh2motion_crawl* 111_03 133_01")
def detect_crawl(body: Body) -> Array:
    low = (body.height < 0.68) & (body.tilt > 55) & (body.wrists[..., 1].min(1) < 0.25)
    advance = (smooth_values(compute_rate(body.pelvis), 1) * body.torso_axes[:, 1])[:, ::2].sum(1)
    reach = body.local_wrists[:, 0, 1] - body.local_wrists[:, 1, 1]
    return keep_sustained(detect_oscillation(reach, 0.12, 2, 2.5, low) & (advance > 0.08), 0.8)


@define_check("mesh2motion_swim-fwd mesh2motion_swim-2")
def detect_swim(body: Body) -> Array:
    horizontal = is_between(body.tilt, 55, 120) & (body.local_ankles[..., 1].mean(1) > -0.45)
    thighs = body.pelvis - body.knees.mean(1)
    horizontal &= smooth_values(compute_angle(thighs, body.torso_axes[:, 1]), 1.5) < 50
    gate = np.repeat(horizontal[:, None], 2, axis=1)
    strokes = detect_oscillation(body.local_wrists[..., 1], 0.35, 3, 2, gate)
    return keep_sustained(strokes, 1.5)
