"""Key poses, redone ranges, loops, paths and the timeline, on the mannequin and on Rigify."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Any

from blender_takes import (  # isort: skip
    STAGES,
    create_parser,
    generate_with_raw_take,
    parse_path,
    play_real_motion,
    write_audio,
)
from support import armatures, directed, played, speech  # isort: skip
import bpy
import numpy as np
from joint_metrics import compute_max_distance_cm, compute_relative_acceleration, measure_loop
from numpy.typing import ArrayLike, NDArray
from tables import print_header, print_summary_row

from mambo.backend.audio.synthesis import compute_beat_times, synthesize_tune
from mambo.backend.metrics.motion import MEASURED_ROLES, JointTrack, compute_foot_skate
from mambo.backend.motion import filters
from mambo.backend.motion.bvh_import import load_poses
from mambo.backend.motion.edits import convert_to_body
from mambo.backend.motion.poses import Poses
from support.blender import (
    add_strip,
    api,
    create_scene,
    exit_blender,
    get_action_frames,
    import_add_on_module,
)  # isort: skip

TASKS = ("text", "dance", "gesture")
COLUMNS = ("Error, cm", "Acceleration", "Peak acceleration", "Skate, cm/s")
KEYFRAMES = [1, 55, 120, 170, 235]  # scene frames, which start at 1
REDO_RANGE = (70, 190)
JOIN_OFFSETS = (-19, 18)  # from a cut to the ends of its join
SECOND_SEED_OFFSET = 10
SONG_PATH = write_audio(synthesize_tune(compute_beat_times([(112, 14)])), "song")
SPEECH_PATH = write_audio(speech.synthesize_speech(speech.SENTENCE * 2), "speech")

Scores = dict[str, dict[str, float]]  # by stage, then by column


@dataclass(frozen=True, kw_only=True)
class Variant:
    seed: int
    prompt: str
    style: str
    route: list[tuple[float, float]]
    loop_prompt: str
    loop_speed: float
    uses_rigify: bool = False


VARIANTS = (
    Variant(
        seed=0,
        prompt="a person walks forward",
        style="house",
        route=[(0, 0), (0.5, -2.5), (3, -4), (5, -3)],
        loop_prompt="walks",
        loop_speed=0,
    ),
    Variant(
        seed=1,
        prompt="a person jogs in a circle",
        style="lock",
        route=[(1, 1), (3, 0), (3, -3), (0, -4)],
        loop_prompt="runs",
        loop_speed=3,
    ),
    Variant(
        seed=2,
        prompt="a boxer throws punches",
        style="waack",
        route=[(0, 0), (-2, -1), (-2, -3), (-4, -5)],
        loop_prompt="walks",
        loop_speed=1,
        uses_rigify=True,
    ),
)


def create_rig(variant: Variant) -> bpy.types.Object:
    create_scene()
    return (
        armatures.create_rigify_rig()[0]
        if variant.uses_rigify
        else armatures.create_bare_mannequin()
    )


def generate_take(task: str, rig: bpy.types.Object, variant: Variant, **options: Any) -> None:
    options = {"seed": variant.seed} | options
    if task == "text":
        api.generate_text(rig, **{"prompt": variant.prompt, "seconds": 8} | options)
    elif task == "dance":
        api.generate_dance(rig, SONG_PATH, style=variant.style, **options)
    else:
        api.generate_gesture(rig, SPEECH_PATH, **options)


def compute_scores(
    track: JointTrack, error: float = np.nan, acceleration: float = np.nan
) -> dict[str, float]:
    peak = compute_relative_acceleration(track.joints, np.arange(len(track.joints)))
    return dict(zip(COLUMNS, (error, acceleration, peak, compute_foot_skate(track)), strict=True))


def score_seams(track: JointTrack, indices: ArrayLike, error: float = np.nan) -> dict[str, float]:
    return compute_scores(track, error, compute_relative_acceleration(track.joints, indices))


def compute_measured_positions(poses: Poses) -> NDArray:
    positions = poses.compute_positions()
    return np.stack([positions[poses.body.joints[role]] for role in MEASURED_ROLES], axis=1)


def measure_key_poses(task: str, variant: Variant, **options: Any) -> Scores:
    rig = create_rig(variant)
    generate_take(task, rig, variant)
    directed.reduce_to_key_poses(rig, KEYFRAMES)
    expected = directed.evaluate_joints(rig, KEYFRAMES)
    options |= {"seed": variant.seed + SECOND_SEED_OFFSET, "keep_poses": True}
    request, raw = generate_with_raw_take(partial(generate_take, task, rig, variant, **options))
    final_error = compute_max_distance_cm(directed.evaluate_joints(rig, KEYFRAMES), expected)

    key_poses = convert_to_body(request.constraints.poses, raw.poses.body)
    raw_indices = request.constraints.keyframes - raw.start_frame
    raw_poses = raw.poses.select_frames(raw_indices)
    # A raw take starts at the origin, so it is translated to the first key pose.
    offset = (key_poses.pelvis[0] - raw_poses.pelvis[0]) * [1, 0, 1]
    raw_error = compute_max_distance_cm(
        compute_measured_positions(raw_poses) + offset, compute_measured_positions(key_poses)
    )
    return {
        "raw": score_seams(JointTrack.from_poses(raw.poses), raw_indices[1:-1], raw_error),
        "final": score_seams(
            played.evaluate_joint_track(rig), np.array(KEYFRAMES[1:-1]) - 1, final_error
        ),
    }


def measure_redo(task: str, variant: Variant) -> Scores:
    rig = create_rig(variant)
    generate_take(task, rig, variant)
    seed = variant.seed + SECOND_SEED_OFFSET
    _, raw = generate_with_raw_take(
        partial(generate_take, task, rig, variant, seed=seed, redo=REDO_RANGE)
    )
    raw_indices = np.array([raw.first_frame, raw.last_frame]) - raw.start_frame
    return {
        "raw": score_seams(JointTrack.from_poses(raw.poses), raw_indices),
        "final": score_seams(played.evaluate_joint_track(rig), np.array(REDO_RANGE) - 1),
    }


def measure_loop_seam(task: str, variant: Variant) -> Scores:
    rig = create_rig(variant)
    options = {}
    if task == "text":
        options = {"prompt": variant.loop_prompt, "seconds": 3, "speed": variant.loop_speed}
    _, raw = generate_with_raw_take(
        partial(generate_take, task, rig, variant, loop=True, **options)
    )
    raw_track = JointTrack.from_poses(raw.poses)
    gap, acceleration, _ = directed.measure_loop(rig, get_action_frames(rig))
    return {
        "raw": compute_scores(raw_track, *measure_loop(raw_track.joints, raw_track.hips)),
        "final": compute_scores(played.evaluate_joint_track(rig), 100 * gap, acceleration),
    }


def measure_path(task: str, variant: Variant) -> Scores:
    rig = create_rig(variant)
    curve = directed.create_curve(variant.route)
    options = {"prompt": "a person walks"} if task == "text" else {}
    request, raw = generate_with_raw_take(
        partial(generate_take, task, rig, variant, path=curve, **options)
    )
    path = request.constraints.path
    positions = filters.to_floor(raw.poses.pelvis)
    # A raw take starts at the origin, so it is translated to the start of the path.
    raw_distances = np.abs((positions - positions[0] + path[0])[:, None] - path).min(1)
    final_distances, _ = directed.compute_path_distances(rig, get_action_frames(rig), curve)
    return {
        "raw": compute_scores(JointTrack.from_poses(raw.poses), 100 * raw_distances.max()),
        "final": compute_scores(played.evaluate_joint_track(rig), 100 * final_distances.max()),
    }


def measure_timeline(variant: Variant) -> Scores:
    """Final only: the blocks and joins are post-processed before they are concatenated."""
    rig = create_rig(variant)
    api.add_prompt("walks forward", 4)
    speech_strip = add_strip(SPEECH_PATH, 90)
    speech_strip.name = "say:"
    speech_end = round(
        import_add_on_module("scene.versions").get_strip_frame(speech_strip, "right_handle")
    )
    add_strip(SONG_PATH, speech_end, 2).name = f"dance: {variant.style}"
    bpy.context.scene.timeline_markers.new("dance: pop", frame=speech_end + 200)
    bpy.context.scene.frame_set(speech_end + 400)
    api.add_prompt("bows", 4)
    api.generate_timeline(rig, seed=variant.seed)
    cut_indices = np.array([121, speech_end, speech_end + 200, speech_end + 400]) - 1
    seam_indices = np.add.outer(cut_indices, JOIN_OFFSETS).ravel()
    return {"final": score_seams(played.evaluate_joint_track(rig), seam_indices)}


CASES = {
    f"{name}, {task}": partial(measure, task)
    for name, measure in (
        ("Key poses", measure_key_poses),
        ("Loop", measure_loop_seam),
        ("Path", measure_path),
        ("Redo", measure_redo),
    )
    for task in TASKS
}
CASES["Key poses, in-betweens"] = partial(measure_key_poses, "text", prompt="")
CASES["Timeline"] = measure_timeline


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("filters", nargs="*", help="only the cases whose name contains them all")
    parser.add_argument("--real", type=parse_path, nargs="+", default=[], help="BVH files")
    arguments = parser.parse_args()
    variants = VARIANTS[:1] if arguments.quick else VARIANTS
    results: dict[str, list[Scores]] = defaultdict(list)
    for name, measure in sorted(CASES.items()):
        if all(word.lower() in name.lower() for word in arguments.filters):
            results[name] = [measure(variant) for variant in variants]
    for path in arguments.real:
        tracks = play_real_motion(load_poses(path, 30))
        results["Real motion"].append({key: compute_scores(tracks[key]) for key in STAGES})
    for stage in STAGES:
        print_header(f"{stage.title()}: median (worst)", *COLUMNS)
        for name, takes in results.items():
            print_summary_row(name, [scores[stage] for scores in takes if stage in scores])


if __name__ == "__main__":
    main()
    exit_blender(0)
