"""Makes a dancer cross the floor when the root is given, since the captured ones stay in place."""

import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...diffusion.encodings import split_complex
from ...diffusion.smooth_root import ANKLES, TRAVEL, TURN_RATE
from ...motion import filters
from ..tracks import convert_to_track, repair_contacts

TRAVEL_PROBABILITY = 0.5
MAX_STEP = 0.03  # metres a frame
MAX_CURVATURE = 0.015  # radians a frame
MAX_ANKLE_SHIFT = 0.3  # metres; a dance whose feet stay planted for long travels more slowly


def add_travel(
    rng: Generator, features: Array, conditions: Array, mask: Array, groups: list[str]
) -> tuple[Array, Array]:
    """A `MaskAdapter` for smooth-root features. Planted feet stay, and lifted ones catch up."""
    if not mask[:, groups.index("travel")].all() or rng.random() > TRAVEL_PROBABILITY:
        return features, conditions
    turns = rng.uniform(-MAX_CURVATURE, MAX_CURVATURE) - features[:, TURN_RATE]
    angles = rng.uniform(0, 2 * np.pi) + filters.integrate_deltas(turns)
    track = convert_to_track(features)
    track[:, TRAVEL] += split_complex(rng.uniform(0, MAX_STEP) * np.exp(1j * angles))
    changes = repair_contacts(track) - features  # they are linear in the added travel
    largest_shift = np.percentile(np.abs(changes[:, ANKLES]).max(1), 97)
    return features + changes * min(MAX_ANKLE_SHIFT / (largest_shift + 1e-9), 1), conditions
