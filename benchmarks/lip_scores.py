"""Measures a lip gap against timed phones. A phone counts with 50 ms to each side."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MARGIN_SECONDS = 0.05
CLOSED_FRACTION, OPEN_FRACTION = 0.1, 0.5  # of the gap's 95th percentile
SILENCE_MARGIN_SECONDS = 0.15
BILABIALS = ("P", "B", "M")
STRESSED_OPEN_VOWELS = ("AA1", "AE1", "AH1", "AO1", "AW1", "AY1")
# Their place is behind the lips, so a closure on one of them is false.
LINGUALS = ("T", "D", "N", "K", "G", "L", "S", "Z")
LABIALS = (*BILABIALS, "F", "V", "")
COLUMNS = (
    "Closed on p, b, m",
    "Open on stressed open vowels",
    "At rest in silence",
    "Falsely closed",
)


class TimedPhone(NamedTuple):
    name: str  # ARPAbet, with a vowel's stress; empty for silence
    start: float
    end: float


def read_textgrid_phones(path: Path) -> list[TimedPhone]:
    from praatio import textgrid

    tier = textgrid.openTextgrid(str(path), True, "silence").getTier("phones")
    return [TimedPhone(name, start, end) for start, end, name in tier.entries]


def score_lips(gaps: NDArray, fps: float, phones: list[TimedPhone]) -> dict[str, float]:
    """Percentages, by the names in COLUMNS. `gaps` is (frames,), from the start of the audio."""
    gaps, times = gaps / np.percentile(gaps, 95), np.arange(len(gaps)) / fps

    def select_gaps(phone: TimedPhone, margin: float = MARGIN_SECONDS) -> NDArray:
        return gaps[(times >= phone.start - margin) & (times <= phone.end + margin)]

    def is_closed(phone: TimedPhone) -> bool:
        return select_gaps(phone).min(initial=1) < CLOSED_FRACTION

    triples = zip(phones, phones[1:], phones[2:], strict=False)
    silences = [select_gaps(p, -SILENCE_MARGIN_SECONDS) for p in phones if not p.name]
    outcomes = (
        [is_closed(phone) for phone in phones if phone.name in BILABIALS],
        [
            select_gaps(p).max(initial=0) > OPEN_FRACTION
            for p in phones
            if p.name in STRESSED_OPEN_VOWELS
        ],
        np.concatenate([np.zeros(0), *silences]) < CLOSED_FRACTION,
        [
            is_closed(phone)
            for before, phone, after in triples
            if phone.name in LINGUALS and before.name not in LABIALS and after.name not in LABIALS
        ],
    )
    return {
        name: 100 * np.mean(items) if len(items) else np.nan
        for name, items in zip(COLUMNS, outcomes, strict=True)
    }
