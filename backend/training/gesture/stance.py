"""Puts every clip on the same planted feet, so that their features can be blended linearly."""

from functools import cache

import numpy as np

from ...arrays import Array
from ...gesture.encodings import RotationVectorEncoding
from ...motion import filters
from ...motion import quaternions as quat
from ...motion.bodies import BEAT
from ...motion.heading import compute_heading
from ...motion.humanoid import SIDES, STANDARD_LEG_LENGTH
from ...motion.ik import solve_two_bone_ik
from ...motion.poses import Poses
from ...motion.quaternions import X, Y, Z

ENCODING = RotationVectorEncoding(BEAT)
ANKLE_OFFSET = 0.115  # metres from the midline
TOE_OUT_ANGLE = 0.17  # radians
LEG_EXTENSION = 0.991  # the fraction of its length that the straighter leg spans
SWAY_SCALE = 0.7, 0, 0.5  # of the captured pelvis motion, by axis
SWAY_SIGMA_SECONDS = 0.1
PELVIS_FORWARD_OFFSET = 0.03  # metres

# The movements of `compute_stance_basis`, in metres and radians.
WEIGHT_SHIFT, HIP_ROLL = 0.085, 0.07
HIP_TURN, FORWARD_SHIFT, KNEE_DIP = 0.22, 0.05, 0.012


def plant_feet(poses: Poses) -> Poses:
    """Return a copy that faces forward with the feet flat in a fixed stance, and still sways."""
    poses = Poses.from_motion(poses.to_motion(), poses.body)
    left_ankle, right_ankle = (poses.compute_leg_positions(side)[2] for side in SIDES)
    sway = poses.pelvis - (left_ankle + right_ankle) / 2
    poses.pelvis = filters.smooth_gaussian(sway, SWAY_SIGMA_SECONDS * poses.fps) * SWAY_SCALE
    slow_heading = filters.smooth_gaussian(compute_heading(poses), 3 * poses.fps)
    poses.rotate(quat.from_axis_angle(Y, -slow_heading))
    poses.pelvis[:, 2] += PELVIS_FORWARD_OFFSET - poses.pelvis.mean(0)[2]
    _solve_legs(poses)
    return poses


def _solve_legs(poses: Poses, dip: float = 0.0) -> None:
    """Raises the pelvis to `dip` metres below what both legs allow, and places the feet."""
    signs = dict(zip(SIDES, (1, -1), strict=True))
    ankles = {
        side: np.array([sign * ANKLE_OFFSET, poses.body.ankle_height, 0])
        for side, sign in signs.items()
    }
    poses.pelvis[:, 1] = 0
    hip_to_ankle = np.array([ankles[side] - poses.compute_leg_positions(side)[0] for side in SIDES])
    horizontal_squared = (hip_to_ankle[..., ::2] ** 2).sum(-1)
    vertical_reach = np.sqrt((LEG_EXTENSION * STANDARD_LEG_LENGTH) ** 2 - horizontal_squared)
    max_heights = (hip_to_ankle[..., 1] + vertical_reach).min(0)
    sigma = SWAY_SIGMA_SECONDS * poses.fps
    poses.pelvis[:, 1] = -filters.compute_envelope(-max_heights, sigma) - dip

    for side, sign in signs.items():
        leg = (f"{side}_thigh", f"{side}_shin", f"{side}_foot")
        toe_out = np.tile(quat.from_axis_angle(Y, sign * TOE_OUT_ANGLE), (len(poses.pelvis), 1))
        # A slight initial bend tells the solver which way the knee points.
        for role, pitch in zip(leg, (-0.2, 0.2, 0), strict=True):
            rotation = quat.multiply(toe_out, quat.from_axis_angle(X, pitch))
            poses.rotations[poses.body.joints[role]] = rotation
        solve_two_bone_ik(poses, leg, ankles[side] - poses.compute_leg_positions(side)[0], X)


def _encode_stance(shift: float = 0, turn: float = 0, forward: float = 0, dip: float = 0) -> Array:
    """(channels,). The chest stays level as the hips roll, and turns with them."""
    poses = ENCODING.decode(np.zeros((1, len(ENCODING.channel_groups))), 1)
    poses.apply_rotation("hips", quat.from_axis_angle(Z, shift * HIP_ROLL))
    poses.rotate(quat.from_axis_angle(Y, turn * HIP_TURN))
    poses.pelvis[0] = shift * WEIGHT_SHIFT, 0, PELVIS_FORWARD_OFFSET + forward * FORWARD_SHIFT
    _solve_legs(poses, dip * KNEE_DIP)
    joints = [BEAT.joints[role] for role in ENCODING.roles]
    rotations = quat.to_rotation_vector(poses.to_motion().rotations[0, joints])
    return np.r_[poses.pelvis[0], rotations.ravel()]


@cache
def compute_stance_basis() -> Array:
    """(2, 4, channels): the change of features for +1 and for -1 of each movement.

    The movements are the weight to the left, a turn to the left, the hips forward, and a dip.
    """
    stances = [[_encode_stance(*sign * unit) for unit in np.eye(4)] for sign in (1, -1)]
    return (np.array(stances) - _encode_stance()).astype(np.float32)
