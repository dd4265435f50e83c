"""Control rigs of any construction, and skeletons that lack bones or have more of them."""

import bpy
import numpy as np
import pytest
from mathutils import Vector

from support import played
from support.armatures import add_bone, add_ik, create_bare_mannequin, edit_bones
from support.blender import api, evaluate_bone_heads, evaluate_bone_matrices, get_fcurves
from support.control_rigs import add_constraint, create_control_rig, set_ik

FRAMES = range(1, 60, 3)


def remove_subtrees(bones, *names):
    for name in names:
        for side in "LR":
            for bone in [*bones[f"{name}.{side}"].children_recursive, bones[f"{name}.{side}"]]:
                bones.remove(bone)


def assert_matches_mannequin(rig, path, names, **keying):
    """The tails of the bones called `names` are where the unmodified mannequin's are."""
    reference = create_bare_mannequin()
    api.apply_motion([reference, rig], path, **keying)
    tails = [
        evaluate_bone_matrices(obj, names, FRAMES)[..., :3, [1, 3]]
        @ np.array([[[obj.data.bones[name].length], [1]] for name in names])
        for obj in (reference, rig)
    ]
    assert np.linalg.norm(tails[0] - tails[1], axis=-2).max() < 0.04


@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.smoke), *range(1, 16)])
def test_random_control_rig_is_keyed_on_its_controls_in_both_modes(write_walk, seed):
    rig, names, controls = create_control_rig(seed)
    assert names.items() <= api.bone_map(rig).items()
    path, blocks = write_walk(seconds=2, spin=60), (bpy.data.objects, bpy.data.scenes)
    block_counts = list(map(len, blocks))
    api.apply_motion(rig, path)
    assert {curve.group.name for curve in get_fcurves(rig)} <= controls
    assert list(map(len, blocks)) == block_counts
    assert len(bpy.data.actions) == 1
    played.assert_follows(rig, path, names)
    before = evaluate_bone_heads(rig, list(names.values()), FRAMES)
    set_ik(rig, not rig["ik"])
    assert np.abs(evaluate_bone_heads(rig, list(names.values()), FRAMES) - before).max() < 0.02


def test_changed_constraint_is_noticed_by_the_next_take(write_walk):
    rig, names, _ = create_control_rig(3)
    path = write_walk(seconds=2, spin=120)
    api.apply_motion(rig, path)
    for bone in rig.pose.bones:
        for constraint in bone.constraints:
            if constraint.type == "IK":
                constraint.pole_angle += 1.5
    api.apply_motion(rig, path)
    set_ik(rig, True)
    played.assert_follows(rig, path, names)


def test_correction_may_name_a_control():
    rig, names, _ = create_control_rig(4)
    deforming = rig.pose.bones[names["neck"]]
    api.correct_bone(rig, "head", deforming.constraints[0].subtarget)
    assert api.bone_map(rig)["head"] == deforming.name


@pytest.mark.parametrize(("end", "middle"), [("hand", "forearm"), ("foot", "shin")])
def test_extremity_parented_to_its_ik_control_ends_its_limb(write_walk, end, middle):
    rig = create_bare_mannequin()
    with edit_bones(rig) as bones:
        for side in "LR":
            bone = bones[f"{end}.{side}"]
            tail = bone.head + Vector((0, 0.15, 0))
            bone.use_connect = False
            bone.parent = add_bone(bones, f"target.{side}", "root", bone.head, tail, deform=False)
    for side in "LR":
        add_ik(rig, f"{middle}.{side}", f"target.{side}", 2)
    assert_matches_mannequin(rig, write_walk(seconds=2), [f"{middle}.L", f"{end}.L"])


@pytest.mark.parametrize(("missing", "last"), [("hand", "forearm"), ("foot", "shin")])
def test_limb_without_an_extremity_ends_at_its_last_tail(write_walk, missing, last):
    rig = create_bare_mannequin()
    with edit_bones(rig) as bones:
        remove_subtrees(bones, missing)
    assert f"left_{missing}" not in api.bone_map(rig)
    assert_matches_mannequin(rig, write_walk(seconds=2), ["upper_arm.L", "thigh.R", f"{last}.L"])


def test_thumb_is_not_the_hand():
    rig = create_bare_mannequin()
    expected = {role: name for role, name in api.bone_map(rig).items() if "hand" not in role}
    with edit_bones(rig) as bones:
        for side in "LR":
            bones.remove(bones[f"hand.{side}"])
    assert api.bone_map(rig) == expected


