"""Converts motion with any up axis and any rest pose to upright `Poses` on the floor."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..audio.segments import check_duration
from ..errors import MamboError
from . import filters
from . import quaternions as quat
from .contacts import place_on_floor
from .humanoid import SIDES, STANDARD_LEG_LENGTH
from .mapping import find_humanoid
from .motion_files import read_motion
from .poses import Poses
from .quaternions import Y, Z
from .rest_pose import has_valid_rest_pose, rebuild_rest_pose
from .skeleton import Motion
from .unfolding import find_humanoid_in_motion

INITIAL_HEADING_SECONDS = 0.25  # the initial heading is the mean over this time
# The initial direction of travel is measured where the pelvis first gets this far from its start.
TRAVEL_METRES = 0.7
TRAVEL_SECONDS = 3
MIN_FORWARD_TRAVEL_COSINE = 0.9  # between the heading and the direction of travel
AXIS_SNAP_RADIANS = 0.2

MIN_UPRIGHT_COSINE = 0.8  # between an up axis and the mean up vector of the hips
MIN_PARALLEL_COSINE = 0.9
MAX_FLOOR_OFFSET = 0.25  # leg lengths between the origin and the ankles of a standing body
MAX_LYING_FLOOR_OFFSET = 0.1  # leg lengths between the origin and the lowest joint of a lying body
MIN_LYING_PELVIS_HEIGHT = 0.05  # leg lengths


def load_poses(path: Path, fps: float, animation: str = "") -> Poses:
    """Load a BVH or glTF file as poses at `fps`: Y up, on the floor, and initially facing +Z."""
    motion = read_motion(path, animation)
    check_duration(path.name, len(motion) / motion.fps)
    try:
        poses = convert_motion_to_poses(motion.resample(fps))
    except MamboError as error:
        raise MamboError(f"Cannot use the skeleton in {path.name}. {error}") from error
    poses.rotate(quat.from_axis_angle(Y, -_estimate_forward_angle(poses)))
    return poses


def convert_motion_to_poses(motion: Motion) -> Poses:
    """Map the skeleton of `motion` to a humanoid and return its poses, Y up and on the floor."""
    motion = _copy_constant_translations_to_offsets(motion)
    poses = _create_poses(motion)
    poses.rotate(quat.find_shortest_arc(_estimate_up_axis(poses), Y))
    place_on_floor(poses)
    return poses


def _estimate_forward_angle(poses: Poses) -> float:
    """Return the angle about Y, in radians, of the direction that is forward in this recording.

    Motion is usually captured along the axes of a room, so the initial heading is rounded to a
    quarter turn, which preserves a side-on stance. If the performer walks forward along a
    diagonal, the direction of travel is returned unrounded.
    """
    initial_frames = slice(0, max(round(INITIAL_HEADING_SECONDS * poses.fps), 1))
    forward = quat.rotate(poses.get_t_pose_rotation("hips")[initial_frames], Z)
    heading = float(np.angle(filters.to_floor(forward).mean()))
    path = filters.to_floor(poses.pelvis - poses.pelvis[0]) / poses.body.size
    path = path[: round(TRAVEL_SECONDS * poses.fps)]
    distant_points = path[np.abs(path) > TRAVEL_METRES]
    if len(distant_points):
        travel_angle = float(np.angle(distant_points[0]))
        if np.cos(travel_angle - heading) > MIN_FORWARD_TRAVEL_COSINE:
            axis_angle = _round_to_quarter_turn(travel_angle)
            is_diagonal = abs(travel_angle - axis_angle) > AXIS_SNAP_RADIANS
            return travel_angle if is_diagonal else axis_angle
    return _round_to_quarter_turn(heading)


def _round_to_quarter_turn(radians: float) -> float:
    return np.pi / 2 * round(radians / (np.pi / 2))


def _copy_constant_translations_to_offsets(motion: Motion) -> Motion:
    """Some exporters write zero offsets and store the bone lengths in position channels."""
    offsets = motion.skeleton.offsets.copy()
    for joint, translation in motion.translations.items():
        if motion.skeleton.parents[joint] >= 0 and not np.ptp(translation, axis=0).any():
            offsets[joint] = translation[0]
    return replace(motion, skeleton=replace(motion.skeleton, offsets=offsets))


def _create_poses(motion: Motion) -> Poses:
    """Use the file's zero pose as the rest pose if it is a valid one, or else estimate one."""
    with suppress(MamboError):
        poses = Poses.from_motion(motion, find_humanoid(motion.skeleton))
        if has_valid_rest_pose(poses):
            return poses
    return rebuild_rest_pose(motion, find_humanoid_in_motion(motion))


def _estimate_up_axis(poses: Poses) -> Array:
    """Return Y or Z: the up axis of the rest pose, unless the motion stands upright on another."""
    body = poses.body
    mean_up = quat.rotate(poses.get_rotation("hips"), body.up).mean(0)
    if mean_up @ Y > MIN_UPRIGHT_COSINE:
        return Y
    if body.up @ Y < MIN_PARALLEL_COSINE:
        if mean_up @ Z > MIN_UPRIGHT_COSINE:
            return Z
        return body.up if body.up @ Z > MIN_PARALLEL_COSINE else Y
    if mean_up @ Z > MIN_UPRIGHT_COSINE and _stands_on_z_floor(poses):
        return Z
    return Y


def _stands_on_z_floor(poses: Poses) -> bool:
    """Return whether a body that points along Z stands on z = 0, and does not lie on y = 0."""
    leg_length = STANDARD_LEG_LENGTH * poses.body.size
    ankles = np.stack([poses.compute_leg_positions(side)[2] for side in SIDES])
    if abs(np.median(ankles[..., 2].min(0))) >= MAX_FLOOR_OFFSET * leg_length:
        return False
    positions = np.array(poses.compute_positions())[list(poses.body.joints.values())]
    _, y_offset, z_offset = np.abs(np.median(positions.min(0), axis=0))
    touches_y_floor = y_offset < min(z_offset, MAX_LYING_FLOOR_OFFSET * leg_length)
    pelvis_is_above_y_floor = np.median(poses.pelvis[:, 1]) > MIN_LYING_PELVIS_HEIGHT * leg_length
    return not (touches_y_floor and pelvis_is_above_y_floor)
