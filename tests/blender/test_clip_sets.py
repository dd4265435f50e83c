"""Game clip sets: loops that blend, one-shots that meet the idle, and their export."""

import json

import bpy
import numpy as np
import pytest

from support import armatures
from support.blender import (
    api,
    create_scene,
    evaluate_bone_heads,
    evaluate_bone_matrices,
    get_action_frames,
    get_fcurves,
)

pytestmark = pytest.mark.usefixtures("text_encoder")

CLIPS = {
    "idle": "stands",
    "walk": {"prompt": "walks forward", "speed": 1.2},
    "strafe": "sidesteps to the left",
    "attack": "punches",
    "death": "dies",
}


def sample_clip(rig, name, bones):
    """(frames, bones, 3) in the space of the root bone, and the root's matrices."""
    api.show_clip(rig, name)
    matrices = evaluate_bone_matrices(rig, ["root", *bones], get_action_frames(rig))
    return (np.linalg.inv(matrices[:, :1]) @ matrices[:, 1:])[..., :3, 3], matrices[:, 0]


@pytest.mark.parametrize("reduce_cm", [0, 2])
@pytest.mark.parametrize("is_rigify", [False, True])
def test_one_shots_meet_the_idle_and_loops_start_on_the_left_foot(is_rigify, reduce_cm):
    rig = armatures.create_rigify_rig()[0] if is_rigify else armatures.create_bare_mannequin()
    actions = api.generate_clip_set(rig, CLIPS, reduce_cm=reduce_cm)
    assert [action.name for action in actions] == list(CLIPS)
    roles = api.bone_map(rig)
    bones = [roles["left_foot"], roles["right_foot"], *roles.values()]
    clips = {name: sample_clip(rig, name, bones) for name in CLIPS}
    idle = clips["idle"][0][0]
    for name, frame in ("attack", 0), ("attack", -1), ("death", 0), ("idle", -1):
        assert np.linalg.norm(clips[name][0][frame] - idle, axis=-1).max() < 0.01
    assert np.linalg.norm(clips["attack"][0] - idle, axis=-1).max() > 0.2
    assert clips["death"][0][-1, :, 2].max() < 0.6
    for name, axis in ("walk", [0, -1, 0]), ("strafe", [1, 0, 0]):
        points, root = clips[name]
        velocity = (root[-1, :3, 3] - root[0, :3, 3]) * 30 / (len(root) - 1)
        assert velocity / np.linalg.norm(velocity) == pytest.approx(axis, abs=0.01)
        assert points[-1] == pytest.approx(points[0], abs=0.002)
        # The left foot lands where it is furthest ahead, and not half a stride from there.
        lead = points[:, 0] @ axis
        assert lead[0] > lead.min() + 0.7 * np.ptp(lead)
        if name == "walk":
            assert np.linalg.norm(velocity) == pytest.approx(1.2, abs=0.03)


def test_clips_leave_the_existing_animation_alone(write_walk):
    rig = armatures.create_bare_mannequin()
    (strip_action,) = api.apply_motion(rig, write_walk(spin=90), nla=True, travel="root")
    expected = evaluate_bone_heads(rig, ["head", "foot.L"], [10, 80])
    bpy.context.scene.frame_set(60)
    api.generate_clip_set(rig, {"attack": "punches"})
    assert sample_clip(rig, "attack", ["hips"])[1][0] == pytest.approx(np.eye(4), abs=1e-4)
    rig.animation_data.action = None
    assert rig.animation_data.nla_tracks[0].strips[0].action == strip_action
    assert evaluate_bone_heads(rig, ["head", "foot.L"], [10, 80]) == pytest.approx(
        expected, abs=1e-5
    )


def test_reroll_replaces_one_clip_but_keeps_an_edited_action():
    rig = armatures.create_bare_mannequin()
    api.add_clips(rig, {"idle": "stands", "attack": "punches"})
    assert bpy.ops.mambo.generate_clip_set() == {"FINISHED"}
    first = sample_clip(rig, "attack", ["hand.R"])[0]
    bpy.ops.mambo.generate_clip_set(clip="attack")
    assert sorted(bpy.data.actions.keys()) == ["attack", "idle"]
    assert [clip.seed for clip in api.list_clips(rig)] == [0, 1]
    second = sample_clip(rig, "attack", ["hand.R"])[0]
    assert np.abs(second[:20] - first[:20]).max() > 0.01
    assert second[0] == pytest.approx(first[0], abs=1e-4)
    get_fcurves(rig)[0].keyframe_points[0].co.y += 0.1
    edited = rig.animation_data.action
    bpy.ops.mambo.generate_clip_set(clip="attack")
    assert len(bpy.data.actions) == 3
    assert api.list_clips(rig)[1].action != edited


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_export_has_only_the_kept_clips_with_their_root_motion(tmp_path, write_walk, suffix):
    rig = api.add_mannequin()
    api.apply_motion(rig, write_walk(seconds=1), nla=True)
    api.generate_clip_set(rig, {name: CLIPS[name] for name in ("idle", "walk", "attack")})
    api.list_clips(rig)[2].keep = False
    expected = sample_clip(rig, "walk", [])[1][:, :3, 3]
    path, action = tmp_path / f"Daniël's hero{suffix}", rig.animation_data.action
    assert api.export_clip_set(rig, path) == ["idle", "walk"]
    (track,) = rig.animation_data.nla_tracks
    assert (track.mute, track.strips[0].mute, track.strips[0].name) == (False, False, track.name)
    assert (rig.animation_data.action, rig.name, len(bpy.data.objects)) == (action, "Mannequin", 2)
    assert not rig.data.bones["root"].use_deform
    with pytest.raises(api.MamboError, match="overwrite=True"):
        api.export_clip_set(rig, path)

    create_scene()
    rig = armatures.create_bare_mannequin()
    with pytest.raises(api.MamboError, match=r"2 animations.*one of: idle, walk\.$"):
        api.apply_motion(rig, path)
    api.apply_motion(rig, path, animation="walk")
    hips = evaluate_bone_heads(rig, ["hips"], get_action_frames(rig))[:, 0]
    assert hips[-1] - hips[0] == pytest.approx(expected[-1] - expected[0], abs=0.02)
    if suffix == ".glb":
        data = path.read_bytes()
        document = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])
        assert "root" in [
            document["nodes"][node]["name"] for node in document["skins"][0]["joints"]
        ]


@pytest.mark.parametrize(
    ("clips", "message"),
    [
        ("parkour", "locomotion or combat"),
        ({}, "1 to 200 names"),
        ({"a/b": "walks"}, "must not contain"),
        ({"Run": "runs", "run": "jogs"}, "Two clips"),
        ({"run": ""}, "The clip run: The prompt is empty"),
        ({"run": {"prompt": "runs", "sped": 3}}, "no option 'sped'"),
    ],
)
def test_invalid_clip_list_changes_nothing(clips, message):
    with pytest.raises(api.MamboError, match=message):
        api.generate_clip_set(None, clips)
    assert not bpy.data.objects
