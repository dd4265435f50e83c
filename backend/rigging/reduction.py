"""Keyframe reduction to whole poses: every channel is keyed on the same few frames.

Keys start at the footfalls, and are added where a joint's error peaks, which is at its extremes.
They are then shifted and removed while the error stays within the tolerance.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..motion import quaternions as quat
from ..motion.contacts import find_contact_onsets
from .anatomy import Anatomy
from .body_points import predict_body_points
from .fitting import RigFit
from .rig import REST_BASIS
from .solver import RigSolver
from .splines import fit_splines
from .tracks import ChannelTrack, to_rotations

TOLERANCE_FRACTION = 0.97  # of the tolerance; the rest covers what `predict_body_points` omits
CONTROL_RIG_TOLERANCE_FRACTION = 0.85
EDIT_STRIDE = 3  # keys this far apart hardly interact, so all of them are edited in one trial
REMOVAL_ROUNDS = 2
MAX_SEARCHED_FRAMES = 1200  # in a longer take, keys are not shifted, which would take seconds

MeasureErrors = Callable[[Array], Array]  # from key frames to each frame's error, in tolerances


def reduce_keys(
    tracks: list[ChannelTrack], fit: RigFit, anatomy: Anatomy, tolerance: float
) -> list[ChannelTrack]:
    """Replace the dense tracks with Bezier tracks that share their frames.

    No joint deviates by more than `tolerance`, in armature units. Tracks with at most two keys
    are returned unchanged.
    """
    dense_tracks = [track for track in tracks if len(track.frames) > 2]
    if not dense_tracks:
        return tracks
    samples = np.hstack([track.values for track in dense_tracks], dtype=np.float32)
    boundaries = np.cumsum([track.values.shape[1] for track in dense_tracks])[:-1]
    is_exact = fit.controls.poseable is None
    tolerance *= TOLERANCE_FRACTION if is_exact else CONTROL_RIG_TOLERANCE_FRACTION

    def predict_points(columns: Array) -> list[Array]:
        bases = dict(fit.bases)
        for track, values in zip(dense_tracks, np.split(columns, boundaries, axis=1), strict=True):
            bone, basis = anatomy.rig.bones[track.bone], bases.get(track.bone, REST_BASIS)
            if bone.is_object:  # its channels are in its parent's space
                continue
            if track.channel == "location":
                bases[track.bone] = basis._replace(location=values)
            elif track.channel != "scale":
                bases[track.bone] = basis._replace(rotation=to_rotations(values, bone.mode))
        solver = RigSolver(anatomy.rig, fit.controls, {}, {}, bases)
        return predict_body_points(anatomy, fit.controls, solver)

    expected = predict_points(samples)

    def measure_errors(keys: Array) -> Array:
        errors = np.zeros(len(samples))
        for actual, point in zip(
            predict_points(fit_splines(samples, keys).samples), expected, strict=True
        ):
            np.maximum(errors, quat.norm(actual - point), out=errors)
        return errors / tolerance

    keys = _choose_keys(
        np.union1d([0, len(samples) - 1], find_contact_onsets(fit.poses)), measure_errors
    )
    splines = fit_splines(samples, keys)
    values, slopes = (np.split(array, boundaries, axis=1) for array in splines[:2])
    return [track for track in tracks if len(track.frames) <= 2] + [
        replace(track, frames=keys, values=values[index], slopes=slopes[index])
        for index, track in enumerate(dense_tracks)
    ]


def _choose_keys(required: Array, measure_errors: MeasureErrors) -> Array:
    keys, errors = _add_keys(required, measure_errors)
    for _ in range(REMOVAL_ROUNDS if len(errors) <= MAX_SEARCHED_FRAMES else 0):
        for step in (1, -1):
            for phase in range(2):
                keys, errors = _shift_keys(keys, errors, required, phase, step, measure_errors)
        for phase in range(EDIT_STRIDE):
            keys = _remove_keys(keys, required, phase, measure_errors)
        errors = measure_errors(keys)
    if len(errors) > MAX_SEARCHED_FRAMES:
        keys = _remove_keys(keys, required, 0, measure_errors)
    return _add_keys(keys, measure_errors)[0]


def _add_keys(keys: Array, measure_errors: MeasureErrors) -> tuple[Array, Array]:
    """Split each segment that exceeds the tolerance, until none does. Return the errors too."""
    while True:
        errors = measure_errors(keys)
        new_keys = []
        peaks = np.maximum.reduceat(errors, keys)
        for index in np.flatnonzero(peaks > 1).tolist():
            # An error at a key, or in a segment that cannot be split, is due to a neighbour.
            nearby = range(max(index - 1, 0), min(index + 2, len(keys) - 1))
            if index == len(keys) - 1 or keys[index + 1] - keys[index] < 2:
                index = max(nearby, key=lambda item: keys[item + 1] - keys[item])
            start, end = keys[index : index + 2]
            if end - start > 1:  # half way to the middle, as a key beside another does little
                peak = start + 1 + errors[start + 1 : end].argmax()
                new_keys.append((2 * peak + start + end + 2) // 4)
        if not new_keys:
            return keys, errors
        keys = np.union1d(keys, new_keys)


def _select_editable(keys: Array, required: Array, phase: int, stride: int) -> Array:
    indices = np.arange(1 + phase, len(keys) - 1, stride)
    return indices[~np.isin(keys[indices], required)]


def _compute_local_peaks(errors: Array, keys: Array, indices: Array) -> Array:
    """Return the largest error in the two segments beside each of the keys at `indices`."""
    peaks = np.maximum.reduceat(errors, keys)
    return np.maximum(peaks[indices - 1], peaks[indices])


def _shift_keys(
    keys: Array,
    errors: Array,
    required: Array,
    phase: int,
    step: int,
    measure_errors: MeasureErrors,
) -> tuple[Array, Array]:
    indices = _select_editable(keys, required, phase, 2)
    indices = indices[keys[indices + step] != keys[indices] + step]
    trial = keys.copy()
    trial[indices] += step
    peaks = _compute_local_peaks(measure_errors(trial), keys, indices)
    worse = indices[peaks >= _compute_local_peaks(errors, keys, indices)]
    trial[worse] = keys[worse]
    return trial, measure_errors(trial)


def _remove_keys(keys: Array, required: Array, phase: int, measure_errors: MeasureErrors) -> Array:
    indices = _select_editable(keys, required, phase, EDIT_STRIDE)
    peaks = _compute_local_peaks(measure_errors(np.delete(keys, indices)), keys, indices)
    return np.delete(keys, indices[peaks <= 1])
