"""Mixes segments of audio files on a timeline, as mono samples at one sample rate."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import MamboError
from .reader import read_mono_samples
from .segments import AudioSegment, check_duration

SAMPLE_RATE = 22050
SILENCE_AMPLITUDE = 1e-4  # -80 dB: above the dither of a 16-bit file, below any recording
MIN_SECONDS = 0.5


def decode_audio(path: Path, end_seconds: float | None = None) -> Array:
    """Return mono float32 samples at `SAMPLE_RATE`. Decoding stops soon after `end_seconds`."""
    return read_mono_samples(path, SAMPLE_RATE, end_seconds)


def load_audio_mix(segments: Sequence[AudioSegment]) -> Array:
    """Mix `segments` to mono float32 samples at `SAMPLE_RATE`, from time 0 of the timeline.

    Raises `MamboError` if a file is unreadable, or the mix is too short, too long or silent.
    """
    name = Path(segments[0].path).name
    clips = []
    for path in dict.fromkeys(segment.path for segment in segments):
        file_segments = [segment for segment in segments if segment.path == path]
        samples = decode_audio(Path(path), _get_last_source_time(file_segments))
        clips += [_cut_segment(samples, segment) for segment in file_segments]
    end_indices = [start + len(clip) for start, clip in clips]
    for segment in segments:
        if segment.duration is not None:
            end_indices.append(round((segment.timeline_start + segment.duration) * SAMPLE_RATE))
    sample_count = max(end_indices)
    check_duration(name, sample_count / SAMPLE_RATE)
    if sample_count < MIN_SECONDS * SAMPLE_RATE:
        raise MamboError(f"{name} is under {MIN_SECONDS} s long.")
    mix = np.zeros(sample_count, np.float32)
    for start, clip in clips:
        mix[start : start + len(clip)] += clip
    if max(mix.max(), -mix.min()) < SILENCE_AMPLITUDE:
        raise MamboError(f"{name} is silent.")
    return mix


def _get_last_source_time(segments: list[AudioSegment]) -> float | None:
    """Return the seconds of their file that `segments` need, or None for all of it."""
    end_times = []
    for segment in segments:
        if segment.duration is None:
            return None
        end_times.append(segment.source_start + segment.duration)
    return max(end_times)


def _cut_segment(samples: Array, segment: AudioSegment) -> tuple[int, Array]:
    """Return the start index of `segment` on the timeline, and its slice of `samples`."""
    timeline_start = round((segment.timeline_start + max(-segment.source_start, 0)) * SAMPLE_RATE)
    source_start = max(round(segment.source_start * SAMPLE_RATE), 0)
    source_end = None
    if segment.duration is not None:
        source_end = max(round((segment.source_start + segment.duration) * SAMPLE_RATE), 0)
    return timeline_start, samples[source_start:source_end]
