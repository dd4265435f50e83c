"""Synthesises speech in a voice that is not in the training data, with time annotations.

The times come from the synthesiser, so they are independent of Mambo's analysis.
"""

import argparse
import json
from pathlib import Path
from typing import Any

from support import source  # noqa: F401  # isort: skip

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from piper_tts import PiperVoice

from mambo.backend.training.visemes.synthesizers import read_piper_phones

VOICE_FILE = "en/en_GB/cori/high/en_GB-cori-high.onnx"
SAMPLE_RATE = 22050
LONG_SILENCE_SECONDS = 9  # after the second part of each script
WORD_BOUNDARIES = " ^$.,?!"
PRIMARY_STRESS = "ˈ"
STRESS_MARKS = "ˈˌ"
MEANINGS_BY_PHONEMES = {"aɪ": "me", "juː": "you", "nəʊ": "no"}
# Parts are separated by "|".
SCRIPTS = [
    "Yesterday I found a strange parcel on the doorstep. It had no address and a broken seal.|"
    "Did you leave it on purpose? The neighbours say you came past at seven.|"
    "The paper was soaked, so I carried it into the kitchen. There was no note inside.|"
    "Tomorrow the postman can take it back to the depot.",
    "The council has no money for the library. Last winter I wrote to them twice.|"
    "Perhaps you remember the leaking ceiling. The children had no chairs for a month.|"
    "On Monday I shall speak at the meeting. Bring the photographs, if you still have them.|"
    "A little pressure often works wonders in a small town.",
    "Good morning, class. Today you begin the chapter on volcanoes. There is no homework tonight.|"
    "Years ago I climbed one in Sicily. The ground was hot under the boots.|"
    "When you reach the crater, the smell is dreadful. It has no trees and very few birds.|"
    "Afterwards I slept for fourteen hours.",
]


def annotate_phrase(alignments: list[Any], start: float, annotations: dict[str, list]) -> float:
    """Appends the phrase's times to `annotations`, and returns its end. Times are in seconds."""
    time = word_start = start
    word = ""
    is_stressed = False
    for alignment in alignments:
        phoneme, end = alignment.phoneme, time + alignment.num_samples / SAMPLE_RATE
        if phoneme in WORD_BOUNDARIES:
            if word:
                annotations["words"].append([MEANINGS_BY_PHONEMES.get(word, ""), word_start, time])
            word, word_start = "", end
        elif phoneme not in STRESS_MARKS:
            if is_stressed:
                annotations["stresses"].append((time + end) / 2)
            word += phoneme
        time = end
        is_stressed = phoneme == PRIMARY_STRESS
    annotations["phrases"].append([start, time])
    # `stresses` has only the vowel's own symbol. These add its marks, and remove Piper's lag.
    phones = read_piper_phones(alignments, SAMPLE_RATE)
    annotations["vowels"] += [start + (p.start + p.end) / 2 for p in phones if p.stress == 1]
    return time


def write_recording(voice: PiperVoice, parts: list[str], path: Path) -> None:
    """Writes the audio to `path`, and its annotations to a .json file beside it."""
    segments = [np.zeros(SAMPLE_RATE // 2)]
    annotations = {"phrases": [], "stresses": [], "vowels": [], "words": []}
    for index, part in enumerate(parts):
        for chunk in voice.synthesize(part, include_alignments=True):
            start = sum(map(len, segments)) / SAMPLE_RATE
            end = annotate_phrase(chunk.phoneme_alignments, start, annotations)
            segments += [chunk.audio_float_array, np.zeros(SAMPLE_RATE // 3)]
        if index == 1:
            # The margins leave out the last gesture's retraction and the next one's preparation.
            annotations["silence"] = [end + 3, end + LONG_SILENCE_SECONDS - 1]
            segments.append(np.zeros(LONG_SILENCE_SECONDS * SAMPLE_RATE))
    soundfile.write(path, 0.8 * np.concatenate(segments), SAMPLE_RATE)
    path.with_suffix(".json").write_text(json.dumps(annotations))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--quick", action="store_true", help="two parts of two scripts")
    arguments = parser.parse_args()
    voice = PiperVoice.load(
        hf_hub_download("rhasspy/piper-voices", VOICE_FILE),
        hf_hub_download("rhasspy/piper-voices", f"{VOICE_FILE}.json"),
        include_alignments=True,
    )
    limit = 2 if arguments.quick else None
    for index, script in enumerate(SCRIPTS[:limit]):
        path = arguments.output_directory / f"reference{index}.wav"
        write_recording(voice, script.split("|")[:limit], path)


if __name__ == "__main__":
    main()
