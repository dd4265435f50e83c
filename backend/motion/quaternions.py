"""Rotations as unit quaternions: arrays (..., 4) in w, x, y, z order.

Vectors are (..., 3), angles are in radians, and leading dimensions broadcast. This module exists
because Blender has no SciPy.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])
X, Y, Z = np.eye(3)


def dot(a: Array, b: Array) -> Array:
    """Return the dot product over the last axis."""
    return np.einsum("...i,...i->...", a, b)


def norm(vectors: Array) -> Array:
    """Return the Euclidean length over the last axis."""
    return np.sqrt(dot(vectors, vectors))


def normalize(vectors: Array) -> Array:
    """Scale to unit length over the last axis. A zero vector stays zero."""
    return vectors / np.maximum(norm(vectors), 1e-12)[..., None]


def multiply(a: Array, b: Array) -> Array:
    """Return the Hamilton product: rotation `b` followed by rotation `a`."""
    aw, ax, ay, az = np.moveaxis(a, -1, 0)
    bw, bx, by, bz = np.moveaxis(b, -1, 0)
    return np.stack(
        [
            aw * bw - ax * bx - ay * by - az * bz,
            aw * bx + ax * bw + ay * bz - az * by,
            aw * by - ax * bz + ay * bw + az * bx,
            aw * bz + ax * by - ay * bx + az * bw,
        ],
        axis=-1,
    )


def invert(q: Array) -> Array:
    """Return the inverse rotation (the conjugate)."""
    return q * np.array([1, -1, -1, -1], dtype=q.dtype)


def rotate(q: Array, vectors: Array) -> Array:
    """Rotate `vectors` by `q`."""
    w, x, y, z = np.moveaxis(q, -1, 0)
    vx, vy, vz = np.moveaxis(vectors, -1, 0)
    # v + w t + q.xyz x t, where t = 2 q.xyz x v.
    tx, ty, tz = 2 * (y * vz - z * vy), 2 * (z * vx - x * vz), 2 * (x * vy - y * vx)
    return np.stack(
        [
            vx + w * tx + y * tz - z * ty,
            vy + w * ty + z * tx - x * tz,
            vz + w * tz + x * ty - y * tx,
        ],
        axis=-1,
    )


def change_basis(basis: Array, q: Array) -> Array:
    """Express `q` in the coordinate frame whose orientation is `basis`: basis⁻¹ q basis."""
    return multiply(invert(basis), multiply(q, basis))


def from_axis_angle(axis: Array, radians: ArrayLike) -> Array:
    """Return the rotation by `radians` about the unit vector `axis`."""
    half_angle = np.asarray(radians)[..., None] / 2
    vector_part = np.sin(half_angle) * axis
    scalar_part = np.broadcast_to(np.cos(half_angle), (*vector_part.shape[:-1], 1))
    return np.concatenate([scalar_part, vector_part], axis=-1)


def from_rotation_vector(vectors: Array) -> Array:
    """Convert rotation vectors (axis times angle) to quaternions."""
    return from_axis_angle(normalize(vectors), norm(vectors))


def to_rotation_vector(q: Array) -> Array:
    """Convert to rotation vectors (axis times angle), with angles in [0, pi]."""
    q = np.where(q[..., :1] < 0, -q, q)
    return normalize(q[..., 1:]) * 2 * np.arctan2(norm(q[..., 1:]), q[..., 0])[..., None]


def slerp(a: Array, b: Array, fraction: ArrayLike) -> Array:
    """Interpolate along the shortest arc, from `a` at `fraction` 0 to `b` at 1."""
    difference = to_rotation_vector(multiply(invert(a), b))
    return multiply(a, from_rotation_vector(difference * np.asarray(fraction)[..., None]))


def compute_mean(q: Array) -> Array:
    """Return the mean rotation over axis 0 (the chordal mean, which ignores the signs of `q`)."""
    _, eigenvectors = np.linalg.eigh(np.einsum("n...i,n...j->...ij", q, q))
    return eigenvectors[..., -1]


def find_shortest_arc(source: Array, target: Array) -> Array:
    """Return the smallest rotation that takes direction `source` to direction `target`."""
    source, target = np.broadcast_arrays(normalize(source), normalize(target))
    w = 1 + dot(source, target)[..., None]
    axis = np.cross(source, target)
    is_opposite = w < 1e-9
    if is_opposite.any():
        perpendicular = np.cross(source, np.eye(3)[np.abs(source).argmin(-1)])
        axis = np.where(is_opposite, perpendicular, axis)
    return normalize(np.concatenate([w, axis], axis=-1))


def compute_twist_angle(q: Array, axis: Array) -> Array:
    """Return the twist of `q` about the unit vector `axis` (swing-twist), in [-pi, pi)."""
    return _wrap_angle(2 * np.arctan2(dot(q[..., 1:], axis), q[..., 0]))


def to_matrix(q: Array) -> Array:
    """Convert to rotation matrices (..., 3, 3), which multiply column vectors."""
    return np.stack([rotate(q, axis.astype(q.dtype)) for axis in (X, Y, Z)], axis=-1)


def from_matrix(matrix: Array) -> Array:
    """Convert rotation matrices (..., 3, 3) to quaternions."""
    (m00, m01, m02), (m10, m11, m12), (m20, m21, m22) = np.moveaxis(matrix, (-2, -1), (0, 1))
    # Row i equals 4 q[i] q. The row with the largest diagonal element is the best conditioned.
    rows = np.array(
        [
            [1 + m00 + m11 + m22, m21 - m12, m02 - m20, m10 - m01],
            [m21 - m12, 1 + m00 - m11 - m22, m01 + m10, m02 + m20],
            [m02 - m20, m01 + m10, 1 - m00 + m11 - m22, m12 + m21],
            [m10 - m01, m02 + m20, m12 + m21, 1 - m00 - m11 + m22],
        ]
    )
    best_index = np.einsum("ii...->i...", rows).argmax(0)
    best_row = np.take_along_axis(rows, best_index[None, None], 0)[0]
    return normalize(np.moveaxis(best_row, 0, -1))


def from_scaled_matrix(matrix: Array) -> Array:
    """Return the rotations of matrices (..., 3, 3) whose columns may have any length."""
    return from_matrix(normalize(matrix.swapaxes(-1, -2)).swapaxes(-1, -2))


def from_axes(x: Array, y: Array) -> Array:
    """Return the rotation that takes X to direction `x`, and Y as near as possible to `y`."""
    x = normalize(x)
    z = normalize(np.cross(x, y))
    return from_matrix(np.stack([x, np.cross(z, x), z], axis=-1))


def from_euler(radians: Array, order: str) -> Array:
    """Convert intrinsic Euler angles (..., len(order)). `order` is as in BVH, such as "ZXY"."""
    q = np.broadcast_to(IDENTITY, (*radians.shape[:-1], 4))
    for index, letter in enumerate(order):
        q = multiply(q, from_axis_angle(np.eye(3)["XYZ".index(letter)], radians[..., index]))
    return q


def to_euler(q: Array, order: str) -> Array:
    """Convert (frames, ..., 4) to intrinsic Euler angles (frames, ..., 3), continuous in time."""
    first_axis, second_axis, third_axis = ("XYZ".index(letter) for letter in order)
    parity = 1 if (second_axis - first_axis) % 3 == 1 else -1
    w, a, b = q[..., 0], q[..., 1 + first_axis], q[..., 1 + second_axis]
    c = parity * q[..., 1 + third_axis]
    half_sum, half_difference = np.arctan2(a + c, w + b), np.arctan2(a - c, w - b)
    first_angle = half_sum + half_difference
    second_angle = 2 * np.arctan2(np.hypot(w + b, a + c), np.hypot(w - b, a - c)) - np.pi / 2
    third_angle = parity * (half_sum - half_difference)
    angles = np.stack([first_angle, second_angle, third_angle], axis=-1)
    # Every rotation has a second Euler solution. Switch solutions where that is the smaller step.
    alternative = angles * [1, -1, 1] + np.pi
    similarity = np.cos(angles[1:] - angles[:-1]).sum(-1)
    alternative_similarity = np.cos(alternative[1:] - angles[:-1]).sum(-1)
    use_alternative = np.cumsum(alternative_similarity > similarity, axis=0) % 2 == 1
    angles[1:] = np.where(use_alternative[..., None], alternative[1:], angles[1:])
    return np.unwrap(_wrap_angle(angles), axis=0)


def make_continuous(q: Array) -> Array:
    """Choose the signs of (frames, ..., 4) so that consecutive frames are in one hemisphere."""
    similarity = np.concatenate([q[:1, ..., 0], dot(q[1:], q[:-1])])
    is_negated = np.cumsum(similarity < 0, axis=0) % 2 == 1
    return np.where(is_negated[..., None], -q, q)


def _wrap_angle(radians: Array) -> Array:
    return (radians + np.pi) % (2 * np.pi) - np.pi
