"""Measures the takes that gesture.py has saved."""

import argparse
from collections.abc import Callable
from pathlib import Path

from support import source  # noqa: F401  # isort: skip

import librosa
import numpy as np
import torch
from gesture_take import GestureTake, compute_arm_directions
from numpy.typing import ArrayLike, NDArray
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from tables import format_median_and_worst, print_header, print_row, print_summary_row

from mambo.backend.audio.transcripts import read_textgrid
from mambo.backend.datasets.clips import Clip, read_clips
from mambo.backend.gesture.speech import classify_word
from mambo.backend.metrics import gesture as gesture_metrics
from mambo.backend.metrics import motion as metrics
from mambo.backend.metrics.frechet import compute_frechet_distance
from mambo.backend.metrics.motion import FPS
from mambo.backend.motion.quaternions import norm
from mambo.backend.training.gesture import library, stance

HIGHER_IS_BETTER = ("Wrists, m/s", "Variety, cm", "Finger range, °")
STROKE_TOLERANCE_SECONDS = 0.1
CONTROL_SHIFTS_SECONDS = np.outer([1, -1], np.arange(0.3, 1.6, 0.1)).ravel()
CUE_WORDS = {"me": "I", "you": "you", "no": "no"}
CUE_DELAY_SECONDS = 0.1  # from a word's midpoint to the pose that is classified
FOREARM_HEIGHT_CHANNEL = 4  # of `compute_arm_directions`
MIN_RAISED_FOREARM = -0.7
EMOTION_WINDOW_SECONDS = 8
UPPER_BODY = slice(0, 7)


def compute_quality_scores(take: GestureTake) -> dict[str, float]:
    low_curls, high_curls = np.percentile(take.compute_finger_curls(), [5, 95], axis=0)
    return {
        "Wrists, m/s": take.compute_wrist_speed(),
        "Variety, cm": metrics.compute_variety(take.track),
        "Jerk, m/s³": metrics.compute_jerk(take.track),
        "Finger range, °": (high_curls - low_curls).mean(),
        "Skate, cm/s": metrics.compute_foot_skate(take.track),
        "Lone middle finger, %": 100 * take.compute_lone_middle_finger_fraction(),
        "Hands inside, %": 100 * take.compute_penetration_fraction(),
        "Rests, %": 100 * take.compute_rest_fraction(),
        "Travel, m": metrics.compute_max_travel(take.track),
    }


def list_row_names(take: GestureTake) -> list[str]:
    """The rows of the quality table that `take` counts towards."""
    if take.group.startswith("real"):
        return ["a real speaker"]
    if take.group == "long":
        return [f"{len(take.track.joints) / FPS:.0f} s of speech"]
    if take.group != "speaking":
        return [take.group]
    if take.emotion != "neutral":
        return [take.emotion]
    names = ["neutral", f"neutral, {take.speaker}"]
    if not take.annotations:
        names.append("neutral, real voices")
    return names


def report_quality(takes: list[GestureTake]) -> None:
    rows: dict[str, list[dict[str, float]]] = {}
    for take in takes:
        scores = compute_quality_scores(take)
        for name in list_row_names(take):
            rows.setdefault(name, []).append(scores)
    print_header("Median (worst)", *scores)
    for name, group_rows in rows.items():
        print_summary_row(name, group_rows, HIGHER_IS_BETTER)


def report_silences(takes: list[GestureTake]) -> None:
    slowdowns, shoulder_speeds = [], []
    for take in takes:
        silence = take.track.cut(*take.annotations["silence"])
        slowdowns.append(take.compute_wrist_speed() / gesture_metrics.compute_wrist_speed(silence))
        shoulder_speeds.append(100 * silence.speeds[:, metrics.SHOULDERS].mean())
    print_header("In a long silence", "Median (worst)")
    print_row("Wrists, times slower", format_median_and_worst(slowdowns, higher_is_better=True))
    print_row("Shoulders, cm/s", format_median_and_worst(shoulder_speeds, higher_is_better=True))


