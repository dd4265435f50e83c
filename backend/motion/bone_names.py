"""Classifies bone names by keyword. The mapper weighs a label as evidence, beside the geometry."""

import re
import unicodedata
from functools import cache

# A keyword may have several labels: "leg" is the thigh in some conventions and the shin in others.
_KEYWORD_TABLE = {
    "hips": "hips hip pelvis 下半身",
    "neck": "neck 首",
    "head": "head 頭",
    "upper_arm": "upperarm uparm arm shldr shoulder humerus bicep 腕",
    "forearm": "forearm lowerarm lowarm elbow radius ひじ 肘",
    "hand": "hand wrist 手首",
    "thigh": "thigh upleg upperleg leg hip femur 足",
    "shin": "shin calf knee lowerleg lowleg leg tibia ひざ 膝",
    "foot": "foot ankle 足首",
    "toe": "toe toes toebase ball つま先 足先",
    "thumb": "thumb 親指",
    "index": "index ind 人指 人差指",
    "middle": "middle mid 中指",
    "ring": "ring 薬指",
    "little": "little lit pinky pinkie 小指",
    "metacarpal": "metacarpal carpal palm",
    "twist": "twist roll 腕捩 手捩",
    "helper": "ik pole target ctrl control mch share socket slot handslot weapon prop attach",
    "mechanism": "mch mechanism",
    "end": "end nub leaf top tip 先 頭先 親指先 手先",
    "other": "hair skirt tail wing feather cape cloth coat breast eye jaw ear heel 髪 スカート 袖",
}
_KEYWORDS_BY_LABEL = {label: set(keywords.split()) for label, keywords in _KEYWORD_TABLE.items()}
_ALL_KEYWORDS = set().union(*_KEYWORDS_BY_LABEL.values())
_LEFT_KEYWORDS = {"l", "left", "lf", "lt", "左"}
_RIGHT_KEYWORDS = {"r", "right", "rt", "右"}
_TOKEN_PATTERN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[左右]|[^\W\dA-Za-z_左右]+")

# Labels of bones that are attached to a body without being one of its joints.
NON_BODY_LABELS = frozenset({"helper", "other"})


@cache
def tokenize_name(name: str) -> frozenset[str]:
    """Split `name` into lower-case tokens, without its namespace prefix ("mixamorig:")."""
    local_name = unicodedata.normalize("NFKC", name).rpartition(":")[2]
    tokens: list[str] = []
    for token in map(str.lower, _TOKEN_PATTERN.findall(local_name)):
        if tokens and tokens[-1] + token in _ALL_KEYWORDS:
            tokens[-1] += token  # "Fore Arm" becomes "forearm", which does not match "arm"
        else:
            tokens.append(token)
    return frozenset(tokens)


@cache
def classify_bone_name(name: str) -> frozenset[str]:
    """Return the labels whose keywords occur in `name`, such as {"forearm", "twist"}."""
    tokens = tokenize_name(name)
    return frozenset(label for label, keywords in _KEYWORDS_BY_LABEL.items() if keywords & tokens)


def get_side_sign(name: str) -> int:
    """Return 1 for a left bone, -1 for a right bone, and 0 if `name` has no side or both."""
    tokens = tokenize_name(name)
    is_left, is_right = bool(tokens & _LEFT_KEYWORDS), bool(tokens & _RIGHT_KEYWORDS)
    if is_left == is_right:
        return 0
    return 1 if is_left else -1
