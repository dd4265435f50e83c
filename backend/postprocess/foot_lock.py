"""Removes foot sliding and floor penetration with leg IK."""

import numpy as np

from ..arrays import Array
from ..motion import filters
from ..motion import quaternions as quat
from ..motion.contacts import Contacts, compute_foot_slip, compute_sole_positions
from ..motion.humanoid import SIDES
from ..motion.ik import SOFT_LIMIT_FRACTION, solve_two_bone_ik
from ..motion.poses import Poses
from ..motion.quaternions import X, Y

RELEASE_SECONDS = 0.2  # time constant with which the correction of a lifted foot decays
PLANTED_STIFFNESS = 3000.0  # relative to a lifted foot
CONTACT_EXPONENT = 6  # keeps the stiffness of a partial contact low
FIXED_FRAME_SIGMA_SECONDS = 0.07
FIXED_FRAME_DECAY_SECONDS = 0.4
# A planted foot is lowered to the floor: not at all from the first height, fully from the second.
SNAP_HEIGHT_METRES = (0.07, 0.02)
HEIGHT_SIGMA_SECONDS = 0.035
PELVIS_DROP_SIGMA_SECONDS = 0.06
MAX_PELVIS_DROP = 0.1  # leg lengths
# Straightening a bent knee makes it pop. Beyond `FREE_STRETCH_DISTANCE` from hip to ankle, the lock
# may lengthen a leg by at most `MAX_STRETCH`. Both are in leg lengths.
FREE_STRETCH_DISTANCE = 0.975
MAX_STRETCH = 0.025


def lock_feet(poses: Poses, contacts: Contacts, fixed_frames: Array | None = None) -> None:
    """Hold planted feet still and keep both feet above the floor, in place.

    Each foot's correction is one least-squares curve over all frames, so it has no discontinuity.
    The pelvis does not follow the feet, which would reverse the route and floor corrections.

    Args:
        contacts: Contact weights for the frames of `poses`, which may come from another body.
        fixed_frames: Indices of the frames at which the feet keep their horizontal positions.
    """
    soles = compute_sole_positions(poses)
    offsets = _compute_horizontal_offsets(soles, contacts, poses.fps, fixed_frames)
    offsets[..., 1] = _compute_vertical_offsets(soles, contacts, poses.fps, poses.body.size)
    ankle_targets = [
        poses.compute_leg_positions(side)[2] + offsets[:, index] for index, side in enumerate(SIDES)
    ]
    _lower_pelvis(poses, ankle_targets, contacts.planted)
    for side, ankle_target in zip(SIDES, ankle_targets, strict=True):
        hip = poses.compute_leg_positions(side)[0]
        leg = (f"{side}_thigh", f"{side}_shin", f"{side}_foot")
        solve_two_bone_ik(poses, leg, ankle_target - hip, X)


def _compute_horizontal_offsets(
    soles: Array, contacts: Contacts, fps: float, fixed_frames: Array | None
) -> Array:
    """Return the offsets (frames, 2, 3), with y = 0, that cancel the slip of planted feet."""
    planted = contacts.planted
    is_fixed = np.isin(np.arange(len(planted)), () if fixed_frames is None else fixed_frames)
    stiffness = 1 + PLANTED_STIFFNESS * planted**CONTACT_EXPONENT
    regularization = np.where(is_fixed, PLANTED_STIFFNESS, (RELEASE_SECONDS * fps) ** -2)
    target_deltas = -compute_foot_slip(soles, contacts.on_ball) * planted
    offsets = np.column_stack(
        [
            filters.solve_spring_chain(target_deltas[:, foot], stiffness[:, foot], regularization)
            for foot in range(len(SIDES))
        ]
    )
    if is_fixed.any():
        offsets = filters.blend_to_keyframes(
            offsets,
            np.zeros_like(offsets),
            is_fixed,
            sigma=FIXED_FRAME_SIGMA_SECONDS * fps,
            decay_frames=FIXED_FRAME_DECAY_SECONDS * fps,
        )
    return filters.from_floor(offsets)


def _compute_vertical_offsets(soles: Array, contacts: Contacts, fps: float, size: float) -> Array:
    """Return the offsets (frames, 2) that put planted feet on the floor and no foot below it."""
    height = soles[..., 1].min(-1)
    snap_weight = contacts.planted * filters.smoothstep(contacts.height, *SNAP_HEIGHT_METRES)
    target_height = np.maximum(contacts.height * size * (1 - snap_weight), 0)
    offsets = filters.smooth_gaussian(target_height - height, HEIGHT_SIGMA_SECONDS * fps)
    return np.maximum(offsets, -height)


def _lower_pelvis(poses: Poses, ankle_targets: list[Array], planted: Array) -> None:
    """Lower the pelvis where a planted foot's target would straighten the leg too far."""
    drops = []
    for side, target, weight in zip(SIDES, ankle_targets, planted.T, strict=True):
        hip, knee, ankle, _ = poses.compute_leg_positions(side)
        leg_length = quat.norm(knee - hip) + quat.norm(ankle - knee)
        original_distance, distance = quat.norm(ankle - hip), quat.norm(target - hip)
        ik_limit = np.maximum(original_distance, SOFT_LIMIT_FRACTION * leg_length)
        stretch_limit = np.maximum(
            original_distance + MAX_STRETCH * leg_length, FREE_STRETCH_DISTANCE * leg_length
        )
        # A contact weight covers the step to the next frame, where the stretch is largest.
        stretch_weight = np.maximum(weight, np.append(0, weight[:-1]))
        for limit, limit_weight in ((ik_limit, weight), (stretch_limit, stretch_weight)):
            drops.append(np.clip(distance - limit, 0, MAX_PELVIS_DROP * leg_length) * limit_weight)
    drop = filters.compute_envelope(np.max(drops, axis=0), PELVIS_DROP_SIGMA_SECONDS * poses.fps)
    poses.pelvis = poses.pelvis - Y * drop[:, None]
