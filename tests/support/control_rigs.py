"""Builds seeded random control rigs on the mannequin's skeleton, from patterns that studios use."""

import math
from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Vector

from .armatures import add_bone, add_ik, create_bare_mannequin, edit_bones
from .blender import api

LIMBS = [
    [f"{part}.{side}" for part in parts]
    for side in "LR"
    for parts in (("upper_arm", "forearm", "hand"), ("thigh", "shin", "foot"))
]


@dataclass(frozen=True)
class Patterns:
    has_shapes: bool
    has_guide: bool  # an unused copy of the skeleton
    stretches: bool  # deforming bones stretch between tweak bones, and do not copy transforms
    splits_limbs: bool  # two deforming bones for each limb segment
    socket: str  # how an FK limb hangs from the body
    has_poles: bool
    has_indirect_targets: bool  # an IK target is constrained to its control
    has_torso_handle: bool
    has_automatic_shoulders: bool
    starts_in_ik: bool
    has_names: bool

    @classmethod
    def sample(cls, rng):
        socket = str(rng.choice(["parent", "COPY_LOCATION", "ARMATURE"]))
        flags = rng.random(10) < 0.5
        return cls(*flags[:4].tolist(), socket, *flags[4:].tolist())


def add_constraint(rig, bone, kind, subtarget, **settings):
    constraint = rig.pose.bones[bone].constraints.new(kind)
    holder = constraint.targets.new() if kind == "ARMATURE" else constraint
    holder.target, holder.subtarget = rig, subtarget
    for name, value in settings.items():
        setattr(constraint, name, value)
    return constraint


def set_ik(rig, value):
    rig["ik"] = float(value)
    rig.update_tag()


def _drive_influence(rig, constraint):
    driver = constraint.driver_add("influence").driver
    driver.type = "SUM"
    target = driver.variables.new().targets[0]
    target.id, target.data_path = rig, '["ik"]'


def _add_bones(bones, body, patterns):
    """Each bone of `body` becomes a mechanism, beside an `fk_` control and `def_` bones."""

    def copy_bone(prefix, name, parent, start=0.0, end=1.0):
        head, tail = bones[name].head, bones[name].tail
        bone = add_bone(
            bones, prefix + name, parent, head.lerp(tail, start), head.lerp(tail, end), False
        )
        bone.roll = bones[name].roll
        return bone

    tops, segments = [limb[0] for limb in LIMBS], [name for limb in LIMBS for name in limb[:2]]
    for name, parent in body.items():
        bones[name].use_deform = bones[name].use_connect = False
        fk_parent = parent if parent == "root" else f"fk_{parent}"
        if name in tops and patterns.socket != "parent":
            copy_bone("socket_", name, parent, 0, 0.2)
            hinge_parent = None if patterns.socket == "ARMATURE" else "root"
            fk_parent = copy_bone("hinge_", name, hinge_parent, 0, 0.3).name
        if name.startswith("shoulder") and patterns.has_automatic_shoulders:
            fk_parent = copy_bone("auto_", name, fk_parent, 0, 0.5).name
        copy_bone("fk_", name, fk_parent)
        copy_bone("tweak_", name, name, 0, 0.3)
        copy_bone("tip_", name, name, 1, 1.2)
        is_split = patterns.splits_limbs and name in segments
        copy_bone("def_", name, "root", 0, 0.5 if is_split else 1).use_deform = True
        if is_split:
            copy_bone("def2_", name, f"def_{name}", 0.5).use_deform = True
        if patterns.has_guide:
            copy_bone("guide_", name, None if parent == "root" else f"guide_{parent}")
    for top, middle, end in LIMBS:
        copy_bone("ik_", top, body[top])
        copy_bone("ik_", middle, f"ik_{top}")
        copy_bone("main_", end, "root")
        copy_bone("target_", end, "root" if patterns.has_indirect_targets else f"main_{end}")
        position = bones[middle].head + Vector((0, 0.5 if "arm" in top else -0.5, 0))
        add_bone(bones, f"pole_{top}", "root", position, position + Vector((0, 0, 0.1)), False)
    add_bone(
        bones, "handle", "root", bones["hips"].head, bones["hips"].head + Vector((0, 0.3, 0)), False
    )


def _add_constraints(rig, body, patterns):
    bones = rig.data.bones
    for name in body:
        add_constraint(rig, name, "COPY_TRANSFORMS", f"fk_{name}")
        add_constraint(rig, f"def_{name}", "COPY_TRANSFORMS", f"tweak_{name}")
        if patterns.stretches:
            length = bones[name].length
            add_constraint(rig, f"def_{name}", "STRETCH_TO", f"tip_{name}", rest_length=length)
        if f"hinge_{name}" in bones:
            add_constraint(rig, f"hinge_{name}", patterns.socket, f"socket_{name}")
        if f"auto_{name}" in bones:
            add_constraint(
                rig, f"auto_{name}", "DAMPED_TRACK", f"main_hand{name[-2:]}", influence=0.2
            )
    if patterns.has_torso_handle:
        add_constraint(rig, "fk_hips", "COPY_LOCATION", "handle")
    for top, middle, end in LIMBS:
        if patterns.has_indirect_targets:
            add_constraint(rig, f"target_{end}", "COPY_TRANSFORMS", f"main_{end}")
        ik = add_ik(rig, f"ik_{middle}", f"target_{end}", 2)
        if patterns.has_poles:
            ik.pole_target, ik.pole_subtarget = rig, f"pole_{top}"
            offset = bones[top].matrix_local.inverted() @ bones[f"pole_{top}"].head_local
            ik.pole_angle = math.atan2(offset.z, offset.x)
        for name in (top, middle):
            _drive_influence(rig, add_constraint(rig, name, "COPY_TRANSFORMS", f"ik_{name}"))
        _drive_influence(rig, add_constraint(rig, end, "COPY_ROTATION", f"target_{end}"))
        add_constraint(rig, end, "COPY_LOCATION", middle, head_tail=1)


def create_control_rig(seed):
    """Returns the rig, its deforming bone for each role, and the bones that may be keyed."""
    rng = np.random.default_rng(seed)
    patterns, rig = Patterns.sample(rng), create_bare_mannequin()
    roles = {role: name for role, name in api.bone_map(rig).items() if not role[-1].isdigit()}
    set_ik(rig, patterns.starts_in_ik)
    with edit_bones(rig) as bones:
        for bone in list(bones):
            bone.roll = rng.uniform(-3, 3)
            if bone.name not in (*roles.values(), "root"):
                bones.remove(bone)
        body = {bone.name: bone.parent.name for bone in bones if bone.parent}
        _add_bones(bones, body, patterns)
    _add_constraints(rig, body, patterns)
    prefixes = ("root", "handle", "fk_", "main_", "pole_", "ik_upper_arm", "ik_thigh")
    controls = [bone for bone in rig.pose.bones if bone.name.startswith(prefixes)]
    twist_bones = [bone for bone in rig.pose.bones if bone.name.startswith("def2_")]
    if patterns.has_shapes:
        shape = bpy.data.objects.new("Shape", bpy.data.meshes.new("Shape"))
        for bone in rig.pose.bones:
            if bone in controls or bone.name.startswith("tweak_"):
                bone.custom_shape = shape
    deforming = {role: rig.pose.bones[f"def_{name}"] for role, name in roles.items()}
    if not patterns.has_names:
        for bone in list(rig.data.bones):
            bone.name = f"Bone {rng.integers(10**9)}"
    return (
        rig,
        {role: bone.name for role, bone in deforming.items()},
        {b.name for b in controls + twist_bones},
    )
