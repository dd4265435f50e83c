"""Chooses where to stand, and which way to face, so that a station's pins are within reach."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..constraints.character_state import STANDARD_REACH_HEIGHT
from ..constraints.motion_constraints import MotionConstraints
from ..constraints.pin_parts import HAND_PARTS, PICK_UP, PUT_DOWN
from ..constraints.pins import Pin
from ..diffusion.smooth_root import smooth_trajectory
from ..errors import MamboError
from ..motion import filters
from ..motion.postures import SEATED, STANDING
from .routes import RoutePlanner
from .stations import Stance, Station

# Heights above the ground, and at each the comfortable and the largest distance from the root.
HAND_HEIGHTS = (0.05, 0.6, 0.95, 1.3, 1.65, STANDARD_REACH_HEIGHT)
HAND_COMFORT = (0.42, 0.42, 0.4, 0.45, 0.38, 0.15)
HAND_LIMIT = (0.65, 0.8, 0.85, 0.85, 0.6, 0.25)
SEATED_HAND_LIMIT = (0.55, 0.9, 0.95, 0.6, 0.0, 0.0)
FOOT_HEIGHTS = (0.1, 0.6, 1.3)
FOOT_COMFORT = (0.15, 0.42, 0.55)
FOOT_LIMIT = (0.45, 0.7, 0.65)
MIN_PIN_HEIGHT = -0.05  # metres
# Radians from straight ahead to the middle of each limb's range.
BEARINGS = {"left_hand": 0.4, "right_hand": -0.4, "left_foot": 0.3, "right_foot": -0.3}
BEARING_RANGE = 1.0  # to each side, within which the character does not turn
STEP_METRES = 0.15  # a stretch that saves stepping to a comfortable spot
STANDING_CLEARANCE = 0.22  # metres from the root to an obstacle
SPOT_RADII = np.linspace(0.05, 0.9, 18)
SPOT_DIRECTIONS = np.exp(2j * np.pi * np.arange(32) / 32)
# Costs of a metre, relative to a metre of walking.
DISCOMFORT_COST, CROWDING_COST, OVERREACH_COST = 4, 30, 100
MIN_FOLLOWED_METRES = 0.7  # a target that moves further is followed on foot
FOLLOW_SIGMA_SECONDS = 0.3
PALM_METRES = 0.09  # from the wrist to the centre of a prop


def place_station(
    station: Station,
    stance: Stance,
    routes: RoutePlanner,
    constraints: MotionConstraints,
    fps: float,
) -> Station:
    """`station` with its positions. Raises MamboError if a limb cannot reach its pin."""
    if not station.limb_pins:
        return station
    placer = _Placer(station, routes, constraints)
    positions, headings, posture = station.positions, station.headings, station.posture
    can_stay_seated = stance.posture == SEATED and (not stance.seat or stance.seat.is_open)
    if positions is None:
        positions = np.full(len(station.frames), stance.position)
        if can_stay_seated and placer.measure_overreach(positions, SEATED).max() <= 0:
            headings, posture = np.full(len(positions), stance.heading), SEATED
        elif np.abs(placer.centers - placer.centers[0]).max() > MIN_FOLLOWED_METRES:
            positions, headings = placer.follow_targets(fps)
        else:
            positions[:] = placer.choose_spot(stance)
    posture = posture or STANDING
    placer.check_reach(positions, posture)
    if headings is None:
        headings = placer.face_targets(positions, stance)
    return replace(station, positions=positions, headings=headings, posture=posture)


def resolve_grasp(pin: Pin, station: Station, prop_height: float) -> Pin:
    """A prop's pin as the position of the wrist, and the direction in which the hand points."""
    if pin.prop_action not in (PICK_UP, PUT_DOWN):
        return pin
    assert station.positions is not None
    center = pin.positions + np.array([0, prop_height * (pin.prop_action == PUT_DOWN), 0])
    offset = filters.to_floor(center[0]) - station.positions[pin.frames[0] - station.frames[0]]
    heading = float(np.angle(offset)) - BEARINGS[pin.role]
    wrist = center - filters.from_floor(np.array(PALM_METRES * np.exp(1j * heading)))
    return replace(pin, positions=wrist, heading=heading)


