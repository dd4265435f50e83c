"""Reads transcripts, and aligns their words with those of the speech recogniser."""

import html
import re
import unicodedata
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import numpy as np
from praatio import textgrid

from ..errors import MamboError
from ..files import check_input_file
from .transcript_files import MAX_TRANSCRIPT_CHARACTERS, TRANSCRIPT_SUFFIXES, get_transcript_path

MAX_FILE_BYTES = 100 * MAX_TRANSCRIPT_CHARACTERS  # most of a TextGrid is times and phones
INSERTED_WORD_SECONDS = 0.06  # the duration of a transcript word that was not recognised
MAX_EDIT_WORDS = 3  # a longer insertion or deletion is a gap, not a recognition error
MAX_REPLACEMENT_RATIO = 3  # transcript words per recognised word
AUTOJUNK_MIN_WORDS = 2000  # longer transcripts use difflib's faster, approximate matching
WORD_GAP_CHARACTERS = 2  # added to each word's length when time is divided between words

# A subtitle's number and times, markup, and annotations such as [laughs].
_NON_SPEECH_PATTERN = re.compile(
    r"^(?:[ \t]*\d+[ \t]*\n)?.*\d[ \t]*-->.*$|<[^<>\n]*>|\{[^{}\n]*\}|\[[^\[\]\n]*\]", re.MULTILINE
)
_WEBVTT_BLOCK_PATTERN = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")
_WEBVTT_WORD_TIME_PATTERN = re.compile(r"<[\d:]+\.\d+><c>")
# What forced aligners write in a TextGrid for a short pause, silence and spoken noise.
_PAUSE_LABELS = {"sp", "sil", "spn"}


class Word(NamedTuple):
    """A normalised word, with its start and end in seconds."""

    text: str
    start: float
    end: float


def split_words(text: str) -> list[str]:
    """Return the case-folded words of `text`, without punctuation, markup or annotations."""
    speech = _NON_SPEECH_PATTERN.sub(" ", text)
    normalized = unicodedata.normalize("NFKC", speech).casefold().replace("’", "'")
    return re.findall(r"\w+(?:'\w+)*", normalized)


def read_transcript(transcript: str) -> list[str]:
    """Return the words of `transcript`, which is either the text itself or the path of a file."""
    path = get_transcript_path(transcript)
    if path is None:
        return split_words(transcript)
    words = _read_file_words(Path(path).expanduser())
    if sum(map(len, words)) > MAX_TRANSCRIPT_CHARACTERS:
        raise MamboError(f"The transcript is over {MAX_TRANSCRIPT_CHARACTERS:,} characters.")
    return words


def _read_file_words(path: Path) -> list[str]:
    check_input_file(path)
    suffix = path.suffix.lower()
    if suffix not in TRANSCRIPT_SUFFIXES:
        raise MamboError(f"{path.name} is not a transcript. Use .txt, .srt, .vtt or .TextGrid.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise MamboError(f"{path.name} is over the limit of {MAX_FILE_BYTES // 10**6} MB.")
    if suffix == ".textgrid":
        return [word.text for word in read_textgrid(path)]
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise MamboError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise MamboError(f"Cannot read {path.name}. Save it as UTF-8.") from error
    return split_words(_extract_webvtt_text(text) if suffix == ".vtt" else text)


def _extract_webvtt_text(document: str) -> str:
    """Return the text of the cues, without headers, comments, identifiers, times or tags."""
    # Automatic captions have a time on each word, and repeat each line as they scroll.
    has_scrolling_lines = bool(_WEBVTT_WORD_TIME_PATTERN.search(document))
    lines = [line.strip() for line in document.splitlines()]
    cue_lines: list[str] = []
    in_cue = False
    for previous_line, line, next_line in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if "-->" in line:
            in_cue = True
        elif not previous_line and ("-->" in next_line or _WEBVTT_BLOCK_PATTERN.match(line)):
            in_cue = False
        elif in_cue and line:
            text = html.unescape(_NON_SPEECH_PATTERN.sub("", line))
            if not (has_scrolling_lines and cue_lines and text == cue_lines[-1]):
                cue_lines.append(text)
    return "\n".join(cue_lines)


def read_textgrid(path: Path) -> list[Word]:
    """Return the words of the interval tier with "word" in its name, or else of the first one."""
    try:
        grid = textgrid.openTextgrid(
            str(path),
            includeEmptyIntervals=False,
            reportingMode="silence",
            duplicateNamesMode="rename",
        )
        tiers = [tier for tier in grid.tiers if isinstance(tier, textgrid.IntervalTier)]
        word_tier = next((tier for tier in tiers if "word" in tier.name.lower()), tiers[0])
    except Exception as error:  # praatio raises arbitrary exception types on malformed input
        raise MamboError(f"{path.name} is not a TextGrid with an interval tier.") from error
    words = []
    for start, end, label in word_tier.entries:
        if label.strip().lower() not in _PAUSE_LABELS:
            words += _distribute_words(split_words(label), start, end)
    return words


def align_transcript(recognized_words: list[Word], transcript_words: list[str]) -> list[Word]:
    """Correct `recognized_words` with `transcript_words`, keeping the recognised times.

    Transcript words outside the recognised speech, as for a trimmed strip, are dropped.
    """
    if not (transcript_words and recognized_words):
        return recognized_words
    matcher = SequenceMatcher(
        a=[word.text for word in recognized_words],
        b=transcript_words,
        autojunk=len(transcript_words) > AUTOJUNK_MIN_WORDS,
    )
    words = []
    for operation, start, end, transcript_start, transcript_end in matcher.get_opcodes():
        recognized = recognized_words[start:end]
        texts = transcript_words[transcript_start:transcript_end]
        if operation == "equal":
            words += recognized
        elif operation == "delete":
            if len(recognized) > MAX_EDIT_WORDS:
                words += recognized
        elif operation == "replace":
            words += _replace_words(recognized, texts)
        elif 0 < start < len(recognized_words) and len(texts) <= MAX_EDIT_WORDS:
            end_time = recognized_words[start].start
            start_time = end_time - INSERTED_WORD_SECONDS * len(texts)
            words += _distribute_words(texts, start_time, end_time)
    return words


def _replace_words(recognized: list[Word], texts: list[str]) -> list[Word]:
    """Return `texts` at the times of `recognized`, unless there are too many to fit."""
    if len(texts) == len(recognized):
        return [word._replace(text=text) for word, text in zip(recognized, texts, strict=True)]
    if len(texts) < MAX_REPLACEMENT_RATIO * len(recognized):
        return _distribute_words(texts, recognized[0].start, recognized[-1].end)
    return recognized


def _distribute_words(texts: list[str], start: float, end: float) -> list[Word]:
    """Divide the seconds from `start` to `end` between `texts`, in proportion to their lengths."""
    boundaries = np.cumsum([0, *(len(text) + WORD_GAP_CHARACTERS for text in texts)])
    times = (start + (end - start) * boundaries / max(boundaries[-1], 1)).tolist()
    return [Word(text, times[index], times[index + 1]) for index, text in enumerate(texts)]
