"""Finds bar lines and the metre, from each beat's odds of being a downbeat."""

import librosa
import numpy as np

from ..arrays import Array
from .conditioning import BEATS_PER_BAR

METRES = (BEATS_PER_BAR, 3)
# Log odds. Neighbouring beats share their errors, so the evidence of each one is limited.
MAX_EVIDENCE = 4
IRREGULAR_BAR_COST = 16
METRE_CHANGE_COST = 30
TRIPLE_BAR_COST = 0.3  # triple metre is the rarer
MIN_PERIODIC_BEATS = 16
MIN_PERIODICITY, PERIODICITY_WEIGHT = 0.08, 6  # of the log of a ratio of distances


def compute_triple_evidence(descriptors: list[Array]) -> float:
    """Log odds for each beat. Music in threes repeats after 3 or 6 beats, and not after 4 or 8.

    The network has heard little 6/8, and this needs no training.
    """
    if len(descriptors[0]) < MIN_PERIODIC_BEATS:
        return 0.0
    ratios = []
    for rows in descriptors:
        three, six, four, eight = (
            np.linalg.norm(rows[lag:] - rows[:-lag], axis=1).mean() + 1e-6 for lag in (3, 6, 4, 8)
        )
        ratios.append(np.log(min(four, eight) / min(three, six)))
    return float(np.clip(PERIODICITY_WEIGHT * (np.mean(ratios) - MIN_PERIODICITY), 0, MAX_EVIDENCE))


def find_bar_positions(log_odds: Array, triple_evidence: float = 0.0) -> Array:
    """Each beat's index in its bar. Bars have 4 or 3 beats, unless one is clearly cut short."""
    metres, positions = np.array([(metre, i) for metre in METRES for i in range(metre)]).T
    is_same_metre = metres[:, None] == metres
    is_regular = is_same_metre & ((positions[:, None] + 1) % metres == positions)
    costs = np.where(is_same_metre, IRREGULAR_BAR_COST, METRE_CHANGE_COST)
    transition = is_regular + np.exp(-costs) * (positions == 0)
    evidence = log_odds.clip(-MAX_EVIDENCE, MAX_EVIDENCE) - TRIPLE_BAR_COST * (metres == 3)[:, None]
    evidence = evidence * (positions == 0)[:, None] - triple_evidence * (metres != 3)[:, None]
    likelihoods = np.exp(evidence - MAX_EVIDENCE)
    path = librosa.sequence.viterbi(likelihoods, transition / transition.sum(1, keepdims=True))
    return np.asarray(positions[path])


def find_metre(bar_positions: Array) -> int:
    """The most common number of beats in a bar."""
    lengths = np.diff(np.flatnonzero(bar_positions == 0))
    return max(METRES, key=lambda metre: np.count_nonzero(lengths == metre))


def count_bar_positions(is_downbeat: Array, metre: int) -> Array:
    """Each beat's index in its bar, counting `metre` beats on and back from the downbeats."""
    indices = np.arange(len(is_downbeat))
    latest = np.maximum.accumulate(np.where(is_downbeat, indices, is_downbeat.argmax()))
    return np.asarray((indices - latest) % metre)
