"""Installs what is missing, then makes demo/tune.blend and demo/tune.mp4: a dancing character."""

import environments

BLENDER_SCRIPT = """
import importlib, runpy, sys
from pathlib import Path
from support.blender import ADD_ON_DIRECTORY, ADD_ON_MODULE

synthesis = importlib.import_module(f"{ADD_ON_MODULE}.backend.audio.synthesis")
beat_times = synthesis.compute_beat_times([(124, 15.5)])  # BPM, and seconds
Path("demo").mkdir(exist_ok=True)
synthesis.write_wav(Path("demo/tune.wav"), synthesis.synthesize_tune(beat_times))
sys.argv += ["--", "demo", "demo", "--blend", "--height", "480"]
runpy.run_path(str(ADD_ON_DIRECTORY / "scripts/render_songs.py"), run_name="__main__")
"""


def main() -> None:
    worker_python = environments.create_backend_environment(for_development=False)
    blender_python = environments.create_blender_environment(environments.DEFAULT_BLENDER)
    print(f"The add-on is {environments.build_zip(blender_python)}", flush=True)
    variables = environments.create_variables(worker_python)
    environments.run_command(blender_python, "-c", BLENDER_SCRIPT, variables=variables)


if __name__ == "__main__":
    main()
