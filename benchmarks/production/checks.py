"""The check type and its combinators. Model-written.

A detector returns a (frames,) mask of where its action is shown. Masks make order, overlap,
count and duration testable with the same detectors.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .body import Body
from .signals import FPS, Array, close_gaps, dilate_mask, find_runs, keep_sustained

Detector = Callable[[Body], Array]


@dataclass(frozen=True)
class Check:
    """Passes if `detect` marks any frame.

    Attributes:
        positive_clips: `fnmatch` patterns for the file stems of real clips that show the action.
        components: The checks that this one combines.
    """

    name: str
    detect: Detector
    positive_clips: tuple[str, ...] = ()
    components: tuple["Check", ...] = ()

    def __call__(self, body: Body) -> bool:
        return bool(self.detect(body).any())

    def add_clips(self, patterns: str) -> "Check":
        """A copy with the space-separated `patterns` as further positive clips."""
        return replace(self, positive_clips=(*self.positive_clips, *patterns.split()))


def define_check(patterns: str) -> Callable[[Detector], Check]:
    """Decorator that makes a check of a detector and its positive clips."""
    return lambda detect: Check(detect.__name__.removeprefix("detect_"), detect).add_clips(patterns)


def combine_checks(label: str, detect: Detector, *components: Check) -> Check:
    names = ", ".join(component.name for component in components)
    return Check(f"{label}({names})", detect, components=components)


def require_overlap(first: Check, second: Check, seconds: float = 0.4) -> Check:
    """Both actions at once, for at least `seconds`."""

    def detect(body: Body) -> Array:
        return keep_sustained(first.detect(body) & second.detect(body), seconds)

    return combine_checks("overlap", detect, first, second)


def require_sequence(*checks: Check) -> Check:
    """Each action starts no earlier than the previous one, and lies mostly after its end."""

    def detect(body: Body) -> Array:
        mask = np.zeros(len(body), bool)
        previous_start = previous_stop = -1
        used_runs = set()
        for check in checks:
            for start, stop in find_runs(check.detect(body)):
                if (check.name, start) in used_runs:
                    continue
                if start >= previous_start and (start + stop) / 2 >= previous_stop - 0.3 * FPS:
                    mask[start:stop] = True
                    previous_start, previous_stop = start, stop
                    used_runs.add((check.name, start))
                    break
            else:
                return np.zeros(len(body), bool)
        return mask

    return combine_checks("sequence", detect, *checks)


def require_interruption(gait: Check, event: Check) -> Check:
    """At least 0.4 s of `gait` before and after `event`. The gait may continue through it."""

    def detect(body: Body) -> Array:
        moving, mask = gait.detect(body), np.zeros(len(body), bool)
        for start, stop in find_runs(event.detect(body)):
            mask[start:stop] = min(moving[:start].sum(), moving[stop:].sum()) >= 0.4 * FPS
        return mask

    return combine_checks("interruption", detect, gait, event)


def require_absence(check: Check, *forbidden: Check) -> Check:
    """`check` passes, and no `forbidden` action occurs in the take."""

    def detect(body: Body) -> Array:
        return check.detect(body) & (not any(other(body) for other in forbidden))

    return combine_checks("absence", detect, check, *forbidden)


def require_count(check: Check, count: int) -> Check:
    """For a `check` that marks one run for each repetition."""

    def detect(body: Body) -> Array:
        runs = find_runs(check.detect(body))
        mask = np.zeros(len(body), bool)
        if len(runs) == count:
            mask[runs[0][0] : runs[-1][1]] = True
        return mask

    return combine_checks(f"count_{count}", detect, check)


def require_duration(check: Check, seconds: float) -> Check:
    """The longest run lasts `seconds`, within the larger of 20% and 0.7 s."""

    def detect(body: Body) -> Array:
        runs = find_runs(close_gaps(check.detect(body), 0.4))
        start, stop = max(runs, key=lambda run: run[1] - run[0], default=(0, 0))
        mask = np.zeros(len(body), bool)
        mask[start:stop] = abs((stop - start) / FPS - seconds) <= max(0.2 * seconds, 0.7)
        return mask

    return combine_checks(f"duration_{seconds:g}", detect, check)


def require_majority(check: Check) -> Check:
    """The action covers more than half of the take."""

    def detect(body: Body) -> Array:
        mask = check.detect(body)
        return mask & (mask.mean() > 0.5)

    return combine_checks("majority", detect, check)


def require_final(check: Check) -> Check:
    """The action is shown in the last 0.3 s of the take."""

    def detect(body: Body) -> Array:
        mask = check.detect(body)
        return mask & dilate_mask(mask, 0.3)[-1]

    return combine_checks("final", detect, check)
