"""`mambo batch`: the syntax of a jobs file, failed jobs and resuming."""

from pathlib import Path

import pytest

from mambo.backend.cli.main import main
from support import media


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_batch(*lines):
    Path("jobs.txt").write_bytes("\r\n".join(lines).encode())
    main(["batch", "jobs.txt"])


def list_outputs():
    return sorted(path.name for path in Path().glob("*.bvh"))


def test_apostrophe_inside_a_word_is_literal(song):
    media.convert_audio(song, song.with_name("Don't_Stop.mp3"))
    run_batch("dance Don't_Stop.mp3")
    assert list_outputs() == ["Don't_Stop.bvh"]


def test_trailing_comment_is_ignored_and_hash_inside_a_word_is_literal(song):
    run_batch(f"dance {song.name} -o take#1.bvh  # it's a comment: -o other.bvh")
    assert list_outputs() == ["take#1.bvh"]


@pytest.mark.parametrize("quote", ['"', "'"])
def test_quoted_value_after_an_equals_sign_is_one_argument(song, quote):
    run_batch(f"dance {song.name} --output={quote}two words.bvh{quote} --seed 1")
    assert list_outputs() == ["two words.bvh"]


def test_batch_continues_after_failed_jobs_and_resumes(song, capsys):
    lines = [
        "\ufeff# two valid jobs",
        f'dance "{song}" -o "a $HOME.bvh"',
        "dance missing.wav",
        "dance --nonsense",
        f'dance "{song}" -o "a $HOME.bvh" --seed 1',
        "",
        f'mambo dance "{song}" -o b.bvh',
    ]
    for expected_write_count in (2, 1):
        with pytest.raises(SystemExit, match="3 of the jobs failed"):
            run_batch(*lines)
        captured = capsys.readouterr()
        assert captured.out.count("Wrote") == expected_write_count
        for line_number in (3, 4, 5):
            assert f"jobs.txt, line {line_number}:" in captured.err
        assert list_outputs() == ["a $HOME.bvh", "b.bvh"]
        Path("b.bvh").unlink()