def test_one_bone_limbs_swing_and_stay_on_the_floor(write_walk):
    rig = create_bare_mannequin()
    with edit_bones(rig) as bones:
        for side in "LR":
            for top, end in ("upper_arm", "hand"), ("thigh", "foot"):
                bones[f"{top}.{side}"].children[0].use_connect = False
                bones[f"{top}.{side}"].tail = bones[f"{end}.{side}"].head
        remove_subtrees(bones, "forearm", "shin")
    api.apply_motion(rig, write_walk(seconds=2))
    legs = evaluate_bone_matrices(rig, ["thigh.L", "thigh.R"], FRAMES)
    ankles = legs[..., :3, 3] + rig.data.bones["thigh.L"].length * legs[..., :3, 1]
    assert np.ptp(legs[:, 0, 1, 1]) > 0.4
    assert ankles[..., 2].min(1) == pytest.approx(rig.data.bones["thigh.L"].tail_local.z, abs=0.02)


def test_top_bone_of_a_digitigrade_leg_is_the_thigh():
    rig = create_bare_mannequin()
    points = [(0, 0.92), (-0.2, 0.62), (0.08, 0.42), (-0.03, 0.12), (-0.12, 0.03), (-0.2, 0.02)]
    with edit_bones(rig) as bones:
        remove_subtrees(bones, "thigh")
        for side, x in ("L", 0.1), ("R", -0.1):
            parent = "hips"
            for index in range(5):
                head, tail = (x, *points[index]), (x, *points[index + 1])
                parent = add_bone(bones, f"part{index}.{side}", parent, head, tail).name
    assert api.bone_map(rig)["left_thigh"] == "part0.L"


def test_thigh_turns_to_suit_a_knee_hinged_by_limit_rotation(tmp_path):
    source, rig = create_bare_mannequin(), create_bare_mannequin()
    source.pose.bones["shin.L"].rotation_quaternion = (1, -0.4, 0, 0.25)
    for frame in (1, 60):
        source.pose.bones["shin.L"].keyframe_insert("rotation_quaternion", frame=frame)
    limit = rig.pose.bones["shin.L"].constraints.new("LIMIT_ROTATION")
    limit.owner_space, limit.use_limit_y, limit.use_limit_z = "LOCAL", True, True
    bpy.context.view_layer.objects.active = source
    bpy.ops.export_anim.bvh(filepath=str(tmp_path / "knee.bvh"), frame_start=1, frame_end=60)
    assert_matches_mannequin(rig, tmp_path / "knee.bvh", ["thigh.L", "shin.L"], contacts=False)


def test_sibling_toes_move_together(text_encoder):
    rig = create_bare_mannequin()
    with edit_bones(rig) as bones:
        for side in "LR":
            toe = bones[f"toe.{side}"]
            for index, shift in enumerate(Vector((x, 0, 0)) for x in (-0.03, -0.015, 0.015, 0.03)):
                name, parent = f"toe{index}.{side}", f"foot.{side}"
                add_bone(bones, name, parent, toe.head + shift, toe.tail + shift).roll = toe.roll
    api.generate_text(rig, "walks forward", seconds=2)
    foot, toe, sibling = evaluate_bone_matrices(
        rig, ["foot.L", "toe.L", "toe0.L"], FRAMES
    ).swapaxes(0, 1)
    assert np.ptp((foot[:, :3, 1] * toe[:, :3, 1]).sum(1)) > 0.02
    assert sibling[:, :3, :3] == pytest.approx(toe[:, :3, :3], abs=1e-4)


def test_limb_attached_by_copy_location_is_part_of_the_body(write_walk):
    rig = create_bare_mannequin()
    tops = [f"{part}.{side}" for part in ("upper_arm", "thigh") for side in "LR"]
    with edit_bones(rig) as bones:
        for name in tops:
            bone, tail = bones[name], bones[name].head + Vector((0, 0.1, 0))
            add_bone(bones, f"socket {name}", bone.parent.name, bone.head, tail, deform=False)
            bone.use_connect = False
            bone.parent = add_bone(bones, f"free {name}", "root", bone.head, tail, deform=False)
    for name in tops:
        add_constraint(rig, f"free {name}", "COPY_LOCATION", f"socket {name}")
    assert_matches_mannequin(rig, write_walk(seconds=2, spin=90), ["forearm.L", "shin.R"])
