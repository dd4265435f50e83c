"""Converts a synthesiser's timed phones, in IPA or ARPAbet, to a viseme at each frame."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...face.visemes import SILENCE, VISEME_RATE, VISEMES, VOWELS

UNKNOWN = -1  # a label that the loss ignores
DIPHTHONG_FIRST_FRACTION = 0.65

_IPA_SYMBOLS = {
    "PP": "pbmɓ",
    "FF": "fvʋɱ",
    "TH": "θð",
    "DD": "tdɾʈɖ",
    "kk": "kgɡŋxɣχqʁʀcɟ",
    "CH": "ʃʒɕʑʂʐ",
    "SS": "szç",
    "nn": "nlɲɳɫɭʎ",
    "RR": "rɹɻɚɝ",
    "aa": "aɑæʌɒ",
    "E": "eɛ",
    "ih": "iɪjɨᵻɯ",
    "oh": "oɔøœ",
    "ou": "uʊwyʏɥʉɵ",
    "schwa": "əɐɜhɦɤ",
}
_VISEME_BY_SYMBOL = {
    symbol: VISEMES.index(viseme) for viseme, symbols in _IPA_SYMBOLS.items() for symbol in symbols
}
_AFFRICATES = {"tʃ": "ʃ", "dʒ": "ʒ", "tɕ": "ɕ", "dʑ": "ʑ", "ts": "s", "dz": "z"}
# The other ARPAbet phones are spelled as in IPA.
_ARPABET = dict(
    pair.split("=")
    for pair in "aa=ɑ ae=æ ah=ʌ ao=ɔ aw=aʊ ax=ə ay=aɪ ch=ʃ dh=ð eh=ɛ er=ɚ ey=eɪ hh=h ih=ɪ iy=i "  # noqa: SIM905
    "jh=ʒ ng=ŋ ow=oʊ oy=ɔɪ sh=ʃ th=θ uh=ʊ uw=u y=j zh=ʒ pau=".split()
)


class Phone(NamedTuple):
    symbols: str  # IPA; empty for silence
    start: float  # seconds
    end: float
    stress: int = UNKNOWN  # 1 for a primary stress, and otherwise 0


def convert_arpabet(phone: str) -> str:
    return _ARPABET.get(phone, phone)


def label_frames(phones: list[Phone], frame_count: int) -> Array:
    """(frame_count, 2) integers: the viseme and the stress, either of which can be UNKNOWN."""
    labels = np.tile([SILENCE, 0], (frame_count, 1))
    for symbols, start, end, stress in phones:
        if not symbols:
            continue
        symbols = _AFFRICATES.get(symbols[:2], symbols)
        visemes = [_VISEME_BY_SYMBOL[item] for item in symbols if item in _VISEME_BY_SYMBOL]
        first, last = (visemes[0], visemes[-1]) if visemes else (UNKNOWN, UNKNOWN)
        middle = start + DIPHTHONG_FIRST_FRACTION * (end - start)
        start_frame, middle_frame, end_frame = (
            max(int(np.ceil(time * VISEME_RATE)), 0) for time in (start, middle, end)
        )
        labels[start_frame:middle_frame, 0], labels[middle_frame:end_frame, 0] = first, last
        can_be_stressed = first >= VOWELS.start and symbols[0] not in "əjwh"
        labels[start_frame:end_frame, 1] = stress if can_be_stressed else 0
    return labels
