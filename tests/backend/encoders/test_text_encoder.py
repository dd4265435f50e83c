import json
import shutil

import pytest

from mambo.backend.cli.main import main
from mambo.backend.encoders.text_encoder import (
    DEFAULT_TEXT_ENCODER,
    FILES,
    TextEncoder,
    fetch_text_encoder,
)
from mambo.backend.errors import MamboError


@pytest.fixture
def encoder_directory(tmp_path):
    source = fetch_text_encoder(DEFAULT_TEXT_ENCODER, online=True)
    for name in FILES:
        shutil.copyfile(source / name, tmp_path / name)
    return tmp_path


def update_config(directory, **changes):
    path = directory / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def generate_text(directory):
    main(["text", "walks", "-o", str(directory / "take.bvh"), "--encoder", str(directory)])


def test_incomplete_encoder_directory_is_rejected(tmp_path):
    with pytest.raises(SystemExit, match=r"has no config\.json"):
        generate_text(tmp_path)


def test_encoder_other_than_the_training_one_is_rejected(encoder_directory):
    update_config(encoder_directory, hidden_act="tanh")
    with pytest.raises(SystemExit, match="needs the text encoder"):
        generate_text(encoder_directory)


def test_damaged_encoder_is_rejected(encoder_directory):
    (encoder_directory / "model.safetensors").write_bytes(b"damaged")
    with pytest.raises(SystemExit, match="damaged"):
        generate_text(encoder_directory)


def test_code_named_in_an_encoder_config_is_not_executed(encoder_directory):
    marker = encoder_directory / "executed"
    auto_map = {"AutoModel": "custom.Model", "AutoConfig": "custom.Config"}
    update_config(encoder_directory, auto_map=auto_map)
    (encoder_directory / "custom.py").write_text(f"open({str(marker)!r}, 'w')")
    assert TextEncoder(encoder_directory).encode_texts(["walks"])[0].shape == (2, 396)
    assert not marker.exists()


def test_missing_encoder_offline_names_the_setting(tmp_path, monkeypatch):
    monkeypatch.setenv("MAMBO_ENCODERS", str(tmp_path))
    with pytest.raises(MamboError, match="Allow Online Access"):
        fetch_text_encoder(DEFAULT_TEXT_ENCODER, online=False)
