"""The pretrained text encoder, which is fetched by name or read from a directory."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch

from ..arrays import Array
from ..errors import MamboError
from ..settings import RuntimeSettings
from .cue_words import CUE_COUNT, find_cue_words
from .pretrained import check_model_directory, fetch_pretrained_model

FILES = ["config.json", "model.safetensors", "tokenizer.json"]
BATCH_SIZE = 64


def fetch_text_encoder(name: str, online: bool) -> Path:
    return fetch_pretrained_model(name, FILES, "text encoder", online)


class TextEncoder:
    """Always a BERT from safetensors, so no code in the directory is executed."""

    def __init__(self, directory: Path) -> None:
        check_model_directory(directory, FILES, "text encoder")
        from transformers import BertModel, PreTrainedTokenizerFast, logging

        logging.disable_progress_bar()
        try:
            self._tokenizer = PreTrainedTokenizerFast(
                tokenizer_file=str(directory / "tokenizer.json"), pad_token="[PAD]"
            )
            self._network = BertModel.from_pretrained(directory, use_safetensors=True).eval()
        except Exception as error:  # the tokenizer raises nothing narrower
            raise MamboError(
                f"The text encoder in {directory} is damaged, or not a BERT."
            ) from error

    def encode_texts(self, texts: Sequence[str]) -> list[Array]:
        """(1 + tokens, width + CUE_COUNT) for each text: the whole text, then each token."""
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        rows: dict[int, Array] = {}
        for start in range(0, len(order), BATCH_SIZE):
            indices = order[start : start + BATCH_SIZE]
            rows.update(
                zip(indices, self._encode_batch([texts[index] for index in indices]), strict=True)
            )
        return [rows[index] for index in range(len(texts))]

    def has_word(self, word: str) -> bool:
        """Whether `word` is one token. A misspelt word is nearly always several."""
        return len(self._tokenizer.tokenize(word)) == 1

    @torch.inference_mode()
    def _encode_batch(self, texts: list[str]) -> list[Array]:
        batch = self._tokenizer(
            texts,
            padding=True,
            truncation=True,
            max_length=512,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        hidden = self._network(batch["input_ids"], batch["attention_mask"]).last_hidden_state
        results = []
        for index, text in enumerate(texts):
            count = int(batch["attention_mask"][index].sum())
            embeddings, starts = (
                hidden[index, :count].numpy(),
                batch["offset_mapping"][index, :count, 0],
            )
            cues = np.zeros((count, CUE_COUNT), np.float32)
            for cue, start, end in find_cue_words(text):
                cues[((start <= starts) & (starts < end)).numpy(), cue] = 1
            embeddings = np.vstack([embeddings.mean(0), embeddings[1:-1]])
            embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
            results.append(np.hstack([embeddings, np.vstack([cues.max(0), cues[1:-1]])]))
        return results


DEFAULT_TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def load_text_encoder(name: str, settings: RuntimeSettings) -> TextEncoder:
    """The encoder in `settings.encoder_directory`, or else the pretrained model `name`."""
    return _load_text_encoder(name, settings.encoder_directory, settings.online)


@lru_cache(maxsize=1)
def _load_text_encoder(name: str, directory: Path | None, online: bool) -> TextEncoder:
    return TextEncoder(directory or fetch_text_encoder(name, online))
