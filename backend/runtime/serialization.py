"""Writes typed records to a file for another process, without pickle.

The file is one line of JSON followed by each array in NumPy's .npy format. Only the dataclasses in
`RECORD_TYPES` can be constructed from it.
"""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..audio.segments import AudioSegment
from ..constraints.character_state import Proportions, StartState
from ..constraints.ground import Ground
from ..constraints.landmarks import Landmark
from ..constraints.motion_constraints import MotionConstraints
from ..constraints.pins import Pin
from ..constraints.references import Clause
from ..face.lines import SpokenLine
from ..face.visemes import VisemeTrack
from ..inference.clip_request import ClipRequest
from ..inference.clip_specs import ClipSpec
from ..inference.registry import TASKS
from ..inference.timeline_request import TimelineBlock, TimelineRequest
from ..motion.humanoid import Humanoid
from ..motion.poses import Poses
from ..motion.sections import SectionCue
from ..motion.skeleton import Skeleton
from ..pipeline.request import GenerationRequest
from ..postprocess.take import Take
from ..settings import RuntimeSettings
from ..training.request import TrainingRequest

RECORD_TYPES: dict[str, type[Any]] = {
    record_type.__name__: record_type
    for record_type in (
        *(task.options_type for task in TASKS.values()),
        AudioSegment,
        Clause,
        ClipRequest,
        ClipSpec,
        GenerationRequest,
        Ground,
        Humanoid,
        Landmark,
        MotionConstraints,
        Pin,
        Poses,
        Proportions,
        RuntimeSettings,
        SectionCue,
        Skeleton,
        SpokenLine,
        StartState,
        Take,
        TimelineBlock,
        TimelineRequest,
        TrainingRequest,
        VisemeTrack,
    )
}


def write_record(path: Path, record: object) -> None:
    """Not atomic: the reader must be told when the file is complete."""
    arrays: list[Array] = []
    header = {"record": _encode(record, arrays), "array_count": len(arrays)}
    with path.open("wb") as file:
        file.write(json.dumps(header).encode() + b"\n")
        for array in arrays:
            np.save(file, np.ascontiguousarray(array), allow_pickle=False)


def read_record(path: Path) -> Any:
    with path.open("rb") as file:
        header = json.loads(file.readline())
        arrays = [np.load(file) for _ in range(header["array_count"])]
    return _decode(header["record"], arrays)


def _encode(value: Any, arrays: list[Array]) -> Any:
    """A JSON scalar, or a [type name, content] pair."""
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return ["array", len(arrays) - 1]
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Path):
        return ["path", str(value)]
    if isinstance(value, tuple | list):
        return ["tuple", [_encode(item, arrays) for item in value]]
    if isinstance(value, dict):
        return ["dict", [_encode(item, arrays) for item in value.items()]]
    if type(value).__name__ in RECORD_TYPES:
        content = {item.name: _encode(getattr(value, item.name), arrays) for item in fields(value)}
        return [type(value).__name__, content]
    return value


def _decode(value: Any, arrays: list[Array]) -> Any:
    if not isinstance(value, list):
        return value
    type_name, content = value
    if type_name == "array":
        return arrays[content]
    if type_name == "path":
        return Path(content)
    if type_name in ("tuple", "dict"):
        items = tuple(_decode(item, arrays) for item in content)
        return dict(items) if type_name == "dict" else items
    values = {name: _decode(item, arrays) for name, item in content.items()}
    return RECORD_TYPES[type_name](**values)
