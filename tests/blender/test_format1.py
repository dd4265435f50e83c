"""A .blend file that Blender 4.2 saved in format 1 keeps its settings, bone map and takes."""

import json
import re
import shutil

import bpy
import numpy as np
import pytest

from support import fingerprints
from support.blender import api
from support.fingerprints import FORMAT1_DIRECTORY

EXPECTED = fingerprints.ExpectedMotions(FORMAT1_DIRECTORY / "takes.json", recordable=False)
REPRODUCED = fingerprints.ExpectedMotions(
    fingerprints.FIXTURE_DIRECTORY / "regression" / "reproduced.json"
)
MAX_POST_PROCESS_CHANGE_METRES = 0.01  # from a format 1 take: the mean, relative to the hips
MAX_BEAT_TRACKER_CHANGE_METRES = 0.06  # a timeline's beats are detected again
CONTENTS = json.loads((FORMAT1_DIRECTORY / "blend_contents.json").read_text("utf-8"))
BEAT_MARKER_PATTERN = re.compile(r"\d+\.[1-4]")
# A frame outside the joins in each of the timeline's blocks: a prompt, speech, two dance styles.
BLOCK_FRAMES = [10, 33, 54, 84]


@pytest.fixture(scope="module", autouse=True)
def float32_worker():
    with fingerprints.use_float32_worker(api, bpy.context.preferences):
        yield


@pytest.fixture(scope="module")
def project_directory(tmp_path_factory):
    """A copy of the .blend file, beside the models and sounds that it names by relative path."""
    directory = tmp_path_factory.mktemp("format1")
    for name in ("takes.blend", "dance.safetensors", "text.safetensors", "gesture.safetensors"):
        shutil.copy(FORMAT1_DIRECTORY / name, directory)
    fingerprints.write_drum_pattern(directory / "drums.wav", seconds=4)
    fingerprints.write_speech(directory / "speech.wav", "Good morning to you.")
    return directory


@pytest.fixture
def armature(project_directory):
    bpy.ops.wm.open_mainfile(filepath=str(project_directory / "takes.blend"), load_ui=False)
    return bpy.data.objects["Mannequin"]


def get_action(take):
    return bpy.data.actions[CONTENTS["takes"][take]["action"]]


def activate_take(armature, take):
    """Play `take` from the rest pose, so that no bone keeps a value from another action."""
    animation_data = armature.animation_data
    animation_data.action = None
    for bone in armature.pose.bones:
        bone.matrix_basis.identity()
    animation_data.action = get_action(take)
    if bpy.app.version >= (4, 4):
        animation_data.action_slot = animation_data.action.slots[0]


def evaluate_motion(armature, frames=None):
    return fingerprints.evaluate_joint_positions(
        bpy.context.scene, armature, CONTENTS["bone_map"], frames
    )


def get_markers():
    return sorted([marker.frame, marker.name] for marker in bpy.context.scene.timeline_markers)


def test_settings_keep_their_values(armature):
    """The first scene has no default value, and the others hold each item of each enum."""
    for scene_name, expected in CONTENTS["settings"].items():
        settings = bpy.data.scenes[scene_name].mambo
        assert {path: settings.path_resolve(path) for path in expected} == expected


def test_bone_map_keeps_its_corrections(armature):
    rows = armature.mambo_bone_map
    assert {row.name: row.bone for row in rows} == CONTENTS["bone_map_rows"]
    assert [row.name for row in rows if row.corrected] == CONTENTS["corrected_roles"]
    assert api.bone_map(armature) == CONTENTS["bone_map"]
    api.show_bone_map(armature)
    assert {row.name: row.bone for row in armature.mambo_bone_map} == CONTENTS["bone_map_rows"]


def test_markers_and_strips_keep_their_names(armature):
    editor = bpy.context.scene.sequence_editor
    strips = editor.strips if bpy.app.version >= (4, 4) else editor.sequences
    assert sorted(strip.name for strip in strips) == CONTENTS["strips"]
    assert get_markers() == CONTENTS["markers"]


@pytest.mark.parametrize("take", CONTENTS["takes"])
def test_take_keeps_its_inputs(armature, take):
    expected = CONTENTS["takes"][take]["inputs"]
    # JSON turns tuples into lists. Options that were added after format 1 are ignored.
    inputs = json.loads(json.dumps(api.take_inputs(get_action(take))))
    assert {name: inputs[name] for name in expected} == expected


@pytest.mark.parametrize("take", CONTENTS["takes"])
def test_take_plays_recorded_motion(armature, take):
    activate_take(armature, take)
    EXPECTED.assert_matches(take, evaluate_motion(armature))


def test_flip_take_cycles_through_takes_of_one_click(armature):
    for take_number in (2, 3, 1):
        assert api.flip_take(armature, 1) == take_number
        assert armature.animation_data.action == get_action(f"dance_{take_number}")
        EXPECTED.assert_matches(f"dance_{take_number}", evaluate_motion(armature))


def test_keep_take_deletes_other_takes_of_one_click(armature):
    deleted_names = {get_action("dance_2").name, get_action("dance_3").name}
    expected_names = set(bpy.data.actions.keys()) - deleted_names
    api.keep_take(armature)
    assert set(bpy.data.actions.keys()) == expected_names


def test_mark_beats_uses_stored_beats(armature):
    api.mark_beats(armature)
    frames = [frame for frame, name in get_markers() if BEAT_MARKER_PATTERN.fullmatch(name)]
    assert frames == CONTENTS["beat_frames"]


@pytest.mark.parametrize("take", ["dance_2", "text", "spliced", "gesture"])
def test_reproduce_gives_recorded_motion(armature, take):
    activate_take(armature, take)
    stored = evaluate_motion(armature)
    (action,) = api.reproduce(armature)
    assert action != get_action(take)
    assert action == armature.animation_data.action
    motion = evaluate_motion(armature)
    REPRODUCED.assert_matches(take, motion)
    errors = motion.positions - stored.positions
    errors -= errors[:, [motion.names.index("hips")]]
    assert np.abs(errors).mean() < MAX_POST_PROCESS_CHANGE_METRES


def test_reproduce_reads_stored_timeline(armature):
    def measure_upper_body():
        """Distances from the chest, which do not depend on where the joins put each block."""
        motion = evaluate_motion(armature, BLOCK_FRAMES)
        roles = ["chest", "head", "left_hand", "right_hand", "left_forearm", "right_forearm"]
        positions = motion.positions[:, [motion.names.index(role) for role in roles]]
        return np.linalg.norm(positions[:, 1:] - positions[:, :1], axis=-1)

    activate_take(armature, "timeline")
    expected = measure_upper_body()
    (action,) = api.reproduce(armature)
    assert action != get_action("timeline")
    assert action == armature.animation_data.action
    assert tuple(action.frame_range) == tuple(get_action("timeline").frame_range)
    prompt, speech, *dances = np.abs(measure_upper_body() - expected).max(1)
    assert max(prompt, speech) < fingerprints.TOLERANCE_METRES
    assert max(dances) < MAX_BEAT_TRACKER_CHANGE_METRES
