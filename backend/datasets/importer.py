"""The interface between `mambo prepare` and the importer of each published data set."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..motion.poses import Poses
from .dataset_directory import DatasetDirectory

Split = Literal["train", "val"]


@dataclass(frozen=True, kw_only=True)
class Caption:
    text: str
    start: float  # seconds
    end: float  # seconds; 0 is the end of the clip


@dataclass(frozen=True, kw_only=True)
class ClipMetadata:
    """The fields of a line of clips.jsonl. None is omitted, and a `Path` is a file to copy."""

    split: Split
    style: str | None = None
    bpm: float | None = None
    audio: Path | None = None
    words: Path | None = None
    performer: str | None = None
    emotion: str | None = None
    routine: str | None = None
    captions: list[Caption] | None = None


@dataclass(frozen=True, kw_only=True)
class ImportedClip:
    poses: Poses
    metadata: ClipMetadata


# Each clip's name and a function that loads it, so that one unreadable clip can be skipped.
ClipLoaders = Iterator[tuple[str, Callable[[], ImportedClip]]]
Importer = Callable[[DatasetDirectory], ClipLoaders]
