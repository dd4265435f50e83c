"""Beat tracking through tempo changes.

Unless stated otherwise, frames are those of `Spectrum` and beats are times in seconds.
"""

import librosa
import numpy as np
from scipy.special import expit

from ..arrays import Array
from ..motion import filters
from .spectrum import FRAME_RATE, Spectrum

EPSILON = 1e-9

# Music outside this range is danced in half or double time.
MIN_BPM = 67.0
MAX_BPM = 152.0
CANDIDATE_BPMS = np.geomspace(MIN_BPM, MAX_BPM, 166)
TEMPO_WINDOW_FRAMES = 768  # about 9 s
TEMPO_STRIDE_FRAMES = 43  # about 0.5 s
PRIOR_BPM = 120
PRIOR_WEIGHT = 0.6  # salience subtracted per squared octave from PRIOR_BPM
SALIENCE_SCALE = 4  # converts salience to a log-likelihood
TEMPO_CHANGE_COST = 0.7  # negative log-probability per step of CANDIDATE_BPMS
MAX_TEMPO_CHANGE_COST = 32

# The weight of a beat interval's squared log error, as in librosa. With less, the beat slips onto
# the off-beat for a few bars, and a section no longer lines up with its return.
TIGHTNESS = 1500
PULSE_WEIGHT = 2.7
DOWNBEAT_WEIGHT = 2
MIN_BEAT_STRENGTH = 0.12  # as a fraction of the 75th percentile
PADDING_BEATS = 3  # added beyond each end of the song
MAX_JITTER_SECONDS = 0.008
PHASE_CANDIDATE_COUNT = 96


