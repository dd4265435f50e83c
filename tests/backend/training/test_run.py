"""`mambo train`, from a clip folder to a model that generates."""

import json

import pytest
import torch

from mambo.backend.cli.main import main
from mambo.backend.dance.config import CONFIGS
from mambo.backend.dance.model import DanceModel
from mambo.backend.errors import MamboError
from mambo.backend.motion.bvh import read_bvh
from mambo.backend.reporting import collect_notes, ignore_progress
from mambo.backend.settings import RuntimeSettings
from mambo.backend.training.request import TrainingRequest
from mambo.backend.training.run import train_model
from mambo.backend.weights.model_file import get_shipped_model_path, read_model_info
from support import walk


def test_paper_config_has_published_parameter_count():
    model = DanceModel(CONFIGS["paper"], list("abcdefgh"))
    parameter_count = sum(parameter.numel() for parameter in model.parameters())
    assert parameter_count == pytest.approx(10.8e6, rel=0.1)


@pytest.mark.parametrize(
    ("config", "score_keys"),
    [
        ("shipped", {"variety", "skate", "jerk", "beat_lift"}),
        ("paper", {"variety", "skate", "jerk"}),
    ],
)
def test_trained_model_has_lower_loss_and_generates(
    train_dance, clip_directory, config, score_keys
):
    one_step_path = train_dance("one_step.safetensors", "--config", config, "--minutes", 1e-9)
    model_path = train_dance("model.safetensors", "--config", config)
    before = read_model_info(one_step_path, "dance").card["training"]
    after = read_model_info(model_path, "dance").card["training"]
    assert before["steps"] == 1
    assert after["held_out_loss"] < 0.99 * before["held_out_loss"]
    assert set(after["scores"]["real"]) == set(after["scores"]["sampled"]) == score_keys
    assert after["scores"]["real"]["variety"] > 3

    output_path = clip_directory / "dance.bvh"
    options = ["-o", str(output_path), "--model", str(model_path), "--style", "march"]
    main(["dance", str(clip_directory / "song.wav"), *options])
    assert len(read_bvh(output_path)) == 240


def test_fine_tuning_adds_style_and_freezes_others(train_dance, clip_directory):
    first = train_dance("first.safetensors", "--from", "shipped", "--minutes", 0.02)
    (clip_directory / "clips.jsonl").unlink()
    second = train_dance(
        "second.safetensors", "--from", first, "--name", "Stroll", "--minutes", 0.02
    )
    info = read_model_info(second, "dance")
    assert info.styles[10:] == ["march", "stroll"]
    assert "AIST++" in info.card["started_from"]["started_from"]["data"]
    for style, earlier_path in (("pop", get_shipped_model_path("dance")), ("march", first)):
        torch.testing.assert_close(
            DanceModel.load(second, style).state_dict(),
            DanceModel.load(earlier_path, style).state_dict(),
        )
    frozen, fine_tuned = DanceModel.load(second, "pop"), DanceModel.load(second, "stroll")
    assert (frozen.diffusion.guidance, fine_tuned.diffusion.guidance) == (4.5, 2)
    assert not torch.equal(frozen.network.norm.weight, fine_tuned.network.norm.weight)


def test_only_skipped_clips_become_notes_and_progress_increases(clip_directory):
    with (clip_directory / "clips.jsonl").open("a") as file:
        file.write("\n" + json.dumps({"file": "0.bvh", "style": "march", "bpm": "fast"}))
    request = TrainingRequest(
        task="dance", clip_directory=clip_directory, output=clip_directory / "model"
    )
    fractions = []
    with collect_notes() as notes:
        train_model(request, RuntimeSettings(), lambda fraction, _: fractions.append(fraction))
    assert notes == [
        "Skipped 0.bvh: clips.jsonl, line 4: 'bpm' must be a number from 30 to 300, not 'fast'."
    ]
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert any(0 < fraction < 1 for fraction in fractions)


def test_misspelt_split_is_refused_by_line(train_dance, clip_directory):
    manifest_path = clip_directory / "clips.jsonl"
    manifest_path.write_text(manifest_path.read_text().replace('"val"', '"val."'))
    with pytest.raises(SystemExit, match=r"clips\.jsonl, line 3: 'split' must be .* not 'val\.'"):
        train_dance("model")


def test_caption_file_in_windows_1252_is_reported_by_line(tmp_path):
    walk.write_bvh(tmp_path / "cafe.bvh")
    (tmp_path / "cafe.txt").write_bytes("walks\r\nwalks to the café\r\n".encode("cp1252"))
    request = TrainingRequest(task="text", clip_directory=tmp_path, output=tmp_path / "model")
    with collect_notes() as notes, pytest.raises(MamboError, match="None of the clips"):
        train_model(request, RuntimeSettings(), ignore_progress)
    (note,) = notes
    assert "cafe.txt, line 2: the text is not UTF-8" in note
