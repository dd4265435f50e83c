"""Parses and adds cues: markers and sound strips named `kind: words`, with `#seed` and `@name`."""

import re
from dataclasses import dataclass, replace
from typing import Any

from bpy.types import Scene

from ..backend.errors import MamboError
from . import cast, markers, strips, versions

DEFAULT_PROMPT_SECONDS = 4.0  # of a last prompt that no marker ends
DEFAULT_FREEZE_SECONDS = 1.0
MAX_FREEZE_SECONDS = 60
MAX_MARKER_NAME_BYTES = 63

# Blender appends a suffix such as .001 to make a strip's name unique.
CUE_PATTERN = re.compile(
    r"\s*(?P<kind>do|dance|say|pose|section)\s*:\s*(?P<words>.*?)\s*(#\s*(?P<seed>\d+))?(\.\d{3})?\s*"
    r"|\s*end\s*",
    re.IGNORECASE | re.DOTALL,
)
HOLD_PATTERN = re.compile(r"hit|(?P<freeze>freeze)\s*(?P<seconds>\d*\.?\d+)?\s*s?")
BEAT_PATTERN = re.compile(r"\d+\.\d+")


@dataclass(frozen=True, kw_only=True)
class Cue:
    """A parsed marker or strip, or a block of the timeline."""

    kind: str  # "do", "dance", "say", "pose", "section" or "end"
    words: str
    seed: int
    first_frame: int  # scene frame
    last_frame: int  # inclusive; a marker's is `first`
    strip: str = ""
    names: tuple[str, ...] = ()  # of the armatures that it is given to; without any, everyone's
    unknown_names: tuple[str, ...] = ()
    is_heard: bool = False  # it is another character's line

    @property
    def is_listening(self) -> bool:
        return self.is_heard or "listening" in self.words.casefold().replace(",", " ").split()

    def is_given_to(self, character: str) -> bool:
        return not self.names or character in self.names


def _parse_cue(
    scene: Scene, name: str, first_frame: int, last_frame: int, strip: str = ""
) -> Cue | None:
    text, names, unknown_names = cast.split_mentions(scene, name)
    if not (match := CUE_PATTERN.fullmatch(text)):
        return None
    if (match["kind"] or "").lower() in ("pose", "section"):  # these are everyone's
        match, names, unknown_names = CUE_PATTERN.fullmatch(name), (), ()
    return Cue(
        kind=(match["kind"] or "end").lower(),
        words=match["words"] or "",
        seed=int(match["seed"] or 0),
        first_frame=first_frame,
        last_frame=last_frame,
        strip=strip,
        names=names,
        unknown_names=unknown_names,
    )


def parse_marker(marker: Any) -> Cue | None:
    cue = _parse_cue(marker.id_data, marker.name, marker.frame, marker.frame)
    # "End" is a common name for a camera cut.
    if cue and cue.kind == "end" and marker.camera and marker.name != "end":
        return None
    return cue


def _read_marker_cues(scene: Scene, *kinds: str) -> list[Cue]:
    cues = [cue for cue in map(parse_marker, scene.timeline_markers) if cue and cue.kind in kinds]
    return sorted(cues, key=lambda cue: (cue.first_frame, cue.kind != "end"))


def _read_strip_cues(scene: Scene, kind: str) -> list[Cue]:
    cues = [
        _parse_cue(scene, name, round(first_frame), round(end_frame) - 1, name)
        for name, first_frame, end_frame in strips.list_audible_strips(scene)
    ]
    return [cue for cue in cues if cue and cue.kind == kind]


def read_holds(scene: Scene, origin_frame: int) -> tuple[tuple[int, float], ...]:
    """Each `pose:` marker's frame, counted from `origin_frame`, and its seconds. A hit has 0."""
    holds = []
    for cue in _read_marker_cues(scene, "pose"):
        match = HOLD_PATTERN.fullmatch(cue.words.lower())
        if not match:  # the user's own marker, such as "Pose: hero"
            continue
        seconds = float(match["seconds"] or DEFAULT_FREEZE_SECONDS) if match["freeze"] else 0.0
        if seconds > MAX_FREEZE_SECONDS:
            raise MamboError(
                f"The marker at frame {cue.first_frame} freezes for {seconds:g} seconds;"
                f" the maximum is {MAX_FREEZE_SECONDS}."
            )
        holds.append((cue.first_frame - origin_frame, seconds))
    return tuple(holds)


