import numpy as np
import pytest

from mambo.backend.motion import quaternions as quat
from mambo.backend.motion.bodies import SMPL
from mambo.backend.motion.humanoid import SIDES
from mambo.backend.motion.poses import Poses
from mambo.backend.motion.postures import detect_posture


@pytest.mark.parametrize("heading", [0, 2])
@pytest.mark.parametrize(
    "expected, trunk, thigh, shin",
    [
        ("stand", 0, 0, 0),
        ("stand", 70, 0, 0),
        ("seat", 0, -90, 0),
        ("crouch", 30, -85, 40),
        ("kneel", 0, 0, 85),
        ("floor", 0, -90, -90),
        ("lie", -90, -90, -90),
    ],
)
def test_posture_is_detected_from_limb_angles(expected, trunk, thigh, shin, heading):
    """Angles are in degrees about X, where a positive one swings a leg backward."""
    degrees = dict.fromkeys(SMPL.joints, trunk)
    for side in SIDES:
        degrees |= {f"{side}_thigh": thigh, f"{side}_shin": shin}
        degrees |= {f"{side}_foot": 0, f"{side}_toe": 0}
    turn = quat.from_axis_angle(quat.Y, np.array([heading]))
    rotations = {
        SMPL.joints[role]: quat.multiply(turn, quat.from_axis_angle(quat.X, np.radians([angle])))
        for role, angle in degrees.items()
    }
    assert detect_posture(Poses(SMPL, 30, rotations, np.array([[3.0, 2, 1]])), 0) == expected
