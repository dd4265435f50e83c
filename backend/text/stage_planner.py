"""Leads the character from station to station, with the prompt's actions in between."""

import math
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..constraints.motion_constraints import MotionConstraints
from ..constraints.pin_parts import HAND_PARTS, SEAT
from ..constraints.pins import Pin, list_carries
from ..motion import filters
from ..motion.postures import SEATED, STANDING
from ..staging.routes import RoutePlanner
from ..staging.spots import place_station, resolve_grasp
from ..staging.stations import Stance, Station
from ..staging.timing import create_timing_error
from .interpreter import Phrase
from .moves import SEAT_STEP_METRES, Move, MoveBuilder, allocate_time, is_gait, wrap_angle
from .planner import MIN_GAIT_SPEED, SETTLING_SECONDS, Planner, Segment

POSITION_TOLERANCE = 0.1  # metres that the body leans over instead of stepping
MAX_STEP_METRES = 0.6  # a longer way is walked facing forward
ARRIVAL_SECONDS = (0.2, 0.45)  # the least and the usual, for the body to stop and a hand to reach
RELEASE_SECONDS = (0.15, 0.4)
WALKING_SPEED, RUNNING_SPEED = 1.1, 2.6  # m/s
LOW_REACH_METRES = 0.55  # above the ground; a lower pin is stooped to
MAX_STOOP_SECONDS = 0.7  # a longer one is a crouch
STOOP_ACTION = "picks something up"
STOOP_SECONDS = (0.7, 1.15)  # the least and the usual, of each half
MIN_STOPPING_SPEED, STOP_SECONDS = 0.35, 0.3  # m/s
MIN_RISING_SECONDS = 1.0
MIN_HELD_ACTION_SECONDS = 0.8


