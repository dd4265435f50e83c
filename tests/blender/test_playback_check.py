"""A take either plays, or is refused with its cause and leaves nothing behind."""

import bpy
import numpy as np
import pytest

from support.armatures import add_bone, add_ik, create_bare_mannequin, create_rigify_rig, edit_bones
from support.blender import api, evaluate_bone_heads, get_fcurves, set_frame

pytestmark = pytest.mark.smoke


def add_constraint(rig, bone_name, constraint_type, **settings):
    constraint = rig.pose.bones[bone_name].constraints.new(constraint_type)
    for name, value in settings.items():
        setattr(constraint, name, value)


def add_animated_empty(location):
    empty = bpy.data.objects.new("Target", None)
    bpy.context.scene.collection.objects.link(empty)
    for frame in (1, 30):
        empty.location = np.add(location, [0, 0, frame / 300])
        empty.keyframe_insert("location", frame=frame)
    return empty


def set_rest_position(rig):
    rig.data.pose_position = "REST"


def add_solo_track(rig):
    rig.animation_data_create().nla_tracks.new().is_solo = True


def copy_control_rig(rig):
    control_rig = create_bare_mannequin()
    control_rig.name = "Controls"
    for bone in rig.pose.bones:
        add_constraint(rig, bone.name, "COPY_TRANSFORMS", target=control_rig, subtarget=bone.name)


def drive_arm(rig):
    rig.pose.bones["forearm.R"].driver_add("rotation_quaternion")


def drive_hips(rig):
    rig.pose.bones["hips"].driver_add("location")


def pin_foot_to_animated_empty(rig):
    add_constraint(rig, "shin.L", "IK", target=add_animated_empty((0.1, 0, 0.1)), chain_count=2)


def lock_arm_with_limits(rig):
    limits = {f"use_limit_{axis}": True for axis in "xyz"}
    add_constraint(rig, "upper_arm.L", "LIMIT_ROTATION", owner_space="LOCAL", **limits)


def describe_state(rig):
    animation = rig.animation_data
    set_frame(1)
    return {
        "actions": {action.name: action.use_fake_user for action in bpy.data.actions},
        "data": [len(data) for data in (bpy.data.objects, bpy.data.meshes, bpy.data.scenes)],
        "stack": animation
        and (animation.action, len(animation.nla_tracks), animation.action_extrapolation),
        "pose": [bone.matrix_basis.copy() for bone in rig.pose.bones],
        "frame_end": bpy.context.scene.frame_end,
    }


@pytest.mark.parametrize(
    "obstruct, cause",
    [
        (set_rest_position, "Rest Position"),
        (add_solo_track, "solo"),
        (copy_control_rig, "'Copy Transforms' on .*, which follows Controls"),
        (drive_arm, "driver on the rotation_quaternion of forearm.R"),
        (drive_hips, "driver on the location of hips"),
        (pin_foot_to_animated_empty, "'IK' on shin.L, which follows Target"),
        (lock_arm_with_limits, "'Limit Rotation' on upper_arm.L"),
    ],
)
@pytest.mark.parametrize("is_animated", [False, True])
def test_take_that_cannot_play_is_refused_and_undone(write_walk, obstruct, cause, is_animated):
    rig = create_bare_mannequin()
    if is_animated:  # a modifier makes the take push this action down
        rig.pose.bones["head"].keyframe_insert("rotation_quaternion", frame=1)
        for curve in get_fcurves(rig):
            curve.modifiers.new("NOISE").strength = 0.1
    obstruct(rig)
    expected = describe_state(rig)
    set_frame(240)
    with pytest.raises(api.MamboError, match=cause):
        api.apply_motion(rig, write_walk(seconds=1.5))
    assert describe_state(rig) == expected


def test_refusal_of_one_character_undoes_the_others(write_walk):
    rigs = [create_bare_mannequin(), create_bare_mannequin()]
    drive_arm(rigs[1])
    with pytest.raises(api.MamboError, match=rigs[1].name):
        api.apply_motion(rigs, write_walk(seconds=1))
    assert not (bpy.data.actions or rigs[0].animation_data)


def test_deforming_bones_that_ignore_the_controls_are_refused(write_walk):
    rig, _ = create_rigify_rig()
    with edit_bones(rig) as bones:
        bones["DEF-upper_arm.L"].parent = bones["root"]
    for bone in rig.pose.bones:
        if bone.name.startswith(("DEF-upper_arm.L", "DEF-forearm.L", "DEF-hand.L")):
            for constraint in bone.constraints:
                constraint.mute = True
    with pytest.raises(api.MamboError, match=r"DEF-hand\.L does not follow"):
        api.apply_motion(rig, write_walk(seconds=1, spin=180, arms=-40))


def hide_armature(rig):
    rig.hide_viewport = True


def hold_animated_prop(rig):
    add_constraint(rig, "forearm.L", "IK", target=add_animated_empty((0, -1, 2)), chain_count=2)


def aim_chest_at_empty(rig):
    target = add_animated_empty((-9, 0, 1.3))
    add_constraint(rig, "chest", "DAMPED_TRACK", target=target, track_axis="TRACK_Z")


def scale_body(rig):
    rig.pose.bones["hips"].scale = (1.5,) * 3
    rig.pose.bones["forearm.R"].scale = (2,) * 3


def add_leg_ik_without_poles(rig):
    for side in "LR":
        with edit_bones(rig) as bones:
            foot = bones[f"foot.{side}"]
            add_bone(bones, f"goal.{side}", "root", foot.head, foot.tail, False)
        add_ik(rig, f"shin.{side}", f"goal.{side}", 2)


@pytest.mark.parametrize(
    "set_up",
    [hide_armature, hold_animated_prop, aim_chest_at_empty, scale_body, add_leg_ik_without_poles],
)
def test_deliberate_rig_set_up_is_not_refused(write_walk, set_up):
    rig = create_bare_mannequin()
    set_up(rig)
    api.apply_motion(rig, write_walk(seconds=1), reduce_cm=10)
    rig.hide_viewport = False
    start, end = evaluate_bone_heads(rig, ["hips"], [1, 31])[:, 0]
    body_scale = rig.pose.bones["hips"].scale.x
    assert (start[1] - end[1]) / body_scale == pytest.approx(0.7, abs=0.2)
