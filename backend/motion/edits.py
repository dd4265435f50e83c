"""Rigid transforms, keyframe blending and layering of `Poses`."""

import numpy as np

from ..arrays import Array
from . import filters
from . import quaternions as quat
from .humanoid import Humanoid
from .poses import Poses
from .quaternions import Y
from .retarget import retarget
from .skeleton import Motion

BLEND_SECONDS = 0.5  # over which the offset to a keyframe decays
JERK_WINDOW_SECONDS = 1 / 6  # on each side of a keyframe, replaced by a minimum-jerk curve
TRAVEL_SMOOTHING_SECONDS = 0.25
MIN_TRAVEL_SPEED = 0.02  # m/s; keeps the distance travelled strictly increasing


def convert_to_body(poses: Poses, body: Humanoid) -> Poses:
    """Retargets `poses` to `body`, with a rotation for every joint."""
    if poses.body is body:
        return poses
    return Poses.from_motion(retarget(poses, body).to_motion(), body)


def transform_poses(poses: Poses, angle: float, shift: complex = 0j) -> Poses:
    """A copy rotated by `angle` radians about Y, then translated by `shift` on the floor."""
    poses = poses.select_frames(slice(None))
    poses.rotate(quat.from_axis_angle(Y, angle))
    poses.pelvis = poses.pelvis + filters.from_floor(np.array(shift))
    return poses


def blend_rotations_to_keyframes(
    rotations: Array, targets: Array, is_keyframe: Array, decay_frames: float
) -> Array:
    """(frames, 4) equal to `targets` at keyframes, with the offset decaying between them."""
    errors = quat.to_rotation_vector(quat.multiply(targets, quat.invert(rotations)))
    offsets = filters.decay_offsets(errors, is_keyframe, decay_frames)
    return quat.multiply(quat.from_rotation_vector(offsets), rotations)


def blend_poses_to_keyframes(poses: Poses, targets: Poses, is_keyframe: Array) -> Poses:
    """A copy equal to `targets` where `is_keyframe` is set, and smooth around those frames."""
    if not is_keyframe.any():
        return poses
    decay_frames = BLEND_SECONDS * poses.fps
    pelvis = _distribute_floor_error(poses, targets, is_keyframe)
    pelvis += filters.decay_offsets(targets.pelvis - pelvis, is_keyframe, decay_frames)
    blended = [
        blend_rotations_to_keyframes(rotations, targets.rotations[joint], is_keyframe, decay_frames)
        for joint, rotations in poses.rotations.items()
    ]
    radius = round(JERK_WINDOW_SECONDS * poses.fps)
    is_adjacent = filters.compute_sliding_max(is_keyframe, radius) & ~is_keyframe
    stacked = quat.make_continuous(np.stack(blended, axis=1))
    stacked = quat.normalize(filters.minimize_jerk(stacked, is_adjacent)).swapaxes(0, 1)
    rotations = dict(zip(poses.rotations, stacked, strict=True))
    return Poses(poses.body, poses.fps, rotations, filters.minimize_jerk(pelvis, is_adjacent))


def _distribute_floor_error(poses: Poses, targets: Poses, is_keyframe: Array) -> Array:
    """Pelvis positions with the horizontal error spread by distance, so a still body stays put."""
    sigma = TRAVEL_SMOOTHING_SECONDS * poses.fps
    step_lengths = np.abs(filters.compute_deltas(filters.to_floor(poses.pelvis)))
    step_lengths = filters.smooth_gaussian(step_lengths, sigma) + MIN_TRAVEL_SPEED / poses.fps
    distance = filters.integrate_deltas(step_lengths)
    errors = filters.to_floor(targets.pelvis - poses.pelvis)[is_keyframe]
    offsets = np.interp(distance, distance[is_keyframe], errors)
    return poses.pelvis + filters.from_floor(filters.smooth_gaussian(offsets, sigma))


def blend_layer(base: Poses, layer: Poses, joints: set[int], weights: Array) -> Poses:
    """Blends the local rotations of `joints` from `base` to `layer`, by (frames,) `weights`."""
    base_motion = base.to_motion()
    indices = sorted(joints)
    rotations = base_motion.rotations.copy()
    rotations[:, indices] = quat.slerp(
        rotations[:, indices], layer.to_motion().rotations[:, indices], weights[:, None]
    )
    motion = Motion(base_motion.skeleton, base.fps, rotations, base_motion.translations)
    return Poses.from_motion(motion, base.body)
