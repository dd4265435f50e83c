"""Formations, and the edits that make one take into a group member's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mambo.backend.constraints.formations import compute_formation
from mambo.backend.motion import filters
from mambo.backend.motion import quaternions as quat
from mambo.backend.motion.bodies import MOTORICA
from mambo.backend.motion.poses import Poses
from mambo.backend.postprocess import ensemble
from mambo.backend.postprocess.take import Take

FPS, FRAMES_PER_BEAT = 30, 15


def create_random_poses(seed, frame_count=600):
    rng = np.random.default_rng(seed)
    vectors = filters.smooth_gaussian(rng.normal(size=(frame_count, len(MOTORICA.joints), 3)), 6)
    steps = filters.smooth_gaussian(rng.normal(0, 0.08, (frame_count, 3)), 8) * [1, 0, 1]
    rotations = dict(enumerate(quat.from_rotation_vector(vectors).swapaxes(0, 1)))
    return Poses(MOTORICA, FPS, rotations, filters.integrate_deltas(steps) + 0.9 * quat.Y)


def get_local_positions(poses):
    return np.stack(poses.compute_positions(), 1) - poses.pelvis[:, None]


@given(name=st.sampled_from(["line", "wedge", "rows", "circle"]), count=st.integers(2, 40))
def test_formation_has_unit_spacing(name, count):
    positions = compute_formation(name, count)
    distances = np.abs(positions[:, None] - positions)[np.triu_indices(count, 1)]
    assert distances.min() == pytest.approx(1)


@given(seed=st.integers(0, 999), radius=st.floats(0.1, 1))
def test_confined_dancer_stays_near_its_spot(seed, radius):
    confined = ensemble.confine_to_spot(create_random_poses(seed), radius)
    assert np.abs(filters.to_floor(confined.pelvis)).max() < radius + 0.06


@given(seed=st.integers(0, 999), beat_count=st.integers(1, 8))
def test_canon_is_late_and_shares_the_final_pose(seed, beat_count):
    poses = create_random_poses(seed)
    beats = tuple((frame, index % 4) for index, frame in enumerate(range(0, 600, FRAMES_PER_BEAT)))
    take = Take(poses=poses, start_frame=0, first_frame=0, last_frame=599, beats=beats)
    delayed = ensemble.delay_dance(take, beat_count).poses
    expected, actual = get_local_positions(poses), get_local_positions(delayed)
    assert actual[beat_count * FRAMES_PER_BEAT :][:300] == pytest.approx(expected[:300], abs=1e-6)
    assert actual[-60:] == pytest.approx(expected[-60:], abs=1e-6)
    max_step = quat.norm(np.diff(poses.pelvis, axis=0)).max()
    assert quat.norm(np.diff(delayed.pelvis, axis=0)).max() < max_step + 1e-6
