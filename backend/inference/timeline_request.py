"""The input of a timeline. It imports no torch, so that Blender can build it."""

from dataclasses import dataclass, field
from typing import Any

from ..constraints.motion_constraints import MotionConstraints
from ..pipeline.request import GenerationRequest


@dataclass(frozen=True, eq=False, kw_only=True)
class TimelineBlock:
    request: GenerationRequest[Any]  # its constraints hold the block's range, from `origin_frame`
    origin_frame: int  # the scene frame at which its audio or prompt starts

    @property
    def frame_range(self) -> tuple[int, int]:
        """The first and the last scene frame."""
        constraints = self.request.constraints
        return (
            self.origin_frame + constraints.first_frame,
            self.origin_frame + constraints.final_frame,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class TimelineRequest:
    """Blocks do not overlap, except that speech may lie over any other block."""

    blocks: tuple[TimelineBlock, ...]
    fps: float
    # The scene's pins, ground, path and key poses, in scene frames.
    constraints: MotionConstraints = field(default_factory=MotionConstraints)
    text_model: str = ""  # makes the joins and the idles; empty is the shipped model
    character: str = ""  # its name, in a cast
    scene_range: tuple[int, ...] = ()  # a cast's first and last frame, up to which it idles
    partner_position: tuple[float, ...] = ()  # z and x, of whom it turns to in a conversation
