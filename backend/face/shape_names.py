"""Recognises shape keys by name: ARKit, Oculus, VRChat, VRM, VRoid, MMD and Character Creator."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from .roles import LIP_CONTROLS, SHAPE_ROLES, SIDED_CONTROLS

# The last words of a name, joined, without its side. Any words may come before them.
_CONTROL_ALIASES = {
    "jawOpen": "mouthopen",
    "mouthRollLower": "mouthrollinlower",
    "mouthUpperUp": "mouthupupper",
    "mouthLowerDown": "mouthdownlower",
    "mouthSmile": "mthfun にやり 口角上げ",
    "mouthFrown": "mthangry 口角下げ",
    "eyeBlink": "blink eyesblink eyeclose eyeclosed eyesclosed まばたき",
    "eyeSquint": "eyeangry じと目",
    "eyeWide": "eyespread びっくり",
    "browInnerUp": "browraiseinner brwsorrow 困る",
    "browOuterUp": "browraiseouter brwsurprised 上",
    "browDown": "browdrop brwangry 怒り",
    "cheekSquint": "cheekraise",
}
# These are short, so they must be the whole name, or follow one of `_PREFIXES`.
_SHORT_ALIASES = {
    "viseme_PP": "pp bmp explosive",
    "viseme_FF": "ff fv dentallip",
    "viseme_TH": "th",
    "viseme_DD": "dd tldn lipopen",
    "viseme_kk": "kk kghng",
    "viseme_CH": "ch chj affricate",
    "viseme_SS": "ss sz",
    "viseme_nn": "nn",
    "viseme_RR": "rr er",
    "viseme_aa": "aa a ah open あ",
    "viseme_E": "e ee ae え",
    "viseme_ih": "ih i wide い",
    "viseme_oh": "oh o tight お",
    "viseme_ou": "ou u woo tighto う",
    "anger": "angry",
    "happiness": "fun relaxed happy joy",
    "sadness": "sorrow sad",
    "surprise": "surprised",
}
_PREFIXES = {"viseme", "vi", "v", "mth", "all"}
_SIDE_WORDS = {"l": "Left", "left": "Left", "r": "Right", "right": "Right"}
_WORD_PATTERN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\dA-Za-z_]+")
ALIAS_RANK = 100  # a shape that has a role's own name is preferred to any alias


def _index_aliases(table: dict[str, str]) -> dict[str, tuple[str, int]]:
    return {
        alias: (role, ALIAS_RANK + rank)
        for role, aliases in table.items()
        for rank, alias in enumerate(aliases.split())
    }


_CONTROLS = _index_aliases(_CONTROL_ALIASES) | {
    control.lower(): (control, 0) for control in (*LIP_CONTROLS, *SIDED_CONTROLS)
}
_SHORT_NAMES = _index_aliases(_SHORT_ALIASES)


@cache
def _classify_name(name: str) -> tuple[str, int]:
    """The role, or an empty string, and a rank that is lower for a better match."""
    words = [word.lower() for word in _WORD_PATTERN.findall(unicodedata.normalize("NFKC", name))]
    side = _SIDE_WORDS.get(words[-1], "") if len(words) > 1 else ""
    for start in range(len(words)):
        control, rank = _CONTROLS.get("".join(words[start : len(words) - bool(side)]), ("", 0))
        if control + side in SHAPE_ROLES:
            return control + side, rank + start
        has_prefix = (
            start == 0 or words[start - 1] in _PREFIXES or name[: -len(words[-1])][-1:] == "."
        )
        if has_prefix and (match := _SHORT_NAMES.get("".join(words[start:]))):
            return match
    return "", 0


def match_shape_names(names: Iterable[str]) -> dict[str, str]:
    """The best of one mesh's `names` for each role that has any."""
    ranked = sorted(names, key=lambda name: _classify_name(name)[1])
    matches = {_classify_name(name)[0]: name for name in reversed(ranked)}
    return {role: matches[role] for role in SHAPE_ROLES if role in matches}
