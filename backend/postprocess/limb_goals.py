"""Edits that the steps for pins and the ground share. Each modifies `poses` in place."""

from collections.abc import Iterable

import numpy as np

from ..arrays import Array
from ..motion import filters
from ..motion import quaternions as quat
from ..motion.humanoid import LEG_CHAIN, SIDES
from ..motion.ik import solve_two_bone_ik
from ..motion.poses import Poses
from ..motion.quaternions import X, Y

MAX_EXTENSION = 0.985  # leg lengths, unless the leg was straighter already
DROP_SIGMA_SECONDS = 0.07
DROP_PASS_COUNT = 2


def rotate_joints(poses: Poses, joints: Iterable[int], rotation: Array) -> None:
    """Applies a world-space `rotation` to those of `joints` that are driven."""
    for joint in poses.rotations.keys() & joints:
        poses.rotations[joint] = quat.multiply(rotation, poses.rotations[joint])


def get_ankles(poses: Poses) -> list[Array]:
    return [poses.compute_leg_positions(side)[2] for side in SIDES]


def place_feet(poses: Poses, ankles: list[Array], extensions: list[Array] | None = None) -> None:
    """Bends the legs to `ankles`.

    With `extensions`, the distances from hip to ankle before an edit, the hips first drop as far as
    the legs need.
    """
    for _ in range(DROP_PASS_COUNT if extensions else 0):
        drops = np.zeros(len(poses.pelvis))
        for side, target, extension in zip(SIDES, ankles, extensions or (), strict=True):
            hip, knee, ankle, _ = poses.compute_leg_positions(side)
            length = quat.norm(knee - hip) + quat.norm(ankle - knee)
            limit = np.maximum(extension, MAX_EXTENSION * length)
            spread = np.minimum(np.abs(filters.to_floor(hip - target)), 0.9 * limit)
            drops = np.maximum(drops, (hip - target)[:, 1] - np.sqrt(limit**2 - spread**2))
        poses.pelvis = (
            poses.pelvis
            - Y * filters.compute_envelope(drops, DROP_SIGMA_SECONDS * poses.fps)[:, None]
        )
    for side, target in zip(SIDES, ankles, strict=True):
        thigh, shin, foot = (f"{side}_{part}" for part in LEG_CHAIN)
        solve_two_bone_ik(
            poses, (thigh, shin, foot), target - poses.compute_leg_positions(side)[0], X
        )
