"""Checks of gestures and prop use. They hold in any posture or gait. Model-written."""

import numpy as np

from .body import SIDE_SIGNS, Body
from .checks import define_check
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
    smooth_values,
)


def is_single(mask: Array) -> Array:
    """A (frames, side) mask, restricted to frames in which the other side is False."""
    return mask & ~mask[:, ::-1]


def is_steady(body: Body, speed: float = 0.5) -> Array:
    return compute_norm(smooth_values(compute_rate(body.local_wrists), 0.2)) < speed


@define_check("rocketbox_?_wave_0? mesh2motion_greeting mesh2motion_help-* 141_16 111_37 113_27")
def detect_wave(body: Body) -> Array:
    forearms = body.wrists - body.get_pair("forearm")
    raised = (body.local_wrists[..., 1] > -0.15) & (forearms[..., 1] > 0.08)
    raised &= (compute_norm(body.head_palms) > 0.23) & ~body.is_clenched
    raised &= ((body.palm_gap > 0.3) & (body.tilt < 40))[:, None]
    tips = forearms + 0.15 * body.compute_bone_direction("hand")
    lateral = (tips * body.torso_axes[:, None, 0]).sum(-1)
    raised &= (compute_range(body.tilt, 1) < 20)[:, None]
    # A wave lasts while the hand stays raised, including any smaller strokes.
    waving = detect_oscillation(lateral, 0.06, 3, 0.7, raised)
    return apply_hysteresis(waving, close_gaps(raised.any(1), 0.2) & dilate_mask(waving, 1))


@define_check("overte_point overte_point-hold overte_sit-point smartbody_*_Point* 13_27")
def detect_point(body: Body) -> Array:
    extended = (body.arm_extension > 0.72) & is_between(body.arm_elevation, -35, 60)
    mask = is_single(extended) & is_steady(body, 0.7) & body.detect_hand_shape("point")
    return keep_sustained(mask, 0.3)


@define_check("rocketbox_m_cell_phone_[lt][ia]* mesh2motion_idle-talkingphone 79_36 80_25")
def detect_phone_call(body: Body) -> Array:
    at_ear = compute_norm(body.head_palms - [0.1, -0.06, 0.04]) < 0.13
    at_ear &= body.head_palms[..., 0] > 0.04
    steady = compute_range(body.head_palms, 0.5).max(-1) < 0.05
    return keep_sustained(is_single(at_ear) & steady, 1.2)


@define_check("rocketbox_f_cell_phone_textmessage overte_afk-texting mesh2motion_texting-walk")
def detect_texting(body: Body) -> Array:
    wrists = body.local_wrists
    held = is_between(wrists[..., 1], -0.36, 0) & (wrists[..., 2] > 0.16)
    held &= (np.abs(wrists[..., 0]) < 0.2) & (body.arm_extension < 0.8) & is_steady(body, 0.3)
    uncrossed = wrists[:, 0, 0] > wrists[:, 1, 0]
    return keep_sustained(
        held & ((body.head_pitch < -14) & uncrossed & (body.tilt < 30))[:, None], 1.5
    )


@define_check("rocketbox_?_drink_drinking mesh2motion_consume 13_09 79_38 79_40 80_40")
def detect_drink(body: Body) -> Array:
    at_mouth = compute_norm(body.head_palms - [0.03, -0.08, 0.17]) < 0.13
    tipped = body.head_pitch - get_windows(body.head_pitch, 2, 2).min(-1) > 6
    mask = is_single(at_mouth) & (tipped & (body.head_pitch > -8))[:, None]
    return keep_sustained(mask & is_steady(body), 0.35)


@define_check("rocketbox_?_gestic_shrug_0? *_sit_chair_gestic_shrug_0? smartbody_*Shrug*")
def detect_shrug(body: Body) -> Array:
    """Both shoulders rise and drop, or both palms turn up and out briefly."""
    offsets = body.shoulders - body.positions["neck"][:, None]
    level = (offsets * body.torso_axes[:, None, 1]).sum(-1)
    baseline = np.maximum(get_windows(level, 1.5, 0).min(-1), get_windows(level, 0, 1.5).min(-1))
    raised = (level - baseline > 0.012).all(1)
    outward = body.local_wrists[..., 0] * SIDE_SIGNS
    spread = (outward > 0.28) & (body.arm_extension < 0.88) & (body.palm_normals[..., 1] > 0.45)
    spread = spread.all(1) & get_windows(~spread.any(1), 0, 2).any(-1)
    raised &= (compute_range(body.tilt, 1) < 10) & (body.speed < 0.25)
    arms_low = (body.local_wrists[..., 1] < 0.02).all(1) & (body.wrist_speed.max(1) < 2)
    return keep_sustained((raised | spread) & arms_low & (body.tilt < 25), 0.2)


