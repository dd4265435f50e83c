"""Fine-tunes a new style on a minute of clips, and measures its trait in every style.

The clips are held-out house takes with the left hand raised overhead. They have no tempo and no
music, like an animator's directory of BVH files.
"""

import time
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
from support.blender import TEMPORARY_DIRECTORY, api, exit_blender  # isort: skip

import bpy
import numpy as np
from numpy.typing import NDArray
from tables import print_header, print_summary_row

from mambo.backend.audio.synthesis import compute_beat_times, synthesize_tune
from mambo.backend.datasets.clips import Clip, read_clips, split_clips
from mambo.backend.metrics import motion as metrics
from mambo.backend.motion import quaternions as quat
from mambo.backend.motion.bodies import SMPL
from mambo.backend.motion.bvh import format_bvh
from mambo.backend.motion.poses import Poses

BPMS = (100, 126)
TRAINING_SECONDS = 60
MIN_CLIP_SECONDS = 2
RAISED_ARM_RADIANS = {"left_upper_arm": 1.3, "left_forearm": 1.7, "left_hand": 1.7}
OVERHEAD_METRES = 0.2  # from the head to the wrist
COLUMNS = ("Left hand overhead, %", "Beat lift", "Variety, cm", "Skate, cm/s", "Jerk, m/s³")

Dance = tuple[Tracks, NDArray]  # with its beat times


def create_training_poses(clip_directory: Path) -> list[tuple[Clip, Poses]]:
    """TRAINING_SECONDS of held-out house, free choreography first, with the left arm raised."""
    _, validation_clips = split_clips(read_clips(clip_directory))
    house_clips = [clip for clip in validation_clips if clip.get_text("style") == "house"]
    remaining_seconds = TRAINING_SECONDS
    examples = []
    for clip in sorted(house_clips, key=lambda clip: "sFM" not in clip.get_text("file")):
        poses = clip.load_poses(SMPL)
        poses = poses.select_frames(slice(round(remaining_seconds * poses.fps)))
        for role, angle in RAISED_ARM_RADIANS.items():
            poses.rotations[SMPL.joints[role]] = quat.multiply(
                poses.get_rotation("chest"), quat.from_axis_angle(quat.Z, angle)
            )
        examples.append((clip, poses))
        remaining_seconds -= len(poses.pelvis) / poses.fps
        if remaining_seconds < MIN_CLIP_SECONDS:
            break
    return examples


def generate_dances(styles: list[str], seconds: float, model: str = "") -> list[Dance]:
    dances = []
    for seed, bpm in enumerate(BPMS):
        beats = compute_beat_times([(bpm, seconds)])
        song_path = write_audio(synthesize_tune(beats), str(bpm))
        for style in styles:
            options = {"filepath": str(song_path), "style": style, "seed": seed, "model": model}
            dances.append((generate_tracks(bpy.ops.mambo.generate_dance, **options), beats))
    return dances


def compute_scores(track: metrics.JointTrack, beats: NDArray) -> dict[str, float]:
    heights = dict(zip(metrics.MEASURED_ROLES, track.joints[..., 1].T, strict=True))
    scores = (
        100 * (heights["left_hand"] > heights["head"] + OVERHEAD_METRES).mean(),
        metrics.compute_beat_lift(track, beats),
        metrics.compute_variety(track),
        metrics.compute_foot_skate(track),
        metrics.compute_jerk(track),
    )
    return dict(zip(COLUMNS, scores, strict=True))


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("clip_directory", type=parse_path, help="the AIST++ takes")
    arguments = parser.parse_args()
    shipped_styles, minutes, seconds = api.styles(), 3, 40
    if arguments.quick:
        shipped_styles, minutes, seconds = shipped_styles[:1], 0.1, 10

    training_directory = TEMPORARY_DIRECTORY / "clips"
    training_directory.mkdir()
    real_dances = []
    for index, (clip, poses) in enumerate(create_training_poses(arguments.clip_directory)):
        (training_directory / f"{index}.bvh").write_text(format_bvh(poses.to_motion()), "utf-8")
        beats = clip.fields["first_beat"] + np.arange(200) * 60 / clip.fields["bpm"]
        real_dances.append((play_real_motion(poses), beats))
    start_time = time.monotonic()
    model = str(api.train("dance", "Overhead", training_directory, minutes=minutes))
    print(f"Fine-tuning took {time.monotonic() - start_time:.0f} s.")

    # A raised hand is the goal in the new style, and a fault in the others.
    groups = {
        "The new style": (generate_dances(["overhead"], seconds, model), COLUMNS[:3]),
        "Its real clips": (real_dances, COLUMNS[:3]),
        "Shipped styles, before": (generate_dances(shipped_styles, seconds), COLUMNS[1:3]),
        "Shipped styles, after": (generate_dances(shipped_styles, seconds, model), COLUMNS[1:3]),
    }
    for stage in STAGES:
        print_header(f"{stage.title()}: median (worst)", *COLUMNS)
        for name, (dances, higher_is_better) in groups.items():
            rows = [compute_scores(tracks[stage], beats) for tracks, beats in dances]
            print_summary_row(name, rows, higher_is_better)


if __name__ == "__main__":
    main()
    exit_blender(0)
