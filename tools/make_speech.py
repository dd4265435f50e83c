"""Adds synthesised speech to a gesture clip directory, as input for composed training examples.

It needs espeak-ng, and the packages of the `dev` group. The lines in lines.txt are model-written.
"""

import argparse
import io
import json
import subprocess
from collections.abc import Callable
from pathlib import Path

import librosa
import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from piper_tts import PiperVoice, SynthesisConfig

SAMPLE_RATE = 22050
MIN_CLIP_SECONDS = 45
PIPER_VOICES = ("ljspeech", "john")
ESPEAK_VOICES = (
    "en-us+m3",
    "en-gb+f3",
    "en-gb-scotland+m1",
    "en-us+f5",
    "en-029+m7",
    "en-gb-x-rp+f2",
)
CLIPS_PER_PIPER_VOICE = 14
CLIPS_PER_ESPEAK_VOICE = 2
VALIDATION_INTERVAL = 13  # the last clip of each this many is a validation clip
ESPEAK_WORDS_PER_MINUTE = 160
PAUSE_SECONDS = (0.05, 0.3, 0.7, 1.5, 5)
PAUSE_PROBABILITIES = (0.3, 0.32, 0.2, 0.1, 0.08)
ECHO_COUNT = 6
LINES = Path(__file__).with_name("lines.txt").read_text("utf-8").splitlines()

Samples = NDArray[np.floating]
Synthesizer = Callable[[str, float], Samples]  # from a line of text and a speed factor


def create_piper_synthesizer(voice_name: str) -> Synthesizer:
    """Downloads the voice on first use."""
    model_name = f"en/en_US/{voice_name}/medium/en_US-{voice_name}-medium.onnx"
    voice = PiperVoice.load(
        hf_hub_download("rhasspy/piper-voices", model_name),
        hf_hub_download("rhasspy/piper-voices", f"{model_name}.json"),
    )

    def synthesize_line(line: str, speed: float) -> Samples:
        chunks = voice.synthesize(line, SynthesisConfig(length_scale=1 / speed))
        return np.concatenate([chunk.audio_float_array for chunk in chunks])

    return synthesize_line


def create_espeak_synthesizer(voice_name: str) -> Synthesizer:
    """Runs the espeak-ng program for each line."""

    def synthesize_line(line: str, speed: float) -> Samples:
        words_per_minute = f"{ESPEAK_WORDS_PER_MINUTE * speed:.0f}"
        command = ["espeak-ng", "--stdout", "-v", voice_name, "-s", words_per_minute]
        wav_bytes = subprocess.check_output(command, input=line.encode())
        return soundfile.read(io.BytesIO(wav_bytes))[0]

    return synthesize_line


def synthesize_monologue(synthesize_line: Synthesizer, rng: np.random.Generator) -> Samples:
    """Random lines at SAMPLE_RATE, with a random speed, pitch, pauses, echo and noise."""
    speed = rng.uniform(0.8, 1.2)
    pitch_factor = rng.uniform(0.85, 1.2)
    parts: list[Samples] = []
    while sum(map(len, parts)) < MIN_CLIP_SECONDS * SAMPLE_RATE:
        pause_seconds = rng.choice(PAUSE_SECONDS, p=PAUSE_PROBABILITIES) * rng.uniform(0.6, 1.6)
        parts.append(np.zeros(int(pause_seconds * SAMPLE_RATE)))
        line_samples = synthesize_line(str(rng.choice(LINES)), speed / pitch_factor)
        parts.append(line_samples * rng.uniform(0.5, 1))
    parts.append(np.zeros(int(rng.uniform(0.2, 6) * SAMPLE_RATE)))
    samples = librosa.resample(
        np.concatenate(parts), orig_sr=SAMPLE_RATE * pitch_factor, target_sr=SAMPLE_RATE
    )
    for delay in rng.integers(300, 3000, ECHO_COUNT):
        samples[delay:] += rng.uniform(-0.1, 0.1) * samples[:-delay]
    samples += rng.normal(size=len(samples)) * 10 ** rng.uniform(-4, -2)
    return 0.9 * samples / np.abs(samples).max()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip_directory", type=Path)
    clip_directory = parser.parse_args().clip_directory
    rng = np.random.default_rng(0)
    synthesizers = list(map(create_piper_synthesizer, PIPER_VOICES)) * CLIPS_PER_PIPER_VOICE
    synthesizers += list(map(create_espeak_synthesizer, ESPEAK_VOICES)) * CLIPS_PER_ESPEAK_VOICE
    for index, synthesizer in enumerate(synthesizers):
        # An existing clip is synthesised too, so that the later ones get the same random numbers.
        samples = synthesize_monologue(synthesizer, rng)
        path = clip_directory / f"synthesised_{index:02}.flac"
        if path.exists():
            continue
        soundfile.write(path, samples, SAMPLE_RATE)
        split = "val" if (index + 1) % VALIDATION_INTERVAL == 0 else "train"
        with (clip_directory / "clips.jsonl").open("a") as file:
            file.write("\n" + json.dumps({"audio": path.name, "split": split}))


if __name__ == "__main__":
    main()
