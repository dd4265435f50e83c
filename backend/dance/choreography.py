"""Plans a dance on the beat grid: its sections, opening stance, holds, accents and final pose."""

import zlib
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ..arrays import Array
from ..constraints.motion_constraints import MotionConstraints
from ..errors import MamboError
from ..motion.sections import SectionCue
from ..weights.model_file import read_model_info
from .conditioning import FRAMES_PER_BEAT
from .request import DanceOptions
from .song import BeatGrid, SongAnalysis

MIN_STANCE_SECONDS = 0.45
MIN_FINAL_POSE_SECONDS = 0.5
MAX_FINAL_POSE_SECONDS = 1.3  # a downbeat within this of the end is preferred
MAX_HOLD_BEATS = 8  # in a longer silence at the end, the dancer then relaxes
MAX_END_SHARE = 0.3  # of a very short take, for each of its stance and final pose
KEY_CLEARANCE_SECONDS = 2.0  # an end that is nearer to a keyframe follows that instead

MIN_FLOOR_SHARE = 0.15  # a style with less floor work in its clips stays on its feet
FLOOR_BEATS = 8
MIN_FLOOR_SECTION_BEATS = 20
MIN_FLOOR_INTERVAL_BEATS = 64


@dataclass(frozen=True, kw_only=True)
class PlannedSection:
    cue: SectionCue  # with its style resolved
    start: int  # a beat index; the moves of a routine count from here
    end: int

    def create_rng(self, seeds: list[int]) -> Generator:
        return np.random.default_rng([*seeds, zlib.crc32(repr(self.cue.routine).encode())])


@dataclass(frozen=True, kw_only=True)
class Choreography:
    """Each array has a value for each interval between beats, unless noted."""

    sections: list[PlannedSection]  # they cover the grid
    playing: Array
    held: Array
    floor: Array
    accent_frames: Array  # (accents,) of the model
    stance_frame: int  # the dancer is still until this frame of the model


def list_sections(
    song: SongAnalysis, constraints: MotionConstraints, fps: float
) -> tuple[SectionCue, ...]:
    """The animator's sections if any is within the song, or else the detected ones."""
    marked = [cue for cue in constraints.sections if -1 <= cue.frame / fps < song.spectrum.seconds]
    return tuple(marked) or tuple(
        SectionCue(
            frame=max(round(song.beats[section.start] * fps), 0),
            name=section.name,
            mirrored=section.mirrored,
        )
        for section in song.sections
    )


