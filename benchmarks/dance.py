"""The quality of dances, raw and final, beside real dances."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from blender_takes import (  # isort: skip
    STAGES,
    Tracks,
    create_parser,
    generate_tracks,
    parse_path,
    play_real_motion,
    write_audio,
)
from support.blender import api, exit_blender  # isort: skip

import bpy
import numpy as np
from numpy.typing import NDArray
from style_classifier import LabelledTrack, StyleClassifier, compute_novelty
from tables import print_header, print_row, print_summary_row

from mambo.backend.audio.synthesis import compute_beat_times, synthesize_tune
from mambo.backend.datasets.clips import Clip, read_clips, split_clips
from mambo.backend.metrics import motion as metrics
from mambo.backend.metrics.motion import FPS, JointTrack
from mambo.backend.motion.bodies import MOTORICA

BPMS = (70, 82, 93, 105, 116, 128, 140, 151, 163, 175)
MIN_FREE_CHOREOGRAPHY_SECONDS = 20  # shorter AIST++ takes repeat one basic step
SOFT_GAIN = 10 ** (-12 / 20)
METRICS = {
    "Variety, cm": metrics.compute_variety,
    "Skate, cm/s": metrics.compute_foot_skate,
    "Jerk, m/s³": metrics.compute_jerk,
    "Frozen, %": metrics.compute_frozen_percentage,
    "Repetition, %": metrics.compute_repetition,
}
COLUMNS = ("Beat lift", *METRICS, "Travel, m")
HIGHER_IS_BETTER = ("Beat lift", "Variety, cm")
# librosa's tracker at its defaults, as a reference that is independent of Mambo's.
REFERENCE_BEATS_SCRIPT = """
import json, sys, librosa
from pathlib import Path
from support import source
from mambo.backend.audio.decoding import decode_audio
samples = decode_audio(Path(sys.argv[1]))
print(json.dumps(librosa.beat.beat_track(y=samples, units="time")[1].tolist()))
"""


@dataclass(frozen=True, kw_only=True)
class Settings:
    styles: list[str]
    tunes_per_style: int
    window_seconds: int  # the part of a take that is scored; a take is three times as long


def generate_dance(song_path: Path, style: str, seed: int) -> Tracks:
    operator = bpy.ops.mambo.generate_dance
    return generate_tracks(operator, filepath=str(song_path), style=style, seed=seed)


def compute_scores(track: JointTrack, beats: NDArray, start: float, end: float) -> dict[str, float]:
    window = track.cut(start, end)
    return {
        "Beat lift": metrics.compute_beat_lift(window, beats - start),
        **{name: metric(window) for name, metric in METRICS.items()},
        "Travel, m": metrics.compute_max_travel(track.cut(0, end)),
    }


def score_real_dances(clips: list[Clip]) -> dict[str, list[dict[str, float]]]:
    """The scores of each clip, by stage."""
    scores = {stage: [] for stage in STAGES}
    for clip in clips:
        beats = clip.fields["first_beat"] + np.arange(200) * 60 / clip.fields["bpm"]
        for stage, track in play_real_motion(clip.load_poses(MOTORICA)).items():
            scores[stage].append(compute_scores(track, beats, 0, 60))
    return scores


def report_styles(settings: Settings, real_clips: list[Clip]) -> list[LabelledTrack]:
    """Each style at several tempi. Returns the scored windows of the raw takes."""
    length = settings.window_seconds
    starts = {"First third": 0, "Last third": 2 * length}
    rows, raw_windows = [], []
    for style_index, style in enumerate(settings.styles):
        for tune_index in range(settings.tunes_per_style):
            bpm = BPMS[(3 * style_index + 7 * tune_index) % len(BPMS)]
            beats = compute_beat_times([(bpm, 3 * length + 1)])
            seed = 100 + 3 * style_index + tune_index
            tracks = generate_dance(write_audio(synthesize_tune(beats)), style, seed)
            for part, start in starts.items():
                raw_windows.append((style, tracks["raw"].cut(start, start + length)))
                for stage, track in tracks.items():
                    scores = compute_scores(track, beats, start, start + length)
                    rows.append(({stage, style, part}, scores))
    real_scores = score_real_dances(real_clips)
    for stage in STAGES:
        print_header(f"{stage.title()}: median (worst)", *COLUMNS)
        for group in [*starts, *settings.styles]:
            group_rows = [scores for tags, scores in rows if {stage, group} <= tags]
            print_summary_row(group, group_rows, HIGHER_IS_BETTER)
        print_summary_row("Real free choreography", real_scores[stage], HIGHER_IS_BETTER)
    return raw_windows


def report_similarity(
    generated: list[LabelledTrack], training: list[LabelledTrack], validation: list[LabelledTrack]
) -> None:
    """Raw only, so that every track is on the model's skeleton."""
    classifier = StyleClassifier(training)
    training_tracks = [track for _, track in training]
    print_header("Raw", "Style recognised, %", "Novelty, cm: median", "5th percentile", "Least")
    for name, examples in (("Generated", generated), ("Real, held out", validation)):
        novelty = compute_novelty([track for _, track in examples[::3]], training_tracks)
        accuracy = classifier.compute_accuracy(examples)
        print_row(name, 100 * accuracy, *np.percentile(novelty, [50, 5, 0]))


