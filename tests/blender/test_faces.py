"""Lips, expressions, blinks and eyes, on each kind of face."""

import bpy
import numpy as np
import pytest

from support import armatures, faces, interface, speech
from support.blender import (
    api,
    create_scene,
    evaluate_bone_heads,
    evaluate_bone_matrices,
    get_action_frames,
    import_add_on_module,
)

synthesis = import_add_on_module("backend.audio.synthesis")
OCULUS = [f"viseme_{name}" for name in "sil PP FF TH DD kk CH SS nn RR aa E I O U".split()]  # noqa: SIM905
# Each convention's shape names, and those that open the mouth and close the lids.
CONVENTIONS = {
    "oculus": ([*OCULUS, "eyesClosed"], "viseme_aa", "eyesClosed"),
    "vrm": ([*"AIUEO", "Blink", "Joy", "Angry"], "A", "Blink"),
    "vroid": ([*(f"Fcl_MTH_{v}" for v in "AIUEO"), "Fcl_EYE_Close"], "Fcl_MTH_A", "Fcl_EYE_Close"),
    "mmd": ([*"あいうえお", "まばたき"], "あ", "まばたき"),
    "character creator": (
        ["V_Open", "V_Explosive", "V_Tight_O", "V_Wide", "Eye_Blink_L", "Eye_Blink_R"],
        "V_Open",
        "Eye_Blink_L",
    ),
}


def add_jaw(rig, name="Jaw"):
    with armatures.edit_bones(rig) as bones:
        armatures.add_bone(bones, name, "head", (0, -0.01, 1.62), (0, -0.09, 1.57)).roll = 1
        armatures.add_bone(bones, "Chin", name, (0, -0.09, 1.57), (0, -0.1, 1.57))


def measure_drops(rig, bone, head, frames):
    """(frames,) metres by which `bone` is below its rest position, within `head`."""
    matrices = evaluate_bone_matrices(rig, [head, bone], frames)
    bones = rig.data.bones
    to_rest = np.array(bones[head].matrix_local) @ np.linalg.inv(matrices[:, 0])
    return bones[bone].head_local.z - (to_rest @ matrices[:, 1])[:, 2, 3]


def test_lips_move_during_speech_and_rest_in_silence(line_path):
    rig = api.add_mannequin()
    api.generate_gesture(rig, line_path)
    shapes = faces.evaluate_shapes(faces.get_key(rig), get_action_frames(rig))
    gaps = faces.compute_lip_gaps(shapes)
    assert 0.3 < np.percentile(gaps[:300], 95) < 0.6
    assert (np.diff((gaps[:300] > 0.3).astype(int)) == 1).sum() > 15
    assert not gaps[400:].any()
    assert 10 <= faces.count_blinks(shapes["eyeBlinkLeft"]) * 1800 / len(gaps) <= 35
    assert shapes["browOuterUpLeft"][:300].max() > 0.3


@pytest.mark.parametrize("fps", [24, 60])
def test_lips_close_on_each_bilabial_and_on_no_other_consonant(sentence_path, tmp_path, fps):
    counts = []
    for index, text in enumerate(["ah mama,ah papa,ah baba", "ah nana,ah tata,ah gaga"]):
        create_scene(fps)
        rig = api.add_mannequin()
        closures = 0
        for number, words in enumerate(text.split(",")):
            path = tmp_path / f"{index}{number}.wav"
            api.generate_gesture(rig, synthesis.write_wav(path, speech.synthesize_speech(words)))
            shapes = faces.evaluate_shapes(faces.get_key(rig), get_action_frames(rig))
            gaps = faces.compute_lip_gaps(shapes)
            open_frames = np.flatnonzero(gaps > 0.2)
            closures += faces.count_blinks(gaps[open_frames[0] : open_frames[-1]] < 0.02)
        counts.append(closures)
    assert counts[0] >= 5
    assert counts[1] <= 1


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_each_convention_talks_and_blinks_on_every_mesh(line_path, convention):
    names, open_name, blink_name = CONVENTIONS[convention]
    rig = armatures.create_bare_mannequin()
    face, teeth = faces.add_face_mesh(rig, names), faces.add_face_mesh(rig, [open_name], "Teeth")
    api.generate_gesture(rig, line_path)
    shapes = faces.evaluate_shapes(face, range(1, 600, 2))
    assert shapes[open_name][:150].max() > 0.7
    assert not shapes[open_name][200:].any()
    assert faces.count_blinks(shapes[blink_name]) >= 3
    teeth_values = faces.evaluate_shapes(teeth, range(1, 600, 2))[open_name]
    assert teeth_values == pytest.approx(shapes[open_name])


