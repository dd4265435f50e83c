"""Studio control rigs from .blend files: their deforming limbs against the source, in IK and FK."""

import time
from pathlib import Path

from blender_takes import create_parser, parse_path  # isort: skip
from support import played  # isort: skip
import bpy
from rigs import compare_with_source
from tables import print_header, print_summary_row

from support.blender import api, create_scene, exit_blender, import_add_on_module  # isort: skip

MAX_FRAME_COUNT = 150


def append_rig(path: Path, name: str) -> bpy.types.Object:
    create_scene()
    with bpy.data.libraries.load(str(path)) as (_, loaded):
        loaded.objects = [name]
    bpy.context.scene.collection.objects.link(rig := loaded.objects[0])
    return rig


def flip_mode_switches(rig: bpy.types.Object) -> None:
    """Flips the IK/FK switches that Mambo found."""
    reader = import_add_on_module("scene.rigs").RigReader(rig, 1)
    anatomy = import_add_on_module("backend.rigging.anatomy").find_anatomy(reader.rig)
    search = import_add_on_module("backend.rigging.control_search")
    for path in search.resolve_controls(anatomy).switches:
        value = rig.path_resolve(path)
        value = type(value)(value < 0.5)
        if path.endswith('"]'):
            owner, _, name = path[:-2].rpartition('["')
            (rig.path_resolve(owner) if owner else rig)[name] = value
        else:
            owner, _, name = path.rpartition(".")
            setattr(rig.path_resolve(owner), name, value)
    rig.update_tag()


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("takes", type=parse_path, nargs="+", help="BVH files at 30 fps")
    parser.add_argument(
        "--rig", nargs=2, action="append", required=True, metavar=("FILE", "OBJECT")
    )
    arguments = parser.parse_args()
    print_header(
        "Median (worst)", "Arms, °", "Legs, °", "Skate, cm/s", "Flipped: arms", "Legs", "Seconds"
    )
    for file_name, name in arguments.rig:
        rows = []
        for path in arguments.takes:
            rig, source = append_rig(parse_path(file_name), name), played.load_bvh_track(path)
            frames = range(1, min(len(source.joints), MAX_FRAME_COUNT) + 1)
            source = type(source)(source.joints[: len(frames)], source.toes[: len(frames)])
            start_time = time.perf_counter()
            api.apply_motion(rig, path)
            seconds = time.perf_counter() - start_time
            own = compare_with_source(played.evaluate_joint_track(rig, frames), source)
            flip_mode_switches(rig)
            flipped = compare_with_source(played.evaluate_joint_track(rig, frames), source)
            values = [*list(own.values())[:3], *list(flipped.values())[:2], seconds]
            rows.append(dict(enumerate(values)))
        print_summary_row(f"{name}, {len(rig.pose.bones)} bones", rows)


if __name__ == "__main__":
    main()
    exit_blender(0)
