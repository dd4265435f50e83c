"""Decides which phrases of a prompt come before, during and after each station."""

import logging
import math
from dataclasses import dataclass, field, replace

import numpy as np

from ..constraints.motion_constraints import MotionConstraints
from ..constraints.pin_parts import HAND_PARTS, LOOK, POSITION
from ..constraints.pins import Pin
from ..constraints.references import GO, Clause
from ..constraints.targets import ConstraintTargets
from ..motion import filters
from ..motion.humanoid import Humanoid
from ..motion.postures import SEATED, STANDING
from ..staging.routes import RoutePlanner
from ..staging.stations import Station, create_station, find_start, list_stations
from .actions import ActionInfo
from .goals import create_goal_pin, is_pin_for, is_possible
from .interpreter import Phrase
from .moves import is_gait
from .planner import SETTLING_SECONDS, Planner
from .request import MAX_SECONDS
from .stage_planner import POSITION_TOLERANCE, StagePlanner

logger = logging.getLogger(__name__)

# Actions that a hand's pin performs, and so replaces.
REACH_ACTIONS = (
    "reaches out",
    "reaches up",
    "picks something up",
    "takes from a table",
    "presses a button",
)
MIN_PASSING_SPEED = 0.45  # m/s to the next station, at which a waypoint is passed without a stop
SEATED_PAUSE_SECONDS = 0.9  # before whatever a seated character does next
DESTINATION_SPEED_RATIO = 1.2  # of the gait's usual speed, on the way to a later block's pin


@dataclass(frozen=True, kw_only=True)
class Script:
    phrases: list[Phrase]
    # Each clause that names an object, with the number of phrases that come before it.
    goals: list[tuple[int, Clause]] = field(default_factory=list)


