"""Builds rigs with the hierarchy, bone names and axes of common character formats.

A convention lists chains of bones, one to a line. `name@landmark` adds a bone whose head is at that
landmark, as a child of the previous bone on the line, and a bare name refers to an existing bone.
`a+b` is the midpoint of two landmarks, `*` is the side, and `~` is a space.
"""

import math
from dataclasses import dataclass, field

import bpy
import numpy as np
from mathutils import Matrix, Vector

from .armatures import add_bone, add_ik, create_empty_rig, edit_bones

# Landmarks of the left side, in metres. The character faces -Y, and Z is up.
A_POSE = {
    "floor": (0, 0, 0),
    "hips": (0, 0, 0.98),
    "waist": (0, 0.01, 1.08),
    "back": (0, 0.02, 1.2),
    "chest": (0, 0.02, 1.33),
    "neck": (0, 0.02, 1.5),
    "head": (0, 0, 1.6),
    "crown": (0, 0, 1.78),
    "jaw": (0, -0.08, 1.57),
    "eye": (0.03, -0.08, 1.67),
    "temple": (0.09, 0.05, 1.72),
    "hair_tip": (0.3, 0.25, 0.6),
    "collar": (0.03, 0, 1.45),
    "upper_arm": (0.18, 0.02, 1.43),
    "forearm": (0.39, 0.04, 1.24),
    "hand": (0.57, -0.02, 1.07),
    "knuckle": (0.64, -0.04, 1.0),
    "thigh": (0.1, 0, 0.92),
    "shin": (0.11, -0.01, 0.5),
    "foot": (0.12, 0.02, 0.08),
    "heel": (0.12, 0.08, 0),
    "toe": (0.13, -0.11, 0.02),
    "toe_tip": (0.13, -0.18, 0.02),
    "knee_pole": (0.11, -0.5, 0.5),
    "elbow_pole": (0.39, 0.5, 1.24),
}
T_POSE = A_POSE | {
    "forearm": (0.46, 0.03, 1.43),
    "hand": (0.71, 0.02, 1.43),
    "knuckle": (0.8, 0.02, 1.415),
    "fingertip": (0.89, 0.02, 1.4),
}
# A toy-like body, with legs that are a quarter of its height.
BULKY = {
    "floor": (0, 0, 0),
    "hips": (0, 0, 0.46),
    "waist": (0, 0, 0.62),
    "chest": (0, 0, 0.9),
    "head": (0, 0, 1.2),
    "upper_arm": (0.24, 0, 1.08),
    "forearm": (0.47, 0.01, 1.08),
    "hand": (0.7, 0, 1.08),
    "knuckle": (0.78, 0, 1.08),
    "thigh": (0.16, 0, 0.5),
    "shin": (0.16, -0.01, 0.3),
    "foot": (0.16, 0.02, 0.12),
    "heel": (0.16, 0.1, 0),
    "toe": (0.16, -0.1, 0.03),
    "knee_pole": (0.16, -0.6, 0.3),
    "elbow_pole": (0.47, 0.6, 1.08),
}
QUADRUPED = {
    "hips": (0, 0.3, 0.5),
    "back": (0, 0, 0.5),
    "chest": (0, -0.2, 0.5),
    "neck": (0, -0.3, 0.55),
    "head": (0, -0.4, 0.75),
    "snout": (0, -0.55, 0.72),
    "tail": (0, 0.42, 0.5),
    "tail_tip": (0, 0.85, 0.3),
    "upper_arm": (0.1, -0.3, 0.5),
    "forearm": (0.1, -0.25, 0.27),
    "hand": (0.1, -0.3, 0.05),
    "knuckle": (0.1, -0.4, 0),
    "thigh": (0.1, 0.3, 0.5),
    "shin": (0.1, 0.25, 0.27),
    "foot": (0.1, 0.3, 0.05),
    "toe": (0.1, 0.2, 0),
}
BIRD = QUADRUPED | {
    "back": (0, 0, 0.56),
    "chest": (0, -0.2, 0.62),
    "neck": (0, -0.3, 0.62),
    "upper_arm": (0.1, -0.2, 0.62),
    "forearm": (0.3, -0.2, 0.62),
    "hand": (0.5, -0.2, 0.62),
    "knuckle": (0.7, -0.2, 0.62),
}
LIMB_LANDMARKS = ("upper_arm", "forearm", "hand", "thigh", "shin", "foot")
FINGER_ROLES = ("thumb", "index", "middle", "ring", "little")
FINGER_SPACING = 0.02
PHALANX_LENGTH = 0.03
SHORT_BONE_LENGTH = 0.05
Y_UP_ROTATION = Matrix.Rotation(math.pi / 2, 4, "X")


