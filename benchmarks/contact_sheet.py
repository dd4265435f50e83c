"""Renders four frames of each of 40 production prompts on a skinned character, as one image."""

from pathlib import Path

from blender_takes import create_parser, parse_path  # isort: skip
from support.blender import TEMPORARY_DIRECTORY, api, create_scene, exit_blender  # isort: skip

import bpy
import numpy as np
from mathutils import Matrix
from production.development import CASES

PROMPT_COUNT, COLUMN_COUNT = 40, 5
PHASES = (0.15, 0.4, 0.6, 0.95)  # of each take
FIGURE_WIDTH, CELL_HEIGHT = 1.15, 2.6  # metres
CELL_WIDTH = FIGURE_WIDTH * (len(PHASES) + 0.5)
IMAGE_WIDTH = 2000
VIEW_ROTATION = Matrix.Rotation(np.radians(50), 4, "Z")


def add_figure(rig: bpy.types.Object, frame: int, x: float, z: float) -> None:
    """Adds a static copy of the rig's meshes, with the hips above (x, z) in the view."""
    bpy.context.scene.frame_set(frame)
    hips = rig.matrix_world @ rig.pose.bones[api.bone_map(rig)["left_thigh"]].head
    placement = (
        Matrix.Translation((x, 0, z)) @ VIEW_ROTATION @ Matrix.Translation((-hips.x, -hips.y, 0))
    )
    depsgraph = bpy.context.evaluated_depsgraph_get()
    for child in rig.children:
        mesh = bpy.data.meshes.new_from_object(child.evaluated_get(depsgraph))
        mesh.transform(placement @ child.matrix_world)
        bpy.data.objects.new("Figure", mesh)


def add_label(text: str, x: float, z: float) -> None:
    curve = bpy.data.curves.new("Label", "FONT")
    curve.body, curve.size = text, 0.24
    curve.materials.append(bpy.data.materials["Label"])
    label = bpy.data.objects.new("Label", curve)
    label.location, label.rotation_euler.x = (x, -3, z), np.pi / 2


def render_sheet(row_count: int, path: Path) -> None:
    scene = bpy.context.scene
    for obj in bpy.data.objects:
        obj.hide_render = bool(obj.users_collection)
        if not obj.users_collection:
            scene.collection.objects.link(obj)
    width, height = COLUMN_COUNT * CELL_WIDTH, row_count * CELL_HEIGHT
    camera = scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    camera.data.type, camera.data.ortho_scale, camera.data.sensor_fit = "ORTHO", width, "HORIZONTAL"
    camera.location, camera.rotation_euler.x = (width / 2, -20, -height / 2), np.pi / 2
    scene.world = bpy.data.worlds.new("Sheet")
    scene.world.color, scene.view_settings.view_transform = (1, 1, 1), "Standard"
    render = scene.render
    render.engine, render.image_settings.file_format = "BLENDER_WORKBENCH", "JPEG"
    render.resolution_x, render.resolution_y = IMAGE_WIDTH, round(IMAGE_WIDTH * height / width)
    render.filepath = str(TEMPORARY_DIRECTORY / "sheet.jpg")
    bpy.ops.render.render(write_still=True)
    path.write_bytes(Path(render.filepath).read_bytes())


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("output", type=parse_path, help="a .jpg file")
    parser.add_argument("model", type=parse_path, nargs="?", help="default: the shipped model")
    arguments = parser.parse_args()
    # Evenly spaced, so that no prompt is chosen for its result.
    indices = np.linspace(0, len(CASES) - 1, 2 if arguments.quick else PROMPT_COUNT).round()
    create_scene()
    bpy.data.materials.new("Label").diffuse_color = (0, 0, 0, 1)
    rig = api.add_mannequin()
    for position, index in enumerate(indices.astype(int)):
        case = CASES[index]
        rig.animation_data_clear()
        bpy.context.scene.frame_set(1)
        (action,) = api.generate_text(
            rig, case.prompt, seconds=case.seconds or 0, model=str(arguments.model or "")
        )
        row, column = divmod(position, COLUMN_COUNT)
        left, bottom = column * CELL_WIDTH, -(row + 1) * CELL_HEIGHT
        add_label(case.prompt, left + 0.1, bottom + 0.1)
        for figure, frame in enumerate(np.interp(PHASES, (0, 1), action.frame_range[:])):
            add_figure(rig, round(frame), left + (figure + 0.6) * FIGURE_WIDTH, bottom + 0.38)
    render_sheet(row + 1, arguments.output)


if __name__ == "__main__":
    main()
    exit_blender(0)
