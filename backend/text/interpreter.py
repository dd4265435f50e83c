"""Reads a prompt as a sequence of a model's named actions, each with its quantities and layers."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from ..arrays import Array
from ..constraints.landmarks import Landmark
from .actions import ActionInfo
from .classifier import NO_ACTION
from .prompts import split_steps
from .quantities import Quantities, extract_quantities

MAX_PARTS_PER_PHRASE = 4  # "a, b and c" may be one action
SPLIT_COST = 0.25  # in log probability, for each phrase
NO_ACTION_COST = 1.0
CERTAIN_PROBABILITY = 0.8
LIKELY_PROBABILITY = 0.45
UNCOUNTABLE_ODDS = 0.03  # of an action with no repetitions, in a phrase with a count
SUGGESTION_COUNT = 3

_CONNECTOR = re.compile(
    r"( ?, (?:and |while |with )?| (?:and|while|whilst|as|with|but|before) | ?[+&] ?|"
    r"(?<!\ba)(?<!\bthe)(?<!\bis)(?<!\bkeeps)(?<!\bstarts) (?=(?!\w*thing)\w{3,}ing\b))"
)
# A step that repeats the one before it, as in "looks left, then right".
_ELLIPSIS = re.compile(
    r"(?:(?:to |with )?(?:the |his |her )?(?:left|right)(?: one)?|again|once more)"
)
# After a turn, "walks back" is a return and not a reversal.
_RETURN = re.compile(r"(\b(?:turn|spin)\w*\b.*\b(?:walk|run|jog|head|go)\w*) back\b(?! and forth)")
_SIMULTANEOUS = re.compile(r"\b(?:while|whilst|as|with)\b|\+")
_EXPLICITLY_SIMULTANEOUS = re.compile(r"\bwhil(?:e|st)\b")
# A state and not a further action, as in "slumps into a chair, exhausted".
_DESCRIPTION = re.compile(
    r"(?:\w+ly |very |all )?"
    r"(?:\w+[^e]ed|\w+ly|out of breath|(?:bent|hunched) over|"
    r"sad|angry|happy|nervous|cold|dizzy|drunk)"
)
_SIDE = re.compile(r"\b(?:(left|counterclockwise)|(right|clockwise))")
_FASTER = re.compile(r"\b(?:quick|fast|rapid|swift|sharp|frantic|hast|hurried)(?:i?ly)?\b")
_SLOWER = re.compile(r"\b(?:slow|slowly|gently|lazily|carefully|wearily|gradually)\b")
FAST_PACE, SLOW_PACE = 1.25, 0.75

# Maps phrases to (phrases, classes) probabilities.
Classifier = Callable[[list[str]], Array]


@dataclass(frozen=True, kw_only=True)
class Phrase:
    text: str  # the user's words
    action: int  # the most probable one
    confidence: float
    alternatives: tuple[int, ...]  # the most probable actions, in order
    quantities: Quantities = field(default_factory=Quantities)
    is_left: bool | None = None  # None if it names no side
    pace: float = 1.0
    layer: "Phrase | None" = None  # performed at the same time
    is_displaced: bool = False  # it was meant to be simultaneous with the phrase before it
    look_at: Landmark | None = None


def interpret_prompt(
    prompt: str, actions: tuple[ActionInfo, ...], classify: Classifier
) -> list[Phrase]:
    """The phrases in time order. Fragments that name no action are left out."""
    phrases: list[Phrase] = []
    for step in split_steps(_RETURN.sub(r"\1", prompt)):
        if phrases and _ELLIPSIS.fullmatch(step):
            phrases.append(replace(phrases[-1], is_left=_find_side(step, phrases[-1].is_left)))
            continue
        first_index = len(phrases)
        for connector, phrase in _segment_step(step, actions, classify):
            previous = phrases[-1] if len(phrases) > first_index else None
            combined = previous and _combine_phrases(previous, phrase, connector, actions)
            if combined:
                phrases[-1] = combined
            else:
                is_displaced = bool(previous and _EXPLICITLY_SIMULTANEOUS.search(connector))
                phrases.append(replace(phrase, is_displaced=is_displaced))
    return phrases


def _segment_step(
    step: str, actions: tuple[ActionInfo, ...], classify: Classifier
) -> list[tuple[str, Phrase]]:
    """Splits `step` at those connectors that make its phrases most probable.

    Returns each phrase with the connector before it.
    """
    tokens = _CONNECTOR.split(step)  # parts at even indices, connectors at odd ones
    part_count = len(tokens) // 2 + 1
    spans = [
        (start, end)
        for start in range(part_count)
        for end in range(start + 1, min(start + MAX_PARTS_PER_PHRASE, part_count) + 1)
    ]
    texts = {(start, end): "".join(tokens[2 * start : 2 * end - 1]) for start, end in spans}
    bare_texts = [extract_quantities(text)[1] or text for text in texts.values()]
    probabilities = dict(zip(spans, classify(bare_texts), strict=True))

    def drops_action(span: tuple[int, int]) -> bool:
        """The classifier reads "walks with arms crossed" as only one of its two actions."""
        whole = int(probabilities[span][:NO_ACTION].argmax())
        rows = [probabilities[index, index + 1][:NO_ACTION] for index in range(*span)]
        parts = [int(row.argmax()) for row in rows if row.max() > LIKELY_PROBABILITY]
        if any(actions[part].timing == "gait" for part in parts):
            is_gait = [action.timing == "gait" for action in actions]
            if probabilities[span][:NO_ACTION] @ is_gait < 1 - CERTAIN_PROBABILITY:
                return True
        if whole not in parts and probabilities[span][whole] > CERTAIN_PROBABILITY:
            return False  # a compound action, such as "jumps and turns"
        others = [part for part in parts if not _are_alike(actions[part], actions[whole])]
        if any(connector == " " for connector in tokens[2 * span[0] + 1 : 2 * span[1] - 1 : 2]):
            # A participle is usually part of one action, as in "throws a spinning kick".
            hosts = [part for part in parts if actions[part].timing == "gait" or actions[part].role]
            return bool(others and hosts and any(actions[part].layer for part in parts))
        return bool(others)

    @cache
    def find_best(start: int) -> tuple[float, tuple[tuple[int, int], ...]]:
        if start == part_count:
            return 0.0, ()
        options = []
        for span in (
            span
            for span in spans
            if span[0] == start and not (span[1] > start + 1 and drops_action(span))
        ):
            row = probabilities[span]
            cost = -np.log(max(row[:NO_ACTION].max(), row[NO_ACTION] * np.exp(-NO_ACTION_COST)))
            rest_cost, rest = find_best(span[1])
            options.append((cost + SPLIT_COST + rest_cost, (span, *rest)))
        return min(options)

    chosen = list(find_best(0)[1])
    named = [span for span in chosen if _names_action(probabilities[span])]
    named = named or [max(chosen, key=lambda span: probabilities[span][:NO_ACTION].max())]
    results = []
    for index, span in enumerate(named):
        # A fragment's quantities and side belong to the action before it: "jumps, three times".
        start = span[0] if index else 0
        end = named[index + 1][0] if index + 1 < len(named) else part_count
        text = "".join(tokens[2 * start : 2 * end - 1])
        results.append(
            (
                tokens[2 * start - 1] if start else "",
                create_phrase(text, probabilities[span], actions),
            )
        )
    return results


def _find_side(text: str, default: bool | None) -> bool | None:
    """Whether `text` names the left side."""
    side = _SIDE.search(text)
    return bool(side[1]) if side else default


def _are_alike(first: ActionInfo, second: ActionInfo) -> bool:
    """Whether the planner would make much the same of either."""
    if first.role and second.role:
        return first.end_posture == second.end_posture
    return first is second or bool(first.family and first.family == second.family)


def _names_action(probabilities: Array) -> bool:
    return bool(probabilities[:NO_ACTION].max() > probabilities[NO_ACTION])


def create_phrase(text: str, probabilities: Array, actions: tuple[ActionInfo, ...]) -> Phrase:
    quantities = extract_quantities(text)[0]
    probabilities = probabilities[:NO_ACTION]
    if quantities.count:  # "throws 2 punches" is a punch twice, and not boxing
        weighted = probabilities * [
            1 if a.is_phased or a.period else UNCOUNTABLE_ODDS for a in actions
        ]
        probabilities = weighted * probabilities.sum() / weighted.sum()
    ranking = np.argsort(-probabilities)[:SUGGESTION_COUNT].tolist()
    is_alike = [_are_alike(action, actions[ranking[0]]) for action in actions]
    return Phrase(
        text=text,
        action=ranking[0],
        confidence=float(probabilities @ is_alike),
        alternatives=tuple(ranking),
        quantities=quantities,
        is_left=_find_side(text, None),
        pace=FAST_PACE if _FASTER.search(text) else SLOW_PACE if _SLOWER.search(text) else 1.0,
    )


def _combine_phrases(
    first: Phrase, second: Phrase, connector: str, actions: tuple[ActionInfo, ...]
) -> Phrase | None:
    """One phrase that does both at once, or None if `second` follows `first`."""
    first_action, second_action = actions[first.action], actions[second.action]
    is_description = bool(_DESCRIPTION.fullmatch(second.text))
    is_participle = bool(re.match(r"\w+ing\b", second.text))
    is_simultaneous = bool(_SIMULTANEOUS.search(connector)) or is_participle or is_description
    is_restated = first.action == second.action and first.is_left == second.is_left
    # "Is hit and flinches" is one action, and "punches and punches" two.
    is_repeated = first_action.is_phased and not is_simultaneous and first.text == second.text
    is_detail = "with" in connector and second.confidence < LIKELY_PROBABILITY
    if (is_restated and not is_repeated and second.quantities == Quantities()) or is_detail:
        return first
    if first.layer:
        return None
    has_limit = first.quantities != Quantities(speed=first.quantities.speed)
    if not is_simultaneous and "before" not in connector:
        # "Walks and talks" is one activity, and "walks and bows" two.
        is_ongoing = not (first_action.is_phased or second_action.is_phased or has_limit)
        is_simultaneous = is_ongoing and (first_action.timing == "gait" or bool(first_action.role))
    if not is_simultaneous:
        return None
    for base, layer in ((first, second), (second, first)):
        base_action, layer_action = actions[base.action], actions[layer.action]
        if layer_action.layer and (not base_action.layer or base_action.timing == "gait"):
            return replace(base, layer=layer)
    if first_action.layer and second_action.layer:
        return replace(first, layer=second)
    if first_action.role == "idle" or second_action.role == "idle":
        return second if first_action.role == "idle" else first
    return first if is_description else None
