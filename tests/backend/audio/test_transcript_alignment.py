"""Reading a transcript, and aligning it with the recognised words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mambo.backend.audio.transcripts import Word, align_transcript, read_transcript
from mambo.backend.errors import MamboError


def format_tier(number, name, first_text, second_text):
    return (
        f'item [{number}]:\nclass = "IntervalTier"\nname = "{name}"\nxmin = 0\nxmax = 2\n'
        f'intervals: size = 2\nintervals [1]:\nxmin = 0\nxmax = 1\ntext = "{first_text}"\n'
        f'intervals [2]:\nxmin = 1\nxmax = 2\ntext = "{second_text}"\n'
    )


TRANSCRIPT_FILES = {
    "line.txt": 'I don\'t know.\nDo "you"?\n',
    "line.SRT": "1\n00:00:00,000 --> 00:00:01,000\n<i>I don't know.</i>\n\n"
    '2\n00:00:01,000 --> 00:00:02,000\n{\\an8}[sighs] Do "you"?\n',
    "line.TextGrid": 'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = 0\nxmax = 2\n'
    "tiers? <exists>\nsize = 2\nitem []:\n"
    + format_tier(1, "phones", "AY", "D")
    + format_tier(2, "words", "I don't know", "Do you"),
}
WORD_LISTS = st.lists(st.sampled_from("abcde"), max_size=30)


def create_words(text):
    """Each word lasts one second."""
    return [Word(word, index, index + 1) for index, word in enumerate(text.split())]


@pytest.mark.parametrize("file_name", TRANSCRIPT_FILES)
@pytest.mark.parametrize("has_bom_crlf_and_curly_quotes", [False, True])
def test_every_format_has_the_same_words(tmp_path, file_name, has_bom_crlf_and_curly_quotes):
    text = TRANSCRIPT_FILES[file_name]
    if has_bom_crlf_and_curly_quotes:
        text = "\ufeff" + text.replace("\n", "\r\n").replace("'", "’").replace('"you"', "“you”")
    (tmp_path / file_name).write_bytes(text.encode())
    assert read_transcript(str(tmp_path / file_name)) == ["i", "don't", "know", "do", "you"]


@pytest.mark.parametrize(
    "file_name, contents, expected_message",
    [
        pytest.param("missing.txt", None, "no file", id="missing"),
        pytest.param("latin.txt", b"caf\xe9", "UTF-8", id="latin-1"),
        pytest.param("invalid.TextGrid", b"not a grid", "not a TextGrid", id="malformed"),
        pytest.param("long.txt", b"word " * 60_000, "200,000", id="too long"),
    ],
)
def test_invalid_transcript_is_rejected(tmp_path, file_name, contents, expected_message):
    if contents:
        (tmp_path / file_name).write_bytes(contents)
    with pytest.raises(MamboError, match=expected_message):
        read_transcript(str(tmp_path / file_name))


def test_alignment_replaces_words_and_keeps_their_times():
    aligned = align_transcript(create_words("eye know ewe"), ["i", "know", "you"])
    assert aligned == create_words("i know you")


def test_alignment_ignores_transcript_words_outside_the_recording():
    transcript = ["long", "before", "this", "i", "know", "you", "did", "and", "long", "after"]
    recognized = create_words("i know you did")
    assert align_transcript(recognized, transcript) == recognized


@given(recognized=WORD_LISTS, transcript=WORD_LISTS)
def test_aligned_words_are_within_the_recording(recognized, transcript):
    words = align_transcript(create_words(" ".join(recognized)), transcript)
    assert all(0 <= word.start <= word.end <= len(recognized) for word in words)
    assert {word.text for word in words} <= {*recognized, *transcript}
