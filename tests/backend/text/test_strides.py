"""In-betweening steps from one key pose to the next."""

import numpy as np
import pytest

from mambo.backend.constraints.motion_constraints import MotionConstraints
from mambo.backend.inference.generator import MotionGenerator
from mambo.backend.motion.contacts import find_contacts
from mambo.backend.pipeline.request import GenerationRequest
from mambo.backend.text.request import TextOptions


def generate_poses(prompt, **constraints):
    options = TextOptions(prompt=prompt, seconds=4, allow_empty_prompt=True)
    request = GenerationRequest(options=options, constraints=MotionConstraints(**constraints))
    return MotionGenerator().generate(request).poses


def count_steps(poses):
    is_planted = find_contacts(poses).planted > 0.5
    return np.count_nonzero(is_planted[1:] & ~is_planted[:-1])


@pytest.mark.parametrize("prompt", ["walks", "jogs", "walks backward"])
def test_empty_prompt_takes_about_as_many_steps_as_the_keyed_gait(prompt):
    reference = generate_poses(prompt)
    frames = np.array([0, 55, 119])
    poses = generate_poses(
        "", poses=reference.select_frames(frames), pose_frames=frames, keyframes=frames
    )
    assert count_steps(poses) == pytest.approx(count_steps(reference), abs=2)
    assert count_steps(reference) >= 5
