"""Reads the sequencer's sound strips as audio segments, and adds strips and frames for a take."""

import hashlib
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ..backend.audio.segments import AudioSegment, check_duration
from ..backend.errors import MamboError
from ..backend.files import check_input_file
from . import versions
from .versions import get_strip_frame

PACKED_DIGEST_LENGTH = 16  # hexadecimal digits in the directory name of an unpacked sound


@dataclass(frozen=True, kw_only=True)
class SoundSource:
    """The audio that a take follows."""

    segments: tuple[AudioSegment, ...]
    name: str
    strip_name: str  # of the first strip, or of the one that will be added
    start_frame: float | None  # the first scene frame; None for a file that has no strip yet


@dataclass(frozen=True, kw_only=True)
class _StripInstance:
    """A strip, with the range and the mute state that its enclosing meta strips give it."""

    strip: Any
    meta_names: tuple[str, ...] = ()
    first_frame: float
    end_frame: float  # exclusive
    is_audible: bool

    @property
    def has_sound(self) -> bool:
        return self.strip.type == "SOUND" and bool(self.strip.sound)


def get_frame_rate(scene: Scene) -> float:
    """Frames per second, including `fps_base`."""
    return scene.render.fps / scene.render.fps_base


def _walk_strips(container: Any, parent: _StripInstance | None = None) -> Iterator[_StripInstance]:
    for strip in versions.get_strips(container) if container else ():
        instance = _StripInstance(
            strip=strip,
            first_frame=get_strip_frame(strip, "left_handle"),
            end_frame=get_strip_frame(strip, "right_handle"),
            is_audible=not (strip.mute or container.channels[strip.channel].mute),
        )
        if parent:
            first_frame = max(instance.first_frame, parent.first_frame)
            end_frame = min(instance.end_frame, parent.end_frame)
            instance = replace(
                instance,
                meta_names=(*parent.meta_names, parent.strip.name),
                first_frame=first_frame,
                end_frame=end_frame,
                is_audible=instance.is_audible and parent.is_audible and first_frame < end_frame,
            )
        yield instance
        if strip.type == "META":
            yield from _walk_strips(strip, instance)


def _read_sequencer(scene: Scene) -> tuple[Scene, list[_StripInstance]]:
    """`scene` and its strips or, if it has no sound, the scene that the sequencer shows."""
    for strip_scene in (scene, versions.get_sequencer_scene(scene)):
        instances = list(_walk_strips(strip_scene.sequence_editor))
        if any(instance.has_sound for instance in instances):
            break
    return strip_scene, instances


def _list_sounds(scene: Scene) -> list[_StripInstance]:
    return [instance for instance in _read_sequencer(scene)[1] if instance.has_sound]


def list_sound_names(scene: Scene) -> list[str]:
    """The names of all sound strips, including muted ones and those in meta strips."""
    return [sound.strip.name for sound in _list_sounds(scene)]


def list_audible_strips(scene: Scene) -> list[tuple[str, float, float]]:
    """Each audible sound strip's name, its first frame and the frame after its last."""
    return [
        (sound.strip.name, sound.first_frame, sound.end_frame)
        for sound in _list_sounds(scene)
        if sound.is_audible
    ]


def rename_strips(scene: Scene, strip_name: str, new_name: str) -> None:
    """Renames one sound strip or, if `strip_name` is empty, the selected ones."""
    strips = [sound.strip for sound in _list_sounds(scene)]
    if strip_name:
        strips = [strip for strip in strips if strip.name == strip_name]
    else:
        strips = [strip for strip in strips if strip.select]
    if not strips:
        raise MamboError("Select a sound strip in the sequencer.")
    for strip in strips:
        strip.name = new_name


def resolve_path(path: str, library: Any = None) -> Path:
    """The absolute form of a path that may start with `//` or `~`."""
    return Path(bpy.path.abspath(path, library=library)).expanduser().resolve()


def _get_strip_path(strip: Any) -> Path:
    source = strip.sound if strip.type == "SOUND" else strip
    return resolve_path(source.filepath, getattr(source, "library", None))


def find_sound(
    scene: Scene, filepath: str, strip_name: str, *, join_cut_strips: bool = True
) -> SoundSource:
    """The audio of a file, of a named strip, or else of the active or the only sound.

    A file stands for all of its audible strips. With `join_cut_strips` a strip does too, so that a
    song that was cut is analysed as it plays.
    """
    strip_scene, instances = _read_sequencer(scene)
    audible = [instance for instance in instances if instance.has_sound and instance.is_audible]
    if filepath and strip_name:
        raise MamboError("Give either filepath or strip, not both.")
    if filepath:
        path = resolve_path(filepath)
        check_input_file(path)
        chosen = audible
    else:
        if strip_name:
            chosen = _find_named_sounds(instances, strip_name)
        else:
            chosen = _find_default_sounds(strip_scene, audible)
        if not chosen:
            raise MamboError(f"The strip {strip_name} has no sound.")
        path = _get_strip_path(max(chosen, key=lambda sound: sound.is_audible).strip)
    sounds = [
        sound
        for sound in (audible if join_cut_strips else chosen)
        if sound.is_audible and _get_strip_path(sound.strip) == path
    ]
    if not sounds and filepath:
        segment = AudioSegment(str(path))
        return SoundSource(
            segments=(segment,), name=path.stem, strip_name=path.name, start_frame=None
        )
    if not sounds:
        raise MamboError(f"The strip {strip_name} is muted.")
    fps = get_frame_rate(strip_scene)
    first_sound = min(sounds, key=lambda sound: sound.first_frame)
    start_frame, end_frame = first_sound.first_frame, max(sound.end_frame for sound in sounds)
    check_duration(first_sound.strip.name, (end_frame - start_frame) / fps)
    return SoundSource(
        segments=tuple(_create_segment(sound, start_frame, fps) for sound in sounds),
        name=path.stem,
        strip_name=first_sound.strip.name,
        start_frame=start_frame,
    )


