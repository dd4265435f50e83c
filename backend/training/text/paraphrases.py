"""Samples captions from a phrase's pattern.

(a|b) is a choice and * marks a verb. $ is the event's side, ~ the opposite side, @ the direction of
rotation, and % a possessive.
"""

import random
import re
from functools import cache

from ...text.prompts import normalize_text
from .phrases import PHRASES

CAPTIONS_PER_PHRASE = 240  # at a weight of 1
SUBJECT_PROBABILITY, SETTING_PROBABILITY = 0.6, 0.35
VERB_FORMS = ("third_person",) * 3 + ("participle",) + ("imperative",) * 2

SUBJECTS = (
    "a girl|a young man|a child|the hero|a soldier|a teacher|my friend|a tall lady|the worker|"
    "a teenager|the king|a nurse|a farmer|the villain|a wizard|our player|a tourist|the detective|"
    "a mother|a little boy|the captain|a stranger|an elf|a businessman|the performer|a pirate|"
    "the avatar|an officer|a doctor|the princess|a waiter|a warrior|the coach|a sailor|an artist|"
    "a cowboy|the chef|a fan|the clerk|a grandmother|an astronaut|the hunter|a shopper|a monk|"
    "a scientist|the boss|a schoolgirl|a viking|the npc|an agent|a traveller|the host|anna|tom|"
    "guard|the guard|boss|kid|a thief|bartender|knight|cop|player|enemy|villager|the shopkeeper|"
    "the judge|a goblin|the queen|mechanic|pilot|student|the priest|sheriff|reporter|dad|soldier|"
    "a wounded soldier|an angry man|a drunk guy|a tired worker|the old woman|a scared child"
)
SETTINGS = (
    "in the park|in a room|outside|on the stage|at the gym|for a moment|near the window|at home|"
    "in the garden|on the beach|for the camera|with a smile|in the kitchen|by the gate|at once|"
    "in the office|at night|for fun|in the forest|beside a car|on a field|in the hallway|again|"
    "in the rain|at the station|in class|during practice|at a party|to impress a friend|suddenly|"
    "in front of a mirror|when the bell rings|in the castle|on a city square|for the photo|"
    "as everyone watches|in the yard|by the river|at the market|to get attention|for a while|"
    "next to the wall|in the morning|naturally|on cue|at the end of the show|in the snow|please"
)
_CHOICE = re.compile(r"\(([^()]*)\)")
_STARTS_WITH_VERB = re.compile(r"\s*(\w+ )?[\w-]+\*")


@cache
def generate_paraphrases(kind: str, side: str) -> list[list[str]]:
    """Return a group of captions for each alternative of a phrase. They are deterministic."""
    phrase = PHRASES[kind]
    alternatives = fill_placeholders(phrase.pattern, side).split(";")
    rng = random.Random(kind)
    group_size = int(CAPTIONS_PER_PHRASE * phrase.weight / len(alternatives))
    return [[sample_caption(pattern, rng) for _ in range(group_size)] for pattern in alternatives]


def fill_placeholders(pattern: str, side: str) -> str:
    if side == "left":
        placeholders = {"$": side, "~": "right", "@": "counterclockwise"}
    else:
        placeholders = {"$": side, "~": "left", "@": "clockwise"}
    return pattern.translate(str.maketrans(placeholders))


def sample_caption(pattern: str, rng: random.Random) -> str:
    """An irrelevant subject or setting is often added, so that the model learns to ignore them."""
    while "(" in pattern:
        pattern = _CHOICE.sub(lambda match: rng.choice(match[1].split("|")), pattern)
    form = rng.choice(VERB_FORMS)
    is_imperative = form == "imperative"
    subject = setting = ""
    if (
        not is_imperative
        and _STARTS_WITH_VERB.match(pattern)
        and rng.random() < SUBJECT_PROBABILITY
    ):
        subject = rng.choice(SUBJECTS.split("|"))
    if rng.random() < SETTING_PROBABILITY:
        setting = rng.choice(SETTINGS.split("|"))
    possessive = rng.choice(["the", "your"] if is_imperative else ["his", "her", "their", "the"])
    pattern = pattern.replace("%", possessive)
    text = re.sub(r"(\w+)\*", lambda match: _conjugate_verb(match[1], form), pattern)
    return normalize_text(f"{subject} {text} {setting}".replace(" ,", ","))


def _conjugate_verb(verb: str, form: str) -> str:
    if form == "third_person":
        stem = re.sub(r"(?<![aeiou])y$", "ie", "ha" if verb == "have" else verb)
        return stem + ("es" if stem.endswith(("s", "sh", "ch", "x", "o")) else "s")
    if form == "participle":
        stem = re.sub(r"^([^aeiou]*[aeiou]|squa|begi|sideste)([bgmnprt])$", r"\1\2\2", verb)
        return re.sub(r"(?<![eo])e$", "", re.sub("ie$", "y", stem)) + "ing"
    return verb
