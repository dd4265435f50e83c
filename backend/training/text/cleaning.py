"""Repairs the capture faults that a clip's `flags` and `glitches` fields mark."""

import numpy as np

from ...datasets.clips import Clip
from ...errors import MamboError
from ...motion import filters
from ...motion import quaternions as quat
from ...motion.humanoid import FINGER_ROLES, Humanoid
from ...motion.poses import Poses
from ...motion.quaternions import Y
from ...postprocess.root_correction import correct_root_from_contacts
from ...text.conditioning import FPS

REJECTED_FLAGS = {"bad_elbow", "fps_conflict"}
MIN_FRAME_COUNT = FPS // 2
LOWEST_JOINT_HEIGHT = 0.03  # metres
MAX_HEIGHT_ERROR_RANGE = 0.3  # metres; a larger correction changes what the motion shows


def clean_clip(clip: Clip, body: Humanoid) -> tuple[Poses, bool]:
    """`repair_clip` at `FPS`, with the root corrected from the foot contacts."""
    poses, captions_apply = repair_clip(clip, body, FPS)
    correct_root_from_contacts(poses)
    return poses, captions_apply


def repair_clip(clip: Clip, body: Humanoid, fps: int) -> tuple[Poses, bool]:
    """Return the repaired poses, and whether the clip's captions still describe them."""
    flags = set(clip.get_list("flags", str))
    if rejected_flags := flags & REJECTED_FLAGS:
        raise MamboError(f"The clip is flagged {', '.join(sorted(rejected_flags))}.")
    retargeted = clip.load_poses(body)
    poses = Poses.from_motion(retargeted.to_motion().resample(fps), body)
    for role in FINGER_ROLES:  # fingers that the clip lacks stay undriven
        if role in body.joints and body.joints[role] not in retargeted.rotations:
            del poses.rotations[body.joints[role]]
    if len(poses.pelvis) < MIN_FRAME_COUNT:
        raise MamboError(f"The clip is shorter than {MIN_FRAME_COUNT / FPS} s.")
    if glitch_times := clip.get_list("glitches", (int, float)):
        _smooth_glitches(poses, glitch_times)
    captions_apply = True
    if "below_floor" in flags:  # the height error depends on the posture, so correct each frame
        lowest_heights = np.array(poses.compute_positions())[..., 1].min(0)
        height_errors = filters.smooth_gaussian(lowest_heights - LOWEST_JOINT_HEIGHT, 2)
        poses.pelvis = poses.pelvis - Y * height_errors[:, None]
        captions_apply = bool(np.ptp(height_errors) < MAX_HEIGHT_ERROR_RANGE)
    return poses, captions_apply


def _smooth_glitches(poses: Poses, glitch_times: list[float]) -> None:
    """Smooth the rotations fully within 2 frames of a glitch, fading out by 5."""
    frames = np.arange(len(poses.pelvis))
    distances = np.abs(frames[:, None] - np.array(glitch_times) * poses.fps).min(1)
    weights = filters.smoothstep(distances, 5, 2)[:, None]
    for joint, rotation in poses.rotations.items():
        continuous = quat.make_continuous(rotation)
        correction = filters.smooth_gaussian(continuous, 2) - continuous
        poses.rotations[joint] = quat.normalize(continuous + correction * weights)