def estimate_local_tempo(pulses: Array) -> Array:
    """(frames,) BPM: the Viterbi path through the tempo salience of (frames,) `pulses`."""
    salience = _compute_tempo_salience(_compute_autocorrelation(pulses))
    likelihoods = np.exp(SALIENCE_SCALE * (salience - salience.max(0)))
    candidates = np.arange(len(CANDIDATE_BPMS))
    distances = np.abs(np.subtract.outer(candidates, candidates))
    transition = np.exp(-np.minimum(TEMPO_CHANGE_COST * distances, MAX_TEMPO_CHANGE_COST))
    path = librosa.sequence.viterbi(likelihoods, transition / transition.sum(1, keepdims=True))
    nearest_windows = (np.arange(len(pulses)) + TEMPO_STRIDE_FRAMES // 2) // TEMPO_STRIDE_FRAMES
    return CANDIDATE_BPMS[path][np.minimum(nearest_windows, len(path) - 1)]


def _compute_autocorrelation(pulses: Array) -> Array:
    """(lags, windows), normalised at lag 0 and partly compensated for the window's taper."""
    max_lag = TEMPO_WINDOW_FRAMES // 2
    signal = filters.smooth_gaussian(pulses, 1)
    signal = np.pad(signal - filters.smooth_gaussian(signal, FRAME_RATE / 4), max_lag)
    taper = np.hanning(TEMPO_WINDOW_FRAMES)
    windows = librosa.util.frame(
        signal, frame_length=TEMPO_WINDOW_FRAMES, hop_length=TEMPO_STRIDE_FRAMES, axis=0
    )
    correlation = librosa.autocorrelate(windows * taper, max_size=max_lag)
    # The mean term keeps near-silent windows from being amplified.
    correlation /= correlation[:, :1] + 0.02 * correlation[:, 0].mean() + EPSILON
    taper_correlation = librosa.autocorrelate(taper, max_size=max_lag) / (taper @ taper)
    return (correlation / np.sqrt(taper_correlation)).T


def _compute_tempo_salience(autocorrelation: Array) -> Array:
    """(candidates, windows): a weighted sum over each tempo's beat, bars and subdivisions."""

    def sample_lag(beat_count: float) -> Array:
        lags = beat_count * 60 * FRAME_RATE / CANDIDATE_BPMS
        return filters.interpolate_cubic(autocorrelation, lags)

    # Triple metre and triplets count for less than their duple alternatives.
    bar = np.maximum(sample_lag(4), sample_lag(3) - 0.1)
    subdivision = np.maximum(sample_lag(1 / 2), 0.5 * sample_lag(1 / 3))
    salience = sample_lag(1) + 0.6 * sample_lag(2) + 0.6 * bar
    salience += 0.4 * subdivision + 0.15 * sample_lag(1 / 4)
    salience -= PRIOR_WEIGHT * np.log2(CANDIDATE_BPMS / PRIOR_BPM)[:, None] ** 2
    return salience


def _find_beat_frames(strengths: Array, periods: Array) -> Array:
    """The frames, about `periods` apart, with the highest total of `strengths` (Ellis 2007).

    librosa has the same dynamic programme, but compiles it for seconds in every new process.
    """
    intervals = np.arange(int(periods.min() / 2), int(2 * periods.max()) + 1)
    min_interval, max_interval = intervals[0], intervals[-1]
    # The leading zeros let a sequence start at any frame.
    scores = np.r_[np.zeros(max_interval), strengths]
    predecessors = np.empty(len(strengths), int)
    # Frames within `min_interval` cannot precede one another, so they are scored together.
    for start in range(0, len(strengths), min_interval):
        frames = np.arange(start, min(start + min_interval, len(strengths)))
        penalties = TIGHTNESS * np.log(intervals / periods[frames, None]) ** 2
        candidate_scores = scores[frames[:, None] - intervals + max_interval] - penalties
        scores[frames + max_interval] += candidate_scores.max(1)
        predecessors[frames] = frames - intervals[candidate_scores.argmax(1)]
    final_scores = scores[max_interval:][-int(periods[-1]) :]
    beat_frames = [len(strengths) - len(final_scores) + int(final_scores.argmax())]
    while predecessors[beat_frames[-1]] >= 0:
        beat_frames.append(predecessors[beat_frames[-1]])
    return np.array(beat_frames[::-1])


def track_beats(spectrum: Spectrum, logits: Array) -> Array:
    """Beat times in seconds, from before the song's start until after its end.

    `logits` is from `BeatNetwork.predict_frames`.
    """
    pulses, downbeat_chances = expit(logits).T
    bpms = estimate_local_tempo(pulses)
    # In half time this prefers the first and third beats to the second and fourth.
    scores = (
        PULSE_WEIGHT * pulses * (1 + DOWNBEAT_WEIGHT * downbeat_chances) / (pulses.std() + EPSILON)
    )
    frames = _find_beat_frames(scores, 60 * FRAME_RATE / bpms)

    # Beats in a silence are arbitrary: drop them, and interpolate between the audible ones.
    strengths = filters.compute_envelope(spectrum.onsets, 2)[frames]
    frames = frames[strengths > MIN_BEAT_STRENGTH * np.percentile(np.append(strengths, 0), 75)]
    if not len(frames):
        frames = np.array([pulses.argmax()])
    periods = 60 / bpms[frames]
    times = frames / FRAME_RATE
    beats_per_gap = np.maximum(np.round(2 * np.diff(times) / (periods[1:] + periods[:-1])), 1)
    indices = np.append(0, np.cumsum(beats_per_gap))
    beats = np.interp(np.arange(indices[-1] + 1), indices, times)

    beats = _extrapolate_beats(beats, periods[0], periods[-1], spectrum.seconds)
    return _remove_jitter(beats)


def _extrapolate_beats(
    beats: Array, first_period: float, last_period: float, song_seconds: float
) -> Array:
    leading_count = max(np.ceil(beats[0] / first_period), 0) + PADDING_BEATS
    trailing_count = max(np.ceil((song_seconds - beats[-1]) / last_period), 0) + PADDING_BEATS
    leading = beats[0] - first_period * np.arange(leading_count, 0, -1)
    trailing = beats[-1] + last_period * np.arange(1, trailing_count + 1)
    return np.concatenate([leading, beats, trailing])


def _remove_jitter(beats: Array) -> Array:
    """Smooths each beat by at most MAX_JITTER_SECONDS, which preserves real tempo changes."""
    padded = np.pad(beats, 3, mode="reflect", reflect_type="odd")
    corrections = filters.smooth_gaussian(padded, 1)[3:-3] - beats
    return beats + np.clip(corrections, -MAX_JITTER_SECONDS, MAX_JITTER_SECONDS)


def fit_constant_beats(spectrum: Spectrum, strengths: Array, bpm: float) -> Array:
    """Beat times at `bpm`, halved or doubled into range, in phase with (frames,) `strengths`."""
    while bpm > MAX_BPM:
        bpm /= 2
    while bpm < MIN_BPM:
        bpm *= 2
    period = 60 / bpm
    frame_times = np.arange(len(strengths)) / FRAME_RATE
    phases = np.linspace(0, period, PHASE_CANDIDATE_COUNT, endpoint=False)
    candidates = phases[:, None] + np.arange(0, spectrum.seconds, period)
    best_index = np.interp(candidates, frame_times, strengths, right=0).sum(1).argmax()
    return _extrapolate_beats(candidates[best_index], period, period, spectrum.seconds)
