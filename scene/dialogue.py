"""Who hears each line of a timeline, and whom each character looks at."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .cues import Cue

MIN_HEARD_SECONDS = 0.3
REACTION_SECONDS = 0.3  # after a line starts, a listener's eyes are on its speaker
LINGER_SECONDS = 3.0  # after a line, if no other follows


class Look(NamedTuple):
    first_frame: int
    last_frame: int
    partner: str  # an armature's name


def _is_spoken(cue: Cue) -> bool:
    return cue.kind == "say" and not cue.is_listening


def list_heard_lines(blocks: list[Cue], everyone: list[Cue], fps: float) -> list[Cue]:
    """The parts of the others' lines during which a character neither speaks nor dances."""
    busy = [cue for cue in blocks if cue.kind != "do"]
    heard: list[Cue] = []
    for line in filter(_is_spoken, everyone):
        frames = np.arange(line.first_frame, line.last_frame + 1)
        for other in busy + heard:
            frames = frames[(frames < other.first_frame) | (frames > other.last_frame)]
        for part in np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1):
            if len(part) >= max(MIN_HEARD_SECONDS * fps, 1):
                first, last = part[[0, -1]].tolist()
                heard.append(replace(line, first_frame=first, last_frame=last, is_heard=True))
    return heard


def _find_partner(line: Cue, character: str, everyone: list[Cue], cast: list[str]) -> str:
    """The speaker. A speaker addresses whoever spoke last, or else speaks next."""
    if line.is_heard:
        return line.names[0]
    others = [
        cue for cue in everyone if _is_spoken(cue) and cue.names and character not in cue.names
    ]
    earlier = [cue for cue in others if cue.first_frame <= line.first_frame]
    names = [cue.names[0] for cue in earlier[-1:] + others]
    if line.names:  # a line that everyone speaks is not addressed to one of them
        names += [name for name in cast if name not in line.names]
    return names[0] if names and line.names else ""


def list_looks(
    character: str, blocks: list[Cue], everyone: list[Cue], cast: list[str], fps: float
) -> list[Look]:
    """In order, and a later one takes precedence. `blocks` includes the lines that it hears."""
    looks = []
    for line in blocks:
        if line.kind == "say" and (partner := _find_partner(line, character, everyone, cast)):
            # Any other block of its own ends the look.
            ends = [
                cue.first_frame
                for cue in blocks
                if cue.kind != "say" and cue.first_frame > line.last_frame
            ]
            last_frame = min([line.last_frame + round(LINGER_SECONDS * fps), *ends])
            first_frame = line.first_frame + line.is_heard * round(REACTION_SECONDS * fps)
            looks.append(Look(min(first_frame, last_frame), last_frame, partner))
    return looks
