import json
from dataclasses import replace

import pytest

from mambo.backend.audio import synthesis
from mambo.backend.cli.main import main
from mambo.backend.dance.config import CONFIGS
from mambo.backend.training.dance.recipes import RECIPES
from mambo.backend.training.recipe import Stage
from support import walk

SMALL_STAGES = (
    Stage(end_fraction=0.7, frame_count=64, batch_size=4),
    Stage(end_fraction=1, frame_count=128, batch_size=2),
)


@pytest.fixture
def clip_directory(tmp_path, monkeypatch):
    """A folder of dance clips, with configs and recipes that train in seconds."""
    for name, config in list(CONFIGS.items()):
        denoiser = replace(config.denoiser, width=64, blocks=1, states=4, time_width=16)
        monkeypatch.setitem(CONFIGS, name, replace(config, denoiser=denoiser))
    for name, recipe in list(RECIPES.items()):
        monkeypatch.setitem(RECIPES, name, replace(recipe, epochs=12, stages=SMALL_STAGES))
    beats = synthesis.compute_beat_times([(120, 8)])
    synthesis.write_wav(tmp_path / "song.wav", synthesis.synthesize_tune(beats))
    rows = []
    for index, split in enumerate(["train", "train", "val"]):
        path = walk.write_bvh(tmp_path / f"{index}.bvh", seconds=8, arms=30 + 10 * index)
        rows.append(
            {"file": path.name, "style": "March", "bpm": 120, "audio": "song.wav", "split": split}
        )
    (tmp_path / "clips.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path


@pytest.fixture
def train_dance(clip_directory):
    """A function that runs `mambo train dance` on `clip_directory`, and returns the output path."""

    def run_training(output_name, *options):
        output_path = clip_directory / output_name
        main(["train", "dance", str(clip_directory), "-o", str(output_path), *map(str, options)])
        return output_path

    return run_training
