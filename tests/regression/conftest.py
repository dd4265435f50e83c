import os

import pytest

from support import fingerprints, source  # noqa: F401

os.environ.setdefault("NUMBA_CACHE_DIR", str(fingerprints.ROOT / "build" / "kernels"))
os.environ.setdefault("MAMBO_ENCODERS", str(fingerprints.ROOT / "build" / "encoders"))


@pytest.fixture(autouse=True)
def float32_precision(monkeypatch):
    for name, value in fingerprints.FLOAT32_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def song_path(tmp_path):
    return fingerprints.write_drum_pattern(tmp_path / "drums.wav", seconds=6)


@pytest.fixture
def speech_path(tmp_path):
    return fingerprints.write_speech(tmp_path / "speech.wav")


@pytest.fixture
def output_path(tmp_path):
    return tmp_path / "take.bvh"
