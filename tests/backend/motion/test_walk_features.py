"""Pose encodings and motion metrics, on a procedural walk with known properties."""

import numpy as np
import pytest

from mambo.backend.diffusion.encodings import ENCODINGS
from mambo.backend.metrics import motion as metrics
from mambo.backend.motion.bodies import MOTORICA
from support.motions import load_walk_poses

FEATURE_COUNTS = {"exponential_maps": 61, "bone_axes": 124}


@pytest.mark.parametrize("name", ENCODINGS)
def test_encoding_round_trip(tmp_path, name):
    poses, encoding = load_walk_poses(tmp_path, spin=400), ENCODINGS[name](MOTORICA)
    features = encoding.encode(poses)
    assert features.shape[1] == FEATURE_COUNTS[name]
    decoded = metrics.JointTrack.from_poses(encoding.decode(features, 30))
    assert decoded.local_positions == pytest.approx(
        metrics.JointTrack.from_poses(poses).local_positions, abs=1e-6
    )


def test_metrics_of_a_periodic_walk(tmp_path):
    track = metrics.JointTrack.from_poses(load_walk_poses(tmp_path, seconds=40))
    assert metrics.compute_repetition(track) == 100
    assert metrics.compute_beat_lift(track, np.arange(81) / 2) > 20
    assert metrics.compute_beat_lift(track, np.arange(81) * 0.62) < 2
    assert metrics.compute_max_travel(track) == pytest.approx(28, rel=0.02)
    assert metrics.compute_frozen_percentage(track) == 0
    static_track = metrics.JointTrack(np.zeros_like(track.joints), track.toes)
    assert metrics.compute_frozen_percentage(static_track) == 100