class ScriptPlanner:
    def __init__(
        self,
        actions: tuple[ActionInfo, ...],
        script: Script,
        constraints: MotionConstraints,
        body: Humanoid,
        fps: float,
    ) -> None:
        """If `constraints` have no last frame, the take gets the time that it needs."""
        self._actions, self._planner = actions, Planner(actions)
        self._constraints, self._body, self._fps = constraints, body, fps
        self._phrases = [self._adapt_to_ground(phrase) for phrase in script.phrases]
        self._goals = script.goals
        self._end_time = None if constraints.last_frame is None else constraints.last_frame / fps
        self._routes = RoutePlanner(constraints)
        self.goal_pins: list[Pin] = []  # those that the prompt makes

    def plan_moves(self) -> StagePlanner:
        anchors = self._time_goals()
        self.goal_pins = [pin for pin in anchors if pin not in self._constraints.pins]
        constraints = replace(self._constraints, pins=(*self._constraints.pins, *self.goal_pins))
        stations = self._list_stations(constraints)
        stage = self._create_stage(constraints, stations)
        phrases, limits = self._anchor_stations(stations, anchors)
        index = 0
        for number, station in enumerate(stations):
            later_limits = [limit for limit in limits[number:] if limit is not None]
            limit = later_limits[0] if later_limits else len(phrases)
            station = stage.locate_station(station)
            passes = self._passes_through(station, stations[number + 1 :])
            count = limit - index
            if limits[number] is None:
                count = self._count_fitting_phrases(stage, station, phrases[index:limit], passes)
            is_at_start = station.frames[0] <= constraints.first_frame + 1
            count *= not is_at_start
            stage.visit_station(station, phrases[index : index + count], passes=passes)
            index = self._advance_index(phrases, index, count)
            later_limits = [limit for limit in limits[number + 1 :] if limit is not None]
            limit = later_limits[0] if later_limits else len(phrases)
            index = self._advance_index(
                phrases, index, stage.fill_station(station, phrases[index:limit])
            )
        index += self._approach_destination(stage, phrases[index:])
        stage.finish(phrases[index:], self._end_time)
        return stage

    def _adapt_to_ground(self, phrase: Phrase) -> Phrase:
        """Stairs of the scene are walked on. The network's own stairs have other steps."""
        action = self._actions[phrase.action]
        climbs = is_gait(action) and abs(action.climb) > 0.1 and action.start_posture == STANDING
        walks = [index for index, other in enumerate(self._actions) if other.family == "walk"]
        if climbs and walks and self._constraints.ground:
            return replace(phrase, action=walks[0])
        return phrase

    def _list_stations(self, constraints: MotionConstraints) -> list[Station]:
        if constraints.last_frame is None:
            # The end of a path has no time yet.
            last_frame = round(MAX_SECONDS * self._fps)
            constraints = replace(constraints, last_frame=last_frame, path=constraints.path[:0])
        return list_stations(ConstraintTargets(constraints, self._body, self._fps))

    def _create_stage(
        self, constraints: MotionConstraints, stations: list[Station]
    ) -> StagePlanner:
        stance = find_start(constraints, stations)
        return StagePlanner(self._planner, constraints, self._fps, self._routes, stance)

    def _time_goals(self) -> dict[Pin, int]:
        """Each goal's pin, and the number of phrases before it."""
        if not self._goals:
            return {}
        anchors, usual_end = self._rehearse_goals(0.0)
        if self._end_time is None or usual_end <= self._end_time:
            return anchors
        fastest_end = self._rehearse_goals(1.0)[1]
        if fastest_end > self._end_time:
            logger.warning("The prompt needs a longer take: try %d seconds.", math.ceil(usual_end))
        haste = (usual_end - self._end_time) / max(usual_end - fastest_end, 1e-6)
        anchors = self._rehearse_goals(min(1.05 * haste, 1))[0]
        return {
            pin: count
            for pin, count in anchors.items()
            if pin.frames[-1] <= self._end_time * self._fps
        }

    def _rehearse_goals(self, haste: float) -> tuple[dict[Pin, int], float]:
        """Also returns the time at which the prompt would end."""
        constraints = self._constraints
        stations = self._list_stations(constraints)
        stage = self._create_stage(constraints, stations)
        if stations and stations[0].frames[0] <= constraints.first_frame:
            first = stage.locate_station(stations[0])
            stage.visit_station(first, [])
            stage.fill_station(first, [])
        anchors: dict[Pin, int] = {}
        index = 0
        for number, (count, clause) in enumerate(self._goals):
            next_count, next_clause = [*self._goals, (-1, clause)][number + 1]
            pins = [pin for pin in constraints.body_pins if pin not in anchors]
            pin = next((pin for pin in pins if is_pin_for(pin, clause)), None)
            names = [item.landmark and item.landmark.name for item in (clause, next_clause)]
            is_approach = next_count == count and names[0] == names[1]
            if clause.relation == GO and is_approach and not (pin and pin.role == POSITION):
                continue  # the next goal decides where to go
            earlier_pins = [*constraints.pins, *anchors]
            if not (pin or is_possible(clause, earlier_pins)):
                continue
            phrases = self._phrases[index:count]
            if pin:
                station = stage.locate_station(create_station(pin, constraints.scene_frame))
            else:
                pin = create_goal_pin(clause, stage.stance, self._routes, earlier_pins, self._fps)
                station = create_station(pin, constraints.scene_frame)
                station = stage.locate_station(
                    replace(station, description=pin.name or "The ground")
                )
                frame = stage.compute_arrival_frame(station, phrases, haste)
                if stage.stance.posture == SEATED and not phrases:
                    frame += round((1 - haste) * SEATED_PAUSE_SECONDS * self._fps)
                station, pin = station.shift(frame), pin.shift(frame)
            stage.visit_station(station, phrases)
            stage.fill_station(station, [])
            anchors[pin], index = count, count
        arrival_time = stage.time
        if index == len(self._phrases):  # rising from a last seat is not part of the prompt
            return anchors, arrival_time + (1 - haste) * SETTLING_SECONDS
        stage.finish(self._phrases[index:], None)
        return anchors, stage.time - 0.4 * haste * (stage.time - arrival_time)

    def _anchor_stations(
        self, stations: list[Station], anchors: dict[Pin, int]
    ) -> tuple[list[Phrase], list[int | None]]:
        """The phrases that no station performs, and for each station how many come before it."""
        counts = [
            max((anchors[pin] for pin in station.pins if pin in anchors), default=None)
            for station in stations
        ]
        replaced, index = [], 0
        for number, station in enumerate(stations):
            end = next(
                (count for count in counts[number:] if count is not None), len(self._phrases)
            )
            if counts[number] is None and station.frames[0] > self._constraints.first_frame:
                matches = (
                    i
                    for i in range(index, end)
                    if self._describes_station(self._phrases[i], station)
                )
                counts[number] = match = next(matches, None)
                if match is not None and self._is_replaced(self._phrases[match]):
                    replaced.append(match)
                    index = match + 1
            index = max(index, counts[number] or 0)
        phrases = [phrase for i, phrase in enumerate(self._phrases) if i not in replaced]
        return phrases, [
            None if count is None else count - sum(i < count for i in replaced) for count in counts
        ]

    def _describes_station(self, phrase: Phrase, station: Station) -> bool:
        action = self._actions[phrase.action]
        if station.seat:
            return action.end_posture == SEATED
        has_hand = any(pin.role in HAND_PARTS for pin in station.pins)
        return has_hand and action.name in REACH_ACTIONS

    def _is_replaced(self, phrase: Phrase) -> bool:
        action = self._actions[phrase.action]
        is_bare = not (phrase.layer or phrase.quantities.seconds)
        return action.name in REACH_ACTIONS or (bool(action.role) and is_bare)

    def _count_fitting_phrases(
        self, stage: StagePlanner, station: Station, phrases: list[Phrase], passes: bool
    ) -> int:
        """How many of `phrases` come before a station that none of them describes."""
        gaits = [is_gait(self._actions[phrase.action]) for phrase in phrases]
        first_gait = gaits.index(True) if any(gaits) else len(phrases)
        limit = min(first_gait + stage.needs_travel(station), len(phrases))
        if station.limb_pins and station.posture == SEATED:
            postures = [self._actions[phrase.action] for phrase in phrases[:limit]]
            limit = next(
                (i for i, action in enumerate(postures) if action.role == "transition"), limit
            )
        for count in range(limit, 0, -1):
            # A gait that is too slow is reported, and not exchanged for another.
            is_only_gait = count == 1 and first_gait == 0
            if (
                is_only_gait
                or stage.measure_spare_seconds(station, phrases[:count], passes=passes) >= 0
            ):
                return count
        return 0

    def _advance_index(self, phrases: list[Phrase], index: int, count: int) -> int:
        """A last phrase with no end, such as "waves", goes on between and after the stations."""
        if count and index + count == len(phrases):
            last, action = phrases[-1], self._actions[phrases[-1].action]
            is_open = self._planner.plan_segments([last])[-1].seconds is None
            if is_open and not is_gait(action) and (last.layer or not action.role):
                return len(phrases) - 1
        return index + count

    def _passes_through(self, station: Station, later: list[Station]) -> bool:
        assert station.positions is not None
        if (
            station.is_keyed
            or abs(station.positions[-1] - station.positions[0]) > 3 * POSITION_TOLERANCE
        ):
            return station.posture in (None, STANDING)
        if len(station.frames) > 1 or any(pin.role != POSITION for pin in station.pins):
            return False
        if not (later or station.pins):
            return self._constraints.is_followed  # the end of a path
        if not later:
            return (
                self._end_time is not None and station.frames[0] >= self._end_time * self._fps - 1
            )
        following = later[0]
        position = following.positions
        if position is None:
            position = filters.to_floor(following.pins[0].positions)
        seconds = (following.frames[0] - station.frames[0]) / self._fps
        return bool(abs(position[0] - station.positions[0]) > MIN_PASSING_SPEED * seconds)

    def _approach_destination(self, stage: StagePlanner, phrases: list[Phrase]) -> int:
        """Lets a last gait lead towards a later block's pin. Returns the count of phrases used."""
        pin = self._constraints.destination
        if not (pin and phrases and self._end_time and is_gait(self._actions[phrases[-1].action])):
            return 0
        station = stage.locate_station(create_station(pin, self._constraints.scene_frame))
        assert station.positions is not None
        position = complex(station.positions[0]) + 0.4 * np.exp(1j * pin.heading) * bool(
            station.seat
        )
        route = self._routes.find_route(stage.stance.position, position, stage.stance.height, 0)
        frames = np.array([round(self._end_time * self._fps)])
        for point in route.points[: 0 : -max(len(route.points) // 12, 1)]:
            waypoint = Station(
                frames=frames, description=station.description, positions=np.array([point])
            )
            passes = point != route.points[-1] or pin.role == POSITION
            spare = stage.measure_spare_seconds(waypoint, phrases, passes=passes)
            if spare > (1 - 1 / DESTINATION_SPEED_RATIO) * (self._end_time - stage.time):
                stage.visit_station(waypoint, phrases, passes=passes)
                return len(phrases)
        return 0


def list_look_pins(stage: StagePlanner, fps: float) -> list[Pin]:
    """One for each run of moves whose phrase looks at an object."""
    pins: list[Pin] = []
    time, previous = stage.start_time, None
    for move in stage.moves:
        landmark = move.segment.look_at if move.segment else previous
        frames = round(time * fps), round((time + move.seconds) * fps)
        if landmark and landmark is previous:
            pins[-1] = pins[-1].hold(pins[-1].frames[0], frames[1])
        elif landmark:
            pin = Pin(
                role=LOOK,
                frames=np.zeros(1, int),
                positions=landmark.center[None],
                name=landmark.name,
            )
            pins.append(pin.hold(*frames))
        time, previous = time + move.seconds, landmark
    return pins
