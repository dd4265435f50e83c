"""The last phase of post-processing: the ground, seats, gaze and pins, on the final skeleton."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..constraints.ground import Ground
from ..constraints.pins import Pin
from ..motion import quaternions as quat
from ..motion.contacts import find_contacts
from ..motion.poses import Poses
from . import reaching
from .gaze import Gaze, plan_gaze, turn_towards_gaze
from .terrain import GivenPoses, fit_to_ground

MAX_PIN_ERROR_METRES = 0.015


@dataclass(frozen=True, eq=False, kw_only=True)
class SceneTargets:
    """Lengths are in metres of a standard body."""

    frames: Array  # of the poses, as `pins` count them
    pins: tuple[Pin, ...] = ()
    partners: tuple[Pin, ...] = ()  # the eyes of whom the character talks with
    ground: Ground | None = None
    start_height: float = 0.0
    given: GivenPoses | None = None
    moves_legs: bool = True


@dataclass(frozen=True, kw_only=True)
class SceneResult:
    gaze: Gaze | None = None
    # Each pin that the body falls short of, and by how many metres of a standard body.
    misses: tuple[tuple[Pin, float], ...] = ()


def apply_scene_steps(poses: Poses, targets: SceneTargets) -> SceneResult:
    """Modifies `poses` in place. They stand on a level floor, with their contacts solved."""
    pins, frames, size = targets.pins, targets.frames, poses.body.size
    if not (pins or targets.ground or targets.partners):
        return SceneResult()
    if targets.moves_legs and (pins or targets.ground):
        contacts = find_contacts(poses)
        if targets.ground:
            fit_to_ground(
                poses,
                contacts,
                targets.ground.scale(size),
                targets.start_height * size,
                targets.given,
            )
        reaching.sit_on_seats(poses, pins, frames)
        reaching.pin_feet(poses, pins, frames, contacts.planted)
    gaze = plan_gaze(pins, targets.partners, frames, size, poses.fps)
    if gaze:
        gaze = turn_towards_gaze(poses, gaze)
    reaching.pin_hands(poses, pins, frames, moves_hips=targets.moves_legs)
    reaching.level_props(poses, pins, frames)
    return SceneResult(gaze=gaze, misses=_list_misses(poses, targets))


def _list_misses(poses: Poses, targets: SceneTargets) -> tuple[tuple[Pin, float], ...]:
    misses = []
    for pin in targets.pins:
        if pin.is_limb and (targets.moves_legs or pin.role.endswith("hand")):
            goal = reaching.collect_goal((pin,), pin.role, targets.frames, poses.body.size)
            errors = quat.norm(goal.positions - poses.compute_position(pin.role)) * goal.is_pinned
            if (error := float(np.max(errors)) / poses.body.size) > MAX_PIN_ERROR_METRES:
                misses.append((pin, error))
    return tuple(misses)
