"""The catalog of named actions: which clips show each one, and how it may be worded.

Each table of the TOML files is an action, keyed by its name. The fields of `ActionInfo` mean the
same here, and `posture` is one posture or "start>end". `clips` maps a source to a regular
expression for its clips' labels. "@1-2.5" after it selects those seconds, "@peak" the seconds
around the highest reach, and "@fall" those around reaching the floor. The source `event` is a kind
of geometric event in unnamed clips, `dance` is a style, and `authored` is in authored_poses.py.
"""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ....text.actions import STANDING, Timing


@dataclass(frozen=True, kw_only=True)
class CatalogEntry:
    name: str
    timing: Timing
    posture: str = STANDING
    role: str = ""
    side: str = ""
    layer: str = ""
    settles: bool = False
    family: str = ""
    is_plain_gait: bool = False
    at_speed: str = ""
    default_count: int = 0
    weave: float = 0.0
    rhythmic: bool = False  # it oscillates, as every gait does
    strikes: bool = False  # its furthest reach is straight ahead
    in_place: bool = False  # a gait's travel and stride are removed
    clips: dict[str, str] = field(default_factory=dict)
    weight: float = 1.0  # how often it is drawn
    hands: str = "relaxed"  # the hand shape of clips that have no fingers
    travel: list[float] | None = None  # forward and upward m/s, for clips that play in place
    reverse: bool = False  # the clips are played backwards
    phrase: str = ""  # a key of PHRASES, whose wording is added to that of an `event`
    text: str = ""  # more wording, as a pattern for `paraphrases`
    short: str = ""  # the same, for brief forms that must not be mistaken for another action
    captions: tuple[str, ...] = ()  # a taught action's wording, which is not a pattern

    @property
    def start_posture(self) -> str:
        return self.posture.partition(">")[0]

    @property
    def end_posture(self) -> str:
        return self.posture.rpartition(">")[2]


@cache
def load_catalog() -> tuple[CatalogEntry, ...]:
    return tuple(
        CatalogEntry(name=name, **fields)
        for path in sorted(Path(__file__).parent.glob("*.toml"))
        for name, fields in tomllib.loads(path.read_text("utf-8")).items()
    )
