"""Indices into the features of `stance.ENCODING`.

A joint has three channels: pitch, yaw and roll. Lists are left, then right.
"""

import numpy as np

from ...motion.humanoid import FINGERS, SIDES
from .stance import ENCODING

_CHANNEL_GROUPS = np.array(ENCODING.groups)[ENCODING.channel_groups]
CHANNEL_COUNT = len(_CHANNEL_GROUPS)
SIDE_SIGNS = 1, -1
ARM_CHANNELS = [
    np.flatnonzero(
        np.isin(_CHANNEL_GROUPS, [f"{side}_upper_arm", f"{side}_forearm", f"{side}_hand"])
    )
    for side in SIDES
]
# The upper arm and the forearm, which are the first of ARM_CHANNELS.
LIMB_CHANNELS = [
    ENCODING.get_channel_indices(f"{side}_upper_arm", f"{side}_forearm") for side in SIDES
]
ABDUCTION, ELBOW_FLEXION = 2, 4  # indices into a limb's channels
FINGER_CURL_CHANNELS = [
    ENCODING.get_channel_indices(
        *(f"{side}_{finger}_{n}" for finger in FINGERS[1:] for n in (1, 2, 3))
    )[2::3]
    for side in SIDES
]
SHRUG_CHANNELS = [ENCODING.get_channel_indices(f"{side}_shoulder")[2] for side in SIDES]
TRUNK_CHANNELS = np.setdiff1d(np.arange(CHANNEL_COUNT), ARM_CHANNELS)
LOWER_BODY_CHANNELS = np.flatnonzero(
    [group.endswith(("hips", "thigh", "shin", "foot")) for group in _CHANNEL_GROUPS]
)
# Each is (joints, 3).
SPINE_CHANNELS = ENCODING.get_channel_indices(
    "spine", "lower_spine", "middle_spine", "chest"
).reshape(-1, 3)
NECK_CHANNELS = ENCODING.get_channel_indices("neck", "upper_neck", "head").reshape(-1, 3)
