"""Generate Gestures, with the shipped model."""

import bpy
import numpy as np
import pytest

from support import armatures, played, speech
from support.blender import api, create_scene, evaluate_bone_heads, get_action_frames, get_strips
from support.played import LEG_JOINTS, WRISTS

# Times, in seconds, within the two halves of the `line_path` fixture.
SPEECH_INTERVAL = (0.5, 10)
SILENCE_INTERVAL = (15, 19)


def generate_gestures(path, **options):
    """Returns a new mannequin in a new scene."""
    create_scene()
    rig = armatures.create_bare_mannequin()
    assert bpy.ops.mambo.generate_gesture(filepath=path, **options) == {"FINISHED"}
    return rig


def compute_wrist_speed(joint_track, interval=SPEECH_INTERVAL):
    return joint_track.cut(*interval).speeds[:, WRISTS].mean()


def test_hands_move_during_speech_and_rest_in_silence_with_planted_feet(line_path):
    rig = generate_gestures(line_path)
    joint_track = played.evaluate_joint_track(rig)
    speech_speed = compute_wrist_speed(joint_track)
    assert 0.2 < speech_speed < 0.8
    assert speech_speed > 3 * compute_wrist_speed(joint_track, SILENCE_INTERVAL) > 0.005
    assert played.metrics.compute_foot_skate(joint_track) < 1
    assert np.ptp(joint_track.toes, axis=0).max() < 0.05
    positions = evaluate_bone_heads(
        rig, ["index_3.R", "index_1.R", "hand.R"], get_action_frames(rig)
    )
    fingertip, knuckle, wrist = positions.swapaxes(0, 1)
    palm_length = np.linalg.norm(knuckle - wrist, axis=1).mean()
    assert np.ptp(np.linalg.norm(fingertip - wrist, axis=1)) > 0.1 * palm_length


def test_anger_is_faster_than_sadness_and_a_listener_is_slowest(line_path):
    anger, sadness, listener = (
        compute_wrist_speed(played.evaluate_joint_track(generate_gestures(line_path, **options)))
        for options in ({"emotion": "ANGER"}, {"emotion": "Sadness"}, {"listening": True})
    )
    assert anger > 1.3 * sadness > 3 * listener


def test_emotion_with_zero_strength_equals_neutral(sentence_path):
    neutral, fear = (
        played.evaluate_joint_track(generate_gestures(sentence_path, emotion=emotion, strength=0))
        for emotion in ("neutral", "fear")
    )
    assert fear.joints == pytest.approx(neutral.joints, abs=1e-4)


def test_typed_and_loaded_transcripts_change_the_take_equally(sentence_path, tmp_path):
    words = speech.SENTENCE.replace("think", "I").replace("house", "I")
    transcript_path = tmp_path / "line.txt"
    transcript_path.write_text(words, "utf-8-sig")
    recognized, typed, loaded = (
        played.evaluate_joint_track(generate_gestures(sentence_path, transcript=transcript)).joints
        for transcript in ("", words, str(transcript_path))
    )
    assert loaded == pytest.approx(typed, abs=1e-4)
    assert np.abs(recognized - typed).max() > 0.05


def test_listener_is_keyed_over_the_speaker_strip(sentence_path):
    scene = create_scene(fps=24)
    scene.frame_set(50)
    speaker, listener = armatures.create_bare_mannequin(), armatures.create_bare_mannequin()
    api.generate_gesture(speaker, sentence_path)
    scene.frame_set(1)
    (strip,) = get_strips(scene.sequence_editor)
    api.generate_gesture(listener, strip=strip.name, listening=True)
    assert get_action_frames(listener)[0] == get_action_frames(speaker)[0] == 50
    assert abs(len(get_action_frames(listener)) - len(get_action_frames(speaker))) <= 1


def test_upper_body_gestures_are_layered_over_a_walk(sentence_path, write_walk):
    rig = armatures.create_bare_mannequin()
    api.apply_motion(rig, write_walk(seconds=6))
    frames = range(1, 170)
    before = played.evaluate_joint_track(rig, frames).joints
    api.generate_gesture(rig, sentence_path, upper_body=True)
    after = played.evaluate_joint_track(rig, frames).joints
    assert after[:, LEG_JOINTS] == pytest.approx(before[:, LEG_JOINTS], abs=1e-4)
    assert np.abs(after - before)[:, WRISTS].max() > 0.2


@pytest.mark.parametrize(
    "options, message",
    [
        ({"emotion": "smug"}, "no emotion 'smug'"),
        ({"speaker": "nobody"}, "no speaker 'nobody'"),
        ({"strength": 9}, "Strength"),
        ({"transcript": "missing.srt"}, "no file"),
        ({}, "No speech"),
    ],
)
def test_invalid_request_changes_nothing(write_song, options, message):
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.mambo.generate_gesture(filepath=str(write_song()), **options)
    assert not (bpy.data.actions or bpy.data.objects)
