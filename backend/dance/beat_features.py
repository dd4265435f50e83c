"""The inputs of the beat tracker's two networks. Trained weights depend on all of this."""

import numpy as np

from ..arrays import Array
from ..motion import filters
from .spectrum import BAND_COUNT, FRAME_RATE, PITCH_STRIDE, Spectrum

EPSILON = 1e-9
FRAMES_PER_TOKEN = 2
FRAME_FEATURE_COUNT = 2 * BAND_COUNT + 2
BASS_PITCH_COUNT = 21  # under the F below middle C
PITCH_CHANGE_FRAMES = 3  # of the semitone spectrogram
ONSET_LEAD_SECONDS = 0.03  # a beat's interval starts this early, to include its attack

SUBDIVISION_COUNT = 4
BAND_GROUP_EDGES = (0, 1, 2, 4, 7, 12, 19, 28, 38)
NOVELTY_WIDTHS = (1, 2, 3, 4, 8, 16)  # beats
SIMILARITY_LAGS = (2, 3, 4, 6, 8, 12, 16)
DESCRIPTOR_COUNT = 4
BEAT_FEATURE_COUNT = (
    2 * SUBDIVISION_COUNT * len(BAND_GROUP_EDGES)
    + DESCRIPTOR_COUNT * (len(NOVELTY_WIDTHS) + len(SIMILARITY_LAGS))
    + 2 * SUBDIVISION_COUNT
    + 1
)


def average_between(values: Array, times: Array, frame_rate: float = FRAME_RATE) -> Array:
    """(times - 1, ...) means of (frames, ...) `values` between `times`; 0 outside the song."""
    edges = np.round((times - ONSET_LEAD_SECONDS) * frame_rate).astype(int)
    edges = np.clip(edges, 0, len(values))
    sums = np.concatenate([np.zeros((1, *values.shape[1:])), np.cumsum(values, 0, np.float64)])
    return (np.diff(sums[edges], axis=0).T / np.maximum(np.diff(edges), 1)).T


def _normalize_rows(rows: Array) -> Array:
    """Rows that are much weaker than the mean stay short."""
    norms = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / (norms + 0.1 * norms.mean() + EPSILON)


def _split_pitches(spectrum: Spectrum) -> tuple[Array, Array]:
    """The bass's semitones and the other notes' chroma, as amplitudes over their surroundings."""
    amplitudes = np.sqrt(spectrum.pitches)
    floor = filters.smooth_gaussian(amplitudes.T, 2.5).T
    peaks = np.maximum(amplitudes - 0.8 * floor, 0)
    chroma = np.sqrt(peaks[:, 12:]).reshape(len(peaks), -1, 12).sum(1)
    return peaks[:, :BASS_PITCH_COUNT], chroma


def _compute_novelty(rows: Array, width: int) -> Array:
    """At each row, the distance between the means of the `width` rows before it and from it."""
    sums = np.cumsum(np.pad(rows, ((width + 1, width), (0, 0)), mode="edge"), axis=0)
    means = (sums[width:] - sums[:-width]) / width
    return np.linalg.norm(means[width : width + len(rows)] - means[: len(rows)], axis=1)


def compute_frame_features(spectrum: Spectrum) -> Array:
    """(frames, FRAME_FEATURE_COUNT) float32, at FRAME_RATE."""
    levels = (
        spectrum.compressed
        - filters.smooth_gaussian(spectrum.compressed[::16], 6).repeat(16, 0)[: len(spectrum.power)]
    )
    changes = [
        _compute_novelty(_normalize_rows(rows), PITCH_CHANGE_FRAMES)
        for rows in _split_pitches(spectrum)
    ]
    columns = np.pad(np.column_stack(changes), ((0, 1), (0, 0))).repeat(PITCH_STRIDE, 0)
    return np.hstack([2 * spectrum.flux, levels, 4 * columns[: len(levels)]], dtype=np.float32)


def subdivide_beats(beats: Array, count: int) -> Array:
    indices = np.arange((len(beats) - 1) * count + 1) / count
    return np.interp(indices, np.arange(len(beats)), beats)


def compute_beat_descriptors(spectrum: Spectrum, beats: Array) -> list[Array]:
    """The bass notes, chroma, timbre and rhythm of each beat, each (beats - 1, channels)."""
    pitch_rate = FRAME_RATE / PITCH_STRIDE
    bass, chroma = (average_between(rows, beats, pitch_rate) for rows in _split_pitches(spectrum))
    timbre = 0.1 * np.log(average_between(spectrum.power, beats) + 1e-5)
    rhythm = average_between(_group_bands(spectrum.flux), subdivide_beats(beats, SUBDIVISION_COUNT))
    return [
        _normalize_rows(bass),
        _normalize_rows(chroma),
        timbre,
        _normalize_rows(rhythm.reshape(len(beats) - 1, -1)),
    ]


def _group_bands(values: Array) -> Array:
    widths = np.diff(BAND_GROUP_EDGES, append=BAND_COUNT)
    return np.add.reduceat(values, BAND_GROUP_EDGES, axis=1) / widths


def _standardize_columns(values: Array) -> Array:
    """About the local mean, so that a dense passage does not outweigh a sparse one."""
    centered = values - filters.smooth_gaussian(values, 8)
    scale = np.sqrt(filters.smooth_gaussian(centered**2, 16))
    return centered / (scale + 0.3 * np.median(scale, axis=0) + 1e-3)


def compute_beat_features(spectrum: Spectrum, beats: Array) -> Array:
    """(beats - 1, BEAT_FEATURE_COUNT) float32. They describe change, so they suit any key."""
    count, subdivisions = len(beats) - 1, subdivide_beats(beats, SUBDIVISION_COUNT)
    columns = []
    for rows in compute_beat_descriptors(spectrum, beats):
        columns += [_compute_novelty(rows, width) for width in NOVELTY_WIDTHS]
        for lag in SIMILARITY_LAGS:
            earlier = np.pad(rows, ((lag, 0), (0, 0)), mode="edge")[:count]
            columns.append(np.linalg.norm(rows - earlier, axis=1))
    fine_columns = [
        _compute_novelty(
            _normalize_rows(average_between(rows, subdivisions, FRAME_RATE / PITCH_STRIDE)),
            SUBDIVISION_COUNT,
        )
        for rows in _split_pitches(spectrum)
    ]
    for values in (spectrum.flux, spectrum.compressed):
        fine_columns.append(average_between(_group_bands(values), subdivisions))
    fine = _standardize_columns(np.column_stack(fine_columns)).reshape(count, -1)
    log_periods = 2 * np.log(2 * np.diff(beats))
    return np.column_stack(
        [_standardize_columns(np.column_stack(columns)), fine, log_periods]
    ).astype(np.float32)
