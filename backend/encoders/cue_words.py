"""Words of side, direction and speed, which sentence encoders barely distinguish."""

import re

# Model files depend on this order.
_CUE_PATTERNS = [
    re.compile(rf"\b(?:{words})\b")
    for words in (
        "left|leftwards?",
        "right|rightwards?",
        "both",
        "forwards?|ahead|onwards?",
        "back|backwards?|reverse",
        "side|sides|sideways|side-?step\\w*",
        "up|upwards?|above|overhead",
        "down|downwards?",
        "clockwise",
        "counterclockwise",
        "slow|slowly|leisurely",
        "fast|quick|quickly|brisk|briskly|rapidly",
    )
]
CUE_COUNT = len(_CUE_PATTERNS)


def find_cue_words(text: str) -> list[tuple[int, int, int]]:
    """(cue index, start, end) for each cue word. The offsets are into the normalised `text`."""
    return [
        (index, *match.span())
        for index, pattern in enumerate(_CUE_PATTERNS)
        for match in pattern.finditer(text)
    ]