def read_blocks(scene: Scene) -> list[Cue]:
    """Everyone's blocks, by first frame."""
    blocks = dict.fromkeys(
        block for name in ["", *list_cast(scene)] for block in read_character_blocks(scene, name)
    )
    if not blocks:
        raise MamboError(
            "The timeline has no blocks. Name a marker 'do: walks in', or a sound strip 'say:' or "
            "'dance:'."
        )
    return sorted(blocks, key=lambda block: block.first_frame)


def list_cast(scene: Scene) -> list[str]:
    """The names of the armatures that blocks are given to, in order of appearance."""
    cues = _read_marker_cues(scene, "do", "dance", "end")
    cues += _read_strip_cues(scene, "dance") + _read_strip_cues(scene, "say")
    for cue in cues:
        _check_names(scene, cue.unknown_names, f"The block at frame {cue.first_frame}")
    cues.sort(key=lambda cue: cue.first_frame)
    return list(dict.fromkeys(name for cue in cues if cue.kind != "end" for name in cue.names))


def _check_names(scene: Scene, unknown_names: tuple[str, ...], subject: str) -> None:
    if unknown_names:
        known = ", ".join(obj.name for obj in scene.objects if obj.type == "ARMATURE")
        raise MamboError(
            f"{subject} names @{unknown_names[0]}, which is no character in this scene. "
            f"It has {known or 'none'}."
        )


def prepare_strip_name(scene: Scene, name: str, is_shared: bool = False) -> str:
    """`name`, so that it keeps its characters when Blender makes it unique."""
    if cue := _parse_cue(scene, name, 0, 0):
        _check_names(scene, cue.unknown_names, "The strip")
        editor: Any = scene.sequence_editor
        is_taken = is_shared or bool(editor and name in versions.get_strips(editor))
        return cast.protect_strip_name(scene, name, is_taken)
    return name


def read_character_blocks(scene: Scene, character: str) -> list[Cue]:
    """One character's blocks, by first frame. A prompt replaces the part of a dance under it."""
    songs = _read_strip_cues(scene, "dance")
    marker_cues = _read_marker_cues(scene, "do", "dance", "end")
    for marker in marker_cues:
        if marker.kind == "dance" and not any(
            _contains(song, marker.first_frame) for song in songs
        ):
            raise MamboError(
                f"The marker at frame {marker.first_frame} is over no strip named 'dance:'."
            )
    songs = [song for song in songs if song.is_given_to(character)]
    marker_cues = [
        marker
        for marker in marker_cues
        if marker.is_given_to(character)
        and (marker.kind != "dance" or any(_contains(song, marker.first_frame) for song in songs))
    ]
    boundaries = sorted(cue.first_frame for cue in marker_cues + songs)
    default_length = round(DEFAULT_PROMPT_SECONDS * strips.get_frame_rate(scene))
    prompts_by_frame = {}  # of several prompts at one frame, the last one added counts
    for marker in marker_cues:
        if marker.kind == "do":
            later_frames = (frame for frame in boundaries if frame > marker.first_frame)
            end_frame = next(later_frames, marker.first_frame + default_length)
            prompts_by_frame[marker.first_frame] = replace(marker, last_frame=end_frame - 1)
    prompts = list(prompts_by_frame.values())
    blocks = prompts + [
        line for line in _read_strip_cues(scene, "say") if line.is_given_to(character)
    ]
    for song in songs:
        blocks += _split_song(song, marker_cues, prompts)
    return sorted(blocks, key=lambda block: block.first_frame)


def _contains(cue: Cue, frame: int) -> bool:
    return cue.first_frame <= frame <= cue.last_frame


