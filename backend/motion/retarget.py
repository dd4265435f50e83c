"""Retargets motion from one humanoid to another through their common T-pose."""

import numpy as np

from ..arrays import Array
from . import quaternions as quat
from .humanoid import Humanoid
from .poses import Poses

EPSILON = 1e-6


def retarget(source: Poses, body: Humanoid) -> Poses:
    """Return the motion of `source` on `body`.

    Limbs keep their world directions, the bend of the spine and neck is distributed over the
    target's joints, and the pelvis trajectory is scaled by the ratio of leg lengths.
    """
    source_body = source.body
    rotations = {
        joint: quat.multiply(source.get_t_pose_rotation(role), body.t_pose[role])
        for role, joint in body.joints.items()
        if role in source_body.joints
    }
    rest_alignment = quat.multiply(source_body.facing, quat.invert(body.facing))
    base_rotation = source.get_rotation("hips")
    for first_role, last_role in (("spine", "chest"), ("neck", "head")):
        source_chain = source_body.get_chain(first_role, last_role)
        source_rotations = [base_rotation, *(source.rotations[joint] for joint in source_chain)]
        source_fractions = [0.0, *_compute_chain_fractions(source_body, source_chain)]
        chain = body.get_chain(first_role, last_role)
        for joint, fraction in zip(chain, _compute_chain_fractions(body, chain), strict=True):
            rotation = _interpolate_chain(source_rotations, source_fractions, fraction)
            rotations[joint] = quat.multiply(rotation, rest_alignment)
        base_rotation = source_rotations[-1]
    scale = body.size / source_body.size
    pelvis = source.pelvis * scale
    pelvis[:, 1] += body.ankle_height - source_body.ankle_height * scale
    return Poses(body, source.fps, rotations, pelvis)


def _compute_chain_fractions(body: Humanoid, chain: list[int]) -> list[float]:
    """Return the fraction of the chain's length at the end of each bone. The last is 1."""
    lengths = quat.norm(np.diff(body.skeleton.rest_positions[chain], axis=0)) + EPSILON
    last_length = lengths.mean() if len(lengths) else 1.0
    lengths = np.append(lengths, last_length)
    return (np.cumsum(lengths) / lengths.sum()).tolist()[: len(chain)]


def _interpolate_chain(rotations: list[Array], fractions: list[float], fraction: float) -> Array:
    """Interpolate `rotations`, which lie at `fractions` along a chain, at `fraction`."""
    position = float(np.interp(fraction, fractions, range(len(fractions))))
    index = int(position + EPSILON)
    if position - index < EPSILON:
        return rotations[index]
    return quat.slerp(rotations[index], rotations[index + 1], position - index)
