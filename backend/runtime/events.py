"""The events that a backend process sends to Blender about one job, as lines of JSON in a file.

The file is only appended to, because Windows cannot replace a file that another process is reading.
A job ends with exactly one `ErrorEvent` or `CompletionEvent`.
"""

import json
import threading
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import get_args


@dataclass(frozen=True)
class ProgressEvent:
    fraction: float
    label: str


@dataclass(frozen=True)
class NoteEvent:
    message: str


@dataclass(frozen=True)
class HeartbeatEvent:
    """The process has used CPU time since the previous heartbeat."""


@dataclass(frozen=True)
class ErrorEvent:
    message: str


@dataclass(frozen=True)
class CompletionEvent:
    """Every output file of the job is written and closed."""


Event = ProgressEvent | NoteEvent | HeartbeatEvent | ErrorEvent | CompletionEvent
EVENT_TYPES = {event_type.__name__: event_type for event_type in get_args(Event)}

_append_lock = threading.Lock()  # appends from two threads can overwrite each other on Windows


def append_event(path: Path, event: Event) -> None:
    """Writes ASCII, so the encoding of either process does not matter."""
    line = json.dumps({"type": type(event).__name__, **asdict(event)}, default=float) + "\n"
    with _append_lock, path.open("ab") as file:
        file.write(line.encode("ascii"))


class EventReader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._offset = 0

    def read_new_events(self) -> list[Event]:
        """The events appended since the last call. An incomplete line is left for the next."""
        try:
            with self._path.open("rb") as file:
                file.seek(self._offset)
                *lines, _incomplete_line = file.read().split(b"\n")
        except (FileNotFoundError, PermissionError):  # not yet created, or locked by a scanner
            return []
        self._offset += sum(len(line) + 1 for line in lines)
        return [_parse_event(line) for line in lines]


def _parse_event(line: bytes) -> Event:
    try:
        fields = json.loads(line)
    except ValueError:
        return ErrorEvent("A progress report was written incompletely. Check for a full disk.")
    return EVENT_TYPES[fields.pop("type")](**fields)
