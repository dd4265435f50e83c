"""R-precision, FID and MM-Dist (Guo et al. 2022), in a joint embedding of motion and text.

The embedding is trained during the evaluation. It is not HumanML3D's evaluator, so the scores are
not comparable with published values.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..arrays import Array
from ..ssm.precision import enable_autocast
from .frechet import compute_frechet_distance

CONV_WIDTH, HIDDEN_WIDTH, EMBEDDING_WIDTH = 192, 256, 64
TEMPORAL_STRIDE = 8  # of the two convolutions together
BATCH_SIZE, STEP_COUNT = 96, 1200
LOGIT_SCALE = 12
POOL_SIZE = 32  # captions among which a motion's own is ranked
POOL_DRAW_COUNT = 50


def _build_head(input_width: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Dropout(0.2),
        nn.Linear(input_width, HIDDEN_WIDTH),
        nn.GELU(),
        nn.Linear(HIDDEN_WIDTH, EMBEDDING_WIDTH),
    )


class TextMotionEvaluator(nn.Module):
    """A motion is normalized (frames, motion_width) features, and a text is one vector."""

    def __init__(self, motion_width: int, text_width: int) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            nn.Conv1d(motion_width, CONV_WIDTH, 4, stride=4),
            nn.GELU(),
            nn.Conv1d(CONV_WIDTH, CONV_WIDTH, 5, stride=2, padding=2),
            nn.GELU(),
        )
        self.motion_head = _build_head(4 * CONV_WIDTH)
        self.text_head = _build_head(text_width)

    def embed_motions(self, motions: list[Array]) -> Tensor:
        """(motions, EMBEDDING_WIDTH) unit vectors. The motions may differ in length."""
        frame_count = max(TEMPORAL_STRIDE, *map(len, motions))
        padded = np.zeros((len(motions), frame_count, motions[0].shape[1]), np.float32)
        for row, motion in zip(padded, motions, strict=True):
            row[: len(motion)] = motion
        with enable_autocast(torch.device("cpu")):
            hidden = self.convolutions(torch.from_numpy(padded).mT).float()
        lengths = torch.tensor([max(len(motion) // TEMPORAL_STRIDE, 1) for motion in motions])
        relative_times = (torch.arange(hidden.shape[2]) + 0.5) / lengths[:, None, None]
        hidden = hidden * (relative_times < 1)
        # Constant, linear and quadratic weights over time preserve the order of events.
        moments = [
            (hidden * weights).sum(2) / lengths[:, None]
            for weights in (1, relative_times, (2 * relative_times - 1) ** 2)
        ]
        return functional.normalize(self.motion_head(torch.cat([*moments, hidden.amax(2)], dim=1)))

    def embed_texts(self, texts: Array) -> Tensor:
        """(texts, EMBEDDING_WIDTH) unit vectors, from (texts, text_width) sentence vectors."""
        return functional.normalize(self.text_head(torch.from_numpy(texts).float()))

    def fit(self, motions: list[Array], texts: Array) -> "TextMotionEvaluator":
        """Train with a symmetric contrastive loss, where `texts[i]` describes `motions[i]`."""
        rng = np.random.default_rng(0)
        optimizer = torch.optim.AdamW(self.parameters(), weight_decay=0.1)
        scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, 2e-3, total_steps=STEP_COUNT)
        for _ in range(STEP_COUNT):
            indices = rng.choice(len(motions), min(BATCH_SIZE, len(motions)), replace=False)
            # Augmentation: drop up to an eighth of the frames from the start.
            crops = [motions[i][rng.integers(len(motions[i]) // 8 + 1) :] for i in indices]
            logits = LOGIT_SCALE * self.embed_motions(crops) @ self.embed_texts(texts[indices]).T
            targets = torch.arange(len(indices))
            motion_loss = functional.cross_entropy(logits, targets)
            text_loss = functional.cross_entropy(logits.T, targets)
            optimizer.zero_grad()
            (motion_loss + text_loss).backward()
            optimizer.step()
            scheduler.step()
        return self.eval()

    @torch.no_grad()
    def compute_scores(
        self, motions: list[Array], real_motions: list[Array], texts: Array
    ) -> dict[str, float]:
        """Retrieval scores of `motions` against `texts`, and FID against `real_motions`."""
        embeddings = self.embed_motions(motions).double().numpy()
        real_embeddings = self.embed_motions(real_motions).double().numpy()
        scores = compute_retrieval_scores(embeddings, self.embed_texts(texts).numpy())
        scores["FID"] = compute_frechet_distance(embeddings, real_embeddings)
        return scores


def compute_retrieval_scores(motion_embeddings: Array, text_embeddings: Array) -> dict[str, float]:
    """Top-1, Top-2 and Top-3 R-precision and MM-Dist of matching (pairs, d) embeddings."""
    rng = np.random.default_rng(0)
    pair_count = len(motion_embeddings)
    pool_size = min(POOL_SIZE, pair_count)
    distances = np.linalg.norm(motion_embeddings[:, None] - text_embeddings, axis=-1)
    ranks = []
    for _ in range(POOL_DRAW_COUNT):
        shuffled = rng.permutation(pair_count)[: pair_count // pool_size * pool_size]
        for pool in shuffled.reshape(-1, pool_size):
            pool_distances = distances[np.ix_(pool, pool)]
            ranks.append((pool_distances < pool_distances.diagonal()[:, None]).sum(1))
    scores = {f"Top-{k}": float((np.array(ranks) < k).mean()) for k in (1, 2, 3)}
    scores["MM-Dist"] = float(distances.diagonal().mean())
    return scores
