"""Retargeting, as Blender plays it: accuracy on many rigs, key reduction, and speed."""

import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

from blender_takes import create_parser, parse_path  # isort: skip
from support import armatures, played  # isort: skip
import bpy
import numpy as np
from joint_metrics import compute_max_distance_cm
from tables import format_median_and_worst, print_header, print_row, print_summary_row

from mambo.backend.metrics.motion import FPS, JointTrack, compute_foot_skate
from mambo.backend.motion.bvh import format_bvh, read_bvh
from support.blender import (
    TEMPORARY_DIRECTORY,
    api,
    create_scene,
    evaluate_bone_heads,
    exit_blender,
    get_action_frames,
    get_fcurves,
)  # isort: skip

MIN_SKATE_LIMIT = 3  # cm/s; the limit is half the source's skate if that is more
REDUCTION_CM = 2

# Creates a rig. Its dictionary has the bones to measure, by role, where they differ from the map.
RigFactory = Callable[[], tuple[bpy.types.Object, dict[str, str]]]


def list_rig_factories(rig_directory: Path) -> dict[str, RigFactory]:
    factories: dict[str, RigFactory] = {}
    for path in sorted(rig_directory.glob("*.json")):
        factories[path.stem] = partial(armatures.load_json_rig, path)
    for path in sorted((rig_directory / "skinned").iterdir()):
        factories[path.name] = lambda path=path: (armatures.import_character(path), {})
    for name in ("basic_human", "human"):
        factories[f"Rigify {name}"] = partial(armatures.create_rigify_rig, name)
    factories["Mannequin"] = lambda: (api.add_mannequin(), {})
    return factories


def compare_with_source(track: JointTrack, source: JointTrack) -> dict[str, float]:
    source = played.align_heading(track, source)
    skate = compute_foot_skate(track)
    return {
        "Arms, °": played.compute_mean_bone_angle(track, source, played.ARMS),
        "Legs, °": played.compute_mean_bone_angle(track, source, played.LEGS),
        "Skate, cm/s": skate,
        "Skate over its limit": skate / max(compute_foot_skate(source) / 2, MIN_SKATE_LIMIT),
    }


def report_accuracy(factories: dict[str, RigFactory], take_paths: list[Path]) -> None:
    sources = [played.load_bvh_track(path) for path in take_paths]
    print_header("Final: median (worst)", *compare_with_source(sources[0], sources[0]))
    source_skate = format_median_and_worst([compute_foot_skate(source) for source in sources])
    print_row("The source files, raw", "", "", source_skate, "")
    for name, create_rig in factories.items():
        create_scene()
        rig, bone_names = create_rig()
        bpy.context.scene.render.fps = FPS  # importing an FBX file sets its own rate
        for scene_object in bpy.data.objects:
            if scene_object.type == "MESH":
                scene_object.hide_viewport = True  # so that playback does not deform it
        rows = []
        try:
            for path, source in zip(take_paths, sources, strict=True):
                api.apply_motion(rig, path)
                track = played.evaluate_joint_track(
                    rig, range(1, len(source.joints) + 1), bone_names
                )
                rows.append(compare_with_source(track, source))
        except api.MamboError as error:
            print_row(name, f"rejected: {error}")
            continue
        print_summary_row(name, rows)


def report_key_reduction(take_paths: list[Path]) -> None:
    print_header(
        f"At {REDUCTION_CM} cm: median (worst)",
        "Frames with keys, %",
        "Largest error, cm",
        "Skate, cm/s",
    )
    for create_rig in (
        lambda: (armatures.create_bare_mannequin(), {}),
        armatures.create_rigify_rig,
    ):
        rows = []
        for path in take_paths:
            create_scene()
            rig, _ = create_rig()
            positions = []
            for tolerance in (0, REDUCTION_CM):
                api.apply_motion(rig, path, reduce_cm=tolerance)
                frames = get_action_frames(rig)
                positions.append(evaluate_bone_heads(rig, list(api.bone_map(rig).values()), frames))
            keyed = {key.co.x for curve in get_fcurves(rig) for key in curve.keyframe_points}
            rows.append(
                {
                    "keys": 100 * len(keyed) / len(frames),
                    "error": compute_max_distance_cm(*positions),
                    "skate": compute_foot_skate(played.evaluate_joint_track(rig)),
                }
            )
        print_summary_row(rig.name, rows)


def write_ping_pong_take(take_path: Path, frame_count: int) -> Path:
    """The take played alternately forwards and backwards."""
    motion = read_bvh(take_path)
    seconds = (len(motion) - 1) / motion.fps
    times = seconds - np.abs(np.arange(frame_count) / FPS % (2 * seconds) - seconds)
    output_path = TEMPORARY_DIRECTORY / "long.bvh"
    output_path.write_text(format_bvh(motion.sample_at(times, FPS)), "utf-8")
    return output_path


def report_speed(rig_directory: Path, take_path: Path, frame_count: int) -> None:
    long_path = write_ping_pong_take(take_path, frame_count)
    columns = "Bones", "apply_motion, s", "Reduced, s", "nla.bake, s", "Ratio"
    print_header(f"{frame_count} frames on", *columns)
    create_mixamo_rig = partial(armatures.load_json_rig, rig_directory / "mixamo_fbx.json")
    for create_rig in (create_mixamo_rig, armatures.create_rigify_rig):
        create_scene()
        rig, _ = create_rig()
        apply_motion = partial(api.apply_motion, rig, long_path)
        reduced_seconds = timeit.timeit(partial(apply_motion, reduce_cm=REDUCTION_CM), number=1)
        seconds = np.median(timeit.repeat(apply_motion, number=1, repeat=3))
        bake_cells = ["", ""]
        if create_rig is create_mixamo_rig:
            bake = partial(
                bpy.ops.nla.bake,
                frame_start=1,
                frame_end=frame_count,
                only_selected=False,
                visual_keying=True,
                bake_types={"POSE"},
            )
            bake_seconds = timeit.timeit(bake, number=1)
            bake_cells = [bake_seconds, f"{bake_seconds / seconds:.1f}x"]
        print_row(rig.name, len(rig.pose.bones), seconds, reduced_seconds, *bake_cells)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument(
        "rig_directory", type=parse_path, help="rigs as .json, and characters under skinned/"
    )
    parser.add_argument("takes", type=parse_path, nargs="+", help="BVH files")
    arguments = parser.parse_args()
    factories, frame_count = list_rig_factories(arguments.rig_directory), 180 * FPS
    if arguments.quick:
        factories, frame_count = dict(list(factories.items())[::10]), 2 * FPS
    report_accuracy(factories, arguments.takes)
    report_key_reduction(arguments.takes)
    report_speed(arguments.rig_directory, arguments.takes[0], frame_count)


if __name__ == "__main__":
    main()
    exit_blender(0)
