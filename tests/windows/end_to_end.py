"""What a new user does on Windows, with Blender as the bpy module. tools/test_windows.py runs it.

python tests/windows/end_to_end.py SPEECH.wav
"""

import importlib
import os
import sys
import tempfile
import time
from pathlib import Path

DANCE_SECONDS = 4
FPS = 30
MIN_HAND_TRAVEL = 0.05  # metres
ZIP_PATH = Path(__file__).absolute().parents[2] / "dist" / "mambo.zip"
ADD_ON = "bl_ext.user_default.mambo"


def import_module(name):
    return importlib.import_module(f"{ADD_ON}.{name}")


def run_job(name, job):
    start_time, last_label = time.monotonic(), None
    while not job.poll():
        fraction, label = job.progress
        if label != last_label:
            print(f"  {time.monotonic() - start_time:4.0f} s {fraction:4.0%} {label}")
            last_label = label
        time.sleep(0.1)
    result = job.finish()
    print(f"{name}: {time.monotonic() - start_time:.0f} s", *job.notes)
    return result


def check_hand_moves(scene, rig):
    first_frame, last_frame = map(round, rig.animation_data.action.frame_range)
    positions = []
    for frame in range(first_frame, last_frame):
        scene.frame_set(frame)
        positions.append(rig.pose.bones["hand.R"].head.copy())
    assert max((position - positions[0]).length for position in positions) > MIN_HAND_TRAVEL


def main():
    assert sys.platform == "win32"
    for name in ("MAMBO_PYTHON", "MAMBO_HOME", "MAMBO_ENCODERS", "NUMBA_CACHE_DIR"):
        os.environ.pop(name, None)
    import bpy

    bpy.ops.extensions.package_install_files(
        filepath=str(ZIP_PATH), repo="user_default", enable_on_install=True
    )
    bpy.context.preferences.system.use_online_access = True
    scene, api = bpy.context.scene, import_module("api")
    scene.render.fps = FPS
    run_job("Set Up", api.start_set_up())
    data = import_module("backend.runtime.data_directory").get_data_directory()
    longest_length = max(len(str(path.relative_to(data.root))) for path in data.root.rglob("*"))
    print(f"The longest path in {data.root} has {longest_length} more characters.")

    synthesis = import_module("backend.audio.synthesis")
    samples = synthesis.synthesize_tune(synthesis.compute_beat_times([(120, DANCE_SECONDS)]))
    song_path = synthesis.write_wav(Path(tempfile.mkdtemp(), "歌 (live).wav"), samples)
    for name, start_job, argument in [
        ("Speech", api.start_gesture, sys.argv[1]),
        ("Text", api.start_text, "a person waves"),
        ("Dance", api.start_dance, song_path),
    ]:
        scene.frame_set(1)
        rig = api.add_mannequin()
        (action,) = run_job(name, start_job(rig, argument))
        check_hand_moves(scene, rig)

    options = {"character": rig, "actions": [action], "bpm": 120, "minutes": 0.1}
    assert run_job("Training", api.start_training("dance", "mine", **options)).parent == data.models
    assert "mine" in api.styles()

    environment = import_module("backend.runtime.environment").find_environment()
    assert not environment.remove(), "the worker's lease did not protect its environment"
    bpy.ops.mambo.remove_data()
    assert not api.is_set_up()
    assert "mine" in api.styles()
    print("Everything passed on Windows Python.")


if __name__ == "__main__":
    main()
