"""Model-written hands for dances that were captured without fingers.

Each style has a shape for each of four positions of the arm. They become training targets.
"""

import numpy as np

from ...arrays import Array
from ...motion import filters
from ...motion import quaternions as quat
from ...motion.finger_curls import HAND_SHAPES
from ...motion.humanoid import SIDES
from ...motion.poses import Poses

SHAPES = HAND_SHAPES | {"long": (0.2, -0.08, 0.1, 0.02, -0.1), "loose": (0.7, 0.8, 0.85, 0.85, 0.8)}
# Hanging, folded, extended and overhead.
DEFAULT_SHAPES = ("relaxed", "loose", "open", "open")
STYLE_SHAPES = {
    "ballet_jazz": ("long", "loose", "long", "long"),
    "break": ("relaxed", "fist", "open", "open"),
    "house": DEFAULT_SHAPES,
    "krump": ("fist", "fist", "fist", "open"),
    "la_hip_hop": ("relaxed", "fist", "open", "point"),
    "lock": ("loose", "fist", "point", "point"),
    "middle_hip_hop": ("relaxed", "fist", "open", "open"),
    "pop": ("open", "fist", "open", "open"),
    "street_jazz": ("relaxed", "fist", "long", "long"),
    "waack": ("relaxed", "loose", "long", "long"),
}
# Arguments of `smoothstep`. Extension is from shoulder to wrist, in arm lengths.
FOLDED_EXTENSION = (0.72, 0.55)
LONG_FOLDED_EXTENSION = (0.84, 0.68)  # a style with long hands seldom bends its arms further
RAISED_SINE = (-0.8, -0.5)  # of the arm's elevation
OVERHEAD_SINE = (0.35, 0.65)
SUPPORT_HEIGHT_METRES = (0.3, 0.15)  # a hand on the floor is flat
SMOOTHING_SECONDS = 0.05


def compute_style_curls(poses: Poses, style: str) -> Array:
    """(frames, 10): the curls of the left hand, and then of the right."""
    names = STYLE_SHAPES.get(style, DEFAULT_SHAPES)
    hanging, folded, extended, overhead = (np.array(SHAPES[name]) for name in names)
    folded_extension = LONG_FOLDED_EXTENSION if names[0] == "long" else FOLDED_EXTENSION
    positions = poses.compute_positions()
    hands = []
    for side in SIDES:
        shoulder, elbow, wrist = (
            positions[poses.body.joints[f"{side}_{part}"]]
            for part in ("upper_arm", "forearm", "hand")
        )
        arm_length = quat.norm(elbow - shoulder) + quat.norm(wrist - elbow)
        extension = quat.norm(wrist - shoulder) / arm_length
        sine = quat.normalize(wrist - shoulder)[:, 1]
        curls = hanging
        for shape, weights in (
            (extended, filters.smoothstep(sine, *RAISED_SINE)),
            (overhead, filters.smoothstep(sine, *OVERHEAD_SINE)),
            (folded, filters.smoothstep(extension, *folded_extension)),
            (np.array(SHAPES["open"]), filters.smoothstep(wrist[:, 1], *SUPPORT_HEIGHT_METRES)),
        ):
            curls = curls + weights[:, None] * (shape - curls)
        hands.append(curls)
    return filters.smooth_gaussian(np.hstack(hands), SMOOTHING_SECONDS * poses.fps)
