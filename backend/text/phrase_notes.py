"""Notes the words of a prompt that the chosen actions do not account for."""

import logging

from .config import TextConfig
from .interpreter import Phrase
from .quantities import extract_quantities
from .spelling import compute_stem, list_content_words

logger = logging.getLogger(__name__)

MAX_NOTE_COUNT = 3
MAX_QUOTED_CHARACTERS = 60
# Of the classifier's confidence plus the fraction of a phrase's words that describe its action.
# Confidence alone is not enough: "flips a pancake" is confidently a backflip.
MIN_SILENT_SCORE = 1.45


def match_words(config: TextConfig, phrase: Phrase) -> dict[str, bool]:
    """For each word of `phrase` that is not neutral, whether it describes the phrase's action."""
    action_stems = set(config.actions[phrase.action].stems.split())
    neutral_stems = set(config.neutral_stems.split()) - action_stems
    return {
        word: stem in action_stems
        for word in list_content_words(extract_quantities(phrase.text.lower())[1])
        if (stem := compute_stem(word)) not in neutral_stems
    }


def is_doubtful(config: TextConfig, phrase: Phrase) -> bool:
    matches = list(match_words(config, phrase).values())
    matched_fraction = sum(matches) / len(matches) if matches else 1
    return phrase.confidence + matched_fraction < MIN_SILENT_SCORE


def warn_about_phrases(config: TextConfig, phrases: list[Phrase]) -> None:
    layers = [phrase.layer for phrase in phrases if phrase.layer]
    doubtful = [phrase for phrase in phrases + layers if is_doubtful(config, phrase)]
    for phrase in doubtful[:MAX_NOTE_COUNT]:
        matches = match_words(config, phrase)
        unmatched = ", ".join(word for word, is_matched in matches.items() if not is_matched)
        logger.warning(
            '"%s" may not be understood%s. The nearest that the model knows: %s.',
            phrase.text[:MAX_QUOTED_CHARACTERS],
            f" ({unmatched[:MAX_QUOTED_CHARACTERS]})"
            if unmatched and any(matches.values())
            else "",
            ", ".join(f'"{config.actions[index].name}"' for index in phrase.alternatives),
        )
    for phrase in [phrase for phrase in phrases if phrase.is_displaced][:MAX_NOTE_COUNT]:
        logger.warning(
            '"%s" needs the whole body, so it follows the action before it.',
            phrase.text[:MAX_QUOTED_CHARACTERS],
        )
