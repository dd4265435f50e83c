"""A recording, which is analysed and recognised once however many takes use it."""

import logging

import numpy as np

from ..arrays import Array
from ..audio import decoding
from ..audio.transcripts import Word, align_transcript
from ..encoders.speech_windows import pack_windows
from ..encoders.transcriber import Transcriber, load_default_transcriber, load_transcriber
from ..encoders.viseme_network import load_viseme_network
from ..errors import MamboError
from ..face.visemes import SILENCE, VISEME_RATE, VISEMES, VisemeTrack
from ..motion import filters
from ..reporting import StepCallback
from ..settings import RuntimeSettings
from .speech import FRAME_RATE, Speech
from .voice import Voice

logger = logging.getLogger(__name__)

BATCH_SIZE = 4  # windows
AUDIBLE_LOUDNESS_RANGE, LOUDNESS_SIGMA_SECONDS = (0.04, 0.1), 0.08


class Recording:
    def __init__(self, samples: Array) -> None:
        """`samples` is mono, at `decoding.SAMPLE_RATE`."""
        self.seconds = len(samples) / decoding.SAMPLE_RATE
        self.voice = Voice.from_samples(samples)
        self.prosody = self.voice.compute_prosody()
        self._recognized: dict[Transcriber, Speech] = {}

    def transcribe(
        self, settings: RuntimeSettings, transcript: list[str], on_step: StepCallback
    ) -> Speech:
        """The prosody, the visemes, and the words as corrected by `transcript`, if that has any."""
        transcriber = load_transcriber(settings)
        speech = self._recognize_speech(transcriber, on_step)
        visemes = speech.visemes
        if not visemes:
            try:
                default_transcriber = load_default_transcriber(settings.online)
                visemes = self._recognize_speech(default_transcriber, on_step).visemes
            except MamboError as error:  # the body needs only the user's own recogniser
                logger.warning("The lips are not animated. %s", error)
        return Speech(self.prosody, align_transcript(speech.words, transcript), visemes)

    def _recognize_speech(self, transcriber: Transcriber, on_step: StepCallback) -> Speech:
        """Only phrases are encoded, so that nothing is hallucinated between them."""
        if transcriber in self._recognized:
            return self._recognized[transcriber]
        windows = pack_windows(self.voice.phrases)
        words: list[Word] = []
        frames = np.zeros((round(self.seconds * VISEME_RATE) + 1, len(VISEMES) + 1), np.float32)
        for start in range(0, len(windows), BATCH_SIZE):
            on_step(start / len(windows))
            batch = windows[start : start + BATCH_SIZE]
            waveforms = [window.cut_waveform(self.voice.samples) for window in batch]
            encoded = transcriber.encode_waveforms(waveforms)
            for window, window_words in zip(batch, transcriber.decode_words(encoded), strict=True):
                words += map(window.convert_word, window_words)
            if transcriber.is_default_model:
                outputs = load_viseme_network().predict_probabilities(encoded.features)
                for window, output in zip(batch, outputs, strict=True):
                    window.copy_frames(output, frames, VISEME_RATE)
        frames *= self._compute_audibility(len(frames))[:, None]
        frames[:, SILENCE] += 1 - frames[:, :-1].sum(1)
        visemes = VisemeTrack(probabilities=frames[:, :-1], stress=frames[:, -1])
        speech = Speech(self.prosody, words, visemes if transcriber.is_default_model else None)
        self._recognized[transcriber] = speech
        return speech

    def _compute_audibility(self, frame_count: int) -> Array:
        """0 at a breath, or a voice in the background, that was detected as a phrase."""
        loudness = filters.compute_envelope(
            self.prosody.loudness, LOUDNESS_SIGMA_SECONDS * FRAME_RATE
        )
        frames = np.arange(frame_count) * FRAME_RATE / VISEME_RATE
        return filters.smoothstep(
            np.interp(frames, np.arange(len(loudness)), loudness), *AUDIBLE_LOUDNESS_RANGE
        )
