"""From viseme probabilities to the shape of the mouth, with coarticulation.

Each viseme pulls each feature of the mouth towards a target, with a dominance (Cohen and Massaro,
1993). So the lips round during the `s` of "soon", which has no opinion on rounding.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..motion import filters
from .visemes import SILENCE, VISEME_RATE, VISEMES, VOWELS, VisemeTrack

FEATURES = ("jaw", "pucker", "funnel", "stretch", "teeth")
# The target of each of FEATURES, then the dominance over the jaw and over the lips. Model-written.
_TABLE = np.array(
    [
        (0.00, 0.0, 0.0, 0.0, 0.0, 0.6, 0.3),  # sil
        (0.20, 0.0, 0.0, 0.0, 0.0, 0.6, 0.3),  # PP
        (0.10, 0.0, 0.0, 0.1, 0.5, 1.5, 0.5),  # FF
        (0.32, 0.0, 0.0, 0.1, 0.4, 0.8, 0.2),  # TH
        (0.26, 0.0, 0.0, 0.2, 0.4, 0.6, 0.1),  # DD
        (0.34, 0.0, 0.0, 0.1, 0.2, 0.4, 0.1),  # kk
        (0.20, 0.3, 0.7, 0.0, 0.9, 1.2, 0.9),  # CH
        (0.17, 0.0, 0.0, 0.5, 0.8, 1.4, 0.2),  # SS
        (0.30, 0.0, 0.0, 0.1, 0.3, 0.5, 0.1),  # nn
        (0.30, 0.4, 0.4, 0.0, 0.3, 0.7, 0.5),  # RR
        (1.00, 0.0, 0.0, 0.2, 0.3, 2.6, 0.8),  # aa
        (0.80, 0.0, 0.0, 0.6, 0.6, 1.6, 0.9),  # E
        (0.52, 0.0, 0.0, 0.9, 0.8, 1.0, 1.0),  # ih
        (0.88, 0.5, 0.7, 0.0, 0.0, 1.8, 1.6),  # oh
        (0.28, 1.0, 0.5, 0.0, 0.0, 1.1, 2.4),  # ou
        (0.68, 0.0, 0.0, 0.1, 0.2, 1.4, 0.3),  # schwa
    ]
)
TARGETS, JAW_DOMINANCE, LIP_DOMINANCE = _TABLE[:, :-2], _TABLE[:, -2], _TABLE[:, -1]
JAW_SIGMA_SECONDS, LIP_SIGMA_SECONDS = 0.024, 0.05
SHARPNESS = 1.5  # a power of the probabilities, which removes the floor of the unlikely visemes
UNSTRESSED_OPENING = 0.78  # of a vowel's jaw target
LEAD_SECONDS = 0.015  # the lips move just before they are heard
MIN_CONTACT_PROBABILITY = 0.22
CONTACT_RAMP_SECONDS = 0.045
EDGE_SECONDS = 0.08  # over which the mouth comes to rest, where the audio is cut during a word


class Mouth(NamedTuple):
    """Values are from 0 to 1."""

    features: Array  # (frames, len(FEATURES))
    visemes: Array  # (frames, len(VISEMES)) weights, for a face that has a shape for each
    closure: Array  # (frames,): the lips meet, as for p, b and m
    tuck: Array  # (frames,): the lower lip meets the upper teeth, as for f and v


def _compute_contact(probabilities: Array, times: Array) -> Array:
    """1 while the viseme is likely, and always at the one of `times` that is nearest its peak."""
    is_likely = probabilities > MIN_CONTACT_PROBABILITY
    edges = np.flatnonzero(np.diff(np.r_[False, is_likely, False])).reshape(-1, 2)
    contact = np.zeros(len(times))
    half_period = (times[1] - times[0]) / 2 if len(times) > 1 else 0
    for first, end in edges:
        run = probabilities[first:end]
        core = (first + np.flatnonzero(run > run.max() / 2)) / VISEME_RATE
        center = (core[0] + core[-1]) / 2
        radius = max(core[-1] - center, half_period)
        reach = radius + CONTACT_RAMP_SECONDS
        window = slice(*np.searchsorted(times, [center - reach, center + reach]))
        ramp = filters.smoothstep(np.abs(times[window] - center), reach, radius)
        contact[window] = np.maximum(contact[window], ramp)
    return contact


def _blend_by_dominance(weights: Array, dominance: Array, sigma_seconds: float) -> Array:
    weights = filters.smooth_gaussian(weights * dominance, sigma_seconds * VISEME_RATE)
    return weights / weights.sum(1, keepdims=True)


def compute_mouth(track: VisemeTrack, times: Array) -> Mouth:
    """At evenly spaced `times`, in seconds from the start of `track`."""
    probabilities = track.probabilities.astype(float)
    weights = probabilities**SHARPNESS
    jaw_weights = _blend_by_dominance(weights, JAW_DOMINANCE, JAW_SIGMA_SECONDS)
    lip_weights = _blend_by_dominance(weights, LIP_DOMINANCE, LIP_SIGMA_SECONDS)
    stress = filters.compute_envelope(track.stress, 1)
    jaw_weights[:, VOWELS] *= (UNSTRESSED_OPENING + (1 - UNSTRESSED_OPENING) * stress)[:, None]
    # A pause closes the mouth entirely, though the other visemes keep a little probability.
    voicing = filters.smoothstep(jaw_weights[:, SILENCE], 0.9, 0.3)[:, None]
    features = np.column_stack([jaw_weights @ TARGETS[:, 0], lip_weights @ TARGETS[:, 1:]])
    values = np.hstack([features, jaw_weights]) * voicing

    seconds = (len(values) - 1) / VISEME_RATE
    fade = filters.smoothstep(np.minimum(times, seconds - times), 0, EDGE_SECONDS)
    times = times + LEAD_SECONDS
    values = filters.interpolate_cubic(values, times * VISEME_RATE).clip(0, 1) * fade[:, None]
    closure, tuck = (
        _compute_contact(probabilities[:, VISEMES.index(name)], times) * fade
        for name in ("PP", "FF")
    )
    features, visemes = np.hsplit(values, [len(FEATURES)])
    return Mouth(features, visemes, closure, tuck * (1 - closure))
