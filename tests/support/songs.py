"""Songs with known beats. `synthesis` is `backend.audio.synthesis`, from the zip or the source."""

import numpy as np

CLICK_SAMPLE_COUNT = 400


def synthesize_clicks(synthesis, beats):
    """A decaying tone at each of `beats`, in seconds. The last beat is the end of the song."""
    time = np.arange(CLICK_SAMPLE_COUNT)
    click = 0.8 * np.sin(0.3 * time) * np.exp(-time / 80)
    sample_count = round(beats[-1] * synthesis.SAMPLE_RATE)
    samples = np.zeros(sample_count + CLICK_SAMPLE_COUNT, np.float32)
    for beat in beats[:-1]:
        start = round(beat * synthesis.SAMPLE_RATE)
        samples[start : start + CLICK_SAMPLE_COUNT] = click
    return samples[:sample_count]


def synthesize_soft_then_loud(synthesis, beats, decibels=12):
    """The synthesised tune, with its first half attenuated by `decibels`."""
    samples = synthesis.synthesize_tune(beats)
    samples[: len(samples) // 2] *= 10 ** (-decibels / 20)
    return samples


def synthesize_six_eight(synthesis, eighths):
    """Bars of six `eighths`: a kick on the first, a snare on the fourth and a note on each."""
    rate = synthesis.SAMPLE_RATE
    time = np.arange(rate // 2) / rate
    kick = np.sin(2 * np.pi * 55 * time) * np.exp(-14 * time)
    snare = 0.3 * np.random.default_rng(0).normal(size=len(time)) * np.exp(-24 * time)
    samples = np.zeros(round(eighths[-1] * rate), np.float32)
    _add_sounds(samples, rate, kick, eighths[:-1:6])
    _add_sounds(samples, rate, snare, eighths[3:-1:6])
    for index, start in enumerate(eighths[:-1]):
        hertz = 220 * 2 ** (synthesis.CHORDS[index // 6 % 4][index % 3] / 12)
        note = 0.15 * np.sin(2 * np.pi * hertz * time) * np.exp(-11 * time)
        _add_sounds(samples, rate, note, [start])
    return samples / 2


def _add_sounds(samples, sample_rate, sound, times):
    for start in np.round(np.asarray(times) * sample_rate).astype(int):
        samples[start : start + len(sound)] += sound[: len(samples) - start]


def synthesize_skank(synthesis, beats):
    """Kick and snare, with chords as loud as the kick on every off-beat."""
    rate = synthesis.SAMPLE_RATE
    time = np.arange(rate // 5) / rate
    kick = np.sin(2 * np.pi * (50 * time - 5 * np.expm1(-28 * time))) * np.exp(-16 * time)
    snare = 0.2 * np.random.default_rng(1).normal(size=len(time)) * np.exp(-28 * time)
    hertz = np.outer([440, 523, 659], [1, 2, 3]).ravel()
    chord = (np.sin(2 * np.pi * np.outer(time, hertz)) / hertz).sum(1) * np.exp(-22 * time)
    samples = np.zeros(round(beats[-1] * rate), np.float32)
    _add_sounds(samples, rate, kick, beats[:-1])
    _add_sounds(samples, rate, snare, beats[1:-1:2])
    _add_sounds(samples, rate, chord * kick.std() / chord.std(), (beats[:-1] + beats[1:]) / 2)
    return samples / 3


def synthesize_form(synthesis, form, bpm=120, bar_count=8):
    """A section for each letter of `form`, over drums. Each has a melody, and B is the loudest."""
    rate, beat_count = synthesis.SAMPLE_RATE, 4 * bar_count
    beats = np.arange(beat_count + 1) * 60 / bpm
    time = np.arange(rate // 3) / rate
    sections = []
    for letter in form:
        rng = np.random.default_rng(ord(letter))
        samples = 0.6 * synthesis.synthesize_tune(beats)
        harmonics = np.arange(1, 10 if letter == "B" else 3)
        for beat, note in zip(beats[:-1], rng.choice(rng.choice(24, 4), beat_count), strict=True):
            phases = 2 * np.pi * 220 * 2 ** (note / 12) * np.outer(time, harmonics)
            tone = 0.12 * (np.sin(phases) / harmonics).sum(1) * np.hanning(len(time)) ** 0.25
            _add_sounds(samples, rate, tone, [beat])
        sections.append(samples * (1 if letter == "B" else 0.5))
    return np.concatenate(sections)


def add_crashes(synthesis, samples, times):
    """A copy of `samples` with a loud burst of noise at each of `times`, in seconds."""
    samples, rate = samples.copy(), synthesis.SAMPLE_RATE
    noise = np.random.default_rng(0).normal(0, 0.3, rate // 4)
    _add_sounds(samples, rate, noise * np.linspace(1, 0, len(noise)), times)
    return samples
