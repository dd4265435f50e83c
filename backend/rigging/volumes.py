"""Fits collision volumes and hulls to a skinned mesh."""

from itertools import product

import numpy as np

from ..arrays import Array
from ..motion import quaternions as quat
from ..motion.humanoid import SIDES
from ..postprocess.collisions import CollisionVolume
from ..postprocess.mesh_floor import Hulls
from .anatomy import Anatomy

MIN_VERTEX_COUNT = 12
BOUND_PERCENTILES = (2, 98)
RADIUS_PADDING_METRES = 1e-3  # keeps the radii of a flat set of vertices above zero
TORSO_HEIGHT_SCALE = 1.4  # makes adjacent torso volumes overlap, leaving no gap between them
MAX_HANG_METRES = 0.15  # under the hip joints for the trunk, and under the knee for a thigh
HULL_DIRECTIONS = quat.normalize(np.array(list(product((-1, -0.6, -0.2, 0.2, 0.6, 1), repeat=3))))


def _get_joint_points(anatomy: Anatomy, skin: dict[str, Array], joint: int) -> Array:
    return skin.get(anatomy.body.skeleton.names[joint], np.zeros((0, 3)))


def find_collision_volumes(anatomy: Anatomy, skin: dict[str, Array]) -> list[CollisionVolume]:
    """Return a volume for each torso or head joint that deforms enough vertices.

    `skin` holds rest positions (vertices, 3) by the name of the bone with the largest weight.
    """
    body = anatomy.body
    head_joints = body.get_chain("head", "head")
    volumes = []
    for joint in [body.joints["hips"], *body.get_chain("spine", "chest"), *head_joints]:
        points = _get_joint_points(anatomy, skin, joint)
        if len(points) < MIN_VERTEX_COUNT:
            continue
        offsets = points - body.skeleton.rest_positions[joint]
        local_points = quat.rotate(quat.invert(body.facing), offsets)
        lower_bound, upper_bound = np.percentile(local_points, BOUND_PERCENTILES, axis=0)
        radii = (upper_bound - lower_bound) / 2 + RADIUS_PADDING_METRES * body.size
        if joint not in head_joints:
            radii[1] *= TORSO_HEIGHT_SCALE
        volumes.append(CollisionVolume(joint, (lower_bound + upper_bound) / 2, radii))
    return volumes


def list_hand_bones(anatomy: Anatomy) -> set[str]:
    """The names of both hands' bones, and of every bone under them."""
    bones = [bone for side in SIDES for bone in anatomy.list_attached_bones(f"{side}_hand")]
    return {anatomy.rig.bones[bone].name for bone in bones}


def find_hulls(anatomy: Anatomy, skin: dict[str, Array]) -> Hulls:
    """The outermost points of each joint. A tail, a skirt or a cape would fold, and is left out."""
    body, hand_bones = anatomy.body, list_hand_bones(anatomy)
    roles = {joint: role for role, joint in body.joints.items()}
    hulls = {}
    for joint, name in enumerate(body.skeleton.names):
        role = roles.get(joint, "")
        points = _get_joint_points(anatomy, skin, joint)
        if role.endswith("thigh") or (role and not role.startswith(SIDES)):
            lowest_role = role.replace("thigh", "shin") if "thigh" in role else "left_thigh"
            heights = (points - body.get_rest_position(lowest_role)) @ body.up
            points = points[heights > -MAX_HANG_METRES * body.size]
        if len(points) and (role or name in hand_bones):
            offsets = points - body.skeleton.rest_positions[joint]
            hulls[joint] = offsets[np.unique((offsets @ HULL_DIRECTIONS.T).argmax(0))]
    return hulls
