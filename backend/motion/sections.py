"""The sections of a song, as a dance's request and its take both describe them."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class SectionCue:
    """A section lasts until the next one. Those with the same `routine` have the same moves."""

    frame: int
    name: str
    style: str = ""  # empty is the take's
    seed: int = 0
    mirrored: bool = False

    @property
    def routine(self) -> tuple[str, str, int]:
        return self.name.casefold(), self.style.casefold(), self.seed