def _split_song(song: Cue, marker_cues: list[Cue], prompts: list[Cue]) -> list[Cue]:
    """One dance block for each part of `song` between its markers that no prompt covers."""
    inner_markers = [marker for marker in marker_cues if _contains(song, marker.first_frame)]
    last_frames = [marker.first_frame - 1 for marker in inner_markers] + [song.last_frame]
    blocks, style = [], song
    for cue, last_frame in zip([song, *inner_markers], last_frames, strict=True):
        if cue.kind == "dance":
            style = cue
        prompt_ends = [
            prompt.last_frame + 1 for prompt in prompts if prompt.first_frame == cue.first_frame
        ]
        first_frame = max([cue.first_frame, *prompt_ends])
        if first_frame <= last_frame:
            blocks.append(
                replace(
                    style,
                    first_frame=first_frame,
                    last_frame=last_frame,
                    strip=song.strip,
                    names=style.names or song.names,
                )
            )
    return blocks


def add_prompt(scene: Scene, prompt: str, seconds: float, seed: int) -> int:
    """Marks a prompt from the current frame on, and returns the frame after its last."""
    name = f"do: {prompt.strip()}"
    if seed:
        name += f" #{seed}"
    _, names, unknown_names = cast.split_mentions(scene, name)
    _check_names(scene, unknown_names, "The prompt")
    if len(name.encode()) > MAX_MARKER_NAME_BYTES:
        raise MamboError(
            f"The prompt exceeds a marker name's {MAX_MARKER_NAME_BYTES} bytes. Split it in two."
        )
    end_frame = scene.frame_current + round(seconds * strips.get_frame_rate(scene))
    _replace_block_marker(scene, name)
    if not any(
        cue.first_frame == end_frame and cue.names in ((), names)
        for cue in _read_marker_cues(scene, "do", "dance", "end")
    ):
        markers.add_markers(scene, [("end" + cast.format_mentions(names), end_frame)])
    return end_frame


def add_style(scene: Scene, style: str) -> None:
    """Marks a change of dance style at the current frame, which must be within a song."""
    if not any(_contains(song, scene.frame_current) for song in _read_strip_cues(scene, "dance")):
        raise MamboError("Move the playhead over the song first.")
    _replace_block_marker(scene, f"dance: {style}")


def add_hold(scene: Scene, seconds: float) -> None:
    """Marks a freeze of `seconds` at the current frame, or a hit if `seconds` is 0."""
    name = f"pose: freeze {seconds:g}" if seconds else "pose: hit"
    scene.timeline_markers.new(name, frame=scene.frame_current)


def _replace_block_marker(scene: Scene, name: str) -> None:
    """Adds a marker at the current frame, in place of any block marker that Mambo added there."""
    frame, names = scene.frame_current, cast.split_mentions(scene, name).names

    def is_block_marker(marker: Any) -> bool:
        cue = parse_marker(marker)
        return bool(
            cue
            and (cue.first_frame, cue.names) == (frame, names)
            and cue.kind not in ("pose", "section")
        )

    markers.remove_generated_markers(scene, is_block_marker)
    markers.add_markers(scene, [(name, frame)])


def mark_beats(scene: Any, beats: tuple[tuple[float, int], ...]) -> None:
    """Adds markers named `bar.beat`, in place of those that Mambo added within the same frames."""
    first_frame, last_frame = beats[0][0], beats[-1][0]

    def is_beat_marker(marker: Any) -> bool:
        is_in_range = first_frame - 1 < marker.frame < last_frame + 1
        return is_in_range and bool(BEAT_PATTERN.fullmatch(marker.name))

    markers.remove_generated_markers(scene, is_beat_marker)
    beat_markers, bar_number = [], 0
    for frame, beat_index in beats:
        if beat_index == 0:
            bar_number += 1
        beat_markers.append((f"{bar_number}.{beat_index + 1}", round(frame)))
    markers.add_markers(scene, beat_markers, select=False)
