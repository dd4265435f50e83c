"""Every style's dance to real songs, raw and post-processed. Needs no Blender."""

import argparse
import json
from itertools import combinations, pairwise
from pathlib import Path

from support import source  # noqa: F401  # isort: skip

import numpy as np
from tables import print_header, print_summary_row

from mambo.backend.audio.decoding import SAMPLE_RATE, decode_audio
from mambo.backend.audio.segments import AudioSegment
from mambo.backend.dance.report import describe_song
from mambo.backend.dance.request import DanceOptions
from mambo.backend.dance.song import analyze_song
from mambo.backend.inference.generator import MotionGenerator
from mambo.backend.metrics import motion as metrics
from mambo.backend.metrics.motion import FPS, JointTrack
from mambo.backend.motion import quaternions as quat
from mambo.backend.motion.finger_curls import compute_finger_rotations, has_fingers
from mambo.backend.motion.heading import compute_heading
from mambo.backend.pipeline.request import GenerationRequest
from mambo.backend.postprocess.stage import apply_contact_steps
from mambo.backend.postprocess.take import Take
from mambo.backend.weights.model_file import read_model_info

PASSAGE_SECONDS = 4
QUIET_DB = 25  # a passage this far under the loudest is a fade or a silence
MIN_SECTION_SECONDS = 4
FLOOR_HIP_HEIGHT = 0.5
HIGHER_IS_BETTER = (
    *("Beat lift", "Variety", "Loud/soft", "Sections apart", "Accent stop"),
    *("Fingers, deg", "Front, %", "Gaze, deg"),
)


def score_sections(take: Take, track: JointTrack) -> dict[str, float]:
    """Distances in centimetres, between whole sections and with either as a mirror image."""
    mirrored = JointTrack.from_poses(take.poses.mirror())
    frames = [section.frame for section in take.sections] + [len(track.joints)]
    routines = [section.routine for section in take.sections]
    distances: dict[bool, list[float]] = {True: [], False: []}
    spans = list(pairwise(np.array(frames) / FPS))
    for first, second in combinations(range(len(spans)), 2):
        (start, end), (other_start, other_end) = spans[first], spans[second]
        count = round(FPS * min(end - start, other_end - other_start))
        is_repeat = routines[first] == routines[second]
        if count < MIN_SECTION_SECONDS * FPS or (is_repeat and routines[first] in routines[:first]):
            continue
        original = track.cut(start, start + count / FPS)
        distances[is_repeat].append(
            min(
                metrics.compute_pose_distance(
                    original, other.cut(other_start, other_start + count / FPS)
                )
                for other in (track, mirrored)
            )
        )
    return {
        "Repeats apart": max(distances[True], default=np.nan),
        "Sections apart": min(distances[False], default=np.nan),
    }


def compute_unplanned_repetition(take: Take, track: JointTrack) -> float:
    """`compute_repetition` of the first time through each routine."""
    routines = [section.routine for section in take.sections]
    is_first = np.array([routine not in routines[:i] for i, routine in enumerate(routines)])
    starts = [section.frame for section in take.sections]
    kept = is_first[(np.searchsorted(starts, np.arange(len(track.joints)), "right") - 1).clip(0)]
    return metrics.compute_repetition(JointTrack(track.joints[kept], track.toes[kept]))


def compute_loudness_response(track: JointTrack, samples: np.ndarray) -> float:
    """The joints' speed in the loudest quarter of the passages, over that in the softest."""
    count = len(samples) // (PASSAGE_SECONDS * SAMPLE_RATE)
    passages = samples[: count * PASSAGE_SECONDS * SAMPLE_RATE].reshape(count, -1)
    levels = 20 * np.log10(passages.std(1) + 1e-9)
    speeds = track.speeds[: count * PASSAGE_SECONDS * FPS].reshape(count, -1).mean(1)
    is_heard = levels > levels.max() - QUIET_DB
    soft, loud = np.percentile(levels[is_heard], [25, 75])
    return speeds[levels >= loud].mean() / speeds[is_heard & (levels <= soft)].mean()