@define_check("mesh2motion_idle-foldarms")
def detect_folded_arms(body: Body) -> Array:
    wrists = body.local_wrists
    close = is_between(wrists[..., 1], -0.36, -0.04) & is_between(wrists[..., 2], 0.04, 0.3)
    crossed = wrists[:, 0, 0] < wrists[:, 1, 0] - 0.03
    return keep_sustained((close & is_steady(body, 0.3)).all(1) & crossed, 1)


@define_check("40_10 40_11 55_28 79_60 91_28 111_28 137_19")
def detect_hands_on_hips(body: Body) -> Array:
    elbows = body.get_pair("forearm")
    offsets = body.wrists - body.get_pair("thigh")
    on_hips = (compute_norm(offsets - [0, 0.13, 0]) < 0.19) & (body.arm_extension < 0.87)
    on_hips &= np.abs(body.local_wrists[..., 2]) < 0.13
    return keep_sustained(on_hips.all(1) & (compute_norm(elbows[:, 0] - elbows[:, 1]) > 0.58), 1)


@define_check("80_12 120_05 120_06")
def detect_hands_behind_back(body: Body) -> Array:
    behind = ((body.local_wrists[..., 2] < -0.08) & (body.local_wrists[..., 1] < -0.2)).all(1)
    return keep_sustained(behind & (body.palm_gap < 0.28), 1)


@define_check("mesh2motion_sit-ground-crying 79_72 80_45 22_03")
def detect_crying(body: Body) -> Array:
    distance = compute_norm(body.head_palms - [0.02, -0.04, 0.14])
    covering = (distance.max(1) < 0.25) & (body.palm_gap < 0.22)
    covering &= ~body.is_clenched.all(1)
    wiping = (distance.min(1) < 0.1) & (body.head_pitch < -20)
    return keep_sustained((covering | wiping) & (body.head_pitch < -10) & (body.speed < 0.4), 1.2)


@define_check("rocketbox_?_claphands_0? mesh2motion_clapping overte_clap-hold overte_sit-clap*")
def detect_applause(body: Body) -> Array:
    in_front = (body.local_wrists[..., 2] > 0.08).all(1) & (body.palm_gap < 0.6)
    in_front &= dilate_mask(body.palm_gap < 0.17, 0.4)
    return detect_oscillation(body.palm_gap, 0.035, 4, 0.6, in_front)


@define_check("rocketbox_?_claphands_0? mesh2motion_clapping overte_clap-hold overte_sit-clap*")
def detect_clap(body: Body) -> Array:
    """One run for each contact of the palms."""
    gap = body.palm_gap
    closing = get_windows(gap, 0.2, 0).max(-1) - gap > 0.05
    contact = (gap < 0.17) & (gap < get_windows(gap, 0.12, 0.12).min(-1) + 0.02)
    return apply_hysteresis(closing & (body.local_wrists[..., 2] > 0.08).all(1), contact)


@define_check(
    "overte_nod* overte_sit-nod* mesh2motion_head-nod rocketbox_?_gestic_listen_accept_01"
)
def detect_nod(body: Body) -> Array:
    gate = (compute_range(body.head_yaw, 1) < compute_range(body.head_pitch, 1)) & (
        body.speed < 0.3
    )
    gate &= compute_range(body.tilt, 1) < 8
    gate &= (body.wrist_speed.max(1) < 1) & (body.tilt < 35)
    return detect_oscillation(body.head_pitch, 6, 3, 0.7, gate) | detect_oscillation(
        body.head_pitch, 12, 2, 0.5, gate
    )


@define_check("overte_shake overte_sit-shake rocketbox_?_gestic_listen_deny_01")
def detect_head_shake(body: Body) -> Array:
    gate = (compute_range(body.heading, 1) < 15) & (body.speed < 0.3)
    gate &= compute_range(body.head_yaw, 1) > 1.5 * compute_range(body.head_pitch, 1)
    gate &= (compute_range(body.tilt, 1) < 8) & (body.wrist_speed.max(1) < 1.5) & (body.tilt < 35)
    return detect_oscillation(body.head_yaw, 8, 3, 0.75, gate)


@define_check("accad_[FM]*1_A*4_Look* *_chair_idle_look_around")
def detect_look_around(body: Body) -> Array:
    """The head turns to both sides of the hips' heading."""
    yaw = get_windows(body.head_yaw, 3, 3)
    scanning = (yaw.max(-1) > 18) & (yaw.min(-1) < -18) & (np.ptp(yaw, axis=-1) > 55)
    scanning &= compute_range(body.heading, 3) < 70
    return keep_sustained(
        scanning & (body.tilt < 55) & (get_windows(body.wrist_speed.max(1), 1, 1).max(-1) < 2.5), 1
    )


@define_check("mesh2motion_salute")
def detect_salute(body: Body) -> Array:
    at_brow = compute_norm(body.head_palms - [0.13, 0.02, 0.11]) < 0.13
    elbow_out = body.get_pair("forearm")[..., 1] > body.shoulders[..., 1] - 0.13
    mask = is_single(at_brow) & elbow_out & ~body.is_clenched & is_steady(body, 0.3)
    return keep_sustained(mask & ((body.tilt < 15) & (body.head_pitch > -15))[:, None], 0.3)


