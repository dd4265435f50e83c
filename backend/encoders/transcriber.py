"""Whisper: its encoder's layers, and words with their times."""

from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, cast

import torch
from torch import Tensor

from ..arrays import Array
from ..audio.transcripts import Word, split_words
from ..errors import MamboError
from ..settings import RuntimeSettings
from ..ssm.precision import get_autocast_dtype
from .pretrained import check_model_directory, fetch_pretrained_model
from .voice_activity import SAMPLE_RATE

DEFAULT_WHISPER_MODEL = "openai/whisper-tiny"
WHISPER_FILES = [
    "config.json",
    "generation_config.json",
    "model.safetensors",
    "preprocessor_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
]
DEFAULT_ENCODER_NORM, NORM_TOLERANCE = 17.0605, 1e-3  # of the first convolution's weights
TIMESTAMP_LAG_SECONDS = 0.06  # measured against BEAT's word times
# The limit on generated tokens, which is above any speaking rate, and stops a repetition loop.
MAX_TOKENS_PER_SECOND = 8
EXTRA_TOKEN_COUNT = 10


class EncodedSpeech(NamedTuple):
    layers: tuple[Tensor, ...]  # each (waveforms, 1500, width), at 50 frames a second
    attention_mask: Tensor
    max_seconds: float

    @property
    def features(self) -> Tensor:
        return torch.cat(self.layers, dim=-1)


def fetch_whisper(online: bool) -> Path:
    """The directory of the default Whisper model, which is downloaded if `online` and absent."""
    return fetch_pretrained_model(DEFAULT_WHISPER_MODEL, WHISPER_FILES, "speech recogniser", online)


class Transcriber:
    """Loads only Whisper's own classes and safetensors, so no code in `directory` is executed."""

    def __init__(self, directory: Path) -> None:
        check_model_directory(directory, WHISPER_FILES, "speech recogniser")
        from transformers import (
            WhisperFeatureExtractor,
            WhisperForConditionalGeneration,
            WhisperTokenizer,
            logging,
        )

        logging.disable_progress_bar()
        logging.set_verbosity_error()
        try:
            self._feature_extractor = WhisperFeatureExtractor.from_pretrained(directory)
            self._tokenizer = WhisperTokenizer.from_pretrained(directory)
            self._network = WhisperForConditionalGeneration.from_pretrained(
                directory, use_safetensors=True, dtype=get_autocast_dtype(torch.device("cpu"))
            ).eval()
        except Exception as error:  # the tokenizer raises no narrower type
            raise MamboError(
                f"The speech recogniser in {directory} is not a complete Whisper model."
            ) from error

    @property
    def is_default_model(self) -> bool:
        """Whether the encoder is whisper-tiny's, in any precision."""
        weights = self._network.model.encoder.conv1.weight.float()
        return abs(weights.norm().item() / DEFAULT_ENCODER_NORM - 1) < NORM_TOLERANCE

    @torch.inference_mode()
    def encode_waveforms(self, waveforms: list[Array]) -> EncodedSpeech:
        """Each is mono float32 at SAMPLE_RATE, and at most 30 s long."""
        inputs = self._feature_extractor(
            waveforms, sampling_rate=SAMPLE_RATE, return_tensors="pt", return_attention_mask=True
        )
        # Word times need the decoder's attention weights. The encoder is much faster without its.
        self._network.set_attn_implementation("sdpa")
        output = self._network.model.encoder(
            inputs["input_features"].to(self._network.dtype), output_hidden_states=True
        )
        seconds = max(map(len, waveforms)) / SAMPLE_RATE
        return EncodedSpeech(output.hidden_states, inputs["attention_mask"], seconds)

    @torch.inference_mode()
    def decode_words(self, encoded: EncodedSpeech) -> list[list[Word]]:
        """The words of each waveform."""
        from transformers.modeling_outputs import BaseModelOutput

        self._network.set_attn_implementation("eager")
        output = self._network.generate(
            encoder_outputs=BaseModelOutput(cast(torch.FloatTensor, encoded.layers[-1])),
            attention_mask=encoded.attention_mask,
            task="transcribe",
            return_token_timestamps=True,
            force_unique_generate_call=True,
            max_new_tokens=EXTRA_TOKEN_COUNT + round(MAX_TOKENS_PER_SECOND * encoded.max_seconds),
        )
        pairs = zip(output["sequences"].tolist(), output["token_timestamps"].tolist(), strict=True)
        return [self._merge_tokens(tokens, timestamps) for tokens, timestamps in pairs]

    def _merge_tokens(self, tokens: list[int], timestamps: list[float]) -> list[Word]:
        """Groups subword tokens into words. A timestamp is that of its token's end."""
        end_times = [timestamp - TIMESTAMP_LAG_SECONDS for timestamp in timestamps]
        groups: list[tuple[list[int], float, float]] = []
        for token, (start, end) in zip(tokens[1:], pairwise(end_times), strict=False):
            if token >= self._tokenizer.eos_token_id:  # a special token
                continue
            text = self._tokenizer.decode([token])
            if text.startswith(" ") or not groups:
                groups.append(([token], start, end))
            elif split_words(text) or text.startswith("'"):
                group_tokens, group_start, _ = groups[-1]
                groups[-1] = [*group_tokens, token], group_start, end
        return [
            Word(text, start, end)
            for group_tokens, start, end in groups
            for text in split_words(self._tokenizer.decode(group_tokens))
        ]


def load_transcriber(settings: RuntimeSettings) -> Transcriber:
    """The Whisper model in `settings.recognizer_directory`, or else the default one."""
    return _load_transcriber(settings.recognizer_directory, settings.online)


def load_default_transcriber(online: bool) -> Transcriber:
    return _load_transcriber(None, online)


@lru_cache(maxsize=2)  # the user's and the default
def _load_transcriber(directory: Path | None, online: bool) -> Transcriber:
    return Transcriber(directory or fetch_whisper(online))
