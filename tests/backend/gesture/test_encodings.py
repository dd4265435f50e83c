"""The pose encodings of a standing speaker."""

import numpy as np
import pytest

from mambo.backend.datasets.clips import Clip
from mambo.backend.gesture.encodings import ENCODINGS
from mambo.backend.motion.bodies import BEAT
from mambo.backend.training.gesture.stance import plant_feet
from support import walk


@pytest.fixture
def walk_poses(tmp_path):
    walk.write_bvh(tmp_path / "walk.bvh", seconds=3)
    return Clip(tmp_path, 1, {"file": "walk.bvh"}).load_poses(BEAT)


@pytest.mark.parametrize("name", ENCODINGS)
def test_encoding_round_trip_preserves_joint_positions(walk_poses, name):
    encoding = ENCODINGS[name](BEAT)
    poses = plant_feet(walk_poses)
    decoded = encoding.decode(encoding.encode(poses), poses.fps)
    assert len(decoded.rotations) == 75
    joints = [joint for role, joint in BEAT.joints.items() if "toe" not in role]
    errors = (np.array(decoded.compute_positions()) - poses.compute_positions())[joints]
    floor_offset = errors.mean((0, 1)) * [1, 0, 1]
    assert np.abs(errors - floor_offset).max() < 0.01


def test_planted_feet_do_not_move(walk_poses):
    poses = plant_feet(walk_poses)
    assert np.ptp(walk_poses.compute_leg_positions("left")[2], axis=0).max() > 1
    assert np.ptp(poses.compute_leg_positions("left")[2:], axis=1).max() < 0.005
