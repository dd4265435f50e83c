"""The contact steps do not reverse earlier corrections."""

import numpy as np
import pytest

from mambo.backend.inference.generator import MotionGenerator
from mambo.backend.pipeline.request import GenerationRequest
from mambo.backend.postprocess.stage import apply_contact_steps
from mambo.backend.text.request import TextOptions


def generate_poses(prompt):
    return MotionGenerator().generate(GenerationRequest(options=TextOptions(prompt=prompt))).poses


@pytest.mark.parametrize("prompt", ["lies down on the floor", "sits on the floor", "crawls"])
def test_floor_work_stays_above_the_floor(prompt):
    poses = apply_contact_steps(generate_poses(prompt))
    positions = poses.compute_positions()
    for role in ("hips", "chest", "head", "left_shin", "right_shin"):
        assert positions[poses.body.joints[role]][:, 1].min() > 0, role


def test_contact_steps_preserve_the_route():
    poses = generate_poses("walks in a circle")
    np.testing.assert_allclose(apply_contact_steps(poses).pelvis[:, ::2], poses.pelvis[:, ::2])