@dataclass(frozen=True, kw_only=True)
class Convention:
    chains: str
    sides: tuple[str, str]
    landmarks: dict = field(default_factory=lambda: A_POSE)
    # "child" points each bone at its first child. Otherwise this is the direction of every bone,
    # as importers leave a format that stores only joints.
    bone_direction: str | tuple[int, int, int] = "child"
    unit: float = 1.0  # metres
    is_y_up: bool = False
    rotation_mode: str = "QUATERNION"
    finger_pattern: str = ""  # of a finger's name and its joint's number
    finger_names: str = "Thumb Index Middle Ring Pinky"
    ik_chains: tuple[tuple[str, str, int], ...] = ()  # the bone, its target and the chain's length


HUMANOIDS = {
    "mixamo": Convention(
        sides=("Left", "Right"),
        landmarks=T_POSE,
        unit=0.01,
        is_y_up=True,
        finger_pattern="mixamorig:*Hand{}{}",
        chains="""
        mixamorig:Hips@hips mixamorig:Spine@waist mixamorig:Spine1@back mixamorig:Spine2@chest
        mixamorig:Spine2 mixamorig:Neck@neck mixamorig:Head@head mixamorig:HeadTop_End@crown
        mixamorig:Spine2 mixamorig:*Shoulder@collar mixamorig:*Arm@upper_arm
        mixamorig:*Arm mixamorig:*ForeArm@forearm mixamorig:*Hand@hand
        mixamorig:Hips mixamorig:*UpLeg@thigh mixamorig:*Leg@shin mixamorig:*Foot@foot
        mixamorig:*Foot mixamorig:*ToeBase@toe mixamorig:*Toe_End@toe_tip""",
    ),
    # The thighs are children of the spine, and the clavicles of the neck.
    "biped": Convention(
        sides=("L", "R"),
        unit=0.01,
        bone_direction=(0, 1, 0),
        finger_pattern="Bip01~*~Finger{}{}",
        finger_names="0 1 2 3 4",
        chains="""
        Bip01~Pelvis@hips Bip01~Spine@waist Bip01~Spine1@back Bip01~Spine2@chest Bip01~Neck@neck
        Bip01~Neck Bip01~Head@head Bip01~*Eye@eye
        Bip01~Head Bip01~MJaw@jaw
        Bip01~Neck Bip01~*~Clavicle@collar Bip01~*~UpperArm@upper_arm Bip01~*~Forearm@forearm
        Bip01~*~Forearm Bip01~*~Hand@hand
        Bip01~Spine Bip01~*~Thigh@thigh Bip01~*~Calf@shin Bip01~*~Foot@foot Bip01~*~Toe0@toe""",
    ),
    # Twist and corrective bones branch off the limbs, and IK markers form trees of their own.
    "unreal": Convention(
        sides=("l", "r"),
        unit=0.01,
        bone_direction=(0, 1, 0),
        finger_pattern="{}_0{}_*",
        finger_names="thumb index middle ring pinky",
        chains="""
        pelvis@hips spine_01@hips+waist spine_02@waist spine_03@back spine_04@back+chest
        spine_04 spine_05@chest neck_01@neck neck_02@neck+head head@head
        spine_05 clavicle_*@collar upperarm_*@upper_arm lowerarm_*@forearm hand_*@hand
        upperarm_* upperarm_twist_01_*@upper_arm+forearm upperarm_bicep_*@upper_arm+forearm
        lowerarm_* lowerarm_twist_01_*@forearm+hand
        lowerarm_* lowerarm_correctiveRoot_*@forearm lowerarm_in_*@forearm
        pelvis thigh_*@thigh calf_*@shin foot_*@foot ball_*@toe
        thigh_* thigh_twist_01_*@thigh+shin
        calf_* calf_twist_01_*@shin+foot
        ik_foot_root@floor ik_foot_*@foot
        ik_hand_root@floor ik_hand_*@hand""",
    ),
    "unity": Convention(
        sides=("Left", "Right"),
        landmarks=T_POSE,
        unit=0.01,
        is_y_up=True,
        chains="""
        Hips@hips Spine@waist Chest@back UpperChest@chest Neck@neck Head@head *_Eye@eye
        Neck Neck_Twist_A@neck+head
        UpperChest *_Shoulder@collar *_UpperArm@upper_arm *_LowerArm@forearm *_Hand@hand
        Hips *_UpperLeg@thigh *_LowerLeg@shin *_Foot@foot *_Toes@toe *_ToesEnd@toe_tip""",
    ),
    "vrm": Convention(
        sides=("Left", "Right"),
        landmarks=T_POSE,
        bone_direction=(0, 0, 1),
        chains="""
        Hips@hips *~leg@thigh *~knee@shin *~ankle@foot *~toe@toe
        Hips Spine@waist Chest@chest Neck@neck Head@head Head_End@crown
        Chest *~shoulder@collar *~arm@upper_arm *~elbow@forearm *~wrist@hand""",
    ),
    "vroid": Convention(
        sides=("L", "R"),
        bone_direction=(0, 0, 1),
        finger_pattern="J_Bip_*_{}{}",
        finger_names="Thumb Index Middle Ring Little",
        chains="""
        Root@floor J_Bip_C_Hips@hips J_Bip_C_Spine@waist J_Bip_C_Chest@chest J_Bip_C_Neck@neck
        J_Bip_C_Neck J_Bip_C_Head@head J_Sec_*_Hair1@temple J_Sec_*_Hair2@temple+hair_tip
        J_Bip_C_Hips J_Bip_*_UpperLeg@thigh J_Bip_*_LowerLeg@shin J_Bip_*_Foot@foot
        J_Bip_*_Foot J_Bip_*_ToeBase@toe
        J_Bip_C_Hips J_Sec_*_Skirt0@thigh J_Sec_*_Skirt1@thigh+shin J_Sec_*_Skirt2@shin
        J_Bip_C_Chest J_Bip_*_Shoulder@collar J_Bip_*_UpperArm@upper_arm J_Bip_*_LowerArm@forearm
        J_Bip_*_LowerArm J_Bip_*_Hand@hand""",
    ),
    # The upper and lower body are siblings under a low centre bone, and IK drives the legs.
    "mmd": Convention(
        sides=("左", "右"),
        ik_chains=(("*ひざ", "*足ＩＫ", 2), ("*足首", "*つま先ＩＫ", 1)),
        chains="""
        センター@floor+waist 上半身@waist 首@neck 頭@head 頭先@crown
        頭 *髪１@temple *髪２@temple+hair_tip *髪３@hair_tip
        上半身 *肩@collar *腕@upper_arm *腕捩@upper_arm+forearm *ひじ@forearm *手捩@forearm+hand
        *手捩 *手首@hand *手先@knuckle
        センター 下半身@waist 下半身先@hips
        下半身 *足@thigh *ひざ@shin *足首@foot *つま先@toe
        *足ＩＫ@foot *つま先ＩＫ@toe""",
    ),
    "daz": Convention(
        sides=("l", "r"),
        bone_direction=(0, 0, 1),
        chains="""
        hip@hips abdomenLower@waist abdomenUpper@back chestUpper@chest neckLower@neck
        neckLower neckUpper@neck+head head@head
        hip pelvis@hips *ThighBend@thigh *ThighTwist@thigh+shin *Shin@shin *Foot@foot *Toe@toe
        chestUpper *Collar@collar *ShldrBend@upper_arm *ShldrTwist@upper_arm+forearm
        *ShldrTwist *ForearmBend@forearm *ForearmTwist@forearm+hand *Hand@hand *Mid1@knuckle""",
    ),
    "poser": Convention(
        sides=("l", "r"),
        landmarks=T_POSE,
        rotation_mode="ZXY",
        finger_pattern="*{}{}",
        finger_names="Thumb Index Mid Ring Pinky",
        chains="""
        hip@hips abdomen@waist chest@chest neck@neck head@head *Eye@eye
        chest *Collar@collar *Shldr@upper_arm *ForeArm@forearm *Hand@hand
        hip *Buttock@hips+thigh *Thigh@thigh *Shin@shin *Foot@foot""",
    ),
    "makehuman": Convention(
        sides=("L", "R"),
        bone_direction=(0, 0, 1),
        chains="""
        root@hips spine05@hips spine04@waist spine02@back spine01@chest neck01@neck
        neck01 neck02@neck+head head@head
        root pelvis.*@hips upperleg01.*@thigh upperleg02.*@thigh+shin lowerleg01.*@shin
        lowerleg01.* lowerleg02.*@shin+foot foot.*@foot toe1-1.*@toe
        spine01 clavicle.*@collar shoulder01.*@collar+upper_arm upperarm01.*@upper_arm
        upperarm01.* upperarm02.*@upper_arm+forearm lowerarm01.*@forearm lowerarm02.*@forearm+hand
        lowerarm02.* wrist.*@hand finger3-1.*@knuckle""",
    ),
    "character_creator": Convention(
        sides=("L", "R"),
        bone_direction=(0, 0, 1),
        unit=0.01,
        chains="""
        BoneRoot@floor Hip@hips Waist@waist Spine01@back Spine02@chest NeckTwist01@neck
        NeckTwist01 NeckTwist02@neck+head Head@head
        Hip Pelvis@hips *_Thigh@thigh *_Calf@shin *_Foot@foot *_ToeBase@toe
        *_Thigh *_ThighTwist01@thigh *_ThighTwist02@thigh+shin
        *_Calf *_KneeShareBone@shin
        Spine02 *_Clavicle@collar *_Upperarm@upper_arm *_Forearm@forearm *_Hand@hand *_Mid1@knuckle
        *_Forearm *_ForearmTwist01@forearm *_ForearmTwist02@forearm+hand""",
    ),
    # Each bone is named after the joint at its head, so "foot" is the toe.
    "smpl": Convention(
        sides=("Left", "Right"),
        landmarks=T_POSE,
        unit=0.01,
        is_y_up=True,
        chains="""
        Pelvis@hips *_hip@thigh *_knee@shin *_ankle@foot *_foot@toe
        Pelvis Spine1@waist Spine2@back Spine3@chest Neck@neck Head@head
        Spine3 *_collar@collar *_shoulder@upper_arm *_elbow@forearm *_wrist@hand *_palm@knuckle
        *_palm *_palm_End@fingertip""",
    ),
    # The names suggest the wrong roles: "Leg" is the thigh, and "Arm" the forearm.
    "shifted_names": Convention(
        sides=("Left", "Right"),
        bone_direction=(0, 0, 1),
        chains="""
        mixamorig1:Hips@hips Spine@waist Chest@chest Neck@neck Head@head Top@crown
        mixamorig1:Hips *Leg@thigh *Knee@shin *Ankle@foot *Foot@toe
        Chest *Shoulder@upper_arm *Arm@forearm *Wrist@hand *Hand@knuckle""",
    ),
    # An export has kept the control bones, but not their constraints.
    "leftover_controls": Convention(
        sides=("Left", "Right"),
        landmarks=T_POSE,
        chains="""
        HipsCtrl@hips Hips@hips Spine@waist Chest@back UpperChest@chest Neck@neck Head@head
        UpperChest *Shoulder@collar *Arm@upper_arm *ForeArm@forearm *Hand@hand
        Hips *UpLeg@thigh *Leg@shin *Foot@foot *Toes@toe *Toes_end@toe_tip
        *FootCtrl@foot *HeelRoll@heel *ToeRoll@toe *FootIK@foot
        *FootCtrl *KneeCtrl@knee_pole""",
    ),
    # No neck or clavicles, a bone between the forearm and the hand, and leftover controls.
    "bulky": Convention(
        sides=("l", "r"),
        landmarks=BULKY,
        chains="""
        root@floor hips@hips spine@waist chest@chest head@head
        chest upperarm.*@upper_arm lowerarm.*@forearm wrist.*@hand hand.*@knuckle
        hips upperleg.*@thigh lowerleg.*@shin foot.*@foot toes.*@toe
        root toe-roll.*@toe heel-roll.*@heel footIK.*@foot
        root kneeIK.*@knee_pole
        root elbowIK.*@elbow_pole
        root handIK.*@hand""",
    ),
}
_ANIMAL_BODY = """
    Hip@hips Spine01@back Spine02@chest Neck@neck Head@head Snout@snout
    Hip *Leg01@thigh *Leg02@shin *Foot01@foot *Foot02@toe
    Hip Tail01@tail Tail02@tail+tail_tip Tail03@tail_tip
    """
