"""The input of one clip of a set. It imports no torch, so that Blender can build it."""

from dataclasses import dataclass

from ..motion.poses import Poses
from .clip_specs import ClipSpec


@dataclass(frozen=True, eq=False, kw_only=True)
class ClipRequest:
    spec: ClipSpec
    fps: float
    model: str = ""  # a text model; empty is the shipped one
    body_scale: float = 1.0  # the character's size, by which its `speed` is divided
    idle: Poses | None = None  # the idle clip, or None if this is it
