"""Makes one take into a group member's: a little different, later in a canon, and on its spot."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..motion import filters
from ..motion import quaternions as quat
from ..motion.poses import Poses
from ..motion.skeleton import Motion
from .take import Take

TIMING_SECONDS = 0.02  # the standard deviation by which a member is early or late
POSTURE_RADIANS = {
    "chest": 0.025,
    "head": 0.05,
    **{f"{side}_{part}": 0.06 for side in ("left", "right") for part in ("upper_arm", "forearm")},
}
VARIATION_SECONDS = 1.5  # the time scale on which both change
CATCH_UP_BEATS = 1.5  # over which a canon rejoins the unison
FINALE_BEATS = 6  # before the end of the take
CONFINEMENT_SECONDS = (2.0, 1.0, 0.5, 0.25, 0.25, 0.12)  # coarse to fine


def _sample_smooth_noise(rng: np.random.Generator, poses: Poses, channel_count: int) -> Array:
    """(frames, channels), of about unit variance."""
    positions = np.arange(len(poses.pelvis)) / (VARIATION_SECONDS * poses.fps)
    knots = rng.standard_normal((int(positions[-1]) + 3, channel_count)).clip(-2, 2)
    return filters.interpolate_cubic(knots, positions)


def vary_performance(poses: Poses, member: int) -> Poses:
    """The same steps by another person: the timing and the upper body differ slightly."""
    rng = np.random.default_rng(member)
    times = np.arange(len(poses.pelvis)) / poses.fps
    times += TIMING_SECONDS * _sample_smooth_noise(rng, poses, 1)[:, 0]
    motion = poses.to_motion().sample_at(times, poses.fps)
    for role, radians in POSTURE_RADIANS.items():
        offsets = quat.from_rotation_vector(radians * _sample_smooth_noise(rng, poses, 3))
        joint = poses.body.joints[role]
        motion.rotations[:, joint] = quat.multiply(motion.rotations[:, joint], offsets)
    return Poses.from_motion(motion, poses.body)


def delay_dance(take: Take, beat_count: int) -> Take:
    """The dancer starts `beat_count` beats late, and catches up to share the final pose."""
    poses = take.poses
    beat_frames = np.array([frame for frame, _ in take.beats]) - take.start_frame
    if len(beat_frames) < 2:
        return take
    # Beats outside the take continue at the tempo of its ends.
    margin = beat_count + 2
    beat_frames = np.pad(beat_frames, margin, mode="reflect", reflect_type="odd")
    frames, beats = np.arange(len(poses.pelvis)), np.arange(len(beat_frames))
    positions = np.interp(frames, beat_frames, beats)
    motion = poses.to_motion()
    delayed_frames = np.interp(positions - beat_count, beats, beat_frames)
    delayed = motion.sample_at(delayed_frames / poses.fps, poses.fps)

    finale = max(positions[-1] - FINALE_BEATS, (positions[0] + positions[-1]) / 2)
    weights = filters.smoothstep(positions, finale - CATCH_UP_BEATS, finale)[:, None]
    rotations = quat.slerp(delayed.rotations, motion.rotations, weights)
    blended = Poses.from_motion(
        Motion(motion.skeleton, poses.fps, rotations, motion.translations), poses.body
    )
    late = Poses.from_motion(delayed, poses.body).pelvis
    # Horizontal velocities are blended, because the two are at different points of the stage.
    drift = filters.integrate_deltas(weights * filters.compute_deltas(poses.pelvis - late))
    blended.pelvis = late + drift * [1, 0, 1] + weights * (poses.pelvis - late) * quat.Y
    return replace(take, poses=blended)


def confine_to_spot(poses: Poses, radius: float) -> Poses:
    """Removes, as smoothly as it can, the travel beyond `radius` metres from the first position."""
    positions = filters.to_floor(poses.pelvis - poses.pelvis[0])
    offsets = np.zeros_like(positions)
    for seconds in CONFINEMENT_SECONDS:
        distances = np.abs(positions - offsets)
        excess = (positions - offsets) * np.maximum(1 - radius / np.maximum(distances, 1e-9), 0)
        offsets += filters.smooth_gaussian(excess, seconds * poses.fps)
    return replace(poses, pelvis=poses.pelvis - filters.from_floor(offsets))
