"""Trains the viseme network on synthesised speech. It needs Flite, espeak-ng and Piper."""

import argparse
import json
import logging
import re
import tomllib
from pathlib import Path

import package  # noqa: F401  # isort: skip

import numpy as np
import torch

from mambo.backend.encoders.transcriber import Transcriber, fetch_whisper
from mambo.backend.files import check_output_path
from mambo.backend.training.labellers import Example, write_network
from mambo.backend.training.visemes import synthesizers
from mambo.backend.training.visemes.excerpts import synthesize_excerpt
from mambo.backend.training.visemes.fitting import fit_viseme_network

PIPER_VOICES = ("en_US-ljspeech-medium", "en_US-john-medium")
FLITE_VOICES = ("slt", "rms", "awb", "kal16")
ESPEAK_LANGUAGES = ("en-us", "en", "de", "fr", "es", "it", "pt", "sv", "pl", "tr", "fi", "id")
ESPEAK_VARIANTS = ("m3", "f3", "m1", "f2", "m7", "f5", "f4")
WORD_COUNT = 8000
LINES = Path(__file__).with_name("lines.txt").read_text("utf-8").splitlines()


def list_common_words(whisper_directory: Path) -> list[str]:
    """The tokenizer's whole words, whose order is roughly that of their frequency."""
    vocabulary = json.loads((whisper_directory / "tokenizer.json").read_bytes())["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    words = [token[1:] for token in tokens if re.fullmatch("Ġ[a-z]*[aeiouy][a-z]*", token)]
    return words[:WORD_COUNT]


def create_excerpts(count: int) -> list[Example]:
    """Two in five are Piper's, two Flite's and one espeak-ng's."""
    whisper_directory = fetch_whisper(online=True)
    transcriber, words = Transcriber(whisper_directory), list_common_words(whisper_directory)
    piper = list(map(synthesizers.create_piper_synthesizer, PIPER_VOICES))
    excerpts = []
    for index in range(count):
        rng = np.random.default_rng(index)
        espeak_voice = f"{rng.choice(ESPEAK_LANGUAGES)}+{rng.choice(ESPEAK_VARIANTS)}"
        flite = synthesizers.create_flite_synthesizer(str(rng.choice(FLITE_VOICES)))
        voices = [*piper, flite, flite, synthesizers.create_espeak_synthesizer(espeak_voice)]
        samples, labels = synthesize_excerpt(rng, voices[index % len(voices)], words, LINES)
        features = transcriber.encode_waveforms([samples]).features[0, : len(labels)]
        excerpts.append((features.half().numpy(), labels))
    return excerpts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--card", type=Path, help="a TOML file of the data's credits and terms")
    parser.add_argument("--excerpts", type=int, default=200)
    parser.add_argument("--steps", type=int, default=1500)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    check_output_path(arguments.output, [], False)
    card = tomllib.loads(arguments.card.read_text("utf-8")) if arguments.card else {}
    excerpts = create_excerpts(arguments.excerpts)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network = fit_viseme_network(excerpts, arguments.steps)
    write_network(arguments.output, network, card | {"training": {"steps": arguments.steps}})


if __name__ == "__main__":
    main()