def compute_accent_stop(track: JointTrack, report: dict) -> float:
    """The fall in the joints' speed at the accents, less that at all beats, in m/s."""
    speed = track.speeds.mean(1)

    def compute_fall(times: list[float]) -> float:
        frames = np.round(np.array(times) * FPS).astype(int)
        frames = frames[(frames > 5) & (frames < len(speed) - 3), None]
        falls = speed[frames + np.arange(-5, -2)] - speed[frames + np.arange(3)]
        return falls.mean() if len(frames) else np.nan

    return compute_fall(report["accents"]) - compute_fall(report["beats"])


def score_dance(
    path: Path, options: DanceOptions, samples: np.ndarray, beats: np.ndarray, report: dict
) -> dict[str, float]:
    raw, take = (
        MotionGenerator().generate(
            GenerationRequest(options=options, audio=(AudioSegment(str(path)),), post_process=final)
        )
        for final in (False, True)
    )
    poses = apply_contact_steps(take.poses)
    track = JointTrack.from_poses(poses)
    start, end = max(beats[0], 0), min(beats[-1], len(track.joints) / FPS)
    finger_range = 0.0
    if has_fingers(poses):
        bends = np.degrees(compute_finger_rotations(poses, "right")[:, 1:, :, 2])
        finger_range = np.ptp(np.percentile(bends, [1, 99], axis=0), axis=0).max()
    return {
        "Beat lift": metrics.compute_beat_lift(track.cut(start, end), beats - start),
        "Variety": metrics.compute_variety(track),
        "Jerk": metrics.compute_jerk(track),
        "Raw skate": metrics.compute_foot_skate(JointTrack.from_poses(raw.poses)),
        "Skate": metrics.compute_foot_skate(track),
        "Repetition": compute_unplanned_repetition(take, track),
        "Loud/soft": compute_loudness_response(track, samples),
        **score_sections(take, track),
        "Accent stop": compute_accent_stop(track, report),
        "Ends, m/s": track.speeds[[0, -1]].max(),
        "Fingers, deg": finger_range,
        "Front, %": 100 * np.mean(np.cos(compute_heading(poses)) > 0.5),
        "Gaze, deg": np.degrees(
            np.arcsin(np.median(quat.rotate(poses.get_rotation("head"), quat.Z)[:, 1]))
        ),
        "Floor, %": 100 * np.mean(track.hips[:, 1] < FLOOR_HIP_HEIGHT),
    }


def read_labelled_beats(path: Path) -> list[float] | None:
    manifest = path.with_name("songs.jsonl")
    lines = manifest.read_text("utf-8").splitlines() if manifest.exists() else []
    return next((row["beats"] for row in map(json.loads, lines) if row["file"] == path.name), None)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("songs", type=Path, nargs="+", help="with any labels in songs.jsonl")
    parser.add_argument("--model", default="")
    parser.add_argument("--takes", type=int, default=3, help="of each style, to different songs")
    arguments = parser.parse_args(argv)
    styles = read_model_info(DanceOptions(model=arguments.model).model_path, "dance").styles
    rows: dict[str, list[dict[str, float]]] = {style: [] for style in styles}
    for song_index, path in enumerate(arguments.songs):
        samples = decode_audio(path)
        report = describe_song(analyze_song(samples))
        beats = np.array(read_labelled_beats(path) or report["beats"])
        for seed in range(song_index, arguments.takes * len(styles), len(arguments.songs)):
            style = styles[seed // arguments.takes]
            options = DanceOptions(style=style, seed=seed, model=arguments.model)
            rows[style].append(score_dance(path, options, samples, beats, report))
    print_header("Median (worst)", *rows[styles[0]][0])
    rows["All"] = [row for style in styles for row in rows[style]]
    for name, group in rows.items():
        print_summary_row(name, group, HIGHER_IS_BETTER)


if __name__ == "__main__":
    main()
