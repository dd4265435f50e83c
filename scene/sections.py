"""Section markers, named `section: NAME`, with an optional style, `mirrored` and `#seed`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from bpy.types import Scene

from ..backend.errors import MamboError
from ..backend.motion.sections import SectionCue
from . import cues, markers

MIRRORED = "mirrored"


def _parse_section(marker: Any) -> SectionCue | None:
    cue = cues.parse_marker(marker)
    if not cue or cue.kind != "section":
        return None
    name, *words = (word.strip() for word in cue.words.split(","))
    return SectionCue(
        frame=marker.frame,
        name=name,
        style=" ".join(word for word in words if word and word.casefold() != MIRRORED),
        seed=cue.seed,
        mirrored=MIRRORED in map(str.casefold, words),
    )


def _format_section(section: SectionCue) -> str:
    words = filter(None, (section.style, MIRRORED * section.mirrored))
    name = f"section: {', '.join([section.name, *words])}"
    if section.seed:
        name += f" #{section.seed}"
    if len(name.encode()) > cues.MAX_MARKER_NAME_BYTES:
        raise MamboError(f"{name!r} exceeds a marker name's {cues.MAX_MARKER_NAME_BYTES} bytes.")
    return name


def read_sections(scene: Scene, origin_frame: int = 0) -> tuple[SectionCue, ...]:
    """In order, with frames that count from `origin_frame`."""
    sections = filter(None, map(_parse_section, scene.timeline_markers))
    shifted = (replace(section, frame=section.frame - origin_frame) for section in sections)
    return tuple(sorted(shifted, key=lambda section: section.frame))


def mark_sections(scene: Scene, sections: tuple[SectionCue, ...], last_frame: float) -> None:
    """Adds markers for `sections`, unless their frames have some, which may be the animator's."""
    if not any(sections[0].frame <= cue.frame <= last_frame for cue in read_sections(scene)):
        keys = [(_format_section(section), section.frame) for section in sections]
        markers.add_markers(scene, keys, select=False)


@contextmanager
def edit_section(
    scene: Scene, sections: tuple[SectionCue, ...], last_frame: float, style: str
) -> Iterator[None]:
    """Gives the section at the playhead and its repeats `style`, or else an unused seed.

    It marks `sections` first if it has to. An exception restores the markers.
    """
    if not sections[0].frame <= scene.frame_current <= last_frame:
        raise MamboError("Move the playhead into a section of the dance first.")
    original_names = {marker: marker.name for marker in scene.timeline_markers}
    try:
        mark_sections(scene, sections, last_frame)
        marked = {
            marker: section
            for marker in scene.timeline_markers
            if (section := _parse_section(marker))
            and sections[0].frame <= section.frame <= last_frame
        }
        current = min(
            marked.values(),
            key=lambda cue: (cue.frame > scene.frame_current, abs(scene.frame_current - cue.frame)),
        )
        seed = max(cue.seed for cue in marked.values() if cue.routine[0] == current.routine[0]) + 1
        for marker, section in marked.items():
            if section.routine == current.routine:
                edited = replace(section, style=style) if style else replace(section, seed=seed)
                marker.name = _format_section(edited)
        yield
    except BaseException:
        for marker in list(scene.timeline_markers):
            if marker in original_names:
                marker.name = original_names[marker]
            else:
                scene.timeline_markers.remove(marker)
        raise
