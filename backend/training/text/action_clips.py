"""Turns a clip's poses into clean features: loops unrolled, travel restored and feet locked."""

import math

import numpy as np

from ...arrays import Array
from ...diffusion import smooth_root as channels
from ...diffusion.encodings import join_complex, split_complex
from ...diffusion.smooth_root import SmoothRootEncoding, estimate_ground_height
from ...motion import filters
from ...motion import quaternions as quat
from ...motion.contacts import compute_sole_positions, find_contacts
from ...motion.poses import Poses
from ...motion.quaternions import Y, Z
from ...postprocess.collisions import lift_above_floor
from ...postprocess.foot_lock import lock_feet
from ...postprocess.root_correction import correct_root_from_contacts
from .action_segments import FPS

MAX_LOOP_SECONDS = 6
UNROLLED_SECONDS = 10
MAX_SEAM_STEPS = 2.5  # a loop's ends are within this many of its fast frame-to-frame steps
IN_PLACE_SPEED = 0.15  # m/s
IN_PLACE_HALF_WIDTH = 0.1  # metres from the midline to each ankle
IN_PLACE_FOOT_LEVELLING = 0.7
STANCE_HEIGHT = 0.025  # metres above a foot's lowest point
FLAT_GROUND_HEIGHT = 0.15  # metres


def unroll_loop(poses: Poses) -> tuple[Poses, int]:
    """Repeats a clip that loops. Returns the poses and the period, which is 0 for other clips."""
    frame_count = len(poses.pelvis)
    if frame_count > MAX_LOOP_SECONDS * poses.fps:
        return poses, 0
    points = np.stack(poses.compute_positions(), axis=1) - poses.pelvis[:, None] * [1, 0, 1]
    step = np.percentile(quat.norm(np.diff(points, axis=0)).mean(1), 80) + 1e-3
    seam = quat.norm(points[-1] - points[0]).mean()
    if seam > MAX_SEAM_STEPS * step:
        return poses, 0
    period = frame_count - 1 if seam < 0.25 * step else frame_count  # the end may repeat the start
    travel = (poses.pelvis[-1] - poses.pelvis[0]) * [1, 0, 1] * period / (frame_count - 1)
    cycle_count = max(math.ceil(UNROLLED_SECONDS * poses.fps / period), 4)
    cycles, indices = np.divmod(np.arange(cycle_count * period), period)
    poses = poses.select_frames(indices)
    poses.pelvis = poses.pelvis + cycles[:, None] * travel
    return poses, period


def restore_travel(poses: Poses, travel: list[float] | None) -> None:
    """Gives a gait that plays in place the velocity that holds its stance foot still.

    `travel` is the forward and upward m/s of one that does not walk on the floor.
    """
    frames = np.arange(len(poses.pelvis))[:, None]
    if travel:
        poses.pelvis = poses.pelvis + frames * (travel[0] * Z + travel[1] * Y) / poses.fps
        return
    distance = abs(filters.to_floor(poses.pelvis[-1] - poses.pelvis[0]))
    if distance > IN_PLACE_SPEED * len(frames) / poses.fps:
        return
    balls = compute_sole_positions(poses)[:, :, 1]
    in_stance = balls[..., 1] < balls[..., 1].min(0) + STANCE_HEIGHT
    velocity = np.median(filters.compute_deltas(balls)[in_stance], axis=0) * [1, 0, 1]
    poses.pelvis = poses.pelvis - frames * velocity


def remove_stride(features: Array, encoding: SmoothRootEncoding) -> Array:
    """A gait that steps on the spot: each foot keeps its lift, and loses its travel."""
    features = features.astype(float)
    features[:, channels.ROOT_VELOCITY] = 0
    ankles = features[:, channels.ANKLES].reshape(-1, 2, 3)
    ankles[..., 0], ankles[..., 2] = np.array([1, -1]) * IN_PLACE_HALF_WIDTH, 0
    features[:, channels.ANKLES] = ankles.reshape(len(features), -1)
    poses = encoding.decode(features, FPS)
    for role in ("left_foot", "right_foot", "left_toe", "right_toe"):
        rotations = poses.get_rotation(role)
        poses.rotations[poses.body.joints[role]] = quat.slerp(
            rotations,
            np.broadcast_to(quat.IDENTITY, rotations.shape),
            np.full(len(rotations), IN_PLACE_FOOT_LEVELLING),
        )
    return encode_clean_features(poses, encoding, is_grounded=True)


def encode_clean_features(poses: Poses, encoding: SmoothRootEncoding, is_grounded: bool) -> Array:
    """float16 features. If `is_grounded` and the ground is flat, foot slide is removed first."""
    poses = poses.select_frames(slice(None))
    if is_grounded and np.ptp(estimate_ground_height(poses)) < FLAT_GROUND_HEIGHT:
        correct_root_from_contacts(poses)
        contacts = find_contacts(poses)
        lift_above_floor(poses)
        lock_feet(poses, contacts)
    return encoding.encode(poses).astype(np.float16)


def fix_heading(features: Array, front: float) -> Array:
    """Holds the root's heading at `front`, in radians from its first one. The body turns about it.

    A fighter stands sideways, so about the body's own heading a jab would go to one side.
    """
    angles = filters.integrate_deltas(features[:, channels.TURN_RATE].astype(float)) - front
    turn = quat.from_axis_angle(Y, angles)[:, None]
    result = features.copy()
    for part in (channels.POSITIONS, channels.AXES):
        vectors = features[:, part].astype(float).reshape(len(features), -1, 3)
        result[:, part] = quat.rotate(turn, vectors).reshape(len(features), -1)
    travel = join_complex(features[:, channels.TRAVEL].astype(float)) * np.exp(1j * angles)
    result[:, channels.TRAVEL], result[:, channels.TURN_RATE] = split_complex(travel), 0
    return result


def find_strike_heading(features: Array) -> float:
    """The direction of the furthest reach of a hand or foot, from the root's first heading."""
    limbs = features[:, channels.WRISTS.start : channels.ANKLES.stop].astype(float)
    reaches = filters.to_floor(limbs.reshape(len(features), -1, 3))
    frame, limb = np.unravel_index(np.abs(reaches).argmax(), reaches.shape)
    heading = features[:frame, channels.TURN_RATE].sum(dtype=float)
    return float(heading + np.angle(reaches[frame, limb]))
