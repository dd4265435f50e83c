"""Converts between stored pins and the backend's, and finds a place for a pin on a mesh."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from mathutils import Matrix

from ..backend.arrays import Array
from ..backend.constraints.pin_parts import HAND_PARTS, LOOK, PICK_UP, PUT_DOWN, SEAT
from ..backend.constraints.pins import Pin, find_prop_center
from . import geometry, pins
from .evaluation import isolate_object
from .playback import CharacterSpace

SEAT_TOLERANCE_METRES = 0.05  # a mesh whose origin is this near to its seat's height marks the seat
MAX_MOVING_FRAMES = 100_000


def sample_points(obj: Any, frames: Array, read_point: Callable[[Any], Any]) -> Array:
    """(frames, ...): what `read_point` returns for `obj` as evaluated at each of `frames`."""
    ancestor = obj
    while ancestor and not (ancestor.animation_data or ancestor.constraints or ancestor.rigid_body):
        ancestor = ancestor.parent
    if not ancestor:
        value = np.array(read_point(obj), float)
        return np.tile(value, (len(frames), *[1] * value.ndim))
    with isolate_object(obj) as evaluate_frame:
        return np.array(
            [np.array(read_point(evaluate_frame(frame))) for frame in frames.tolist()], float
        )


def read_look_pin(obj: Any, frames: Array, origin_frame: float, space: CharacterSpace) -> Pin:
    """`frames` count from `origin_frame`."""
    points = sample_points(obj, origin_frame + frames, geometry.get_focus_point)
    return Pin(role=LOOK, frames=frames, positions=space.to_points(points), name=obj.name)


def read_pins(
    stored_pins: Iterable[Any], space: CharacterSpace, last_frame: int
) -> tuple[Pin, ...]:
    """In scene frames. The part of a pin after `last_frame` is mostly left out."""
    result: list[Pin] = []
    for stored in sorted(stored_pins, key=lambda stored: stored.start_frame):
        end_frame = min(stored.end_frame, last_frame + 1, stored.start_frame + MAX_MOVING_FRAMES)
        frames = np.arange(stored.start_frame, end_frame + 1)
        if stored.part == LOOK:
            result.append(read_look_pin(stored.target, frames, 0, space))
            continue
        matrices = sample_points(stored.target, frames, lambda obj: obj.matrix_world)
        prop_action = stored.prop_action if stored.part in HAND_PARTS else "none"
        pin = Pin(
            role=stored.part,
            frames=frames,
            positions=space.to_points(matrices[:, :3, 3]),
            name=pins.get_object_name(stored),
            heading=space.to_heading(-matrices[0, :3, 1]) if stored.part == SEAT else 0.0,
            is_open=len(frames) == 1,
            prop_action=prop_action if prop_action in (PICK_UP, PUT_DOWN) else "",
        )
        if prop_action == PICK_UP:
            landmark = geometry.read_landmark(stored.target, space)
            offset = landmark.center - space.to_points(
                np.array(stored.target.matrix_world.translation)
            )
            center = find_prop_center(result, pin.name)
            positions = (
                pin.positions + offset if center is None else np.tile(center, (len(frames), 1))
            )
            pin = replace(pin, positions=positions, prop_height=landmark.half_height)
        result.append(pin)
    return tuple(result)


def store_prompt_pin(armature: Any, pin: Pin, space: CharacterSpace, take_frame: int) -> None:
    """`pin` is in scene frames."""
    obj: Any = geometry.get_scene_object(pin.name) if pin.name else None
    if pin.prop_action != PICK_UP and not (pin.role == LOOK and obj.type != "MESH"):
        label = (pin.prop_action or pin.role).replace("_", " ").title()
        obj = _create_marker(
            f"{pin.name} {label}".strip(), pin.positions[0], pin.heading, space, obj
        )
    first_frame, last_frame = map(int, pin.frames[[0, -1]])
    stored = pins.add_pin(
        armature, pin.role, obj, first_frame, last_frame, pin.prop_action or "none"
    )
    pins.mark_as_generated(stored, take_frame)


def find_pin_target(obj: Any, part: str, prop_action: str, space: CharacterSpace) -> Any:
    """`obj`, or for a seat or a put-down on a mesh, a new empty on its surface."""
    if obj.type == "EMPTY" and not (obj.children or obj.instance_collection):
        return obj
    if part != SEAT and prop_action != PUT_DOWN:
        return obj
    landmark = geometry.read_landmark(obj, space)
    origin = space.to_points(np.array(obj.matrix_world.translation))
    if prop_action == PUT_DOWN:
        return _create_marker(f"{obj.name} Put Down", landmark.surface.mean(0), 0, space, obj)
    if landmark.seat is None or abs(landmark.seat[1] - origin[1]) < SEAT_TOLERANCE_METRES:
        return obj
    return _create_marker(f"{obj.name} Seat", landmark.seat, landmark.seat_heading, space, obj)


def _create_marker(
    name: str, position: Array, heading: float, space: CharacterSpace, parent: Any
) -> Any:
    """Its -Y is along `heading`."""
    points = space.to_world(
        np.array([position, position + np.array([np.sin(heading), 0, np.cos(heading)])])
    )
    x, y, _ = points[1] - points[0]
    matrix = Matrix.Translation(points[0].tolist()) @ Matrix.Rotation(np.arctan2(x, -y), 4, "Z")
    return pins.create_marker(name, matrix, parent)
