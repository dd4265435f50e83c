"""Keeps the analysis of the latest audio, so that another take of it starts at once."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ..arrays import Array
from ..audio import decoding
from ..audio.segments import AudioSegment
from ..files import get_file_version
from ..reporting import collect_notes

MAX_CACHED_SECONDS = 1200  # a scene's dialogue, which every character of its cast hears

Analysis = TypeVar("Analysis")


class CachedAudio:
    """Decoded on construction, so that bad audio is rejected before torch is imported."""

    def __init__(self, segments: tuple[AudioSegment, ...]) -> None:
        self._segments = segments
        with collect_notes() as notes:
            samples = decoding.load_audio_mix(segments)
        self.name = Path(segments[0].path).name
        self.notes = notes
        self.seconds = len(samples) / decoding.SAMPLE_RATE
        self._samples: Array | None = samples
        self._analyses: dict[Callable[[Array], Any], Any] = {}

    def analyze(self, analyzer: Callable[[Array], Analysis]) -> Analysis:
        """The cached result of `analyzer(samples)`. The samples are freed after the first use."""
        if analyzer not in self._analyses:
            samples, self._samples = self._samples, None
            if samples is None:
                samples = decoding.load_audio_mix(self._segments)
            self._analyses[analyzer] = analyzer(samples)
        return self._analyses[analyzer]


_cached: dict[tuple[object, ...], CachedAudio] = {}  # the least recently used first


def load_audio(segments: tuple[AudioSegment, ...]) -> CachedAudio:
    key = segments, *(get_file_version(Path(segment.path)) for segment in segments)
    audio = _cached.pop(key) if key in _cached else CachedAudio(segments)
    _cached[key] = audio
    while len(_cached) > 2 and sum(item.seconds for item in _cached.values()) > MAX_CACHED_SECONDS:
        del _cached[next(iter(_cached))]
    return audio
