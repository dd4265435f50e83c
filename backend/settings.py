"""Settings that belong to the machine, not to one take."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class RuntimeSettings:
    encoder_directory: Path | None = None  # None downloads the text encoder by name
    recognizer_directory: Path | None = None  # None downloads Whisper by name
    online: bool = True  # whether downloads are allowed
    device: str | None = None  # "cpu", "cuda", or None for a GPU if one works
