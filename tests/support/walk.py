"""A procedural walk as a BVH file, generated without any of Mambo's code."""

import numpy as np

FPS = 30
LEG_LENGTH = 84.0  # lengths are in centimetres
PELVIS_HEIGHT = 77  # over the ankles
ANKLE_HEIGHT = 8
FOOT_LIFT = 12
STANCE_FRACTION = 0.6  # of the one-second gait cycle
SIDE_SIGNS = {"Left": 1, "Right": -1}
# Name: parent, offset. The right side mirrors the left.
JOINTS = {
    "Hips": (None, (0, 0, 0)),
    "Spine": ("Hips", (0, 12, 0)),
    "Chest": ("Spine", (0, 16, 0)),
    "Neck": ("Chest", (0, 22, 0)),
    "Head": ("Neck", (0, 10, 0)),
}
for side, sign in SIDE_SIGNS.items():
    JOINTS |= {
        f"{side}Arm": ("Chest", (18 * sign, 18, 0)),
        f"{side}ForeArm": (f"{side}Arm", (28 * sign, 0, 0)),
        f"{side}Hand": (f"{side}ForeArm", (25 * sign, 0, 0)),
        f"{side}UpLeg": ("Hips", (9 * sign, 0, 0)),
        f"{side}Leg": (f"{side}UpLeg", (0, -LEG_LENGTH / 2, 0)),
        f"{side}Foot": (f"{side}Leg", (0, -LEG_LENGTH / 2, 0)),
    }


def synthesize_walk(seconds=3.0, speed=70.0, slide=0.0, spin=0.0, jump=0.0, wrist=0.0, arms=65.0):
    """Hip positions (frames, 3), and each joint's degrees about Z, Y and X, outermost first.

    `speed` is in cm/s and `jump` in cm. The hips outrun the feet by the fraction `slide`. `spin`
    (the total turn), `wrist` (a twist) and `arms` (their drop from a T-pose) are in degrees.
    """
    time = np.arange(round(seconds * FPS) + 1) / FPS
    zero = np.zeros_like(time)
    swing = np.sin(2 * np.pi * time)
    jump_height = jump * np.maximum(1 - (8 * (time / seconds - 0.5)) ** 2, 0)
    height = PELVIS_HEIGHT + np.cos(4 * np.pi * time)
    hips = np.column_stack([zero, height + ANKLE_HEIGHT + jump_height, speed * time * (1 + slide)])
    angles = dict.fromkeys(JOINTS, (zero, zero, zero))
    angles["Hips"] = zero, spin * time / seconds, zero
    angles["Spine"] = angles["Chest"] = zero, 4 * swing, 4 + zero
    for side, sign in SIDE_SIGNS.items():
        phase_offset = 0.5 if side == "Left" else 0
        phase = (time + phase_offset) % 1
        swing_phase = np.clip((phase - STANCE_FRACTION) / (1 - STANCE_FRACTION), 0, 1)
        stride_fraction = swing_phase**2 * (3 - 2 * swing_phase)
        ankle_forward = speed * (STANCE_FRACTION / 2 - phase + stride_fraction)
        ankle_down = height - FOOT_LIFT * np.sin(np.pi * swing_phase) ** 2
        knee_half_angle = np.degrees(np.arccos(np.hypot(ankle_forward, ankle_down) / LEG_LENGTH))
        leg_angle = np.degrees(np.arctan2(ankle_forward, ankle_down))
        angles[f"{side}UpLeg"] = zero, zero, -leg_angle - knee_half_angle
        angles[f"{side}Leg"] = zero, zero, 2 * knee_half_angle
        angles[f"{side}Foot"] = zero, zero, leg_angle - knee_half_angle
        angles[f"{side}Arm"] = zero - sign * arms, -25 * swing, zero
        angles[f"{side}ForeArm"] = zero, -sign * (40 + 20 * sign * swing), zero
        angles[f"{side}Hand"] = zero, zero, wrist + zero
    return hips, angles


def format_bvh(hips, angles):
    """The contents of a BVH file."""
    lines = ["HIERARCHY"]
    columns = [hips]

    def append_joint(name):
        parent, offset = JOINTS[name]
        keyword = "JOINT" if parent else "ROOT"
        channels = "3" if parent else "6 Xposition Yposition Zposition"
        lines.extend([f"{keyword} {name}", "{", "OFFSET {} {} {}".format(*offset)])
        lines.append(f"CHANNELS {channels} Zrotation Yrotation Xrotation")
        columns.append(np.column_stack(angles[name]))
        children = [child for child in JOINTS if JOINTS[child][0] == name]
        for child in children:
            append_joint(child)
        if not children:
            tip_offset = "0 -6 13" if "Foot" in name else "0 0 0"
            lines.extend(["End Site", "{", f"OFFSET {tip_offset}", "}"])
        lines.append("}")

    append_joint("Hips")
    lines += ["MOTION", f"Frames: {len(hips)}", f"Frame Time: {1 / FPS:.6f}"]
    rows = [" ".join(f"{value:.4f}" for value in row) for row in np.hstack(columns)]
    return "\n".join([*lines, *rows, ""])


def write_bvh(path, **options):
    path.write_text(format_bvh(*synthesize_walk(**options)))
    return path
