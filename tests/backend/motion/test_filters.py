import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mambo.backend.motion import filters


@given(seed=st.integers(0, 999), decay_frames=st.floats(2, 30))
def test_decayed_offsets_match_at_keys_and_are_zero_beyond_the_decay(seed, decay_frames):
    rng = np.random.default_rng(seed)
    key_mask = rng.random(120) < 0.05
    key_mask[60] = True
    offsets = filters.smooth_gaussian(rng.normal(size=(120, 2)), 4)
    result = filters.decay_offsets(offsets, key_mask, decay_frames)
    key_distances = np.abs(np.arange(120)[:, None] - np.flatnonzero(key_mask)).min(1)
    assert np.array_equal(result[key_mask], offsets[key_mask])
    assert not result[key_distances >= decay_frames].any()
    assert np.abs(result).max() < 2 * np.abs(offsets).max()


@given(seed=st.integers(0, 999), frame_count=st.integers(2, 40))
def test_spring_chain_matches_dense_least_squares(seed, frame_count):
    rng = np.random.default_rng(seed)
    target_deltas = rng.normal(size=frame_count) + 1j * rng.normal(size=frame_count)
    stiffness, regularization = rng.uniform(0.01, 100, size=(2, frame_count))
    weights = np.sqrt(stiffness[:-1])
    differences = weights[:, None] * np.diff(np.eye(frame_count), axis=0)
    matrix = np.vstack([differences, np.diag(np.sqrt(regularization))])
    targets = np.concatenate([weights * target_deltas[:-1], np.zeros(frame_count)])
    expected = np.linalg.lstsq(matrix, targets)[0]
    solution = filters.solve_spring_chain(target_deltas, stiffness, regularization)
    assert solution == pytest.approx(expected)


def test_minimize_jerk_restores_a_parabola():
    parabola = np.linspace(-1, 2, 30) ** 2
    free_mask = np.isin(np.arange(30), [10, 11, 12, 20])
    assert filters.minimize_jerk(parabola + free_mask, free_mask) == pytest.approx(parabola)