def report_responses(settings: Settings) -> None:
    """The response to a tempo change, to loudness and to the seed."""
    length = settings.window_seconds
    section = 2 * length / 3
    soft_then_loud = synthesize_tune(compute_beat_times([(112, length)]))
    soft_then_loud[: len(soft_then_loud) // 2] *= SOFT_GAIN
    dynamics_path = write_audio(soft_then_loud, "dynamics")
    rows = {stage: [] for stage in STAGES}
    for index, style in enumerate(settings.styles):
        bpms = (96, 132) if index % 2 else (132, 96)
        beats = compute_beat_times([(bpm, section) for bpm in bpms])
        changing = generate_dance(write_audio(synthesize_tune(beats)), style, 200 + index)
        first, second = (generate_dance(dynamics_path, style, seed) for seed in (300, 301))
        for stage in STAGES:
            before, after = (
                metrics.compute_beat_lift(changing[stage].cut(t, t + section), beats - t)
                for t in (0, section)
            )
            soft_speed = metrics.compute_mean_speed(first[stage].cut(0, length / 2))
            loud_speed = metrics.compute_mean_speed(first[stage].cut(length / 2, length))
            rows[stage].append(
                {
                    "Beat lift, first tempo": before,
                    "Second tempo": after,
                    "Speed, loud over soft": loud_speed / soft_speed,
                    "Seeds apart, cm": metrics.compute_pose_distance(first[stage], second[stage]),
                }
            )
    columns = list(rows["raw"][0])
    print_header("Styles: median (worst)", *columns)
    for stage in STAGES:
        print_summary_row(stage.title(), rows[stage], higher_is_better=columns)


def report_songs(settings: Settings, song_paths: list[Path]) -> None:
    print_header("Styles: median (worst)", *COLUMNS)
    for path in song_paths:
        command = [os.environ["MAMBO_PYTHON"], "-c", REFERENCE_BEATS_SCRIPT, path]
        beats = np.array(json.loads(subprocess.check_output(command)))
        end = min(beats[-1], settings.window_seconds)
        takes = [generate_dance(path, style, 400 + i) for i, style in enumerate(settings.styles)]
        for stage in STAGES:
            rows = [compute_scores(tracks[stage], beats, beats[0], end) for tracks in takes]
            print_summary_row(f"{path.name}, {stage}", rows, HIGHER_IS_BETTER)


def load_tracks(clips: list[Clip]) -> list[LabelledTrack]:
    return [
        (clip.get_text("style"), JointTrack.from_poses(clip.load_poses(MOTORICA))) for clip in clips
    ]


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("clip_directory", type=parse_path, help="real dances to compare with")
    parser.add_argument("songs", type=parse_path, nargs="*")
    arguments = parser.parse_args()
    settings = Settings(styles=api.styles(), tunes_per_style=3, window_seconds=60)
    training_clips, validation_clips = split_clips(read_clips(arguments.clip_directory))
    if arguments.quick:
        training_clips, validation_clips = training_clips[-3:], validation_clips[-1:]
        styles = [training_clips[-1].get_text("style")]
        settings = Settings(styles=styles, tunes_per_style=1, window_seconds=9)

    training, validation = load_tracks(training_clips), load_tracks(validation_clips)
    free_choreography = [
        clip
        for clip, (_, track) in zip(
            training_clips + validation_clips, training + validation, strict=True
        )
        if len(track.joints) > MIN_FREE_CHOREOGRAPHY_SECONDS * FPS
    ]
    generated = report_styles(settings, free_choreography)
    report_similarity(generated, training, validation)
    report_responses(settings)
    report_songs(settings, arguments.songs)


if __name__ == "__main__":
    main()
    exit_blender(0)
