"""Models what a constrained bone follows, so that all frames are solved without Blender.

A bone's rotation from its neutral pose is modelled as A (B⁻¹ C)^w, where A, B and C are those of
other bones. That is exact for a parent, a space switch, a blend of two spaces, and a partial copy
of a control's local rotation. Its head is fixed to one bone.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..motion import quaternions as quat
from .probing import PROBE_RADIANS, ProbedMode

RIGID_TOLERANCE = 0.02 * PROBE_RADIANS  # of the residual's norm over all probes
MAX_BLEND_RESIDUAL = (
    0.3  # as a fraction of the rigid model's; beyond it, the blend is a coincidence
)
TIE_PENALTY = 1e-4  # for each position in the list of sources


class Blend(NamedTuple):
    """A (B⁻¹ C)^w. The indices are of bones or of joints, and -1 is the fixed armature."""

    base: int
    start: int = -1
    end: int = -1
    weight: float = 0.0

    def compute_rotation(self, get_rotation: Callable[[int], Array]) -> Array:
        if not self.weight:
            return get_rotation(self.base)
        difference = quat.multiply(quat.invert(get_rotation(self.start)), get_rotation(self.end))
        part = quat.from_rotation_vector(self.weight * quat.to_rotation_vector(difference))
        return quat.multiply(get_rotation(self.base), part)


class Space(NamedTuple):
    """What a bone follows while its own channels are at rest."""

    rotation: Blend
    carrier: int  # the bone to which its head is fixed, or -1
    neutral_rotations: Array  # (bones, 4) from rest, with every control at rest
    neutral_heads: Array  # (bones, 3)


def fit_space(
    mode: ProbedMode,
    bone: int,
    sources: list[int],
    probed: list[int],
    *,
    is_approximate: bool = False,
) -> Space:
    """Explain how `bone` responds to the `probed` controls by `sources`, the preferred first."""
    responses = [item[control] for item in (mode.turns, mode.shifts) for control in probed]
    selection = np.array([*sources, bone])
    indices, is_other = [*sources, -1], np.tile(np.array(probed) != bone, 2)[:, None]
    rotations, displacements = (
        np.array([values[selection] for values in field]).swapaxes(0, 1)
        for field in zip(*responses, strict=True)
    )
    target_rotations, target_displacements = rotations[-1] * is_other, displacements[-1] * is_other
    rotations[-1] = displacements[-1] = 0  # the last row now stands for the armature

    offsets = (mode.heads[bone] - mode.heads[indices])[:, None]
    carried = displacements + quat.rotate(quat.from_rotation_vector(rotations), offsets) - offsets
    errors = np.linalg.norm(carried - target_displacements, axis=(1, 2))
    errors = errors / quat.norm(mode.shift_vector) + TIE_PENALTY * np.arange(len(indices))
    base, start, end, weight = _fit_blend(
        rotations.reshape(len(indices), -1),
        target_rotations.ravel(),
        1 if is_approximate else MAX_BLEND_RESIDUAL,
    )
    blend = (
        Blend(indices[base], indices[start], indices[end], weight)
        if weight
        else Blend(indices[base])
    )

    return Space(blend, indices[errors.argmin()], mode.neutral_rotations, mode.heads)


def _fit_blend(sources: Array, target: Array, max_residual: float) -> Blend:
    """Return the rows of `sources` for which A + w (C - B) is nearest to `target`."""
    penalties = TIE_PENALTY * np.arange(len(sources))
    residuals = target - sources
    rigid_errors = quat.norm(residuals)
    rigid = int((rigid_errors + penalties).argmin())
    if rigid_errors[rigid] < RIGID_TOLERANCE:
        return Blend(rigid)
    products, gram = residuals @ sources.T, sources @ sources.T
    numerators = products[:, None, :] - products[:, :, None]  # by A, B and C
    denominators = np.diag(gram)[:, None] + np.diag(gram) - 2 * gram + RIGID_TOLERANCE**3
    weights = (numerators / denominators).clip(0, 1)
    squares = rigid_errors[:, None, None] ** 2 - weights * (2 * numerators - weights * denominators)
    errors = np.sqrt(squares.clip(0))
    costs = errors + penalties[:, None, None] + penalties[:, None] + penalties
    best = np.unravel_index(costs.argmin(), costs.shape)
    if errors[best] > max_residual * rigid_errors[rigid]:
        return Blend(rigid)
    return Blend(int(best[0]), int(best[1]), int(best[2]), float(weights[best]))
