"""Routes among obstacles, and steps that fit the ground."""

import numpy as np
import pytest

from mambo.backend.constraints.landmarks import sample_surface_points
from mambo.backend.constraints.motion_constraints import MotionConstraints
from mambo.backend.constraints.pins import Pin
from mambo.backend.staging.routes import Route, RoutePlanner, resample_polyline
from support.shapes import create_box


@pytest.mark.parametrize("seed", range(8))
def test_route_keeps_clear_of_random_boxes_without_a_long_detour(seed):
    rng = np.random.default_rng(seed)
    lower = rng.uniform([-1.5, 0, 1], [0.7, 0, 4], (4, 3))
    upper = lower + rng.uniform([0.1, 0.3, 0.1], [1.2, 2.5, 1], (4, 3))
    triangles = np.vstack([create_box(*box) for box in zip(lower, upper, strict=True)])
    pin = Pin(role="position", frames=np.array([100]), positions=np.array([[0, 0, 6.0]]))
    constraints = MotionConstraints(pins=(pin,), obstacles=sample_surface_points(triangles))
    route = RoutePlanner(constraints).find_route(0j, 6 + 0j, 0, 0)
    points = np.column_stack([route.points.imag, route.points.real])[:, None]
    gaps = np.maximum(lower[:, ::2] - points, points - upper[:, ::2]).clip(0)
    assert np.linalg.norm(gaps, axis=-1).min() > 0.15
    assert route.points[[0, -1]] == pytest.approx([0, 6])
    assert route.length < 8.5


def test_stairs_take_one_step_for_each_tread():
    points = resample_polyline(np.array([0, 6 + 0j]))
    heights = 0.17 * np.clip(np.floor((points.real - 1) / 0.3), 0, 10)
    steps = Route(points, heights).count_steps(0.7)
    assert np.diff(np.interp([1.3, 4.0], points.real, steps)) == pytest.approx(9, abs=0.2)
    assert np.diff(np.interp([4.6, 6.0], points.real, steps)) == pytest.approx(2, abs=0.1)
