"""Retargeting is independent of rest pose, bone rolls, names, proportions and object transform."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix, Vector

from support import played
from support.armatures import add_bone, create_bare_mannequin, edit_bones
from support.blender import (
    api,
    evaluate_bone_heads,
    evaluate_bone_matrices,
    evaluate_vertices,
    get_action_frames,
    get_fcurves,
    select_objects,
)

# Of the mannequin at rest, in metres.
ANKLE_HEIGHT = 0.08
HIP_HEIGHT = 0.92


def disconnect_bones(bones):
    for bone in bones:
        bone.use_connect = False


def rotate_subtree(bones, name, axis, degrees):
    """Rotates an edit bone and its descendants about its head."""
    bone = bones[name]
    rotation = Matrix.Rotation(math.radians(degrees), 4, axis)
    matrix = Matrix.Translation(bone.head) @ rotation @ Matrix.Translation(-bone.head)
    for descendant in [bone, *bone.children_recursive]:
        descendant.transform(matrix)


def set_a_pose(bones, shoulder_degrees, elbow_degrees):
    disconnect_bones(bones)
    for side, sign in (("L", 1), ("R", -1)):
        rotate_subtree(bones, f"forearm.{side}", "Z", -sign * elbow_degrees)
        rotate_subtree(bones, f"upper_arm.{side}", "Y", sign * shoulder_degrees)


def scale_legs(bones, factor):
    """Scales the heights between the ankles and the hips, and moves the rest of the body along."""
    for bone in bones:
        if bone.name == "root":
            continue
        for point in (bone.head, bone.tail):
            leg_height = np.clip(point.z, ANKLE_HEIGHT, HIP_HEIGHT) - ANKLE_HEIGHT
            point.z += (factor - 1) * leg_height


def randomize_pose(rig, rng):
    for bone in rig.pose.bones:
        bone.rotation_quaternion = Euler(rng.uniform(-0.6, 0.6, 3)).to_quaternion()


@pytest.mark.smoke
def test_posed_rig_with_a_bent_rest_pose_follows_the_motion(write_walk):
    rig = create_bare_mannequin()
    with edit_bones(rig) as bones:
        set_a_pose(bones, 45, 40)
    randomize_pose(rig, np.random.default_rng(0))
    path = write_walk()
    bpy.ops.mambo.apply_motion(filepath=str(path))
    played.assert_follows(rig, path)


@pytest.mark.parametrize("is_across_limb", [False, True])
def test_bone_rolls_do_not_change_the_mesh(write_walk, is_across_limb):
    reference_rig, rolled_rig = api.add_mannequin(), api.add_mannequin()
    with edit_bones(rolled_rig) as bones:
        disconnect_bones(bones)
        for bone in bones:
            bone.roll += math.radians(45)
            if is_across_limb:
                bone.tail = bone.head + 0.1 * bone.x_axis
    api.apply_motion([reference_rig, rolled_rig], write_walk(wrist=60))
    for frame in (1, 20, 50):
        errors = evaluate_vertices(reference_rig.children[0], frame) - evaluate_vertices(
            rolled_rig.children[0], frame
        )
        assert np.abs(errors).max() < 1e-3


@pytest.mark.smoke
@pytest.mark.parametrize(
    "case", ["centimetres", "y_up", "under_empty", "built_facing_x", "root_posed"]
)
def test_walk_starts_at_the_character_and_covers_its_distance(write_walk, case):
    rig = create_bare_mannequin()
    start = Vector((0, 0, 0))
    quarter_turn = Matrix.Rotation(math.pi / 2, 4, "Z")
    if case in ("centimetres", "y_up"):
        direction = Vector((0, -1, 0))
        rig.matrix_world = Matrix.Scale(0.01, 4)
        if case == "y_up":
            rig.matrix_world = rig.matrix_world @ Matrix.Rotation(math.pi / 2, 4, "X")
        rig.data.transform(rig.matrix_world.inverted())
    else:
        direction = Vector((1, 0, 0))
    if case == "under_empty":
        start = Vector((3, 2, 1))
        rig.parent = bpy.data.objects.new("Empty", None)
        bpy.context.scene.collection.objects.link(rig.parent)
        rig.parent.matrix_world = Matrix.Translation(start) @ quarter_turn
    elif case == "built_facing_x":
        rig.data.transform(quarter_turn)
    elif case == "root_posed":
        start = Vector((-2, 5, 0))
        rig.pose.bones["root"].matrix_basis = Matrix.Translation(start) @ quarter_turn
    select_objects(rig)
    original_matrix = rig.matrix_world.copy()
    api.apply_motion(rig, write_walk(seconds=2, speed=50))
    first, last = evaluate_bone_heads(rig, ["thigh.L", "thigh.R"], [1, 61]).mean(1)
    assert first[:2] == pytest.approx(start[:2], abs=0.01)
    assert first[2] - start.z == pytest.approx(0.86, abs=0.02)
    assert last - first == pytest.approx(direction[:], abs=0.02)
    assert rig.matrix_world == original_matrix


@pytest.mark.parametrize("case", ["root", "no_root", "connected", "siblings", "loose_feet"])
def test_jump_lifts_the_body_and_no_unrelated_bone(write_walk, case):
    rig = create_bare_mannequin()
    with edit_bones(rig) as bones:
        add_bone(bones, "prop", None, (1, 0, 0), (1, 0, 1))
        if case == "no_root":
            bones.remove(bones["root"])
        elif case == "connected":
            bones["root"].tail = bones["hips"].head
            bones["hips"].use_connect = True
        elif case == "siblings":
            bones["spine"].use_connect = False
            bones["spine"].parent = bones["root"]
        elif case == "loose_feet":
            for foot in (bones["foot.L"], bones["foot.R"]):
                foot.use_connect = False
                foot.parent = bones["root"]
    path = write_walk(seconds=4, jump=40)
    api.apply_motion(rig, path)
    standing, airborne = evaluate_bone_heads(rig, ["head", "foot.L", "prop"], [31, 61])[..., 2]
    assert airborne - standing == pytest.approx([0.4, 0.4, 0], abs=0.03)
    played.assert_follows(rig, path)


@pytest.mark.parametrize("case", ["short_legs", "few_bones", "long_spine"])
def test_planted_feet_do_not_slide_on_other_proportions(write_walk, case):
    rig = create_bare_mannequin()
    with edit_bones(rig) as bones:
        disconnect_bones(bones)
        if case == "short_legs":
            scale_legs(bones, 0.6)
        elif case == "few_bones":
            for name in ("toe.L", "toe.R", "neck", "shoulder.L", "shoulder.R"):
                bones.remove(bones[name])
        else:
            for index in range(3):
                parent = bones["chest"].parent.name
                bones["chest"].parent = add_bone(
                    bones, f"back{index}", parent, (0, 0, 1.1 + 0.035 * index), (0, 0, 1.21)
                )
    path = write_walk(slide=0.25)
    api.apply_motion(rig, path)
    assert played.metrics.compute_foot_skate(played.load_bvh_track(path)) > 15
    played.assert_follows(rig, path)
    ankle_heights = evaluate_bone_heads(rig, ["foot.L", "foot.R"], get_action_frames(rig))[..., 2]
    assert ankle_heights.min() == pytest.approx(ANKLE_HEIGHT, abs=0.003)
    if case == "long_spine":  # the bend is distributed over the spine
        spine = evaluate_bone_matrices(rig, ["hips", "spine", "back0", "back1", "back2"], [1])[0]
        assert (np.diff(np.abs(spine[:, 1, 1])) > 0.005).all()


def test_contacts_can_be_turned_off(write_walk):
    rig = create_bare_mannequin()
    api.apply_motion(rig, write_walk(slide=0.25), contacts=False)
    assert played.metrics.compute_foot_skate(played.evaluate_joint_track(rig)) > 15


def test_wrist_twist_is_distributed_to_twist_bones(write_walk):
    rig = create_bare_mannequin()
    with edit_bones(rig) as bones:
        forearm = bones["forearm.L"]
        add_bone(bones, "Bone.7", "forearm.L", forearm.center, forearm.tail).roll = forearm.roll
    api.apply_motion(rig, write_walk(wrist=100))
    forearm_axis, twist_axis, hand_axis = evaluate_bone_matrices(
        rig, ["forearm.L", "Bone.7", "hand.L"], [1]
    )[0, :, :3, 2]
    assert np.degrees(
        np.arccos([forearm_axis @ twist_axis, twist_axis @ hand_axis])
    ) == pytest.approx([50, 50], abs=3)


@pytest.mark.smoke
def test_hands_stay_out_of_a_bulky_body(write_walk):
    rig = api.add_mannequin()
    body = rig.children[0]
    trunk = {body.vertex_groups[name].index for name in ("hips", "spine", "chest")}
    for vertex in body.data.vertices:
        if vertex.groups[0].group in trunk:
            vertex.co = vertex.co * Vector((2, 2.4, 1))
    trunk_radii = (0.29, 0.15, 0.24)  # in the space of the hips
    inside_fractions = []
    for contacts in (False, True):
        api.apply_motion(rig, write_walk(arms=88), contacts=contacts)
        hips, hand = evaluate_bone_matrices(
            rig, ["hips", "hand.L"], get_action_frames(rig)
        ).swapaxes(0, 1)
        local = (np.linalg.inv(hips) @ hand)[:, :3, 3]
        inside_fractions.append(np.mean(np.linalg.norm(local / trunk_radii, axis=1) < 1))
    assert inside_fractions[0] > 0.3
    assert inside_fractions[1] == 0


@pytest.mark.smoke
def test_double_spin_has_no_flips_at_subframes_or_in_a_cross_fade(write_walk):
    rig = create_bare_mannequin()
    for frame in (1, 71):
        bpy.context.scene.frame_current = frame
        api.apply_motion(rig, write_walk(speed=0, spin=720), nla=True)
    rig.animation_data.nla_tracks[1].strips[0].blend_in = 20
    lateral_axes = evaluate_bone_matrices(rig, ["hips"], np.arange(1, 161, 0.5))[:, 0, :3, 0]
    assert np.degrees(np.arccos((lateral_axes[1:] * lateral_axes[:-1]).sum(1).min())) < 12


@pytest.mark.smoke
@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "YZX", "AXIS_ANGLE"])
def test_rotation_modes_are_kept(write_walk, mode):
    reference_rig, rig = create_bare_mannequin(), create_bare_mannequin()
    for bone in rig.pose.bones:
        bone.rotation_mode = mode
    api.apply_motion([reference_rig, rig], write_walk(spin=720, speed=0))
    expected, actual = (
        evaluate_bone_heads(obj, ["hand.L", "toe.R"], np.arange(1, 91, 0.5))
        for obj in (reference_rig, rig)
    )
    errors = np.abs(actual - expected)
    assert errors[::2].max() < 1e-4  # at whole frames
    assert errors.max() < 0.02
    assert {bone.rotation_mode for bone in rig.pose.bones} == {mode}
    assert all(curve.group.name in curve.data_path for curve in get_fcurves(rig))


def add_random_branches(bones, rng):
    for parent in rng.choice(["hips", "head", "chest", "hand.R", "thigh.L"], 3):
        offset = Vector(rng.normal(size=3)).normalized() * 0.06 + Vector((0, 0.04, 0))
        for index in range(rng.integers(1, 4)):
            head = bones[parent].center + offset
            parent = add_bone(bones, f"extra{index}", parent, head, head + offset).name


def randomize_object_space(rig, rng):
    """Changes the object's axes and unit without moving its bones, then turns it about Z."""
    axes = Euler(rng.integers(4, size=3) * math.pi / 2).to_matrix().to_4x4()
    rig.matrix_world = axes @ Matrix.Scale(10 ** rng.uniform(-2, 1), 4)
    rig.data.transform(rig.matrix_world.inverted())
    rig.matrix_world = Matrix.Rotation(rng.uniform(0, 6), 4, "Z") @ rig.matrix_world


