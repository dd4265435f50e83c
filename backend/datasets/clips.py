"""Reads a clip folder: motion files, and a clips.jsonl with one JSON object per clip."""

import json
import logging
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from ..audio.segments import AUDIO_SUFFIXES
from ..errors import MamboError
from ..motion.bvh_import import convert_motion_to_poses
from ..motion.contacts import place_on_floor
from ..motion.humanoid import Humanoid
from ..motion.motion_files import MOTION_SUFFIXES, list_animations, read_motion
from ..motion.poses import Poses
from ..motion.retarget import retarget
from .file_io import read_text_file

logger = logging.getLogger(__name__)

MANIFEST_NAME = "clips.jsonl"
# For each field that names a companion file, its suffixes in order of preference.
COMPANION_SUFFIXES = {"audio": AUDIO_SUFFIXES, "words": (".textgrid", ".srt", ".txt")}
PATH_FIELDS = ("file", *COMPANION_SUFFIXES)
DISCOVERED_FIELD = "discovered"  # set in a manifest that stands for a directory without one
TRAINING_SPLITS = ("train", "training")
VALIDATION_SPLITS = ("val", "valid", "validation", "dev", "test")

Result = TypeVar("Result")


@dataclass(frozen=True)
class Clip:
    """One clip's fields, with accessors that validate them and name the line in their errors."""

    directory: Path
    line_number: int  # in the manifest, or else the position among the animations, from 1
    fields: Mapping[str, Any]
    in_manifest: bool = True

    def create_error(self, problem: str) -> MamboError:
        """Return an error that prefixes `problem` with the clip's location."""
        if self.in_manifest:
            return MamboError(f"{MANIFEST_NAME}, line {self.line_number}: {problem}.")
        return MamboError(f"{self.fields['file']}: {problem}.")

    def has_field(self, name: str) -> bool:
        """Whether the field `name` is present and not empty."""
        return self.fields.get(name) not in (None, "", [])

    def get_text(self, name: str, default: str | None = None) -> str:
        """Return a field as stripped text. Without a `default`, the field is required."""
        if self.has_field(name):
            return str(self.fields[name]).strip()
        if default is None:
            raise self.create_error(f"{name!r} is missing")
        return default

    def get_number(
        self, name: str, minimum: float, maximum: float, default: float | None = None
    ) -> float:
        """Return a field, written as a number or a string, that lies in [minimum, maximum]."""
        if default is not None and not self.has_field(name):
            return default
        text = self.get_text(name)
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not minimum <= value <= maximum:
            raise self.create_error(
                f"{name!r} must be a number from {minimum:g} to {maximum:g}, not {text!r}"
            )
        return value

    def get_list(self, name: str, item_types: type | tuple[type, ...]) -> list[Any]:
        """Return a list field. A single value is a list of one, and an absent field is empty."""
        if not self.has_field(name):
            return []
        value = self.fields[name]
        items = value if isinstance(value, list) else [value]
        for item in items:
            if not isinstance(item, item_types):
                raise self.create_error(f"{name!r} contains {item!r}, which has the wrong type")
        return items

    def get_path(self, name: str) -> Path:
        """Resolve a required field relative to the clip folder."""
        return self.directory / self.get_text(name)

    def load_poses(self, body: Humanoid) -> Poses:
        """Load the clip's motion file, retarget it to `body` and place it on the floor."""
        motion = read_motion(self.get_path("file"), self.get_text("animation", ""))
        poses = retarget(convert_motion_to_poses(motion), body)
        place_on_floor(poses)
        return poses

    def add_default(self, name: str, value: Any) -> "Clip":
        """Return a copy whose field `name` is `value`, unless the clip already has that field."""
        if self.has_field(name):
            return self
        return replace(self, fields={**self.fields, name: value})

    def parse_nested(self, fields: Mapping[str, Any]) -> "Clip":
        """Wrap a nested JSON object, such as a caption, to validate it with the same accessors."""
        return replace(self, fields={"file": self.fields.get("file"), **_normalize_keys(fields)})


