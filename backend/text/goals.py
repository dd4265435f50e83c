"""Turns a clause that names an object into a pin, given where the character then is."""

import numpy as np

from ..arrays import Array
from ..constraints.landmarks import Landmark
from ..constraints.pin_parts import HAND_PARTS, PICK_UP, POSITION, PUT_DOWN, SEAT
from ..constraints.pins import Pin, find_prop_center, list_carries
from ..constraints.references import ASCEND, DESCEND, GO, TOUCH, Clause
from ..motion import filters
from ..staging.routes import RoutePlanner
from ..staging.stations import Stance

STANDING_DISTANCE = 0.45  # metres from an object that the character goes to
TOUCH_HEIGHT = 1.1  # metres above the ground, on an object that is tall enough
HAND_METRES = 0.1  # from the wrist to what it touches
SMALL_OBJECT_METRES = 0.15  # of a half height; a smaller object is touched at its centre
NEAR_METRES = 1.2
SAME_PLACE_METRES = 0.25  # from an object to a pin of the user's that stands for it
HOLD_SECONDS = {TOUCH: 0.5, PICK_UP: 0.15, PUT_DOWN: 0.15}
SPOT_DIRECTIONS = np.exp(2j * np.pi * np.arange(24) / 24)
PIN_ROLES = {GO: (POSITION,), ASCEND: (POSITION,), DESCEND: (POSITION,), SEAT: (SEAT,)}


def is_pin_for(pin: Pin, clause: Clause) -> bool:
    """Whether `pin` already does what `clause` asks for. Any pin at an object goes to it."""
    if clause.relation != GO and pin.role not in PIN_ROLES.get(clause.relation, HAND_PARTS):
        return False
    if (pin.prop_action == PUT_DOWN) != (clause.relation == PUT_DOWN):
        return False
    if not clause.landmark or clause.landmark.name == pin.name:
        return True
    points = np.r_[clause.landmark.outline, filters.to_floor(clause.landmark.center)]
    is_near = np.abs(points - filters.to_floor(pin.positions[0])).min() < SAME_PLACE_METRES
    return bool(is_near and not pin.prop_action and pin.name)


def is_possible(clause: Clause, earlier_pins: list[Pin]) -> bool:
    """A hand that the user has only pinned to an object has nothing to put down."""
    return clause.relation != PUT_DOWN or any(not c.put_down for c in list_carries(earlier_pins))


def create_goal_pin(
    clause: Clause, stance: Stance, routes: RoutePlanner, earlier_pins: list[Pin], fps: float
) -> Pin:
    """The pin starts at frame 0."""
    landmark, relation = clause.landmark, clause.relation
    held = [carry.pick_up for carry in list_carries(earlier_pins) if not carry.put_down]
    role, heading = PIN_ROLES.get(relation, ("",))[0], 0.0
    if relation == PUT_DOWN:
        pick_up = next((pin for pin in held if pin.role == clause.hand), held[-1])
        role, position = pick_up.role, _find_resting_place(landmark, pick_up, stance)
    else:
        assert landmark is not None
        position = _find_position(landmark, relation, stance, routes)
        if (center := find_prop_center(earlier_pins, landmark.name)) is not None:
            position = center
        heading = landmark.seat_heading if relation == SEAT else 0.0
        role = role or clause.hand or _choose_hand(position, stance, held)
    frames = np.arange(round(HOLD_SECONDS.get(relation, 0) * fps) + 1)
    return Pin(
        role=role,
        frames=frames,
        positions=np.tile(position, (len(frames), 1)),
        name=landmark.name if landmark else "",
        heading=heading,
        is_open=relation == SEAT,
        prop_action=relation if relation in (PICK_UP, PUT_DOWN) else "",
        prop_height=landmark.half_height if landmark and relation == PICK_UP else 0.0,
    )


def _find_position(
    landmark: Landmark, relation: str, stance: Stance, routes: RoutePlanner
) -> Array:
    if relation == SEAT:
        assert landmark.seat is not None
        return landmark.seat
    if relation in (ASCEND, DESCEND):
        return landmark.top if relation == ASCEND else landmark.exit
    if relation == PICK_UP or not len(landmark.outline):
        return landmark.center
    base = landmark.center[1] - landmark.half_height
    if relation == GO:
        outline = landmark.outline[:: len(landmark.outline) // 200 + 1]
        spots = (outline[:, None] + STANDING_DISTANCE * SPOT_DIRECTIONS).ravel()
        costs = np.abs(spots - stance.position)
        costs += 30 * np.maximum(0.7 * STANDING_DISTANCE - routes.measure_clearance(spots), 0)
        position = filters.from_floor(spots[costs.argmin()])
        position[1] = routes.sample_heights(spots[[costs.argmin()]], base + 0.2)[0]
        return position
    nearest = landmark.outline[np.abs(landmark.outline - stance.position).argmin()]
    height = landmark.center[1]
    if landmark.half_height > SMALL_OBJECT_METRES:
        height = np.clip(stance.height + TOUCH_HEIGHT, base, base + 2 * landmark.half_height + 0.05)
    position = filters.from_floor(
        nearest + HAND_METRES * np.exp(1j * np.angle(stance.position - nearest))
    )
    position[1] = height
    return position


def _find_resting_place(landmark: Landmark | None, pick_up: Pin, stance: Stance) -> Array:
    """Without a landmark: back where it was if that is near, and otherwise on the ground."""
    ahead = stance.position + STANDING_DISTANCE * np.exp(1j * stance.heading)
    if landmark:
        return landmark.surface[np.abs(filters.to_floor(landmark.surface) - ahead).argmin()]
    if abs(filters.to_floor(pick_up.positions[0]) - stance.position) < NEAR_METRES:
        return pick_up.positions[0] - np.array([0, pick_up.prop_height, 0])
    return filters.from_floor(np.array(ahead)) + np.array([0, stance.height, 0])


def _choose_hand(position: Array, stance: Stance, held: list[Pin]) -> str:
    left, right = HAND_PARTS
    offset = (filters.to_floor(position) - stance.position) * np.exp(-1j * stance.heading)
    hands = (left, right) if abs(offset) < NEAR_METRES and offset.imag > 0.1 else (right, left)
    return next((hand for hand in hands if all(pin.role != hand for pin in held)), hands[0])
