"""Checks of the manner of a gait or a stance. Model-written."""

import numpy as np

from .body import Body
from .checks import define_check
from .locomotion import detect_forward_gait
from .signals import (
    FPS,
    Array,
    compute_norm,
    compute_range,
    compute_rate,
    detect_oscillation,
    get_windows,
    is_between,
    keep_sustained,
    smooth_values,
)


def select_gait(body: Body, condition: Array) -> Array:
    """The gait's frames, if `condition` holds in over half of them and for over 1.5 s."""
    gait = detect_forward_gait.detect(body)
    mask = gait & condition
    return mask & (mask.sum() > max(gait.sum() / 2, 1.5 * FPS))


def compute_asymmetry(values: Array, mask: Array) -> float:
    """Relative difference between the two sides' 90th percentiles of `values` in `mask`."""
    left, right = np.percentile(values[mask], 90, axis=0)
    return abs(left - right) / max(left, right, 1e-6)


@define_check(
    "100style_Limp*_FW rocketbox_?_walk_injured rocketbox_?_walk_bruised 77_19 77_20 91_16 91_24 "
    "139_19 mesh2motion_walk-injured"
)
def detect_limp(body: Body) -> Array:
    gait = keep_sustained(detect_forward_gait.detect(body) & (body.speed < 1.6), 2)
    gait &= (body.height > 0.68) & (body.sole_heights.max(1) < 0.35)
    if gait.sum() < 2 * FPS:
        return np.zeros(len(body), bool)
    knee = compute_asymmetry(body.knee_flexion, gait)
    swing = compute_asymmetry(compute_norm(compute_rate(body.ankles)), gait)
    separation = body.local_ankles[gait, 0, 2] - body.local_ankles[gait, 1, 2]
    step = compute_asymmetry(np.stack([separation, -separation], 1), np.ones(gait.sum(), bool))
    scores = np.array([knee / 0.3, swing / 0.25, step / 0.6])
    return gait & (scores.max() > 1 or scores.sum() > 1.5)


@define_check("mesh2motion_walk-stealth mesh2motion_crouch-walk 139_29 142_22 143_41 120_09 77_33")
def detect_sneak(body: Body) -> Array:
    flexion = smooth_values(body.knee_flexion.min(1), 1)
    lowered = (flexion > 28) & (smooth_values(body.height, 1) < 0.86)
    return select_gait(body, lowered & (body.speed < 1.4) & is_between(body.lean, 5, 65))


@define_check("mesh2motion_crouch-walk 136_09 136_10")
def detect_crouch_walk(body: Body) -> Array:
    return select_gait(body, (smooth_values(body.height, 1) < 0.76) & (body.tilt < 70))


@define_check("100style_Old_FW 137_33")
def detect_stooped_walk(body: Body) -> Array:
    return select_gait(body, (body.lean > 13) & (body.speed < 0.85) & (body.height > 0.78))


@define_check("91_13 82_10 142_15 111_14 141_27")
def detect_dejected_walk(body: Body) -> Array:
    slumped = (body.head_pitch < -27) | ((body.lean > 10) & (body.head_pitch < -15))
    slumped &= (body.lean < 40) & (smooth_values(body.knee_flexion.min(1), 1) < 40)
    arms_low = body.arm_elevation.min(1) < -55
    return select_gait(body, slumped & arms_low & (body.speed < 1.05) & (body.height > 0.76))


@define_check("mesh2motion_zombie-walk* 104_41 20_08 120_22 91_08")
def detect_zombie_walk(body: Body) -> Array:
    """A slow gait with outstretched arms, or a lopsided, hunched or lurching shuffle."""
    reaching = ((body.local_wrists[..., 2] > 0.3) & (body.arm_elevation > -35)).all(1)
    shoulder_roll = np.abs(smooth_values(body.torso_axes[:, 0, 1], 1.5))
    lopsided = (shoulder_roll > 0.12) & (body.tilt > 10) & (body.speed < 1)
    hunched = is_between(body.lean, 28, 50) & (body.head_pitch < -42) & (body.height < 0.85)
    lurching = (compute_range(body.torso_axes[:, 0, 1], 3) > 0.4) & (body.tilt < 30)
    reaching &= body.tilt < 35
    return select_gait(body, (reaching | lopsided | hunched | lurching) & (body.speed < 1.3))


