import numpy as np
import pytest

from mambo.backend.metrics import motion as metrics
from mambo.backend.motion import quaternions as quat
from mambo.backend.motion.contacts import compute_sole_positions, find_contacts
from mambo.backend.postprocess.foot_lock import lock_feet
from support.motions import load_walk_poses


def compute_peak_knee_acceleration(track):
    return quat.norm(np.diff(track.joints[:, metrics.KNEES], 2, axis=0)).max()


@pytest.mark.parametrize("speed", [20, 35, 50, 60, 66, 70])
@pytest.mark.parametrize("slide", [0, 0.1, 0.2, 0.3, 0.35, 0.4])
def test_locked_feet_stay_still_above_the_floor_without_knee_pops(tmp_path, slide, speed):
    poses = load_walk_poses(tmp_path, slide=slide, speed=speed)
    before = metrics.JointTrack.from_poses(poses)
    lock_feet(poses, find_contacts(poses))
    after = metrics.JointTrack.from_poses(poses)
    assert metrics.compute_foot_skate(after) < 0.1
    assert compute_sole_positions(poses)[..., 1].min() > -0.002
    assert compute_peak_knee_acceleration(after) < 2 * compute_peak_knee_acceleration(before)


def test_feet_below_the_floor_are_raised(tmp_path):
    poses = load_walk_poses(tmp_path)
    contacts = find_contacts(poses)
    poses.pelvis = poses.pelvis - 0.03 * quat.Y
    lock_feet(poses, contacts)
    assert compute_sole_positions(poses)[..., 1].min() == pytest.approx(0, abs=0.002)


def test_feet_keep_their_positions_at_fixed_frames(tmp_path):
    poses, fixed_frames = load_walk_poses(tmp_path, slide=0.3), np.array([15, 48])
    before = compute_sole_positions(poses)
    lock_feet(poses, find_contacts(poses), fixed_frames)
    displacements = np.abs(compute_sole_positions(poses) - before)[..., [0, 2]]
    assert displacements[fixed_frames].max() < 0.001
    assert displacements.max() > 0.03


def test_deliberate_slide_is_preserved(tmp_path):
    poses = load_walk_poses(tmp_path, speed=20, slide=9)
    lock_feet(poses, find_contacts(poses))
    assert metrics.compute_foot_skate(metrics.JointTrack.from_poses(poses)) > 150