ANIMALS = {
    # The front legs have the names of a human's arms.
    "quadruped": Convention(
        sides=("Left", "Right"),
        landmarks=QUADRUPED,
        chains=_ANIMAL_BODY + "Spine02 *UpperArm@upper_arm *ForeArm@forearm *Hand@hand",
    ),
    "bird": Convention(
        sides=("Left", "Right"),
        landmarks=BIRD,
        chains=_ANIMAL_BODY + "Spine02 *Wing1@upper_arm *Wing2@forearm *Wing3@hand *Wing4@knuckle",
    ),
}


def build_rig(name):
    """Returns the rig of a convention, and the expected bone name for each of its roles."""
    convention = (HUMANOIDS | ANIMALS)[name]
    rig = create_empty_rig(name)
    expected_names = {}
    with edit_bones(rig) as bones:
        for side in ("left", "right"):
            expected_names |= _add_chains(bones, convention, side)
            if convention.finger_pattern:
                hand = bones[expected_names[f"{side}_hand"]]
                expected_names |= _add_fingers(bones, convention, side, hand)
        if convention.bone_direction == "child":
            _point_at_children(bones)
    for side in ("left", "right"):
        for bone, target, chain_count in convention.ik_chains:
            bone_names = [_format_name(pattern, convention, side) for pattern in (bone, target)]
            add_ik(rig, *bone_names, chain_count)
    for bone in rig.pose.bones:
        bone.rotation_mode = convention.rotation_mode
    matrix = Matrix.Scale(convention.unit, 4)
    if convention.is_y_up:
        matrix = Y_UP_ROTATION @ matrix
    rig.data.transform(matrix.inverted())
    rig.matrix_world = matrix
    bpy.context.view_layer.update()
    return rig, expected_names


