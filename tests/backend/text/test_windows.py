"""Takes that are longer than one window."""

import numpy as np
import pytest

from mambo.backend.inference.generator import MotionGenerator
from mambo.backend.metrics.motion import FPS, JointTrack
from mambo.backend.pipeline.request import GenerationRequest
from mambo.backend.reporting import ignore_progress
from mambo.backend.text import conditioning
from mambo.backend.text.config import CONFIGS
from mambo.backend.text.model import TextModel
from mambo.backend.text.request import TextOptions
from mambo.backend.text.windows import WindowedSampler


def generate_speeds(prompt, seconds, seed=0, progress=lambda fraction, label: None):
    """The speed of the hips over each half second, in m/s."""
    request = GenerationRequest(options=TextOptions(prompt=prompt, seconds=seconds, seed=seed))
    take = MotionGenerator(progress=progress).generate(request)
    hips = JointTrack.from_poses(take.poses).hips
    return 2 * np.linalg.norm(np.diff(hips[:: FPS // 2], axis=0), axis=1)


@pytest.mark.parametrize("seed", range(8))
def test_long_walk_does_not_stall(seed):
    fractions = []
    speeds = generate_speeds(
        "a person walks forward", 40, seed, lambda fraction, label: fractions.append(fraction)
    )
    assert speeds[2:].min() > 0.4
    assert fractions == sorted(fractions)


@pytest.mark.parametrize("prompt", ["paces back and forth", "waves", "runs for 15 s, then sits"])
def test_long_take_keeps_its_intended_stops(prompt):
    assert generate_speeds(prompt, 22).min() < 0.2


@pytest.mark.parametrize("first_window_pauses, expected_count", [(False, 3), (True, 2)])
def test_caption_model_samples_a_stall_again_unless_the_motion_has_pauses(
    monkeypatch, first_window_pauses, expected_count
):
    model = TextModel(CONFIGS["captions"])
    pauses = iter([first_window_pauses, True, False])
    samples = []

    def sample_window(_sampler, _features, _length, _rng, is_retry):
        window = np.zeros((150, len(model.mean)))
        window[:, 0] = 1 / conditioning.FPS  # forward at 1 m/s
        window[60:90, 0] *= not next(pauses)
        samples.append(window)
        return window

    monkeypatch.setattr(WindowedSampler, "_sample_window", sample_window)
    WindowedSampler(
        model=model,
        captions=[conditioning.TimedCaption(np.zeros((1, 1)), 0, 300)],
        actions=[],
        frame_count=300,
        seed=0,
        guidance=1,
        overwrite_known=True,
        on_step=ignore_progress,
    ).sample(None)
    assert len(samples) == expected_count