class _Placer:
    def __init__(
        self, station: Station, routes: RoutePlanner, constraints: MotionConstraints
    ) -> None:
        self._station, self._routes, self._constraints = station, routes, constraints
        self._pins = station.limb_pins
        held = [pin.hold(station.frames[0], station.frames[-1]) for pin in self._pins]
        self.centers = np.mean([filters.to_floor(pin.positions) for pin in held], axis=0)
        self._bearing = float(np.mean([BEARINGS[pin.role] for pin in self._pins]))

    def _measure_heights(self, pin: Pin, points: Array, targets: Array) -> Array:
        """Of `targets` above the ground at `points`, as they are for a standard body."""
        ceiling = targets[..., 1].min() + (0.0 if pin.role in HAND_PARTS else 0.2)
        heights = targets[..., 1] - self._routes.sample_heights(points, ceiling)
        if pin.role not in HAND_PARTS:
            return heights
        reach_height = self._constraints.proportions.reach_height
        return heights + (STANDARD_REACH_HEIGHT - reach_height) * np.clip(
            (heights - 0.6) / (reach_height - 0.6), 0, 1
        )

    def _measure_excess(
        self, pin: Pin, points: Array, targets: Array, posture: str
    ) -> tuple[Array, Array]:
        """Metres by which `targets` are beyond the comfortable distance, and beyond the limit."""
        heights = self._measure_heights(pin, points, targets)
        distances = np.abs(filters.to_floor(targets) - points)
        knots, comfort, limit, scale = FOOT_HEIGHTS, FOOT_COMFORT, FOOT_LIMIT, 1.0
        tables: tuple[tuple[float, ...], ...] = (knots, comfort, limit)
        if pin.role in HAND_PARTS:
            scale = self._constraints.proportions.arm_scale
            distances = distances - PALM_METRES * bool(pin.prop_action)
            tables = (HAND_HEIGHTS, HAND_COMFORT, HAND_LIMIT)
            if posture == SEATED:
                tables = (HAND_HEIGHTS, HAND_COMFORT, SEATED_HAND_LIMIT)
        comfortable, largest = (
            np.interp(heights, tables[0], table) * scale for table in tables[1:]
        )
        vertical = np.maximum(heights - tables[0][-1], MIN_PIN_HEIGHT - heights)
        return distances - comfortable, np.maximum(distances - largest, vertical)

    def measure_overreach(self, positions: Array, posture: str) -> Array:
        """(pins,) metres, with the root at `positions` over the station's frames."""
        first_frame = self._station.frames[0]
        return np.array(
            [
                self._measure_excess(
                    pin, positions[pin.frames - first_frame], pin.positions, posture
                )[1].max()
                for pin in self._pins
            ]
        )

    def check_reach(self, positions: Array, posture: str) -> None:
        overreach = self.measure_overreach(positions, posture)
        if overreach.max() <= 0:
            return
        constraints, pin = self._constraints, self._pins[int(overreach.argmax())]
        points = positions[pin.frames - self._station.frames[0]]
        heights = self._measure_heights(pin, points, pin.positions)
        limit = (HAND_HEIGHTS if pin.role in HAND_PARTS else FOOT_HEIGHTS)[-1]
        remedy = "closer to the seat" if posture == SEATED else "closer to the other pins"
        if heights.min() < MIN_PIN_HEIGHT:
            remedy = "higher, out of the ground"
        elif heights.max() > limit:
            remedy = "lower"
        centimetres = np.ceil(100 * overreach.max() * constraints.proportions.scene_metres) + 1
        raise MamboError(
            f"{pin.describe(constraints.scene_frame)} is out of reach. "
            f"Move it {centimetres:.0f} cm {remedy}."
        )

    def choose_spot(self, stance: Stance) -> complex:
        ring = self.centers.mean() + np.outer(SPOT_RADII, SPOT_DIRECTIONS).ravel()
        spots = np.r_[stance.position, ring]
        clearances = self._routes.measure_clearance(spots)
        costs = np.abs(spots - stance.position)
        costs += CROWDING_COST * np.maximum(STANDING_CLEARANCE - clearances, 0)
        costs[0] = -DISCOMFORT_COST * STEP_METRES if stance.posture == STANDING else np.inf
        for pin in self._pins:
            targets = pin.positions[np.linspace(0, len(pin.frames) - 1, 5).astype(int), None]
            excess, overreach = self._measure_excess(pin, spots, targets, STANDING)
            costs += DISCOMFORT_COST * np.abs(excess).max(0) / len(self._pins)
            costs += OVERREACH_COST * np.maximum(overreach + 0.05, 0).max(0)
        return complex(spots[costs.argmin()])

    def follow_targets(self, fps: float) -> tuple[Array, Array]:
        """The root walks behind the targets, facing the way in which they go."""
        centers = smooth_trajectory(self.centers, FOLLOW_SIGMA_SECONDS * fps)
        velocity = filters.compute_deltas(centers)
        bias = 0.1 * (centers[-1] - centers[0]) / len(centers)  # decides it while they rest
        headings = np.unwrap(np.angle(filters.smooth_gaussian(velocity + bias, fps / 2)))
        distance = 0.85 * min(HAND_COMFORT[:4]) * self._constraints.proportions.arm_scale
        return centers - distance * np.exp(1j * (headings + 2 * self._bearing)), headings

    def face_targets(self, positions: Array, stance: Stance) -> Array:
        """It turns only as far as it must from the direction in which it arrives."""
        arrival = stance.heading
        if abs(positions[0] - stance.position) > 3 * STEP_METRES:
            arrival = float(np.angle(positions[0] - stance.position))
        offsets = self.centers - positions
        errors = np.angle(offsets * np.exp(-1j * (arrival + self._bearing)))
        errors *= np.abs(offsets) > STEP_METRES  # a target under the body has no direction
        if np.abs(errors).max() < BEARING_RANGE:
            return np.full(len(positions), arrival)
        return arrival + np.unwrap(errors)
