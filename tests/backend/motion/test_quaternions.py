"""Seeded property tests of the NumPy rotations against SciPy."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from mambo.backend.motion import quaternions as quat
from support.motions import EULER_ORDERS

COUNT = 200


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def sample_quaternions(rng):
    """Return random rotations, followed by the identity, half turns and near-identities."""
    edge_cases = np.vstack([np.eye(4), -np.eye(4), [1, 1e-9, 0, 0], [1e-9, 1, 1, 0]])
    return quat.normalize(np.vstack([rng.normal(size=(COUNT - len(edge_cases), 4)), edge_cases]))


def to_scipy(q):
    return Rotation.from_quat(q, scalar_first=True)


def assert_same_rotations(q, expected):
    assert np.linalg.norm(q, axis=-1) == pytest.approx(1)
    assert (to_scipy(q).inv() * expected).magnitude().max() < 1e-7


def test_multiply_invert_and_change_basis(rng):
    a, b = sample_quaternions(rng), rng.permutation(sample_quaternions(rng))
    assert_same_rotations(quat.multiply(a, b), to_scipy(a) * to_scipy(b))
    assert_same_rotations(quat.invert(a), to_scipy(a).inv())
    assert_same_rotations(quat.change_basis(a, b), to_scipy(a).inv() * to_scipy(b) * to_scipy(a))


def test_rotate_broadcasts(rng):
    q, vectors = sample_quaternions(rng), rng.normal(size=(COUNT, 3))
    assert quat.rotate(q, vectors) == pytest.approx(to_scipy(q).apply(vectors))
    assert quat.rotate(q[0], vectors) == pytest.approx(to_scipy(q[0]).apply(vectors))
    assert quat.rotate(q, vectors[0]) == pytest.approx(to_scipy(q).apply(vectors[0]))


def test_matrix_conversions(rng):
    q = sample_quaternions(rng)
    assert quat.to_matrix(q) == pytest.approx(to_scipy(q).as_matrix())
    assert_same_rotations(quat.from_matrix(to_scipy(q).as_matrix()), to_scipy(q))


def test_rotation_vector_conversions(rng):
    vectors = 3 * rng.normal(size=(COUNT, 3))
    expected = Rotation.from_rotvec(vectors)
    assert_same_rotations(quat.from_rotation_vector(vectors), expected)
    angles = np.linalg.norm(vectors, axis=1)
    assert_same_rotations(quat.from_axis_angle(vectors / angles[:, None], angles), expected)
    q = sample_quaternions(rng)
    rotation_vectors = quat.to_rotation_vector(q)
    assert_same_rotations(q, Rotation.from_rotvec(rotation_vectors))
    assert np.linalg.norm(rotation_vectors, axis=1) == pytest.approx(to_scipy(q).magnitude())


@pytest.mark.parametrize("order", EULER_ORDERS)
def test_euler_conversions_including_gimbal_lock(rng, order):
    angles = rng.uniform(-np.pi, np.pi, size=(COUNT, 3))
    angles[:20, 1] = rng.choice([-np.pi / 2, np.pi / 2], 20)
    expected = Rotation.from_euler(order, angles)
    assert_same_rotations(quat.from_euler(angles, order), expected)
    q = expected.as_quat(scalar_first=True)
    assert_same_rotations(q, Rotation.from_euler(order, quat.to_euler(q, order)))


@pytest.mark.parametrize("order", EULER_ORDERS)
def test_euler_angles_are_continuous_over_several_turns(rng, order):
    angles = np.linspace(0, 1, COUNT)[:, None] * rng.uniform(5, 15, size=3)
    q = Rotation.from_euler(order, angles).as_quat(scalar_first=True)
    assert quat.to_euler(q, order) == pytest.approx(angles, abs=1e-7)


def test_slerp(rng):
    fractions = np.linspace(0, 1, 9)
    for pair in quat.normalize(rng.normal(size=(20, 2, 4))):
        assert_same_rotations(
            quat.slerp(*pair, fractions), Slerp([0, 1], to_scipy(pair))(fractions)
        )


def test_mean_ignores_signs(rng):
    q = quat.normalize(rng.normal(size=4) + 0.2 * rng.normal(size=(COUNT, 4)))
    assert_same_rotations(
        quat.compute_mean(q * rng.choice([-1, 1], (COUNT, 1))), to_scipy(q).mean()
    )


def test_shortest_arc_and_axes(rng):
    for first, second in rng.normal(size=(20, 2, 3)):
        expected, _ = Rotation.align_vectors([second], [first])
        assert_same_rotations(quat.find_shortest_arc(first, second), expected)
        expected, _ = Rotation.align_vectors([first, second], [quat.X, quat.Y], [np.inf, 1])
        assert_same_rotations(quat.from_axes(first, second), expected)


def test_shortest_arc_between_opposite_directions(rng):
    vectors = np.vstack([np.eye(3), rng.normal(size=(20, 3))])
    assert to_scipy(quat.find_shortest_arc(vectors, -vectors)).apply(vectors) == pytest.approx(
        -vectors
    )


def test_twist_angle_ignores_swing(rng):
    twists = rng.uniform(-3, 3, COUNT)
    swing = Rotation.from_rotvec(rng.uniform(-2, 2, (COUNT, 3)) * [1, 0, 1])
    q = (swing * Rotation.from_rotvec(twists[:, None] * quat.Y)).as_quat(scalar_first=True)
    assert quat.compute_twist_angle(q, quat.Y) == pytest.approx(twists)


def test_make_continuous_changes_only_signs(rng):
    q = sample_quaternions(rng)
    continuous = quat.make_continuous(q)
    assert_same_rotations(continuous, to_scipy(q))
    assert (continuous[1:] * continuous[:-1]).sum(1).min() >= 0
