"""Gathers what the scene steps of post-processing need for one take on one armature."""

import numpy as np

from ..backend.arrays import Array
from ..backend.constraints.motion_constraints import MotionConstraints
from ..backend.constraints.pin_parts import LOOK
from ..backend.constraints.pins import Pin
from ..backend.postprocess.scene_stage import SceneTargets
from ..backend.postprocess.take import Take
from ..backend.postprocess.terrain import GivenPoses
from ..backend.rigging.anatomy import Anatomy
from ..backend.rigging.eyes import Eye, find_eyes
from ..backend.rigging.options import KeyingOptions
from ..backend.rigging.placement import Placement
from . import continuation, provenance
from .geometry import get_scene_object
from .pin_targets import read_look_pin
from .playback import CharacterSpace
from .rigs import RigReader


def read_scene_targets(
    reader: RigReader,
    anatomy: Anatomy,
    take: Take,
    origin_frame: float,
    constraints: MotionConstraints,
    keying: KeyingOptions,
    look_at: str,
    partners: tuple[Pin, ...],
) -> SceneTargets:
    frames, pins = take.start_frame + np.arange(len(take.poses.pelvis)), take.pins
    if look_at:
        space = CharacterSpace(reader.armature, anatomy, reader.frame)
        pins = (read_look_pin(get_scene_object(look_at), frames, origin_frame, space), *pins)
    return SceneTargets(
        frames=frames,
        pins=pins,
        partners=partners,
        ground=constraints.ground,
        given=_list_given_poses(constraints, frames),
        start_height=constraints.start_height,
        moves_legs=not keying.upper_body and constraints.parts in ("all", "lower_body"),
    )


def _list_given_poses(constraints: MotionConstraints, frames: Array) -> GivenPoses | None:
    is_given = np.isin(constraints.pose_frames, np.intersect1d(constraints.keyframes, frames))
    if not (constraints.poses and is_given.any()):
        return None
    return GivenPoses(
        constraints.pose_frames[is_given] - frames[0], constraints.poses.select_frames(is_given)
    )


def select_eyes(reader: RigReader, anatomy: Anatomy, placement: Placement) -> tuple[Eye, ...]:
    """Those that the user has not keyed, if the take aims them or an earlier one did."""
    has_dialogue = placement.face and placement.face.has_dialogue
    looks = placement.scene and any(
        pin.role == LOOK or pin.prop_action for pin in placement.scene.pins
    )
    return tuple(
        eye
        for eye in find_eyes(anatomy)
        if (
            looks
            or has_dialogue
            or (anatomy.rig.bones[eye.control].keyed and not placement.spliced)
        )
        and not provenance.list_user_curves(
            reader.armature, continuation.list_motion_paths(reader.owners[eye.control])
        )
    )
