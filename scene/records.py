"""Each take's record, stored as JSON in a custom property of its action."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Action, Object

from ..backend.errors import MamboError
from ..backend.motion.sections import SectionCue
from . import versions

FORMAT_VERSION = 1
RECORD_PROPERTY = "mambo"


@dataclass(frozen=True, kw_only=True)
class TakeRecord:
    """How a take was generated."""

    task: str
    inputs: dict[str, Any]  # the keyword arguments of the API call that generates it again
    model_digests: tuple[str, ...]
    scene_frame: int  # the current frame at the time of the call
    batch_id: str  # shared by all actions of one call
    take_number: int  # within the batch, from 1
    owner_name: str  # of the object that the action animates
    previous_action_name: str | None  # of the active action that the take was written over
    is_spliced: bool
    beats: tuple[tuple[float, int], ...]  # each beat's scene frame, and its index in the bar
    sections: tuple[SectionCue, ...] = ()  # at scene frames; earlier releases stored none


# The JSON key of each field. They are stored in .blend files and must not change.
STORED_KEYS = {
    "batch_id": "batch",
    "owner_name": "owner",
    "previous_action_name": "earlier",
    "task": "task",
    "inputs": "inputs",
    "is_spliced": "spliced",
    "scene_frame": "frame",
    "model_digests": "models",
    "take_number": "take",
    "beats": "beats",
}


def compute_model_digest(model_path: Path) -> str:
    """The file's SHA-256, cached until the file is modified."""
    return _hash_file(model_path, model_path.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _hash_file(path: Path, _modification_time: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def write_take_record(action: Action, record: TakeRecord) -> None:
    """Stores `record` on `action`, replacing any that it has."""
    stored = {key: getattr(record, name) for name, key in STORED_KEYS.items()}
    stored["sections"] = list(map(asdict, record.sections))
    action[RECORD_PROPERTY] = json.dumps({"format": FORMAT_VERSION} | stored)


def read_take_record(action: Any) -> TakeRecord:
    """Raises MamboError if `action` is None, or has no record that this version can read."""
    if not (action and RECORD_PROPERTY in action):
        raise MamboError("The character's active action is not a take that Mambo made.")
    try:
        stored = json.loads(action[RECORD_PROPERTY])
        if stored["format"] > FORMAT_VERSION:
            raise MamboError(f"{action.name} was made by a newer Mambo. Update Mambo to use it.")
        values = {name: stored[key] for name, key in STORED_KEYS.items()}
        values["model_digests"] = tuple(values["model_digests"])
        values["beats"] = tuple((frame, index) for frame, index in values["beats"])
        values["sections"] = tuple(SectionCue(**item) for item in stored.get("sections", ()))
    except (ValueError, KeyError, TypeError) as error:
        raise MamboError(
            f"The custom property {RECORD_PROPERTY!r} of {action.name} is not a valid take record."
        ) from error
    return TakeRecord(**values)


def get_active_action(obj: Object) -> Any:
    """The object's active action, or None."""
    return versions.get_assignment(obj)[0]


def read_active_record(obj: Object) -> TakeRecord:
    """The record of the object's active action. Raises MamboError if that is not a take."""
    return read_take_record(get_active_action(obj))


@contextmanager
def restore_take_context(obj: Object, record: TakeRecord) -> Iterator[None]:
    """Sets the frame, and for a spliced take the action, from which `record` was generated."""
    scene: Any = bpy.context.scene
    assignment, frame = versions.get_assignment(obj), scene.frame_current
    if record.is_spliced:
        # A splice has no previous action if what it was spliced into is in the NLA.
        previous_action: Any = bpy.data.actions.get(record.previous_action_name or "")
        if record.previous_action_name and not previous_action:
            raise MamboError(
                f"The take was spliced into {record.previous_action_name}, which no longer exists."
            )
        # Channels that only the take animates keep their last value, so leave its range first.
        scene.frame_set(int(assignment[0].curve_frame_range[0]) - 1)
        versions.restore_assignment(obj, (previous_action, None))
    scene.frame_set(record.scene_frame)
    try:
        yield
    except BaseException:
        versions.restore_assignment(obj, assignment)
        raise
    finally:
        scene.frame_set(frame)
