"""A song's mel spectrogram, and the onsets, loudness and music features computed from it."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import librosa
import numpy as np

from ..arrays import Array
from ..audio.decoding import SAMPLE_RATE
from ..motion import filters

HOP_LENGTH = 256
FFT_SIZE = 1024
BAND_COUNT = 48
FRAME_RATE = SAMPLE_RATE / HOP_LENGTH
PITCH_STRIDE = 4  # frames to one of the semitone spectrogram
LOWEST_PITCH, PITCH_COUNT = 33, 60  # from A1, as a MIDI note
FEATURE_FPS = 30  # of the `paper` config's music features
MFCC_COUNT = 13
BASS_BANDS = slice(0, 3)  # under 250 Hz
CHUNK_FRAMES = 4096  # transformed at a time, which bounds the memory for long songs
SILENCE_POWER = 1e-5  # as a fraction of the peak; such frames are left out of the normalisation
LEVEL_STRIDE = 8  # frames between samples of the local level
LOUDNESS_EXPONENT = 0.3  # of each band's power, so that a fuller sound counts as a louder one
LOG_COMPRESSION = 600
FLUX_LAG_FRAMES = 2
# Onset weights, interpolated between these bands. Treble is low because hi-hats play off the beat.
ONSET_WEIGHT_BANDS = (1, 4, 28, BAND_COUNT)
ONSET_WEIGHTS = (4, 1, 0.8, 0.25)


class BandPowers(NamedTuple):
    """The fields of `Spectrum`, before they are normalised."""

    mel: Array
    chroma: Array
    pitches: Array


@cache
def _create_filter_banks() -> tuple[Array, Array]:
    """Mel bands and chroma for the short transform, and semitones for the long one."""
    mel_filters = librosa.filters.mel(
        sr=SAMPLE_RATE, n_fft=FFT_SIZE, n_mels=BAND_COUNT, fmin=20, norm=None
    )
    chroma_filters = librosa.filters.chroma(sr=SAMPLE_RATE, n_fft=FFT_SIZE)
    hertz = librosa.fft_frequencies(sr=SAMPLE_RATE, n_fft=PITCH_STRIDE * FFT_SIZE)
    pitches = LOWEST_PITCH + np.arange(PITCH_COUNT)
    distances = np.abs(librosa.hz_to_midi(np.maximum(hertz, 1)) - pitches[:, None])
    pitch_filters = np.maximum(1 - distances, 0).astype(np.float32) / PITCH_STRIDE**2
    return np.concatenate([mel_filters, chroma_filters]), pitch_filters


def _filter_spectrogram(samples: Array, filter_bank: Array, stride: int) -> Array:
    """(frames, bands), from a transform whose size and hop are `stride` times the usual ones."""
    fft_size, hop_length, chunk_frames = (
        stride * FFT_SIZE,
        stride * HOP_LENGTH,
        CHUNK_FRAMES // stride,
    )
    bin_count = np.flatnonzero(filter_bank.any(0))[-1] + 1
    padded = np.pad(samples, fft_size // 2)
    chunks = []
    for start in range(0, len(samples) + 1, chunk_frames * hop_length):
        chunk = padded[start : start + (chunk_frames - 1) * hop_length + fft_size]
        bins = librosa.stft(chunk, n_fft=fft_size, hop_length=hop_length, center=False)[:bin_count]
        chunks.append((filter_bank[:, :bin_count] @ (bins.real**2 + bins.imag**2)).T)
    return np.concatenate(chunks)


def convert_to_decibels(perceived_loudness: Array) -> Array:
    return 10 / LOUDNESS_EXPONENT * np.log10(perceived_loudness + 1e-6)


def compute_band_powers(samples: Array) -> BandPowers:
    short_filters, pitch_filters = _create_filter_banks()
    mel, chroma = np.split(_filter_spectrogram(samples, short_filters, 1), [BAND_COUNT], axis=1)
    return BandPowers(mel, chroma, _filter_spectrogram(samples, pitch_filters, PITCH_STRIDE))


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Frames are at FRAME_RATE."""

    power: Array  # (frames, BAND_COUNT); the 95th percentile of its sum over bands is 1
    chroma: Array  # (frames, 12)
    pitches: Array  # (frames / PITCH_STRIDE, PITCH_COUNT) power by semitone
    seconds: float

    @classmethod
    def from_samples(cls, samples: Array) -> "Spectrum":
        """`samples` is mono, at SAMPLE_RATE."""
        return cls.from_powers(compute_band_powers(samples), len(samples) / SAMPLE_RATE)

    @classmethod
    def from_powers(cls, powers: BandPowers, seconds: float) -> "Spectrum":
        total_power = powers.mel.sum(1)
        level = np.percentile(total_power[total_power > SILENCE_POWER * total_power.max()], 95)
        return cls(powers.mel / level, powers.chroma / level, powers.pitches / level, seconds)

    @cached_property
    def loudness(self) -> Array:
        """(frames,) power summed over all bands."""
        return self.power.sum(1)

    @cached_property
    def perceived_loudness(self) -> Array:
        """(frames,) for `convert_to_decibels`."""
        return (self.power**LOUDNESS_EXPONENT).mean(1)

    @cached_property
    def compressed(self) -> Array:
        """(frames, BAND_COUNT) log power, normalised by the local level."""
        noise_floor = self.loudness[LEVEL_STRIDE // 2 :: LEVEL_STRIDE].mean() * 1e-3
        coarse_level = filters.compute_envelope(self.loudness[::LEVEL_STRIDE] + noise_floor, 8)
        level = np.repeat(coarse_level, LEVEL_STRIDE)[: len(self.power), None]
        return np.log1p(LOG_COMPRESSION * self.power / (level.astype(np.float32) + 1e-4))

    @cached_property
    def flux(self) -> Array:
        """(frames, BAND_COUNT) the rise of `compressed`."""
        delayed = np.pad(self.compressed, ((FLUX_LAG_FRAMES, 0), (0, 0)))[:-FLUX_LAG_FRAMES]
        return np.maximum(self.compressed - delayed, 0)

    @cached_property
    def onsets(self) -> Array:
        """(frames,) onset strength: `flux` weighted by band."""
        return self.flux @ np.interp(np.arange(BAND_COUNT), ONSET_WEIGHT_BANDS, ONSET_WEIGHTS)

    def compute_music_features(self, beats: Array, frame_count: int) -> Array:
        """(frame_count, 29) float32 music features at FEATURE_FPS. `beats` is in seconds.

        The channels are 13 MFCCs, 12 chroma, loudness, onsets, bass onsets and beat pulses.
        """
        pulses = np.zeros(len(self.power))
        pulses[np.clip(np.round(beats * FRAME_RATE).astype(int), 0, len(pulses) - 1)] = 1
        decibels = librosa.power_to_db(self.power.T, amin=1e-7)
        columns: list[Array] = [
            librosa.feature.mfcc(S=decibels, n_mfcc=MFCC_COUNT).T,
            self.chroma / (self.chroma.max(1, keepdims=True) + 1e-6),
            np.log(self.loudness + 1e-5),
            self.onsets,
            self.flux[:, BASS_BANDS].sum(1),
            filters.smooth_gaussian(pulses, 3),
        ]
        features = filters.smooth_gaussian(np.column_stack(columns), 1)
        frames = np.arange(frame_count) * FRAME_RATE / FEATURE_FPS
        return filters.interpolate_cubic(features, frames).astype(np.float32)
