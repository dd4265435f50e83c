"""Generative replay: a model's own samples, mixed into fine-tuning data to limit forgetting."""

import numpy as np
import torch

from ...encoders.text_encoder import TextEncoder
from ...motion.humanoid import SIDES
from ...text.conditioning import TimedCaption, build_text_conditioning
from ...text.model import TextModel
from .paraphrases import generate_paraphrases
from .phrases import PHRASES
from .segments import CaptionedSegment

FRAME_COUNT = 96
TEXT_ROW_COUNT = 24
SAMPLES_PER_EVENT = 4  # for each kind and side
BATCH_SIZE = 32
GUIDANCE_FRACTION = 0.6  # of the model's own, because generation applies guidance again


def generate_replay_samples(model: TextModel, encoder: TextEncoder) -> list[CaptionedSegment]:
    """Sample `model` with a caption of every kind in `PHRASES`. The result is deterministic."""
    events = [(kind, side) for kind in PHRASES for side in SIDES] * SAMPLES_PER_EVENT
    rng = np.random.default_rng(0)
    segments = []
    for start in range(0, len(events), BATCH_SIZE):
        batch = events[start : start + BATCH_SIZE]
        paraphrases = [generate_paraphrases(kind, side) for kind, side in batch]
        prompts = [groups[0][rng.integers(len(groups[0]))] for groups in paraphrases]
        captions = [
            TimedCaption(model.normalize_text_features(embedding), 0, FRAME_COUNT)
            for embedding in encoder.encode_texts(prompts)
        ]
        conditioning = torch.from_numpy(
            np.array([build_text_conditioning([caption], TEXT_ROW_COUNT) for caption in captions])
        )
        samples = model.sample(
            conditioning,
            torch.zeros_like(conditioning),
            FRAME_COUNT,
            seed=start,
            guidance=GUIDANCE_FRACTION * model.diffusion.guidance,
        )
        segments += [
            CaptionedSegment(
                features=features,
                caption_groups=groups,
                timing=PHRASES[kind].timing,
                kind=kind,
                side=side,
            )
            for (kind, side), groups, features in zip(
                batch, paraphrases, samples.half().numpy(), strict=True
            )
        ]
    return segments
