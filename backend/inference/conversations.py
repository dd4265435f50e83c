"""Joins a character's consecutive lines, spoken or heard, into one continuous layer."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from ..motion import filters
from ..motion import quaternions as quat
from ..motion.poses import Poses
from ..pipeline.request import GenerationRequest
from ..postprocess.take import Take
from .timeline_request import TimelineBlock
from .timeline_segments import Segment

MAX_PAUSE_SECONDS = 10.0  # between two lines of one conversation
MAX_BUSY_PAUSE_SECONDS = 1.5  # if another block lies in the pause
PREPARATION_SECONDS, RETRACTION_SECONDS = 0.7, 0.5  # before and after a spoken line
FADE_RADIUS_SECONDS = 0.35

Conversation = list[TimelineBlock]


def group_conversations(
    lines: Sequence[TimelineBlock], others: Sequence[TimelineBlock], fps: float
) -> list[Conversation]:
    conversations: list[Conversation] = []
    end = -np.inf
    for line in sorted(lines, key=lambda line: line.frame_range):
        start = line.frame_range[0]
        is_busy = any(
            other.frame_range[0] < start and other.frame_range[1] > end for other in others
        )
        if start - end > (MAX_BUSY_PAUSE_SECONDS if is_busy else MAX_PAUSE_SECONDS) * fps:
            conversations.append([])
        conversations[-1].append(line)
        end = max(end, line.frame_range[1])
    return conversations


def _find_cut(before: TimelineBlock, after: TimelineBlock, fps: float) -> int:
    """A speaker's hands get the time that they need from the listening beside them."""
    end, start = before.frame_range[1], after.frame_range[0]
    end = min(end, start)
    cut = start - PREPARATION_SECONDS * fps
    if not before.request.options.listening:
        listens_next = after.request.options.listening
        cut = max(cut, end + RETRACTION_SECONDS * fps if listens_next else (end + start) / 2)
    return round(cut)


def _append_faded(poses: Poses, following: Poses, start: int, fade_count: int) -> Poses:
    """`following` starts at the index `start` of `poses`, and fades in over `fade_count` frames."""
    outgoing = poses.select_frames(
        np.arange(start, start + fade_count).clip(max=len(poses.pelvis) - 1)
    )
    incoming = following.select_frames(slice(fade_count))
    weights = filters.smoothstep(np.arange(fade_count), -1, fade_count)
    rotations = {
        joint: quat.slerp(rotation, incoming.rotations[joint], weights)
        for joint, rotation in outgoing.rotations.items()
    }
    pelvis = outgoing.pelvis + weights[:, None] * (incoming.pelvis - outgoing.pelvis)
    return poses.select_frames(slice(start)).concatenate(
        Poses(poses.body, poses.fps, rotations, pelvis),
        following.select_frames(slice(fade_count, None)),
    )


def generate_conversation(
    lines: Conversation, generate: Callable[[GenerationRequest[Any]], Take]
) -> Segment:
    """Each line is generated with silence about it. All share a stance, so they can crossfade."""
    fps, first_frame = lines[0].request.fps, lines[0].frame_range[0]
    radius = max(round(FADE_RADIUS_SECONDS * fps), 1)
    starts = [max(_find_cut(*pair, fps) - radius, first_frame) for pair in pairwise(lines)]
    starts = np.maximum.accumulate([first_frame, *starts]).tolist()
    takes = []
    for line, start, next_start in zip(lines, starts, [*starts[1:], first_frame], strict=True):
        constraints = line.request.constraints
        if len(lines) > 1:
            end = max(line.frame_range[1], max(start, next_start) + 2 * radius)
            constraints = replace(
                constraints,
                first_frame=start - line.origin_frame,
                last_frame=end - line.origin_frame,
                silence_frames=round(2 * MAX_PAUSE_SECONDS * fps),
            )
        takes.append(generate(replace(line.request, constraints=constraints)))
    poses = takes[0].poses
    listening = np.full(len(poses.pelvis), float(lines[0].request.options.listening))
    for line, take, start in zip(lines[1:], takes[1:], starts[1:], strict=True):
        poses = _append_faded(poses, take.poses, start - first_frame, 2 * radius)
        flags = np.full(len(take.poses.pelvis), float(line.request.options.listening))
        listening = np.r_[listening[: start - first_frame], flags]
    frames = slice(max(line.frame_range[1] for line in lines) - first_frame + 1)
    spoken = [
        item.shift(line.origin_frame)
        for line, take in zip(lines, takes, strict=True)
        for item in take.lines
    ]
    return Segment(
        block=lines[0],
        first_frame=first_frame,
        poses=poses.select_frames(frames),
        take=takes[0].add_notes(*(note for take in takes for note in take.notes)),
        lines=tuple(spoken),
        listening=filters.smooth_gaussian(listening, radius / 2)[frames],
    )