@define_check("rocketbox_?_walk_drunk mesh2motion_drunk-walk 137_16")
def detect_stagger(body: Body) -> Array:
    """Lateral deviation from the smoothed path or an irregular step width, with a rolling torso."""
    path = smooth_values(body.pelvis, 1.6)
    direction = smooth_values(compute_rate(path), 0.5)[:, ::2]
    offset = (body.pelvis - path)[:, ::2]
    lateral = offset[:, 0] * direction[:, 1] - offset[:, 1] * direction[:, 0]
    lateral /= np.maximum(compute_norm(direction), 0.2)
    roll = body.convert_to_heading_frame(body.torso_axes[:, 1])[:, 0]
    width = compute_range(body.local_ankles[:, 0, 0] - body.local_ankles[:, 1, 0], 3)
    weaving = (compute_range(lateral, 3) > 0.14) | (width > 0.25)
    unsteady = weaving & (compute_range(roll, 3) > 0.17) & (body.tilt < 35)
    return select_gait(body, unsteady & (body.speed < 1.5) & (body.height > 0.78))


@define_check("20_06 91_19 132_37 138_01")
def detect_march(body: Body) -> Array:
    lift = get_windows(body.knees[..., 1] - body.height[:, None], 0.8, 0.8).max(-1).min(1)
    swing = compute_range(body.local_wrists[..., 2], 1.6).min(1)
    marching = ((lift > -0.25) | (swing > 0.55)) & (body.tilt < 14)
    return select_gait(body, marching & (body.speed < 1.4) & (body.height > 0.82))


@define_check("accad_*_A13_Skip* accad_*_StandToSkip")
def detect_skip(body: Body) -> Array:
    """Each foot hops before the other lands, so one knee leads throughout a high bounce."""
    bounce = compute_range(body.height, 1)
    difference = body.knees[:, 0, 1] - body.knees[:, 1, 1]
    airborne = get_windows(body.sole_heights.min(1), 0.5, 0.5).max(-1) > 0.04
    gate = np.ones(len(body), bool)
    alternating = detect_oscillation(difference, 0.15, 2, 1, gate)
    running = detect_oscillation(difference, 0.15, 3, 0.4, gate)
    return select_gait(body, (bounce > 0.12) & airborne & alternating & ~running & (body.speed < 3))


@define_check("136_13 136_14")
def detect_tiptoe(body: Body) -> Array:
    heels = (body.ankles[..., 1] - body.get_pair("toe")[..., 1]).min(1)
    return select_gait(body, (smooth_values(heels, 1) > 0.085) & (body.speed < 1.3))


@define_check("mesh2motion_tightrope-walk")
def detect_balance_walk(body: Body) -> Array:
    spread = (np.abs(body.local_wrists[..., 0]) > 0.45).all(1)
    narrow = (
        np.abs(smooth_values(body.local_ankles[:, 0, 0] - body.local_ankles[:, 1, 0], 1)) < 0.15
    )
    return select_gait(body, spread & narrow & (body.speed < 1))


@define_check("mesh2motion_walk-carry accad_*_WalkWithBox")
def detect_carry(body: Body) -> Array:
    wrists = body.local_wrists
    held = ((wrists[..., 2] > 0.13) & is_between(wrists[..., 1], -0.5, 0.05)).all(1)
    rigid = (compute_range(wrists[:, 0] - wrists[:, 1], 1).max(1) < 0.12) & (body.palm_gap > 0.15)
    return keep_sustained(held & rigid & detect_forward_gait.detect(body), 1)


@define_check("mesh2motion_tired-hunched")
def detect_exhaustion(body: Body) -> Array:
    bent = is_between(body.lean, 25, 85) & (body.height > 0.35) & (body.speed < 0.25)
    distance = compute_norm(body.palms - body.knees).max(1)
    on_knees = (distance < 0.33) & (body.height > 0.7)
    collapsed = (distance < 0.5) & (body.lean > 60) & (body.height < 0.5)
    return keep_sustained(bent & (on_knees | collapsed), 1.2)


@define_check("91_26 mesh2motion_idle-hurt")
def detect_stomach_clutch(body: Body) -> Array:
    holding = compute_norm(body.local_wrists - [0, -0.3, 0.14]) < 0.15
    return keep_sustained(holding & ((body.lean > 8) & (body.height > 0.72))[:, None], 1.2)


@define_check("79_68")
def detect_cold_huddle(body: Body) -> Array:
    """The arms hug the torso, or the hands rub together in front of it."""
    wrists = body.local_wrists
    close = (is_between(wrists[..., 1], -0.38, 0.12) & (wrists[..., 2] < 0.35)).all(1)
    together = wrists[:, 0, 0] - wrists[:, 1, 0] < 0.13
    moving = smooth_values(body.wrist_speed.max(1), 0.5) > 0.08
    return keep_sustained(close & together & moving & (body.tilt < 40), 1.5)


@define_check("79_73 77_09 139_09")
def detect_cower(body: Body) -> Array:
    guarded = (compute_norm(body.head_palms) < 0.36).all(1)
    head = body.positions["head"][:, 1]
    shrunk = (head < 1.33) & ((body.knee_flexion.min(1) > 30) | (body.tilt > 25))
    return keep_sustained(guarded & shrunk & (body.speed < 0.6) & (body.height > 0.25), 0.4)
