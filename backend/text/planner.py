"""Gives each phrase its time, and inserts the transitions between postures."""

import math
import re
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..constraints.landmarks import Landmark
from .actions import LAYER_POSTURES, STANDING, ActionInfo, TimedAction
from .interpreter import Phrase
from .request import OPEN_TAKE_SECONDS
from .strides import compute_stride_period

OPEN_SECONDS = 3.0  # of an action with no natural length, when the take has no length either
MIN_OPEN_SECONDS = 1.2
SETTLING_SECONDS = 0.7  # after the last action of a take with no stated length
COUNT_MARGIN_SECONDS = 0.3  # of a counted oscillation, which the blend to the next action hides
MIN_GAIT_SPEED = 0.2  # m/s
MIN_TIME_SCALE = 0.7  # actions are sped up by at most this, to fit a take
MIN_RUN_SPEED = 2.0  # m/s
# "Crouches" gets into its posture, where "crouches in a corner" starts in it.
_BARE_POSTURE_VERB = re.compile(r"(?:sit|kneel|crouch|lie)(?:e?s)?")
MAX_REPETITIONS = 200
MAX_SPEED = 12.0  # m/s
TURN_ANGLE_EXPONENT = 0.5  # a turn's time grows with this power of its angle


@dataclass(frozen=True, kw_only=True)
class Segment:
    action: int
    seconds: float | None  # None takes an equal part of the time that remains
    is_left: bool = False
    layer: Phrase | None = None
    words: str = ""  # empty for a transition or a rest that the planner adds
    is_timed: bool = False  # the prompt fixes `seconds`, so they are never scaled
    is_counted: bool = False  # `seconds` is a whole number of the action's periods
    speed: float | None = None  # m/s
    distance: float | None = None
    footsteps: int | None = None
    angle: float | None = None  # radians, without a sign
    period: float | None = None  # seconds in a stride that must fit the ground
    look_at: Landmark | None = None
    start: int = 0  # frames, set by `schedule_segments`
    end: int = 0


