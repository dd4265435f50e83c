"""Checks of combat, weapons, tools and acrobatics. Model-written."""

import numpy as np

from .acting import is_single, is_steady
from .body import SIDE_SIGNS, Body
from .checks import Check, define_check, require_final, require_sequence
from .locomotion import detect_strides
from .posture import detect_fall, detect_lying, is_upright
from .signals import (
    Array,
    apply_hysteresis,
    close_gaps,
    compute_norm,
    compute_range,
    compute_rate,
    detect_oscillation,
    dilate_mask,
    get_windows,
    is_between,
    keep_sustained,
)


@define_check(
    "mesh2motion_punch-* mesh2motion_fighting-*-jab accad_Male2_E?_Jab* accad_Male2_E?_Cross* "
    "13_17 143_23 144_13 144_20"
)
def detect_punch(body: Body) -> Array:
    """One run for each fast horizontal extension of a fist."""
    reach = compute_norm(body.arms[..., ::2])
    level = is_between(body.arm_elevation, -28, 35)
    thrust = body.arm_extension - get_windows(body.arm_extension, 0.3, 0).min(-1) > 0.2
    fast = get_windows(body.wrist_speed, 0.2, 0).max(-1) > 2
    ahead = (body.arms * body.gaze[:, None]).sum(-1) > 0.2
    strike = is_single(level & (reach > 0.41)) & thrust & fast & ahead
    strike &= body.detect_hand_shape("fist") & ((body.height > 0.6) & (body.tilt < 45))[:, None]
    runs = [apply_hysteresis(strike[:, side], (level & (reach > 0.38))[:, side]) for side in (0, 1)]
    onsets = np.diff(np.array(runs).astype(int), prepend=0, axis=1) > 0
    return close_gaps(onsets.any(0), 0.1)


@define_check("mesh2motion_fighting-idle accad_Male2_E8_Bounce accad_Male2_E3_Advance 13_17")
def detect_guard(body: Body) -> Array:
    wrists = body.local_wrists
    raised = (wrists[..., 1] > -0.34) & (wrists[..., 2] > 0.08) & (body.arm_extension < 0.82)
    raised &= ((wrists[..., 1].max(1) > -0.18) & (wrists[:, 0, 0] > wrists[:, 1, 0]))[:, None]
    mask = (raised & body.detect_hand_shape("fist")).all(1) & (body.palm_gap > 0.12)
    return keep_sustained(mask & is_upright(body), 0.8)


def require_kick(min_height: float) -> Check:
    """One run for each fast leg extension that lifts the ankle above `min_height` metres."""

    def detect(body: Body) -> Array:
        heights = body.ankles[..., 1]
        fast = dilate_mask(compute_norm(compute_rate(body.ankles)) > 3, 0.2)
        extended = (compute_norm(body.local_ankles[..., ::2]) > 0.5) & (body.knee_flexion < 55)
        strike = (heights > min_height) & (heights - heights[:, ::-1] > 0.3) & fast & extended
        supported = (body.height > 0.65) & (body.tilt < 80) & (body.speed < 2.2)
        lifted = heights.max(1) > 0.3
        return apply_hysteresis(strike.any(1) & supported, lifted)

    return Check(f"kick_{min_height:g}", detect)


detect_kick = require_kick(0.45).add_clips("mesh2motion_kick-* accad_Male2_G[1-689]_* 141_14")
detect_high_kick = require_kick(0.95).add_clips(
    "mesh2motion_kick-roundhouse accad_Male2_G[89]_Roundhouse* accad_Male2_G6_AxeKick"
)


@define_check("mesh2motion_kick-spin accad_Male2_G4_* accad_Male2_G*ReverseSpin* 88_06")
def detect_spin_kick(body: Body) -> Array:
    return detect_kick.detect(body) & (compute_range(body.heading, 1.6) > 200)


