"""Finds the beats of a dance clip: from its `bpm`, else its music, else its motion."""

import numpy as np

from ...arrays import Array
from ...audio.decoding import load_audio_mix
from ...audio.segments import AudioSegment
from ...dance.request import DanceOptions
from ...dance.song import SongAnalysis
from ...dance.spectrum import Spectrum
from ...datasets.clips import Clip
from ...metrics.motion import FPS, JointTrack, compute_rhythm_signals
from ...motion import filters
from ...motion.poses import Poses

MIN_BPM, MAX_BPM = 30, 300
MAX_FIRST_BEAT_SECONDS = 3600
EARLY_BEAT_TOLERANCE = 0.05  # seconds before the start of the music

CANDIDATE_BPMS = np.arange(74, 148, 0.25)  # one octave
HARMONIC_WEIGHTS = {0.5: 0.5, 1: 1.0, 2: 1.0}  # by cycles per beat
CANDIDATE_PHASE_COUNT = 32


def analyze_clip_song(clip: Clip) -> SongAnalysis:
    """Decode and analyze the clip's `audio`."""
    samples = load_audio_mix([AudioSegment(str(clip.get_path("audio")))])
    return SongAnalysis(Spectrum.from_samples(samples))


def find_clip_beats(clip: Clip, poses: Poses) -> Array:
    """Return beat times in seconds, starting at the first downbeat."""
    if clip.has_field("bpm"):
        duration = len(poses.pelvis) / poses.fps
        period = 60 / clip.get_number("bpm", MIN_BPM, MAX_BPM)
        first_beat = clip.get_number("first_beat", 0, MAX_FIRST_BEAT_SECONDS, default=0.0)
        return np.arange(first_beat, duration + period, period)
    if clip.has_field("audio"):
        grid = analyze_clip_song(clip).get_beat_grid(DanceOptions())
        is_downbeat = (grid.bar_positions == 0) & (grid.beats >= -EARLY_BEAT_TOLERANCE)
        return grid.beats[is_downbeat.argmax() :]
    return estimate_beats_from_motion(JointTrack.from_poses(poses))


def estimate_beats_from_motion(track: JointTrack) -> Array:
    """Return evenly spaced beat times, in seconds.

    The tempo maximizes the power of the joint speeds at its harmonics. The phase minimizes the
    joint speed on the beats.
    """
    signals = compute_rhythm_signals(track)
    signals = np.sign(signals) * np.sqrt(np.abs(signals))  # so that one big move does not decide
    signals = signals - filters.smooth_gaussian(signals, FPS / 2)
    times = np.arange(len(signals)) / FPS

    power = np.zeros(len(CANDIDATE_BPMS))
    for cycles_per_beat, weight in HARMONIC_WEIGHTS.items():
        frequencies = CANDIDATE_BPMS * cycles_per_beat / 60
        spectrum = np.exp(-2j * np.pi * np.outer(frequencies, times)) @ signals
        power += weight * (np.abs(spectrum) ** 2).sum(1)
    period = 60 / CANDIDATE_BPMS[np.argmax(power)]

    phases = np.linspace(0, period, CANDIDATE_PHASE_COUNT, endpoint=False)
    candidate_beats = phases[:, None] + np.arange(0, times[-1], period)
    joint_speed = filters.smooth_gaussian(signals[:, :-1].mean(1), 1.5)
    speed_on_beats = np.interp(candidate_beats, times, joint_speed).mean(1)
    return np.arange(phases[speed_on_beats.argmin()], times[-1] + period, period)