class StagePlanner:
    """Call `visit_station` for each station in turn, and then `finish`. Times are in seconds."""

    def __init__(
        self,
        planner: Planner,
        constraints: MotionConstraints,
        fps: float,
        routes: RoutePlanner,
        stance: Stance,
    ) -> None:
        self.stance, self.routes = stance, routes
        self.start_time = self.time = constraints.first_frame / fps
        self.moves: list[Move] = []
        self.pins: list[Pin] = []  # as the limbs and the hips must meet them
        self.root_targets: list[tuple[Array, Array]] = []  # each station's times and positions
        self._planner, self._actions = planner, planner.actions
        self._constraints, self._fps = constraints, fps
        self._gait: Segment | None = None  # the prompt's latest
        self._progress = 0.0  # metres travelled
        self._is_moving = False
        self._velocity = 0j  # with which given poses end
        self._exit_seconds: tuple[float, float] | None = None  # of the last station's reach
        self._prop_heights = {
            carry.pick_up.role: carry.pick_up.prop_height
            for carry in list_carries(constraints.pins)
        }

    def locate_station(self, station: Station) -> Station:
        return place_station(station, self.stance, self.routes, self._constraints, self._fps)

    def needs_travel(self, station: Station) -> bool:
        """`station` has been placed."""
        assert station.positions is not None
        is_closed_path = len(self._constraints.path) and not (station.pins or station.is_keyed)
        return bool(
            is_closed_path or abs(station.positions[0] - self.stance.position) > POSITION_TOLERANCE
        )

    def measure_spare_seconds(
        self, station: Station, phrases: list[Phrase], *, passes: bool
    ) -> float:
        """What remains at least, once `phrases` are done and `station` is reached."""
        moves = self._plan_approach(station, phrases, passes=passes).moves
        return station.frames[0] / self._fps - self.time - sum(move.min_seconds for move in moves)

    def compute_arrival_frame(self, station: Station, phrases: list[Phrase], haste: float) -> int:
        """`haste` is 0 for the usual pace, and 1 for the fastest."""
        moves = self._plan_approach(station, phrases, passes=False).moves
        seconds = sum(move.seconds + haste * (move.min_seconds - move.seconds) for move in moves)
        return math.ceil((self.time + seconds) * self._fps) + 1

    def visit_station(
        self, station: Station, phrases: list[Phrase], *, passes: bool = False
    ) -> None:
        """Does `phrases`, and arrives at `station` on time. It stops there unless it `passes`."""
        assert station.positions is not None
        arrival = station.frames[0] / self._fps
        start = self._constraints.start
        can_jump = station.is_keyed or station.seat or not (start and start.continues)
        if not self.moves and arrival <= self.time + 1 / self._fps and can_jump:
            self._start_at(station)
        else:
            self._travel_to(station, phrases, passes=passes)
        self._is_moving = passes
        self._velocity = 0j
        if station.is_keyed and len(station.frames) > 1:
            self._velocity = complex(station.positions[-1] - station.positions[-2]) * self._fps
        self._exit_seconds = None
        if station.limb_pins:
            self._exit_seconds = STOOP_SECONDS if self._needs_stoop(station) else RELEASE_SECONDS
        if station.seat:
            self.stance = replace(self.stance, seat=station.seat)
            self.pins.append(station.seat.hold(station.frames[0], station.frames[-1]))
        for pin in station.pins:
            if pin.prop_height:
                self._prop_heights[pin.role] = pin.prop_height
            if pin.role != SEAT:
                self.pins.append(resolve_grasp(pin, station, self._prop_heights.get(pin.role, 0)))
        self.root_targets.append((station.frames / self._fps, station.positions))

    def fill_station(self, station: Station, phrases: list[Phrase]) -> int:
        """Fills the station's range with the first `phrases` that suit it. Returns their count."""
        assert station.positions is not None
        seconds = (station.frames[-1] - station.frames[0]) / self._fps
        headings = station.headings
        if headings is None:
            headings = np.full(len(station.frames), self.stance.heading)
        velocity = (station.positions[-1] - station.positions[0]) / max(seconds, 1e-6)
        builder, count = self._create_builder(), 0
        if abs(velocity) > MIN_GAIT_SPEED and station.posture in (None, STANDING):
            if station.headings is None:
                deltas = filters.compute_deltas(station.positions)
                headings = np.unwrap(np.angle(deltas + 1e-3 * velocity / self._fps))
            gait = builder.choose_plain_gait(velocity * np.exp(-1j * headings.mean()))
            builder.add_move(gait, (seconds,) * 3)
        elif self._needs_stoop(station):
            builder.add_move(None, (seconds,) * 3)
        elif seconds > MIN_HELD_ACTION_SECONDS and not station.is_keyed:
            count = self._add_held_actions(builder, phrases, seconds)
        moves = allocate_time(builder.moves, seconds)
        builder.moves = moves
        if (spare := seconds - sum(move.seconds for move in moves)) > 1e-6:
            builder.add_rest(spare)
        self._commit_moves(
            _place_moves(builder.moves, station.positions, headings, self.stance), builder
        )
        if self.moves:
            last = self.moves[-1]
            self.stance = replace(
                self.stance,
                position=complex(station.positions[-1]),
                heading=float(last.headings[-1]),
            )
        return count

    def finish(self, phrases: list[Phrase], end_time: float | None) -> None:
        """Does the remaining `phrases`. Without `end_time`, they get the time that they need."""
        builder = self._create_builder()
        self._add_exit(builder)
        segments = self._plan_segments(phrases, builder.stance.posture)
        if not (segments and is_gait(self._actions[segments[0].action])):
            self._add_stop(builder)
        seconds = None if end_time is None else end_time - self.time
        seat = self.stance.seat
        must_rise = bool(seat and not seat.is_open) or (
            self.stance.posture == "crouch" and self._exit_seconds
        )
        if must_rise and not segments and (seconds is None or seconds > MIN_RISING_SECONDS):
            builder.change_posture(STANDING)
        if segments and seconds is None:
            seconds = self._planner.compute_take_seconds(segments, 0)
            seconds += sum(move.seconds for move in builder.moves)
        if segments and seconds is not None:
            remaining = max(seconds - sum(move.seconds for move in builder.moves), 0.1)
            for segment in self._planner.schedule_segments(segments, remaining, 1000):
                length = (segment.end - segment.start) / 1000
                first_index = len(builder.moves)
                builder.add_segment(replace(segment, seconds=length))
                if not segment.distance:
                    builder.moves[first_index:] = [
                        replace(move, seconds=move.seconds if move.route else length)
                        for move in builder.moves[first_index:]
                    ]
        if end_time is None and not segments:
            builder.add_rest(SETTLING_SECONDS)
        elif end_time is not None:
            spare = end_time - self.time - sum(move.seconds for move in builder.moves)
            if spare < 0 and not segments:
                builder.moves = allocate_time(builder.moves, end_time - self.time)
            elif spare > (0.3 if segments else 0):
                builder.add_rest(spare)
        self._commit_moves(builder.moves, builder)

    def _create_builder(self) -> MoveBuilder:
        return MoveBuilder(self._planner, self.routes, self.stance)

    def _commit_moves(self, moves: list[Move], builder: MoveBuilder) -> None:
        for move in moves:
            if move.seconds <= 0:
                continue
            end_time = self.time + move.seconds
            action = self._actions[move.segment.action] if move.segment else None
            if action and action.role != "hold" and action.end_posture != SEATED:
                self.stance = replace(self.stance, seat=None)
            if self.stance.seat:  # it stays on the seat until it rises
                index = max(i for i, pin in enumerate(self.pins) if pin.role == SEAT)
                pin = self.pins[index]
                self.pins[index] = pin.hold(
                    pin.frames[0], max(pin.frames[-1], round(end_time * self._fps))
                )
            self.moves.append(move)
            self.time = end_time
            self._progress += move.route.length if move.route else 0
        self.stance = builder.stance

    def _start_at(self, station: Station) -> None:
        assert station.positions is not None
        ceiling = max(station.height, self.stance.height) + 0.1 * (not station.seat)
        if station.seat:
            ceiling = station.height - 0.2
        self.stance = Stance(
            position=complex(station.positions[0]),
            heading=self.stance.heading if station.headings is None else station.headings[0],
            height=float(self.routes.sample_heights(station.positions[:1], ceiling)[0]),
            posture=station.posture or self.stance.posture,
        )
        self.start_time = self.time = station.frames[0] / self._fps

    def _travel_to(self, station: Station, phrases: list[Phrase], *, passes: bool) -> None:
        seconds = station.frames[0] / self._fps - self.time
        builder = self._plan_approach(station, phrases, passes=passes)
        if sum(move.min_seconds for move in builder.moves) > seconds:
            builder = self._plan_approach(station, phrases, passes=passes, runs=True)
        routes = [move.route for move in builder.moves if move.route]
        if (missing := sum(move.min_seconds for move in builder.moves) - seconds) > 1e-6:
            metres = sum(route.length for route in routes)
            raise create_timing_error(station, metres, missing, self._constraints, self._fps)
        for route in routes:
            self.routes.warn_if_blocked(route, station.description)
        self._gait = self._find_gait(self._plan_segments(phrases, self.stance.posture))[1]
        moves = allocate_time(builder.moves, seconds)
        if (spare := seconds - sum(move.seconds for move in moves)) > 1e-6:
            # It waits before it leaves, but after a hand has let go.
            index = int(self._exit_seconds is not None)
            waiter = self._create_builder()
            waiter.add_rest(spare)
            moves.insert(index, waiter.moves[0])
        self._commit_moves(moves, builder)

    def _plan_segments(self, phrases: list[Phrase], posture: str) -> list[Segment]:
        return self._planner.plan_segments(phrases, posture)

    def _find_gait(self, segments: list[Segment]) -> tuple[int, Segment | None]:
        """The last gait of `segments` and its index, or else the latest one and their count."""
        for index, segment in reversed(list(enumerate(segments))):
            if is_gait(self._actions[segment.action]):
                return index, replace(segment, footsteps=None, distance=None)
        return len(segments), self._gait

    def _add_stop(self, builder: MoveBuilder) -> None:
        """Given poses that end in mid-stride need room to slow down."""
        if abs(self._velocity) > MIN_STOPPING_SPEED:
            direction = self._velocity * np.exp(-1j * builder.stance.heading)
            positions = builder.stance.position + np.array([0, self._velocity * STOP_SECONDS])
            builder.add_move(builder.choose_plain_gait(direction), (STOP_SECONDS,) * 3, positions)

    def _add_exit(self, builder: MoveBuilder) -> None:
        if self._exit_seconds is STOOP_SECONDS:
            builder.add_move(None, (*STOOP_SECONDS, STOOP_SECONDS[1]))
        elif self._exit_seconds:
            builder.add_rest(RELEASE_SECONDS[1], RELEASE_SECONDS[0])

    def _plan_approach(
        self, station: Station, phrases: list[Phrase], *, passes: bool, runs: bool = False
    ) -> MoveBuilder:
        assert station.positions is not None
        builder = self._create_builder()
        self._add_exit(builder)
        segments = self._plan_segments(phrases, self.stance.posture)
        gait_index, gait = self._find_gait(segments)
        if gait_index:
            self._add_stop(builder)
        for segment in segments[:gait_index]:
            builder.add_segment(segment)
        if gait is None:
            gait = builder.choose_plain_gait(RUNNING_SPEED if runs else WALKING_SPEED)
            # "Waves" goes on while it walks.
            last = phrases[-1] if phrases else None
            if last and segments[-1].seconds is None and self._actions[last.action].layer:
                gait = replace(gait, layer=last)
        position = complex(station.positions[0])
        heading = None if station.headings is None else float(station.headings[0])
        posture = station.posture or STANDING
        if self._needs_crouch(station):
            posture = "crouch"
        stance = builder.stance
        is_there = abs(position - stance.position) <= POSITION_TOLERANCE
        is_there &= not self.needs_travel(station)
        if not (is_there and stance.posture == posture != STANDING):
            if posture == SEATED and heading is not None:
                position += SEAT_STEP_METRES * np.exp(1j * heading)
            builder.change_posture(STANDING)
            is_closed_path = is_there != (abs(position - stance.position) <= POSITION_TOLERANCE)
            self._add_way(
                builder, gait, position, heading, force=is_closed_path and posture != SEATED
            )
            for segment in segments[gait_index + 1 :]:
                builder.add_segment(segment, stays=True)
            if builder.stance.posture != posture:
                builder.change_posture(STANDING)
            if heading is not None:
                builder.add_turn(heading)
            builder.change_posture(posture)
        if self._needs_stoop(station):
            is_left = station.limb_pins[0].role == HAND_PARTS[0]
            stoop = Segment(action=self._find_stoop(), seconds=1, is_left=is_left)
            builder.add_move(stoop, (*STOOP_SECONDS, STOOP_SECONDS[1]))
        elif not passes and (posture == STANDING or station.limb_pins) and not station.is_keyed:
            builder.add_rest(ARRIVAL_SECONDS[1], ARRIVAL_SECONDS[0])
        return builder

    def _add_way(
        self,
        builder: MoveBuilder,
        gait: Segment,
        position: complex,
        heading: float | None,
        *,
        force: bool,
    ) -> None:
        stance = builder.stance
        distance = abs(position - stance.position)
        is_moving = self._is_moving and not builder.moves
        if distance > (POSITION_TOLERANCE if is_moving else MAX_STEP_METRES) or force:
            route = self.routes.find_route(stance.position, position, stance.height, self._progress)
            is_moving &= abs(wrap_angle(route.directions[0] - stance.heading)) < 2.2
            builder.add_travel(gait, route, is_moving=is_moving)
            if len(self._constraints.path):  # a path is travelled at whatever pace fills the time
                move = builder.moves[-1]
                builder.moves[-1] = replace(move, max_seconds=4 * move.max_seconds)
        elif distance > POSITION_TOLERANCE:
            builder.add_step(position, stance.heading if heading is None else heading)

    def _add_held_actions(self, builder: MoveBuilder, phrases: list[Phrase], seconds: float) -> int:
        posture = builder.stance.posture
        for count, phrase in enumerate(phrases):
            segments = self._plan_segments([phrase], posture)
            actions = [self._actions[segment.action] for segment in segments]
            stays = all(
                action.role == "hold" or (action.end_posture == posture and not is_gait(action))
                for action in actions
            )
            needed = self._planner.compute_min_seconds(segments)
            if not stays or needed + sum(move.min_seconds for move in builder.moves) > seconds:
                return count
            for segment in segments:
                builder.add_segment(segment, stays=True)
        return len(phrases)

    def _find_stoop(self) -> int:
        return next(
            (i for i, action in enumerate(self._actions) if action.name == STOOP_ACTION), -1
        )

    def _is_low(self, station: Station) -> bool:
        hands = [pin for pin in station.limb_pins if pin.role in HAND_PARTS]
        if not hands or station.posture != STANDING or station.is_keyed:
            return False
        assert station.positions is not None
        height = max(pin.positions[:, 1].max() for pin in hands)
        ground_height = self.routes.sample_heights(station.positions[:1], height)[0]
        return bool(height - ground_height < LOW_REACH_METRES)

    def _needs_stoop(self, station: Station) -> bool:
        is_brief = len(station.frames) <= MAX_STOOP_SECONDS * self._fps
        return is_brief and self._find_stoop() >= 0 and self._is_low(station)

    def _needs_crouch(self, station: Station) -> bool:
        return self._is_low(station) and not self._needs_stoop(station)


def _place_moves(
    moves: list[Move], positions: Array, headings: Array, stance: Stance
) -> list[Move]:
    """Consecutive `moves`, which together have the root at `positions` and `headings`."""
    headings = headings - headings[0] + stance.heading + wrap_angle(headings[0] - stance.heading)
    total = sum(move.seconds for move in moves)
    placed, start = [], 0.0
    for move in moves:
        indices = np.linspace(start, start + move.seconds, len(positions) + 1) / max(total, 1e-9)
        knots = np.linspace(0, 1, len(positions))
        placed.append(
            replace(
                move,
                positions=np.interp(indices, knots, positions),
                headings=np.interp(indices, knots, headings),
            )
        )
        start += move.seconds
    return placed
