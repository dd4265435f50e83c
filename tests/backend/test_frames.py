"""The model frames that are sampled for a range."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mambo.backend.constraints.motion_constraints import MotionConstraints
from mambo.backend.pipeline.frames import select_audio_frames


@given(token_count=st.integers(16, 80), first=st.integers(-60, 60), length=st.integers(1, 600))
def test_frames_cover_any_range_in_whole_multiples(token_count, first, length):
    constraints = MotionConstraints(first_frame=first, last_frame=first + length)
    indices, times = select_audio_frames(constraints, 24, np.arange(4 * token_count) / 20, 16)
    assert len(indices) % 16 == 0
    assert times[0] <= first / 24 + 1e-9 and times[-1] >= (first + length) / 24 - 1e-9
