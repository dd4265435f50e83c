"""Reads counts, distances, speeds, angles and durations from a phrase."""

import math
import re
from dataclasses import dataclass

_NUMBER_WORDS = {
    **{
        word: float(value)
        for value, word in enumerate(
            [
                "one",
                "two",
                "three",
                "four",
                "five",
                "six",
                "seven",
                "eight",
                "nine",
                "ten",
                "eleven",
                "twelve",
            ],
            start=1,
        )
    },
    **{"fifteen": 15, "twenty": 20, "thirty": 30, "forty five": 45, "sixty": 60, "ninety": 90},
    **{"a couple of": 2, "a couple": 2, "a few": 3, "several": 4, "a dozen": 12, "half a": 0.5},
    **{"a single": 1, "a double": 2, "a triple": 3},
}
_WORDS = "|".join(sorted(_NUMBER_WORDS, key=len, reverse=True))
_NUMBER = rf"(?<![\w.-])(?P<number>\d+(?:[.,]\d+)?|\.\d+|(?:{_WORDS})\b)(?P<half> and a half)?[ -]?"
_HEDGE = r"(?:\b(?:for|at|by|about|around|roughly|exactly|approximately|over|through) )*"
_SECOND = r"(?:/| per | a )s(?:ec(?:ond)?)?"
_HOUR = r"(?:/| per | an )h(?:ou)?r?"

# For each field of `Quantities`, its units as patterns, with their sizes. Speeds are matched first.
_UNITS: dict[str, dict[str, float]] = {
    "speed": {
        rf"m(?:et(?:er|re)s?)?{_SECOND}|mps": 1,
        rf"k(?:m|ilomet(?:er|re)s?){_HOUR}|kph": 1 / 3.6,
        rf"miles?{_HOUR}|mph": 0.447,
        rf"f(?:ee)?t{_SECOND}": 0.3048,
    },
    "distance": {
        "m|met(?:er|re)s?": 1,
        "cm|centimet(?:er|re)s?": 0.01,
        "ft|feet": 0.3048,
        "inch(?:es)?": 0.0254,
        "yards?|yds?": 0.9144,
    },
    "seconds": {"s|secs?|seconds?": 1, "mins?|minutes?": 60},
    "angle": {r"°|deg(?:ree)?s?": math.pi / 180, "full turns?|revolutions?": math.tau},
    "count": {"times?|x|reps?|repetitions?": 1},
}
_FIXED_PHRASES: dict[str, tuple[str, float]] = {
    r"\bonce(?! more| again)(?<!at once)\b": ("count", 1),
    r"\btwice\b": ("count", 2),
    r"\bthrice\b": ("count", 3),
    r"(?:\bfor |(?<=wait )|(?<=waits ))a (?:second|moment|beat)\b": ("seconds", 1),
}
_TURN_FRACTIONS = {"quarter": math.pi / 2, "half": math.pi, "full": math.tau}
_FOOTSTEPS = r"(?=(?:\w+ )?(?:(?:side|foot)?steps?|paces?|strides?)\b)"
# "2 punches" is a count, and "two hands" is not.
_PLURAL_NOUN = (
    r"(?!(?:\w+ )?(?:hand|arm|leg|finger|knee|blade|sword|fist)s\b)(?=(?:[\w-]+ ){0,2}[\w-]+s\b)"
)


@dataclass(frozen=True, kw_only=True)
class Quantities:
    """None where the phrase states nothing."""

    count: float | None = None
    footsteps: float | None = None
    distance: float | None = None  # metres
    speed: float | None = None  # m/s
    angle: float | None = None  # radians
    seconds: float | None = None


def extract_quantities(phrase: str) -> tuple[Quantities, str]:
    """The quantities in a normalised phrase, and the phrase without them."""
    values: dict[str, float] = {}

    def extract(field: str, pattern: str, unit: float) -> None:
        nonlocal phrase
        if field not in values and (match := re.search(pattern, phrase)):
            values[field] = unit * (_parse_number(match) if "number" in match.groupdict() else 1)
            phrase = f"{phrase[: match.start()]} {phrase[match.end() :]}"

    for field, units in _UNITS.items():
        for unit_pattern, unit in units.items():
            extract(field, rf"{_HEDGE}{_NUMBER}(?:{unit_pattern})(?!\w)", unit)
    for pattern, (field, value) in _FIXED_PHRASES.items():
        extract(field, pattern, value)
    extract("count", r"\bx ?(?P<number>\d+)\b(?P<half>)", 1)
    extract("footsteps", _NUMBER + _FOOTSTEPS, 1)
    if re.search(r"\b(?:turn|spin|rotat|pivot)", phrase):
        extract("angle", r"\b(?P<number>45|[1-9]\d{1,2}0|[3-9]0)\b(?P<half>)", math.pi / 180)
    if match := re.search(r"\b(quarter|half|full)[ -](?:a )?(?:turn|spin|rotation)\b", phrase):
        values.setdefault("angle", _TURN_FRACTIONS[match[1]])
    if "footsteps" not in values:
        extract("count", _NUMBER + _PLURAL_NOUN, 1)
    stated = {field: value for field, value in values.items() if value > 0}
    return Quantities(**stated), " ".join(phrase.split())


def _parse_number(match: re.Match[str]) -> float:
    text = match["number"]
    value = _NUMBER_WORDS.get(text) or float(text.replace(",", "."))
    return value + (0.5 if match["half"] else 0)
