"""Packs a recording's phrases into Whisper's windows, and maps times in those back."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..arrays import Array
from ..audio.transcripts import Word
from .voice_activity import SAMPLE_RATE

MAX_WINDOW_SECONDS = 28.0  # of phrases and gaps; Whisper's input is 30 s
GAP_SECONDS = 0.3  # of silence before each phrase in a window

Span = tuple[float, float]  # a start and an end, in seconds


@dataclass(frozen=True)
class SpeechWindow:
    spans: tuple[Span, ...]  # of the recording

    @property
    def seconds(self) -> float:
        return sum(end - start + GAP_SECONDS for start, end in self.spans)

    @property
    def offsets(self) -> Array:
        """(spans,): each one's time in the recording, less its time in the window."""
        starts, ends = np.array(self.spans).T
        return ends - np.cumsum(ends - starts + GAP_SECONDS)

    def cut_waveform(self, samples: Array) -> Array:
        gap = np.zeros(round(GAP_SECONDS * SAMPLE_RATE), np.float32)
        parts = []
        for start, end in self.spans:
            parts += [gap, samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]]
        return np.concatenate(parts)

    def convert_word(self, word: Word) -> Word:
        """To the recording's time, clipped to the span that it overlaps most."""
        starts, ends = np.array(self.spans).T
        offsets = self.offsets
        overlaps = np.minimum(ends - offsets, word.end) - np.maximum(starts - offsets, word.start)
        index = int(overlaps.argmax())
        times = np.array([word.start, word.end]) + offsets[index]
        return Word(word.text, *np.clip(times, starts[index], ends[index]).tolist())

    def copy_frames(self, source: Array, destination: Array, frame_rate: float) -> None:
        """Copies each span's frames from the window's `source` to the recording's `destination`."""
        for span, offset in zip(self.spans, self.offsets, strict=True):
            first, end = np.round(np.multiply(span, frame_rate)).astype(int)
            frames = np.arange(first, min(end + 1, len(destination)))
            destination[frames] = source[frames - round(offset * frame_rate)]


def pack_windows(phrases: list[Span]) -> list[SpeechWindow]:
    """Groups consecutive phrases up to MAX_WINDOW_SECONDS. A longer phrase is split evenly."""
    windows: list[SpeechWindow] = []
    for start, end in phrases:
        span_count = int((end - start) // MAX_WINDOW_SECONDS) + 1
        for span in pairwise(np.linspace(start, end, span_count + 1).tolist()):
            if windows and SpeechWindow((*windows[-1].spans, span)).seconds <= MAX_WINDOW_SECONDS:
                windows[-1] = SpeechWindow((*windows[-1].spans, span))
            else:
                windows.append(SpeechWindow((span,)))
    return windows
