import pytest
from hypothesis import settings

import support.source  # noqa: F401

SONG_BPM = 120
SONG_SECONDS = 8

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def song(tmp_path):
    from mambo.backend.audio import synthesis

    beat_times = synthesis.compute_beat_times([(SONG_BPM, SONG_SECONDS)])
    return synthesis.write_wav(tmp_path / "song.wav", synthesis.synthesize_tune(beat_times))
