"""The post-process stage: every correction between a decoded take and its keys, in order.

It has two phases. `apply_constraint_steps` runs on the model's skeleton, at the end of each
pipeline. `apply_contact_steps` runs on the final skeleton, because contacts depend on proportions:
a rig in Blender, or the model's skeleton for the command line and evaluation.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array
from ..constraints.pins import Pin
from ..constraints.targets import ConstraintTargets
from ..motion.contacts import find_contacts
from ..motion.humanoid import SIDES
from ..motion.poses import Poses
from . import collisions, mesh_floor, root_correction
from .easing import ease_events
from .foot_lock import lock_feet
from .keyframes import match_keyframes
from .knees import smooth_knee
from .loops import match_loop_seam
from .speed_limit import limit_wrist_speed

RESIDUAL_CLEARANCE_FRACTION = 0.25

# Joint, centre and radii, in metres, of the belly, chest and head of a slim standard body.
STANDARD_VOLUMES = (
    ("spine", (0, -0.04, 0.01), (0.15, 0.2, 0.11)),
    ("chest", (0, 0, 0.01), (0.15, 0.2, 0.11)),
    ("head", (0, 0.07, 0.01), (0.08, 0.12, 0.1)),
)


@dataclass(frozen=True, kw_only=True)
class ConstraintContext:
    targets: ConstraintTargets
    pins: tuple[Pin, ...] = ()
    stays_on_stage: bool = False  # an unconstrained dancer stays near the start
    avoids_own_body: bool = False  # a speaker's hands stay outside a standard trunk and head


@dataclass(frozen=True, kw_only=True)
class ContactContext:
    source: Poses  # the take before retargeting, in which contacts are detected
    volumes: tuple[collisions.CollisionVolume, ...] = ()
    hulls: mesh_floor.Hulls = field(default_factory=dict)
    keyframes: Array | None = None  # indices of the frames at which the feet must not move
    upper_body_only: bool = False


def _limit_wrist_speed(poses: Poses, _context: ConstraintContext) -> Poses:
    return limit_wrist_speed(poses)


def _match_loop_seam(poses: Poses, context: ConstraintContext) -> Poses:
    if not context.targets.constraints.loop:
        return poses
    return match_loop_seam(poses, context.targets)


def _confine_to_stage(poses: Poses, context: ConstraintContext) -> Poses:
    constraints = context.targets.constraints
    if context.stays_on_stage and not (constraints.loop or constraints.has_position):
        root_correction.confine_to_stage(poses)
    return poses


def _move_onto_route(poses: Poses, context: ConstraintContext) -> Poses:
    constraints = context.targets.constraints
    if constraints.has_stations:
        root_correction.move_onto_waypoints(poses, context.pins, constraints.window)
    elif not constraints.loop:
        root_correction.move_onto_route(poses, context.targets)
    return poses


def _match_keyframes(poses: Poses, context: ConstraintContext) -> Poses:
    if not len(context.targets.constraints.keyframes):
        return poses
    return match_keyframes(poses, context.targets)


def _ease_events(poses: Poses, context: ConstraintContext) -> Poses:
    constraints, is_keyframe = context.targets.constraints, context.targets.is_keyframe
    if constraints.loop or constraints.parts != "all":
        return poses
    ends = [frame for pin in context.pins if pin.moves_body for frame in pin.frames[[0, -1]]]
    is_interior = np.r_[False, is_keyframe[:-1]] & np.r_[is_keyframe[1:], False]
    is_event = np.isin(constraints.window, ends) | (is_keyframe & ~is_interior)
    return ease_events(poses, is_event, is_keyframe)


def _turn_towards_target(poses: Poses, context: ConstraintContext) -> Poses:
    if len(context.targets.constraints.target):
        root_correction.turn_towards_target(poses, context.targets)
    return poses


def _avoid_standard_body(poses: Poses, context: ConstraintContext) -> Poses:
    if context.avoids_own_body and not context.targets.constraints.loop:
        volumes = [
            collisions.CollisionVolume(poses.body.joints[role], np.array(center), np.array(radii))
            for role, center, radii in STANDARD_VOLUMES
        ]
        collisions.resolve_hand_collisions(poses, volumes)
    return poses


def _lift_above_floor(poses: Poses, context: ContactContext) -> None:
    if not context.upper_body_only:
        collisions.lift_above_floor(poses)
        if context.hulls:
            mesh_floor.raise_trunk(poses, context.hulls)


def _lock_feet(poses: Poses, context: ContactContext) -> None:
    if not context.upper_body_only:
        lock_feet(poses, find_contacts(context.source), context.keyframes)
        # Lowering a foot to the floor can take a folded leg's knee through it.
        collisions.lift_above_floor(poses, RESIDUAL_CLEARANCE_FRACTION)


def _smooth_knees(poses: Poses, context: ContactContext) -> None:
    if not context.upper_body_only:
        for side in SIDES:
            smooth_knee(poses, side, context.keyframes)


def _bend_toes(poses: Poses, context: ContactContext) -> None:
    if not context.upper_body_only:
        collisions.bend_toes(poses)


def _resolve_hand_collisions(poses: Poses, context: ContactContext) -> None:
    collisions.resolve_hand_collisions(poses, list(context.volumes))


def _raise_mesh(poses: Poses, context: ContactContext) -> None:
    if context.hulls and not context.upper_body_only:
        mesh_floor.raise_trunk(poses, context.hulls)
        mesh_floor.raise_limbs(poses, context.hulls, ("thigh", "shin", "foot"))
        mesh_floor.raise_limbs(poses, context.hulls, ("upper_arm", "forearm", "hand"))


CONSTRAINT_STEPS: dict[str, Callable[[Poses, ConstraintContext], Poses]] = {
    "wrist speed": _limit_wrist_speed,
    "loop seam": _match_loop_seam,
    "stage": _confine_to_stage,
    "route": _move_onto_route,
    "keyframes": _match_keyframes,
    "easing": _ease_events,
    "facing": _turn_towards_target,
    "standard body": _avoid_standard_body,
}
CONTACT_STEPS: dict[str, Callable[[Poses, ContactContext], None]] = {
    "floor": _lift_above_floor,
    "foot lock": _lock_feet,
    "knees": _smooth_knees,
    "toes": _bend_toes,
    "hands": _resolve_hand_collisions,
    "mesh": _raise_mesh,
}


def apply_constraint_steps(poses: Poses, context: ConstraintContext) -> Poses:
    """Removes the error that the model left. A loop's `poses` have one frame past the window."""
    for step in CONSTRAINT_STEPS.values():
        poses = step(poses, context)
    return poses


def apply_contact_steps(poses: Poses, context: ContactContext | None = None) -> Poses:
    """A copy of `poses` with planted feet held and collisions resolved.

    Without a `context`, `poses` is on its original skeleton and has no mesh.
    """
    context = context or ContactContext(source=poses)
    poses = poses.select_frames(slice(None))
    for step in CONTACT_STEPS.values():
        step(poses, context)
    return poses
