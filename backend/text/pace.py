"""Checks that a path and key poses leave the time that the prompt's gait needs."""

import logging
import math
from itertools import pairwise

from ..constraints.motion_constraints import MotionConstraints
from ..motion import filters
from .actions import ActionInfo
from .moves import FAMILY_SPEEDS, get_speed_range, is_gait
from .planner import Segment

logger = logging.getLogger(__name__)

KEY_POSE_SLACK_METRES = 0.6  # that a lunge or a fall covers without steps


def find_top_speed(segments: list[Segment], actions: tuple[ActionInfo, ...]) -> float:
    """In m/s. Without a gait among `segments`, that of the fastest run."""
    gaits = [segment for segment in segments if is_gait(actions[segment.action])]
    speeds = [max(get_speed_range(actions[s.action])[1], s.speed or 0) for s in gaits]
    return max(speeds, default=FAMILY_SPEEDS["run"][1])


def warn_about_key_poses(constraints: MotionConstraints, speed: float, fps: float) -> None:
    if not (constraints.poses and constraints.anchored):
        return
    positions = filters.to_floor(constraints.poses.pelvis) / constraints.poses.body.size
    for (first, start), (last, end) in pairwise(
        zip(constraints.pose_frames, positions, strict=True)
    ):
        frame_count = math.ceil((abs(end - start) - KEY_POSE_SLACK_METRES) / speed * fps)
        if frame_count > last - first:
            logger.warning(
                "The pose at frame %d is %.1f m from the one before, so the feet slide. "
                "Move it to frame %d or later.",
                last + constraints.scene_frame,
                abs(end - start) * constraints.proportions.scene_metres,
                first + frame_count + constraints.scene_frame,
            )
            return
