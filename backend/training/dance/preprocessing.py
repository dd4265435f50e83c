"""Cleans dance clips, resamples them to the beat grid and encodes them."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...dance.conditioning import BEATS_PER_BAR, FRAMES_PER_BEAT, compute_grid_times
from ...datasets.clips import Clip
from ...diffusion.encodings import PoseEncoding
from ...diffusion.smooth_root import CURLS, estimate_root
from ...diffusion.stage_root import StageRootEncoding
from ...errors import MamboError
from ...motion import filters
from ...motion import quaternions as quat
from ...motion.contacts import find_contacts
from ...motion.finger_curls import has_fingers
from ...motion.heading import compute_heading
from ...motion.humanoid import FINGER_ROLES
from ...motion.poses import Poses
from ...motion.quaternions import Y
from ...postprocess.collisions import lift_above_floor
from ...postprocess.foot_lock import lock_feet
from ...postprocess.root_correction import correct_root_from_contacts
from .descriptors import (
    compute_cues,
    compute_descriptors,
    compute_sharpened_frames,
    create_grid_track,
)
from .hands import compute_style_curls

SMOOTHING_RATE = 55  # the Gaussian that removes capture jitter has a sigma of 1/55 s
END_TOLERANCE_FRAMES = 2  # by which the last bar may extend past the clip


@dataclass(frozen=True, kw_only=True)
class DanceClip:
    features: Array  # (frames, channels), in whole bars
    descriptors: Array  # from `compute_descriptors`
    cues: Array  # (frames, fields of `Cues`)
    bpm: float
    style: str
    routine: str


def clean_clip(clip: Clip, encoding: PoseEncoding) -> Poses:
    """Load a clip, rotate its mean heading to zero, smooth it and remove its foot skate."""
    poses = clip.load_poses(encoding.body)
    mean_heading = np.angle(np.exp(1j * compute_heading(poses)).mean())
    sigma = poses.fps / SMOOTHING_RATE
    rotations = {
        joint: quat.normalize(filters.smooth_gaussian(quat.make_continuous(rotation), sigma))
        for joint, rotation in poses.rotations.items()
    }
    poses = Poses(poses.body, poses.fps, rotations, filters.smooth_gaussian(poses.pelvis, sigma))
    poses.rotate(quat.from_axis_angle(Y, -mean_heading))
    correct_root_from_contacts(poses)
    contacts = find_contacts(poses)
    lift_above_floor(poses)
    lock_feet(poses, contacts)
    return poses


def resample_to_beat_grid(poses: Poses, beats: Array) -> Poses:
    """Resample the whole bars that `poses` covers to `FRAMES_PER_BEAT`. `beats` is in seconds."""
    beats = beats[beats <= (len(poses.pelvis) + END_TOLERANCE_FRAMES) / poses.fps]
    bar_count = (len(beats) - 1) // BEATS_PER_BAR
    if bar_count < 1:
        raise MamboError("The clip is shorter than one bar.")
    fps = FRAMES_PER_BEAT / float(np.median(np.diff(beats)))
    times = compute_grid_times(beats[: BEATS_PER_BAR * bar_count + 1])
    return _sample_poses(poses, times, fps)


def sharpen_timing(poses: Poses) -> Poses:
    """A variant of `poses`, which is on the beat grid, that marks the beat more clearly."""
    return _sample_poses(
        poses, compute_sharpened_frames(create_grid_track(poses)) / poses.fps, poses.fps
    )


def _sample_poses(poses: Poses, times: Array, fps: float) -> Poses:
    sampled = Poses.from_motion(poses.to_motion().sample_at(times, fps), poses.body)
    if not has_fingers(poses):
        for role in set(FINGER_ROLES) & poses.body.joints.keys():
            del sampled.rotations[poses.body.joints[role]]
    return sampled


def encode_dance_clips(
    poses: Poses, encoding: PoseEncoding, style: str, routine: str
) -> list[DanceClip]:
    """Encode `poses`, which is on the beat grid, and then its mirror image."""
    if isinstance(encoding, StageRootEncoding):
        root = estimate_root(poses)
        root.positions[:, 1] = 0  # a stage is flat
        features = encoding.encode(poses, root)
        if not has_fingers(poses):
            features[:, CURLS] = compute_style_curls(poses, style)
        variants = features, encoding.mirror_features(features)
    else:
        variants = encoding.encode(poses), encoding.encode(poses.mirror())
    track = create_grid_track(poses)
    descriptors, cues = compute_descriptors(track), np.column_stack(compute_cues(poses, track))
    return [
        DanceClip(
            features=features.astype(np.float16),
            descriptors=descriptors,
            cues=cues,
            bpm=60 * poses.fps / FRAMES_PER_BEAT,
            style=style,
            routine=routine,
        )
        for features in variants
    ]
