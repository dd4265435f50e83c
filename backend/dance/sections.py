"""Divides a song into sections at bar lines, and finds which of them repeat an earlier one."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter1d

from ..arrays import Array
from .beat_features import average_between, compute_beat_descriptors
from .section_names import VERSE, name_sections
from .spectrum import Spectrum, convert_to_decibels

SAMPLES_PER_BAR = 4
DESCRIPTOR_WEIGHTS = (0.2, 0.35, 0.3, 0.15)  # bass notes, chroma, timbre and rhythm
CONTEXT_BARS = 4  # on each side of a boundary
MIN_SECTION_BARS, MAX_SECTION_BARS = 2, 16
MIN_SECTION_SECONDS = 6.5
BOUNDARY_COST = 0.9  # in standard deviations of the novelty
SPLIT_COST = 0.8  # more, for a boundary within a passage that repeats
PHRASE_BONUSES = {8: 0.7, 4: 0.45, 2: 0.1}  # for a length that is a multiple of these bars
EDGE_WEIGHT = 0.3  # of the novelty at the ends of a repeat
BASE_SIMILARITY = 0.25  # a bar that matches better than this adds to a repeat's score
RELATIVE_SIMILARITY = 0.7  # of the best repeat, for another one
MIN_LAG_SECTIONS = 2  # times the shortest section; a riff that repeats sooner is not a section
MAX_SEARCH_BARS = 300  # a longer recording is searched in parts
MIN_REPEAT_SIMILARITY = 0.45  # a correlation
MAX_REPEAT_LEVEL_DB = 5


@dataclass(frozen=True, kw_only=True)
class Section:
    start: int  # the index of its first beat
    end: int
    name: str  # sections with the same name are the same music, from their first bar
    mirrored: bool = False  # whether its moves are suggested as a mirror image


def _compute_bar_features(spectrum: Spectrum, beats: Array, edges: Array) -> Array:
    """A row for each bar, whose dot products are correlations. `edges` are beat indices."""
    fractions = np.arange(SAMPLES_PER_BAR) / SAMPLES_PER_BAR
    indices = (edges[:-1, None] + fractions * np.diff(edges)[:, None]).astype(int)
    parts = []
    for rows, weight in zip(
        compute_beat_descriptors(spectrum, beats), DESCRIPTOR_WEIGHTS, strict=True
    ):
        bars = rows[indices].reshape(len(indices), -1)
        bars -= np.median(bars, axis=0)
        norms = np.linalg.norm(bars, axis=1, keepdims=True)
        parts.append(weight**0.5 * bars / (norms + 1e-9))
    return np.hstack(parts)


def _compute_novelty(similarity: Array) -> Array:
    """(bars + 1,) standardised: how much both the sound and the pattern of repeats change."""
    count = len(similarity)
    lags = (np.arange(count)[:, None] + np.arange(count)) % count
    by_lag = np.take_along_axis(similarity, lags, axis=1)
    novelty = np.zeros(count + 1)
    for rows in (similarity, np.maximum(by_lag, 0)):
        sums = np.cumsum(
            np.pad(rows, ((CONTEXT_BARS + 1, CONTEXT_BARS), (0, 0)), "symmetric"), axis=0
        )
        for width in (CONTEXT_BARS // 2, CONTEXT_BARS):
            before, at, after = (
                sums[CONTEXT_BARS + shift :][: count + 1] for shift in (-width, 0, width)
            )
            change = np.linalg.norm(after - 2 * at + before, axis=1)
            novelty += change / (change.std() + 1e-9)
    return np.asarray((novelty - novelty.mean()) / (novelty.std() + 1e-9))


def _find_repeat(
    similarity: Array, novelty: Array, levels: Array, is_free: Array, lengths: range
) -> list[tuple[int, int]]:
    """The spans of the passage that best repeats within the `is_free` bars, or none."""
    count = len(similarity)
    diagonal_sums = np.zeros((count + 1, count + 1))
    for row in range(count):
        diagonal_sums[row + 1, 1:] = diagonal_sums[row, :-1] + similarity[row]
    min_lag = MIN_LAG_SECTIONS * lengths.start
    best_score, best_spans = 0.0, []
    for length in lengths:
        if 2 * length > count:
            break
        matches = (diagonal_sums[length:, length:] - diagonal_sums[:-length, :-length]) / length
        span_levels = sliding_window_view(levels, length).mean(1)
        is_span_free = sliding_window_view(is_free, length).all(1)
        matches *= np.abs(span_levels[:, None] - span_levels) < MAX_REPEAT_LEVEL_DB
        matches *= is_span_free[:, None] & is_span_free
        np.fill_diagonal(matches, np.inf)
        # The tie-break keeps equal matches, as of an exact loop, from overlapping.
        peaks = matches - 1e-6 * np.arange(len(matches))
        is_repeat = peaks == maximum_filter1d(peaks, 2 * max(length, min_lag) - 1, axis=1)
        np.fill_diagonal(matches, 0)
        best_matches = (matches * is_repeat).max(1, keepdims=True)
        is_repeat &= matches > np.maximum(MIN_REPEAT_SIMILARITY, RELATIVE_SIMILARITY * best_matches)
        edge_scores = EDGE_WEIGHT * (novelty[:-length] + novelty[length:])
        edge_scores += _get_phrase_bonus(length) - BOUNDARY_COST
        gains = length * (matches - BASE_SIMILARITY) + edge_scores
        scores = ((gains * is_repeat).sum(1) + edge_scores) * is_repeat.any(1)
        if scores.max() > best_score:
            starts = sorted([scores.argmax(), *np.flatnonzero(is_repeat[scores.argmax()])])
            best_score, best_spans = scores.max(), [(start, start + length) for start in starts]
    return best_spans


def _get_phrase_bonus(length: int) -> float:
    return max((bonus for bars, bonus in PHRASE_BONUSES.items() if length % bars == 0), default=0)


def _divide_passage(novelty: Array, first_bar: int, end_bar: int, lengths: range) -> list[int]:
    """The section starts in a passage, by novelty and regular lengths."""
    best: dict[int, tuple[float, list[int]]] = {first_bar: (0, [])}
    for end in range(first_bar + lengths.start, end_bar + 1):
        best[end] = max(
            (score + novelty[end] + _get_phrase_bonus(end - start) - BOUNDARY_COST, [*path, start])
            for start, (score, path) in best.items()
            if end - start in lengths
        )
    return best[end_bar][1] if end_bar in best else []


def _label_bars(similarity: Array, levels: Array, min_bars: int) -> dict[int, int]:
    """The label of each section, by its first bar. A label is the bar where it is first heard."""
    novelty, is_free = _compute_novelty(similarity), np.ones(len(similarity), bool)
    lengths = range(min_bars, max(MAX_SECTION_BARS, 2 * min_bars) + 1)
    labels: dict[int, int] = {}
    while spans := _find_repeat(similarity, novelty, levels, is_free, lengths):
        # A verse and its chorus can repeat as one passage.
        mean_novelty = np.mean([novelty[start : end + 1] for start, end in spans], axis=0)
        offsets = _divide_passage(mean_novelty - SPLIT_COST, 0, len(mean_novelty) - 1, lengths)
        for start, end in spans:
            labels |= {int(start + offset): int(spans[0][0] + offset) for offset in offsets}
            is_free[start:end] = False
    # A passage that is too short for a section joins the one before it.
    for start, end in np.flatnonzero(np.diff(is_free, prepend=False, append=False)).reshape(-1, 2):
        labels |= {bar: bar for bar in _divide_passage(novelty, int(start), int(end), lengths)}
    return dict(sorted(({0: 0} | labels).items()))


def find_sections(spectrum: Spectrum, beats: Array, bar_positions: Array) -> list[Section]:
    """Sections that cover the whole bars of the song. A song with none has one section."""
    edges = np.flatnonzero((bar_positions == 0) & (beats > -0.1) & (beats < spectrum.seconds + 0.1))
    if len(edges) < 2:
        return [Section(start=0, end=len(beats) - 1, name=VERSE)]
    features = _compute_bar_features(spectrum, beats, edges)
    levels = convert_to_decibels(average_between(spectrum.perceived_loudness, beats[edges]))
    min_bars = max(MIN_SECTION_BARS, round(MIN_SECTION_SECONDS / np.median(np.diff(beats[edges]))))
    labels: dict[int, int] = {}
    for bars in np.array_split(np.arange(len(levels)), len(levels) // MAX_SEARCH_BARS + 1):
        part_labels = _label_bars(features[bars] @ features[bars].T, levels[bars], min_bars)
        labels |= {bars[start]: bars[label] for start, label in part_labels.items()}
    spans = list(pairwise([*labels, len(levels)]))
    names = name_sections(list(labels.values()), np.array([levels[a:b].mean() for a, b in spans]))
    return [
        Section(start=int(edges[start]), end=int(edges[end]), name=name, mirrored=mirrored)
        for (start, end), (name, mirrored) in zip(spans, names, strict=True)
    ]
