"""Layers the upper body of one track on another."""

import numpy as np

from ...arrays import Array
from ...diffusion import smooth_root as channels
from ...diffusion.smooth_root import SmoothRootEncoding
from ...motion.humanoid import ARM, SIDES
from ..tracks import FEATURES

SPINE_ROLES = ("spine", "middle_spine", "chest")
HEAD_ROLES = ("neck", "head")


class LayerBlender:
    """Replaces part of the upper body of one track with that of another."""

    def __init__(self, encoding: SmoothRootEncoding) -> None:
        self._body = encoding.body
        self._roles = encoding.roles

    def blend(self, base: Array, donor: Array, weight: Array, layer: str, side: str) -> Array:
        """`layer` is "head", "arm" (of `side`, with the head), "arms" or "torso"."""
        sides = {"head": (), "arm": (side,)}.get(layer, SIDES)
        roles = [*HEAD_ROLES, *(f"{arm_side}_{part}" for arm_side in sides for part in ARM)]
        parent = "chest"
        if layer == "torso":
            roles, parent = [*SPINE_ROLES, *roles], "hips"
        indices = [self._roles.index(role) for role in roles]
        result = base.copy()
        axes, donor_axes = self._get_axes(result), self._get_axes(donor)
        parent_index = self._roles.index(parent)
        # Half of the parents' difference: a gesture keeps its aim while it rides on the body.
        base_frame = _complete_frame(axes[:, parent_index] + donor_axes[:, parent_index])
        change = _complete_frame(donor_axes[:, parent_index]).swapaxes(1, 2) @ base_frame
        moved = donor_axes[:, indices] @ change[:, None]
        axes[:, indices] += weight[:, None, None, None] * (moved - axes[:, indices])
        axes /= np.linalg.norm(axes, axis=-1, keepdims=True)
        result[:, channels.AXES.start : FEATURES.stop] = axes.reshape(len(result), -1)
        for arm_side in sides:
            curls = channels.CURLS.start + 5 * SIDES.index(arm_side) + np.arange(5)
            result[:, curls] += weight[:, None] * (donor[:, curls] - result[:, curls])
        result[:, channels.WRISTS] = self._compute_wrists(result, axes)
        return result

    def _get_axes(self, track: Array) -> Array:
        return track[:, channels.AXES.start : FEATURES.stop].reshape(len(track), -1, 2, 3).copy()

    def _compute_wrists(self, track: Array, axes: Array) -> Array:
        skeleton = self._body.skeleton
        frames = _complete_frame(axes)
        hips_offset = self._body.get_rest_position("hips") - self._body.get_midpoint("thigh")
        wrists = []
        for side in SIDES:
            chain = skeleton.get_root_path(self._body.joints[f"{side}_hand"])
            offsets = np.vstack([hips_offset, skeleton.offsets[chain[1:]]])
            carriers = frames[:, [chain[0], *chain[:-1]]]
            wrists.append(track[:, channels.PELVIS] + np.einsum("ja,fjab->fb", offsets, carriers))
        return np.hstack(wrists)


def _complete_frame(axes: Array) -> Array:
    """(..., 3, 3) with the X, Y and Z axes as rows, from (..., 2, 3)."""
    x = axes[..., 0, :] / np.linalg.norm(axes[..., 0, :], axis=-1, keepdims=True)
    z = np.cross(x, axes[..., 1, :])
    z /= np.linalg.norm(z, axis=-1, keepdims=True)
    return np.stack([x, np.cross(z, x), z], axis=-2)
