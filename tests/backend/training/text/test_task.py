import json
from dataclasses import replace

import pytest

from mambo.backend.cli.main import main
from mambo.backend.motion.bvh import read_bvh
from mambo.backend.text.config import CONFIGS
from mambo.backend.training.recipe import Stage
from mambo.backend.training.text.recipes import RECIPES
from mambo.backend.weights.model_file import read_model_info
from support import walk


@pytest.mark.parametrize("config", ["captions", "paper"])
def test_training_lowers_the_loss_and_the_model_generates(tmp_path, monkeypatch, config):
    full_config = CONFIGS[config]
    small = replace(
        full_config.denoiser,
        width=64,
        blocks=(1, 1, 1),
        spatial=32,
        frequency=16,
        states=4,
        text_width=32,
        dropout=0.0,
        text_dropout=0.0,
    )
    monkeypatch.setitem(CONFIGS, config, replace(full_config, denoiser=small))
    stages = (
        Stage(end_fraction=1, frame_count=48, batch_size=4),
        Stage(end_fraction=1, frame_count=96, batch_size=2),
    )
    recipe = replace(RECIPES[full_config.recipe], epochs=40, stages=stages)
    monkeypatch.setitem(RECIPES, full_config.recipe, replace(recipe, learning_rate=2e-3))
    rows = [
        {"captions": ["a person walks"]},
        {"captions": [{"text": "he backs away", "start": 1, "end": 4}], "glitches": [2]},
        {"label": "SlowWalk", "split": "val"},
        {"captions": 7},
    ]
    for index, (row, speed) in enumerate(zip(rows, (100, -70, 60, 80), strict=True)):
        row["file"] = walk.write_bvh(
            tmp_path / f"{index}.bvh", seconds=5, speed=speed, arms=85
        ).name
    (tmp_path / "clips.jsonl").write_text("\n".join(map(json.dumps, rows)))
    losses = []
    for name, limit in (("brief", ["--minutes", "1e-9"]), ("model", [])):
        path = tmp_path / f"{name}.safetensors"
        main(["train", "text", str(tmp_path), "-o", str(path), "--config", config, *limit])
        losses.append(read_model_info(path, "text").card["training"]["held_out_loss"])
    assert losses[1] < 0.95 * losses[0]
    main(["text", "walks", "-o", str(tmp_path / "out.bvh"), "--model", str(path), "--seconds", "2"])
    motion = read_bvh(tmp_path / "out.bvh")
    assert (len(motion), len(motion.skeleton.names)) == (60, 22)
