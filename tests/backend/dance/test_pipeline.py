"""The shipped dance model follows the music and the options."""

import numpy as np
import pytest

from mambo.backend.audio import synthesis
from mambo.backend.audio.segments import AudioSegment
from mambo.backend.audio.synthesis import compute_beat_times, synthesize_tune
from mambo.backend.dance.request import DanceOptions
from mambo.backend.inference.generator import MotionGenerator
from mambo.backend.metrics import motion as metrics
from mambo.backend.pipeline.request import GenerationRequest
from support import songs

BEATS = compute_beat_times([(118, 40)])


@pytest.fixture
def generate_track(tmp_path_factory):
    def generate(samples, **options):
        path = synthesis.write_wav(tmp_path_factory.mktemp("song") / "song.wav", samples)
        audio = (AudioSegment(str(path)),)
        request = GenerationRequest(options=DanceOptions(**options), audio=audio)
        return metrics.JointTrack.from_poses(MotionGenerator().generate(request).poses)

    return generate


def compute_speed(track, start_seconds, end_seconds):
    return metrics.compute_mean_speed(track.cut(start_seconds, end_seconds))


def test_dance_follows_the_beat_before_and_after_a_tempo_change(generate_track):
    beats = compute_beat_times([(96, 30), (132, 30)])
    track = generate_track(synthesize_tune(beats))
    assert metrics.compute_beat_lift(track.cut(0, 30), beats) > 3
    assert metrics.compute_beat_lift(track.cut(30, 60), beats - 30) > 3
    assert metrics.compute_frozen_percentage(track) == 0
    assert metrics.compute_max_travel(track) < 2.5


def test_dance_follows_the_beat_of_a_waltz(generate_track):
    assert metrics.compute_beat_lift(generate_track(synthesize_tune(BEATS, metre=3)), BEATS) > 3


def test_dancer_is_idle_during_silence(generate_track):
    samples = synthesize_tune(BEATS)
    for start, end in ((0, 6), (20, 28)):
        samples[start * synthesis.SAMPLE_RATE : end * synthesis.SAMPLE_RATE] = 0
    track = generate_track(samples)
    silence_speed = max(compute_speed(track, 0, 5), compute_speed(track, 22, 27))
    music_speed = min(compute_speed(track, 8, 19), compute_speed(track, 30, 40))
    assert silence_speed < music_speed / 6


def test_loud_music_increases_joint_speed(generate_track):
    track = generate_track(songs.synthesize_soft_then_loud(synthesis, BEATS))
    assert compute_speed(track, 22, 40) > 1.3 * compute_speed(track, 0, 18)


def test_energy_option_increases_joint_speed(generate_track):
    low, high = (generate_track(synthesize_tune(BEATS), energy=energy) for energy in (0.6, 1.4))
    assert metrics.compute_mean_speed(high) > 1.3 * metrics.compute_mean_speed(low)


def test_seed_determines_the_dance(generate_track):
    samples = synthesize_tune(BEATS)
    first, repeated, other = (generate_track(samples, seed=seed) for seed in (5, 5, 6))
    assert np.array_equal(first.joints, repeated.joints)
    assert metrics.compute_pose_distance(first, other) > 12
