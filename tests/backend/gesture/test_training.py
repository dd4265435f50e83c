"""Both gesture configs train, and the trained model generates."""

import json
from dataclasses import replace

import pytest

from mambo.backend.audio import synthesis
from mambo.backend.cli.main import main
from mambo.backend.gesture import conditioning
from mambo.backend.gesture.config import CONFIGS
from mambo.backend.motion.bvh import read_bvh
from mambo.backend.training.gesture.recipes import RECIPES
from mambo.backend.training.recipe import Stage
from mambo.backend.weights.model_file import read_model_info
from support import speech, walk

WAVLM_WIDTH = 32


@pytest.fixture(autouse=True)
def small_configs(tmp_path, monkeypatch):
    """Shrinks every config and recipe, and replaces WavLM with one layer of random weights."""
    from transformers import WavLMConfig, WavLMModel

    wavlm_config = WavLMConfig(
        num_hidden_layers=1,
        conv_dim=(8,) * 7,
        hidden_size=WAVLM_WIDTH,
        num_attention_heads=2,
        intermediate_size=32,
    )
    WavLMModel(wavlm_config).save_pretrained(tmp_path / "wavlm")
    monkeypatch.setattr(conditioning, "fetch_pretrained_model", lambda *_, **__: tmp_path / "wavlm")
    for name, config in list(CONFIGS.items()):
        small_config = replace(
            config,
            denoiser=replace(config.denoiser, width=64, blocks=1, feature_width=16, reach=4),
            diffusion=replace(config.diffusion, sampling_steps=4),
            pretrained=config.pretrained and replace(config.pretrained, wavlm_width=WAVLM_WIDTH),
        )
        monkeypatch.setitem(CONFIGS, name, small_config)
        recipe = replace(
            RECIPES[name],
            learning_rate=3e-3,
            epochs=30,
            stages=(Stage(end_fraction=1, frame_count=64, batch_size=2),),
        )
        monkeypatch.setitem(RECIPES, name, recipe)


@pytest.fixture
def clip_directory(tmp_path):
    """Paired clips, speech without motion, and labelled motion without speech."""
    synthesis.write_wav(tmp_path / "line.wav", speech.synthesize_speech(speech.SENTENCE))
    walk.write_bvh(tmp_path / "0.bvh", seconds=6, arms=40)
    walk.write_bvh(tmp_path / "1.bvh", seconds=6, arms=2)
    paired = {"file": "0.bvh", "audio": "line.wav", "performer": "Host", "emotion": "Anger"}
    clips = [
        paired,
        paired | {"split": "val"},
        {"audio": "line.wav"},
        {"file": "0.bvh", "label": "BeatMid"},
        {"file": "1.bvh", "label": "idle_neutral"},
    ]
    (tmp_path / "clips.jsonl").write_text("\n".join(map(json.dumps, clips)))
    return tmp_path


def train_model(clip_directory, file_name, *options):
    model_path = clip_directory / file_name
    main(["train", "gesture", str(clip_directory), "-o", str(model_path), *options])
    return read_model_info(model_path, "gesture")


@pytest.mark.parametrize("config", ["shipped", "paper"])
def test_training_reduces_validation_loss_and_the_model_generates(clip_directory, config):
    untrained = train_model(clip_directory, "untrained", "--config", config, "--minutes", "1e-9")
    trained = train_model(clip_directory, "trained", "--config", config)
    initial_loss = untrained.card["training"]["held_out_loss"]
    assert trained.card["training"]["held_out_loss"] < 0.98 * initial_loss

    output_path = clip_directory / "take.bvh"
    options = ["-o", output_path, "--model", clip_directory / "trained", "--speaker", "host"]
    main(["gesture", str(clip_directory / "line.wav"), *map(str, options)])
    motion = read_bvh(output_path)
    assert len(motion.skeleton.names) == 75
    assert len(motion) == round(
        len(speech.synthesize_speech(speech.SENTENCE)) / speech.SAMPLE_RATE * 30
    )


def test_fine_tuning_the_shipped_model_adds_a_speaker(clip_directory):
    info = train_model(clip_directory, "fine_tuned", "--from", "shipped", "--minutes", "1e-9")
    assert info.styles == ["casual", "formal", "lively", "storyteller", "Host"]
