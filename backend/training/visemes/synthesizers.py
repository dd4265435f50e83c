"""Speech with timed phones, from Piper, Flite and espeak-ng."""

import ctypes
import ctypes.util
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download

from ...arrays import Array
from .phones import Phone, convert_arpabet

PIPER_PAUSES = "^$.,?!;:"
PRIMARY_STRESS, SECONDARY_STRESS, LENGTH_MARK = "ˈˌː"
# Piper's alignments are this much later than its sound, as a head fitted on Flite hears it.
PIPER_LAG_SECONDS = 0.04
ESPEAK_WORDS_PER_MINUTE = 165
MAX_CLOSURE_SECONDS, CLOSURE_AMPLITUDE = 0.08, 0.02
# From espeak-ng's speak_lib.h.
ESPEAK_SYNCHRONOUS, ESPEAK_IPA_EVENTS, ESPEAK_PHONEME_EVENT, ESPEAK_RATE, ESPEAK_UTF8 = (
    2,
    3,
    7,
    1,
    1,
)


class Utterance(NamedTuple):
    samples: Array
    sample_rate: int
    phones: list[Phone]


Synthesizer = Callable[[str, float], Utterance]  # from a text and a speed factor


def create_piper_synthesizer(voice_name: str) -> Synthesizer:
    """`voice_name` is such as en_US-john-medium. It is downloaded on first use."""
    from piper_tts import PiperVoice, SynthesisConfig

    path = f"{voice_name[:2]}/{voice_name.replace('-', '/')}/{voice_name}.onnx"
    files = [hf_hub_download("rhasspy/piper-voices", name) for name in (path, f"{path}.json")]
    voice = PiperVoice.load(*files, include_alignments=True)
    rate = voice.config.sample_rate

    def synthesize_text(text: str, speed: float) -> Utterance:
        config = SynthesisConfig(length_scale=1 / speed)
        chunks = list(voice.synthesize(text, config, include_alignments=True))
        alignments = [item for chunk in chunks for item in chunk.phoneme_alignments]
        samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
        return Utterance(samples, rate, read_piper_phones(alignments, rate))

    return synthesize_text


def read_piper_phones(alignments: list[Any], rate: int) -> list[Phone]:
    """A stress mark's time belongs to the next phone, and a space's to both of its neighbours."""
    phones = [Phone("", 0, 0)]
    time, stress = -PIPER_LAG_SECONDS, 0
    for alignment in alignments:
        symbol, seconds = alignment.phoneme, alignment.num_samples / rate
        time += seconds
        last = phones[-1]
        if symbol in (PRIMARY_STRESS, SECONDARY_STRESS):
            stress = int(symbol == PRIMARY_STRESS)
        elif symbol == " " and last.symbols:
            phones[-1] = last._replace(end=time - seconds / 2)
        elif symbol in (LENGTH_MARK, " "):
            phones[-1] = last._replace(end=time)
        elif last.symbols + symbol in ("tʃ", "dʒ"):
            phones[-1] = last._replace(symbols=symbol, end=time)
        else:
            phones.append(Phone("" if symbol in PIPER_PAUSES else symbol, last.end, time, stress))
            stress = 0
    return phones


def create_flite_synthesizer(voice_name: str) -> Synthesizer:
    def synthesize_text(text: str, speed: float) -> Utterance:
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory) / "speech.wav"
            command = ["flite", "-voice", voice_name, "--setf", f"duration_stretch={1 / speed}"]
            output = subprocess.check_output(
                [*command, "-psdur", "-t", text, "-o", path], text=True
            )
            samples, rate = soundfile.read(path, dtype="float32")
        phones = [Phone("", 0, 0)]
        for name, end in (item.split(":") for item in output.split()):
            phones.append(Phone(convert_arpabet(name), phones[-1].end, float(end)))
        return Utterance(samples, rate, phones)

    return synthesize_text


class _EspeakEvent(ctypes.Structure):
    _fields_ = [
        ("type", ctypes.c_int),
        ("identifier", ctypes.c_uint),
        ("text_position", ctypes.c_int),
        ("length", ctypes.c_int),
        ("milliseconds", ctypes.c_int),
        ("sample", ctypes.c_int),
        ("user_data", ctypes.c_void_p),
        ("symbols", ctypes.c_char * 8),
    ]


_EspeakCallback = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.POINTER(_EspeakEvent)
)


@cache
def _load_espeak() -> tuple[ctypes.CDLL, int]:
    """The library, which unlike the program reports phone times, and its sample rate."""
    library = ctypes.CDLL(ctypes.util.find_library("espeak-ng"))
    return library, library.espeak_Initialize(ESPEAK_SYNCHRONOUS, 0, None, ESPEAK_IPA_EVENTS)


def _find_closure(samples: Array, rate: int, symbols: str, start: float) -> float:
    """espeak-ng starts a plosive at its burst, but the mouth closes at the silence before that."""
    if symbols not in ("p", "t", "k"):
        return start
    before = samples[: round(start * rate)][-round(MAX_CLOSURE_SECONDS * rate) :]
    return start - np.cumprod(np.abs(before[::-1]) < CLOSURE_AMPLITUDE).sum() / rate


def create_espeak_synthesizer(voice_name: str) -> Synthesizer:
    """`voice_name` is a language and a variant, such as de+f3."""
    library, rate = _load_espeak()

    def synthesize_text(text: str, speed: float) -> Utterance:
        chunks: list[Array] = []
        starts: list[tuple[str, float]] = []

        def receive_chunk(samples: Any, sample_count: int, events: Any) -> int:
            chunks.append(np.array(samples[:sample_count] if samples else [], np.float32) / 2**15)
            for event in events:
                if not event.type:
                    break
                if event.type == ESPEAK_PHONEME_EVENT:
                    starts.append(
                        (event.symbols.decode(errors="ignore"), event.milliseconds / 1000)
                    )
            return 0

        callback, data = _EspeakCallback(receive_chunk), text.encode()
        library.espeak_SetSynthCallback(callback)
        if library.espeak_SetVoiceByName(voice_name.encode()):
            raise ValueError(f"espeak-ng has no voice {voice_name!r}.")
        library.espeak_SetParameter(ESPEAK_RATE, round(ESPEAK_WORDS_PER_MINUTE * speed), 0)
        library.espeak_Synth(data, ctypes.c_size_t(len(data) + 1), 0, 1, 0, ESPEAK_UTF8, None, None)
        samples = np.concatenate(chunks)
        starts = [(name, _find_closure(samples, rate, name, start)) for name, start in starts]
        ends = [start for _, start in starts[1:]] + [len(samples) / rate]
        phones = [
            Phone("" if symbols.startswith("(") else symbols, start, end)  # a change of language
            for (symbols, start), end in zip(starts, ends, strict=True)
        ]
        return Utterance(samples, rate, phones)

    return synthesize_text
