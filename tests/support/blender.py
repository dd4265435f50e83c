"""Importing this starts Blender with empty preferences and installs the built zip into it."""

import atexit
import importlib
import os
import shutil
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
# The user directory has a non-ASCII name, and the extension repository is not the default one.
TEMPORARY_DIRECTORY = Path(tempfile.mkdtemp(prefix="Daniël "))
os.environ["BLENDER_USER_RESOURCES"] = str(TEMPORARY_DIRECTORY)
os.environ.setdefault("MAMBO_HOME", str(TEMPORARY_DIRECTORY / "data"))
os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / "build" / "kernels"))
os.environ.setdefault("MAMBO_ENCODERS", str(ROOT / "build" / "encoders"))
atexit.register(shutil.rmtree, TEMPORARY_DIRECTORY, ignore_errors=True)

import bpy  # noqa: E402
import numpy as np  # noqa: E402

bpy.context.preferences.extensions.repos.new(name="Studio", module="studio")
bpy.ops.extensions.package_install_files(
    filepath=str(ROOT / "dist" / "mambo.zip"), repo="studio", enable_on_install=True
)
ADD_ON_MODULE = "bl_ext.studio.mambo"
ADD_ON_DIRECTORY = Path(sys.modules[ADD_ON_MODULE].__file__).parent


def import_add_on_module(name):
    """Imports a module of the installed add-on."""
    return importlib.import_module(f"{ADD_ON_MODULE}.{name}")


api = import_add_on_module("api")


def exit_blender(status):
    """Exits without interpreter shutdown, in which bpy 4.2 crashes and 4.5 hangs after Rigify."""
    api.stop_worker()
    shutil.rmtree(TEMPORARY_DIRECTORY, ignore_errors=True)
    sys.stdout.flush()
    os._exit(status)


def create_scene(fps=30, base=1.0):
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps = fps
    scene.render.fps_base = base
    return scene


def select_objects(*objects):
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0] if objects else None


def set_frame(frame):
    bpy.context.scene.frame_set(int(frame // 1), subframe=float(frame % 1))


def evaluate_bone_matrices(rig, names, frames):
    """(frames, names, 4, 4) in world space, as Blender evaluates them."""
    rows = []
    original_frame = bpy.context.scene.frame_current
    for frame in frames:
        set_frame(frame)
        rows.append([rig.matrix_world @ rig.pose.bones[name].matrix for name in names])
    set_frame(original_frame)
    return np.array(rows)


def evaluate_bone_heads(rig, names, frames):
    """(frames, names, 3) bone heads in world space."""
    return evaluate_bone_matrices(rig, names, frames)[..., :3, 3]


def evaluate_vertices(mesh, frame):
    """(vertices, 3) in world space, after deformation."""
    set_frame(frame)
    evaluated = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = np.empty((len(evaluated.data.vertices), 3), np.float32)
    evaluated.data.vertices.foreach_get("co", points.ravel())
    matrix = np.array(evaluated.matrix_world)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def get_fcurves(rig):
    return list(import_add_on_module("scene.versions").get_active_fcurves(rig))


def get_action_frames(rig):
    first, last = rig.animation_data.action.frame_range
    return range(round(first), round(last) + 1)


def get_strips(owner):
    return import_add_on_module("scene.versions").get_strips(owner)


def add_strip(path, frame=1, channel=1):
    editor = bpy.context.scene.sequence_editor_create()
    return get_strips(editor).new_sound(path.stem, str(path), channel, frame)
