"""Checks of whole-body postures and the transitions between them. Model-written."""

import numpy as np

from .body import Body
from .checks import define_check
from .signals import (
    Array,
    apply_hysteresis,
    compute_norm,
    compute_range,
    dilate_mask,
    get_windows,
    is_between,
    keep_sustained,
)


def is_upright(body: Body) -> Array:
    return (body.height > 0.72) & (body.tilt < 40)


def compute_foot_offset(body: Body) -> Array:
    """Distance of the ankles ahead of the torso's centre: large only with a seat's support."""
    centre = (2 * body.pelvis + body.positions["neck"]) / 3
    return body.convert_to_heading_frame(body.ankles.mean(1) - centre)[:, 2]


def detect_transition(source: Array, target: Array, seconds: float) -> Array:
    """The first frame of each `target` run that follows `source` within `seconds`."""
    onset = target & ~np.roll(target, 1)
    onset[0] = False
    return onset & get_windows(source, seconds, 0).any(-1)


@define_check("rocketbox_?_idle_neutral_0[12] accad_*_A*1_Stand overte_idle")
def detect_standing(body: Body) -> Array:
    return keep_sustained(is_upright(body) & (body.height > 0.8) & (body.speed < 0.25), 0.3)


@define_check("rocketbox_?_idle_neutral_0[12] accad_*_A*1_Stand overte_idle")
def detect_idle(body: Body) -> Array:
    still = (body.wrist_speed.max(1) < 0.7) & (compute_range(body.heading, 0.4) < 15)
    still &= (body.local_wrists[..., 1].max(1) < -0.15) & (body.tilt < 20)
    return keep_sustained(detect_standing.detect(body) & still, 0.6)


@define_check("rocketbox_?_sit_* overte_sit-* mesh2motion_sitting-* mesh2motion_driving 143_18")
def detect_seated(body: Body) -> Array:
    knees = body.knees[..., 1]
    thighs_level = (np.abs(knees - body.height[:, None]) < 0.25).all(1) & (knees.min(1) > 0.28)
    mask = is_between(body.height, 0.35, 0.72) & thighs_level & (body.tilt < 50)
    return keep_sustained(mask & (compute_foot_offset(body) > 0.14) & (body.speed < 0.35), 0.3)


@define_check("rocketbox_?_sit_down_* 143_18 113_15")
def detect_sit_down(body: Body) -> Array:
    return detect_transition(body.height > 0.8, detect_seated.detect(body), 3)


@define_check("rocketbox_?_sit_stand_up_* 143_18 113_15 111_09")
def detect_chair_exit(body: Body) -> Array:
    standing = is_upright(body) & (body.height > 0.8)
    return detect_transition(detect_seated.detect(body), standing, 3)


@define_check("mesh2motion_sit-ground-* 82_05")
def detect_floor_sitting(body: Body) -> Array:
    return keep_sustained((body.height < 0.27) & (body.tilt < 55), 0.8)


@define_check("accad_*_A*7_Crouch rocketbox_?_crouch_* mesh2motion_crouch-idle accad_*ToCrouch")
def detect_crouch(body: Body) -> Array:
    mask = is_between(body.height, 0.2, 0.65) & (body.knee_flexion.min(1) > 65)
    balanced = is_between(compute_foot_offset(body), -0.35, 0.14)
    return keep_sustained(mask & balanced & (body.positions["head"][:, 1] > 0.6), 0.4)


@define_check("22_14 23_14 13_30 14_06 86_02")
def detect_squat(body: Body) -> Array:
    level_feet = np.abs(body.local_ankles[:, 0, 2] - body.local_ankles[:, 1, 2]) < 0.3
    low = (body.height < 0.68) & (body.knee_flexion.min(1) > 70) & (body.tilt < 65)
    low &= level_feet & (compute_foot_offset(body) < 0.2) & (body.knees[..., 1].min(1) > 0.2)
    rises = get_windows(body.height, 0, 2.5).max(-1) > 0.8
    # Exclude the preparation of a jump and a pickup from the floor.
    grounded = ~dilate_mask((body.sole_heights.min(1) > 0.06) & (body.height > 1), 0.7)
    unloaded = ~dilate_mask(body.palms[..., 1].min(1) < 0.2, 0.5)
    trigger = low & rises & grounded & unloaded & (body.speed < 0.3)
    descended = get_windows(body.height, 2.5, 0).max(-1) > 0.8
    return apply_hysteresis(trigger & descended, body.height < 0.77)


@define_check("mesh2motion_kneel mesh2motion_fixing-kneeling mesh2motion_tired-kneeling 23_03")
def detect_kneeling(body: Body) -> Array:
    knee_down = ((body.knees[..., 1] < 0.17) & (body.knee_flexion > 60)).any(1)
    return keep_sustained(knee_down & (body.height > 0.27) & (body.tilt < 60), 0.5)


@define_check("accad_*_CrouchToLie accad_Female1_A*_Lie* mesh2motion_death-* 113_08 111_12 140_0*")
def detect_lying(body: Body) -> Array:
    low = (body.height < 0.32) & (body.positions["head"][:, 1] < 0.45)
    return keep_sustained(low & (body.tilt > 60), 0.2)


@define_check("mesh2motion_laytoidle mesh2motion_zombie-rise 140_0[2348] 139_1[68] 113_08 77_16")
def detect_floor_exit(body: Body) -> Array:
    return detect_transition(detect_lying.detect(body), is_upright(body), 8)


@define_check("mesh2motion_death-* 90_16 90_18")
def detect_fall(body: Body) -> Array:
    head = body.positions["head"][:, 1]
    dropped = get_windows(head, 0.6, 0).max(-1) - head > 0.55
    lying = detect_lying.detect(body) & get_windows(dropped, 1.5, 0).any(-1)
    return detect_transition(is_upright(body), lying, 4)


@define_check("mesh2motion_bow 113_02 accad_Male2_D7_WalkToBow")
def detect_bow(body: Body) -> Array:
    bent = (body.lean > 25) & (body.height > 0.75) & (body.speed < 0.4) & (body.head_pitch < -20)
    bent &= (body.wrists[..., 1].min(1) > 0.5) & (body.sole_heights.max(1) < 0.1)
    # Exclude reaching for an object, and bending on the way into a seat or a crouch.
    bent &= ~dilate_mask((body.height < 0.7) | (body.palms[..., 1].min(1) < 0.4), 1)
    bent &= (body.arm_extension.min(1) < 0.75) | (body.local_wrists[..., 2].min(1) < 0.3)
    bent &= compute_range(body.heading, 1.5) < 30
    returns = get_windows(body.lean, 0, 3).min(-1) < 15
    started = get_windows(body.lean, 3, 0).min(-1) < 15
    return apply_hysteresis(keep_sustained(bent & returns & started, 0.2), body.lean > 18)


@define_check("accad_*_A*5_PickUpBox 111_17 115_01 115_06 26_09 64_27 137_27 143_11")
def detect_floor_pickup(body: Body) -> Array:
    distance = compute_norm((body.palms - body.pelvis[:, None])[..., ::2])
    reaching = ((body.palms[..., 1] < 0.42) & (distance > 0.2) & (body.arm_extension > 0.8)).any(1)
    reaching &= (body.height > 0.3) & (body.lean > 30) & (body.sole_heights.min(1) < 0.08)
    reaching &= ~dilate_mask((body.ankles[..., 1].min(1) > 0.35) | (body.tilt > 135), 1)
    rises = get_windows(is_upright(body), 0, 2.5).any(-1)
    return keep_sustained(reaching & rises & get_windows(is_upright(body), 3, 0).any(-1), 0.1)
