"""Moves: actions with a known root trajectory, which share out the time between two stations."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..motion.postures import SEATED
from ..staging.routes import Route, RoutePlanner, resample_polyline
from ..staging.stations import Stance
from .actions import ActionInfo
from .planner import MIN_GAIT_SPEED, TURN_ANGLE_EXPONENT, Planner, Segment
from .strides import compute_stride_period

OPEN_SECONDS = (0.8, 2.5)  # the least and the usual time of an action with no natural length
MIN_TIME_SCALE = 0.7
BRISK_TIME_SCALES = (0.5, 0.8)  # the least and the usual, of turns and changes of posture
SEAT_STEP_METRES = 0.38  # from a seat to where one stands before it
MIN_NOMINAL_TRAVEL = 0.3  # metres; an action that travels less stays on its spot
MIN_NOMINAL_TURN = 0.6  # radians
MIN_TURN = 0.7  # radians; a smaller turn is made while walking
HEADING_BLEND_METRES = 0.4
CIRCLE_RADIUS = 1.3  # metres
# The slowest and the fastest m/s of a family of gaits. Others vary by these fractions.
FAMILY_SPEEDS = {"walk": (0.5, 2.1), "run": (1.8, 7.0)}
SPEED_RATIOS = (0.65, 1.6)
MIN_STEP_SECONDS = 0.8
SHORT_STEP_SPEEDS = (0.9, 0.5)  # the fastest and the usual m/s of a step without turning
PROFILE = (1 - np.cos(np.linspace(0, np.pi, 17))) / 2


@dataclass(frozen=True, eq=False, kw_only=True)
class Move:
    segment: Segment | None  # None continues the previous move's
    seconds: float
    min_seconds: float
    max_seconds: float
    positions: Array  # of the root, evenly spaced in time
    headings: Array
    level_metres: float = 0.0  # of a gait: how far its steps would go on level ground
    step_count: float = 0.0  # of a gait whose steps must fit the ground
    route: Route | None = None


def is_gait(action: ActionInfo) -> bool:
    return action.timing == "gait" and action.speed > MIN_GAIT_SPEED


def get_speed_range(action: ActionInfo) -> tuple[float, float]:
    """The slowest and the fastest m/s at which a gait still suits its name."""
    ratio_speeds = SPEED_RATIOS[0] * action.speed, SPEED_RATIOS[1] * action.speed
    return FAMILY_SPEEDS.get(action.family, ratio_speeds)


def wrap_angle(radians: float) -> float:
    return math.remainder(radians, math.tau)


def allocate_time(moves: list[Move], seconds: float) -> list[Move]:
    """`moves` with lengths whose sum is as near to `seconds` as their limits allow."""
    lengths = np.array([move.seconds for move in moves])
    minima = np.array([move.min_seconds for move in moves])
    maxima = np.minimum([move.max_seconds for move in moves], max(seconds, 0) + lengths)
    is_open = np.array([math.isinf(move.max_seconds) for move in moves], bool)
    for is_flexible in (is_open, ~is_open):
        excess = seconds - lengths.sum()
        slack = ((maxima if excess > 0 else minima) - lengths) * is_flexible
        if slack.any():
            lengths = lengths + slack * min(excess / slack.sum(), 1)
    return [replace(move, seconds=float(s)) for move, s in zip(moves, lengths, strict=True)]


def fit_gait(move: Move, actions: tuple[ActionInfo, ...]) -> Segment | None:
    """The move's segment, with the gait and the cadence that suit its speed."""
    segment = move.segment
    if not (segment and move.level_metres):
        return segment
    speed, family = move.level_metres / move.seconds, actions[segment.action].family
    indices = [i for i, action in enumerate(actions) if family and action.family == family]
    index = min(indices or [segment.action], key=lambda i: abs(np.log(actions[i].speed / speed)))
    period = compute_stride_period(actions[index], speed)
    if move.step_count:
        period = 2 * move.seconds / move.step_count
    return replace(segment, action=index, speed=speed, period=period)


