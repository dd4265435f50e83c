"""Measures the checks against real clips."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from .body import Body
from .checks import Check


@dataclass(frozen=True)
class ValidationResult:
    """A rate is None if it has no clips.

    Attributes:
        false_positive_rate: Over all clips that the check does not list. It is an upper bound,
            because an unlisted clip can show the action too.
        untested_fingers: Positive clips that have no fingers and passed on the other conditions.
    """

    true_positive_rate: float | None
    false_positive_rate: float | None
    true_positives: list[str]
    false_negatives: list[str]
    false_positives: list[str]
    untested_fingers: list[str]


def collect_checks(checks: Iterable[Check]) -> list[Check]:
    """`checks` and all their components, with one entry for each name."""
    collected: dict[str, Check] = {}
    for check in checks:
        for candidate in (*collect_checks(check.components), check):
            if candidate.name not in collected or candidate.positive_clips:
                collected[candidate.name] = candidate
    return list(collected.values())


def validate_checks(checks: Iterable[Check], clips: dict[str, Body]) -> dict[str, ValidationResult]:
    """True and false positive rates of `checks` and their components, by check name.

    `clips` is keyed by file stem. In-place cycles must already be looped and given their travel.
    """
    bodies = {name: replace(body, skip_missing_fingers=True) for name, body in clips.items()}
    results = {}
    for check in collect_checks(checks):
        expected = {n for n in bodies if any(fnmatchcase(n, p) for p in check.positive_clips)}
        passed = {name for name, body in bodies.items() if check(body)}
        true_positives = sorted(passed & expected)
        negative_count = len(bodies) - len(expected)
        results[check.name] = ValidationResult(
            len(true_positives) / len(expected) if expected else None,
            len(passed - expected) / negative_count if negative_count else None,
            true_positives,
            sorted(expected - passed),
            sorted(passed - expected),
            [
                n
                for n in true_positives
                if not check(replace(bodies[n], skip_missing_fingers=False))
            ],
        )
    return results
