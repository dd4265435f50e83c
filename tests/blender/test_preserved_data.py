"""Mambo deletes or replaces only what it made and the user has not touched."""

import shutil

import bpy
import numpy as np
import pytest

from support.armatures import add_bone, create_bare_mannequin, edit_bones
from support.blender import (
    add_strip,
    api,
    evaluate_bone_heads,
    get_action_frames,
    get_fcurves,
    import_add_on_module,
    set_frame,
)


def list_markers():
    return sorted((marker.frame, marker.name) for marker in bpy.context.scene.timeline_markers)


def insert_keys(owner, channel, values_by_frame):
    for frame, values in values_by_frame.items():
        setattr(owner, channel, values)
        owner.keyframe_insert(channel, frame=frame)


@pytest.mark.usefixtures("text_encoder")
def test_keep_take_deletes_only_untouched_siblings(tmp_path):
    rig = create_bare_mannequin()
    api.generate_text(rig, "walks", seconds=1, takes=6)

    def flip():
        api.flip_take(rig)
        return rig.animation_data.action

    copied = flip()
    copied.copy().use_fake_user = True
    flip().name = "renamed"
    flip()
    get_fcurves(rig)[-1].keyframe_points[0].co.y += 0.01
    redone = flip()
    api.generate_text(rig, "jumps", redo=(5, 25))
    import_add_on_module("scene.versions").assign_action(rig, redone)
    deleted_names = {copied.name, flip().name}
    flip()
    expected = set(bpy.data.actions.keys()) - deleted_names
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "takes.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "takes.blend"))
    api.keep_take(bpy.data.objects["Mannequin"])
    assert set(bpy.data.actions.keys()) == expected


@pytest.mark.usefixtures("text_encoder")
def test_flip_take_skips_copies():
    rig = create_bare_mannequin()
    (original,) = api.generate_text(rig, "walks", seconds=1, takes=2)
    for name in ("a copy", "z copy"):
        original.copy().name = name
    api.flip_take(rig)
    api.flip_take(rig)
    assert rig.animation_data.action == original


@pytest.mark.parametrize("is_animated", [False, True])
def test_object_that_the_head_tracks_is_not_keyed(write_walk, is_animated):
    rig, target = create_bare_mannequin(), bpy.data.objects.new("Target", None)
    bpy.context.scene.collection.objects.link(target)
    target.location = (-3, -3, 2)
    if is_animated:
        insert_keys(target, "location", {1: (3, -3, 2), 20: (-3, -3, 2)})
    rig.pose.bones["head"].constraints.new("DAMPED_TRACK").target = target
    action_count = len(bpy.data.actions)
    api.apply_motion(rig, write_walk(seconds=1))
    set_frame(20)
    assert target.location[:] == pytest.approx((-3, -3, 2))
    assert len(bpy.data.actions) == action_count + 1


def test_scale_keys_and_root_keys_keep_playing(write_walk):
    plain_rig, rig = create_bare_mannequin(), create_bare_mannequin()
    insert_keys(rig.pose.bones["head"], "scale", {20: (2, 2, 2), 1: (1, 1, 1)})
    insert_keys(rig.pose.bones["root"], "location", {20: (3, 0, 0), 1: (0, 0, 0)})
    for _ in range(2):
        api.apply_motion([plain_rig, rig], write_walk(seconds=1))
        offsets = evaluate_bone_heads(rig, ["hips"], [1, 20]) - evaluate_bone_heads(
            plain_rig, ["hips"], [1, 20]
        )
        np.testing.assert_allclose(offsets[:, 0], [(0, 0, 0), (3, 0, 0)], atol=1e-4)
        set_frame(20)
        assert rig.pose.bones["head"].scale[:] == pytest.approx((2, 2, 2))
        set_frame(1)


def test_users_pose_markers_survive_a_new_take(write_walk):
    rig = create_bare_mannequin()
    api.apply_motion(rig, write_walk(seconds=1))[0].pose_markers.new("contact").frame = 5
    (action,) = api.apply_motion(rig, write_walk(seconds=1))
    assert [marker.name for marker in action.pose_markers] == ["contact"]


@pytest.mark.smoke
def test_add_prompt_replaces_only_its_own_markers(scene):
    camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    for frame in (1, 20):
        scene.timeline_markers.new("End", frame=frame).camera = camera
    scene.timeline_markers.new("do: sits", frame=1)
    for prompt in ("jumps", "walks"):
        set_frame(1)
        api.add_prompt(prompt, 2)
    api.add_prompt("bows", 1)
    expected = [(1, "End"), (1, "do: sits"), (1, "do: walks"), (20, "End"), (61, "do: bows")]
    assert list_markers() == [*expected, (91, "end")]
    blocks = import_add_on_module("scene.cues").read_blocks(scene)
    assert [(block.words, block.last_frame) for block in blocks] == [("walks", 60), ("bows", 90)]


def test_users_markers_block_nothing_and_survive_mark_beats(scene, write_song):
    for frame, name in ((20, "12.1"), (30, "Pose: hero")):
        scene.timeline_markers.new(name, frame=frame)
    rig = create_bare_mannequin()
    api.generate_dance(rig, write_song(3), style="LA hip hop")
    api.mark_beats(rig)
    expected = list_markers()
    assert {(20, "12.1"), (30, "Pose: hero")} < set(expected)
    api.mark_beats(rig)
    assert list_markers() == expected


