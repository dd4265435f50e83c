import json

import pytest

from mambo.backend.datasets.clips import read_clips, split_clips
from mambo.backend.errors import MamboError


def write_manifest(directory, rows):
    (directory / "clips.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return directory


def test_manifest_tolerates_bom_crlf_case_and_numeric_strings(tmp_path):
    text = '\ufeff{"File": "a.bvh", "BPM": "120", "Style": " House "}\r\n\r\n{"bpm": "fast"}\r\n'
    (tmp_path / "clips.jsonl").write_bytes(text.encode())
    first, second = read_clips(tmp_path)
    assert (first.get_text("file"), first.get_text("style")) == ("a.bvh", "House")
    assert first.get_number("bpm", 30, 300) == 120
    with pytest.raises(MamboError, match="line 3: 'bpm' must be a number"):
        second.get_number("bpm", 30, 300)


@pytest.mark.parametrize(
    ("second_line", "message"),
    [
        (b"{'file': 1}", "expected one JSON object"),
        (b'["a.bvh"]', "expected one JSON object"),
        ('{"label": "café"}'.encode("cp1252"), "the text is not UTF-8"),
    ],
)
def test_unreadable_manifest_line_is_named(tmp_path, second_line, message):
    (tmp_path / "clips.jsonl").write_bytes(b"{}\n" + second_line)
    with pytest.raises(MamboError, match=rf"clips\.jsonl, line 2: {message}"):
        read_clips(tmp_path)


def test_clips_without_manifest_get_their_companion_files(tmp_path):
    for name in ("a.BVH", "a.wav", "a.txt", "a.TextGrid", "b.bvh", "._b.bvh", "c.wav"):
        (tmp_path / name).touch()
    assert [clip.fields for clip in read_clips(tmp_path)] == [
        {"file": "a.BVH", "audio": "a.wav", "words": "a.TextGrid"},
        {"file": "b.bvh"},
    ]


def test_validation_clip_of_a_training_routine_is_used_for_training(tmp_path):
    rows = [
        {"routine": "a"},
        {"routine": "a", "split": "val"},
        {"routine": "b", "split": " Validation"},
        {"split": "TEST"},
    ]
    train_clips, validation_clips = split_clips(read_clips(write_manifest(tmp_path, rows)))
    assert [clip.line_number for clip in train_clips] == [1, 2]
    assert [clip.line_number for clip in validation_clips] == [3, 4]


@pytest.mark.parametrize("split", ["val.", "tset", 1, ["val"]])
def test_unknown_split_is_refused(tmp_path, split):
    clips = read_clips(write_manifest(tmp_path, [{}, {"split": split}]))
    with pytest.raises(MamboError, match="line 2: 'split' must be train, val or test"):
        split_clips(clips)
