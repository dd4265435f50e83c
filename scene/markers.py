"""Adds timeline markers, and removes only those that Mambo added and the user has not changed.

Markers have no custom properties since Blender 5.0, so the scene stores their names and frames.
"""

import json
from collections.abc import Callable
from typing import Any

GENERATED_MARKERS_PROPERTY = "mambo_markers"

MarkerKey = tuple[str, int]  # name and frame


def _list_marker_keys(scene: Any) -> set[MarkerKey]:
    return {(marker.name, marker.frame) for marker in scene.timeline_markers}


def _read_generated_keys(scene: Any) -> set[MarkerKey]:
    try:
        keys = {(name, frame) for name, frame in json.loads(scene[GENERATED_MARKERS_PROPERTY])}
    except (KeyError, TypeError, ValueError):
        return set()
    return keys & _list_marker_keys(scene)


def add_markers(scene: Any, keys: list[MarkerKey], *, select: bool = True) -> None:
    """Adds each of `keys` that the scene does not have yet."""
    existing_keys, generated_keys = _list_marker_keys(scene), _read_generated_keys(scene)
    for name, frame in keys:
        if (name, frame) not in existing_keys:
            scene.timeline_markers.new(name, frame=frame).select = select
            generated_keys.add((name, frame))
    scene[GENERATED_MARKERS_PROPERTY] = json.dumps(sorted(generated_keys))


def remove_generated_markers(scene: Any, predicate: Callable[[Any], bool]) -> None:
    """Removes the matching markers that `add_markers` added, unless a camera is bound to them."""
    generated_keys = _read_generated_keys(scene)
    for marker in list(scene.timeline_markers):
        key = marker.name, marker.frame
        if key in generated_keys and not marker.camera and predicate(marker):
            generated_keys.remove(key)
            scene.timeline_markers.remove(marker)
    scene[GENERATED_MARKERS_PROPERTY] = json.dumps(sorted(generated_keys))