def test_gesture_covers_only_its_own_strip(write_song, scene):
    first, second = (add_strip(write_song(4), 1, channel) for channel in (1, 2))
    first.name, second.name = "Anna", "Ben"
    if bpy.app.version >= (5, 1):
        first.right_handle = second.left_handle = 50
    else:
        first.frame_final_end = second.frame_final_start = 50

    def measure_audio(job_source):
        segments = job_source.create_request(0, constraints, {}).audio
        return job_source.get_origin_frame(scene), [round(s.source_start * 30) for s in segments]

    sources = import_add_on_module("jobs.sources")
    constraints = import_add_on_module("backend.constraints.motion_constraints").MotionConstraints()
    assert measure_audio(sources.SpeechSource(api.GestureOptions(strip="Anna"))) == (1, [0])
    assert measure_audio(sources.SpeechSource(api.GestureOptions(strip="Ben"))) == (50, [49])
    assert measure_audio(sources.AudioSource(api.DanceOptions(strip="Ben"))) == (1, [0, 49])


@pytest.mark.parametrize("is_saved_first", [False, True])
def test_moved_project_finds_its_sound(write_song, tmp_path, is_saved_first):
    project = tmp_path / "project"
    project.mkdir()
    rig = create_bare_mannequin()
    if is_saved_first:
        bpy.ops.wm.save_as_mainfile(filepath=str(project / "shot.blend"))
    api.generate_dance(rig, write_song(2, name="project/song.wav"))
    bpy.ops.wm.save_as_mainfile(filepath=str(project / "shot.blend"))
    shutil.move(project, tmp_path / "moved")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "moved" / "shot.blend"))
    assert [sound.filepath for sound in bpy.data.sounds] == ["//song.wav"]
    api.reproduce(bpy.data.objects["Mannequin"])
    assert len(bpy.data.sounds) == 1


def test_take_follows_its_moved_strip(write_song):
    rig, strip = create_bare_mannequin(), add_strip(write_song(2))
    api.generate_dance(rig, strip=strip.name)
    setattr(strip, "content_start" if bpy.app.version >= (5, 1) else "frame_start", 21)
    api.generate_dance(rig, strip=strip.name)
    assert get_action_frames(rig) == range(21, 81)


@pytest.mark.smoke
@pytest.mark.parametrize("has_rows_in_library", [False, True])
def test_correction_on_library_override_is_saved(tmp_path, scene, has_rows_in_library):
    rig, library_path = create_bare_mannequin(), str(tmp_path / "library.blend")
    with edit_bones(rig) as bones:
        add_bone(bones, "skull", "head", (0, 0, 1.6), (0, 0, 1.7))
    if has_rows_in_library:
        api.show_bone_map(rig)
    bpy.data.libraries.write(library_path, {rig})
    bpy.data.objects.remove(rig)
    with bpy.data.libraries.load(library_path, link=True) as (_, loaded):
        loaded.objects = ["Mannequin"]
    scene.collection.objects.link(loaded.objects[0])
    rig = loaded.objects[0].override_hierarchy_create(
        scene, bpy.context.view_layer, do_fully_editable=True
    )
    for role, bone_name in (("head", "skull"), ("left_toe", "")):
        api.show_bone_map(rig)
        api.correct_bone(rig, role, bone_name)
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
        rig = next(obj for obj in bpy.data.objects if obj.override_library)
    bone_map = api.bone_map(rig)
    assert (bone_map["head"], bone_map.get("left_toe")) == ("skull", None)


def read_render_settings(scene):
    render = scene.render
    groups = [render, render.image_settings, render.ffmpeg, scene.view_settings, scene.display]
    return [scene.world] + [
        (item.identifier, str(getattr(group, item.identifier)))
        for group in (*groups, scene.display.shading)
        for item in group.bl_rna.properties
        if item.type not in ("POINTER", "COLLECTION")
    ]


@pytest.mark.smoke
def test_render_video_restores_the_scenes_settings(scene, tmp_path):
    rig, render = create_bare_mannequin(), scene.render
    scene.frame_end = 1
    render.resolution_x = render.resolution_y = 16
    render.filepath, render.use_sequencer = "//frames/shot_####", False
    if bpy.app.version >= (5, 0):
        render.image_settings.media_type = "MULTI_LAYER_IMAGE"
    render.image_settings.file_format = "OPEN_EXR_MULTILAYER"
    render.image_settings.color_depth = "16"
    scene.view_settings.look = "AgX - Punchy"
    expected = read_render_settings(scene)
    api.render_video(rig, tmp_path / "video.mp4")
    assert (tmp_path / "video.mp4").stat().st_size
    assert read_render_settings(scene) == expected


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: api.generate_text(None, "walks", secnds=2), "'secnds'. Did you mean 'seconds'"),
        (lambda: api.generate_dance(None, "a.wav", stlye="pop"), "Did you mean 'style'"),
        (lambda: api.apply_motion(None, "a.bvh", trave="root"), "Did you mean 'travel'"),
        (lambda: api.generate_text("Mannequin", "walks"), "characters must be an object"),
    ],
)
def test_misspelt_argument_is_named(call, message):
    with pytest.raises(api.MamboError, match=message):
        call()
