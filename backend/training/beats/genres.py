"""Model-written rhythms of popular genres, for the arranger.

A pattern has one digit for each sixteenth of a bar: ninths of the chance of a note there.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Genre:
    weight: float
    bpm_range: tuple[float, float]
    kick: str
    snare: str
    cymbal: tuple[str, ...]
    chords: tuple[str, ...]  # one is chosen for each part; so is one of `cymbal`
    bass: tuple[str, ...] = ()  # the kick's own pattern is a choice too
    steps_per_beat: int = 4
    swing_probability: float = 0.1
    is_electronic: bool = False
    is_distorted: bool = False


_WHOLE = "9000 0000 0000 0000"
_QUARTERS = "9000 9000 9000 9000"
_EIGHTHS = "9090 9090 9090 9090"
_SIXTEENTHS = "9899 9899 9899 9899"
_OFF_BEATS = "0090 0090 0090 0090"
_BACKBEAT = "0000 9000 0000 9000"
_LOOSE_BACKBEAT = "0000 9001 0100 9001"
_STRUM = "9000 8070 1070 8060"
_TRESILLO = "9008 0080 4004 5040"
_DOTTED = "9000 0090 0000 7000"
_RIFF = "9274 6274 7364 6263"
_SPARSE = "8112 2152 3142 3131"
_CYMBALS = (_EIGHTHS, _EIGHTHS, _QUARTERS, _SIXTEENTHS)
_COMPING = (_WHOLE, _WHOLE, _QUARTERS, _EIGHTHS, _STRUM, _TRESILLO, _DOTTED, _SIXTEENTHS, _SPARSE)

GENRES = {
    "pop": Genre(
        weight=5,
        bpm_range=(68, 150),
        kick="9002 0042 6050 0010",
        snare=_BACKBEAT,
        cymbal=_CYMBALS,
        chords=_COMPING,
        bass=(_EIGHTHS, _WHOLE, _DOTTED, _SPARSE),
    ),
    "rock": Genre(
        weight=3,
        bpm_range=(90, 195),
        kick="9020 0040 7060 0020",
        snare=_BACKBEAT,
        cymbal=_CYMBALS[:3],
        chords=(_EIGHTHS, _RIFF, _WHOLE, _STRUM, _DOTTED),
        bass=(_EIGHTHS,),
        is_distorted=True,
    ),
    "metal": Genre(
        weight=1.5,
        bpm_range=(90, 200),
        kick="9475 5475 8475 5475",
        snare=_BACKBEAT,
        cymbal=(_QUARTERS, _EIGHTHS),
        chords=(_RIFF, _SIXTEENTHS, _EIGHTHS),
        bass=(_RIFF,),
        is_distorted=True,
    ),
    "half-time": Genre(
        weight=1.5,
        bpm_range=(110, 170),
        kick="9001 2041 0020 2031",
        snare="0000 0000 9000 0001",
        cymbal=_CYMBALS,
        chords=_COMPING,
        bass=(_WHOLE,),
    ),
    "house": Genre(
        weight=3,
        bpm_range=(100, 145),
        kick=_QUARTERS,
        snare=_BACKBEAT,
        cymbal=(_OFF_BEATS, _SIXTEENTHS, _EIGHTHS),
        chords=(*_COMPING, _OFF_BEATS, _OFF_BEATS),
        bass=(_OFF_BEATS, _EIGHTHS, _TRESILLO, _RIFF),
        is_electronic=True,
    ),
    "hip hop": Genre(
        weight=3,
        bpm_range=(66, 112),
        kick="9012 0034 3252 0122",
        snare=_LOOSE_BACKBEAT,
        cymbal=_CYMBALS,
        chords=_COMPING,
        bass=(_WHOLE, _SPARSE),
        swing_probability=0.35,
        is_electronic=True,
    ),
    "breakbeat": Genre(
        weight=0.8,
        bpm_range=(120, 180),
        kick="9020 0010 1082 0010",
        snare=_LOOSE_BACKBEAT,
        cymbal=_CYMBALS,
        chords=_COMPING,
        bass=(_WHOLE, _DOTTED),
        is_electronic=True,
    ),
    "funk": Genre(
        weight=1.2,
        bpm_range=(85, 125),
        kick="9023 0143 3243 0131",
        snare="0000 9003 0301 9013",
        cymbal=_CYMBALS,
        chords=("4354 6354 4454 6354", _SIXTEENTHS, _BACKBEAT),
        bass=("9134 1243 4243 2353",),
        swing_probability=0.25,
    ),
    "dembow": Genre(
        weight=1.2,
        bpm_range=(84, 125),
        kick=_QUARTERS,
        snare="0009 0090 0009 0090",
        cymbal=_CYMBALS,
        chords=(*_COMPING, _OFF_BEATS),
        bass=(_TRESILLO, _WHOLE),
        is_electronic=True,
    ),
    "reggae": Genre(
        weight=1.2,
        bpm_range=(64, 130),
        kick="5000 6000 5000 6000",
        snare=_BACKBEAT,
        cymbal=(_EIGHTHS, _SIXTEENTHS),
        chords=(_OFF_BEATS, _OFF_BEATS, "0094 0094 0094 0094"),
        bass=("8343 5230 7333 4110",),
        swing_probability=0.4,
    ),
    "latin": Genre(
        weight=1.2,
        bpm_range=(80, 190),
        kick="7000 0060 6000 1050",
        snare="6000 1060 0030 6020",
        cymbal=(_EIGHTHS, "9000 9080 9000 9080"),
        chords=(_DOTTED, _STRUM, "8040 5070 2070 3070", _BACKBEAT),
        bass=(_DOTTED, "9000 0060 9000 0060"),
    ),
    "two-step": Genre(
        weight=1.5,
        bpm_range=(95, 200),
        kick="9000 0000 9000 0000",
        snare=_BACKBEAT,
        cymbal=(_EIGHTHS, "9000 9090 9000 9090"),
        chords=(_BACKBEAT, _QUARTERS, _STRUM),
        bass=(_QUARTERS,),
        swing_probability=0.55,
    ),
    "twelve-eight": Genre(
        weight=1,
        bpm_range=(56, 135),
        kick="901 003 703 002",
        snare="000 900 000 901",
        cymbal=("999 999 999 999", "909 909 909 909"),
        chords=("999 999 999 999", "900 000 000 000", "906 806 806 806"),
        bass=("900 006 900 006",),
        steps_per_beat=3,
        swing_probability=0,
    ),
    "six-eight": Genre(
        weight=1.6,
        bpm_range=(56, 120),
        kick="901 001 901 002",
        snare="000 900 000 901",
        cymbal=("999 999 999 999", "900 900 900 900", "000 000 000 000"),
        chords=("999 999 999 999", "999 999 999 999", "900 000 900 000", "088 088 088 088"),
        bass=("900 000 900 000",),
        steps_per_beat=3,
        swing_probability=0,
    ),
    # So slow that its eighths are the beats.
    "slow six-eight": Genre(
        weight=1.2,
        bpm_range=(105, 170),
        kick="70 00 10",
        snare="50 00 00",
        cymbal=("90 90 90", "00 00 00"),
        chords=("90 90 90", "90 90 90", "90 00 00"),
        bass=("90 00 00",),
        steps_per_beat=2,
        swing_probability=0,
    ),
    "waltz": Genre(
        weight=2.2,
        bpm_range=(78, 205),
        kick="9000 0010 1020",
        snare="0000 6000 8000",
        cymbal=("9000 9000 9000", "9090 9090 9090"),
        chords=(
            "0000 9000 9000",
            "0000 9000 9000",
            "9090 9090 9090",
            "9000 8060 8050",
            "9000 0000 0000",
        ),
        bass=("9000 0000 2000",),
        swing_probability=0.2,
    ),
}
