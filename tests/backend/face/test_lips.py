"""Coarticulation, closures and the shapes that play them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mambo.backend.face.lines import SpokenLine
from mambo.backend.face.lips import FEATURES, compute_mouth
from mambo.backend.face.performance import perform_face
from mambo.backend.face.roles import SHAPE_ROLES
from mambo.backend.face.shapes import compute_lip_gap, compute_shape_values
from mambo.backend.face.visemes import VISEME_RATE, VISEMES, VisemeTrack
from mambo.backend.gesture.request import EMOTIONS


def create_track(*parts, stress=0.0):
    """Each of `parts` is a viseme and its frame count. Silence is added at both ends."""
    parts = [("sil", 10), *parts, ("sil", 10)]
    indices = [VISEMES.index(name) for name, count in parts for _ in range(count)]
    return VisemeTrack(
        probabilities=np.eye(len(VISEMES))[indices], stress=np.full(len(indices), stress)
    )


def list_times(track, fps, offset=0.0):
    return np.arange(offset, len(track.stress) / VISEME_RATE, 1 / fps)


@given(
    fps=st.sampled_from([12, 23.976, 30, 60]), offset=st.floats(0, 0.08), length=st.integers(1, 6)
)
def test_lips_meet_on_some_frame_however_short_the_closure(fps, offset, length):
    track = create_track(("aa", 12), ("PP", length), ("aa", 12))
    times = list_times(track, fps, offset)
    gaps = compute_lip_gap(compute_mouth(track, times))
    assert gaps[np.abs(times - (22 + length / 2) / VISEME_RATE) < 0.08].min() == pytest.approx(
        0, abs=1e-6
    )
    assert gaps.max() > 0.6


def test_consonant_takes_the_rounding_of_the_next_vowel():
    puckers = []
    for vowel in ("ou", "ih"):
        mouth = compute_mouth(create_track(("SS", 5), (vowel, 10)), np.array([0.25, 0.26]))
        puckers.append(mouth.features[0, FEATURES.index("pucker")])
    assert puckers[0] > 0.5 > 0.01 > puckers[1]


def test_stress_opens_the_jaw_further():
    weak, strong = (create_track(("aa", 10), stress=stress) for stress in (0, 1))
    weak_gap, strong_gap = (
        compute_lip_gap(compute_mouth(t, list_times(t, 30))).max() for t in (weak, strong)
    )
    assert strong_gap > 1.2 * weak_gap


@given(
    seed=st.integers(0, 999),
    roles=st.sets(st.sampled_from(SHAPE_ROLES), max_size=40),
    emotion=st.sampled_from(EMOTIONS),
    frame_count=st.integers(1, 200),
)
def test_any_face_gets_values_within_range(seed, roles, emotion, frame_count):
    rng = np.random.default_rng(seed)
    track = create_track(*((rng.choice(VISEMES), rng.integers(1, 9)) for _ in range(20)))
    seconds = len(track.stress) / VISEME_RATE
    line = SpokenLine(
        start_frame=int(rng.integers(-50, 50)),
        seconds=seconds,
        visemes=track,
        phrases=np.array([[0.2, seconds - 0.2]]),
        accent_times=np.sort(rng.uniform(0, seconds, seed % 4)),
        accent_strengths=np.ones(seed % 4),
        emotion=emotion,
        strength=1.5,
        is_listening=False,
    )
    face = perform_face((line,), np.arange(frame_count), 24, seed)
    for role, values in compute_shape_values(face, roles, face.eye_offsets).items():
        assert role in roles and values.shape == (frame_count,)
        assert ((values >= 0) & (values <= 1)).all()


@given(seed=st.integers(0, 999), fps=st.sampled_from([12, 24, 60]))
def test_blinks_close_fully_at_a_natural_rate_and_end_open(seed, fps):
    blinks = perform_face((), np.arange(60 * fps), fps, seed).blinks
    assert 14 <= (blinks == 1).sum() <= 26
    assert blinks[0] == blinks[-1] == 0
