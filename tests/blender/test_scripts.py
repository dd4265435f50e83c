"""Scripts that run in a Blender process of their own, as on a render farm."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import bpy
import pytest

from support.blender import ROOT, get_action_frames

EXIT_TIMEOUT_SECONDS = 20


def run_script(script, directory):
    command = [sys.executable, "-c", f"from support.blender import *\n{script}"]
    # Blender 4 reads its working directory from PWD, which a shell would have set.
    env = os.environ | {"PWD": str(directory)}
    return subprocess.run(command, cwd=directory, env=env, capture_output=True, text=True)


def is_running(pid):
    status = Path(f"/proc/{pid}/status")
    return status.exists() and "zombie" not in status.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_readme_script_runs_and_the_worker_exits_when_blender_is_killed(write_song, tmp_path):
    write_song().rename(tmp_path / "song.wav")
    script = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)[1]
    prologue = (
        "import contextlib, signal\ncreate_scene()\n"
        "installed_files = set(ADD_ON_DIRECTORY.rglob('*'))\n"
    )
    epilogue = """
new_files = set(ADD_ON_DIRECTORY.rglob('*')) - installed_files
assert all(path.suffix == '.pyc' or path.name == '__pycache__' for path in new_files)
assert not {'torch', 'librosa', 'numba'} & set(sys.modules)
for status_path in Path('/proc').glob('[0-9]*/status'):
    with contextlib.suppress(OSError):  # the process has ended
        if f'PPid:\\t{os.getpid()}\\n' in status_path.read_text():
            print('worker', status_path.parent.name, flush=True)
shutil.rmtree(TEMPORARY_DIRECTORY)
os.kill(os.getpid(), signal.SIGKILL)
"""
    result = run_script(prologue + script + epilogue, tmp_path)
    assert result.returncode == -signal.SIGKILL, result.stderr
    (pid,) = re.findall(r"worker (\d+)", result.stdout)
    deadline = time.monotonic() + EXIT_TIMEOUT_SECONDS
    while is_running(pid):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "dance.blend"))
    assert len(get_action_frames(bpy.data.objects["Mannequin"])) == 120


def test_batch_script_renders_with_sound_and_continues_after_an_invalid_song(write_song, tmp_path):
    write_song(0.6, name="b #1 {x}.WAV")
    (tmp_path / "a.mp3").write_text("not a song")
    script = """
import runpy
sys.argv += ['--', '.', 'out', '--height', '64']
runpy.run_path(str(ADD_ON_DIRECTORY / 'scripts/render_songs.py'), run_name='__main__')
"""
    result = run_script(script, tmp_path)
    assert result.returncode == 1
    assert "No video for a.mp3" in result.stderr
    (video,) = (tmp_path / "out").iterdir()
    probe = """
import av, sys
media = av.open(sys.argv[1])
print(media.streams.video[0].frames, max(f.to_ndarray().max() for f in media.decode(audio=0)))
"""
    output = subprocess.check_output([os.environ["MAMBO_PYTHON"], "-c", probe, video])
    frame_count, peak = output.split()
    assert (video.name, int(frame_count)) == ("b #1 {x}.mp4", 14)
    assert float(peak) > 0.1


def test_dialogue_tutorial_saves_two_characters_with_faces(sentence_path, tmp_path):
    script = f"""
import runpy
sys.argv += ['--', 'scene.blend', {sentence_path!r}, {sentence_path!r}]
runpy.run_path(str(ADD_ON_DIRECTORY / 'scripts/two_shot_dialogue.py'), run_name='__main__')
exit_blender(0)
"""
    result = run_script(script, tmp_path)
    assert result.returncode == 0, result.stderr
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    anna, bob = (bpy.data.objects[name] for name in ("Anna", "Bob"))
    assert get_action_frames(anna) == get_action_frames(bob)
    assert [bool(key.animation_data.action) for key in bpy.data.shape_keys] == [True, True]
