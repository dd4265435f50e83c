"""What the trainer requires of the text and gesture tasks. The other tests train dance models."""

import json
import pickle
from multiprocessing.reduction import ForkingPickler

import numpy as np
import pytest

from mambo.backend.datasets.clips import read_clips
from mambo.backend.settings import RuntimeSettings
from mambo.backend.training.gesture import library
from mambo.backend.training.gesture import task as gesture_task
from mambo.backend.training.request import TrainingRequest
from mambo.backend.training.text import task as text_task
from support import fingerprints, walk


def prepare_task(module, task_name, directory, rows):
    walk.write_bvh(directory / "walk.bvh", seconds=6, arms=40)
    walk.write_bvh(directory / "idle.bvh", seconds=6, speed=0, arms=85)
    (directory / "clips.jsonl").write_text("\n".join(map(json.dumps, rows)))
    request = TrainingRequest(task=task_name, clip_directory=directory, output=directory / "model")
    return module.DEFINITION.prepare(read_clips(directory), request, RuntimeSettings())


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    rows = [{"file": "walk.bvh", "captions": "walks"}, {"file": "idle.bvh", "label": "Stand"}]
    return prepare_task(text_task, "text", tmp_path_factory.mktemp("text"), rows)


@pytest.fixture(scope="module")
def gesture(tmp_path_factory):
    directory = tmp_path_factory.mktemp("gesture")
    fingerprints.write_speech(directory / "speech.wav")
    pair = {"file": "walk.bvh", "audio": "speech.wav", "performer": "host"}
    rows = [pair, pair | {"split": "val"}]
    rows += [
        {"file": "walk.bvh", "label": "BeatMid"},
        {"file": "idle.bvh", "label": "idle_neutral"},
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(library, "MAX_IDLE_WRIST_HEIGHT", -0.3)  # the procedural walk has bent elbows
        return prepare_task(gesture_task, "gesture", directory, rows)


@pytest.mark.parametrize("task_name", ["text", "gesture"])
def test_example_sampler_survives_transfer_to_a_spawned_worker(task_name, request):
    sampler = request.getfixturevalue(task_name).sample_example
    copy = pickle.loads(ForkingPickler.dumps(sampler))
    for seed in range(8):
        np.testing.assert_equal(
            copy(np.random.default_rng(seed), 64), sampler(np.random.default_rng(seed), 64)
        )


def test_gesture_sampler_holds_no_weights(gesture):
    """The trainer moves the model to the GPU, and Windows cannot send GPU tensors to a worker."""
    dataset = gesture.sample_example.__self__
    assert dataset.speeches
    assert {tensor.device.type for tensor in dataset.model.state_dict().values()} == {"meta"}


def test_gesture_score_has_its_stored_key(gesture):
    assert list(gesture.validation.extra_metrics) == ["wrist_speed"]
