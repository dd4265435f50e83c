"""`mambo prepare`: converts a published data set to a clip folder."""

import json
import logging
import shutil
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from ..errors import MamboError
from ..files import write_atomically
from ..motion.bvh import format_bvh
from ..motion.contacts import place_on_floor
from ..motion.poses import Poses
from .clips import MANIFEST_NAME
from .dance_importers import import_aistpp, import_finedance, import_motorica
from .dataset_directory import DatasetDirectory
from .file_io import translate_write_errors
from .gesture_importers import import_beat, import_beat2
from .importer import ImportedClip, Importer
from .text_importers import import_humanml3d, import_kitml

logger = logging.getLogger(__name__)

IMPORTERS: dict[str, Importer] = {
    "aistpp": import_aistpp,
    "motorica": import_motorica,
    "finedance": import_finedance,
    "humanml3d": import_humanml3d,
    "kitml": import_kitml,
    "beat": import_beat,
    "beat2": import_beat2,
}
MAX_FPS = 30
# What NumPy, json and pickle raise for a file that is unreadable or has another layout.
READ_ERRORS = (OSError, ValueError, LookupError, TypeError, AttributeError, EOFError, BadZipFile)


def prepare_dataset(
    dataset_name: str,
    source_directory: Path,
    output_directory: Path,
    force: bool,
) -> str:
    """Write BVH files, their audio and transcripts, and a manifest to `output_directory`.

    A clip that cannot be read is logged and skipped. `force` allows an output that is not empty.
    Returns a summary for the user.
    """
    _check_directories(source_directory, output_directory, force)
    lines = []
    skipped_count = 0
    for name, load_clip in IMPORTERS[dataset_name](DatasetDirectory(source_directory)):
        try:
            clip = _load_checked(load_clip)
        except MamboError as error:
            logger.warning("Skipped %s: %s", name, error)
            skipped_count += 1
            continue
        with translate_write_errors(output_directory):
            lines.append(json.dumps(_write_clip(name, clip, output_directory)) + "\n")
    if not lines:
        raise MamboError(f"No clip of {dataset_name} could be read from {source_directory}.")
    manifest_path = output_directory / MANIFEST_NAME
    with translate_write_errors(manifest_path), write_atomically(manifest_path) as temporary_path:
        temporary_path.write_text("".join(lines), "utf-8")
    return f"Wrote {len(lines)} clips to {output_directory}, and skipped {skipped_count}."


def _check_directories(source_directory: Path, output_directory: Path, force: bool) -> None:
    if not source_directory.is_dir():
        raise MamboError(f"{source_directory} is not a folder.")
    if source_directory.resolve().is_relative_to(output_directory.resolve()):
        raise MamboError(f"{output_directory} contains the data set. Choose another output.")
    if output_directory.exists() and any(output_directory.iterdir()) and not force:
        raise MamboError(f"{output_directory} is not empty. Choose another output, or use --force.")


def _load_checked(load_clip: Callable[[], ImportedClip]) -> ImportedClip:
    """Load a clip, limit its frame rate and place it on the floor, or raise `MamboError`."""
    try:
        clip = load_clip()
        motion = clip.poses.to_motion().resample(min(clip.poses.fps, MAX_FPS))
        poses = Poses.from_motion(motion, clip.poses.body)
        place_on_floor(poses)
    except READ_ERRORS as error:
        raise MamboError(f"The clip cannot be read ({type(error).__name__}: {error}).") from error
    return ImportedClip(poses=poses, metadata=clip.metadata)


def _write_clip(name: str, clip: ImportedClip, output_directory: Path) -> dict[str, Any]:
    """Write the clip's files, and return its manifest fields."""
    output_directory.mkdir(parents=True, exist_ok=True)
    fields: dict[str, Any] = {"file": f"{name}.bvh"}
    (output_directory / fields["file"]).write_text(format_bvh(clip.poses.to_motion()), "utf-8")
    for field_name, value in asdict(clip.metadata).items():
        if isinstance(value, Path):
            destination = output_directory / value.name
            if destination.resolve() != value.resolve():
                shutil.copyfile(value, destination)
            fields[field_name] = value.name
        elif value is not None:
            fields[field_name] = value
    return fields
