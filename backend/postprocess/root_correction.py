"""Corrections to the root's trajectory and heading. Each modifies `poses` in place."""

import numpy as np

from ..arrays import Array
from ..constraints.pin_parts import POSITION
from ..constraints.pins import Pin
from ..constraints.targets import ConstraintTargets
from ..motion import filters
from ..motion import quaternions as quat
from ..motion.contacts import compute_foot_slip, compute_sole_positions, find_contacts
from ..motion.heading import compute_heading
from ..motion.poses import Poses
from ..motion.quaternions import Y

CONTACT_SMOOTHING_SECONDS = 0.05
FLOOR_ENVELOPE_SECONDS = 0.12
# Heights of the lower foot, in metres: up to the first it is grounded, from the second airborne.
GROUNDED_HEIGHT = 0.15
AIRBORNE_HEIGHT = 0.3
STAGE_RADIUS = 1.1  # metres from the start
STAGE_PULL = 0.45  # the fraction of each step that points inwards at STAGE_RADIUS
PATH_SMOOTHING_SECONDS = 0.14  # leaves the hips their sway about a path
FACING_SMOOTHING_SECONDS = 0.7
WAYPOINT_TOLERANCE = 0.015  # metres
WAYPOINT_BLEND_SECONDS = 0.8


def correct_root_from_contacts(poses: Poses) -> None:
    """Moves the root so that the lower foot is on the floor and planted feet do not drift."""
    _move_root_to_floor(poses)
    _remove_root_drift(poses)


def _move_root_to_floor(poses: Poses) -> None:
    """Removes the lower foot's slowly varying height, except in flight."""
    size = poses.body.size
    sigma = CONTACT_SMOOTHING_SECONDS * poses.fps
    lowest = filters.smooth_gaussian(compute_sole_positions(poses)[..., 1].min((1, 2)), sigma)
    floor = -filters.compute_envelope(-lowest, FLOOR_ENVELOPE_SECONDS * poses.fps)
    grounded = filters.smoothstep(floor, AIRBORNE_HEIGHT * size, GROUNDED_HEIGHT * size)
    poses.pelvis = poses.pelvis - Y * (floor * grounded)[:, None]


def _remove_root_drift(poses: Poses) -> None:
    """Subtracts the accumulated slip of the planted feet from the trajectory."""
    sigma = CONTACT_SMOOTHING_SECONDS * poses.fps
    contacts = find_contacts(poses)
    weights = contacts.planted**2
    slip = compute_foot_slip(compute_sole_positions(poses), contacts.on_ball)
    drift = (slip * weights).sum(1) / np.maximum(weights.sum(1), 1)
    poses.pelvis -= filters.from_floor(
        filters.integrate_deltas(filters.smooth_gaussian(drift, sigma))
    )


def confine_to_stage(poses: Poses) -> None:
    """Bends the trajectory towards the origin in proportion to speed, so still feet stay put."""
    deltas = filters.compute_deltas(filters.to_floor(poses.pelvis))
    step_lengths = filters.smooth_gaussian(np.abs(deltas), poses.fps / 3)
    position = 0j
    positions = []
    for delta, step_length in zip(deltas.tolist(), step_lengths.tolist(), strict=True):
        positions.append(position)
        distance = abs(position)
        pull = min(STAGE_PULL * distance / STAGE_RADIUS**2, 1 / max(distance, 1e-9))
        position += delta - position * step_length * pull
    poses.pelvis = filters.from_floor(np.array(positions)) + poses.pelvis * Y


def move_onto_route(poses: Poses, targets: ConstraintTargets) -> None:
    """Removes the horizontal error to the path, or to the hips that a partial redo keeps."""
    route = targets.sample_route(targets.window_times)
    if route is None:
        return
    errors = route - filters.to_floor(poses.pelvis)
    if len(targets.constraints.path):
        errors = filters.smooth_gaussian(errors, PATH_SMOOTHING_SECONDS * poses.fps)
    poses.pelvis = poses.pelvis + filters.from_floor(errors)


def move_onto_waypoints(poses: Poses, pins: tuple[Pin, ...], frames: Array) -> None:
    """Brings the hips close to each position pin. `frames` are those of `poses`."""
    errors, is_pinned = np.zeros(len(frames), complex), np.zeros(len(frames), bool)
    for pin in pins:
        if pin.role == POSITION:
            indices = pin.frames - frames[0]
            offsets = filters.to_floor(pin.positions - poses.pelvis[indices])
            fractions = np.tanh(np.abs(offsets) / WAYPOINT_TOLERANCE)
            errors[indices] = offsets - WAYPOINT_TOLERANCE * fractions * np.exp(
                1j * np.angle(offsets)
            )
            is_pinned[indices] = True
    offsets = filters.decay_offsets(errors, is_pinned, WAYPOINT_BLEND_SECONDS * poses.fps)
    poses.pelvis = poses.pelvis + filters.from_floor(offsets)


def turn_towards_target(poses: Poses, targets: ConstraintTargets) -> None:
    """Removes the low-frequency heading error to the facing target, except at keyframes."""
    bearings = targets.compute_bearings(targets.window_times, filters.to_floor(poses.pelvis))
    error_directions = filters.smooth_gaussian(
        np.exp(1j * (bearings - compute_heading(poses))), FACING_SMOOTHING_SECONDS * poses.fps
    )
    errors = np.unwrap(np.angle(error_directions))
    errors -= filters.decay_offsets(errors, targets.is_keyframe, poses.fps)
    for role in poses.body.joints:
        poses.apply_rotation(role, quat.from_axis_angle(Y, errors))
