"""Vertical rays against the ground's triangles."""

import numpy as np
import pytest

from mambo.backend.constraints.ground import Ground, select_upward_faces
from support.shapes import create_box


@pytest.mark.parametrize("seed", range(5))
def test_heights_are_those_of_the_highest_box_under_each_ceiling(seed):
    rng = np.random.default_rng(seed)
    lower = rng.uniform(-5, 5, (60, 3))
    upper = lower + np.exp(rng.uniform(-3, 2, (60, 3)))
    faces = [select_upward_faces(create_box(*box)) for box in zip(lower, upper, strict=True)]
    points, ceilings = rng.uniform(-6, 6, (500, 2)), rng.uniform(-5, 8, 500)
    is_over = ((points[:, None] > lower[:, ::2]) & (points[:, None] < upper[:, ::2])).all(-1)
    expected = np.where(is_over & (upper[:, 1] < ceilings[:, None]), upper[:, 1], -9).max(1)
    ground = Ground(triangles=np.vstack(faces), floor_height=-9)
    assert ground.sample(points @ [1j, 1], ceilings).heights == pytest.approx(expected)


def test_flipped_normals_give_the_same_surface():
    box = create_box((0, 0, 0), (1, 1, 1))
    sheet = box[box[..., 1].min(1) == 1]
    for triangles in (box, box[:, ::-1], sheet, sheet[:, ::-1]):
        assert select_upward_faces(triangles)[..., 1].tolist() == [[1, 1, 1]] * 2


def test_trace_climbs_steps_passes_under_a_roof_and_reports_the_drop():
    boxes = [((-1, 0, 1 + 0.3 * i), (1, 0.2 * (i + 1), 3)) for i in range(3)]
    boxes.append(((-1, 2.5, -1), (1, 2.6, 5)))
    ground = Ground(triangles=np.vstack([select_upward_faces(create_box(*box)) for box in boxes]))
    heights, is_blocked = ground.trace(np.array([0, 1.1, 1.4, 1.7, 2.9, 3.1]) + 0j, 0)
    assert heights == pytest.approx([0, 0.2, 0.4, 0.6, 0.6, 0])
    assert is_blocked.tolist() == [False] * 5 + [True]
