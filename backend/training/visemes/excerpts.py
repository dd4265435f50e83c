"""Random sentences in altered voices and rooms, with a label at each frame."""

import librosa
import numpy as np
from numpy.random import Generator
from scipy.signal import fftconvolve

from ...arrays import Array
from ...audio import synthesis
from ...encoders.speech_windows import MAX_WINDOW_SECONDS
from ...encoders.voice_activity import SAMPLE_RATE
from ...face.visemes import VISEME_RATE
from .phones import Phone, label_frames
from .synthesizers import Synthesizer

WORD_COUNT_RANGE = (2, 14)
COMMA_PROBABILITY = 0.06
LINE_PROBABILITY = 0.3  # of a written line, as opposed to random words
SPEED_RANGE = (0.65, 1.3)
FREQUENCY_FACTOR_RANGE = (0.78, 1.38)  # of the pitch and the formants
REVERB_PROBABILITY, MUSIC_PROBABILITY = 0.5, 0.2
EQUALIZER_BAND_COUNT, EQUALIZER_DECIBELS = 8, 5


def _sample_sentence(rng: Generator, words: list[str], lines: list[str]) -> str:
    """`words` are in order of frequency, and are drawn by Zipf's law."""
    if rng.random() < LINE_PROBABILITY:
        return lines[rng.integers(len(lines))]
    ranks = len(words) ** rng.uniform(0.2, 1, rng.integers(*WORD_COUNT_RANGE))
    parts = [words[int(rank) - 1] for rank in ranks]
    parts = [f"{part}," if rng.random() < COMMA_PROBABILITY else part for part in parts]
    return " ".join(parts).rstrip(",") + str(rng.choice(list("..?!")))


def _alter_recording(rng: Generator, samples: Array) -> Array:
    if rng.random() < REVERB_PROBABILITY:
        times = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
        response = rng.normal(size=len(times)) * np.exp(-times / rng.uniform(0.02, 0.12))
        response *= rng.uniform(0.1, 0.7) / np.linalg.norm(response)
        samples = samples + fftconvolve(samples, response)[: len(samples)]
    level = samples.std()
    if rng.random() < MUSIC_PROBABILITY:
        beats = synthesis.compute_beat_times([(rng.uniform(80, 160), MAX_WINDOW_SECONDS)])
        tune = np.resize(synthesis.synthesize_tune(beats), len(samples))
        samples = samples + tune * level / tune.std() * rng.uniform(0.05, 0.4)
    samples = samples + rng.normal(size=len(samples)) * level * 10 ** rng.uniform(-3.5, -1)
    spectrum = np.fft.rfft(samples)
    bands = np.linspace(0, 1, EQUALIZER_BAND_COUNT) ** 2 * len(spectrum)
    decibels = rng.normal(0, EQUALIZER_DECIBELS, EQUALIZER_BAND_COUNT)
    spectrum *= 10 ** (np.interp(np.arange(len(spectrum)), bands, decibels) / 20)
    samples = np.fft.irfft(spectrum, len(samples))
    return (samples / np.abs(samples).max() * rng.uniform(0.6, 1.6)).astype(np.float32)


def synthesize_excerpt(
    rng: Generator, synthesize_text: Synthesizer, words: list[str], lines: list[str]
) -> tuple[Array, Array]:
    """MAX_WINDOW_SECONDS of samples at SAMPLE_RATE, and the labels of `label_frames`."""
    factor = rng.uniform(*FREQUENCY_FACTOR_RANGE)
    sample_count = round(MAX_WINDOW_SECONDS * SAMPLE_RATE)
    parts: list[Array] = []
    phones: list[Phone] = []
    while sum(map(len, parts)) < sample_count:
        parts.append(np.zeros(round(rng.uniform(0, 0.4) * SAMPLE_RATE)))
        start = sum(map(len, parts)) / SAMPLE_RATE
        text = _sample_sentence(rng, words, lines)
        utterance = synthesize_text(text, rng.uniform(*SPEED_RANGE) / factor)
        samples = librosa.resample(
            utterance.samples, orig_sr=utterance.sample_rate * factor, target_sr=SAMPLE_RATE
        )
        parts.append(samples * rng.uniform(0.4, 1))
        phones += [
            phone._replace(start=start + phone.start / factor, end=start + phone.end / factor)
            for phone in utterance.phones
        ]
    labels = label_frames(phones, round(MAX_WINDOW_SECONDS * VISEME_RATE))
    return _alter_recording(rng, np.concatenate(parts)[:sample_count]), labels
