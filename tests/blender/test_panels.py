"""Every `draw` method, in each state that changes what it draws."""

from types import SimpleNamespace

import bpy
import pytest

from support import armatures
from support.blender import (
    ADD_ON_MODULE,
    add_strip,
    api,
    get_action_frames,
    import_add_on_module,
    select_objects,
)
from support.interface import Drawing, RecordingLayout, draw_class, draw_list_item

PANEL_NAMES = [
    panel_class.bl_idname
    for panel_class in import_add_on_module("panels").CLASSES
    if issubclass(panel_class, bpy.types.Panel)
]
GENERATOR_PANELS = ["dance", "text", "gesture", "timeline"]


def draw_panel(name):
    return draw_class(getattr(bpy.types, f"MAMBO_PT_{name}"))


def set_properties(owner, **values):
    for name, value in values.items():
        setattr(owner, name, value)


@pytest.fixture
def settings(scene):
    return scene.mambo


@pytest.mark.smoke
@pytest.mark.parametrize(
    "draw, message",
    [
        (lambda layout: layout.prop(bpy.context.scene, "missing"), "no property missing"),
        (lambda layout: layout.operator("mambo.missing"), "no operator"),
        (lambda layout: layout.label(icon="MISSING"), "icon cannot be"),
        (lambda layout: layout.label(text=None), "text cannot be"),
        (lambda layout: layout.row(missing=True), "no parameter missing"),
        (lambda layout: layout.missing(), "no function missing"),
        (lambda layout: setattr(layout, "missing", 1), "no property missing"),
        (lambda layout: setattr(layout.operator("mambo.add_hold"), "step", 1), "no property step"),
    ],
)
def test_recording_layout_rejects_invalid_calls(draw, message):
    with pytest.raises(AssertionError, match=message):
        draw(RecordingLayout(Drawing()))


@pytest.mark.smoke
@pytest.mark.parametrize("active_object", ["none", "empty", "mesh", "skin", "animated_armature"])
def test_every_panel_draws_for_each_kind_of_active_object(write_walk, active_object):
    if active_object == "empty":
        bpy.ops.object.empty_add()
    elif active_object == "mesh":
        bpy.ops.mesh.primitive_cube_add()
    elif active_object == "skin":
        select_objects(api.add_mannequin().children[0])
    elif active_object == "animated_armature":
        api.apply_motion(armatures.create_bare_mannequin(), write_walk(seconds=1))
    assert len(PANEL_NAMES) >= 14
    for name in PANEL_NAMES:
        drawing = draw_class(getattr(bpy.types, name))
        assert drawing.buttons or drawing.property_names, name


@pytest.mark.smoke
def test_preferences_draw_every_property_and_the_set_up_button():
    preferences = bpy.context.preferences.addons[ADD_ON_MODULE].preferences
    drawing = draw_class(type(preferences), preferences)
    assert set(drawing.property_names) == set(type(preferences).__annotations__)
    assert "mambo.set_up" in drawing.operator_names


@pytest.mark.smoke
@pytest.mark.parametrize("name", GENERATOR_PANELS)
def test_set_up_button_replaces_generate_button_until_set_up(name, monkeypatch):
    assert f"mambo.generate_{name}" in draw_panel(name).operator_names
    monkeypatch.delenv("MAMBO_PYTHON")
    drawing = draw_panel(name)
    assert f"mambo.generate_{name}" not in drawing.operator_names
    set_up_button = next(button for button in drawing.buttons if button.idname == "mambo.set_up")
    assert set_up_button.text.startswith("Set Up (")  # and the download size


@pytest.mark.smoke
def test_sidebar_and_preferences_draw_set_up_progress_and_failure(monkeypatch):
    runner = import_add_on_module("jobs.background").SetUpRunner
    preferences = bpy.context.preferences.addons[ADD_ON_MODULE].preferences
    monkeypatch.delenv("MAMBO_PYTHON")
    monkeypatch.setattr(runner, "running", SimpleNamespace(progress=(0.5, "Downloading")))
    for drawing in (draw_panel("dance"), draw_class(type(preferences), preferences)):
        assert drawing.get_arguments("progress") == [{"factor": 0.5, "text": "Downloading"}]
        assert "mambo.cancel_set_up" in drawing.operator_names
        assert "mambo.set_up" not in drawing.operator_names
    monkeypatch.setattr(runner, "running", None)
    monkeypatch.setattr(runner, "has_failed", True)
    monkeypatch.setattr(runner, "outcome", "The disk is full.")
    for drawing in (draw_panel("dance"), draw_class(type(preferences), preferences)):
        assert "The disk is full." in drawing.labels
        assert "mambo.set_up" in drawing.operator_names


@pytest.mark.smoke
@pytest.mark.parametrize("name", GENERATOR_PANELS)
def test_progress_bar_replaces_generate_button_while_a_job_runs(name, monkeypatch):
    job = SimpleNamespace(progress=(0.25, "Sampling"))
    monkeypatch.setattr(import_add_on_module("operators.base").JobOperator, "running", job)
    drawing = draw_panel(name)
    assert drawing.get_arguments("progress") == [{"factor": 0.25, "text": "Sampling"}]
    assert "Esc cancels" in drawing.labels
    assert f"mambo.generate_{name}" not in drawing.operator_names