class Planner:
    def __init__(self, actions: tuple[ActionInfo, ...]) -> None:
        self.actions = actions
        self._hold = next(index for index, action in enumerate(actions) if action.role == "hold")
        self._idles = {a.start_posture: i for i, a in enumerate(actions) if a.role == "idle"}
        self._transitions = {
            (action.start_posture, action.end_posture): index
            for index, action in enumerate(actions)
            if action.role == "transition"
        }

    def plan_segments(self, phrases: list[Phrase], posture: str | None = None) -> list[Segment]:
        """Without `posture`, the take starts in the one that its first action needs."""
        segments: list[Segment] = []
        for phrase in phrases:
            if not posture and _BARE_POSTURE_VERB.fullmatch(phrase.text) and not phrase.layer:
                posture = STANDING
            phrase = self._adapt_to_posture(self._choose_variant(phrase), posture)
            phrase = self._adapt_to_speed(phrase, segments)
            action = self.actions[phrase.action]
            if action.role == "hold":
                phrase = replace(phrase, action=self.choose_rest(segments, posture or STANDING))
            elif posture and posture != action.start_posture:
                segments += self.create_transitions(posture, action.start_posture)
            if phrase.layer and action.role == "transition":
                segments += self._expand_phrase(replace(phrase, layer=None))
                phrase = replace(phrase, action=self._idles.get(action.end_posture, self._hold))
            segments += self._expand_phrase(phrase)
            if action.role != "hold":
                posture = action.end_posture
        return segments

    def compute_natural_seconds(self, segments: list[Segment]) -> float:
        return sum(segment.seconds or OPEN_SECONDS for segment in segments)

    def compute_take_seconds(self, segments: list[Segment], path_length: float) -> float:
        """The length of a take that is left to the prompt. `path_length` is 0 without a path."""
        fixed_seconds = sum(segment.seconds or 0 for segment in segments)
        open_segments = [segment for segment in segments if segment.seconds is None]
        speeds = [s.speed or self.actions[s.action].speed for s in open_segments]
        if path_length and max(speeds, default=0) > MIN_GAIT_SPEED:
            return fixed_seconds + path_length / max(speeds)
        if open_segments:
            if len(segments) == 1:
                return OPEN_TAKE_SECONDS
            settling_seconds = SETTLING_SECONDS if self._ends_with_one_shot(segments) else 0
            return self.compute_natural_seconds(segments) + settling_seconds
        is_stopped_by_clock = segments[-1].is_timed and not (
            segments[-1].footsteps or segments[-1].is_counted
        )
        return fixed_seconds + (0 if is_stopped_by_clock else SETTLING_SECONDS)

    def compute_min_seconds(self, segments: list[Segment]) -> float:
        if len(segments) == 1 and segments[0].seconds is None:
            return 0.0  # any part of a walk shows it
        return sum(_compute_min_seconds(segment) for segment in segments)

    def add_lead_in(self, segments: list[Segment], lead_in: float, seconds: float) -> list[Segment]:
        """Rests first for `lead_in` seconds, or for as much of that as the take can spare."""
        first = self.actions[segments[0].action]
        lead_in = min(lead_in, seconds - self.compute_natural_seconds(segments))
        if lead_in <= 0 or first.timing != "once" or first.start_posture not in self._idles:
            return segments
        return [Segment(action=self._idles[first.start_posture], seconds=lead_in), *segments]

    def schedule_segments(self, segments: list[Segment], seconds: float, fps: int) -> list[Segment]:
        """Segments with their frames. They cover at least `seconds`, and more if they must."""
        segments = list(segments)
        fixed_seconds = sum(segment.seconds or 0 for segment in segments)
        rest_seconds = self._compute_rest_seconds(segments, seconds - fixed_seconds)
        if rest_seconds > 0:
            postures = [
                self.actions[s.action].end_posture for s in segments if s.action != self._hold
            ]
            rest = self.choose_rest(segments, postures[-1] if postures else STANDING)
            segments.append(Segment(action=rest, seconds=rest_seconds))
            fixed_seconds += rest_seconds
        open_count = sum(segment.seconds is None for segment in segments)
        open_seconds = max((seconds - fixed_seconds) / max(open_count, 1), MIN_OPEN_SECONDS)
        lengths = np.array([segment.seconds or open_seconds for segment in segments])
        slack = lengths - [min(_compute_min_seconds(s), s.seconds or math.inf) for s in segments]
        excess = lengths.sum() - seconds
        if excess > 1e-6 and slack.sum() > 0:
            lengths -= slack * min(excess / slack.sum(), 1)
        boundaries = np.round(np.r_[0, np.cumsum(lengths)] * fps).astype(int).tolist()
        timed = [
            replace(segment, start=start, end=end)
            for segment, start, end in zip(segments, boundaries, boundaries[1:], strict=False)
            if end > start
        ]
        return timed or [replace(segments[0], end=1)]

    def list_timed_actions(self, segments: list[Segment], fps: int) -> list[TimedAction]:
        """The conditioning of scheduled segments. A repeating action fills its segment."""
        timed_actions = []
        for segment in segments:
            base = TimedAction(
                index=segment.action,
                start=segment.start,
                end=segment.end,
                is_left=segment.is_left,
                words=segment.words,
            )
            if not segment.footsteps:  # these have their own contacts
                action = self.actions[segment.action]
                period = segment.period or compute_stride_period(action, segment.speed)
                base = replace(base, period=period * fps)
            is_open = segment.seconds is None or segment.is_timed
            repeats = is_open and self.actions[segment.action].is_phased
            timed_actions += self._repeat_action(base, None, fps) if repeats else [base]
            if layer := segment.layer:
                timed = replace(
                    base,
                    period=0.0,
                    index=layer.action,
                    is_left=bool(layer.is_left),
                    is_layer=True,
                    words=layer.text,
                )
                action = self.actions[layer.action]
                count = layer.quantities.count or (1 if action.timing == "once" else None)
                count = count or action.default_count
                if action.is_phased:
                    timed_actions += self._repeat_action(timed, count, fps)
                    continue
                if count and action.period:
                    end = timed.start + max(round(count * action.period * fps), 1)
                    timed = replace(timed, end=min(end, timed.end))
                timed_actions.append(replace(timed, period=action.period * fps))
        return timed_actions

    def _ends_with_one_shot(self, segments: list[Segment]) -> bool:
        return segments[-1].is_counted or self.actions[segments[-1].action].timing == "once"

    def _compute_rest_seconds(self, segments: list[Segment], free_seconds: float) -> float:
        """The part of `free_seconds` that follows the last segment. Open segments take the rest."""
        open_count = sum(segment.seconds is None for segment in segments)
        if not open_count:
            return free_seconds
        if not self._ends_with_one_shot(segments):
            return 0.0
        last = self.actions[segments[-1].action]
        # A new posture is worth holding for as long as an open segment.
        limit = free_seconds / (open_count + 1)
        if last.start_posture == last.end_posture:
            limit = min(limit, SETTLING_SECONDS)
        return min(limit, free_seconds - open_count * OPEN_SECONDS)

    def _repeat_action(
        self, timed: TimedAction, count: float | None, fps: int
    ) -> list[TimedAction]:
        """`count` repetitions in the middle of `timed`, or else as many as fill it."""
        length, period = timed.end - timed.start, self.actions[timed.index].seconds * fps
        margin = max(length - count * period, 0) / 2 if count else 0
        repetitions = min(max(round(count or length / period), 1), MAX_REPETITIONS, length)
        edges = np.linspace(timed.start + margin, timed.end - margin, repetitions + 1).round()
        return [replace(timed, start=int(start), end=int(end)) for start, end in pairwise(edges)]

    def _choose_variant(self, phrase: Phrase) -> Phrase:
        """The action of the same family that is nearest to the stated quantities."""
        action, quantities = self.actions[phrase.action], phrase.quantities
        speed = _compute_speed(phrase)
        family = [
            i
            for i, other in enumerate(self.actions)
            if action.family and other.family == action.family
        ]
        index = phrase.action
        if family and action.timing == "gait" and speed:
            index = min(family, key=lambda i: abs(self.actions[i].speed - speed))
        elif family and action.side == "turn" and (angle := quantities.angle):
            index = min(family, key=lambda i: abs(abs(self.actions[i].turn) - angle))
        return replace(
            phrase, action=index, layer=phrase.layer and self._choose_variant(phrase.layer)
        )

    def _adapt_to_posture(self, phrase: Phrase, posture: str | None) -> Phrase:
        """A seated character waves from the chair, and "gets up" rises from wherever it is."""
        action = self.actions[phrase.action]
        if posture is None or posture == action.start_posture or action.role == "hold":
            return phrase
        if action.role == "transition":
            if posture == action.end_posture:
                return replace(phrase, action=self._idles.get(posture, self._hold))
            index = self._transitions.get((posture, action.end_posture), phrase.action)
            return replace(phrase, action=index)
        if (
            action.role == "idle"
            and action.start_posture == STANDING
            and "stand" not in phrase.text
        ):
            return replace(phrase, action=self._hold)  # "waits" does not rise from a chair
        can_layer = action.layer and action.timing != "gait" and posture in LAYER_POSTURES
        if can_layer and posture in self._idles:
            return replace(phrase, action=self._idles[posture], layer=phrase, is_left=None)
        return phrase

    def _adapt_to_speed(self, phrase: Phrase, segments: list[Segment]) -> Phrase:
        """A runner leaps without stopping."""
        name = self.actions[phrase.action].at_speed
        if name and segments and self.actions[segments[-1].action].speed > MIN_RUN_SPEED:
            index = next((i for i, a in enumerate(self.actions) if a.name == name), phrase.action)
            return replace(phrase, action=index)
        return phrase

    def create_transitions(self, start_posture: str, end_posture: str) -> list[Segment]:
        pairs = (start_posture, STANDING), (STANDING, end_posture)
        indices = [self._transitions[pair] for pair in pairs if pair in self._transitions]
        return [Segment(action=index, seconds=self.actions[index].seconds) for index in indices]

    def choose_rest(self, segments: list[Segment], posture: str) -> int:
        """What the character does after `segments` when the prompt says nothing."""
        if segments:
            action = self.actions[segments[-1].action]
            has_fallen = action.is_phased and posture not in (STANDING, "seat")
            if action.settles or has_fallen:
                return self._hold
        return self._idles.get(posture, self._idles.get(STANDING, self._hold))

    def _expand_phrase(self, phrase: Phrase) -> list[Segment]:
        action, quantities = self.actions[phrase.action], phrase.quantities
        segment = Segment(
            action=phrase.action,
            seconds=quantities.seconds,
            is_left=bool(phrase.is_left),
            layer=phrase.layer,
            words=phrase.text,
            look_at=phrase.look_at,
            is_timed=bool(quantities.seconds),
        )
        if action.timing == "gait":
            return [self._plan_gait(segment, phrase)]
        if not action.is_phased:
            count = quantities.count or (not phrase.layer and action.default_count)
            if action.period and count and not quantities.seconds:
                duration = count * action.period + COUNT_MARGIN_SECONDS
                return [replace(segment, seconds=duration, is_timed=True, is_counted=True)]
            seconds = segment.seconds or self._compute_layer_seconds(phrase.layer)
            return [replace(segment, seconds=seconds)]
        if action.timing == "cycle" and not quantities.count:
            return [segment]
        seconds = action.seconds / phrase.pace
        if quantities.angle and action.side == "turn":
            seconds *= (quantities.angle / max(abs(action.turn), 1)) ** TURN_ANGLE_EXPONENT
            segment = replace(segment, angle=quantities.angle)
        changes_pose = action.settles or action.start_posture != action.end_posture
        if quantities.seconds and not quantities.count and not changes_pose and not segment.angle:
            return [segment]
        once = replace(segment, seconds=seconds, is_timed=False, distance=quantities.distance)
        if changes_pose and quantities.seconds:  # "kneels for 2 seconds"
            rest = self.choose_rest([once], action.end_posture)
            return [once, replace(segment, action=rest, layer=None)]
        count = min(max(round(quantities.count or 1), 1), MAX_REPETITIONS)
        if action.start_posture != action.end_posture:
            returning = self.create_transitions(action.end_posture, action.start_posture)
            return [once, *returning] * (count - 1) + [once]
        if action.settles and count > 1:
            lowering = Segment(action=self._idles.get(action.end_posture, self._hold), seconds=0.7)
            return [once, lowering] * count
        return [once] * count

    def _compute_layer_seconds(self, layer: Phrase | None) -> float | None:
        """The time that a layer needs, or None if it can fill any."""
        if not layer:
            return None
        action = self.actions[layer.action]
        count = layer.quantities.count or action.default_count or (action.timing == "once")
        return (
            action.seconds if action.is_phased else action.period
        ) * count or layer.quantities.seconds

    def _plan_gait(self, segment: Segment, phrase: Phrase) -> Segment:
        action, quantities = self.actions[phrase.action], phrase.quantities
        speed = _compute_speed(phrase)
        if not speed and phrase.pace != 1 and not action.family and action.speed > 0:
            speed = action.speed * phrase.pace
        segment = replace(segment, speed=speed)
        if footsteps := quantities.footsteps or quantities.count:
            count = min(max(round(footsteps), 1), MAX_REPETITIONS)
            if action.side == "travel":
                count *= 2  # a step to the side includes the foot that closes it
            return replace(segment, footsteps=count, seconds=count * action.seconds, is_timed=True)
        if quantities.distance:
            seconds = quantities.distance / (speed or max(action.speed, 0.3))
            return replace(
                segment, distance=quantities.distance, seconds=seconds, is_timed=bool(speed)
            )
        return segment


def _compute_speed(phrase: Phrase) -> float | None:
    quantities = phrase.quantities
    speed = quantities.speed
    if not speed and quantities.distance and quantities.seconds:
        speed = quantities.distance / quantities.seconds
    return speed and min(speed, MAX_SPEED)


def _compute_min_seconds(segment: Segment) -> float:
    if segment.seconds is None:
        return MIN_OPEN_SECONDS
    return segment.seconds * (1 if segment.is_timed else MIN_TIME_SCALE)
