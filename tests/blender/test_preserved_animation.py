"""Redo, key poses and extend change only their range, as Blender plays it."""

import bpy
import numpy as np
import pytest

from support.armatures import create_bare_mannequin
from support.blender import api, evaluate_bone_heads, get_fcurves, set_frame

pytestmark = pytest.mark.usefixtures("text_encoder")

BONES = ["hips", "head", "hand.L", "hand.R", "foot.L", "toe.R"]
KEYED_BONES = ["hips", "spine", "head", "upper_arm.L", "forearm.R", "thigh.R"]
BLEND_TYPES = ["REPLACE", "COMBINE", "ADD", "SUBTRACT", "MULTIPLY"]
EXTRAPOLATIONS = ["HOLD", "HOLD_FORWARD", "NOTHING"]
TOLERANCE_METRES = 5e-4


def choose(rng, items):
    return items[rng.integers(len(items))]


def insert_random_keys(rig, rng, frames, bone_names=KEYED_BONES):
    for name in bone_names:
        bone = rig.pose.bones[name]
        for frame in frames:
            if bone.rotation_mode == "QUATERNION":
                bone.rotation_quaternion = (1, *rng.uniform(-0.12, 0.12, 3))
                bone.keyframe_insert("rotation_quaternion", frame=frame)
            else:
                bone.rotation_euler = rng.uniform(-0.25, 0.25, 3)
                bone.keyframe_insert("rotation_euler", frame=frame)


def create_random_action(rig, rng, walk_path, blend_type):
    """A baked walk, or sparse keys with random interpolation, extrapolation and modifiers."""
    first_frame = int(rng.integers(1, 50))
    if blend_type == "REPLACE" and rng.random() < 0.4:
        set_frame(first_frame)
        other_rig = create_bare_mannequin()
        for bone in other_rig.pose.bones:
            bone.rotation_mode = rig.pose.bones[bone.name].rotation_mode
        api.apply_motion(other_rig, walk_path, reduce_cm=choose(rng, [0, 1]), contacts=False)
        rig.animation_data.action = other_rig.animation_data.action
        if bpy.app.version >= (4, 4):
            rig.animation_data.action_slot = other_rig.animation_data.action_slot
        bpy.data.objects.remove(other_rig)
    else:
        frames = first_frame + np.cumsum(rng.integers(5, 35, rng.integers(2, 6)))
        bone_names = rng.choice(KEYED_BONES, rng.integers(1, 6), replace=False)
        insert_random_keys(rig, rng, frames.tolist(), bone_names.tolist())
        for curve in get_fcurves(rig):
            for key in curve.keyframe_points:
                key.interpolation = choose(rng, ["BEZIER"] * 4 + ["LINEAR", "CONSTANT", "BACK"])
    feature = choose(rng, [None] * 5 + ["CYCLES", "NOISE", "STEPPED", "LINEAR", "MUTE"])
    for curve in get_fcurves(rig)[:: choose(rng, [1, 3])] if feature else ():
        if feature == "LINEAR":
            curve.extrapolation = "LINEAR"
        elif feature == "MUTE":
            curve.mute = curve.array_index == 1
        elif feature == "NOISE":
            noise = curve.modifiers.new("NOISE")
            noise.strength, noise.scale = 0.1, 10
        else:
            curve.modifiers.new(feature)


def push_down(rig, **settings):
    animation = rig.animation_data
    action = animation.action
    strip = animation.nla_tracks.new().strips.new(action.name, int(action.frame_range[0]), action)
    if bpy.app.version >= (4, 4):
        strip.action_slot = animation.action_slot
    for name, value in settings.items():
        setattr(strip, name, value)
    animation.action = None
    return strip


def create_random_stack(rng, walk_path):
    rig = create_bare_mannequin()
    rig.animation_data_create()
    for bone in rig.pose.bones:
        bone.rotation_mode = choose(rng, ["QUATERNION", "QUATERNION", "XYZ"])
    for name in ("forearm.L", "neck"):  # posed, but possibly never keyed
        rig.pose.bones[name].rotation_quaternion = (0.98, 0.2, 0, 0)
        rig.pose.bones[name].rotation_euler = (0.4, 0, 0)
    # Keys on both sides of every range, so that neither side merely holds a pose.
    insert_random_keys(rig, rng, [-20, 60, 220], ["chest"])
    strip_count = rng.integers(4)
    if strip_count:
        push_down(rig)
    for _ in range(strip_count - 1):
        blend_type = choose(rng, BLEND_TYPES[:3])
        create_random_action(rig, rng, walk_path, blend_type)
        push_down(
            rig,
            blend_type=blend_type,
            extrapolation=choose(rng, EXTRAPOLATIONS),
            scale=choose(rng, [1, 1, 1.5]),
            repeat=choose(rng, [1, 1, 2]),
            blend_in=choose(rng, [0, 4]),
            mute=rng.random() < 0.1,
        )
    if not strip_count or rng.random() < 0.85:
        animation = rig.animation_data
        animation.action_blend_type = choose(rng, BLEND_TYPES[:2] * 3 + BLEND_TYPES[2:])
        create_random_action(rig, rng, walk_path, animation.action_blend_type)
        if not strip_count:
            insert_random_keys(rig, rng, [-20, 60, 220], ["chest"])
        is_scaling = animation.action_blend_type in ("SUBTRACT", "MULTIPLY")
        animation.action_influence = 0.4 if is_scaling else choose(rng, [1, 1, 0.6])
        animation.action_extrapolation = choose(rng, ["HOLD", *EXTRAPOLATIONS])
    set_frame(1)
    return rig


