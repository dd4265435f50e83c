import numpy as np
import pytest

from mambo.backend.audio import synthesis
from mambo.backend.cli.main import main
from mambo.backend.datasets.clips import Clip
from mambo.backend.motion.bodies import SMPL
from mambo.backend.training.dance.tempo import find_clip_beats


@pytest.mark.parametrize("fields", [{}, {"audio": "song.wav"}], ids=["motion", "audio"])
def test_tempo_is_estimated_for_clip_without_bpm(tmp_path, fields):
    samples = synthesis.synthesize_tune(synthesis.compute_beat_times([(120, 8)]))
    song_path = synthesis.write_wav(tmp_path / "song.wav", samples)
    main(["dance", str(song_path), "-o", str(tmp_path / "dance.bvh"), "--style", "break"])
    clip = Clip(tmp_path, 1, {"file": "dance.bvh", **fields})
    beats = find_clip_beats(clip, clip.load_poses(SMPL))
    assert np.diff(beats).mean() == pytest.approx(0.5, rel=0.03)
