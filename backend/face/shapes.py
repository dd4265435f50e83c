"""Plays a face's performance on whichever shape keys the face has."""

from collections.abc import Collection

import numpy as np

from ..arrays import Array
from .lips import Mouth
from .performance import FacePerformance
from .roles import (
    BLINK,
    BROW_CONTROLS,
    EXPRESSION_CONTROLS,
    LIP_CONTROLS,
    LOOK_CONTROLS,
    SIDES,
    VISEME_ROLES,
    WHOLE_FACE_ROLES,
    split_role,
)
from .visemes import VISEMES

MAX_JAW_OPEN = 0.55  # ARKit's 1 is a yawn
CLOSURE_JAW_FRACTION = 0.75  # of a closure; the lips do the rest
VISEME_GAIN = 0.95
WHOLE_FACE_GAIN = 0.5  # such a shape may also move the mouth and the lids
FULL_LOOK_RADIANS = 0.55
# What stands in for a viseme that a face lacks, as VRM and MMD faces lack the consonants.
SUBSTITUTES: dict[str, dict[str, float]] = {
    "PP": {},
    "FF": {"ih": 0.15},
    "TH": {"E": 0.35},
    "DD": {"ih": 0.3, "aa": 0.12},
    "kk": {"ih": 0.2, "aa": 0.22},
    "CH": {"ou": 0.4, "ih": 0.3},
    "SS": {"ih": 0.45},
    "nn": {"DD": 1},
    "RR": {"ou": 0.45, "aa": 0.1},
    "aa": {},
    "E": {"aa": 0.6},
    "ih": {"aa": 0.35},
    "oh": {"aa": 0.7},
    "ou": {"aa": 0.25},
    "schwa": {"aa": 0.5},
}


def compute_lip_gap(mouth: Mouth) -> Array:
    """(frames,) from 0 to 1, for a mouth that can only open."""
    return mouth.features[:, 0] * (1 - mouth.closure) * (1 - 0.7 * mouth.tuck)


def _compute_arkit_lips(mouth: Mouth, can_close: bool) -> dict[str, Array]:
    jaw, pucker, funnel, stretch, teeth = mouth.features.T
    gap, parting = MAX_JAW_OPEN * compute_lip_gap(mouth), 1 - mouth.closure
    jaw_open = np.maximum(MAX_JAW_OPEN * jaw * (1 - CLOSURE_JAW_FRACTION * mouth.closure), gap)
    return {
        "jawOpen": jaw_open if can_close else gap,
        "mouthClose": jaw_open - gap,
        "mouthPucker": 0.75 * pucker * (1 - 0.5 * mouth.closure),
        "mouthFunnel": 0.5 * funnel * parting,
        "mouthRollLower": 0.55 * mouth.tuck + 0.15 * mouth.closure,
        "mouthStretch": 0.3 * stretch * parting,
        "mouthPress": 0.35 * mouth.closure,
        "mouthUpperUp": 0.25 * np.maximum(teeth, mouth.tuck) * parting,
        "mouthLowerDown": 0.35 * teeth * parting * (1 - mouth.tuck),
    }


def _compute_viseme_lips(mouth: Mouth, roles: Collection[str]) -> dict[str, Array]:
    weights = mouth.visemes * (VISEME_GAIN * (1 - mouth.closure) * (1 - mouth.tuck))[:, None]
    weights[:, VISEMES.index("PP")] += mouth.closure
    weights[:, VISEMES.index("FF")] += mouth.tuck
    values = {role: np.zeros(len(weights)) for role in VISEME_ROLES if role in roles}

    def add_viseme(name: str, weight: Array) -> None:
        if f"viseme_{name}" in values:
            values[f"viseme_{name}"] += weight
            return
        for substitute, gain in SUBSTITUTES[name].items():
            add_viseme(substitute, gain * weight)

    for name in SUBSTITUTES:
        add_viseme(name, weights[:, VISEMES.index(name)])
    return values


def _compute_looks(eye_angles: Array) -> dict[str, Array]:
    left, up = (eye_angles / FULL_LOOK_RADIANS).T
    return {
        "eyeLookInLeft": -left,
        "eyeLookOutLeft": left,
        "eyeLookInRight": left,
        "eyeLookOutRight": -left,
        "eyeLookUp": up,
        "eyeLookDown": -up,
    }


def has_mouth_shapes(roles: Collection[str]) -> bool:
    return "jawOpen" in roles or "viseme_aa" in roles


def get_control_values(values: dict[str, Array], role: str, frame_count: int) -> Array:
    """A one-sided value counts half on a shape that moves both sides."""
    control, side = split_role(role)
    total = np.zeros(frame_count) + values.get(control, 0)
    for other_side in SIDES:
        total += (other_side == side if side else 0.5) * values.get(control + other_side, 0)
    return total.clip(0, 1)


def compute_shape_values(
    face: FacePerformance, roles: Collection[str], eye_angles: Array | None
) -> dict[str, Array]:
    """(frames,) values for those of `roles` that the performance moves.

    Args:
        eye_angles: (frames, 2) radians to the left and up, or None if no shape aims the eyes.
    """
    values, controls = {BLINK: face.blinks}, {BLINK}
    if eye_angles is not None:
        values |= _compute_looks(eye_angles)
        controls.update(LOOK_CONTROLS)
    if face.has_dialogue:
        values |= face.expression
        controls.update(EXPRESSION_CONTROLS)
        for name in ("eyeWide", "eyeSquint"):  # they would part the lids of a blink, or cross them
            values[name] = values.get(name, 0) * (1 - face.blinks)
        if not any(split_role(role)[0] in BROW_CONTROLS for role in roles):
            values |= {
                name: WHOLE_FACE_GAIN * values[name] for name in WHOLE_FACE_ROLES if name in values
            }
            controls.update(WHOLE_FACE_ROLES)
        is_arkit = "jawOpen" in roles and ("mouthPucker" in roles or "mouthFunnel" in roles)
        if is_arkit or "viseme_aa" not in roles:
            values |= _compute_arkit_lips(face.mouth, "mouthClose" in roles)
            controls.update(LIP_CONTROLS)
        else:
            values |= _compute_viseme_lips(face.mouth, roles)
            controls.update(VISEME_ROLES)
    return {
        role: get_control_values(values, role, len(face.blinks))
        for role in roles
        # A shape for both sides would double those of each side.
        if split_role(role)[0] in controls and not all(role + side in roles for side in SIDES)
    }