def list_outside_frames(first_frame, last_frame):
    near = np.array([0.5, 1, 1.5, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144])
    return np.r_[first_frame - near, last_frame + near, last_frame + 2000]


def redo_and_check(rig, first_frame, last_frame, **options):
    outside_frames = list_outside_frames(first_frame, last_frame)
    inside_frames = range(first_frame + 5, last_frame - 4, 3)
    outside, inside = (
        evaluate_bone_heads(rig, BONES, outside_frames),
        evaluate_bone_heads(rig, BONES, inside_frames),
    )
    api.generate_text(rig, "jumps", redo=(first_frame, last_frame), **options)
    np.testing.assert_allclose(
        evaluate_bone_heads(rig, BONES, outside_frames), outside, atol=TOLERANCE_METRES
    )
    assert np.abs(evaluate_bone_heads(rig, BONES, inside_frames) - inside).max() > 0.03


@pytest.mark.parametrize("seed", range(20))
def test_redo_on_random_stack_changes_only_its_range(write_walk, seed):
    rng = np.random.default_rng(seed)
    rig = create_random_stack(rng, write_walk(seconds=2))
    for _ in range(choose(rng, [1, 1, 2])):
        first_frame = int(rng.integers(5, 120))
        parts = choose(rng, ["all", "all", "arms"])
        redo_and_check(rig, first_frame, first_frame + 35, parts=parts, seed=int(rng.integers(99)))


@pytest.mark.smoke
@pytest.mark.parametrize(
    "blend_type, influence", [("COMBINE", 1), ("COMBINE", 0.6), ("ADD", 0.5), ("REPLACE", 0.5)]
)
def test_redo_on_layer_keeps_blending_and_plays_the_same_take(write_walk, blend_type, influence):
    plain_rig, rig = create_bare_mannequin(), create_bare_mannequin()
    api.apply_motion([plain_rig, rig], write_walk())
    push_down(rig)
    for frame in (1, 91):  # a curve that has no effect in any of these modes
        rig.pose.bones["head"].keyframe_insert("location", frame=frame)
    animation = rig.animation_data
    animation.action_blend_type, animation.action_influence = blend_type, influence
    api.generate_text([plain_rig, rig], "jumps", redo=(30, 65))
    assert animation.action_blend_type == blend_type
    assert animation.action_influence == pytest.approx(influence)
    expected = evaluate_bone_heads(plain_rig, BONES, range(1, 92, 3))
    np.testing.assert_allclose(
        evaluate_bone_heads(rig, BONES, range(1, 92, 3)), expected, atol=0.01
    )


@pytest.mark.smoke
def test_redo_on_loop_can_be_flipped_and_reproduced():
    rig = create_bare_mannequin()
    api.generate_text(rig, "walks forward", seconds=1.2, loop=True)
    redo_and_check(rig, 60, 95, takes=2)
    frames = range(40, 120, 4)
    first_take = evaluate_bone_heads(rig, BONES, frames)
    api.flip_take(rig)
    second_take = evaluate_bone_heads(rig, BONES, frames)
    assert np.abs(second_take - first_take).max() > 0.03
    np.testing.assert_allclose(second_take[:5], first_take[:5], atol=TOLERANCE_METRES)
    api.reproduce(rig)
    np.testing.assert_allclose(
        evaluate_bone_heads(rig, BONES, frames), second_take, atol=TOLERANCE_METRES
    )
    assert len(rig.animation_data.nla_tracks) == 1


def test_extension_continues_from_the_end_of_a_strip(write_walk):
    rig = create_bare_mannequin()
    api.apply_motion(rig, write_walk(seconds=2), nla=True)
    insert_random_keys(rig, np.random.default_rng(0), [1, 30], ["head"])
    expected = evaluate_bone_heads(rig, BONES, range(1, 62, 3))
    api.generate_text(rig, "walks forward", seconds=1.5, extend=True)
    np.testing.assert_allclose(
        evaluate_bone_heads(rig, BONES, range(1, 62, 3)), expected, atol=TOLERANCE_METRES
    )
    start, end, held = evaluate_bone_heads(rig, ["hips"], [61, 105, 150])[:, 0]
    assert start[1] - end[1] > 0.5
    np.testing.assert_allclose(held, end, atol=TOLERANCE_METRES)


def test_key_poses_over_a_strip_are_hit_and_can_be_reproduced(write_walk):
    rig = create_bare_mannequin()
    api.apply_motion(rig, write_walk(seconds=4), nla=True)
    insert_random_keys(rig, np.random.default_rng(0), [45, 60], ["upper_arm.L"])
    set_frame(30)
    frames = [45, 60, *list_outside_frames(30, 74)]
    expected = evaluate_bone_heads(rig, BONES, frames)
    api.generate_text(rig, "walks", seconds=1.5, keep_poses=True)
    np.testing.assert_allclose(
        evaluate_bone_heads(rig, BONES, frames), expected, atol=TOLERANCE_METRES
    )
    expected = evaluate_bone_heads(rig, BONES, range(20, 90, 4))
    api.reproduce(rig)
    np.testing.assert_allclose(
        evaluate_bone_heads(rig, BONES, range(20, 90, 4)), expected, atol=TOLERANCE_METRES
    )
