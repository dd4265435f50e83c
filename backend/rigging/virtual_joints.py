"""Completes limbs that lack bones, with joints that move rigidly with the bone that they lie on."""

import numpy as np

from ..arrays import Array
from ..motion import quaternions as quat
from ..motion.bone_names import classify_bone_name
from ..motion.humanoid import FINGERS, LIMBS, SIDES
from ..motion.poses import Poses
from ..motion.skeleton import Skeleton

VIRTUAL_PREFIX = "\0"  # of the name of a virtual joint; no bone's name can contain it
MIN_LENGTH_FRACTION = 0.08  # of the skeleton's extent, for a bone that could be a forearm or a shin
MIN_DIGIT_FRACTION = 0.9  # of a bone's length, beyond which its children are fingers or toes
EXTREMITY_LABELS = frozenset({"hand", "foot", "toe", "head", "end", "other", "helper", *FINGERS})


def add_virtual_joints(skeleton: Skeleton, fractions: tuple[float, ...]) -> Skeleton:
    """Return `skeleton` with joints at `fractions` along each bone that could end a limb.

    The children of such a bone become children of the last of its virtual joints.
    """
    positions = skeleton.rest_positions
    min_length = MIN_LENGTH_FRACTION * np.ptp(positions, axis=0).max()
    rows = []
    end_joints = {-1: -1}  # for each original joint, the new joint that its children attach to
    for joint, name in enumerate(skeleton.names):
        tip, children = skeleton.tips[joint], skeleton.children[joint]
        rows.append((name, end_joints[skeleton.parents[joint]], positions[joint], tip))
        if (
            quat.norm(tip) > min_length
            and len(children) != 1
            and (skeleton.offsets[children] @ tip > MIN_DIGIT_FRACTION * tip @ tip).all()
            and not classify_bone_name(name) & EXTREMITY_LABELS
        ):
            for fraction in fractions:
                position = positions[joint] + fraction * tip
                rows.append((f"{VIRTUAL_PREFIX}{len(rows)}", len(rows) - 1, position, 0 * tip))
        end_joints[joint] = len(rows) - 1
    names, parents, heads, tips = zip(*rows, strict=True)
    offsets = np.array(heads) - np.vstack([heads, np.zeros(3)])[list(parents)]
    return Skeleton(names, parents, offsets, np.array(tips))


def is_virtual(skeleton: Skeleton, joint: int) -> bool:
    return skeleton.names[joint].startswith(VIRTUAL_PREFIX)


def straighten_virtual_limbs(poses: Poses) -> None:
    """Aim each one-bone limb at its hand or foot, in place. The lowest foot keeps its height."""
    body = poses.body

    def compute_lowest_ankle() -> Array:
        return np.min([poses.compute_position(f"{side}_foot")[:, 1] for side in SIDES], axis=0)

    limbs = [limb for limb in LIMBS if is_virtual(body.skeleton, body.joints[limb[1]])]
    if not limbs:
        return
    original_height = compute_lowest_ankle()
    for top, middle, end in limbs:
        upper = poses.get_bone_vector(top, middle)
        poses.apply_rotation(
            top, quat.find_shortest_arc(upper, upper + poses.get_bone_vector(middle, end))
        )
        poses.rotations[body.joints[middle]] = poses.get_rotation(top)
    poses.pelvis = poses.pelvis + np.outer(original_height - compute_lowest_ankle(), quat.Y)
