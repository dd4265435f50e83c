"""Beats, downbeats and repeated sections of labelled real songs. Needs no Blender."""

import argparse
import json
import time
from itertools import combinations
from pathlib import Path

from support import source  # noqa: F401  # isort: skip

import numpy as np
from tables import print_header, print_row, print_summary_row

from mambo.backend.audio.decoding import decode_audio
from mambo.backend.dance.song import SongAnalysis, analyze_song

TOLERANCE_SECONDS = 0.07
DOUBLE_TIME_RATIO = 1.7
MIN_REPEAT_GAP_SECONDS = 25
LYRIC_TOLERANCE_SECONDS = 1.0


def score_times(detected: np.ndarray, labelled: np.ndarray, is_double_time: bool) -> float:
    """The percentage of `detected` near a labelled time; in double time, the other way round."""
    is_labelled = (detected > labelled[0] - TOLERANCE_SECONDS) & (
        detected < labelled[-1] + TOLERANCE_SECONDS
    )
    is_close = np.abs(detected[is_labelled, None] - labelled) < TOLERANCE_SECONDS
    return 100 * float(is_close.any(0 if is_double_time else 1).mean())


def score_repeats(song: SongAnalysis, lines: list[tuple[float, float, str]]) -> float:
    """The percentage of lines sung again that fall at the same point of a repeated section."""
    starts = song.beats[[section.start for section in song.sections]]
    located = []
    for start, end, words in lines:
        middle = (start + end) / 2
        index = max(np.searchsorted(starts, middle) - 1, 0)
        located.append((words, middle, song.sections[index].name, middle - starts[index]))
    is_found: dict[float, bool] = {}
    for first, second in combinations(located, 2):
        if first[0] == second[0] and second[1] - first[1] > MIN_REPEAT_GAP_SECONDS:
            is_aligned = (
                first[2] == second[2] and abs(first[3] - second[3]) < LYRIC_TOLERANCE_SECONDS
            )
            is_found[second[1]] = is_found.get(second[1], False) or is_aligned
    return 100 * float(np.mean(list(is_found.values()))) if is_found else np.nan


def score_song(song: SongAnalysis, labels: dict) -> dict[str, float]:
    beats, downbeats = np.array(labels["beats"]), np.array(labels["downbeats"])
    is_double_time = np.median(np.diff(beats)) > DOUBLE_TIME_RATIO * np.median(np.diff(song.beats))
    return {
        "beats": score_times(song.beats, beats, is_double_time),
        "downbeats": score_times(song.beats[song.bar_positions == 0], downbeats, is_double_time),
        "repeats": score_repeats(song, labels.get("lyric_lines", [])),
        "labels": float(len({section.name for section in song.sections})),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("song_directory", type=Path, help="songs, and their labels in songs.jsonl")
    directory = parser.parse_args().song_directory
    print_header(
        "Song",
        "Beats, %",
        "Downbeats, %",
        "Repeated lines, %",
        "Distinct sections",
        "Seconds per 3 min",
    )
    rows = []
    for line in (directory / "songs.jsonl").read_text("utf-8").splitlines():
        labels = json.loads(line)
        samples = decode_audio(directory / labels["file"])
        if not rows:
            score_song(analyze_song(samples), labels)  # compiles the kernels
        start_time = time.perf_counter()
        song = analyze_song(samples)
        row = score_song(song, labels)
        rows.append(
            row | {"seconds": (time.perf_counter() - start_time) * 180 / song.spectrum.seconds}
        )
        print_row(labels["file"], *rows[-1].values())
    print_summary_row("Median (worst)", rows, higher_is_better=["beats", "downbeats", "repeats"])
    print_row("Mean", *(np.nanmean([row[key] for row in rows]) for key in rows[0]))


if __name__ == "__main__":
    main()
