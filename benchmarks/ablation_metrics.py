"""Measures a take of the post-process ablation, as it plays on the character."""

from dataclasses import dataclass

import numpy as np
from ablation_cases import CHARACTER, FPS, Case, play_take
from joint_metrics import compute_max_distance_cm, compute_relative_acceleration, measure_loop
from numpy.typing import NDArray

from mambo.backend.metrics import motion as metrics
from mambo.backend.motion import filters
from mambo.backend.motion import quaternions as quat
from mambo.backend.motion.contacts import compute_sole_positions
from mambo.backend.motion.heading import compute_heading
from mambo.backend.motion.humanoid import SIDES
from mambo.backend.motion.poses import Poses
from mambo.backend.postprocess.take import Take

# The radius of the body around these joints, in metres.
JOINT_RADII = {"hips": 0.08, "chest": 0.08, "head": 0.08}
JOINT_RADII |= {f"{side}_shin": 0.04 for side in SIDES} | {f"{side}_hand": 0.02 for side in SIDES}
TOE_LENGTH = 0.07
LEG_JOINTS = (metrics.HIPS, metrics.KNEES, metrics.ANKLES)


@dataclass(frozen=True, kw_only=True)
class Measurement:
    positions: NDArray  # (frames, joints, 3) in metres, including the toes' tips
    scores: dict[str, float]  # lower is better; NaN where a score does not apply


def measure_take(case: Case, take: Take) -> Measurement:
    """Plays `take` with the corrections that are currently in place."""
    poses = play_take(case, take)
    joints = np.stack(poses.compute_positions(), axis=1)
    toes = [CHARACTER.joints[f"{side}_toe"] for side in SIDES]
    toe_tips = np.stack(
        [joints[:, toe] + quat.rotate(poses.rotations[toe], TOE_LENGTH * quat.Z) for toe in toes], 1
    )
    track = metrics.JointTrack.from_poses(poses)
    body_heights = np.min(
        [joints[:, CHARACTER.joints[role], 1] - radius for role, radius in JOINT_RADII.items()], 0
    )
    foot_heights = _compute_foot_heights(poses, joints, toe_tips)
    acceleration = np.nan
    if case.constraints.loop:
        _, acceleration = measure_loop(joints, poses.pelvis)
    elif case.seam_frames:
        seam_indices = np.array(case.seam_frames) - take.start_frame
        acceleration = compute_relative_acceleration(joints, seam_indices)
    scores = {
        "Skate, cm/s": metrics.compute_foot_skate(track),
        "Body under floor, cm": 100 * max(-body_heights.min(), 0),
        "Feet under floor, cm": 100 * max(-foot_heights.min(), 0),
        "Feet over floor, cm": 100 * np.maximum(foot_heights, 0).mean(),
        "Legs bent, °": _compute_leg_deviation(track, metrics.JointTrack.from_poses(take.poses)),
        "Hands inside, %": 100 * _find_hands_inside(case, poses, joints).mean(),
        "Error, cm": _compute_constraint_error(case, poses, joints, take.start_frame),
        "Facing, °": _compute_facing_error(case, poses),
        "Acceleration": acceleration,
        "Jerk, m/s³": metrics.compute_jerk(track),
        "Travel, m": np.nan,
    }
    if case.name in ("dance, house", "dance, break"):
        scores["Travel, m"] = metrics.compute_max_travel(track)
    positions = np.concatenate([joints, toe_tips], axis=1)
    if not case.constraints.has_position:  # Blender starts such a take where the character stands
        positions -= poses.pelvis[0] * [1, 0, 1]
    return Measurement(positions=positions, scores=scores)


def _compute_foot_heights(poses: Poses, joints: NDArray, toe_tips: NDArray) -> NDArray:
    """(frames,): the height of the lowest heel, ball or toe tip, in metres."""
    soles = compute_sole_positions(poses)[..., 1]
    ball_joints = [CHARACTER.joints[f"{side}_toe"] for side in SIDES]
    tips = soles[:, :, 1] + toe_tips[..., 1] - joints[:, ball_joints, 1]
    return np.column_stack([soles.min(2), tips]).min(1)


def _compute_leg_deviation(track: metrics.JointTrack, source: metrics.JointTrack) -> float:
    """The mean angle by which the contact steps have rotated the thighs and shins."""
    final_bones, source_bones = (
        quat.normalize(np.diff([joints[:, part] for part in LEG_JOINTS], axis=0))
        for joints in (track.joints, source.joints)
    )
    return np.degrees(np.arccos(quat.dot(final_bones, source_bones).clip(-1, 1))).mean()


def _find_hands_inside(case: Case, poses: Poses, joints: NDArray) -> NDArray:
    """(frames,) booleans: whether a wrist or a palm is inside the ellipsoid of a volume."""
    points = []
    for side in SIDES:
        hand = CHARACTER.joints[f"{side}_hand"]
        forearm = CHARACTER.get_rest_offset(f"{side}_forearm", f"{side}_hand")
        palm_offset = quat.rotate(poses.rotations[hand], forearm / 3)
        points += [joints[:, hand], joints[:, hand] + palm_offset]
    is_inside = np.zeros(len(joints), bool)
    for volume in case.volumes:
        inverse_rotation = quat.invert(poses.rotations[volume.joint])
        for point in points:
            local = quat.rotate(inverse_rotation, point - joints[:, volume.joint]) - volume.centre
            is_inside |= quat.norm(local / volume.radii) < 1
    return is_inside


def _compute_constraint_error(case: Case, poses: Poses, joints: NDArray, start_frame: int) -> float:
    """The largest distance from a key pose, a path, a loop's start or a held pose."""
    constraints = case.constraints
    if len(constraints.keyframes):
        expected = np.stack(constraints.poses.compute_positions(), axis=1)
        return compute_max_distance_cm(joints[constraints.keyframes - start_frame], expected)
    if len(constraints.path):
        offsets = filters.to_floor(poses.pelvis)[:, None] / CHARACTER.size - constraints.path
        return 100 * np.abs(offsets).min(1).max()
    if constraints.loop:
        return measure_loop(joints, poses.pelvis)[0]
    if constraints.holds:
        ((frame, seconds),) = constraints.holds
        held = joints[frame + 1 : frame + round(seconds * FPS) - 1]
        return compute_max_distance_cm(held, held.mean(0))
    return np.nan


def _compute_facing_error(case: Case, poses: Poses) -> float:
    """The mean angle between the heading and the direction to the target."""
    if not len(case.constraints.target):
        return np.nan
    directions = case.constraints.target[0] - filters.to_floor(poses.pelvis)
    return np.abs(np.angle(directions * np.exp(-1j * compute_heading(poses)), deg=True)).mean()