def compute_stroke_offsets(take: GestureTake, shifts: ArrayLike, key: str) -> NDArray:
    """The seconds from each stroke, delayed by each of `shifts`, to the nearest stressed vowel."""
    times = np.add.outer(shifts, gesture_metrics.find_stroke_times(take.track)).ravel()
    return np.abs(times[take.is_speaking(times), None] - take.annotations[key]).min(1)


def report_timing(takes: list[GestureTake]) -> None:
    print_header("From a stroke to a stressed vowel", "Median, ms", "Worst take", "Within 0.1 s, %")
    for name, shifts, key in (
        ("Aligned", [0], "vowels"),
        ("Aligned, to Piper's uncorrected times", [0], "stresses"),
        ("Shifted by 0.3 to 1.5 s", CONTROL_SHIFTS_SECONDS, "vowels"),
    ):
        take_offsets = [compute_stroke_offsets(take, shifts, key) for take in takes]
        worst = max(np.median(offsets) for offsets in take_offsets if len(offsets))
        offsets = np.concatenate(take_offsets)
        hit_rate = (offsets < STROKE_TOLERANCE_SECONDS).mean()
        print_row(name, 1000 * np.median(offsets), 1000 * worst, 100 * hit_rate)


def load_reference_strokes(clips: list[Clip]) -> tuple[NDArray, list[str]]:
    """The (strokes, 15) left-arm directions at each captured stroke's apex, and its kind."""
    strokes = [
        stroke
        for clip in clips
        for stroke in library.extract_library(clip, FPS).strokes
        if stroke.active_arms[0]
    ]
    apex_frame = round(library.APEX_SECONDS * library.STROKE_FPS)
    poses = stance.ENCODING.decode(np.array([s.features[apex_frame] for s in strokes]), FPS)
    positions = poses.compute_positions()
    by_role = {role: positions[joint] for role, joint in poses.body.joints.items()}
    return compute_arm_directions(by_role)[0], [stroke.kind for stroke in strokes]


def report_cue_words(takes: list[GestureTake], references: NDArray, kinds: list[str]) -> None:
    """A raised arm is classified as the kind of the nearest reference stroke."""
    observations = []
    for take in takes:
        directions = compute_arm_directions(take.positions)
        for meaning, start, end in take.annotations["words"]:
            arms = directions[:, round(((start + end) / 2 + CUE_DELAY_SECONDS) * FPS)]
            raised_arms = arms[arms[:, FOREARM_HEIGHT_CHANNEL] > MIN_RAISED_FOREARM]
            detected = {kinds[norm(references - arm).argmin()] for arm in raised_arms}
            observations.append((meaning, detected))
    print_header("Its gesture is made", "On the word, %", "On other words, %", "Ratio")
    for kind, word in CUE_WORDS.items():
        is_word = np.array([meaning == kind for meaning, _ in observations])
        is_detected = np.array([kind in detected for _, detected in observations])
        hit_rate, false_rate = is_detected[is_word].mean(), is_detected[~is_word].mean()
        print_row(word, 100 * hit_rate, 100 * false_rate, hit_rate / false_rate)


def describe_posture_and_speed(window: metrics.JointTrack) -> NDArray:
    mean_pose = window.local_positions[:, UPPER_BODY].mean(0).ravel()
    return np.r_[mean_pose, window.speeds[:, UPPER_BODY].mean(0)]


def describe_posture(window: metrics.JointTrack) -> NDArray:
    """The mean pose, and `describe_movement`. Neither changes with the motion's size or speed."""
    return np.r_[window.local_positions[:, UPPER_BODY].mean(0).ravel(), describe_movement(window)]


def describe_movement(window: metrics.JointTrack) -> NDArray:
    """How the velocities of the joints' axes compare and correlate, without posture either."""
    velocities = np.diff(window.local_positions[:, UPPER_BODY], axis=0).reshape(-1, 21)
    deviations = np.log(velocities.std(0))
    skews = ((velocities / velocities.std(0)) ** 3).mean(0)
    correlations = np.corrcoef(velocities.T)[np.triu_indices(21, 1)]
    return np.r_[deviations - deviations.mean(), skews, correlations]


