"""Tells the curves that Mambo wrote, and that are unedited, from the user's.

Every action that Mambo writes gets a custom property with a checksum of each channel.
"""

import json
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from . import keyframes, layers, versions
from .records import RECORD_PROPERTY

PROVENANCE_PROPERTY = "mambo_provenance"


@dataclass(frozen=True, kw_only=True)
class TakeRange:
    """The scene frames of an action that one take fills."""

    first_frame: float
    last_frame: float
    source_id: str = ""  # identifies the sound strip or the timeline that the take follows


@dataclass(frozen=True, kw_only=True)
class _Provenance:
    name: str
    checksums: dict[str, int]  # by data path
    generated_paths: list[str]  # those that contain none of the user's keys
    pose_markers: list[list[Any]]
    take_ranges: list[TakeRange]


def _compute_checksums(curves: Iterable[Any]) -> dict[str, int]:
    checksums: dict[str, int] = {}
    for curve in sorted(curves, key=lambda curve: curve.array_index):
        modifiers = [(modifier.type, modifier.mute) for modifier in curve.modifiers]
        settings = repr((curve.array_index, curve.mute, curve.extrapolation, modifiers))
        interpolations = keyframes.read_key_attribute(curve, "interpolation", np.int32)
        # Blender recomputes automatic handles, which have no effect on other interpolation modes.
        has_handles = (interpolations == keyframes.BEZIER).any()
        data = settings.encode() + interpolations.tobytes()
        for name in ("co", "handle_left", "handle_right") if has_handles else ("co",):
            data += keyframes.read_key_attribute(curve, name, np.float32, 2).tobytes()
        checksums[curve.data_path] = zlib.crc32(data, checksums.get(curve.data_path, 0))
    return checksums


def _list_pose_markers(action: Any) -> list[list[Any]]:
    return [[marker.name, marker.frame] for marker in action.pose_markers]


def write_provenance(action: Any, generated_paths: set[str], take_ranges: list[TakeRange]) -> None:
    """Records the present name and keys of `action`."""
    provenance = _Provenance(
        name=action.name,
        checksums=_compute_checksums(versions.list_all_fcurves(action)),
        generated_paths=sorted(generated_paths),
        pose_markers=_list_pose_markers(action),
        take_ranges=take_ranges,
    )
    action[PROVENANCE_PROPERTY] = json.dumps(asdict(provenance))


def _read_provenance(action: Any) -> _Provenance | None:
    try:
        values = json.loads(action[PROVENANCE_PROPERTY])
        values["take_ranges"] = [TakeRange(**item) for item in values["take_ranges"]]
        return _Provenance(**values)
    except (KeyError, TypeError, ValueError):
        return None


def _is_unedited_legacy_take(action: Any) -> bool:
    """Version 0.1.0 stored no checksums, but it left keys deselected, and editing selects them."""
    return RECORD_PROPERTY in action and not any(
        keyframes.read_key_attribute(curve, "select_control_point", bool).any()
        for curve in versions.list_all_fcurves(action)
    )


def find_generated_paths(action: Any, curves: Iterable[Any]) -> set[str]:
    """The data paths among `curves`, of `action`, whose keys are all as Mambo wrote them."""
    paths = {curve.data_path for curve in curves}
    if not paths:
        return paths
    if not (provenance := _read_provenance(action)):
        return paths if _is_unedited_legacy_take(action) else set()
    paths &= set(provenance.generated_paths)
    checksums = _compute_checksums(
        curve for curve in versions.list_all_fcurves(action) if curve.data_path in paths
    )
    return {path for path in paths if checksums[path] == provenance.checksums.get(path)}


def list_user_curves(obj: Any, paths: set[str]) -> list[Any]:
    """The playing curves for `paths`, in any layer, that the user has made or edited."""
    user_curves = []
    for layer in layers.read_layers(obj):
        curves = [curve for curve in layer.curves if curve.data_path in paths]
        generated_paths = find_generated_paths(layer.action, curves)
        user_curves += [curve for curve in curves if curve.data_path not in generated_paths]
    return user_curves


def read_take_ranges(action: Any) -> list[TakeRange]:
    """The takes in `action`, which may be None. Empty if the user has edited their keys."""
    if not action:
        return []
    curves = versions.list_all_fcurves(action)
    if provenance := _read_provenance(action):
        is_unedited = find_generated_paths(action, curves) == set(provenance.generated_paths)
        return provenance.take_ranges if is_unedited else []
    if curves and _is_unedited_legacy_take(action):
        first_frame, last_frame = action.curve_frame_range
        return [TakeRange(first_frame=first_frame, last_frame=last_frame)]
    return []


def has_original_name(action: Any) -> bool | None:
    """Whether `action` is neither renamed nor a copy. None if it has no provenance."""
    provenance = _read_provenance(action)
    return provenance.name == action.name if provenance else None


def is_unedited(action: Any) -> bool:
    """Whether the curves and the pose markers of `action` are as Mambo wrote them."""
    if not (provenance := _read_provenance(action)):
        return _is_unedited_legacy_take(action)
    checksums = _compute_checksums(versions.list_all_fcurves(action))
    return (checksums, _list_pose_markers(action)) == (
        provenance.checksums,
        provenance.pose_markers,
    )