@define_check("rocketbox_?_idle_scratch_head_0? rocketbox_?_sit_chair_idle_scratch_head")
def detect_head_scratch(body: Body) -> Array:
    palms = body.head_palms
    on_scalp = (compute_norm(palms) < 0.22) & ((palms[..., 1] > -0.02) | (palms[..., 2] < -0.03))
    return keep_sustained(is_single(on_scalp), 0.7)


@define_check("rocketbox_?_gestic_thoughtful_01 *_sit_chair_gestic_thoughtful 13_04")
def detect_chin_touch(body: Body) -> Array:
    at_chin = compute_norm(body.head_palms - [0.02, -0.16, 0.13]) < 0.11
    return keep_sustained(at_chin & is_steady(body, 0.3), 1)


@define_check("mesh2motion_cheer-* mesh2motion_victory rocketbox_?_cheer_04 overte_sit-cheer")
def detect_cheer(body: Body) -> Array:
    raised = (body.local_wrists[..., 1] > 0.15) & (compute_norm(body.head_palms) > 0.26)
    both = raised.all(1, keepdims=True)
    emphatic = raised & (both | body.detect_hand_shape("fist"))
    emphatic &= dilate_mask(body.wrist_speed > 1.2, 0.7) | body.detect_hand_shape("fist")
    return keep_sustained(emphatic & ((body.tilt < 30) & (body.speed < 0.8))[:, None], 0.4)


@define_check("mesh2motion_cheer-two-arms mesh2motion_help-two-arms")
def detect_raised_hands(body: Body) -> Array:
    raised = (body.local_wrists[..., 1] > 0.05).all(1) & (body.palm_gap > 0.35)
    return keep_sustained(raised & (body.tilt < 35), 0.8)


@define_check("overte_raise-hand overte_raise-hand-[2h]* overte_sit-raise-hand*")
def detect_raised_hand(body: Body) -> Array:
    raised = (body.local_wrists[..., 1] > 0.2) & (compute_norm(body.head_palms) > 0.26)
    other_low = body.local_wrists[:, ::-1, 1] < -0.1
    return keep_sustained(raised & other_low & is_steady(body, 0.7), 0.6)


@define_check("rocketbox_?_knock_door mesh2motion_knock")
def detect_knock(body: Body) -> Array:
    wrists = body.local_wrists
    raised = is_single((wrists[..., 1] > -0.22) & (wrists[..., 2] > 0.15))
    raised &= ((body.speed < 0.3) & (body.tilt < 30))[:, None] & (body.wrist_speed < 2)
    knuckles = body.palms - body.shoulders.mean(1, keepdims=True)
    reach = compute_norm(knuckles[..., ::2])
    return detect_oscillation(reach, 0.018, 4, 0.35, raised & body.detect_hand_shape("grip"))


@define_check("rocketbox_?_gestic_talk_* overte_idle-talking* *_sit*-talking* *_idle-talking")
def detect_talk_gestures(body: Body) -> Array:
    wrists = body.local_wrists
    in_front = (wrists[..., 2] > 0.12) & is_between(wrists[..., 1], -0.47, 0.1)
    speed = compute_norm(compute_rate(wrists))
    active = (in_front & (speed > 0.12) & (compute_norm(body.head_palms) > 0.25)).any(1)
    calm = (get_windows(speed.max(1), 0.5, 0.5).max(-1) < 2.5) & (body.tilt < 35)
    calm &= (compute_range(body.height, 1) < 0.06) & (compute_range(body.tilt, 1) < 12)
    calm &= ~dilate_mask((wrists[..., 1] > 0.15).any(1) | body.is_clenched.all(1), 0.5)
    sustained = keep_sustained(close_gaps(active, 0.9) & calm & (body.speed < 0.4), 1.8)
    return sustained & ~detect_applause.detect(body)


@define_check("rocketbox_?_idle_stretch_arms_01 111_32 113_23 83_22")
def detect_arm_stretch(body: Body) -> Array:
    raised = (body.local_wrists[..., 1] > 0.05) | (np.abs(body.local_wrists[..., 0]) > 0.58)
    return keep_sustained(
        (raised & is_steady(body, 1)).all(1) & (body.speed < 0.3) & (body.tilt < 40), 0.8
    )


@define_check("mesh2motion_pray")
def detect_prayer(body: Body) -> Array:
    wrists = body.local_wrists
    held = (wrists[..., 1] > -0.3) & (wrists[..., 2] > 0.1) & is_steady(body, 0.25)
    fingers_up = body.compute_bone_direction("hand")[..., 1] > 0.2
    return keep_sustained((held & fingers_up).all(1) & (body.palm_gap < 0.13), 1)
