"""The shipped gesture model's inputs: prosody, accents and the meanings of cue words."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..audio.transcripts import Word
from ..face.visemes import VISEME_RATE, VisemeTrack
from ..motion import filters

FRAME_RATE = 100
PROSODY_CHANNEL_COUNT = 5

ACCENT_PITCH_WEIGHT = 0.6
ACCENT_RADIUS_FRAMES = 13  # an accent is the maximum within this distance
MIN_STRESS_PROMINENCE = 0.6
MIN_ACCENT_STRENGTH = 0.3
MAX_ACCENT_STRENGTH = 1.5
# Channel scales. Trained models depend on these values.
LOUDNESS_RISE_GAIN = 10
ACCENT_PULSE_GAIN = 25
CUE_PULSE_GAIN = 3
CUE_PULSE_WIDTH_SECONDS = 0.16
CUE_PULSE_RADIUS_SECONDS = 0.4

# The pattern of the words that cue each kind of gesture. The list is model-written.
# Model files depend on this order.
MEANINGS = {
    "me": "i|i'(m|ve|d|ll)|me|my|mine|myself",
    "you": "you|you'(re|ve|d|ll)|yours?|yoursel(f|ves)",
    "no": "no|not|never|nothing|nobody|none|nope|neither|nor|cannot|\\w+n't",
    "we": "we|we'(re|ve|d|ll)|us|ours?|ourselves|together",
    "all": "all|every(one|body|thing|where)?|whole|entire|huge|enormous|completely",
    "however": "however|but|although|though|instead|besides|otherwise|whereas",
    "stop": "stop|wait|enough|halt|careful",
    "offer": "please|example|here|offer|welcome|consider|imagine",
    "there": "there|those|yonder|away|outside",
    "doubt": "maybe|perhaps|whatever|why|dunno|guess|somehow",
}


def classify_word(word: str) -> str:
    """The key of MEANINGS that the lower-case `word` matches, or "" if there is none."""
    for meaning, pattern in MEANINGS.items():
        if re.fullmatch(pattern, word):
            return meaning
    return ""


@dataclass(frozen=True, eq=False)
class Prosody:
    """Each field is (frames,) at FRAME_RATE, and 0 between phrases."""

    speaking: Array  # 1 within a phrase
    loudness: Array  # 0 to 2, relative to the local mean
    pitch: Array  # -1 to 1, relative to the local mean
    stress: Array | None = None  # the probability of a stressed vowel

    @cached_property
    def accents(self) -> tuple[Array, Array]:
        """The times in seconds, and the strengths (about 1), of the prominent syllables."""
        prominence = self.loudness**2 * (1 + ACCENT_PITCH_WEIGHT * self.pitch)
        if self.stress is not None:
            prominence = self.stress * (MIN_STRESS_PROMINENCE + np.sqrt(prominence) / 2)
        prominence = filters.smooth_gaussian(prominence, 4)
        is_maximum = prominence == filters.compute_sliding_max(prominence, ACCENT_RADIUS_FRAMES)
        peaks = np.flatnonzero(is_maximum & (prominence > MIN_ACCENT_STRENGTH))
        peaks = peaks[np.diff(peaks, prepend=-FRAME_RATE) > ACCENT_RADIUS_FRAMES]
        return peaks / FRAME_RATE, np.minimum(prominence[peaks], MAX_ACCENT_STRENGTH)

    def compute_features(self, times: Array) -> Array:
        """(len(times), PROSODY_CHANNEL_COUNT) features at `times`, in seconds.

        The channels are `speaking`, `loudness`, `pitch`, the rise in loudness, and accent pulses.
        """
        accent_times, accent_strengths = self.accents
        pulses = np.zeros(len(self.speaking))
        pulses[np.round(accent_times * FRAME_RATE).astype(int)] = accent_strengths
        columns = [
            self.speaking,
            self.loudness,
            self.pitch,
            LOUDNESS_RISE_GAIN * np.maximum(filters.compute_deltas(self.loudness), 0),
            ACCENT_PULSE_GAIN * filters.smooth_gaussian(pulses, 4),
        ]
        features = filters.smooth_gaussian(np.column_stack(columns), 1.5)
        return filters.interpolate_cubic(features, times * FRAME_RATE)


@dataclass(frozen=True, eq=False)
class Speech:
    acoustic_prosody: Prosody
    words: list[Word]
    visemes: VisemeTrack | None = None

    @cached_property
    def prosody(self) -> Prosody:
        """With the stress of `visemes`, if there are any."""
        prosody = self.acoustic_prosody
        if not self.visemes:
            return prosody
        frames = np.arange(len(prosody.speaking)) * VISEME_RATE / FRAME_RATE
        stress = np.interp(frames, np.arange(len(self.visemes.stress)), self.visemes.stress)
        return replace(prosody, stress=stress)

    @property
    def seconds(self) -> float:
        return len(self.prosody.speaking) / FRAME_RATE

    @property
    def cues(self) -> list[Word]:
        """The words that match MEANINGS, each with its meaning as its `text`."""
        classified = (word._replace(text=classify_word(word.text)) for word in self.words)
        return [cue for cue in classified if cue.text]


def compute_cue_features(cues: list[Word], times: Array) -> Array:
    """(len(times), len(MEANINGS)): a Gaussian pulse at each cue's midpoint. Times are seconds."""
    features = np.zeros((len(times), len(MEANINGS)), np.float32)
    meanings = list(MEANINGS)
    for meaning, start, end in cues:
        midpoint = (start + end) / 2
        limits = [midpoint - CUE_PULSE_RADIUS_SECONDS, midpoint + CUE_PULSE_RADIUS_SECONDS]
        frames = slice(*np.searchsorted(times, limits))
        distances = (times[frames] - midpoint) / CUE_PULSE_WIDTH_SECONDS
        features[frames, meanings.index(meaning)] += CUE_PULSE_GAIN * np.exp(-(distances**2))
    return features
