"""Synthesizes the idle motion that a dancer performs while the music is silent."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...dance.conditioning import FRAMES_PER_BAR
from ...motion import filters
from ...motion import quaternions as quat
from ...motion.contacts import find_contacts
from ...motion.heading import compute_heading
from ...motion.humanoid import SIDES
from ...motion.ik import solve_two_bone_ik
from ...motion.poses import Poses
from ...motion.quaternions import X, Y

# Bones that point straight down in a relaxed stance.
VERTICAL_BONES = (
    ("upper_arm", "forearm"),
    ("forearm", "hand"),
    ("thigh", "shin"),
    ("shin", "foot"),
)
FOOT_HEIGHT_COST = 3  # per metre

IDLE_FRAME_COUNT = 8 * FRAMES_PER_BAR
IDLE_FPS = 28.0  # 105 BPM on the beat grid
NOISE_PADDING_FRAMES = 200
PELVIS_DROP = 0.004  # metres, so that the legs reach the floor while the pelvis sways
BREATH_AMPLITUDE = 0.015  # radians
BREATH_RATE_RANGE = 1.4, 2.2  # radians per second


@dataclass(frozen=True, kw_only=True)
class RestPose:
    pose: Poses  # one frame
    cost: float  # 0 for an upright stance that faces forward with the limbs vertical


def find_rest_pose(poses: Poses) -> RestPose:
    """Return the frame of `poses` that is closest to a relaxed stance."""
    bones = [
        poses.get_bone_vector(f"{side}_{start}", f"{side}_{end}")
        for side in SIDES
        for start, end in VERTICAL_BONES
    ]
    costs = np.sum([1 + quat.normalize(bone)[:, 1] for bone in bones], axis=0)
    costs += sum(1 - quat.rotate(poses.get_rotation(role), Y)[:, 1] for role in ("chest", "head"))
    foot_heights = np.abs(find_contacts(poses).height).sum(1)
    costs += 1 - np.cos(compute_heading(poses)) + FOOT_HEIGHT_COST * foot_heights
    return RestPose(pose=poses.select_frames(np.array([costs.argmin()])), cost=float(costs.min()))


def synthesize_idle(stance: Poses, rng: np.random.Generator) -> Poses:
    """Animate the single frame `stance` with breathing, head turns and weight shifts."""

    def sample_smooth_noise(deviations: list[float], sigma_seconds: float) -> Array:
        noise = rng.normal(size=(IDLE_FRAME_COUNT + 2 * NOISE_PADDING_FRAMES, 3))
        noise = filters.smooth_gaussian(noise, sigma_seconds * IDLE_FPS)
        noise = noise[NOISE_PADDING_FRAMES:-NOISE_PADDING_FRAMES]
        return noise / noise.std(0) * deviations

    rotations = {
        joint: np.repeat(rotation, IDLE_FRAME_COUNT, axis=0)
        for joint, rotation in stance.rotations.items()
    }
    pelvis = stance.pelvis + sample_smooth_noise([0.015, 0, 0.006], 1.2) - PELVIS_DROP * Y
    poses = Poses(stance.body, IDLE_FPS, rotations, pelvis)

    times = np.arange(IDLE_FRAME_COUNT) / IDLE_FPS
    breath = BREATH_AMPLITUDE * np.sin(times * rng.uniform(*BREATH_RATE_RANGE))
    sway = quat.from_rotation_vector(sample_smooth_noise([0.01, 0.01, 0.01], 1))
    torso_rotation = quat.multiply(quat.from_axis_angle(X, breath), sway)
    for role, joint in poses.body.joints.items():
        if joint in rotations and not role.endswith(("hips", "thigh", "shin", "foot")):
            poses.apply_rotation(role, torso_rotation)
    head_turn = sample_smooth_noise([0.03, 0.08, 0.015], 0.8)
    poses.apply_rotation("head", quat.from_rotation_vector(head_turn))

    for side in SIDES:
        hip_to_ankle = stance.compute_leg_positions(side)[2] - poses.compute_leg_positions(side)[0]
        solve_two_bone_ik(poses, (f"{side}_thigh", f"{side}_shin", f"{side}_foot"), hip_to_ankle, X)
    return poses
