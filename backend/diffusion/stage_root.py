"""The smooth-root encoding for a performer with an audience, which lies along +Z.

The root's heading appears twice: as a rate, which keeps spins smooth, and in two last channels as a
direction, which does not drift. They share the `turn` group, so a given root decodes exactly.
"""

import numpy as np

from ..arrays import Array
from ..motion.humanoid import Humanoid
from . import smooth_root
from .encodings import compute_drift_free_heading, split_complex
from .smooth_root import RootTrajectory, SmoothRootEncoding

DIRECTION = slice(-2, None)
# Per frame, in metres or radians. A dancer travels less than a walker, and turns far faster.
ROOT_SCALE = (0.006, 0.006, 0.035, 0.006)
POSITION_SCALE = (0.045, 0.05, 0.045, *[0.15] * 6, *[0.09] * 6)
CURL_SCALE = 0.2
DIRECTION_SCALE = 0.4


class StageRootEncoding(SmoothRootEncoding):
    HAS_DIRECTION = True
    SLIDE_LOSS_WEIGHT = 90

    def __init__(self, body: Humanoid) -> None:
        super().__init__(body)
        channel_count = len(self.channel_groups)
        self.channel_groups += [self.groups.index("turn")] * 2
        self._mirror_indices = np.r_[self._mirror_indices, channel_count, channel_count + 1]
        self._mirror_signs = np.r_[self._mirror_signs, 1, -1]

    def encode_root(self, root: RootTrajectory) -> Array:
        features = super().encode_root(root)
        features[:, DIRECTION] = split_complex(np.exp(1j * root.heading))
        return features

    def decode_heading(self, features: Array, fps: float) -> Array:
        turn_rate = features[:, smooth_root.TURN_RATE]
        return compute_drift_free_heading(turn_rate, features[:, DIRECTION], fps)

    def scale(self, deviation: Array) -> Array:
        scale = super().scale(deviation)
        scale[: smooth_root.POSITIONS.stop] = ROOT_SCALE + POSITION_SCALE
        scale[smooth_root.CURLS] = CURL_SCALE
        return np.r_[scale, DIRECTION_SCALE, DIRECTION_SCALE]
