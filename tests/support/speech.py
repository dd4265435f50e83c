"""Speech from espeak-ng, at 22,050 Hz."""

import shutil
import subprocess

import numpy as np

SAMPLE_RATE = 22050
WORDS_PER_MINUTE = 150
WAV_HEADER_BYTES = 44
SENTENCE = "I think you should never open that door, because the whole house will fall down."


def synthesize_speech(text):
    if not shutil.which("espeak-ng"):
        raise FileNotFoundError("The speech tests need espeak-ng on PATH. Install it.")
    command = ["espeak-ng", "--stdout", "-v", "en-us", "-s", str(WORDS_PER_MINUTE)]
    data = subprocess.check_output(command, input=text.encode())
    return np.frombuffer(data[WAV_HEADER_BYTES:], np.int16).astype(np.float32) / 2**15


def create_silence(seconds):
    return np.zeros(round(seconds * SAMPLE_RATE), np.float32)
