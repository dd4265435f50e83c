"""Beat and downbeat detection, on synthesised tunes whose beat times are known."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from mambo.backend.audio import synthesis
from mambo.backend.audio.decoding import load_audio_mix
from mambo.backend.audio.segments import AudioSegment
from mambo.backend.audio.synthesis import compute_beat_times, synthesize_tune, write_wav
from mambo.backend.dance.beats import _find_beat_frames
from mambo.backend.dance.request import DanceOptions
from mambo.backend.dance.song import analyze_song
from mambo.backend.errors import MamboError
from support import media, songs

TOLERANCE_SECONDS = 0.03
SONG_BEATS = np.arange(16) / 2  # of the `song` fixture


def detect_beat_grid(samples, **options):
    return analyze_song(samples).get_beat_grid(DanceOptions(**options))


def load_samples(path):
    return load_audio_mix([AudioSegment(str(path))])


def assert_beats_match(actual, expected):
    in_range = actual[(actual > expected[0] - 0.05) & (actual < expected[-1] + 0.05)]
    assert in_range == pytest.approx(expected, abs=TOLERANCE_SECONDS)


@settings(max_examples=10)
@given(first_bpm=st.floats(70, 145), second_bpm=st.floats(70, 145))
def test_beats_are_tracked_through_a_tempo_change(first_bpm, second_bpm):
    assume(0.6 < first_bpm / second_bpm < 1.65)  # near a ratio of 2, half time is also correct
    beats = compute_beat_times([(first_bpm, 20), (second_bpm, 20)])
    grid = detect_beat_grid(synthesize_tune(beats))
    assert_beats_match(grid.beats, beats[beats < 17])
    assert_beats_match(grid.beats, beats[beats > 23][:-1])


@pytest.mark.parametrize("bpm, stride", [(70, 1), (128, 1), (138, 1), (148, 1), (174, 2)])
def test_downbeat_is_on_the_kick_and_fast_music_is_half_time(bpm, stride):
    beats = compute_beat_times([(bpm, 20)], start=1.3)
    grid = detect_beat_grid(synthesize_tune(beats))
    assert_beats_match(grid.beats, beats[:-1:stride])
    assert np.abs(beats[::4] - grid.beats[grid.bar_positions == 0][3]).min() < TOLERANCE_SECONDS


@pytest.mark.parametrize("bpm, metre", [(84, 3), (130, 3), (96, 4), (124, 4)])
def test_bars_are_counted_in_the_metre(bpm, metre):
    beats = compute_beat_times([(bpm, 20)], start=0.7)
    grid = detect_beat_grid(synthesize_tune(beats, metre))
    assert grid.metre == metre
    assert_beats_match(grid.beats[grid.bar_positions == 0], beats[:-1:metre])


@pytest.mark.parametrize("eighths_per_minute", [150, 170, 200, 260])
def test_six_eight_bars_are_whole_groups_of_three_eighths(eighths_per_minute):
    eighths = compute_beat_times([(eighths_per_minute, 30)], start=0.5)
    grid = detect_beat_grid(songs.synthesize_six_eight(synthesis, eighths))
    bar_starts = grid.beats[(grid.bar_positions == 0) & (grid.beats > 0) & (grid.beats < 30)]
    assert set(np.round(np.diff(bar_starts) * eighths_per_minute / 60)) <= {3, 6, 12}
    assert len(bar_starts) > 5


def test_beat_stays_on_the_drums_under_loud_off_beat_chords():
    beats = compute_beat_times([(100, 20)], start=0.5)
    samples = songs.synthesize_skank(synthesis, beats)
    assert_beats_match(detect_beat_grid(samples).beats, beats[:-1])


def test_beats_do_not_drift_over_three_minutes():
    beats = compute_beat_times([(117, 180)])
    assert_beats_match(
        detect_beat_grid(songs.synthesize_clicks(synthesis, beats)).beats, beats[:-1]
    )


@pytest.mark.parametrize(
    "options, expected_period",
    [({"bpm": 100}, 0.6), ({"pace": "half"}, 1), ({"pace": "double"}, 0.25)],
)
def test_options_override_the_beat_period(options, expected_period):
    grid = detect_beat_grid(synthesize_tune(compute_beat_times([(120, 10)])), **options)
    assert np.median(np.diff(grid.beats)) == pytest.approx(expected_period, rel=0.02)


def test_first_beat_option_sets_the_downbeat():
    samples = synthesize_tune(compute_beat_times([(120, 10)]))
    grid = detect_beat_grid(samples, bpm=120, first_beat=1.7)
    assert np.abs(grid.beats[grid.bar_positions == 0] - 1.7).min() < 1e-6


@pytest.mark.parametrize(
    "file_name, sample_rate, layout",
    [
        ("a.WAV", 8000, "mono"),
        ("a.flac", 96000, "5.1"),
        ("a.mp3", 44100, "stereo"),
        ("a.ogg", 48000, "stereo"),
        ("a.m4a", 48000, "5.1"),
        ("a.mp4", 48000, "stereo"),
    ],
)
def test_every_audio_format_has_the_same_beats(song, file_name, sample_rate, layout):
    path = media.convert_audio(song, song.with_name(file_name), sample_rate, layout)
    assert_beats_match(detect_beat_grid(load_samples(path)).beats, SONG_BEATS)


def test_beats_are_detected_at_low_amplitude(song):
    write_wav(song, load_samples(song) / 300)
    grid = detect_beat_grid(load_samples(song))
    assert_beats_match(grid.beats, SONG_BEATS)
    assert grid.dynamics.playing.all()


def test_audio_over_one_hour_is_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr(synthesis, "SAMPLE_RATE", 100)
    path = write_wav(tmp_path / "long.wav", np.ones(361000))
    with pytest.raises(MamboError, match="limit of 60 minutes"):
        load_samples(path)


def test_beat_does_not_slip_during_a_few_syncopated_bars():
    period = 40
    strengths = np.zeros(100 * period)
    strengths[::period] = 10
    strengths[40 * period : 56 * period : period] = 5
    strengths[40 * period + period // 2 : 56 * period : period] = 12
    frames = _find_beat_frames(strengths, np.full(len(strengths), float(period)))
    assert set(frames % period) == {0}
