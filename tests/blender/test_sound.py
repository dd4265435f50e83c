"""The dance is timed to what the timeline plays."""

import json
import os
import subprocess

import bpy
import numpy as np
import pytest

from support import played, songs
from support.armatures import create_bare_mannequin
from support.blender import (
    add_strip,
    api,
    create_scene,
    evaluate_bone_heads,
    get_action_frames,
    get_strips,
    import_add_on_module,
)

synthesis = import_add_on_module("backend.audio.synthesis")

SAMPLE_RATE = synthesis.SAMPLE_RATE
ENCODED_SUFFIXES = [".flac", ".mp3", ".ogg", ".m4a", ".mp4"]
# PyAV and the decoder's other dependencies exist only in the worker's environment.
ENCODE_SCRIPT = """
import sys
from support.media import convert_audio
for target in sys.argv[2:]:
    convert_audio(sys.argv[1], target)
"""
DECODE_SCRIPT = """
import json, sys, numpy
from support import source
from mambo.backend.audio.decoding import load_audio_mix
from mambo.backend.audio.segments import AudioSegment
mixes = [load_audio_mix([AudioSegment(**s) for s in mix]) for mix in json.loads(sys.argv[1])]
numpy.savez(sys.argv[2], *mixes)
"""


def run_worker_python(script, *arguments):
    subprocess.run([os.environ["MAMBO_PYTHON"], "-c", script, *map(str, arguments)], check=True)


def trim_strip(strip, left_frame, right_frame):
    if bpy.app.version >= (5, 1):
        strip.left_handle = left_frame
        strip.right_handle = right_frame
    else:
        strip.frame_final_start = left_frame
        strip.frame_final_end = right_frame


def get_first_frame(strip):
    return strip.left_handle if bpy.app.version >= (5, 1) else strip.frame_final_start


def write_mixdown(path, first_frame, last_frame):
    bpy.context.scene.frame_start = first_frame
    bpy.context.scene.frame_end = last_frame
    bpy.ops.sound.mixdown(filepath=str(path), container="WAV", codec="PCM", relative_path=False)
    return path


@pytest.fixture(scope="module")
def noise_path(tmp_path_factory):
    """A WAV file of low-pass noise, with a copy in each of the other formats beside it."""
    noise = np.random.default_rng(0).normal(0, 0.03, 6 * SAMPLE_RATE)
    path = tmp_path_factory.mktemp("noise") / "noise.wav"
    synthesis.write_wav(path, np.convolve(noise, np.hanning(12), "same"))
    run_worker_python(ENCODE_SCRIPT, path, *map(path.with_suffix, ENCODED_SUFFIXES))
    return path


@pytest.mark.parametrize("suffix", [".wav", *ENCODED_SUFFIXES])
def test_worker_decodes_the_same_audio_as_blender_mixes(noise_path, tmp_path, scene, suffix):
    path = noise_path.with_suffix(suffix)
    trim_strip(add_strip(path, 40), 100, 140)
    trim_strip(add_strip(path, 55, channel=2), 165, 220)
    add_strip(path, 20, channel=3).mute = True
    sound = import_add_on_module("scene.strips").find_sound(scene, "", "noise")
    mixdown_path = write_mixdown(tmp_path / "mix.wav", 100, 219)
    mixes = [[vars(segment) for segment in sound.segments], [{"path": str(mixdown_path)}]]
    run_worker_python(DECODE_SCRIPT, json.dumps(mixes), tmp_path / "mixes.npz")
    actual, expected = np.load(tmp_path / "mixes.npz").values()
    assert (sound.start_frame, len(actual)) == (100, 4 * SAMPLE_RATE)
    window_length, max_lag = 10000, 2000
    for start in (5000, 60000):  # a sample in each strip
        end = start + window_length
        correlation = np.correlate(expected[start - max_lag : end + max_lag], actual[start:end])
        correlation /= np.linalg.norm(actual[start:end]) * np.linalg.norm(expected[start:end])
        assert correlation.max() > 0.6
        assert abs(correlation.argmax() - max_lag) / SAMPLE_RATE < 0.005


def test_keys_cover_a_trimmed_and_cut_strip(write_song, scene):
    path = write_song(10)
    trim_strip(add_strip(path, 40), 100, 200)
    trim_strip(add_strip(path, 40, channel=2), 200, 280)
    add_strip(write_song(3, name="other.wav"), 1, channel=3).mute = True
    bpy.ops.mambo.generate_dance(strip="song")
    assert get_action_frames(bpy.context.object) == range(100, 280)
    with pytest.raises(RuntimeError, match="other is muted"):
        bpy.ops.mambo.generate_dance(strip="other")


