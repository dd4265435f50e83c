"""Extracts a gesture model's audio and word channels from a recording."""

from functools import lru_cache

import librosa
import numpy as np
import torch

from ..arrays import Array
from ..audio.transcripts import Word
from ..encoders.pretrained import fetch_pretrained_model
from ..encoders.text_encoder import TextEncoder, fetch_text_encoder
from ..encoders.voice_activity import SAMPLE_RATE
from ..errors import MamboError
from ..motion import filters
from .config import MEL_BAND_COUNT, MFCC_COUNT, GestureConfig
from .speech import Speech, compute_cue_features
from .voice import Voice

WAVLM_FILES = ["config.json", "pytorch_model.bin"]  # as it is published; read as tensors only
WAVLM_HOP_LENGTH = 320
CHUNK_FRAMES = 500  # WavLM frames encoded at a time
CONTEXT_FRAMES = 50  # on each side of a chunk
CHUNK_SAMPLES = CHUNK_FRAMES * WAVLM_HOP_LENGTH
CONTEXT_SAMPLES = CONTEXT_FRAMES * WAVLM_HOP_LENGTH
LOG_MEL_SCALE = 4


class SpeechFeatureExtractor:
    """Loads the pretrained encoders that `config` names, if any."""

    def __init__(self, config: GestureConfig, online: bool) -> None:
        self.fps = config.fps
        self._pretrained = pretrained = config.pretrained
        if pretrained:
            from transformers import WavLMModel

            directory = fetch_pretrained_model(
                pretrained.wavlm, WAVLM_FILES, "speech encoder", online
            )
            self._wavlm = WavLMModel.from_pretrained(directory, weights_only=True).eval()
            self._text_encoder = TextEncoder(fetch_text_encoder(pretrained.words, online))
            width = self._wavlm.config.hidden_size
            if width != pretrained.wavlm_width:
                raise MamboError(
                    f"The hidden size of {pretrained.wavlm} is {width}, "
                    f"but the model's wavlm_width is {pretrained.wavlm_width}."
                )

    def extract_features(self, voice: Voice, speech: Speech, frame_count: int) -> Array:
        """(frame_count, audio channels + word channels), at the config's `fps`."""
        times = np.arange(frame_count) / self.fps
        prosody = speech.prosody.compute_features(times)
        if not self._pretrained:
            return np.hstack([prosody, compute_cue_features(speech.cues, times)])
        starts = range(0, len(voice.samples), CHUNK_SAMPLES)
        audio = np.vstack([self._encode_chunk(voice.samples, start) for start in starts])
        audio = filters.interpolate_cubic(audio, times * SAMPLE_RATE / WAVLM_HOP_LENGTH)
        words = self._embed_words(speech.words, times, self._pretrained.words_width)
        return np.hstack([prosody, audio, words], dtype=np.float32)

    def _embed_words(self, words: list[Word], times: Array, width: int) -> Array:
        """(len(times), width): the embedding of the word at each time, or zeros."""
        features = np.zeros((len(times), width), np.float32)
        texts = sorted({word.text for word in words})
        embeddings = dict(zip(texts, self._text_encoder.encode_texts(texts), strict=True))
        for text, start, end in words:
            frames = slice(*np.searchsorted(times, [start, end]))
            features[frames] = embeddings[text][0, :width] * width**0.5
        return features

    @torch.inference_mode()
    def _encode_chunk(self, samples: Array, start: int) -> Array:
        """(CHUNK_FRAMES, channels): mel bands, MFCCs and WavLM's last layer, from `start`."""
        length = CHUNK_SAMPLES + 2 * CONTEXT_SAMPLES
        chunk = samples[max(start - CONTEXT_SAMPLES, 0) : start + CHUNK_SAMPLES + CONTEXT_SAMPLES]
        chunk = np.pad(chunk, (max(CONTEXT_SAMPLES - start, 0), length))[:length]
        mel = librosa.feature.melspectrogram(
            y=chunk, sr=SAMPLE_RATE, hop_length=WAVLM_HOP_LENGTH, n_mels=MEL_BAND_COUNT
        )
        log_mel = np.log(mel + 1e-4) / LOG_MEL_SCALE
        mfccs = librosa.feature.mfcc(S=log_mel, n_mfcc=MFCC_COUNT)
        normalized = torch.from_numpy((chunk - chunk.mean()) / (chunk.std() + 1e-5))
        hidden = self._wavlm(normalized[None]).last_hidden_state[0].numpy()
        frames = slice(CONTEXT_FRAMES, CONTEXT_FRAMES + CHUNK_FRAMES)
        return np.hstack([log_mel.T[frames], mfccs.T[frames], hidden[frames]])


@lru_cache(maxsize=1)
def load_feature_extractor(config: GestureConfig, online: bool) -> SpeechFeatureExtractor:
    """The extractor for `config`. The latest one is cached."""
    return SpeechFeatureExtractor(config, online)
