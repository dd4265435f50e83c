"""The dialogue tutorial's scene: two characters take turns, and the camera cuts to each speaker.

blender -b --python-exit-code 1 -P two_shot_dialogue.py -- OUTPUT.blend LINE LINE...
"""

import importlib
import math
import sys
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

# Each character's name, emotion, and side of the scene.
CAST = (("Anna", "happiness", -1), ("Bob", "anger", 1))
PAUSE_FRAMES = 8

output_path, *line_paths = (Path(name).absolute() for name in sys.argv[sys.argv.index("--") + 1 :])
if output_path.exists():
    sys.exit(f"{output_path} exists. Choose another output.")
context: Any = bpy.context
module_name = next(
    addon.module for addon in context.preferences.addons if addon.module.endswith(".mambo")
)
mambo = importlib.import_module(module_name + ".api")

bpy.ops.wm.read_homefile(use_empty=True)
scene, cameras = context.scene, []
for name, _, side in CAST:
    armature = mambo.add_mannequin()
    armature.name, armature.location.x = name, 0.65 * side
    armature.rotation_euler.z = math.radians(-60 * side)
    # A medium close-up, from beside the other character.
    camera: Any = bpy.data.objects.new(f"{name} Camera", bpy.data.cameras.new(name))
    camera.location, camera.data.lens = (-1.25 * side, -1.05, 1.62), 85
    direction = Vector((0.65 * side, 0, 1.54)) - camera.location
    camera.rotation_euler = direction.to_track_quat("-Z", "Y").to_euler()
    scene.collection.objects.link(camera)
    cameras.append(camera)

for index, path in enumerate(line_paths):
    name, emotion, _side = CAST[index % 2]
    scene.timeline_markers.new(name, frame=scene.frame_current).camera = cameras[index % 2]
    mambo.add_sound(path, f"say: {emotion} @{name}")
    scene.frame_current += PAUSE_FRAMES

mambo.generate_timeline()
scene.frame_set(1)
scene.camera = cameras[0]
bpy.ops.wm.save_as_mainfile(filepath=str(output_path))