@define_check(
    "mesh2motion_sword-attack mesh2motion_sword-regular-[abc] mesh2motion_sword-regular-combo "
    "mesh2motion_one-hand-slash-combo mesh2motion_two-handed-horizontal-swing 02_07 02_08"
)
def detect_slash(body: Body) -> Array:
    """A gripping hand sweeps a wide arc, mostly across the arm's direction."""
    velocity = compute_rate(body.wrists - body.pelvis[:, None])
    tangential = compute_norm(np.cross(velocity, body.arms)) / compute_norm(body.arms)
    extent = compute_norm(compute_range(body.wrists - body.pelvis[:, None], 0.5))
    raised = dilate_mask(body.arm_elevation > -10, 0.3)
    sweep = (tangential > 3.8) & (extent > 0.85) & (body.arm_extension > 0.7) & raised
    sweep &= body.detect_hand_shape("grip")
    grounded = (body.ankles[..., 1].max(1) < 0.45) & (body.height > 0.45) & (body.tilt < 65)
    grounded &= ~dilate_mask((body.local_wrists[..., 1] > 0.1).all(1) & (body.palm_gap > 0.6), 0.5)
    return close_gaps(sweep.any(1) & grounded, 0.25)


@define_check("mesh2motion_chop-* mesh2motion_mining mesh2motion_*overhead-slam 79_01 80_71")
def detect_two_handed_swing(body: Body) -> Array:
    hands = body.wrists.mean(1) - body.pelvis
    together = get_windows(body.palm_gap < 0.45, 0.3, 0).all(-1)
    wound_up = get_windows(body.local_wrists[..., 1].mean(1) > -0.05, 0.7, 0).any(-1)
    displacement = compute_norm(hands - get_windows(hands, 0.5, 0)[..., 0])
    striking = (compute_norm(compute_rate(hands)) > 1.8) & (compute_rate(hands)[:, 1] < 0.2)
    mask = together & wound_up & (displacement > 0.45) & striking & (body.height > 0.5)
    return close_gaps(mask & body.detect_hand_shape("grip").all(1), 0.3)


@define_check("mesh2motion_hammering 62_07 62_08 62_10")
def detect_hammering(body: Body) -> Array:
    other_still = get_windows(body.wrist_speed[:, ::-1], 0.3, 0.3).mean(-1) < 0.5
    gate = other_still & body.detect_hand_shape("grip") & (body.local_wrists[..., 2] > -0.1)
    gate &= body.local_wrists[:, ::-1, 1] < 0.15
    gate &= ((body.speed < 0.25) & (body.head_pitch < 0))[:, None]
    gate &= dilate_mask(compute_rate(body.palms[..., 1]) < -0.6, 1)
    return detect_oscillation(body.palms[..., 1], 0.06, 4, 1.2, gate)


@define_check("mesh2motion_shovel-dig 79_04 80_05")
def detect_digging(body: Body) -> Array:
    gate = is_between(body.palm_gap, 0.15, 0.85) & (body.speed < 0.5) & (body.height > 0.55)
    gate &= dilate_mask((body.lean > 22) & (body.palms[..., 1].min(1) < 0.8), 1.5)
    gate &= body.detect_hand_shape("grip").all(1) & (body.local_wrists[..., 2].max(1) > 0.12)
    return detect_oscillation(body.palms[..., 1].min(1), 0.2, 3, 2.2, gate)


@define_check("13_23 13_24 80_61 143_28 14_15 80_19")
def detect_sweeping(body: Body) -> Array:
    heights = body.palms[..., 1]
    gate = is_between(body.palm_gap, 0.15, 0.7) & (np.ptp(heights, axis=1) > 0.1)
    gate &= (body.head_pitch < -10) & (body.height > 0.72) & body.detect_hand_shape("grip").all(1)
    gate = close_gaps(gate, 0.5)
    gate &= (heights.max(1) < 1.45) & (body.speed < 0.7)
    lower = body.convert_to_heading_frame(body.palms - body.pelvis[:, None])[
        np.arange(len(body)), heights.argmin(1)
    ]
    strokes = [detect_oscillation(lower[:, axis], 0.09, 4, 1.3, gate) for axis in (0, 2)]
    return np.any(strokes, axis=0)


@define_check("mesh2motion_*throw mesh2motion_throw-ball 111_33 113_24 141_11 143_20 33_01")
def detect_throw(body: Body) -> Array:
    """One hand moves from above and behind the shoulder to far ahead of it, then descends."""
    wrists = body.local_wrists
    wound_up = is_single((wrists[..., 1] > 0.03) & (wrists[..., 2] < 0.18))
    released = (wrists[..., 2] > 0.3) & (body.wrist_speed > 2.5)
    descends = get_windows(wrists[..., 1], 0, 1.2).min(-1) < -0.15
    mask = released & descends & get_windows(wound_up, 0.4, 0).any(-1)
    return close_gaps(mask.any(1) & (body.height > 0.6) & (body.tilt < 60), 0.3)