@pytest.mark.smoke
def test_first_draw_schedules_one_warm_up(monkeypatch):
    callbacks = []
    monkeypatch.setattr(bpy.app.timers, "register", callbacks.append)
    import_add_on_module("panels.base")._schedule_warm_up.cache_clear()
    draw_panel("dance")
    draw_panel("text")
    assert callbacks == [api.warm_up]


@pytest.mark.smoke
@pytest.mark.parametrize("name", GENERATOR_PANELS)
def test_generate_button_sets_every_operator_property(name):
    button = draw_panel(name).get_button(f"mambo.generate_{name}")
    operator_type = getattr(bpy.ops.mambo, f"generate_{name}").get_rna_type()
    unset_names = set(operator_type.properties.keys()) - set(button.properties) - {"rna_type"}
    # The sidebar has no timeline seed: each block has its own.
    assert unset_names == ({"seed"} if name == "timeline" else set())


@pytest.mark.smoke
@pytest.mark.parametrize(
    "name, expected",
    [
        ("dance", {"seed": 1, "model": "d", "style": "pop", "loop": True}),
        ("text", {"seed": 2, "model": "t", "prompt": "runs", "loop": True}),
        ("gesture", {"seed": 3, "model": "g", "text_model": "t", "emotion": "fear", "loop": True}),
        ("timeline", {"dance_model": "d", "text_model": "t", "gesture_model": "g"}),
    ],
)
def test_generate_button_passes_the_sidebar_values(settings, name, expected):
    set_properties(settings, seed=1, model="d", style="pop", loop=True, takes=2, travel="root")
    set_properties(settings.text, seed=2, model="t", prompt="runs")
    set_properties(settings.gesture, seed=3, model="g", emotion="fear")
    properties = draw_panel(name).get_button(f"mambo.generate_{name}").properties
    assert (expected | {"takes": 2, "travel": "root"}).items() <= properties.items()


@pytest.mark.smoke
def test_generator_panels_list_the_active_directing_options(settings):
    assert draw_panel("text").labels == []
    set_properties(settings, parts="arms", loop=True, speed=1.5, path="Route")
    for name in ("dance", "text", "gesture"):
        assert draw_panel(name).labels == ["Parts, Path, Loop"]


@pytest.mark.smoke
def test_speed_is_drawn_only_for_a_loop(settings):
    assert "speed" not in draw_panel("direct").property_names
    settings.loop = True
    assert "speed" in draw_panel("direct").property_names


@pytest.mark.smoke
def test_hit_and_freeze_buttons_add_markers(scene):
    for frame, text in ((10, "Hit"), (20, "Freeze")):
        scene.frame_set(frame)
        draw_panel("direct").get_button("mambo.add_hold", text).click()
    markers = {marker.frame: marker.name for marker in scene.timeline_markers}
    assert markers == {10: "pose: hit", 20: "pose: freeze 1"}


@pytest.mark.smoke
def test_example_button_sets_the_prompt(settings):
    button = draw_panel("examples").buttons[1]
    button.click()
    assert settings.text.prompt == button.text


@pytest.mark.smoke
def test_buttons_generate_flip_and_keep_takes(text_encoder, settings):
    draw_panel("character").get_button("mambo.add_mannequin").click()
    rig = bpy.context.object
    assert "mambo.flip_take" not in draw_panel("takes").operator_names
    assert not bpy.ops.mambo.keep_take.poll()
    set_properties(settings.text, prompt="waves", seconds=1, seed=4)
    settings.takes = 3
    draw_panel("text").get_button("mambo.generate_text").click()
    assert get_action_frames(rig) == range(1, 31)

    drawing = draw_panel("takes")
    assert drawing.get_arguments("prop")[-1]["data"] == rig.animation_data.action
    previous_button, next_button = drawing.buttons[:2]
    seeds = []
    for button in (next_button, next_button, previous_button):
        button.click()
        seeds.append(api.take_inputs(rig.animation_data.action)["seed"])
    assert seeds == [5, 6, 5]
    drawing.get_button("mambo.keep_take").click()
    face_action = bpy.data.shape_keys[0].animation_data.action
    assert list(bpy.data.actions) == [rig.animation_data.action, face_action]


@pytest.mark.smoke
def test_timeline_panel_lists_blocks_and_jumps_to_them(scene, settings):
    assert "wm.context_set_int" not in draw_panel("timeline").operator_names
    for prompt in ("walks", "jumps"):
        set_properties(settings.text, prompt=prompt, seconds=2)
        draw_panel("timeline").get_button("mambo.add_prompt").click()
    drawing = draw_panel("timeline")
    assert drawing.operator_names.count("wm.context_set_int") == 2
    drawing.get_button("wm.context_set_int", "61  do: jumps").click()
    assert scene.frame_current == 61


@pytest.mark.smoke
def test_timeline_panel_limits_the_block_list():
    for _ in range(25):
        api.add_prompt("walks", 1)
    assert draw_panel("timeline").operator_names.count("wm.context_set_int") == 20


