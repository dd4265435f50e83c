"""Sections, breaks, drops and accents, on synthesised songs whose structure is known."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mambo.backend.audio import synthesis
from mambo.backend.audio.synthesis import SAMPLE_RATE, compute_beat_times, synthesize_tune
from mambo.backend.cli.main import main
from mambo.backend.dance.report import describe_song
from mambo.backend.dance.section_names import name_sections
from mambo.backend.dance.song import analyze_song
from support import songs

BEATS = compute_beat_times([(120, 32)])


def describe_samples(samples):
    return describe_song(analyze_song(samples))


def test_verses_and_choruses_are_found_with_a_drop_into_each_chorus():
    report = describe_samples(songs.synthesize_form(synthesis, "ABACB"))
    names = [section["name"] for section in report["sections"]]
    assert names == ["Verse", "Chorus", "Verse", "Verse 2", "Chorus"]
    starts = [section["start"] for section in report["sections"]]
    assert starts == pytest.approx([0, 16, 32, 48, 64], abs=0.05)
    assert report["drops"] == pytest.approx([16, 64], abs=0.05)


def test_steady_tune_has_no_breaks_drops_or_accents():
    report = describe_samples(synthesize_tune(BEATS))
    assert report["breaks"] == report["drops"] == report["accents"] == []


@pytest.mark.parametrize("start, end", [(12, 14), (17, 18), (8, 12)])
def test_short_silence_is_a_break(start, end):
    samples = synthesize_tune(BEATS)
    samples[start * SAMPLE_RATE : end * SAMPLE_RATE] *= 0.02
    assert describe_samples(samples)["breaks"] == [pytest.approx([start, end], abs=0.05)]


def test_crash_is_an_accent():
    times = [6, 10, 13.75, 22.5]
    samples = songs.add_crashes(synthesis, synthesize_tune(BEATS), times)
    assert describe_samples(samples)["accents"] == pytest.approx(times, abs=0.05)


@pytest.mark.parametrize("seconds", [0.2, 1, 3, 7])
def test_very_short_song_is_one_section(seconds):
    report = describe_samples(synthesize_tune(BEATS)[: round(seconds * SAMPLE_RATE)])
    assert len(report["sections"]) == 1


@given(labels=st.lists(st.integers(0, 4), min_size=1, max_size=20))
def test_name_never_joins_different_music_or_lasts_three_sections(labels):
    names = [name for name, _ in name_sections(labels, np.array(labels, float))]
    assert len(set(zip(names, labels, strict=True))) == len(set(names))
    assert not any(len(set(names[i : i + 3])) == 1 for i in range(len(names) - 2))


def test_analyze_command_prints_text_and_json(tmp_path, capsys):
    path = synthesis.write_wav(tmp_path / "song.wav", songs.synthesize_form(synthesis, "ABAB"))
    main(["analyze", str(path)])
    lines = capsys.readouterr().out.splitlines()
    assert lines[:3] == [
        "120 BPM, 4 beats to a bar, 32 bars",
        "0:00.0  Verse, 8 bars",
        "0:16.0  Chorus, 8 bars",
    ]
    main(["analyze", str(path), "--json"])
    report = json.loads(capsys.readouterr().out)
    assert report["downbeats"] == pytest.approx(np.arange(32) * 2, abs=0.03)