@define_check("mesh2motion_pistol-fire mesh2motion_pistol-idle-aim mesh2motion_pistol-shoot 139_05")
def detect_pistol_aim(body: Body) -> Array:
    aligned = (body.arms * body.gaze[:, None]).sum(-1) > 0.33
    aimed = (body.arm_extension > 0.78) & is_between(body.arm_elevation, -20, 25) & aligned
    held = is_single(aimed) | (aimed & (body.palm_gap < 0.2)[:, None])
    return keep_sustained(held & body.detect_hand_shape("grip") & is_steady(body, 1), 0.6)


@define_check("mesh2motion_rifle-fire mesh2motion_rifle-idle mesh2motion_rifle-walk")
def detect_rifle_hold(body: Body) -> Array:
    wrists = body.local_wrists
    held = ((wrists[..., 1] > -0.4) & (wrists[..., 2] > 0.03)).all(1)
    reach = compute_norm(body.arms[..., ::2])
    staggered = (reach.max(1) > 0.3) & (np.ptp(body.arm_extension, axis=1) > 0.12)
    rigid = is_between(body.palm_gap, 0.15, 0.5) & (compute_range(body.palm_gap, 0.8) < 0.05)
    return keep_sustained(held & staggered & rigid & body.detect_hand_shape("grip").any(1), 0.9)


@define_check("mesh2motion_bow-pull-hold mesh2motion_bow-pull 79_86")
def detect_bow_draw(body: Body) -> Array:
    bow_arm = (body.arm_extension > 0.85) & is_between(body.arm_elevation, -20, 35)
    string_arm = (body.local_wrists[..., 1] > -0.15) & (body.arm_extension < 0.6)
    mask = bow_arm & string_arm[:, ::-1] & is_steady(body, 0.5) & (body.palm_gap > 0.5)[:, None]
    side_on = np.abs(body.local_wrists[..., 0]) > 0.4
    return keep_sustained(mask & side_on & body.detect_hand_shape("grip"), 0.5)


@define_check("mesh2motion_hit-chest mesh2motion_hit-head mesh2motion_idle-shield-break")
def detect_hit_reaction(body: Body) -> Array:
    """The head is displaced abruptly from near rest, and the body stays on its feet."""
    head = body.positions["head"]
    speed = compute_norm(compute_rate(head))
    abrupt = (speed > 0.7) & (speed - get_windows(speed, 0.15, 0).min(-1) > 0.55)
    backward = body.convert_to_heading_frame(compute_rate(head))[:, 2] < -0.4
    rotated = np.maximum(compute_range(body.lean, 0.4), compute_range(body.head_pitch, 0.4)) > 12
    planted = get_windows(body.ankles[..., 1].max(1), 0.5, 0.5).max(-1) < 0.35
    started_upright = get_windows(body.tilt, 0.3, 0).min(-1) < 20
    started_upright &= get_windows(speed, 0.4, 0)[..., :6].max(-1) < 0.8
    return abrupt & backward & rotated & planted & started_upright & (body.height.min() > 0.5)


detect_death = require_sequence(detect_fall, require_final(detect_lying)).add_clips(
    "mesh2motion_death-*"
)


@define_check("mesh2motion_dodge-left* mesh2motion_dodge-right* accad_Male2_E*_Dodge*")
def detect_side_dodge(body: Body) -> Array:
    lateral = body.convert_to_heading_frame(compute_rate(body.positions["head"]))[:, 0]
    travel = np.abs(get_windows(lateral, 0.2, 0.2).mean(-1))
    steady = compute_range(body.heading, 2) < 100
    brief = np.abs(get_windows(lateral, 1, 1).mean(-1)) < 0.7 * travel
    steady &= get_windows(body.speed, 1, 1).min(-1) < 0.35
    steady &= get_windows(body.height, 1.5, 1.5).min(-1) > 0.55
    steady &= get_windows(body.ankles[..., 1].max(1), 0.8, 0.8).max(-1) < 0.5
    steady &= ~dilate_mask(body.arm_extension.max(1) * (body.wrist_speed.max(1) > 4) > 0.9, 0.4)
    return (travel > 0.7) & steady & brief & (body.height > 0.5) & (body.velocity[:, 2] < 0.8)


