"""Composes smooth-root features: time warps, crossfades and the repair of foot contacts.

A *track* is float32 features with four more columns: each ankle's horizontal world velocity, in
the root's axes, as it was captured. Edits that would make planted feet slide leave those columns
alone, and `repair_contacts` then moves the ankles to agree with them.
"""

import numpy as np

from ..arrays import Array
from ..diffusion import smooth_root as channels
from ..motion import filters

FEATURES = slice(0, -4)
ANKLE_VELOCITY = slice(-4, None)
PLANTED_STIFFNESS = 3000.0
RELEASE_FRAMES = 5.0
MIN_STEP_DISTANCE = 0.05  # metres between two stances, from which a foot steps rather than creeps
MAX_STEP_LIFT = 0.06


def _get_ankles(features: Array) -> Array:
    """(frames, 2) complex floor positions about the root."""
    return filters.to_floor(features[:, channels.ANKLES].reshape(-1, 2, 3))


def _compute_ankle_velocity(features: Array) -> Array:
    ankles = _get_ankles(features)
    turn = np.exp(1j * features[:, channels.TURN_RATE, None])
    following = ankles + filters.compute_deltas(ankles)
    return features[:, :1] + 1j * features[:, 1:2] + following * turn - ankles


def convert_to_track(features: Array) -> Array:
    velocity = _compute_ankle_velocity(features)
    return np.hstack([features, velocity.real, velocity.imag], dtype=np.float32)


def read_track(features: Array, frames: Array, speed: float | Array) -> Array:
    """The track at fractional `frames`, played at `speed`. Past its ends the clip stands still."""
    low = max(int(frames.min()) - 1, 0)
    window = features[min(low, len(features) - 2) : max(int(frames.max()) + 3, 2)]
    offset = min(low, len(features) - 2)
    resampled = filters.interpolate_cubic(window.astype(np.float32), frames - offset)
    is_inside = (frames >= 0) & (frames < len(features) - 1)
    resampled[:, channels.ROOT_VELOCITY] *= speed * is_inside[:, None]
    return convert_to_track(resampled)


def hold_track(track: Array, frame_count: int) -> Array:
    """The last pose of `track`, at rest."""
    held = np.repeat(track[-1:], frame_count, axis=0)
    held[:, channels.ROOT_VELOCITY] = held[:, ANKLE_VELOCITY] = 0
    return held


def crossfade_tracks(first: Array, second: Array, overlap: int) -> Array:
    """Blends the last `overlap` frames of `first` with the first of `second`.

    A foot that is planted in both, at different spots, takes a step.
    """
    outgoing, incoming = first[-overlap:], second[:overlap]
    progress = (np.arange(overlap) + 0.5) / overlap
    blend = outgoing + filters.smoothstep(progress, 0, 1)[:, None] * (incoming - outgoing)
    contacts = np.minimum(outgoing[:, channels.CONTACTS], incoming[:, channels.CONTACTS])
    blend[:, channels.CONTACTS] = contacts
    distances = np.abs(_get_ankles(incoming) - _get_ankles(outgoing)).mean(0)
    stepping = np.flatnonzero((distances > MIN_STEP_DISTANCE) & (contacts.min(0) > 0.5))
    for order, foot in enumerate(stepping):
        arc = np.sin(np.pi * np.clip(progress * len(stepping) - order, 0, 1))
        blend[:, channels.CONTACTS.start + foot] *= arc < 1e-3
        lift = min(0.3 * distances[foot], MAX_STEP_LIFT)
        blend[:, channels.ANKLES.start + 3 * foot + 1] += lift * arc**2
    return np.vstack([first[:-overlap], blend, second[overlap:]], dtype=np.float32)


def repair_contacts(track: Array) -> Array:
    """The features of `track`, with each planted ankle moving as it did when captured."""
    features = track[:, FEATURES].copy()
    captured = track[:, ANKLE_VELOCITY]
    error = captured[:, :2] + 1j * captured[:, 2:] - _compute_ankle_velocity(features)
    direction = np.exp(1j * filters.integrate_deltas(features[:, channels.TURN_RATE]))
    planted = features[:, channels.CONTACTS].clip(0, 1).astype(float)
    pull = np.full(len(track), RELEASE_FRAMES**-2)
    for foot in range(2):
        stiffness = 1 + PLANTED_STIFFNESS * planted[:, foot] ** 6
        change = error[:, foot] * direction * planted[:, foot]
        shift = filters.solve_spring_chain(change, stiffness, pull) / direction
        features[:, channels.ANKLES.start + 3 * foot] += shift.imag
        features[:, channels.ANKLES.start + 3 * foot + 2] += shift.real
    return features