def _find_named_sounds(instances: list[_StripInstance], name: str) -> list[_StripInstance]:
    """The sound strip `name`, or the sound strips of the movie or the meta strip `name`."""
    sounds = [instance for instance in instances if instance.has_sound]
    named = next((instance for instance in instances if instance.strip.name == name), None)
    if named and named.has_sound:
        return [named]
    if named and named.strip.type == "META":
        return [sound for sound in sounds if name in sound.meta_names]
    if named and named.strip.type == "MOVIE":
        sounds = [s for s in sounds if _get_strip_path(s.strip) == _get_strip_path(named.strip)]
        overlapping = [
            sound
            for sound in sounds
            if sound.first_frame < named.end_frame and sound.end_frame > named.first_frame
        ]
        return overlapping or sounds
    raise MamboError(f"There is no sound strip named {name!r}.")


def _find_default_sounds(scene: Scene, audible: list[_StripInstance]) -> list[_StripInstance]:
    """The active strip, or else the strips of the only audible file."""
    editor: Any = scene.sequence_editor
    sounds = [sound for sound in audible if sound.strip == editor.active_strip] or audible
    if len({_get_strip_path(sound.strip) for sound in sounds}) != 1:
        raise MamboError("Choose a sound strip or an audio file.")
    return sounds


def find_moved_file(scene: Scene, filepath: str) -> str:
    """`filepath` or, if it no longer exists, the only file of that name that a strip plays."""
    path = resolve_path(filepath)
    if path.exists():
        return filepath
    strip_paths = {_get_strip_path(sound.strip) for sound in _list_sounds(scene)}
    matches = [strip_path for strip_path in strip_paths if strip_path.name == path.name]
    return str(matches[0]) if len(matches) == 1 else filepath


def _create_segment(sound: _StripInstance, origin_frame: float, fps: float) -> AudioSegment:
    strip = sound.strip
    if versions.is_retimed(strip):
        raise MamboError(
            f"The strip {strip.name} has retiming keys. Reset them, or render its audio to a file."
        )
    skipped_frames = (
        sound.first_frame
        - get_strip_frame(strip, "content_start")
        + get_strip_frame(strip, "content_trim_start")
    )
    skipped_seconds = skipped_frames / fps - getattr(strip, "sound_offset", 0.0)
    is_end_trimmed = (
        get_strip_frame(strip, "right_handle_offset")
        or get_strip_frame(strip, "content_trim_end")
        or sound.end_frame != get_strip_frame(strip, "right_handle")
    )
    # An untrimmed strip's length is not rounded to frames, so it gives the same take as its file.
    duration = (sound.end_frame - sound.first_frame) / fps if is_end_trimmed else None
    start_seconds = (sound.first_frame - origin_frame) / fps
    return AudioSegment(str(_get_readable_path(strip)), start_seconds, skipped_seconds, duration)


def _get_readable_path(strip: Any) -> Path:
    """The strip's file, or a temporary copy of it if the sound is packed."""
    path = _get_strip_path(strip)
    if not strip.sound.packed_file:
        check_input_file(path)
        return path
    data = strip.sound.packed_file.data
    digest = hashlib.sha256(data).hexdigest()[:PACKED_DIGEST_LENGTH]
    copy_path = Path(bpy.app.tempdir, digest, path.name or "sound")
    if not copy_path.exists():
        copy_path.parent.mkdir(exist_ok=True)
        copy_path.write_bytes(data)
    return copy_path


def _to_stored_path(path: Path) -> str:
    """`path` relative to the .blend file. Blender itself converts paths on a file's first save."""
    if not (bpy.data.filepath and bpy.context.preferences.filepaths.use_relative_paths):
        return str(path)
    blend_directory = Path(bpy.data.filepath).parent
    # `path` has its symbolic links resolved, and Blender resolves ".." without following any.
    if path.is_relative_to(blend_directory.resolve()):
        blend_directory = blend_directory.resolve()
    try:
        return "//" + os.path.relpath(path, blend_directory)
    except ValueError:  # on Windows, the path is on another drive
        return str(path)


def add_sound(scene: Scene, path: Path, start_frame: int, name: str = "") -> int:
    """Adds a strip on a new top channel, and returns the frame after its last."""
    check_input_file(path)
    editor: Any = scene.sequence_editor or scene.sequence_editor_create()
    strips = versions.get_strips(editor)
    channel = max((strip.channel for strip in strips), default=0) + 1
    try:
        strip = strips.new_sound(name or path.name, str(path), channel, start_frame)
    except RuntimeError as error:
        raise MamboError(f"Blender cannot play {path.name}.") from error
    strip.sound.filepath = _to_stored_path(path)
    versions.show_in_sequencer(scene)
    return round(get_strip_frame(strip, "right_handle"))


def extend_frame_range(
    scene: Scene, first_frame: float, frame_count: int, *, has_sound: bool
) -> None:
    """Grows the scene's frame range to include a take, and syncs playback to its sound."""
    scene.frame_start = min(scene.frame_start, max(math.floor(first_frame), 0))
    scene.frame_end = max(scene.frame_end, math.ceil(first_frame) + frame_count - 1)
    if has_sound:
        scene.sync_mode = "AUDIO_SYNC"
