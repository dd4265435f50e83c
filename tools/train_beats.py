"""Trains the beat tracker on rendered scores. It needs FluidSynth and the `dev` group."""

import argparse
import logging
import tomllib
from pathlib import Path

import package  # noqa: F401  # isort: skip

import numpy as np
import torch

from mambo.backend.dance.beat_network import BeatNetwork
from mambo.backend.files import check_output_path
from mambo.backend.training.beats.arranger import compose_random_score
from mambo.backend.training.beats.fitting import fit_downbeat_network, fit_frame_network
from mambo.backend.training.beats.rendering import render_excerpt
from mambo.backend.training.beats.scores import read_midi_scores
from mambo.backend.training.labellers import write_network

MIDI_INTERVAL = 3  # one excerpt in this many is from a file, and the others are arranged


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("midi_directory", type=Path)
    parser.add_argument("soundfonts", type=Path, nargs="+", help="General MIDI .sf2 files")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--card", type=Path, help="a TOML file of the data's credits and terms")
    parser.add_argument("--excerpts", type=int, default=720)
    parser.add_argument("--frame-steps", type=int, default=1500)
    parser.add_argument("--beat-steps", type=int, default=700)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    check_output_path(arguments.output, [], False)
    card = tomllib.loads(arguments.card.read_text("utf-8")) if arguments.card else {}
    if not (scores := read_midi_scores(arguments.midi_directory)):
        parser.error(f"{arguments.midi_directory} has no usable .mid file.")

    excerpts = []
    for index in range(arguments.excerpts):
        rng = np.random.default_rng(index)
        file_index, remainder = divmod(index, MIDI_INTERVAL)
        score = compose_random_score(rng) if remainder else scores[file_index % len(scores)]
        soundfont = arguments.soundfonts[index % len(arguments.soundfonts)]
        excerpts.append(render_excerpt(rng, score, soundfont))
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network = BeatNetwork()
    fit_frame_network(network, excerpts, arguments.frame_steps)
    fit_downbeat_network(network, excerpts, arguments.beat_steps)
    steps = {"frame_steps": arguments.frame_steps, "beat_steps": arguments.beat_steps}
    write_network(arguments.output, network, card | {"training": steps})


if __name__ == "__main__":
    main()
