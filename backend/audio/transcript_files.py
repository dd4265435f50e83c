"""Distinguishes a transcript's path from its text. Blender imports this: standard library only."""

import re

MAX_TRANSCRIPT_CHARACTERS = 200_000
TRANSCRIPT_SUFFIXES = (".txt", ".srt", ".vtt", ".textgrid")
# These name a file too. The reader rejects them, so that a file name is never used as speech.
_UNSUPPORTED_SUFFIXES = (
    *(".ass", ".lrc", ".sbv", ".ssa", ".sub", ".ttml"),
    *(".csv", ".doc", ".docx", ".json", ".md", ".odt", ".pdf", ".rtf", ".tsv", ".xml"),
)
_SURROUNDING_CHARACTERS = " \t\r\n\u00a0\u202a\u202c\"'“”‘’"  # Windows copies paths with U+202A
# A root, home, dot or drive prefix, or any path with a separator and an extension but no space.
_PATH_PATTERN = re.compile(r"(~|\.\.?|[A-Za-z]:)?[/\\].*|[^\s/\\]*[/\\]\S*\.[A-Za-z]\w*")


def get_transcript_path(transcript: str) -> str | None:
    """Return the path in `transcript` without surrounding quotes and spaces, or None for text.

    The file need not exist. The result is a string, to preserve Blender's "//" prefix.
    """
    text = transcript.strip(_SURROUNDING_CHARACTERS)
    if "\n" in text:
        return None
    has_file_suffix = text.lower().endswith(TRANSCRIPT_SUFFIXES + _UNSUPPORTED_SUFFIXES)
    return text if has_file_suffix or _PATH_PATTERN.fullmatch(text) else None