@pytest.mark.parametrize("seed", range(25))
def test_randomized_rig_is_mapped_and_follows_the_motion(write_walk, seed):
    rng = np.random.default_rng(seed)
    rig = create_bare_mannequin()
    original_names = api.bone_map(rig)
    with edit_bones(rig) as bones:
        disconnect_bones(bones)
        scale_legs(bones, rng.uniform(0.55, 1.25))
        set_a_pose(bones, rng.uniform(0, 70), rng.uniform(0, 45))
        add_random_branches(bones, rng)
        for bone in bones:
            bone.roll = rng.uniform(-3, 3)
    expected_bones = {
        role: rig.data.bones[original_names[role]] for role in played.metrics.MEASURED_ROLES
    }
    for bone in list(rig.data.bones):
        bone.name = rng.choice(["Node_{}", 'a"b{}', "骨{}"]).format(rng.integers(10**6))
    randomize_object_space(rig, rng)
    randomize_pose(rig, rng)
    expected_names = {role: bone.name for role, bone in expected_bones.items()}
    assert expected_names.items() <= api.bone_map(rig).items()
    path = write_walk(seconds=2)
    api.apply_motion(rig, path)
    played.assert_follows(rig, path, expected_names)


def test_floor_work_stays_above_the_floor(write_song):
    rig = api.add_mannequin()
    api.generate_dance(rig, write_song(40), style="break", energy=1.4)
    frames = get_action_frames(rig)[::3]
    assert evaluate_bone_heads(rig, ["hand.L", "hand.R"], frames)[..., 2].min() < 0.2
    assert min(evaluate_vertices(rig.children[0], frame)[:, 2].min() for frame in frames) > -0.04


@pytest.mark.smoke
def test_fingers_are_retargeted_from_a_bvh_file_that_blender_exported(tmp_path):
    source = create_bare_mannequin()
    rng = np.random.default_rng(0)
    fingers = [bone.name for bone in source.pose.bones["hand.L"].children_recursive]
    for name in ["forearm.L", *fingers]:
        source.pose.bones[name].rotation_quaternion = (1, -rng.uniform(0, 0.6), 0, 0)
    bpy.ops.export_anim.bvh(filepath=str(tmp_path / "hand.bvh"), frame_start=1, frame_end=3)
    rig = create_bare_mannequin()
    with edit_bones(rig) as bones:
        set_a_pose(bones, 50, 10)
    api.apply_motion(rig, tmp_path / "hand.bvh")
    expected, actual = (
        evaluate_bone_matrices(obj, fingers, [2])[0, :, :3, 1] for obj in (source, rig)
    )
    assert np.degrees(np.arccos((expected * actual).sum(1).clip(-1, 1))).max() < 4