@pytest.mark.parametrize("case", ["packed", "relative", "meta"])
def test_packed_relative_and_nested_strips_give_the_same_dance(write_song, scene, tmp_path, case):
    rig = create_bare_mannequin()
    path = write_song()
    strip = add_strip(path, 10)
    api.generate_dance(rig, strip="song")
    expected = evaluate_bone_heads(rig, ["hand.L"], get_action_frames(rig))
    if case == "packed":
        strip.sound.pack()
        path.unlink()
    elif case == "relative":
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
        strip.sound.filepath = "//song.wav"
    else:
        meta = get_strips(scene.sequence_editor).new_meta("Meta", 2, 10)
        strip.move_to_meta(meta)
        trim_strip(meta, 10, 130)
    api.generate_dance(rig, strip="song")
    assert get_action_frames(rig) == range(10, 130)
    assert evaluate_bone_heads(rig, ["hand.L"], get_action_frames(rig)) == pytest.approx(
        expected, abs=1e-5
    )


def test_file_gets_one_strip_and_extends_the_frame_range(write_song, scene):
    scene.frame_current = 30
    scene.frame_end = 60
    for seed in (0, 1):
        bpy.ops.mambo.generate_dance(filepath=str(write_song(name="歌 (live) $(x).wav")), seed=seed)
    (strip,) = get_strips(scene.sequence_editor)
    assert get_first_frame(strip) == 30
    assert (scene.frame_start, scene.frame_end, scene.sync_mode) == (1, 149, "AUDIO_SYNC")
    scene.frame_end = 999
    bpy.ops.mambo.generate_dance()
    assert scene.frame_end == 999


@pytest.mark.parametrize("seconds", [2, 47.3])
def test_action_is_as_long_as_the_song(write_song, seconds):
    bpy.ops.mambo.generate_dance(filepath=str(write_song(seconds)))
    assert len(get_action_frames(bpy.context.object)) == round(seconds * 30)


def test_three_minutes_do_not_drift_at_any_frame_rate(tmp_path):
    seconds = 180
    beats = synthesis.compute_beat_times([(120, seconds)])
    path = synthesis.write_wav(tmp_path / "clicks.wav", songs.synthesize_clicks(synthesis, beats))
    final_times = np.arange(seconds - 8, seconds - 0.1, 1 / 30)
    trajectories = []
    for fps, fps_base in ((30, 1), (24, 1), (24, 1.001), (60, 1)):
        scene = create_scene(fps, fps_base)
        rig = create_bare_mannequin()
        api.generate_dance(rig, path, style="house", contacts=False)
        assert (scene.render.fps, scene.render.fps_base) == pytest.approx((fps, fps_base))
        trajectories.append(
            evaluate_bone_heads(rig, ["hips", "hand.L"], 1 + final_times * fps / fps_base)
        )
    for trajectory in trajectories[1:]:
        early_error, error, late_error = (
            np.abs(np.roll(trajectories[0], shift, 0) - trajectory)[1:-1].mean()
            for shift in (-1, 0, 1)
        )
        assert error < 0.3 * min(early_error, late_error)
    # The last 16 s of the 60 fps take, sampled at 30 fps.
    start_time = seconds - 16
    ending = played.evaluate_joint_track(rig, np.arange(1 + start_time * 60, seconds * 60, 2))
    assert played.metrics.compute_beat_lift(ending, beats - start_time) > 3


@pytest.mark.parametrize(
    "content, message",
    [
        ("missing", "There is no file"),
        ("empty", "is empty"),
        ("text", "not audio"),
        ("silence", "is silent"),
    ],
)
def test_invalid_audio_file_changes_nothing(tmp_path, scene, content, message):
    path = tmp_path / "song.wav"
    if content == "empty":
        path.touch()
    elif content == "text":
        path.write_text("hello" * 99)
    elif content == "silence":
        synthesis.write_wav(path, np.zeros(SAMPLE_RATE))
    with pytest.raises(RuntimeError, match=message) as caught:
        bpy.ops.mambo.generate_dance(filepath=str(path))
    assert "Traceback" not in str(caught.value)
    assert not (bpy.data.objects or bpy.data.actions or bpy.data.sounds)
    assert scene.frame_end == 250
