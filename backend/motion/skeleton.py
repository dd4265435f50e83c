"""A joint hierarchy, and parent-relative motion on it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from . import filters
from . import quaternions as quat

FRAME_TOLERANCE = 1e-3  # frames; sample times this close to the originals need no interpolation


@dataclass(frozen=True, eq=False)
class Skeleton:
    """A hierarchy with parents before children. As in BVH, rest rotations are the identity."""

    names: tuple[str, ...]
    parents: tuple[int, ...]  # -1 for a root
    offsets: Array  # (joints, 3), from the parent
    tips: Array  # (joints, 3), from the joint to the end of its bone; zero where unknown

    @cached_property
    def rest_positions(self) -> Array:
        """The world positions (joints, 3) in the rest pose."""
        positions = self.offsets.copy()
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                positions[joint] += positions[parent]
        return positions

    @cached_property
    def children(self) -> list[list[int]]:
        """The child indices of each joint."""
        children: list[list[int]] = [[] for _ in self.names]
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                children[parent].append(joint)
        return children

    def get_root_path(self, joint: int) -> list[int]:
        """Return the joints from the root down to `joint`, inclusive."""
        path = []
        while joint >= 0:
            path.append(joint)
            joint = self.parents[joint]
        return path[::-1]

    def find_common_ancestor(self, first: int, second: int) -> int:
        """Return the lowest common ancestor of two joints, or -1."""
        return max(set(self.get_root_path(first)) & set(self.get_root_path(second)), default=-1)

    def bake_pose(self, world_rotations: Array) -> "Skeleton":
        """Return a skeleton whose rest pose is this one posed by `world_rotations` (joints, 4)."""
        parent_rotations = np.vstack([world_rotations, quat.IDENTITY])[list(self.parents)]
        offsets = quat.rotate(parent_rotations, self.offsets)
        return replace(self, offsets=offsets, tips=quat.rotate(world_rotations, self.tips))


@dataclass(frozen=True, eq=False)
class Motion:
    """Local joint transforms over time, as a BVH file stores them."""

    skeleton: Skeleton
    fps: float
    rotations: Array  # (frames, joints, 4), relative to the parent
    translations: dict[int, Array]  # (frames, 3) by joint; replaces that joint's offset

    def __len__(self) -> int:
        return len(self.rotations)

    @cached_property
    def world_transforms(self) -> tuple[Array, Array]:
        """The world rotations (frames, joints, 4) and positions (frames, joints, 3)."""
        rotations: list[Array] = []
        positions: list[Array] = []
        for joint, parent in enumerate(self.skeleton.parents):
            rotation = self.rotations[:, joint]
            position = self.translations.get(joint, self.skeleton.offsets[joint])
            if parent >= 0:
                rotation = quat.multiply(rotations[parent], rotation)
                position = positions[parent] + quat.rotate(rotations[parent], position)
            rotations.append(rotation)
            positions.append(np.broadcast_to(position, (len(self), 3)))
        return np.stack(rotations).swapaxes(0, 1), np.stack(positions).swapaxes(0, 1)

    @cached_property
    def mean_skeleton(self) -> Skeleton:
        """The skeleton with the mean of each joint's translation as its offset."""
        offsets = self.skeleton.offsets.copy()
        for joint, translation in self.translations.items():
            offsets[joint] = translation.mean(0)
        return replace(self.skeleton, offsets=offsets)

    def sample_at(self, seconds: Array, fps: float) -> "Motion":
        """Interpolate the poses at the times `seconds`, as a motion that plays at `fps`."""
        frames = seconds * self.fps
        if len(frames) == len(self) and np.allclose(
            frames, np.arange(len(self)), rtol=0, atol=FRAME_TOLERANCE
        ):
            return replace(self, fps=fps)
        rotations = filters.interpolate_cubic(quat.make_continuous(self.rotations), frames)
        translations = {
            joint: filters.interpolate_cubic(translation, frames)
            for joint, translation in self.translations.items()
        }
        return Motion(self.skeleton, fps, quat.normalize(rotations), translations)

    def resample(self, fps: float) -> "Motion":
        """Return the motion at another frame rate, with the same duration."""
        frame_count = max(1, round(len(self) * fps / self.fps))
        return self.sample_at(np.arange(frame_count) / fps, fps)
