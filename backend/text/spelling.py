"""Corrects typing errors in a prompt, towards the words that a model was trained on."""

import re
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches

MIN_SIMILARITY = 0.79  # one transposition in five letters is 0.8
MAX_STEM_LENGTH = 5
_WORD = re.compile(r"[a-z]{4,}")
_CONTENT_WORD = re.compile(r"[a-z]{3,}")
_FUNCTION_WORD = re.compile(r"the|and|his|her|their|your|with|while|\w+self|some\w+|into|from")
_SUFFIX = re.compile(r"(?:e?s|ed|ing|ly|e)$")
# Each is read by `quantities` or `prompts`, so no caption needs to contain it.
_GRAMMAR_WORDS = ("times", "twice", "seconds", "meters", "metres", "degrees", "steps", "while")


def list_words(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({word for text in texts for word in _WORD.findall(text)}))


def compute_stem(word: str) -> str:
    return _SUFFIX.sub("", word)[:MAX_STEM_LENGTH]


def list_content_words(text: str) -> list[str]:
    return [word for word in _CONTENT_WORD.findall(text) if not _FUNCTION_WORD.fullmatch(word)]


def join_stems(texts: Iterable[str]) -> str:
    """The distinct stems of `texts`, separated by spaces."""
    return " ".join(sorted({compute_stem(w) for text in texts for w in list_content_words(text)}))


def correct_spelling(text: str, vocabulary: Sequence[str], is_word: Callable[[str], bool]) -> str:
    """Replaces each word that is neither in `vocabulary` nor `is_word` by a close match, if any."""

    def correct_word(match: re.Match[str]) -> str:
        word = match[0]
        candidates = [
            known
            for known in (*vocabulary, *_GRAMMAR_WORDS)
            if known[0] == word[0] and abs(len(known) - len(word)) < 2
        ]
        stem = _SUFFIX.sub("", word)
        if word in candidates or is_word(word) or (len(stem) > 2 and is_word(stem)):
            return word
        anagrams = [known for known in candidates if sorted(known) == sorted(word)]
        matches = get_close_matches(word, anagrams, 1, 0.7)
        return (matches or get_close_matches(word, candidates, 1, MIN_SIMILARITY) or [word])[0]

    return _WORD.sub(correct_word, text)
