"""Finds where a prompt names objects of the scene, and what the character does with each."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from .landmarks import Landmark
from .pin_parts import LOOK, PICK_UP, PUT_DOWN, SEAT

GO, TOUCH, ASCEND, DESCEND = "go", "touch", "ascend", "descend"

MAX_CLIMBING_GRADE = 1.2
MAX_FIRST_STEP_METRES = 0.6

_OBJECT = r"(?:(?:the|a|an|his|her|their|that) )?(?:\w+ )??<(?P<index>\d+)>"
_TARGET = rf"(?:{_OBJECT}|it\b|them\b)"
_SEPARATOR = re.compile(
    r"(\s*(?:[,;]|\.(?!\d)|->|\b(?:and|then|while|whilst)\b|(?= (?:look|star|gaz)ing at\b))\s*)"
)
# The first that matches a clause applies. The group `verb` is the gait, if it names one.
_RELATIONS = {
    relation: re.compile(pattern)
    for relation, pattern in {
        LOOK: r"\b(?:(?:look|star[ei]|glanc|gaz|glar)\w* (?:\w+ )?(?:at|into|towards?)|watch\w*) "
        + _TARGET,
        SEAT: r"\b(?:sit|sat|slump|sink|perch|tak\w+ a seat)\w* (?:\w+ ){0,2}(?:on|in)(?:to)? "
        + _TARGET,
        PUT_DOWN: r"\b(?:put|plac|set|lay|drop|leav)\w* (?:it\b|down\b|(?:\w+ )?<\d+>)"
        rf"(?:.*?\b(?:on|in|at)(?:to)? {_OBJECT})?",
        PICK_UP: rf"\b(?:pick|grab|tak|lift|fetch|grasp|snatch)\w* (?:up )?{_TARGET}",
        TOUCH: r"\b(?:reach\w* (?:\w+ )?(?:for|to|towards?)|touch\w*|press\w*|tap\w*|"
        rf"(?:put|plac|rest)\w* \w+ (?:\w+ )?hand on) {_TARGET}",
        DESCEND: rf"(?:\bdescend\w*|(?P<verb>.+) down) {_TARGET}",
        ASCEND: rf"(?:\b(?:climb|ascend)\w*(?: up)?|(?P<verb>.+) up) {_TARGET}",
        GO: r"(?:\bapproach\w*|(?P<verb>.+?)(?: (?:up|over|back|across))? (?:to|towards?)) "
        + _TARGET,
    }.items()
}
_TRAVEL_VERB = re.compile(
    r"\b(?:walk|run|ran|jog|sprint|dash|rush|hurr|stroll|sneak|creep|tiptoe|limp|march|skip|"
    r"stagger|stumbl|shuffl|stride|strut|swagger|crawl|wander|trudg|waddl|back)"
)
_NEUTRAL_VERB = re.compile(r"\b(?:go|went|com|mov|head|return|step|cross|climb)")
_BARE_SIT = re.compile(r"(?:sits?|sitting|takes? a seat)(?: down)?")
_NEGATION = re.compile(r"\b(?:not|never|without)\b|n't\b")
_HAND = re.compile(r"\b(left|right)[ -]hand")
_COPY_SUFFIX = re.compile(r"\.\d{3}$")


@dataclass(frozen=True, eq=False, kw_only=True)
class Clause:
    """A part of a prompt: the actions in `text`, and then a relation to an object, if any."""

    text: str = ""
    relation: str = ""
    landmark: Landmark | None = None  # PUT_DOWN may have none
    hand: str = ""  # if the clause names one
    is_simultaneous: bool = False  # a look that accompanies the clause before it


def _compile_name(name: str) -> str:
    """A pattern for `name` in which spaces, hyphens and underscores are interchangeable."""
    words = filter(None, re.split(r"[\s_-]+", name.casefold()))
    return r"(?<![\w<])" + r"[\s_-]*".join(map(re.escape, words)) + r"(?![\w>]|\.\d)"


def mark_names(prompt: str, names: Iterable[str]) -> tuple[str, list[tuple[str, str]]]:
    """`prompt` with <index> for each name, and for each index the name and the words it replaced.

    "Chair" also names "Chair.001", unless an object has exactly that name. Of several such copies,
    the first in `names` is chosen.
    """
    text, names = " ".join(re.sub("[<>]", " ", prompt.replace("->", ",")).split()), list(names)
    text = text.casefold()
    aliases = {_COPY_SUFFIX.sub("", name): name for name in reversed(names)}
    aliases |= {name: name for name in names}
    compact_text = re.sub(r"[\s_-]", "", text)
    mentions: list[tuple[str, str]] = []
    for alias in sorted(aliases, key=len, reverse=True):
        compact_alias = re.sub(r"[\s_-]", "", alias.casefold())
        if compact_alias and compact_alias in compact_text:
            text, count = re.subn(_compile_name(alias), f"<{len(mentions)}>", text)
            if count:
                mentions.append((aliases[alias], alias.casefold()))
    return text, mentions


def parse_references(
    prompt: str,
    names: Iterable[str],
    read_landmark: Callable[[str], Landmark],
    *,
    is_carrying: bool = False,
) -> tuple[Clause, ...]:
    """The clauses of `prompt`. There are none unless it does something with a named object."""
    text, mentions = mark_names(prompt, names)
    if not (mentions or is_carrying):
        return ()
    tokens = _SEPARATOR.split(text)
    clauses: list[Clause] = []
    landmark, separator = None, ""
    for token, next_separator in zip(tokens[::2], [*tokens[1::2], ""], strict=True):
        token = token.strip()
        if not token:
            separator += next_separator
            continue
        relation, match = _find_relation(token, is_carrying=is_carrying)
        if indices := re.findall(r"<(\d+)>", match[0] if match else ""):
            landmark = read_landmark(mentions[int(indices[-1])][0])
        if _BARE_SIT.fullmatch(token) and clauses and clauses[-1].relation == GO:
            relation = SEAT
        target = landmark if relation != PUT_DOWN or (match and match["index"]) else None
        if _is_possible(relation, target):
            verb = (match and match.groupdict().get("verb")) or ""
            hand = _HAND.search(token)
            gait = _restore_names(verb, mentions) if _TRAVEL_VERB.search(verb) else "walks"
            clauses.append(
                Clause(
                    text=gait if relation in (GO, ASCEND, DESCEND) else "",
                    relation=relation,
                    landmark=target,
                    hand=f"{hand[1]}_hand" if hand else "",
                    is_simultaneous=bool(clauses and re.match(r"\w+ing\b", token))
                    or "whil" in separator,
                )
            )
            is_carrying = relation == PICK_UP or (is_carrying and relation != PUT_DOWN)
        elif clauses and not clauses[-1].relation:
            joined = clauses[-1].text + separator + _restore_names(token, mentions)
            clauses[-1] = replace(clauses[-1], text=joined)
        else:
            clauses.append(Clause(text=_restore_names(token, mentions)))
        separator = next_separator or " "
    return tuple(clauses) if any(clause.relation for clause in clauses) else ()


def _find_relation(clause: str, *, is_carrying: bool) -> tuple[str, re.Match[str] | None]:
    if _NEGATION.search(clause):
        return "", None
    for relation, pattern in _RELATIONS.items():
        if not (match := pattern.search(clause)) or (relation == PUT_DOWN and not is_carrying):
            continue
        verb = match.groupdict().get("verb")
        if not verb or _TRAVEL_VERB.search(verb) or _NEUTRAL_VERB.search(verb):
            return relation, match
    return "", None


def _is_possible(relation: str, landmark: Landmark | None) -> bool:
    """To sit on an object named Floor is an ordinary action, and so is to climb a ladder."""
    if landmark is None:
        return relation == PUT_DOWN
    if relation in (ASCEND, DESCEND):
        rise = landmark.top - landmark.exit
        first_step = landmark.exit[1] - landmark.center[1] + landmark.half_height
        is_gradual = rise[1] < MAX_CLIMBING_GRADE * math.hypot(rise[0], rise[2])
        return bool(is_gradual and first_step < MAX_FIRST_STEP_METRES)
    return bool(relation) and (relation != SEAT or landmark.seat is not None)


def _restore_names(text: str, mentions: list[tuple[str, str]]) -> str:
    return re.sub(r"<(\d+)>", lambda match: mentions[int(match[1])][1], text)
