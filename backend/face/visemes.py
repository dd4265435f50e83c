"""The mouth shapes of speech, and a recording's sequence of them."""

from dataclasses import dataclass

from ..arrays import Array

VISEME_RATE = 50  # frames per second
# Oculus's fifteen, and the neutral vowel. The viseme network depends on this order.
VISEMES = (
    *("sil", "PP", "FF", "TH", "DD", "kk", "CH", "SS", "nn", "RR"),
    *("aa", "E", "ih", "oh", "ou", "schwa"),
)
SILENCE = 0
VOWELS = slice(VISEMES.index("aa"), None)


@dataclass(frozen=True, eq=False, kw_only=True)
class VisemeTrack:
    """Frame `i` is at `i / VISEME_RATE` seconds."""

    probabilities: Array  # (frames, len(VISEMES))
    stress: Array  # (frames,): the probability of a stressed vowel