@pytest.mark.smoke
def test_timeline_panel_draws_when_a_marker_is_invalid(scene):
    scene.timeline_markers.new("dance: pop", frame=5)  # over no song
    assert "mambo.generate_timeline" in draw_panel("timeline").operator_names


def test_timeline_buttons_name_strips_and_change_style(scene, settings, write_song):
    strip = add_strip(write_song())
    strip.select = True
    settings.style = "lock"
    set_properties(settings.gesture, emotion="anger", speaker="formal")
    line_button, song_button = (
        button for button in draw_panel("timeline").buttons if button.idname == "mambo.name_strips"
    )
    line_button.click()
    assert strip.name == "say: anger formal"
    song_button.click()
    assert strip.name == "dance: lock"
    settings.style = "pop"
    scene.frame_set(60)
    draw_panel("timeline").get_button("mambo.add_style").click()
    button_texts = [button.text for button in draw_panel("timeline").buttons]
    assert {"1  dance: lock", "60  dance: pop"} <= set(button_texts)


@pytest.mark.smoke
def test_apply_motion_button_passes_the_keying_options(settings):
    set_properties(settings, travel="in_place", nla=True)
    properties = draw_panel("character").get_button("mambo.apply_motion").properties
    assert {"travel": "in_place", "nla": True}.items() <= properties.items()
    assert set(properties) == set(draw_panel("keys").property_names)


@pytest.mark.smoke
def test_bone_map_lists_each_role_and_pins_corrections():
    rig = armatures.create_bare_mannequin()
    drawing = draw_panel("bone_map")
    assert not drawing.get_arguments("template_list")
    find_button, reset_button = drawing.buttons
    find_button.click()
    rig.mambo_bone_map["left_toe"].bone = ""
    (list_arguments,) = draw_panel("bone_map").get_arguments("template_list")

    def get_pinned_labels():
        rows = [draw_list_item(list_arguments, entry) for entry in rig.mambo_bone_map]
        assert all(row.get_arguments("prop_search")[0]["search_data"] == rig.data for row in rows)
        labels = [row.get_arguments("label")[0] for row in rows]
        return [label["text"] for label in labels if label["icon"] == "PINNED"]

    assert get_pinned_labels() == ["Left Toe"]
    reset_button.click()
    assert get_pinned_labels() == []


@pytest.mark.smoke
@pytest.mark.parametrize(
    "task, expected_names",
    [
        ("dance", ["task", "name", "folder", "bpm", "minutes", "action", "audio"]),
        ("text", ["task", "name", "folder", "minutes", "action"]),
        ("gesture", ["task", "name", "folder", "minutes", "action", "audio"]),
    ],
)
def test_teach_panel_draws_the_inputs_of_each_task(settings, task, expected_names):
    settings.training.task = task
    settings.model, settings.text.model, settings.gesture.model = "dance", "text", "gesture"
    draw_panel("training").get_button("mambo.add_clip").click()
    drawing = draw_panel("training")
    assert drawing.property_names == expected_names
    properties = drawing.get_button("mambo.train").properties
    assert properties["task"] == properties["model"] == task


@pytest.mark.smoke
def test_teach_panel_hides_the_clip_list_when_a_directory_is_set(settings, tmp_path):
    settings.training.clips.add()
    settings.training.folder = str(tmp_path)
    drawing = draw_panel("training")
    assert "action" not in drawing.property_names
    assert drawing.operator_names == ["mambo.train"]


@pytest.mark.smoke
def test_teach_panel_draws_progress_and_then_the_outcome(monkeypatch):
    train_operator = import_add_on_module("operators.training").Train
    message = "None of the clips in the directory can be trained on."
    monkeypatch.setattr(train_operator, "outcome", message)
    monkeypatch.setattr(train_operator, "running", SimpleNamespace(progress=(0.5, "Training")))
    drawing = draw_panel("training")
    assert drawing.get_arguments("progress") == [{"factor": 0.5, "text": "Training"}]
    assert drawing.operator_names == ["mambo.add_clip", "mambo.stop_training"]
    monkeypatch.setattr(train_operator, "running", None)
    labels = draw_panel("training").labels
    assert len(labels) == 2
    assert " ".join(labels) == message


@pytest.mark.smoke
def test_clip_panel_edits_the_list_and_passes_its_options(settings):
    rig = armatures.create_bare_mannequin()
    assert "mambo.generate_clip_set" not in draw_panel("clips").operator_names
    bpy.ops.mambo.add_clips(clips="combat")
    bpy.ops.mambo.add_clips()
    set_properties(settings, clip_travel="in_place", reduce_cm=2)
    drawing = draw_panel("clips")
    buttons = [item.properties for item in drawing.buttons if "generate" in item.idname]
    options = {"travel": "in_place", "reduce_cm": 2}
    assert buttons == [options | {"clip": "clip_1"}, options]
    (list_arguments,) = drawing.get_arguments("template_list")
    assert draw_list_item(list_arguments, rig.mambo_clips[0]).property_names == ["keep", "name"]
    drawing.get_button("mambo.remove_clip").click()
    assert rig.mambo_clips[-1].name == "death"
