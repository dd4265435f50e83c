import pytest
from praatio import textgrid

from mambo.backend.audio.transcript_files import get_transcript_path
from mambo.backend.audio.transcripts import Word, read_textgrid, read_transcript
from mambo.backend.errors import MamboError

WORDS = ["i", "don't", "know", "note", "that", "do", "you"]
WEBVTT = """WEBVTT - Episode 1
Kind: captions
Language: en

STYLE
::cue { color: yellow }

NOTE This comment
has two lines.

opening line
00:00.000 --> 00:01.000 align:start position:10%
<v Anna>I don&#39;t&nbsp;know.</v>
NOTE that.

NOTE
Another comment.

2
00:00:01.000 --> 00:00:02.000
[sighs] <c.loud>Do</c> &lt;you
"""
SCROLLING_WEBVTT = """WEBVTT

00:00:00.000 --> 00:00:01.000
\x20
I<00:00:00.200><c> don't</c><00:00:00.500><c> know</c>

00:00:01.000 --> 00:00:01.010
I don't know
\x20

00:00:01.010 --> 00:00:02.000
I don't know
note<00:00:01.200><c> that</c><00:00:01.400><c> do</c><00:00:01.600><c> you</c>
"""


@pytest.mark.parametrize("document", [WEBVTT, SCROLLING_WEBVTT], ids=["plain", "scrolling"])
@pytest.mark.parametrize("line_ending", ["\n", "\r\n", " \n"])
def test_webvtt_gives_only_the_spoken_words(tmp_path, document, line_ending):
    path = tmp_path / "line.VTT"
    path.write_bytes(document.replace("\n", line_ending).encode("utf-8-sig"))
    assert read_transcript(str(path)) == WORDS


def test_repeated_cues_are_kept(tmp_path):
    path = tmp_path / "line.vtt"
    path.write_text("WEBVTT\n\n00:00.000 --> 00:01.000\nNo.\n\n00:01.000 --> 00:02.000\nNo.\n")
    assert read_transcript(str(path)) == ["no", "no"]


@pytest.mark.parametrize("template", ["{} ", " {}\n", '"{}"', "'{}' ", "“{}”", "\u202a{}"])
def test_quotes_and_spaces_around_a_path_are_ignored(tmp_path, template):
    path = tmp_path / "Anna's line.txt"
    path.write_text(" ".join(WORDS))
    assert get_transcript_path(template.format(path)) == str(path)
    assert read_transcript(template.format(path)) == WORDS


@pytest.mark.parametrize(
    "path",
    [
        "missing.vtt",
        '"my line.srt" ',
        "script.docx",
        "//lines/first",
        "~/missing line",
        "../missing",
        r"C:\Users\Anna\line 1",
        "lines/missing.text",
    ],
)
def test_missing_file_is_rejected_by_name(path):
    name = path.strip('" ').replace("\\", "/").rpartition("/")[2]
    with pytest.raises(MamboError, match=f"There is no file .*{name}"):
        read_transcript(path)


@pytest.mark.parametrize("name", ["script.docx", "line.wav", "script"])
def test_unsupported_file_is_rejected_by_name(tmp_path, name):
    (tmp_path / name).write_text("some words")
    with pytest.raises(MamboError, match=f"{name} is not a transcript"):
        read_transcript(str(tmp_path / name))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Yes and/or no.",
        "24/7",
        "...and then",
        '"Hello."',
        "Go to example.com",
        "A: hi\nsee a.txt",
    ],
)
def test_spoken_text_is_not_a_path(text):
    assert get_transcript_path(text) is None


def test_pause_labels_in_a_textgrid_are_not_words(tmp_path):
    labels = ["sil", "spa", "sp", "SP", "spn", "<eps>", "day"]
    intervals = [(index, index + 1, label) for index, label in enumerate(labels)]
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier("words", intervals))
    grid.save(str(tmp_path / "line.TextGrid"), "long_textgrid", includeBlankSpaces=True)
    assert read_textgrid(tmp_path / "line.TextGrid") == [Word("spa", 1, 2), Word("day", 6, 7)]
