"""Silero's voice activity detector, which distinguishes speech from music and noise.

Its package loads it through TorchScript, which torch no longer has, and runs it a window at a time.
Here its published weights are run on a minute of windows at once.
"""

from functools import cache
from importlib.resources import files

import torch
from safetensors.torch import load
from torch import Tensor, nn
from torch.nn import functional

from ..arrays import Array

SAMPLE_RATE = 16000
MIN_PAUSE_MILLISECONDS = 200  # a shorter pause does not end a phrase
BATCH_SIZE = 2048  # windows
# The published network's sizes.
WINDOW_SAMPLES = 512
CONTEXT_SAMPLES = 64
STFT_HOP_LENGTH = 128
CONV_STRIDES = (1, 2, 2, 1)
LSTM_WIDTH = 128


def find_phrases(samples: Array) -> list[tuple[float, float]]:
    """The start and end of each phrase, in seconds. `samples` is mono float32 at SAMPLE_RATE."""
    thread_count = torch.get_num_threads()
    from silero_vad import get_speech_timestamps_from_probs

    torch.set_num_threads(thread_count)  # importing silero_vad sets it to 1
    spans = get_speech_timestamps_from_probs(
        compute_speech_probabilities(samples),
        min_silence_duration_ms=MIN_PAUSE_MILLISECONDS,
        audio_length_samples=len(samples),
    )
    return [(span["start"] / SAMPLE_RATE, span["end"] / SAMPLE_RATE) for span in spans]


@torch.inference_mode()
def compute_speech_probabilities(samples: Array) -> list[float]:
    """The probability of speech in each WINDOW_SAMPLES of `samples`."""
    weights, lstm = _load_network()
    padding = (CONTEXT_SAMPLES, -len(samples) % WINDOW_SAMPLES)
    padded = functional.pad(torch.from_numpy(samples), padding)
    windows = padded.unfold(0, CONTEXT_SAMPLES + WINDOW_SAMPLES, WINDOW_SAMPLES)
    probabilities = []
    lstm_state = None
    for batch in windows.split(BATCH_SIZE):
        x = functional.pad(batch[:, None], (0, CONTEXT_SAMPLES), "reflect")
        spectrum = functional.conv1d(x, weights["stft_conv.weight"], stride=STFT_HOP_LENGTH)
        x = torch.hypot(*spectrum.chunk(2, dim=1))
        for layer, stride in enumerate(CONV_STRIDES, 1):
            kernel, bias = weights[f"conv{layer}.weight"], weights[f"conv{layer}.bias"]
            x = functional.conv1d(x, kernel, bias, stride, padding=1).relu()
        x, lstm_state = lstm(x[..., 0], lstm_state)
        logits = x.relu() @ weights["final_conv.weight"].ravel() + weights["final_conv.bias"]
        probabilities += logits.sigmoid().tolist()
    return probabilities


@cache
def _load_network() -> tuple[dict[str, Tensor], nn.LSTM]:
    weights = load(files("silero_vad.data").joinpath("silero_vad_16k.safetensors").read_bytes())
    lstm = nn.LSTM(LSTM_WIDTH, LSTM_WIDTH)
    lstm.load_state_dict(
        {name: weights[f"lstm_cell.{name.removesuffix('_l0')}"] for name in lstm.state_dict()}
    )
    return weights, lstm
