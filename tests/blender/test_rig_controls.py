"""Rigs whose deform bones follow controls: Rigify, other IK rigs, and copied transforms.

On Blender 4.2 this module must run after the glTF tests, as its name ensures. Rigify's Generate
leaves `bpy.context` with an owner ID that dangles after the next file load, and the glTF add-on
then crashes when it sets `bpy.context.window.scene`.
"""

import math

import bpy
import numpy as np
import pytest

from support import armatures, played
from support.armatures import add_bone, add_ik, create_bare_mannequin, create_rigify_rig, edit_bones
from support.blender import (
    api,
    evaluate_bone_heads,
    evaluate_bone_matrices,
    get_action_frames,
    get_fcurves,
)

SWITCH_BONES = [f"{limb}_parent.{side}" for limb in ("upper_arm", "thigh") for side in "LR"]


def get_keyed_bone_names(rig):
    return {curve.group.name for curve in get_fcurves(rig)}


def set_switches(rig, **values):
    for name in SWITCH_BONES:
        for key, value in values.items():
            rig.pose.bones[name][key] = value
    rig.update_tag()


@pytest.mark.smoke
def test_rigify_is_keyed_on_its_controls_without_frame_changes(write_walk):
    rig, names = create_rigify_rig()
    frame_changes = []
    rig.pose.bones["foot_heel_ik.L"].rotation_euler.x = 0.7
    bpy.app.handlers.frame_change_pre.append(lambda *_: frame_changes.append(1))
    path = write_walk(slide=0.2)
    api.apply_motion(rig, path)
    assert not frame_changes
    assert get_keyed_bone_names(rig) >= {
        "root",
        "torso",
        "chest",
        "head",
        "hand_ik.L",
        "foot_ik.R",
        "shin_fk.L",
    }
    assert not any(
        name.startswith(("DEF-", "ORG-", "MCH-", "VIS")) for name in get_keyed_bone_names(rig)
    )
    played.assert_follows(rig, path, names)


@pytest.mark.smoke
@pytest.mark.parametrize("switch", [{"IK_FK": 1.0}, {"pole_vector": True}])
def test_switching_rigify_limb_modes_preserves_the_pose(write_walk, switch):
    rig, names = create_rigify_rig()
    api.apply_motion(rig, write_walk(spin=200, wrist=50))
    frames = range(1, 90, 4)
    before = evaluate_bone_matrices(rig, list(names.values()), frames)
    set_switches(rig, **switch)
    differences = np.abs(evaluate_bone_matrices(rig, list(names.values()), frames) - before)
    assert differences[..., 3].max() < 0.01
    assert differences[..., :3].max() < 0.06


def test_rigify_travels_on_its_root(write_walk):
    rig, names = create_rigify_rig()
    path = write_walk()
    api.apply_motion(rig, path, travel="root")
    played.assert_follows(rig, path, names)
    root, torso = evaluate_bone_heads(rig, ["root", "torso"], [91])[0]
    assert root[1] < -2
    assert root[:2] == pytest.approx(torso[:2], abs=0.1)


def test_upper_body_take_is_layered_over_a_rigify_walk(write_walk):
    rig, _names = create_rigify_rig()
    leg_bones, arm_bones = ["DEF-thigh.L", "DEF-foot.R"], ["DEF-upper_arm.L", "DEF-hand.L"]
    api.apply_motion(rig, write_walk(speed=0, arms=10))
    expected_offsets = np.diff(evaluate_bone_heads(rig, arm_bones, get_action_frames(rig)), axis=1)
    api.apply_motion(rig, write_walk())
    leg_positions = evaluate_bone_heads(rig, leg_bones, get_action_frames(rig))
    api.apply_motion(rig, write_walk(speed=0, arms=10), upper_body=True)
    assert evaluate_bone_heads(rig, leg_bones, get_action_frames(rig)) == pytest.approx(
        leg_positions, abs=1e-4
    )
    assert np.diff(
        evaluate_bone_heads(rig, arm_bones, get_action_frames(rig)), axis=1
    ) == pytest.approx(expected_offsets, abs=0.06)


@pytest.mark.smoke
@pytest.mark.parametrize("targets", ["bones", "poles", "empties"])
def test_other_ik_rigs_are_keyed_on_their_targets(write_walk, targets):
    rig = create_bare_mannequin()
    with edit_bones(rig) as bones:
        for side in "LR":
            foot, knee = bones[f"foot.{side}"], bones[f"shin.{side}"].head
            target = add_bone(bones, f"target.{side}", "root", foot.head, foot.tail, deform=False)
            target.roll = foot.roll
            add_bone(
                bones,
                f"pole.{side}",
                "root",
                (knee.x, -0.5, 0.5),
                (knee.x, -0.6, 0.5),
                deform=False,
            )
    for side in "LR":
        ik = add_ik(rig, f"shin.{side}", f"target.{side}", 2)
        constraint = rig.pose.bones[f"foot.{side}"].constraints.new("COPY_ROTATION")
        constraint.target, constraint.subtarget = rig, f"target.{side}"
        if targets == "poles":
            ik.pole_target, ik.pole_subtarget, ik.pole_angle = rig, f"pole.{side}", math.pi / 2
        elif targets == "empties":
            ik.target = constraint.target = bpy.data.objects.new(side, None)
            bpy.context.scene.collection.objects.link(ik.target)
    rig.location.x = 2
    path = write_walk(slide=0.2, spin=30)
    api.apply_motion(rig, path)
    played.assert_follows(rig, path)
    assert ("target.L" in get_keyed_bone_names(rig)) == (targets != "empties")


def test_deform_bones_that_copy_controls_are_not_keyed(write_walk):
    rig = create_bare_mannequin()
    deform_names = [bone.name for bone in rig.data.bones if bone.use_deform]
    with edit_bones(rig) as bones:
        for name in deform_names:
            bone = bones[name]
            parent = "root" if bone.parent.name == "root" else f"c_{bone.parent.name}"
            control = add_bone(bones, f"c_{name}", parent, bone.head, bone.tail, deform=False)
            control.roll = bone.roll
    for name in deform_names:
        constraint = rig.pose.bones[name].constraints.new("COPY_TRANSFORMS")
        constraint.target, constraint.subtarget = rig, f"c_{name}"
    path = write_walk()
    api.apply_motion(rig, path)
    played.assert_follows(rig, path)
    assert not get_keyed_bone_names(rig) & set(deform_names)


def test_rigify_rig_without_constraints_is_keyed_on_its_deform_bones(write_walk):
    rig, names = armatures.create_rigify_rig()
    rig.animation_data_clear()
    for bone in rig.pose.bones:
        for constraint in list(bone.constraints):
            bone.constraints.remove(constraint)
    path = write_walk()
    api.apply_motion(rig, path)
    played.assert_follows(rig, path, names)
