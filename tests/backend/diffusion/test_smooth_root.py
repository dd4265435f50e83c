import numpy as np
import pytest

from mambo.backend.datasets.clips import Clip
from mambo.backend.diffusion.smooth_root import SmoothRootEncoding, estimate_root
from mambo.backend.motion import edits, filters
from mambo.backend.motion.finger_curls import (
    HAND_SHAPES,
    SMPL_WITH_FINGERS,
    measure_curls,
    set_curls,
)
from mambo.backend.motion.poses import Poses
from support import walk

ENCODING = SmoothRootEncoding(SMPL_WITH_FINGERS)


@pytest.fixture(scope="module")
def poses(tmp_path_factory):
    directory = tmp_path_factory.mktemp("walk")
    walk.write_bvh(directory / "walk.bvh", seconds=4, speed=100, spin=30, arms=70)
    motion = Clip(directory, 1, {"file": "walk.bvh"}).load_poses(SMPL_WITH_FINGERS).to_motion()
    return Poses.from_motion(motion, SMPL_WITH_FINGERS)


def test_decoding_restores_every_joint_position(poses):
    root = estimate_root(poses)
    expected = edits.transform_poses(poses, 0, -complex(filters.to_floor(root.positions[0])))
    expected = edits.transform_poses(expected, -root.heading[0])
    decoded = ENCODING.decode(ENCODING.encode(poses), poses.fps)
    body_joints = [poses.body.joints[role] for role in ENCODING.roles]
    errors = np.array(decoded.compute_positions()) - np.array(expected.compute_positions())
    assert np.abs(errors[body_joints]).max() < 0.005


def test_features_do_not_depend_on_position_or_heading(poses):
    moved = edits.transform_poses(poses, 2.0, 3 - 4j)
    assert ENCODING.encode(moved) == pytest.approx(ENCODING.encode(poses), abs=1e-4)


def test_mirrored_features_are_those_of_the_mirrored_poses(poses):
    mirrored = ENCODING.mirror_features(ENCODING.encode(poses))
    assert mirrored == pytest.approx(ENCODING.encode(poses.mirror()), abs=1e-3)


@pytest.mark.parametrize("shape", HAND_SHAPES)
def test_finger_curls_are_measured_as_they_were_set(poses, shape):
    poses = poses.select_frames(slice(3))
    curls = np.tile(HAND_SHAPES[shape], (3, 1))
    set_curls(poses, "left", curls)
    assert measure_curls(poses, "left") == pytest.approx(curls, abs=0.05)