class MoveBuilder:
    """Appends moves, each of which starts where the last one ended."""

    def __init__(self, planner: Planner, routes: RoutePlanner, stance: Stance) -> None:
        self.stance = stance
        self.moves: list[Move] = []
        self._planner, self._routes, self._actions = planner, routes, planner.actions

    def add_move(
        self,
        segment: Segment | None,
        limits: tuple[float, float, float],
        positions: Array | None = None,
        headings: Array | None = None,
    ) -> None:
        """`limits` are the least, the usual and the most seconds. By default the root stays."""
        stance = self.stance
        positions = np.array([stance.position]) if positions is None else positions
        headings = np.array([stance.heading]) if headings is None else headings
        self.moves.append(
            Move(
                segment=segment,
                min_seconds=limits[0],
                seconds=limits[1],
                max_seconds=limits[2],
                positions=positions,
                headings=headings
                - headings[0]
                + stance.heading
                + wrap_angle(headings[0] - stance.heading),
            )
        )
        posture = stance.posture
        if segment and self._actions[segment.action].role != "hold":
            posture = self._actions[segment.action].end_posture
        self.stance = replace(
            stance,
            position=complex(positions[-1]),
            heading=float(self.moves[-1].headings[-1]),
            posture=posture,
            seat=stance.seat if posture == SEATED else None,
        )

    def add_rest(self, seconds: float, min_seconds: float | None = None) -> None:
        segments = [move.segment for move in self.moves if move.segment]
        rest = Segment(
            action=self._planner.choose_rest(segments, self.stance.posture), seconds=seconds
        )
        self.add_move(rest, (seconds if min_seconds is None else min_seconds, seconds, seconds))

    def add_segment(self, segment: Segment, *, stays: bool = False) -> None:
        """An action of the prompt, which travels and turns as its clips do unless it `stays`."""
        action, stance = self._actions[segment.action], self.stance
        seconds = segment.seconds or OPEN_SECONDS[1]
        limits = (seconds * (1 if segment.is_timed else MIN_TIME_SCALE), seconds, seconds)
        if segment.seconds is None:
            limits = (*OPEN_SECONDS, math.inf)
        elif action.role == "transition":
            limits = (seconds * BRISK_TIME_SCALES[0], seconds * BRISK_TIME_SCALES[1], seconds)
        if is_gait(action) and not stays:
            self._add_free_gait(segment, seconds)
            return
        mirror = -1 if segment.is_left else 1
        travel = complex(action.velocity[0], mirror * action.velocity[1]) * action.seconds
        if segment.distance and travel:
            travel *= segment.distance / abs(travel)
        angle = mirror * (math.copysign(segment.angle or action.turn, action.turn))
        if SEATED in (action.start_posture, action.end_posture) and action.role == "transition":
            travel = math.copysign(SEAT_STEP_METRES, action.velocity[0])
        elif stays or not action.is_phased or abs(travel) < MIN_NOMINAL_TRAVEL:
            travel = 0j
        if not action.is_phased or abs(angle) < MIN_NOMINAL_TURN:
            angle = 0.0
        positions = stance.position + PROFILE * travel * np.exp(1j * stance.heading)
        self.add_move(segment, limits, positions, stance.heading + PROFILE * angle)

    def change_posture(self, posture: str) -> None:
        if posture != self.stance.posture:
            for segment in self._planner.create_transitions(self.stance.posture, posture):
                self.add_segment(segment)
            self.stance = replace(self.stance, posture=posture)

    def add_turn(self, heading: float) -> None:
        angle = wrap_angle(heading - self.stance.heading)
        if abs(angle) >= MIN_TURN:
            segment, seconds = self._create_turn(angle)
            limits = (seconds * BRISK_TIME_SCALES[0], seconds * BRISK_TIME_SCALES[1], seconds)
            self.add_move(segment, limits, None, self.stance.heading + PROFILE * angle)

    def add_step(self, position: complex, heading: float) -> None:
        """A move too short to turn towards: backward, sideways, or as part of a turn."""
        stance = self.stance
        travel, angle = position - stance.position, wrap_angle(heading - stance.heading)
        fastest, seconds = (abs(travel) / speed for speed in SHORT_STEP_SPEEDS)
        seconds, fastest = max(seconds, MIN_STEP_SECONDS), max(fastest, MIN_STEP_SECONDS / 2)
        if abs(angle) >= MIN_TURN:
            segment, turn_seconds = self._create_turn(angle)
            seconds = max(seconds, turn_seconds * BRISK_TIME_SCALES[1])
            fastest = max(fastest, turn_seconds * BRISK_TIME_SCALES[0])
        else:
            segment = self.choose_plain_gait(travel * np.exp(-1j * stance.heading) / seconds)
        positions = stance.position + np.linspace(0, travel, len(PROFILE))
        self.add_move(
            segment, (fastest, seconds, seconds), positions, stance.heading + PROFILE * angle
        )

    def choose_plain_gait(self, velocity: complex) -> Segment:
        """`velocity` is forward and leftward m/s."""
        gaits = [
            (
                index,
                is_left,
                complex(action.velocity[0], action.velocity[1] * (-1 if is_left else 1)),
            )
            for index, action in enumerate(self._actions)
            if action.is_plain_gait
            for is_left in ((False, True) if action.side else (False,))
        ]
        ratios = np.log((velocity or 1e-3) / np.array([gait[2] for gait in gaits]))
        index, is_left, _ = gaits[int((np.abs(ratios) + 2 * np.abs(ratios.imag)).argmin())]
        return Segment(action=index, seconds=None, is_left=is_left, speed=abs(velocity))

    def add_travel(self, segment: Segment, route: Route, *, is_moving: bool) -> None:
        """Turns towards `route` unless it `is_moving` already, and follows it in a gait."""
        action = self._actions[segment.action]
        sideways = -action.velocity[1] if segment.is_left else action.velocity[1]
        headings = route.directions - math.atan2(sideways, action.velocity[0])
        if not is_moving:
            self.add_turn(headings[0])
        distances = np.linspace(0, route.length, len(headings))
        blend = np.interp(distances, [0, min(HEADING_BLEND_METRES, route.length)], [1, 0])
        headings = headings + blend * wrap_angle(self.stance.heading - headings[0])
        step_length = action.speed * (action.period or 1) / 2
        steps = route.count_steps(step_length)
        level_metres = steps[-1] * step_length
        samples = np.linspace(0, steps[-1], len(steps))
        slowest, fastest = get_speed_range(action)
        speed = segment.speed or action.speed
        self.add_move(
            segment,
            (
                level_metres / max(fastest, speed),
                level_metres / speed,
                level_metres / min(slowest, speed),
            ),
            np.interp(samples, steps, route.points),
            np.interp(samples, steps, headings),
        )
        is_level = level_metres < route.length + step_length / 4
        self.moves[-1] = replace(
            self.moves[-1],
            level_metres=level_metres,
            step_count=0 if is_level else steps[-1],
            route=route,
        )
        self.stance = replace(
            self.stance, height=float(route.heights[-1]), posture=action.end_posture
        )

    def _add_free_gait(self, segment: Segment, seconds: float) -> None:
        """Goes straight on or in a circle, for its distance or its time, while the ground lasts."""
        action, stance = self._actions[segment.action], self.stance
        mirror = -1 if segment.is_left else 1
        speed = segment.speed or action.speed
        length = segment.distance or speed * seconds
        direction = stance.heading + math.atan2(mirror * action.velocity[1], action.velocity[0])
        distances = np.linspace(0, length, int(length / 0.1) + 2)
        curvature = mirror * math.copysign(action.side == "turn", action.turn) / CIRCLE_RADIUS
        steps = np.diff(distances) * np.exp(1j * (direction + curvature * distances[:-1]))
        points = resample_polyline(stance.position + np.r_[0, np.cumsum(steps)])
        route = self._routes.limit_route(points, stance.height)
        step_length = action.speed * (action.period or 1) / 2
        count = len(route.points)
        if not segment.distance:
            count = int(np.searchsorted(route.count_steps(step_length), length / step_length)) + 1
        route = Route(route.points[:count], route.heights[:count])
        if route.length < MIN_NOMINAL_TRAVEL:
            self.add_rest(seconds)
        else:
            self.add_travel(segment, route, is_moving=True)

    def _create_turn(self, angle: float) -> tuple[Segment, float]:
        turns = [index for index, action in enumerate(self._actions) if action.family == "turn"]
        index = min(turns, key=lambda i: abs(abs(self._actions[i].turn) - abs(angle)))
        action = self._actions[index]
        seconds = action.seconds * (abs(angle / action.turn)) ** TURN_ANGLE_EXPONENT
        return Segment(action=index, seconds=seconds, is_left=angle * action.turn < 0), seconds