def _format_name(pattern, convention, side):
    left_name, right_name = convention.sides
    return pattern.replace("*", left_name if side == "left" else right_name).replace("~", " ")


def _get_position(convention, landmark, side):
    position = Vector(np.mean([convention.landmarks[name] for name in landmark.split("+")], axis=0))
    if side == "right":
        position.x = -position.x
    return position


def _add_joint(bones, convention, name, parent, position):
    direction = (0, 0, 1) if convention.bone_direction == "child" else convention.bone_direction
    add_bone(bones, name, parent, position, position + SHORT_BONE_LENGTH * Vector(direction))


def _add_chains(bones, convention, side):
    """Returns the name of the first bone at each landmark that is a role."""
    expected_names = {}
    for chain in convention.chains.splitlines():
        parent = None
        for entry in chain.split():
            pattern, _, landmark = entry.partition("@")
            name = _format_name(pattern, convention, side)
            if name not in bones:
                position = _get_position(convention, landmark, side)
                _add_joint(bones, convention, name, parent, position)
            if landmark in LIMB_LANDMARKS:
                expected_names.setdefault(f"{side}_{landmark}", name)
            elif landmark == "head":
                expected_names["head"] = name
            parent = name
    return expected_names


def _add_fingers(bones, convention, side, hand):
    """Five fingers of three bones, with the thumb at the front. Returns their names by role."""
    middle_knuckle = _get_position(convention, "knuckle", side)
    hand_direction = (middle_knuckle - hand.head).normalized()
    forward = Vector((0, -1, 0))
    expected_names = {}
    finger_names = convention.finger_names.split()
    for index, (role, finger_name) in enumerate(zip(FINGER_ROLES, finger_names, strict=True)):
        if role == "thumb":
            knuckle = hand.head + FINGER_SPACING * (hand_direction + forward)
            direction = (hand_direction + forward).normalized()
        else:
            knuckle = (
                middle_knuckle + FINGER_SPACING * (FINGER_ROLES.index("middle") - index) * forward
            )
            direction = hand_direction
        parent = hand.name
        for number in (1, 2, 3):
            pattern = convention.finger_pattern.format(finger_name, number)
            name = _format_name(pattern, convention, side)
            position = knuckle + (number - 1) * PHALANX_LENGTH * direction
            _add_joint(bones, convention, name, parent, position)
            expected_names[f"{side}_{role}_{number}"] = name
            parent = name
    return expected_names


