"""Checks whether sampled motion shows its actions, by the range over which its limbs move.

A signature is the low and the high extent of a few measurements over one performance. A model
stores those of several real performances of each action. They are too coarse to be played back.
"""

import numpy as np

from ..arrays import Array
from ..diffusion import smooth_root as channels
from ..diffusion.smooth_root import SmoothRootEncoding
from ..motion import filters
from ..motion import quaternions as quat
from .actions import ActionInfo, TimedAction

SIGNATURES_PER_ACTION = 12
EXTENT_PERCENTILES = (2, 98)
# The measurements that each kind of layer controls. All are scaled to be comparable with metres.
HEAD, RIGHT_ARM, BOTH_ARMS = slice(0, 3), slice(3, 7), slice(3, 12)
LAYER_MEASUREMENTS = {"head": HEAD, "arm": RIGHT_ARM, "arms": BOTH_ARMS, "torso": BOTH_ARMS}
MEASUREMENT_COUNT = 18
SPEED_FRAMES = 2.5  # a speed counts as the distance covered in this time
DIRECTION_METRES = 0.4  # the length given to a unit vector
WRIST_GAP_GAIN = 1.3
MIN_CHECKED_FRAMES = 15
TRANSITION_FRAMES = 10  # at each end of an ongoing action, where it blends with another
WORST_EXTENT_COUNT = 2  # the error is the mean of this many largest differences
MAX_ERROR_METRES = 0.25  # for an action whose own performances all agree
SPREAD_GAIN = 0.5  # of the difference between its performances, which adds to that


def compute_signature(features: Array, encoding: SmoothRootEncoding) -> Array:
    """(2, MEASUREMENT_COUNT) from (frames, channels) smooth-root features."""
    features = features.astype(np.float32)
    points = features[:, channels.POSITIONS].reshape(len(features), -1, 3)
    axes = features[:, channels.AXES].reshape(len(features), -1, 2, 3)
    head, chest = (axes[:, encoding.roles.index(role)] for role in ("head", "chest"))
    gaze = DIRECTION_METRES * np.cross(head[:, 0], head[:, 1])
    left_wrist, right_wrist = (points[:, 1:3] - points[:, :1]).swapaxes(0, 1)

    def compute_speeds(positions: Array) -> Array:
        return SPEED_FRAMES * quat.norm(filters.compute_deltas(positions))

    measurements = [
        *(gaze[:, :2], compute_speeds(gaze)),
        *(right_wrist, compute_speeds(right_wrist), left_wrist, compute_speeds(left_wrist)),
        WRIST_GAP_GAIN * quat.norm(left_wrist - right_wrist),
        *(points[:, 0, 1], DIRECTION_METRES * chest[:, 1, 2]),
        # Sorted, because which foot leads is not part of an action.
        *(np.sort(points[:, 3:, axis], axis=1) for axis in (1, 2)),
    ]
    return np.percentile(np.column_stack(measurements), EXTENT_PERCENTILES, axis=0)


def _compute_errors(signature: Array, references: Array, columns: slice) -> Array:
    differences = np.abs(references - signature)[..., columns].reshape(len(references), -1)
    return np.sort(differences, axis=1)[:, -WORST_EXTENT_COUNT:].mean(1)


def compute_mismatch(
    features: Array,
    timed: TimedAction,
    action: ActionInfo,
    references: Array,
    encoding: SmoothRootEncoding,
) -> float:
    """Over 1 if the frames of `timed` do not show `action`, whose signatures are `references`."""
    margin = 0 if action.is_phased else TRANSITION_FRAMES
    performed = features[max(timed.start + margin, 0) : max(timed.end - margin, 0)]
    is_cut = action.is_phased and len(performed) < timed.end - timed.start
    if is_cut or len(performed) < MIN_CHECKED_FRAMES or action.role == "hold":
        return 0.0
    columns = LAYER_MEASUREMENTS[action.layer] if timed.is_layer else slice(None)
    if timed.is_left and action.side:
        performed = encoding.mirror_features(performed)
    error = _compute_errors(compute_signature(performed, encoding), references, columns).min()
    spread = max(np.partition(_compute_errors(r, references, columns), 1)[1] for r in references)
    return float(error / (MAX_ERROR_METRES + SPREAD_GAIN * spread))
