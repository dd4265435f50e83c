"""Turns a plan's distances, speeds, angles and footsteps into known features."""

import math

import numpy as np

from ..arrays import Array
from ..diffusion import smooth_root as channels
from ..motion import filters
from ..pipeline.constraint_mask import ConstraintMask
from .actions import ActionInfo
from .planner import MAX_SPEED, Segment

MIN_CLIMB = 0.1  # metres; an action that changes the ground's height by less is on flat ground
RAMP_SECONDS = 0.45  # from rest to full speed
WEAVE_SECONDS = 3.2  # from one side to the other and back
SWING_PHASES = (0.12, 0.88)  # the part of a footstep in which its foot is off the ground


def add_root_targets(
    mask: ConstraintMask, segments: list[Segment], actions: tuple[ActionInfo, ...]
) -> None:
    """The user's constraints in `mask` take precedence."""
    fps = mask.frame_rate
    constraints = mask.targets.constraints
    is_free = not (constraints.has_position or len(constraints.target))
    for index, segment in enumerate(segments):
        action = actions[segment.action]
        frames = np.arange(segment.start, segment.end)
        count = len(frames)
        if abs(action.climb) < MIN_CLIMB:
            mask.suggest_group("ground", frames, np.zeros((count, 1)))
        if segment.footsteps and (is_free or mask.has_root):
            mask.suggest_group("feet", frames, _compute_contacts(count, segment))
        if not is_free:
            continue
        if segment.angle:
            profile = np.sin(np.pi * (np.arange(count) + 0.5) / count) ** 2
            angle = segment.angle if segment.is_left else -segment.angle
            mask.suggest_group("turn", frames, (angle * profile / profile.sum())[:, None])
        elif (action.timing == "gait" and action.side != "turn") or action.role == "idle":
            rates = action.weave / fps * np.cos(math.tau * np.arange(count) / fps / WEAVE_SECONDS)
            mask.suggest_group("turn", frames, rates[:, None])
        if action.speed > 0 and (segment.distance or action.timing == "gait"):
            ramps = [
                not 0 <= other < len(segments) or actions[segments[other].action].timing == "gait"
                for other in (index - 1, index + 1)
            ]
            speeds = _compute_speeds(segment, action, fps, *ramps)
            forward, leftward = np.array(action.velocity) / action.speed
            direction = [forward, -leftward if segment.is_left else leftward]
            mask.suggest_group("travel", frames, speeds[:, None] * direction / fps)


def _compute_speeds(
    segment: Segment, action: ActionInfo, fps: float, starts_moving: bool, ends_moving: bool
) -> Array:
    count = segment.end - segment.start
    times = (np.arange(count) + 0.5) / fps
    if action.is_phased:
        profile = np.sin(np.pi * times * fps / count) ** 2
    else:
        profile = np.ones(count)
        if not starts_moving:
            profile *= filters.smoothstep(times, -RAMP_SECONDS / 2, RAMP_SECONDS)
        if not ends_moving:
            profile *= filters.smoothstep(times[::-1], -RAMP_SECONDS / 2, RAMP_SECONDS)
    if segment.distance:
        return np.minimum(profile * segment.distance * fps / profile.sum(), MAX_SPEED)
    return profile * (segment.speed or action.speed)


def _compute_contacts(frame_count: int, segment: Segment) -> Array:
    """(frames, left and right): 1 where a foot is planted."""
    assert segment.footsteps
    indices, phases = np.divmod((np.arange(frame_count) + 0.5) * segment.footsteps / frame_count, 1)
    is_swinging = (SWING_PHASES[0] < phases) & (phases < SWING_PHASES[1])
    is_left_step = (indices % 2 == 0) == segment.is_left
    contacts = np.ones((frame_count, channels.CONTACTS.stop - channels.CONTACTS.start))
    contacts[is_swinging & is_left_step, 0] = contacts[is_swinging & ~is_left_step, 1] = 0
    return contacts