def _point_at_children(bones):
    """A bone without children continues in the direction from its parent."""
    for bone in bones:
        children = [child for child in bone.children if (child.head - bone.head).length > 1e-4]
        if children:
            bone.tail = children[0].head
        elif bone.parent and (bone.head - bone.parent.head).length > 1e-4:
            bone.tail = bone.head + SHORT_BONE_LENGTH * (bone.head - bone.parent.head).normalized()


def _create_subdivided_cube():
    """The 26 vertices, from -1 to 1, and the vertex indices of the 24 faces."""
    import bmesh  # the bpy wheel provides it only once bpy is imported

    cube = bmesh.new()
    bmesh.ops.create_cube(cube, size=2)
    bmesh.ops.subdivide_edges(cube, edges=cube.edges, cuts=1, use_grid_fill=True)
    cube.verts.index_update()
    points = np.array([vertex.co for vertex in cube.verts])
    quads = np.array([[vertex.index for vertex in face.verts] for face in cube.faces])
    cube.free()
    return points, quads


def add_box_skin(rig, boxes):
    """Adds a skinned mesh. `boxes` maps a bone name to the centre and half size of its box.

    Both are in world space, for the rest pose.
    """
    bpy.context.view_layer.update()
    cube_points, quads = _create_subdivided_cube()
    points = np.vstack([center + cube_points * half_size for center, half_size in boxes.values()])
    faces = np.vstack([quads + index * len(cube_points) for index in range(len(boxes))])
    mesh = bpy.data.meshes.new("Skin")
    mesh.from_pydata(points.tolist(), [], faces.tolist())
    mesh.transform(rig.matrix_world.inverted())
    skin = bpy.data.objects.new("Skin", mesh)
    bpy.context.scene.collection.objects.link(skin)
    skin.parent = rig
    skin.modifiers.new("Armature", "ARMATURE").object = rig
    for index, name in enumerate(boxes):
        vertex_indices = range(index * len(cube_points), (index + 1) * len(cube_points))
        skin.vertex_groups.new(name=name).add(list(vertex_indices), 1.0, "REPLACE")
    return skin
