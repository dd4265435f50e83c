"""The tutorial's scene: a character walks in, says a line, dances in two styles and bows.

blender -b --python-exit-code 1 -P walk_talk_dance.py -- LINE SONG OUTPUT.blend
"""

import importlib
import sys
from pathlib import Path
from typing import Any

import bpy

speech_path, song_path, output_path = (
    Path(name).absolute() for name in sys.argv[sys.argv.index("--") + 1 :]
)
if output_path.exists():
    sys.exit(f"{output_path} exists. Choose another output.")
context: Any = bpy.context
module_name = next(
    addon.module for addon in context.preferences.addons if addon.module.endswith(".mambo")
)
mambo = importlib.import_module(module_name + ".api")

bpy.ops.wm.read_homefile(use_empty=True)
scene, armature = context.scene, mambo.add_mannequin()

mambo.add_prompt("walks forward", seconds=3)
scene.frame_current -= 24  # the line starts during the last steps
mambo.add_sound(speech_path, "say: happiness")
song_start = scene.frame_current
mambo.add_sound(song_path, "dance: house")
scene.timeline_markers.new("dance: waack", frame=(song_start + scene.frame_current) // 2)
mambo.add_prompt("bows", seconds=4)

mambo.generate_timeline(armature)
scene.frame_set(1)
bpy.ops.wm.save_as_mainfile(filepath=str(output_path))
