"""Measures, in a dance on the beat grid, what its song would have asked of the dancer."""

import numpy as np

from ...arrays import Array
from ...dance.conditioning import BEATS_PER_BAR, FRAMES_PER_BEAT, Cues
from ...metrics import motion as metrics
from ...metrics.motion import JointTrack
from ...motion import filters
from ...motion import quaternions as quat
from ...motion.heading import compute_heading
from ...motion.poses import Poses

GROOVE_WINDOW_BEATS = 12
# An accent is a stop: the joints' speed falls by this multiple of its local mean, and by this much.
ACCENT_RELATIVE_DROP = 0.75
ACCENT_MIN_DROP = 0.3  # m/beat
FLOOR_HIP_HEIGHT = (0.65, 0.5)  # metres; arguments of `smoothstep`
FLOOR_WRIST_HEIGHT = (0.35, 0.2)
SHARPENING = 0.27  # the amplitude of the change in playback speed


def create_grid_track(poses: Poses) -> JointTrack:
    """Its frames are those of `poses`, so its speeds are per `metrics.FPS` frames."""
    positions = poses.compute_positions()
    joints = np.stack([positions[poses.body.joints[role]] for role in metrics.MEASURED_ROLES], 1)
    return JointTrack(joints, joints[:, metrics.ANKLES])


def _compute_metres_per_beat(track: JointTrack) -> Array:
    return np.asarray(track.speeds.mean(1) / metrics.FPS * FRAMES_PER_BEAT)


def compute_descriptors(track: JointTrack) -> Array:
    """(frames, 3): log joint speed in m/beat, and the groove and spread of `RhythmConditioning`."""
    speed = filters.smooth_gaussian(_compute_metres_per_beat(track), 1.5 * FRAMES_PER_BEAT)

    beat_positions = np.arange(len(speed)) / FRAMES_PER_BEAT
    start_limit = max(beat_positions[-1] - (GROOVE_WINDOW_BEATS - 1), 1)
    window_starts = np.arange(0, start_limit, BEATS_PER_BAR)
    window_grooves = [
        metrics.compute_beat_variance_fraction(track, beat_positions, start, GROOVE_WINDOW_BEATS, 1)
        for start in window_starts
    ]
    groove = np.interp(beat_positions, window_starts + GROOVE_WINDOW_BEATS / 2, window_grooves)

    local = track.local_positions
    deviations = local - filters.smooth_gaussian(local, 3 * FRAMES_PER_BEAT)
    variances = filters.smooth_gaussian((deviations**2).sum(-1), 2 * FRAMES_PER_BEAT)
    spread = metrics.CENTIMETRES_PER_METRE * np.sqrt(variances).mean(1)
    return np.column_stack([np.log(speed + 0.01), groove, spread])


def compute_cues(poses: Poses, track: JointTrack) -> Cues:
    is_low = filters.smoothstep(poses.pelvis[:, 1], *FLOOR_HIP_HEIGHT)
    wrist_height = track.joints[:, metrics.WRISTS, 1].min(1)
    is_supported = filters.smoothstep(wrist_height, *FLOOR_WRIST_HEIGHT)
    floor = filters.compute_envelope(is_low * is_supported, FRAMES_PER_BEAT / 2)
    gaze = quat.rotate(poses.get_rotation("head"), quat.Z)[:, 1]
    turned = (1 - np.cos(compute_heading(poses))) / 2
    return Cues(
        held=np.zeros(len(floor)),
        accent=_find_accents(_compute_metres_per_beat(track)),
        floor=floor,
        turned=filters.smooth_gaussian(turned, 4 * FRAMES_PER_BEAT, "symmetric"),
        gaze=filters.smooth_gaussian(gaze, 3 * FRAMES_PER_BEAT, "symmetric"),
    )


def _find_accents(speed: Array) -> Array:
    """1 at each half beat where a fast move ends in a stop, and 0 elsewhere."""
    step = FRAMES_PER_BEAT // 2
    frames = np.arange(step, len(speed) - 3, step)
    before = speed[frames[:, None] + np.arange(-5, -2)].mean(1)
    after = speed[frames[:, None] + np.arange(3)].mean(1)
    typical = filters.smooth_gaussian(speed, 2 * FRAMES_PER_BEAT)[frames]
    accents = np.zeros(len(speed))
    accents[frames] = before - after > np.maximum(ACCENT_RELATIVE_DROP * typical, ACCENT_MIN_DROP)
    return accents


def compute_sharpened_frames(track: JointTrack) -> Array:
    """Fractional frames that exaggerate the dancer's own rise and fall of speed within the beat."""
    speed = _compute_metres_per_beat(track)
    frames = np.arange(len(speed))
    speed = speed - filters.smooth_gaussian(speed, FRAMES_PER_BEAT)
    cycles = np.array([1, 2])
    phasors = np.exp(2j * np.pi * np.outer(frames, cycles) / FRAMES_PER_BEAT)
    amplitudes = filters.smooth_gaussian(speed[:, None] * phasors.conj(), 5 * FRAMES_PER_BEAT)
    amplitudes /= cycles  # faster changes cost more jerk
    norms = np.linalg.norm(amplitudes, axis=1)
    changes = (amplitudes * phasors).real.sum(1) / (norms + 0.3 * norms.mean() + 1e-9)
    offsets = filters.integrate_deltas(1.3 * SHARPENING * changes)
    return np.asarray(frames + offsets - filters.smooth_gaussian(offsets, FRAMES_PER_BEAT))
