"""With a fixed seed, Blender plays the recorded motion from the shipped weights."""

import bpy
import pytest

from support import fingerprints
from support.blender import api

EXPECTED = fingerprints.ExpectedMotions(
    fingerprints.FIXTURE_DIRECTORY / "regression" / "blender.json"
)


@pytest.fixture(scope="module", autouse=True)
def float32_worker():
    with fingerprints.use_float32_worker(api, bpy.context.preferences):
        yield


@pytest.fixture
def armature():
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    return api.add_mannequin()


@pytest.fixture
def song_path(tmp_path):
    return fingerprints.write_drum_pattern(tmp_path / "drums.wav", seconds=4)


@pytest.fixture
def speech_path(tmp_path):
    return fingerprints.write_speech(tmp_path / "speech.wav")


def assert_plays_recorded_motion(case, armature, shipped_models, speech_path=None, frames=None):
    motion = fingerprints.evaluate_joint_positions(
        bpy.context.scene, armature, api.bone_map(armature), frames
    )
    EXPECTED.assert_matches(case, motion, shipped_models, speech_path)


def add_object(name, data=None):
    scene_object = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(scene_object)
    return scene_object


def add_path(points):
    curve = bpy.data.curves.new("Path", "CURVE")
    curve.dimensions = "3D"
    spline = curve.splines.new("POLY")
    spline.points.add(len(points) - 1)
    for point, (x, y) in zip(spline.points, points, strict=True):
        point.co = (x, y, 0, 1)
    return add_object("Path", curve)


def reduce_to_key_poses(armature, frames):
    """Replace the active action by one that has its poses at `frames` only."""
    poses = {}
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        poses[frame] = [bone.matrix_basis.copy() for bone in armature.pose.bones]
    armature.animation_data_clear()
    for frame, matrices in poses.items():
        for bone, matrix in zip(armature.pose.bones, matrices, strict=True):
            bone.matrix_basis = matrix
            bone.keyframe_insert("location", frame=frame)
            bone.keyframe_insert("rotation_quaternion", frame=frame)
    bpy.context.scene.frame_set(1)


def test_dance_matches_recorded_motion(armature, song_path):
    api.generate_dance(armature, song_path, style="house", seed=1)
    assert_plays_recorded_motion("dance", armature, ["dance"])


def test_text_matches_recorded_motion(armature):
    bpy.ops.mambo.generate_text(prompt="a person kicks with the left leg", seconds=3, seed=1)
    assert_plays_recorded_motion("text", armature, ["text"])


def test_gesture_matches_recorded_motion(armature, speech_path):
    api.generate_gesture(armature, speech_path, emotion="happiness", speaker="formal", seed=1)
    assert_plays_recorded_motion("gesture", armature, ["gesture"], speech_path)


def test_redo_matches_recorded_motion(armature, song_path):
    api.generate_dance(armature, song_path, style="house", seed=1)
    api.generate_dance(armature, song_path, style="lock", seed=2, redo=(40, 90))
    assert_plays_recorded_motion("redo", armature, ["dance"])


def test_partial_redo_matches_recorded_motion(armature):
    api.generate_text(armature, "walks forward", seconds=2)
    api.generate_text(armature, "waves with the right hand", parts="right_arm")
    assert_plays_recorded_motion("partial_redo", armature, ["text"])


def test_extension_matches_recorded_motion(armature):
    api.generate_text(armature, "walks forward", seconds=2)
    api.generate_text(armature, "jumps", seconds=2, extend=True)
    assert_plays_recorded_motion("extend", armature, ["text"])


def test_key_poses_match_recorded_motion(armature):
    api.generate_text(armature, "walks forward", seconds=3)
    reduce_to_key_poses(armature, [1, 45, 90])
    api.generate_text(armature, "walks", seconds=3, seed=2, keep_poses=True)
    assert_plays_recorded_motion("key_poses", armature, ["text"])


def test_path_matches_recorded_motion(armature):
    path = add_path([(0, 0), (0, -1), (0.4, -1.8), (1.2, -2.4)])
    api.generate_text(armature, "walks", seconds=3, path=path.name)
    assert_plays_recorded_motion("path", armature, ["text"])


def test_gesture_on_path_matches_recorded_motion(armature, speech_path):
    api.generate_gesture(armature, speech_path, path=add_path([(0, 0), (0.5, -2)]).name)
    assert_plays_recorded_motion("gesture_on_path", armature, ["gesture", "text"], speech_path)


def test_facing_target_matches_recorded_motion(armature, song_path):
    target = add_object("Target")
    target.location = (3, -1, 0)
    api.generate_dance(armature, song_path, style="pop", face=target.name)
    assert_plays_recorded_motion("face", armature, ["dance"])


def test_loop_matches_recorded_motion(armature):
    api.generate_text(armature, "walks forward", seconds=2, loop=True, speed=1.2)
    # The frames cover two cycles, so the repetition is compared too.
    assert_plays_recorded_motion("loop", armature, ["text"], frames=range(1, 121))


def test_hold_matches_recorded_motion(armature, song_path):
    bpy.context.scene.frame_set(46)
    api.add_hold(1.0)
    bpy.context.scene.frame_set(1)
    api.generate_dance(armature, song_path, style="krump")
    assert_plays_recorded_motion("hold", armature, ["dance"])


def test_timeline_matches_recorded_motion(armature, song_path, speech_path):
    scene = bpy.context.scene
    api.add_prompt("walks forward", 2.0, 1)
    scene.frame_set(scene.frame_current - 20)
    api.add_sound(speech_path, "say: anger formal")
    api.add_sound(song_path, "dance: waack #2")
    scene.frame_set(1)
    api.generate_timeline(armature, seed=1)
    assert_plays_recorded_motion("timeline", armature, ["dance", "gesture", "text"], speech_path)
