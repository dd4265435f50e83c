"""Metrics of synthetic tracks whose values are known in closed form."""

import numpy as np
import pytest

from mambo.backend.metrics.dance import compute_beat_alignment
from mambo.backend.metrics.gesture import compute_srgr, compute_wrist_speed
from mambo.backend.metrics.motion import (
    FPS,
    HIPS,
    MEASURED_ROLES,
    WRISTS,
    JointTrack,
    compute_jerk,
    compute_variety,
)

TIMES = np.arange(10 * FPS) / FPS
AMPLITUDE = 0.2  # metres
WRIST_FRACTION = 2 / len(MEASURED_ROLES)


def create_track(wrist_heights):
    """A body that is still, except for the heights of both wrists."""
    joints = np.zeros((len(TIMES), len(MEASURED_ROLES), 3))
    joints[:, HIPS, 0] = 0.1, -0.1
    joints[:, WRISTS, 1] = wrist_heights[:, None]
    return JointTrack(joints, np.zeros((len(TIMES), 2, 3)))


@pytest.fixture
def oscillating_track():
    """The wrists oscillate at 1 Hz, and reverse every 0.5 s from time 0."""
    return create_track(AMPLITUDE * np.cos(2 * np.pi * TIMES))


def test_speed_variety_and_jerk_of_a_sinusoid(oscillating_track):
    expected_variety = 100 * AMPLITUDE / np.sqrt(2) * WRIST_FRACTION
    expected_jerk = AMPLITUDE * (2 * np.pi) ** 3 * 2 / np.pi * WRIST_FRACTION
    assert compute_wrist_speed(oscillating_track) == pytest.approx(4 * AMPLITUDE, rel=0.02)
    assert compute_variety(oscillating_track) == pytest.approx(expected_variety)
    assert compute_jerk(oscillating_track) == pytest.approx(expected_jerk, rel=0.02)


def test_beat_alignment_is_high_only_at_speed_minima(oscillating_track):
    beats = np.arange(1, 9, 0.5)
    assert compute_beat_alignment(oscillating_track, beats) > 0.8
    assert compute_beat_alignment(oscillating_track, beats + 0.25) < 0.01


def test_srgr_counts_errors_only_in_relevant_frames():
    is_raised = TIMES < 5
    real = create_track(np.where(is_raised, AMPLITUDE, 0))
    still = create_track(np.zeros(len(TIMES)))
    assert compute_srgr(still, real, is_raised.astype(float)) == pytest.approx(1 - WRIST_FRACTION)
    assert compute_srgr(still, real, (~is_raised).astype(float)) == 1