def test_plain_jaw_bone_opens_downwards(line_path):
    rig = armatures.create_bare_mannequin()
    add_jaw(rig)
    api.generate_gesture(rig, line_path)
    drops = measure_drops(rig, "Chin", "head", range(1, 600, 2))
    assert 0.008 < drops[:150].max() < 0.03
    assert drops.min() > -1e-4 and drops[200:].max() < 1e-4


def test_rigify_face_opens_its_jaw_and_closes_its_lids(line_path):
    rig, _ = armatures.create_rigify_rig("human")
    api.generate_gesture(rig, line_path)
    frames = range(1, 300)
    lips = evaluate_bone_heads(rig, ["DEF-lip.T.L", "DEF-lip.B.L"], frames)
    lids = evaluate_bone_heads(rig, ["DEF-lid.T.L.002", "DEF-lid.B.L.002"], frames)
    lip_gaps, lid_gaps = (np.linalg.norm(pair[:, 0] - pair[:, 1], axis=1) for pair in (lips, lids))
    assert np.ptp(lip_gaps) > 0.01
    assert lid_gaps.min() < 0.3 * np.median(lid_gaps)


def test_emotion_shows_on_the_face_and_a_listener_does_not_speak(sentence_path):
    speaker, listener = api.add_mannequin(), api.add_mannequin()
    api.generate_gesture(speaker, sentence_path, emotion="anger")
    api.generate_gesture(listener, sentence_path, emotion="happiness", listening=True)
    angry, happy = (
        faces.evaluate_shapes(faces.get_key(r), range(60, 120)) for r in (speaker, listener)
    )
    assert angry["browDownLeft"].min() > 0.5 > 0 == angry["mouthSmileLeft"].max()
    assert happy["mouthSmileRight"].min() > 0.3 > 0 == happy["jawOpen"].max()


def test_dances_and_prompts_blink_and_replace_the_lips_of_an_earlier_take(
    sentence_path, write_song, text_encoder
):
    rig = api.add_mannequin()
    api.generate_gesture(rig, sentence_path)
    for generate in (
        lambda: api.generate_text(rig, "waves", seconds=9),
        lambda: api.generate_dance(rig, write_song(9)),
    ):
        generate()
        shapes = faces.evaluate_shapes(faces.get_key(rig), range(1, 270))
        assert 2 <= faces.count_blinks(shapes["eyeBlinkRight"]) <= 5
        assert not shapes["jawOpen"].any()


def test_later_line_and_a_redo_keep_the_lips_of_an_earlier_line(
    sentence_path, line_path, text_encoder
):
    rig = api.add_mannequin()
    key = faces.get_key(rig)
    api.generate_gesture(rig, sentence_path)
    expected = faces.evaluate_shapes(key, range(1, 140))["jawOpen"]
    bpy.context.scene.frame_set(200)
    api.generate_gesture(rig, line_path)
    api.generate_text(rig, "waves", redo=(30, 90))
    shapes = faces.evaluate_shapes(key, range(1, 260))
    assert shapes["jawOpen"][:139] == pytest.approx(expected, abs=1e-5)
    assert shapes["jawOpen"][200:].max() > 0.3


def test_keyed_face_is_left_alone_with_a_note(sentence_path):
    rig = api.add_mannequin()
    key = faces.get_key(rig)
    key.key_blocks["mouthSmileLeft"].value = 0.7
    key.key_blocks["mouthSmileLeft"].keyframe_insert("value", frame=10)
    action = key.animation_data.action
    with pytest.warns(UserWarning, match="face of Mannequin is left alone"):
        api.generate_gesture(rig, sentence_path)
    assert key.animation_data.action == action
    assert not faces.evaluate_shapes(key, range(1, 100, 3))["jawOpen"].any()


