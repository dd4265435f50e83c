"""Segments of audio files on a timeline. Blender imports this: standard library only."""

from dataclasses import dataclass

from ..errors import MamboError

MAX_SECONDS = 3600
DURATION_TOLERANCE_SECONDS = 1
AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".m4a", ".aac", ".aif", ".aiff")


@dataclass(frozen=True)
class AudioSegment:
    """A time range of an audio file, and its position on the timeline. Times are in seconds."""

    path: str
    timeline_start: float = 0.0
    source_start: float = 0.0  # within the file; a negative value adds leading silence
    duration: float | None = None  # None extends to the end of the file


def check_duration(name: str, seconds: float) -> None:
    """Raise `MamboError` if `seconds` exceeds the limit. `name` identifies the input."""
    if seconds > MAX_SECONDS + DURATION_TOLERANCE_SECONDS:
        raise MamboError(f"{name} is longer than the limit of {MAX_SECONDS // 60} minutes.")