@define_check("77_09 139_09 accad_Male2_E2?_Duck* 131_05")
def detect_duck(body: Body) -> Array:
    head = body.positions["head"][:, 1]
    dropped = get_windows(head, 0.6, 0).max(-1) - head > 0.28
    recovers = get_windows(head, 0, 3).max(-1) - head > 0.2
    grounded = get_windows(body.sole_heights.min(1), 0.8, 0.8).max(-1) < 0.07
    hands_up = get_windows(body.palms[..., 1].min(1), 0, 0.6).min(-1) > 0.35
    return dropped & recovers & grounded & hands_up & (head < 1.25) & (body.height > 0.3)


@define_check("mesh2motion_roll-rm 127_23 128_09")
def detect_roll(body: Body) -> Array:
    inverted = (body.tilt > 110) & (body.positions["head"][:, 1] < 0.4) & (body.height < 0.85)
    on_back = get_windows((body.torso_axes[:, 2, 1] > 0.5) & (body.height < 0.5), 0, 0.6).any(-1)
    return inverted & on_back & get_windows(body.tilt < 50, 0, 2).any(-1) & (body.speed > 0.5)


@define_check("mesh2motion_backflip 87_03 87_04")
def detect_backflip(body: Body) -> Array:
    face_up = get_windows(body.torso_axes[:, 2, 1] > 0.7, 0.4, 0).any(-1)
    face_down = get_windows(body.torso_axes[:, 2, 1] < -0.7, 0, 0.4).any(-1)
    lands = get_windows(is_upright(body), 0, 2).any(-1)
    return (body.tilt > 140) & (body.height > 0.8) & face_up & face_down & lands


@define_check("49_06 49_07 49_08 144_02 accad_Female1_D6_CartWheel")
def detect_cartwheel(body: Body) -> Array:
    split = compute_norm(body.ankles[:, 0] - body.ankles[:, 1]) > 0.7
    supported = (body.wrists[..., 1].min(1) < 0.25) & (body.ankles[..., 1].max(1) > 1.2)
    return (body.tilt > 135) & split & supported & get_windows(is_upright(body), 0, 2).any(-1)


@define_check("mesh2motion_push 81_05 81_06 82_06")
def detect_push(body: Body) -> Array:
    arms = body.convert_to_heading_frame(body.arms)
    braced = (body.local_wrists[..., 1] > -0.2) & (body.local_wrists[..., 2] > 0.1)
    braced = (braced & (arms[..., 2] > 0.03)).all(1) & (body.lean > 15)
    advancing = (body.velocity[:, 2] > 0.08) & detect_strides(body) & (body.height > 0.55)
    return keep_sustained(braced & advancing & (body.wrists[..., 1].min(1) > 0.4), 1)


@define_check("mesh2motion_pushup")
def detect_push_up(body: Body) -> Array:
    """One run for each descent."""
    plank = (body.tilt > 55) & (body.torso_axes[:, 2, 1] < -0.6) & (body.height < 0.6)
    plank &= (body.knee_flexion.max(1) < 45) & (body.wrists[..., 1].max(1) < 0.25)
    level = body.shoulders[..., 1].mean(1)
    support = np.where(plank, level, 0)
    depth = get_windows(support, 0, 2).max(-1) - level
    plank &= get_windows(support, 2, 0).max(-1) > level
    plank &= (body.speed < 0.2) & (compute_norm(body.knees[:, 0] - body.knees[:, 1]) < 0.45)
    return apply_hysteresis(plank & (depth > 0.14), plank & (depth > 0.07))


@define_check("mesh2motion_jumping-jacks 22_15 22_16 13_29 14_06")
def detect_jumping_jack(body: Body) -> Array:
    """One run for each raise of the arms."""
    overhead = (body.local_wrists[..., 1] > 0.1).all(1)
    width = (body.local_ankles[..., 0] * SIDE_SIGNS).sum(1)
    jumping = (compute_range(width, 1) > 0.25) & (compute_range(body.height, 1) > 0.05)
    symmetric = np.abs(body.local_ankles[..., 0].sum(1)) < 0.25
    jumping &= dilate_mask(body.sole_heights.min(1) > 0.01, 0.5)
    trigger = overhead & jumping & symmetric & (body.tilt < 25) & (body.speed < 0.6)
    return apply_hysteresis(trigger, (body.local_wrists[..., 1] > -0.1).all(1))
