"""`mambo dance` and `mambo clips`: output files, invalid models and invalid options."""

import io
import json
import os
import pickle
import sys

import numpy as np
import pytest
from safetensors.torch import load_file, save_file

from mambo.backend.cli.main import main
from mambo.backend.motion.bvh import read_bvh
from mambo.backend.weights.model_file import get_shipped_model_path, read_model_info

SHIPPED_MODEL_PATH = get_shipped_model_path("dance")


class DirectoryCreatingPickle:
    """Unpickling it creates the directory `path`."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def run_dance(*arguments):
    main(["dance", *map(str, arguments)])


def assert_model_is_rejected(song, model_path, expected_message):
    with pytest.raises(SystemExit, match=f"{model_path.name}.*{expected_message}"):
        run_dance(song, "-o", song.with_name("take.bvh"), "--model", model_path)


def test_existing_output_is_replaced_only_with_force(song):
    output_path = song.with_name("take.bvh")
    output_path.write_text("original")
    with pytest.raises(SystemExit, match="--force"):
        run_dance(song, "-o", output_path)
    assert output_path.read_text() == "original"
    run_dance(song, "-o", output_path, "--force", "--fps", 24)
    motion = read_bvh(output_path)
    assert (len(motion), motion.fps) == (192, 24)


def test_input_is_never_replaced(song):
    original_bytes = song.read_bytes()
    with pytest.raises(SystemExit, match="is an input"):
        run_dance(song, "-o", song, "--force")
    assert song.read_bytes() == original_bytes


def test_output_name_that_stdout_cannot_encode_is_escaped(song, monkeypatch):
    stdout = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", stdout)
    output_path = song.with_name("舞.bvh")
    run_dance(song, "-o", output_path)
    assert len(read_bvh(output_path)) == 240
    assert rb"\u821e.bvh" in stdout.buffer.getvalue()


def test_truncated_model_is_rejected(song, tmp_path):
    model_path = tmp_path / "invalid.safetensors"
    model_path.write_bytes(SHIPPED_MODEL_PATH.read_bytes()[:-9])
    assert_model_is_rejected(song, model_path, "is truncated")


def test_pickle_is_rejected_without_being_loaded(song, tmp_path):
    model_path = tmp_path / "invalid.safetensors"
    model_path.write_bytes(pickle.dumps(DirectoryCreatingPickle(tmp_path / "unpickled")))
    assert_model_is_rejected(song, model_path, "not a Mambo model")
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize(
    "overrides, expected_message",
    [
        ({"task": "text"}, "is a text model"),
        ({"format": 2}, "newer Mambo"),
        ({"styles": ["one"]}, "does not match"),
        ({"styles": []}, "not a Mambo model"),
    ],
)
def test_model_with_invalid_metadata_is_rejected(song, tmp_path, overrides, expected_message):
    model_path = tmp_path / "invalid.safetensors"
    fields = json.loads(read_model_info(SHIPPED_MODEL_PATH, "dance").to_metadata()["mambo"])
    save_file(load_file(SHIPPED_MODEL_PATH), model_path, {"mambo": json.dumps(fields | overrides)})
    assert_model_is_rejected(song, model_path, expected_message)


@pytest.mark.parametrize(
    "option", ["--seed=-1", "--energy=nan", "--bpm=5", "--fps=0", "--style=$(x)"]
)
def test_invalid_option_is_reported_on_one_line(song, option):
    with pytest.raises(SystemExit, match=r"^mambo: .*\.$"):
        run_dance(song, "-o", song.with_name("take.bvh"), option)


def test_clips_command_writes_a_closed_loop_and_a_one_shot_that_meets_the_idle(tmp_path):
    clips = {"idle": "stands", "walk": "walks forward", "attack": "punches"}
    (path := tmp_path / "set.json").write_text(json.dumps(clips), "utf-8-sig")
    main(["clips", str(path), "-o", str(tmp_path / "clips")])
    idle, walk, attack = (
        read_bvh(tmp_path / "clips" / f"{name}.bvh").world_transforms[1] for name in clips
    )
    assert np.abs(attack[[0, -1]] - idle[0]).max() < 0.01 * np.ptp(idle[0, :, 1])
    travel = walk[-1] - walk[0]
    assert travel[0, 2] > 0.4 * np.ptp(idle[0, :, 1])
    assert np.ptp(travel, axis=0).max() < 0.01 * travel[0, 2]
    with pytest.raises(SystemExit, match="--force"):
        main(["clips", str(path), "-o", str(tmp_path / "clips")])
