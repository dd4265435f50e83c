"""The tutorial's scene: a character sits on a chair, takes a cup, and carries it up three stairs.

blender -b --python-exit-code 1 -P chair_cup_stairs.py -- OUTPUT.blend
"""

import importlib
import math
import sys
from pathlib import Path
from typing import Any

import bpy

PROMPT = "walks to the Chair and sits on it, picks up the Cup, then climbs the Stairs"

Corner = tuple[float, float, float]


def add_boxes(name: str, location: Corner, *boxes: tuple[Corner, Corner]) -> Any:
    """One mesh object. Each box is its lowest and its highest corner, relative to `location`."""
    sides = (0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)
    vertices = [(x[0], y[1], z[2]) for box in boxes for x in box for y in box for z in box]
    faces = [
        [8 * index + corner for corner in side] for index in range(len(boxes)) for side in sides
    ]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices, [], faces)
    obj = bpy.data.objects.new(name, mesh)
    obj.location = location
    bpy.context.scene.collection.objects.link(obj)
    return obj


def build_set() -> None:
    seat, back = ((-0.22, -0.22, 0), (0.22, 0.22, 0.45)), ((-0.22, 0.22, 0), (0.22, 0.27, 0.9))
    add_boxes("Chair", (0.6, -2.2, 0), seat, back).rotation_euler.z = math.radians(-20)
    top, leg = ((-0.22, -0.22, 0.66), (0.22, 0.22, 0.7)), ((-0.04, -0.04, 0), (0.04, 0.04, 0.66))
    add_boxes("Table", (1.2, -2.7, 0), top, leg)
    add_boxes("Cup", (1.08, -2.7, 0.7), ((-0.035, -0.035, 0), (0.035, 0.035, 0.1)))
    steps = [((-1.6, -0.6, 0.16 * i), (-0.3 * i, 0.6, 0.16 * (i + 1))) for i in range(3)]
    add_boxes("Stairs", (-1.2, -3.2, 0), *steps)


if __name__ == "__main__":
    output_path = Path(sys.argv[-1]).absolute()
    if output_path.exists():
        sys.exit(f"{output_path} exists. Choose another output.")
    context: Any = bpy.context
    module_name = next(
        addon.module for addon in context.preferences.addons if addon.module.endswith(".mambo")
    )
    mambo = importlib.import_module(module_name + ".api")

    bpy.ops.wm.read_homefile(use_empty=True)
    build_set()
    mambo.generate_text(mambo.add_mannequin(), PROMPT)
    bpy.ops.wm.save_as_mainfile(filepath=str(output_path))