def test_posed_driven_and_unrelated_shapes_are_kept(sentence_path):
    rig = armatures.create_bare_mannequin()
    key = faces.add_face_mesh(rig, ["jawOpen", "mouthSmile", "eyeBlink", "browDown", "Muscle"])
    blocks = key.key_blocks
    blocks["mouthSmile"].value, blocks["eyeBlink"].value = 0.4, 0.25
    blocks["browDown"].driver_add("value").driver.expression = "0.125"
    for frame, value in ((1, 0), (101, 1)):
        blocks["Muscle"].value = value
        blocks["Muscle"].keyframe_insert("value", frame=frame)
    for seed in (0, 1):
        api.generate_gesture(rig, sentence_path, emotion="anger", seed=seed)
    shapes = faces.evaluate_shapes(key, range(1, 140))
    assert shapes["mouthSmile"] == pytest.approx(0.4)
    assert shapes["browDown"] == pytest.approx(0.125)
    assert (shapes["eyeBlink"].min(), shapes["eyeBlink"].max()) == (0.25, 1)
    assert shapes["Muscle"][50] == pytest.approx(0.5)
    assert shapes["jawOpen"].max() > 0.3


def test_face_is_not_keyed_with_animate_face_off(sentence_path):
    rig = api.add_mannequin()
    api.generate_gesture(rig, sentence_path, animate_face=False)
    assert len(bpy.data.actions) == 1


def test_flipping_and_keeping_a_take_include_its_face(sentence_path):
    rig = api.add_mannequin()
    key = faces.get_key(rig)
    api.generate_gesture(rig, sentence_path, takes=2)
    first_action = key.animation_data.action
    api.flip_take(rig)
    assert key.animation_data.action != first_action
    api.keep_take(rig)
    assert set(bpy.data.actions) == {rig.animation_data.action, key.animation_data.action}


def test_failed_take_leaves_the_face_unkeyed(sentence_path):
    rig = api.add_mannequin()
    rig.pose.bones["upper_arm.L"].driver_add("rotation_quaternion", 1).driver.expression = "5"
    with pytest.raises(api.MamboError, match="does not play"):
        api.generate_gesture(rig, sentence_path)
    assert not bpy.data.actions and not faces.get_key(rig).animation_data


def test_eyes_without_bones_look_by_their_shapes(sentence_path):
    rig = armatures.create_bare_mannequin()
    with armatures.edit_bones(rig) as bones:
        for name in ("eye.L", "eye.R"):
            bones.remove(bones[name])
    key = faces.add_face_mesh(rig, ["eyeLookOutLeft", "eyeLookInLeft", "eyeLookInRight"])
    target = bpy.data.objects.new("Target", None)
    bpy.context.scene.collection.objects.link(target)
    target.location = 2, 1.8, 1.6  # further to its left than the head can turn
    api.generate_gesture(rig, sentence_path, look_at=target)
    shapes = faces.evaluate_shapes(key, range(30, 120, 5))
    assert np.median(shapes["eyeLookOutLeft"]) > 0.2 > np.median(shapes["eyeLookInLeft"])
    assert shapes["eyeLookInRight"] == pytest.approx(shapes["eyeLookOutLeft"])


def test_corrections_are_shown_stored_and_obeyed(sentence_path, tmp_path):
    rig = armatures.create_bare_mannequin()
    faces.add_face_mesh(rig, ["Yap", "Blink"])
    assert api.face_map(rig) == {"eyeBlink": "Blink"}
    assert bpy.ops.mambo.find_face_map() == {"FINISHED"}
    rig.mambo_face_map["jawOpen"].target = "Yap"
    api.correct_face(rig, "eyeBlink", "")
    interface.draw_class(bpy.types.MAMBO_PT_face_map)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "face.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "face.blend"))
    rig = bpy.data.objects["Mannequin"]
    api.generate_gesture(rig, sentence_path)
    shapes = faces.evaluate_shapes(faces.get_key(rig), range(1, 140))
    assert shapes["Yap"].max() > 0.3 > 0 == shapes["Blink"].max()
    api.show_face_map(rig, forget_corrections=True)
    assert api.face_map(rig) == {"eyeBlink": "Blink"}
    for role, target, message in (("chin", "Yap", "no role"), ("jawOpen", "head", "no shape key")):
        with pytest.raises(api.MamboError, match=message):
            api.correct_face(rig, role, target)
