"""Lip sync on voices that training never heard, beside a loudness-only jaw and shifted audio."""

import argparse
from pathlib import Path

from support import source  # noqa: F401  # isort: skip

import librosa
import numpy as np
from lip_scores import COLUMNS, TimedPhone, read_textgrid_phones, score_lips
from numpy.typing import NDArray
from reference_speech import SCRIPTS
from tables import print_header, print_row

from mambo.backend.audio.decoding import SAMPLE_RATE, load_audio_mix
from mambo.backend.audio.segments import AudioSegment
from mambo.backend.face.lips import compute_mouth
from mambo.backend.face.shapes import compute_lip_gap
from mambo.backend.gesture.recording import Recording
from mambo.backend.gesture.speech import FRAME_RATE
from mambo.backend.reporting import ignore_progress
from mambo.backend.settings import RuntimeSettings
from mambo.backend.training.visemes import synthesizers
from mambo.backend.training.visemes.phones import Phone

FPS = 24
SHIFT_SECONDS = 0.6
PAUSE_SECONDS = 0.8
CHILD_FACTOR = 1.4  # of a woman's pitch and formants, which is beyond those of training
ENGLISH = [part for script in SCRIPTS for part in script.split("|")]
# Languages that training never heard. The sentences are model-written.
OTHER_LANGUAGES = {
    "nl+f3": "Mijn broer maakt morgen een appeltaart. Wij hebben maar een paar bomen in het park.",
    "hu+m3": "A barátom ma almát és epret vett a piacon. Apám mindig boldog, amikor a húgom mesél.",
    "sw+f2": "Mama alipika samaki na mboga. Baba anapenda kusoma habari mapema kabla ya chamcha.",
}

Speech = tuple[NDArray, list[TimedPhone]]


def name_phone(phone: Phone) -> str:
    """As `lip_scores` names them. A vowel whose stress is unknown counts as stressed."""
    symbol = phone.symbols[:1].replace("ɡ", "g")
    if symbol and symbol in "aɑæʌɒɔ":
        return "AA1" if phone.stress else "AA0"
    return symbol.upper()


def synthesize_lines(
    synthesize: synthesizers.Synthesizer, lines: list[str], factor: float
) -> Speech:
    parts, phones = [], []
    for line in lines:
        start, utterance = sum(map(len, parts)) / SAMPLE_RATE, synthesize(line, 1 / factor)
        rate = utterance.sample_rate * factor
        parts.append(librosa.resample(utterance.samples, orig_sr=rate, target_sr=SAMPLE_RATE))
        parts.append(np.zeros(round(PAUSE_SECONDS * SAMPLE_RATE), np.float32))
        phones += [
            TimedPhone(name_phone(phone), start + phone.start / factor, start + phone.end / factor)
            for phone in utterance.phones
        ]
        phones.append(TimedPhone("", phones[-1].end, sum(map(len, parts)) / SAMPLE_RATE))
    return np.concatenate(parts), phones


def report_speech(name: str, samples: NDArray, phones: list[TimedPhone]) -> None:
    recording = Recording(samples)
    speech = recording.transcribe(RuntimeSettings(), [], ignore_progress)
    times = np.arange(0, recording.seconds, 1 / FPS)
    gaps, loudness = compute_lip_gap(compute_mouth(speech.visemes, times)), speech.prosody.loudness
    tracks = (
        gaps,
        np.interp(times * FRAME_RATE, np.arange(len(loudness)), loudness),
        np.roll(gaps, round(SHIFT_SECONDS * FPS)),
    )
    scores = [score_lips(track, FPS, phones) for track in tracks]
    print_row(name, *(" / ".join(f"{row[column]:.0f}" for row in scores) for column in COLUMNS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, nargs="*", help="each beside its .TextGrid")
    arguments = parser.parse_args()
    print_header("Percent: Mambo / loudness / shifted", *COLUMNS)
    for path in arguments.recordings:
        samples = load_audio_mix([AudioSegment(str(path))])
        report_speech(path.stem, samples, read_textgrid_phones(path.with_suffix(".TextGrid")))
    woman = synthesizers.create_piper_synthesizer("en_GB-cori-high")
    report_speech("A woman (Piper)", *synthesize_lines(woman, ENGLISH, 1))
    report_speech("A child's pitch", *synthesize_lines(woman, ENGLISH[::2], CHILD_FACTOR))
    for voice, line in OTHER_LANGUAGES.items():
        synthesize = synthesizers.create_espeak_synthesizer(voice)
        report_speech(f"espeak-ng {voice}", *synthesize_lines(synthesize, [line] * 2, 1))


if __name__ == "__main__":
    main()