def read_clips(directory: Path, suffixes: tuple[str, ...] = MOTION_SUFFIXES) -> list[Clip]:
    """Return the clips in the manifest, or one clip per animation if there is no manifest.

    A directory that holds only other clip folders has the clips of all their manifests.
    """
    if not directory.is_dir():
        raise MamboError(f"{directory} is not a folder.")
    if (directory / MANIFEST_NAME).exists():
        return _read_manifest(directory)
    manifests = sorted(directory.glob(f"[!.]*/{MANIFEST_NAME}"))
    if manifests and not any(path.suffix.lower() in suffixes for path in directory.iterdir()):
        return [clip for manifest in manifests for clip in _read_manifest(manifest.parent)]
    return _discover_clips(directory, suffixes)


def _normalize_keys(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name.strip().lower(): value for name, value in fields.items()}


def _read_manifest(directory: Path) -> list[Clip]:
    clips = []
    # Not `splitlines`: a JSON string may contain U+2028.
    lines = read_text_file(directory / MANIFEST_NAME).split("\n")
    for line_number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
        except ValueError:
            fields = None
        if not isinstance(fields, dict):
            raise MamboError(f"{MANIFEST_NAME}, line {line_number}: expected one JSON object.")
        clips.append(Clip(directory, line_number, _normalize_keys(fields)))
    if not clips:
        raise MamboError(f"{MANIFEST_NAME} in {directory} lists no clips.")
    return clips


def _discover_clips(directory: Path, motion_suffixes: tuple[str, ...]) -> list[Clip]:
    """Create a clip for each animation, with the audio and text files that share its stem."""
    paths = {(path.stem, path.suffix.lower()): path for path in sorted(directory.glob("[!.]*"))}
    clips: list[Clip] = []
    for (stem, suffix), path in paths.items():
        if suffix not in motion_suffixes:
            continue
        fields = {"file": path.name}
        for name, suffixes in COMPANION_SUFFIXES.items():
            companions = [paths[stem, other] for other in suffixes if (stem, other) in paths]
            if companions:
                fields[name] = companions[0].name
        animations = [""]
        with suppress(MamboError):  # loading the clip reports it
            animations = list_animations(path)
        for animation in animations:
            row = fields | {"animation": animation} if len(animations) > 1 else fields
            clips.append(Clip(directory, len(clips) + 1, row, in_manifest=False))
    if not clips:
        raise MamboError(
            f"{directory} has neither a {MANIFEST_NAME} nor any BVH file, nor a glTF one."
        )
    return clips


def map_clips(clips: list[Clip], function: Callable[[Clip], Result]) -> list[Result]:
    """Apply `function` to each clip. A clip that raises `MamboError` is logged and skipped."""
    results = []
    for clip in clips:
        try:
            results.append(function(clip))
        except MamboError as error:
            logger.warning("Skipped %s: %s", clip.get_text("file", "a clip"), error)
    return results


def _is_marked_for_validation(clip: Clip) -> bool:
    split = clip.get_text("split", "train")
    if split.lower() not in TRAINING_SPLITS + VALIDATION_SPLITS:
        raise clip.create_error(f"'split' must be train, val or test, not {split!r}")
    return split.lower() in VALIDATION_SPLITS


def split_clips(clips: list[Clip]) -> tuple[list[Clip], list[Clip]]:
    """Return the training clips and the validation clips.

    A clip marked for validation is used for training if a training clip has the same `routine`,
    because its scores would measure memorization.
    """
    training_routines = {
        clip.get_text("routine", "") for clip in clips if not _is_marked_for_validation(clip)
    }
    training_routines.discard("")
    train_clips, validation_clips = [], []
    for clip in clips:
        if (
            _is_marked_for_validation(clip)
            and clip.get_text("routine", "") not in training_routines
        ):
            validation_clips.append(clip)
        else:
            train_clips.append(clip)
    return train_clips, validation_clips
