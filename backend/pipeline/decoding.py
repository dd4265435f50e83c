"""From sampled features to a take."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..diffusion.smooth_root import CONTACTS
from ..motion import edits, filters
from ..motion.contacts import find_contacts
from ..motion.poses import Poses
from ..postprocess.foot_lock import lock_feet
from ..postprocess.root_correction import correct_root_from_contacts
from ..postprocess.take import Take
from .constraint_mask import ConstraintMask

PREDICTED_CONTACT_RANGE = (0.4, 0.8)  # the network's outputs that count as lifted and as planted


def decode_features(
    mask: ConstraintMask, features: Array, times: Array, correct_root: bool = True
) -> Poses:
    """The poses at `times`, in the constraints' space.

    With `correct_root`, the root and the planted feet are first made to agree, at the model's frame
    rate. A smooth root stays and the feet move. Any other root is estimated again from the feet.
    """
    poses = mask.encoding.decode(features, mask.frame_rate)
    if correct_root and mask.has_smooth_root:
        _lock_predicted_contacts(poses, features, mask)
    elif correct_root and "travel" in mask.groups:
        correct_root_from_contacts(poses)
    indices = np.interp(times, mask.times, np.arange(len(mask.times)))
    motion = poses.to_motion().sample_at(indices / mask.frame_rate, mask.targets.fps)
    poses = Poses.from_motion(motion, poses.body)
    poses = edits.transform_poses(poses, mask.heading) if mask.heading else poses
    poses.pelvis = poses.pelvis + mask.origin
    return poses


def _lock_predicted_contacts(poses: Poses, features: Array, mask: ConstraintMask) -> None:
    """The network knows when a runner's foot is planted, though it slides too fast to detect."""
    detected = find_contacts(poses)
    predicted = filters.smoothstep(features[:, CONTACTS], *PREDICTED_CONTACT_RANGE)
    contacts = replace(detected, planted=np.maximum(detected.planted, predicted))
    is_given = mask.is_known("left_foot_position") | mask.is_known("right_foot_position")
    lock_feet(poses, contacts, np.flatnonzero(is_given))


def decode_window(mask: ConstraintMask, features: Array, correct_root: bool) -> Poses:
    """The poses of the constraints' window. A loop has one more, to match its seam's velocity."""
    times = mask.targets.window_times
    if mask.targets.constraints.loop:
        times = np.r_[times, times[-1] + 1 / mask.targets.fps]
    return decode_features(mask, features, times, correct_root)


def create_take(mask: ConstraintMask, poses: Poses) -> Take:
    constraints = mask.targets.constraints
    window = constraints.window
    return Take(
        poses=poses.select_frames(slice(len(window))),
        start_frame=int(window[0]),
        first_frame=constraints.first_frame,
        last_frame=constraints.final_frame,
        has_position=constraints.has_position,
        pins=mask.pins,
    )
