"""Phases mean the same in every clip of an action."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mambo.backend.diffusion import smooth_root as channels
from mambo.backend.motion.finger_curls import SMPL_WITH_FINGERS
from mambo.backend.training.text.action_alignment import align_climaxes
from mambo.backend.training.text.action_cycles import cut_cycles, read_cycles
from mambo.backend.training.text.action_segments import ActionSegment
from mambo.backend.training.text.catalog import CatalogEntry

ENCODING = channels.SmoothRootEncoding(SMPL_WITH_FINGERS)
WRIST_CHANNEL = channels.WRISTS.stop - 1  # the right wrist's forward position


def create_segment(wrist_positions):
    features = np.zeros((len(wrist_positions), len(ENCODING.channel_groups)), np.float32)
    features[:, WRIST_CHANNEL] = wrist_positions
    return ActionSegment(features=features, start=0, end=len(features), source="test")


@given(st.floats(12, 30), st.floats(0, 1), st.floats(0.8, 1.25))
def test_cycles_are_read_from_phase_zero_at_a_constant_period(period, phase, speed):
    entry = CatalogEntry(name="waves", timing="continuous", layer="arm", side="hand")
    segment = create_segment(0.2 * np.sin(2 * np.pi * (np.arange(200) / period + phase)))
    (run,) = cut_cycles(entry, [segment], ENCODING)
    loop, actual_period = read_cycles(np.random.default_rng(0), run, run.features, 90, speed)
    assert actual_period == pytest.approx(period / speed, rel=0.05)
    expected = 0.2 * np.sin(2 * np.pi * np.arange(len(loop)) / actual_period)
    one_frame_change = 0.2 * 2 * np.pi / period
    assert loop[:, WRIST_CHANNEL] == pytest.approx(expected, abs=1.5 * one_frame_change)


def test_climaxes_move_to_the_median_phase_and_an_outlier_is_dropped():
    frames = np.arange(60)
    segments = [create_segment(np.exp(-(((frames - peak) / 3) ** 2))) for peak in (8, 18, 12, 52)]
    aligned = align_climaxes(CatalogEntry(name="punches", timing="once"), segments, ENCODING)
    peaks = [s.features[s.start : s.end, WRIST_CHANNEL].argmax() for s in aligned]
    assert peaks == [18, 18, 18]
