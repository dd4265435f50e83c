"""Normalises a prompt, and splits it into steps in the order that they happen."""

import re
import unicodedata

_GENERIC_SUBJECT = re.compile(
    r"^(?:(?:a|an|the|this|my|our) )?(?:stick )?(?:person|man|woman|figure|human|character|guy|"
    r"individual|subject|sim|toon|someone|somebody|he|she|they|it)\b(?!')(?: who| that)?"
    r"(?: (?:appears|seems) to(?: be)?)?(?: (?:is|was|are)\b)?"
)
_STEP_SEPARATOR = re.compile(
    r"[;!?\n]|\.(?!\d)|->|→|\b(?:then|after (?:that|this|which)|afterwards?|followed by|finally|"
    r"lastly|next(?=,))\b"
)
_FILLER = re.compile(r"^(?:\W|and\b|but\b|first\b(?! person))+|(?:\W|\band|\bbut|\bfirst)+$")
# "Before" and "after" order two actions only if a clause follows, unlike in "runs after John".
_TEMPORAL_CONJUNCTION = re.compile(
    r"\b(before|after)\b(?= (?:\w+ly )?(?:(?!\w*thing)\w+ing|he|she|they|i|we)\b)"
)
# Their full stops do not end a step.
_ABBREVIATION = re.compile(
    r"\b(?:(?:[a-z]\.){2,}|(?:dr|mrs?|ms|prof|sgt|capt|col|gen|lt|st|jr|sr|vs|approx)\.)"
)
_SHORTHAND = {
    "fwd": "forward",
    "bwd": "backward",
    "bkwd": "backward",
    "w/o": "without",
    "w/": "with",
    "ccw": "counterclockwise",
    "cw": "clockwise",
    "lh": "left hand",
    "rh": "right hand",
}
_SHORTHAND_WORD = re.compile(rf"\b(?:{'|'.join(_SHORTHAND)})(?![a-z])")
# From a negation to the end of its clause. "No" and "without" negate only an -ing form.
_NEGATED_CLAUSE = re.compile(
    r"(?:\b(?:but|and|while) )?\b(?:(?:do|does|did|will|should|must|is) ?n[o']?t"
    r"(?! know| stop)|(?:won't|never)(?! stop)|"
    r"(?:not|no|without)(?= (?:ever |any )?\w+ing\b)|without(?= an? \w+$))\b"
    r"(?:(?! but | and | while )[^,])*"
)
STANDING_STILL = "stands still"


def normalize_text(text: str) -> str:
    """Lower case, without punctuation at the ends or a generic subject such as "a person"."""
    text = " ".join(unicodedata.normalize("NFKC", text).lower().replace("’", "'").split())
    text = re.sub(r"\b(?:counter|anti)[ -]*clock[ -]?wise", "counterclockwise", text)
    text = _FILLER.sub("", re.sub(r"\bclock[ -]wise", "clockwise", text))
    return _FILLER.sub("", _GENERIC_SUBJECT.sub("", text)) or text


def split_steps(prompt: str) -> list[str]:
    """The normalised steps in time order: "sits down after walking" walks first.

    Negated clauses are dropped, because a sentence encoder reads "does not jump" as a jump.
    """
    steps = []
    text = _ABBREVIATION.sub(lambda match: match[0].replace(".", ""), prompt.lower())
    text = _SHORTHAND_WORD.sub(lambda match: _SHORTHAND[match[0]], text.replace("’", "'"))
    for sentence in _STEP_SEPARATOR.split(text):
        affirmed = _NEGATED_CLAUSE.sub("", sentence)
        if affirmed != sentence and not _has_action(affirmed):
            affirmed = STANDING_STILL
        steps += [normalize_text(part) for part in _order_clauses(affirmed) if _has_action(part)]
    return steps or [normalize_text(prompt)]


def _order_clauses(sentence: str) -> list[str]:
    match = _TEMPORAL_CONJUNCTION.search(sentence)
    if not match:
        return [sentence]
    main_clause, subordinate_clause = sentence[: match.start()], sentence[match.end() :]
    if not _has_action(main_clause):  # "after walking, a person sits down"
        subordinate_clause, _, main_clause = subordinate_clause.partition(",")
    if match[1] == "before":
        return [main_clause, subordinate_clause]
    return [subordinate_clause, main_clause]


def _has_action(text: str) -> bool:
    return any(map(str.isalnum, _GENERIC_SUBJECT.sub("", normalize_text(text))))
