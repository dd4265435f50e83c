"""A suite's entries and their scores."""

from collections.abc import Iterable
from dataclasses import dataclass

from .checks import Check

GROUPS = ("quantities", "manner", "acting", "action", "combinations")
Row = tuple[str, Check] | tuple[str, Check, float]


@dataclass(frozen=True)
class Case:
    """`seconds` is the length to request. None leaves the length to the prompt."""

    group: str
    prompt: str
    check: Check
    seconds: float | None = None


def build_cases(**groups: list[Row]) -> tuple[Case, ...]:
    return tuple(Case(group, *row) for group in GROUPS for row in groups[group])


def compute_group_scores(results: Iterable[tuple[Case, bool]]) -> dict[str, float]:
    """The fraction of takes that passed, for each group in `results` and for "all"."""
    outcomes: dict[str, list[bool]] = {"all": []}
    for case, passed in results:
        outcomes["all"].append(passed)
        outcomes.setdefault(case.group, []).append(passed)
    return {group: sum(values) / len(values) for group, values in outcomes.items() if values}
