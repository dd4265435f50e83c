"""Generate Motion, with the shipped model."""

import warnings

import bpy
import numpy as np
import pytest

from support import armatures, played
from support.blender import api, create_scene, evaluate_bone_heads, get_action_frames


def generate_track(prompt, **options):
    create_scene()
    rig = armatures.create_bare_mannequin()
    assert bpy.ops.mambo.generate_text(prompt=prompt, **options) == {"FINISHED"}
    return played.evaluate_joint_track(rig)


@pytest.mark.smoke
def test_take_starts_at_the_current_frame_and_has_the_requested_length(text_encoder):
    scene = create_scene(fps=24)
    scene.frame_set(200)
    bpy.ops.mambo.generate_text(prompt="a person jumps", seconds=2.5)
    assert get_action_frames(bpy.context.object) == range(200, 260)
    assert scene.frame_end == 259


@pytest.mark.parametrize(
    "prompt, expected_frame_count", [("walks", 180), ("waits 2 seconds, waves for 1.5 s", 105)]
)
def test_length_is_left_to_the_prompt(text_encoder, prompt, expected_frame_count):
    assert len(generate_track(prompt).joints) == expected_frame_count


def test_stated_distance_and_count_are_followed(text_encoder):
    assert generate_track("walks forward 3 metres").hips[-1, 2] == pytest.approx(3, abs=0.25)
    heights = generate_track("does 3 squats").hips[:, 1]
    assert np.count_nonzero(np.diff((heights < 0.68).astype(int)) > 0) == 3


def test_punch_closes_the_hand_and_wave_opens_it(text_encoder):
    rig = api.add_mannequin()
    names = [api.bone_map(rig)[f"right_{part}"] for part in ("hand", "middle_3")]
    spans = []
    for prompt in ("throws a punch", "waves"):
        api.generate_text(rig, prompt, seconds=2)
        spans.append(np.linalg.norm(np.diff(evaluate_bone_heads(rig, names, [20]), axis=1)))
    assert spans[0] < 0.75 * spans[1]


def test_extension_starts_from_the_seated_pose(text_encoder):
    rig = armatures.create_bare_mannequin()
    api.generate_text(rig, "sits down")
    last_frame = get_action_frames(rig)[-1]
    api.generate_text(rig, "waves", extend=True)
    track = played.evaluate_joint_track(rig, get_action_frames(rig)[last_frame:])
    assert track.hips[:, 1].max() < 0.7
    assert (track.joints[:, played.WRISTS, 1].max(1) > track.hips[:, 1] + 0.45).mean() > 0.5


@pytest.mark.smoke
def test_browser_appends_known_actions_to_the_prompt():
    assert {"limps", "talks on a phone"} < set(api.list_known_actions())
    bpy.ops.mambo.browse_actions(action="limps")
    bpy.ops.mambo.browse_actions(action="sits down")
    assert bpy.context.scene.mambo.text.prompt == "limps, then sits down"


def test_directions_and_sides_are_followed(text_encoder):
    assert generate_track("a person walks forward").hips[-1, 2] > 3
    assert generate_track("a person walks backward").hips[-1, 2] < -1.5
    for side, word in enumerate(("left", "right")):
        wrist_heights = (
            generate_track(f"a person raises the {word} arm").joints[:, played.WRISTS, 1].max(0)
        )
        assert wrist_heights[side] > 1.6 > 1.2 > wrist_heights[1 - side]


@pytest.mark.parametrize("prompt", ["walks, then sits down", "sits down after walking"])
def test_steps_are_performed_in_order(text_encoder, prompt):
    hips = generate_track(prompt, seconds=8).hips
    walk_end = 110  # the frame just before the second step
    assert hips[walk_end, 2] > 1.5
    assert hips[:walk_end, 1].min() > 0.75 > 0.65 > hips[-1, 1]


def test_long_walk_has_no_stall_or_discontinuity(text_encoder):
    joint_track = generate_track("a person walks forward", seconds=40)
    half_second_steps = np.diff(joint_track.hips[::15], axis=0)
    speeds = 2 * np.linalg.norm(half_second_steps, axis=1)
    assert len(joint_track.joints) == 1200
    assert speeds[2:].min() > 0.4  # after the first second
    assert np.linalg.norm(np.diff(joint_track.joints, 2, axis=0), axis=-1).max() < 0.08
    assert played.metrics.compute_foot_skate(joint_track) < played.MAX_FOOT_SKATE


def test_same_seed_repeats_and_another_seed_differs(text_encoder):
    rig = armatures.create_bare_mannequin()
    hand_paths = []
    for seed in (1, 1, 2):
        api.generate_text(rig, "a person dances", seconds=3, seed=seed)
        hand_paths.append(evaluate_bone_heads(rig, ["hand.L"], get_action_frames(rig)))
    assert hand_paths[0] == pytest.approx(hand_paths[1], abs=1e-4)
    assert abs(hand_paths[0] - hand_paths[2]).mean() > 0.03


def test_only_an_unfamiliar_prompt_gives_a_warning(text_encoder):
    rig = armatures.create_bare_mannequin()
    with pytest.warns(UserWarning, match="quarterly tax return.*nearest that the model knows"):
        api.generate_text(rig, "walks, then quarterly tax return")
    with warnings.catch_warnings(action="error"):
        api.generate_text(rig, "a boy jogs around the park")


@pytest.mark.smoke
def test_prompt_is_not_interpreted_by_a_shell(text_encoder, tmp_path):
    prompt = f"waves \"hi\" $(touch '{tmp_path}/ran') 歌"
    (action,) = api.generate_text(armatures.create_bare_mannequin(), prompt, seconds=1)
    assert action.name.startswith('waves "hi" $(touch')
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "options, message",
    [
        ({"prompt": ""}, "empty"),
        ({"prompt": " ...\n"}, "empty"),
        ({"prompt": "walks " * 167}, "1,000 characters"),
        ({"prompt": "walks", "seconds": 301}, "Seconds must be a number from 0.5 to 300"),
        ({"prompt": "walks", "seconds": 0.2}, "Seconds must be a number from 0.5 to 300"),
        ({"prompt": "walks", "literal": 9}, "Literal"),
    ],
)
def test_invalid_request_changes_nothing(options, message):
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.mambo.generate_text(**options)
    assert not (bpy.data.actions or bpy.data.objects)


@pytest.mark.smoke
def test_selection_is_read_correctly_after_an_object_is_removed(text_encoder):
    rig = api.add_mannequin()
    bpy.data.objects.remove(rig.children[0])
    assert api.generate_text(prompt="walks", seconds=1) == [rig.animation_data.action]
