"""Blends a new track into existing keys, so that each channel is unchanged at the kept frames."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..motion import edits, filters
from .tracks import ROTATION_CHANNELS, ChannelTrack, to_channel_values, to_rotations

SAME_REPRESENTATION_TOLERANCE = 0.01  # radians, or quaternion components


def blend_track_to_keyframes(
    track: ChannelTrack,
    mode: str,
    kept_values: Array,
    kept_frames: Array,
    frame_count: int,
    decay_frames: float,
) -> ChannelTrack:
    """Return `track` with a key at every frame, corrected to match the kept keys.

    Args:
        mode: The bone's rotation mode.
        kept_values: (keys, components), the channel's existing values at `kept_frames`.
        kept_frames: (keys,), sorted frame indices.
        decay_frames: The correction decays to zero over this many frames.
    """
    frames = np.arange(frame_count)
    values = np.array(np.broadcast_to(track.values, (frame_count, track.values.shape[1])))
    key_mask = np.isin(frames, kept_frames)
    targets = values.copy()
    targets[kept_frames] = kept_values
    jump_frame = None
    if track.channel not in ROTATION_CHANNELS:
        values += filters.decay_offsets(targets - values, key_mask, decay_frames)
    elif len(kept_frames):
        rotations = edits.blend_rotations_to_keyframes(
            to_rotations(values, mode), to_rotations(targets, mode), key_mask, decay_frames
        )
        # Matched where the new keys begin: near gimbal lock, the kept ones may change branch.
        last_kept = kept_frames[np.argmax(np.diff(kept_frames, append=-1) != 1)]
        values = _match_representation(
            to_channel_values(rotations, mode), mode, last_kept, targets[last_kept]
        )
        values[kept_frames[0] : last_kept + 1] = targets[kept_frames[0] : last_kept + 1]
        # The kept keys at the end may use another representation (-q, or ±2π), and must not change.
        end_difference = np.abs(values[-1] - kept_values[-1]).max()
        if key_mask[-1] and not key_mask.all() and end_difference > SAME_REPRESENTATION_TOLERANCE:
            jump_frame = int(np.flatnonzero(~key_mask)[-1])
            values[jump_frame + 1 :] = targets[jump_frame + 1 :]
    return replace(track, frames=frames, values=values, jump_index=jump_frame)


def _match_representation(values: Array, mode: str, frame: int, reference: Array) -> Array:
    """Return the equivalent representation of `values` that is nearest `reference` at `frame`."""
    if mode == "QUATERNION":
        candidates = [values, -values]
    else:
        if mode == "AXIS_ANGLE":
            alternative = -values
            periods = np.array([2 * np.pi, 0, 0, 0])
        else:
            is_middle_axis = np.arange(3) == "XYZ".index(mode[1])
            alternative = np.where(is_middle_axis, -values, values) + np.pi
            periods = np.full(3, 2 * np.pi)
        candidates = [
            candidate + periods * np.round((reference - candidate[frame]) / (2 * np.pi))
            for candidate in (values, alternative)
        ]
    return min(candidates, key=lambda candidate: np.abs(candidate[frame] - reference).max())