def plan_choreography(
    cues: tuple[SectionCue, ...],
    grid: BeatGrid,
    options: DanceOptions,
    constraints: MotionConstraints,
    fps: float,
    floor_shares: dict[str, float],
) -> Choreography:
    """`floor_shares` is by style."""
    sections = _place_sections(cues, grid, options, fps)
    playing, held = grid.dynamics.playing.copy(), np.zeros(len(grid.beats) - 1)
    accents, stance_frame = grid.dynamics.accents.tolist(), 0
    # A path is travelled at a constant speed, so a dancer who stopped on it would slide.
    if not (len(constraints.path) or constraints.speed or constraints.parts != "all"):
        for start, end in grid.dynamics.breaks:
            held[start:end] = playing[start:end] = 1
        if not constraints.loop:
            stance_frame = _add_stance(playing, held, grid, constraints, fps)
            _add_final_pose(playing, held, grid, constraints, fps)
    for frame, seconds in constraints.holds:
        first_beat, last_beat = (_convert_to_beats(frame / fps + t, grid) for t in (0, seconds))
        held[round(first_beat) : round(last_beat)] = 1
        accents.append(first_beat)
    accents += np.flatnonzero(np.diff(held, prepend=0) > 0).tolist()

    floor = np.zeros(len(held))
    if not constraints.has_position:
        _add_floor_work(floor, sections, playing, floor_shares)
    frames = np.round(np.array(accents) * FRAMES_PER_BEAT).astype(int)
    frames = frames[(frames > 0) & (frames < len(held) * FRAMES_PER_BEAT)]
    is_moving = (playing > held)[(frames - 1) // FRAMES_PER_BEAT]
    return Choreography(
        sections=sections,
        playing=playing,
        held=held,
        floor=floor,
        accent_frames=frames[is_moving],
        stance_frame=stance_frame,
    )


def _place_sections(
    cues: tuple[SectionCue, ...], grid: BeatGrid, options: DanceOptions, fps: float
) -> list[PlannedSection]:
    """Each starts at its nearest bar line. An unnamed section precedes them."""
    info = read_model_info(options.model_path, options.task)
    bar_lines = np.flatnonzero(grid.bar_positions[:-1] == 0)
    cues_by_start = {0: SectionCue(frame=0, name="")}
    for cue in sorted(cues, key=lambda cue: cue.frame):
        cues_by_start[int(bar_lines[np.abs(grid.beats[bar_lines] - cue.frame / fps).argmin()])] = (
            cue
        )
    sections = []
    ends = [*list(cues_by_start)[1:], len(grid.beats) - 1]
    for (start, cue), end in zip(cues_by_start.items(), ends, strict=True):
        style = info.styles[info.get_style_index(cue.style or options.style)]
        if info.resolve_weights(style)[0] != info.resolve_weights(options.style)[0]:
            raise MamboError(
                f"The style {style!r} of the section {cue.name!r} was trained apart from the "
                "take's. Change between them with a 'dance:' marker and Generate Timeline."
            )
        sections.append(PlannedSection(cue=replace(cue, style=style), start=start, end=end))
    return sections


def _convert_to_beats(seconds: float, grid: BeatGrid) -> float:
    return float(np.interp(seconds, grid.beats, np.arange(len(grid.beats))))


def _is_near_keyframe(frame: int, constraints: MotionConstraints, fps: float) -> bool:
    return bool((np.abs(constraints.keyframes - frame) < KEY_CLEARANCE_SECONDS * fps).any())


def _get_max_end_seconds(constraints: MotionConstraints, fps: float) -> float:
    return MAX_END_SHARE * (constraints.final_frame - constraints.first_frame) / fps


def _add_stance(
    playing: Array, held: Array, grid: BeatGrid, constraints: MotionConstraints, fps: float
) -> int:
    """Returns `Choreography.stance_frame`."""
    if constraints.is_preceded or _is_near_keyframe(constraints.first_frame, constraints, fps):
        return 0
    first_time = constraints.first_frame / fps
    seconds = min(MIN_STANCE_SECONDS, _get_max_end_seconds(constraints, fps))
    first_beat = np.searchsorted(grid.beats, first_time + seconds)
    playing[:first_beat] = held[:first_beat] = 0
    return round(FRAMES_PER_BEAT * _convert_to_beats(first_time + seconds / 2, grid))


def _add_final_pose(
    playing: Array, held: Array, grid: BeatGrid, constraints: MotionConstraints, fps: float
) -> None:
    if constraints.is_followed or _is_near_keyframe(constraints.final_frame, constraints, fps):
        return
    last_time, max_seconds = constraints.final_frame / fps, _get_max_end_seconds(constraints, fps)
    is_early_enough = grid.beats[:-1] <= last_time - min(MIN_FINAL_POSE_SECONDS, max_seconds)
    candidates = np.flatnonzero(is_early_enough & (playing > 0) & (np.roll(playing, 1) > 0))
    if not len(candidates):
        return
    is_late = grid.beats[candidates] > last_time - min(MAX_FINAL_POSE_SECONDS, max_seconds)
    downbeats = candidates[is_late & (grid.bar_positions[candidates] == 0)]
    last_beat = (downbeats if len(downbeats) else candidates)[-1]
    # The pose is relaxed only if the dancer can come to rest again before the end.
    has_time = (grid.beats[last_beat:] < last_time).sum() > MAX_HOLD_BEATS + 3
    end = last_beat + MAX_HOLD_BEATS if has_time else None
    playing[last_beat:] = 0
    playing[last_beat:end] = held[last_beat:end] = 1


def _add_floor_work(
    floor: Array, sections: list[PlannedSection], playing: Array, floor_shares: dict[str, float]
) -> None:
    """A routine has floor work each time or never, and the dancer is up again before its end."""
    offsets: dict[tuple[str, str, int], int | None] = {}
    previous_start = -MIN_FLOOR_INTERVAL_BEATS
    for section in sections:
        danced_beats = np.flatnonzero(playing[section.start : section.end])
        length = int(danced_beats.max(initial=0))
        if section.cue.routine not in offsets:
            offset = (length - FLOOR_BEATS - 6) // 4 * 4
            is_suitable = (
                floor_shares[section.cue.style] > MIN_FLOOR_SHARE
                and len(danced_beats) >= MIN_FLOOR_SECTION_BEATS
                and section.start + offset >= previous_start + MIN_FLOOR_INTERVAL_BEATS
            )
            offsets[section.cue.routine] = offset if is_suitable else None
        start = offsets[section.cue.routine]
        if start is not None and start + FLOOR_BEATS < length:
            previous_start = section.start + start
            floor[previous_start : previous_start + FLOOR_BEATS] = 1
