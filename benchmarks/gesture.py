"""The quality of gestures, raw and final, beside a real speaker.

Blender plays the takes, and gesture_scores.py measures them in the backend environment.
"""

import itertools
import json
import os
import subprocess
import wave
from pathlib import Path
from typing import Any

from blender_takes import (  # isort: skip
    STAGES,
    apply_to_mannequin,
    create_parser,
    generate_on_mannequin,
    parse_path,
    write_audio,
)
from support import played  # isort: skip
import bpy
import numpy as np

from mambo.backend.audio.synthesis import SAMPLE_RATE
from mambo.backend.datasets.clips import read_clips
from mambo.backend.gesture.request import EMOTIONS
from mambo.backend.metrics.motion import FPS, MEASURED_ROLES
from mambo.backend.motion.bodies import BEAT
from mambo.backend.motion.humanoid import SIDES
from mambo.backend.motion.poses import Poses
from support.blender import (
    TEMPORARY_DIRECTORY,
    api,
    evaluate_bone_heads,
    exit_blender,
    get_action_frames,
)  # isort: skip

FIRST_SEED = 500
FINGER_PARTS = [
    f"{finger}_{number}" for finger in ("index", "middle", "ring", "little") for number in (1, 2, 3)
]
ROLES = [*MEASURED_ROLES, *(f"{side}_{part}" for part in ("toe", *FINGER_PARTS) for side in SIDES)]

take_indices = itertools.count()


def run_in_backend(script_name: str, *arguments: str | Path) -> None:
    script_path = Path(__file__).with_name(script_name)
    subprocess.check_call([os.environ["MAMBO_PYTHON"], script_path, *arguments])


def save_take(raw_poses: Poses, rig: bpy.types.Object, **labels: str) -> None:
    """Writes each stage's (frames, 3) positions by role, and `labels`, for gesture_scores.py."""
    _, raw_positions = raw_poses.to_motion().resample(FPS).world_transforms
    bone_map = api.bone_map(rig)
    positions = {
        "raw": raw_positions[:, [raw_poses.body.joints[role] for role in ROLES]],
        "final": evaluate_bone_heads(
            rig, [bone_map[role] for role in ROLES], get_action_frames(rig)
        )
        @ played.Y_UP.T,
    }
    file_name = f"{next(take_indices):04}.npz"
    for stage in STAGES:
        (TEMPORARY_DIRECTORY / stage).mkdir(exist_ok=True)
        by_role = dict(zip(ROLES, positions[stage].swapaxes(0, 1), strict=True))
        np.savez(TEMPORARY_DIRECTORY / stage / file_name, labels=json.dumps(labels), **by_role)


def generate_take(group: str, audio_path: Path, **options: Any) -> None:
    operator = bpy.ops.mambo.generate_gesture
    save_take(
        *generate_on_mannequin(operator, filepath=str(audio_path), **options),
        group=group,
        audio=str(audio_path),
        emotion=options.get("emotion", ""),
        speaker=options.get("speaker", ""),
    )


def write_looped_audio(path: Path, seconds: int) -> Path:
    with wave.open(str(path)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16) / 2**15
    return write_audio(np.resize(samples, seconds * SAMPLE_RATE), "long")


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument(
        "clip_directory",
        type=parse_path,
        help="labelled gestures, and two real takes with speech, ideally one of them `val`",
    )
    parser.add_argument("recordings", type=parse_path, nargs="*", help="of real voices")
    arguments = parser.parse_args()
    speakers, emotions, long_seconds, quick_option = api.speakers(), EMOTIONS, 600, []
    if arguments.quick:
        speakers, emotions, long_seconds, quick_option = speakers[:2], EMOTIONS[:2], 10, ["--quick"]

    clips = read_clips(arguments.clip_directory)
    paired_clips = [clip for clip in clips if clip.has_field("file") and clip.has_field("words")]
    if len(paired_clips) < 2:
        parser.error("clip_directory needs two clips that have `file`, `audio` and `words`.")
    validation_clips = [clip for clip in paired_clips if clip.get_text("split", "") == "val"]
    reference_clip = (validation_clips or paired_clips)[-1]

    run_in_backend("reference_speech.py", TEMPORARY_DIRECTORY, *quick_option)
    reference_paths = sorted(TEMPORARY_DIRECTORY.glob("reference*.wav"))
    seeds = itertools.count(FIRST_SEED)
    for path in [*reference_paths, *arguments.recordings]:
        for index, emotion in enumerate(emotions):
            # Every speaker is neutral, and alternate halves of them have each other emotion.
            for speaker in speakers if index == 0 else speakers[index % 2 :: 2]:
                generate_take("speaking", path, emotion=emotion, speaker=speaker, seed=next(seeds))
    generate_take("listening", reference_paths[0], listening=True)
    generate_take("long", write_looped_audio(reference_paths[0], long_seconds))
    for clip in paired_clips:
        poses = clip.load_poses(BEAT)
        group = "real reference" if clip is reference_clip else "real other"
        save_take(poses, apply_to_mannequin(poses), group=group)
    generate_take("reference speech", reference_clip.get_path("audio"), speaker="storyteller")
    stage_directories = [TEMPORARY_DIRECTORY / stage for stage in STAGES]
    run_in_backend(
        "gesture_scores.py",
        arguments.clip_directory,
        reference_clip.get_text("file"),
        *stage_directories,
        *quick_option,
    )


if __name__ == "__main__":
    main()
    exit_blender(0)
