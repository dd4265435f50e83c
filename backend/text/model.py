"""An SFM denoiser with the statistics of its training captions."""

from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..arrays import Array
from ..diffusion.encodings import ENCODINGS, PoseEncoding
from ..diffusion.model import DiffusionModel
from ..diffusion.smooth_root import SmoothRootEncoding
from ..encoders.cue_words import CUE_COUNT
from ..encoders.text_encoder import TextEncoder
from ..errors import MamboError
from ..motion.bodies import SMPL
from ..motion.finger_curls import SMPL_WITH_FINGERS
from ..weights.model_file import ModelInfo
from .action_embedding import ACTION_COLUMN_COUNT
from .classifier import ActionClassifier, pad_text_features
from .conditioning import METADATA_COLUMN_COUNT
from .config import TextConfig
from .denoiser import SFM
from .signatures import MEASUREMENT_COUNT, SIGNATURES_PER_ACTION
from .strides import STRIDE_PHASE_COUNT

LANDMARK_COUNT = 1024
PROBE_TEXT = "walks to the left"
MIN_PROBE_SIMILARITY = 0.99
CUE_GAIN = 6.0  # the embedding beside the cue channels has a norm of about 20


class TextModel(DiffusionModel):
    TASK = "text"

    text_mean: Tensor
    landmarks: Tensor  # int8 sentence embeddings that cover the training captions
    signatures: Tensor  # of real performances of each action, on its right side
    strides: Tensor  # each gait's mean ankle positions, by phase
    probe: Tensor  # the training encoder's embedding of PROBE_TEXT

    def __init__(self, config: TextConfig) -> None:
        encoding: PoseEncoding
        if config.actions:
            encoding = SmoothRootEncoding(SMPL_WITH_FINGERS)
        else:
            encoding = ENCODINGS[config.diffusion.encoding](SMPL)
        width = config.encoder_width
        network = SFM(
            config.denoiser,
            encoding,
            width + CUE_COUNT,
            len(config.actions),
        )
        super().__init__(network, encoding, config.diffusion)
        self.config = config
        self.script_channels = width + CUE_COUNT + METADATA_COLUMN_COUNT
        if config.actions:
            self.script_channels += ACTION_COLUMN_COUNT
            self.classifier = ActionClassifier(width + CUE_COUNT, len(config.actions))
            shape = len(config.actions), SIGNATURES_PER_ACTION, 2, MEASUREMENT_COUNT
            self.register_buffer("signatures", torch.zeros(shape, dtype=torch.float16))
            shape = len(config.actions), STRIDE_PHASE_COUNT, 2, 3
            self.register_buffer("strides", torch.zeros(shape, dtype=torch.float16).flatten(2))
        self.register_buffer("text_mean", torch.zeros(width))
        self.register_buffer("landmarks", torch.zeros(LANDMARK_COUNT, width, dtype=torch.int8))
        self.register_buffer("probe", torch.zeros(width))
        self._checked_encoder: TextEncoder | None = None

    @classmethod
    def from_info(cls, info: ModelInfo) -> "TextModel":
        return cls(TextConfig.from_dict(info.config))

    def create_info(self, card: dict[str, Any]) -> ModelInfo:
        return ModelInfo(self.TASK, asdict(self.config), self.describe_skeleton(), [], card)

    def check_encoder(self, encoder: TextEncoder) -> None:
        """Raises MamboError unless `encoder` is the one used in training. A new model adopts it."""
        if encoder is self._checked_encoder:
            return
        embedding = encoder.encode_texts([PROBE_TEXT])[0][0, :-CUE_COUNT]
        has_same_width = len(embedding) == len(self.probe)
        if has_same_width and not self.probe.any():
            self.probe.copy_(torch.from_numpy(embedding))
        if not has_same_width or embedding @ self.probe.cpu().numpy() < MIN_PROBE_SIMILARITY:
            raise MamboError(f"This model needs the text encoder {self.config.encoder}.")
        self._checked_encoder = encoder

    def normalize_text_features(self, text_features: Array) -> Array:
        """Centres and scales the output of `TextEncoder.encode_texts` for the network."""
        width = len(self.text_mean)
        embeddings, cues = np.split(text_features, [width], axis=1)
        embeddings = (embeddings - self.text_mean.cpu().numpy()) * width**0.5
        return np.hstack([embeddings, cues * CUE_GAIN])

    @torch.inference_mode()
    def classify_texts(self, text_features: list[Array]) -> Array:
        """(texts, classes) probabilities: the actions, then the classifier's extra classes."""
        padded = pad_text_features([self.normalize_text_features(rows) for rows in text_features])
        return self.classifier(padded.to(self.mean.device)).softmax(-1).cpu().numpy()

    def fit_caption_landmarks(self, embeddings: Array) -> None:
        """Covers these (captions, width) and the existing landmarks, by farthest-point sampling."""
        if not self.text_mean.any():
            self.text_mean.copy_(torch.from_numpy(embeddings.mean(0)))
        existing = self._normalize_landmarks()[self.landmarks.any(1).numpy()]
        candidates = np.vstack([embeddings, existing])
        similarity = np.full(len(candidates), -1.0)
        for landmark in self.landmarks:
            farthest = candidates[similarity.argmin()]
            landmark.copy_(torch.from_numpy(np.round(farthest / np.abs(farthest).max() * 127)))
            similarity = np.maximum(similarity, candidates @ farthest)

    def compute_familiarity(self, text_features: Array) -> float:
        """The cosine similarity between a text and the nearest landmark."""
        return float((self._normalize_landmarks() @ text_features[0, : len(self.text_mean)]).max())

    def _normalize_landmarks(self) -> Array:
        return torch.nn.functional.normalize(self.landmarks.float()).cpu().numpy()