def report_emotions(
    takes: list[GestureTake], describe: Callable[[metrics.JointTrack], NDArray]
) -> None:
    """A linear classifier of windows, cross-validated by leaving out one recording at a time."""
    examples = []
    for take in takes:
        last_start = len(take.track.joints) / FPS - EMOTION_WINDOW_SECONDS
        for start in np.arange(0, last_start, EMOTION_WINDOW_SECONDS):
            window = take.track.cut(start, start + EMOTION_WINDOW_SECONDS)
            examples.append((describe(window), take.emotion, take.audio))
    features, emotions, recordings = map(np.array, zip(*examples, strict=True))
    predictions = np.empty_like(emotions)
    for recording in set(recordings):
        is_test = recordings == recording
        classifier = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").fit(
            features[~is_test], emotions[~is_test]
        )
        predictions[is_test] = classifier.predict(features[is_test])
    recalls = [np.mean(predictions[emotions == emotion] == emotion) for emotion in set(emotions)]
    print_row(
        describe.__name__.removeprefix("describe_"), 100 * np.mean(recalls), 100 * min(recalls)
    )


def report_published_metrics(takes: list[GestureTake], clip: Clip, step_count: int) -> None:
    """Against the real `clip`. FGD's autoencoder is trained for `step_count` steps."""
    torch.manual_seed(0)
    tracks = {take.group: take.track for take in takes}
    real = tracks["real reference"]
    autoencoder = gesture_metrics.GestureAutoencoder([tracks["real other"], real], step_count)
    onsets = librosa.onset.onset_detect(y=librosa.load(clip.get_path("audio"))[0], units="time")
    relevance = np.zeros(len(real.joints))
    for text, start, end in read_textgrid(clip.get_path("words")):
        if classify_word(text):
            relevance[round(start * FPS) : round(end * FPS)] = 1
    is_held_out = clip.get_text("split", "") == "val"
    title = "A held-out take" if is_held_out else "A training take (none is held out)"
    print_header(title, "FGD", "Diversity", "BeatAlign", "SRGR")
    for name, track in (
        ("Real", real),
        ("Generated", tracks["reference speech"]),
        ("The speaker's other take", tracks["real other"]),
    ):
        features = autoencoder.extract_features([track])
        print_row(
            name,
            compute_frechet_distance(features, autoencoder.extract_features([real])),
            gesture_metrics.compute_diversity(features),
            gesture_metrics.compute_beat_align(track, onsets),
            gesture_metrics.compute_srgr(track, real, relevance),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip_directory", type=Path)
    parser.add_argument("reference_file", help="the `file` of the real take to compare with")
    parser.add_argument("stage_directories", type=Path, nargs="+")
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    clips = read_clips(arguments.clip_directory)
    labelled_clips = [clip for clip in clips if clip.has_field("label")]
    step_count = 1500
    if arguments.quick:
        labelled_clips, step_count = labelled_clips[::20], 10
    references, kinds = load_reference_strokes(labelled_clips)
    reference_clip = next(c for c in clips if c.get_text("file", "") == arguments.reference_file)
    for directory in arguments.stage_directories:
        print(f"\n## {directory.name.title()}")
        takes = [GestureTake(path) for path in sorted(directory.glob("*.npz"))]
        speaking_takes = [take for take in takes if take.group == "speaking"]
        annotated_takes = [take for take in speaking_takes if take.annotations]
        report_quality(takes)
        report_silences(annotated_takes)
        report_timing(annotated_takes)
        report_cue_words(annotated_takes, references, kinds)
        print_header("Emotions recognised from", "Mean recall, %", "Worst emotion")
        for describe in (describe_posture_and_speed, describe_posture, describe_movement):
            report_emotions(speaking_takes, describe)
        report_published_metrics(takes, reference_clip, step_count)


if __name__ == "__main__":
    main()
