"""Voice activity, loudness and pitch. None of them depends on the language."""

import math
from dataclasses import dataclass

import librosa
import numpy as np

from ..arrays import Array
from ..audio import decoding
from ..encoders.voice_activity import SAMPLE_RATE, find_phrases
from ..motion import filters
from .speech import FRAME_RATE, Prosody

HOP_LENGTH = SAMPLE_RATE // FRAME_RATE
CHUNK_SAMPLES = 60 * SAMPLE_RATE  # analysed at a time, which bounds the memory for long recordings
SILENCE_AMPLITUDE = 1e-3  # as a fraction of the peak; such frames are left out of the normalisation
FFT_SIZE = 512
VOWEL_BINS = slice(10, 96)  # 300 to 3,000 Hz
MIN_PITCH_HZ = 65
MAX_PITCH_HZ = 450
PITCH_WINDOW_SAMPLES = 640
MAX_PITCH_STEP = 0.05  # octaves per frame; a larger step is a tracking error
LOCAL_MEAN_SECONDS = 2  # the sigma of the mean to which loudness and pitch are relative
UNIT_LOUDNESS_POWER = 3  # the multiple of the local mean power at which `loudness` is 1
MAX_LOUDNESS = 2
VOICED_LOUDNESS_RANGE = (0.25, 0.5)  # over which `pitch` fades in
PITCH_GAIN = 3  # per octave


@dataclass(frozen=True, eq=False)
class Voice:
    samples: Array  # at SAMPLE_RATE; the 99th percentile of the frames' peaks is 1
    phrases: list[tuple[float, float]]  # the start and end of each, in seconds

    @classmethod
    def from_samples(cls, samples: Array) -> "Voice":
        """`samples` is mono, at `decoding.SAMPLE_RATE`."""
        samples = librosa.resample(samples, orig_sr=decoding.SAMPLE_RATE, target_sr=SAMPLE_RATE)
        frames = samples[: len(samples) // HOP_LENGTH * HOP_LENGTH].reshape(-1, HOP_LENGTH)
        peaks = np.abs(frames).max(1)
        loud_peak = np.percentile(peaks[peaks > SILENCE_AMPLITUDE * peaks.max()], 99)
        samples = samples / np.float32(loud_peak)
        return cls(samples, find_phrases(samples))

    def compute_prosody(self) -> Prosody:
        """Loudness and pitch relative to the speaker's local means."""
        chunks = [
            _compute_vowel_power_and_pitch(self.samples[start : start + CHUNK_SAMPLES])
            for start in range(0, len(self.samples), CHUNK_SAMPLES)
        ]
        power, pitch = np.concatenate(chunks, axis=1)
        speaking = np.zeros(len(power))
        for start, end in self.phrases:
            speaking[round(start * FRAME_RATE) : round(end * FRAME_RATE)] = 1
        power = filters.smooth_gaussian(power, 2) * speaking
        relative_power = power / _compute_local_mean(power, speaking)
        loudness = np.sqrt(relative_power / UNIT_LOUDNESS_POWER) * speaking

        voicing = filters.smoothstep(loudness, *VOICED_LOUDNESS_RANGE)
        is_stable = np.abs(filters.compute_deltas(pitch)) < MAX_PITCH_STEP
        weights = np.where(is_stable, voicing, 0) + 1e-6
        pitch = filters.smooth_gaussian(pitch * weights, 3) / filters.smooth_gaussian(weights, 3)
        pitch = PITCH_GAIN * (pitch - _compute_local_mean(pitch, weights))
        return Prosody(
            speaking=filters.smooth_gaussian(speaking, 3),
            loudness=np.minimum(loudness, MAX_LOUDNESS),
            pitch=np.clip(pitch, -1, 1) * voicing,
        )


def _compute_local_mean(values: Array, weights: Array) -> Array:
    sigma = LOCAL_MEAN_SECONDS * FRAME_RATE
    weighted_sum = filters.smooth_gaussian(values * weights, sigma)
    return (weighted_sum + 1e-12) / (filters.smooth_gaussian(weights, sigma) + 1e-9)


def _compute_vowel_power_and_pitch(samples: Array) -> Array:
    """(2, frames): the power in VOWEL_BINS, and the pitch as log2 of hertz."""
    frame_count = math.ceil(len(samples) / HOP_LENGTH)
    padded = np.pad(samples, (0, 2 * FFT_SIZE))  # a last chunk may be shorter than one window
    bins = librosa.stft(padded, n_fft=FFT_SIZE, hop_length=HOP_LENGTH)[VOWEL_BINS]
    pitch = librosa.yin(
        padded,
        fmin=MIN_PITCH_HZ,
        fmax=MAX_PITCH_HZ,
        sr=SAMPLE_RATE,
        frame_length=PITCH_WINDOW_SAMPLES,
        hop_length=HOP_LENGTH,
    )
    return np.array([(np.abs(bins) ** 2).sum(0), np.log2(pitch)])[:, :frame_count]
