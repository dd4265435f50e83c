import numpy as np
import pytest

from mambo.backend.metrics import text
from mambo.backend.metrics.frechet import compute_frechet_distance


def test_scores_distinguish_matching_from_shuffled_embeddings():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(320, 4))
    assert text.compute_retrieval_scores(points, points)["Top-1"] == 1
    chance = text.compute_retrieval_scores(points, rng.permutation(points))["Top-3"]
    assert chance == pytest.approx(3 / 32, abs=0.04)
    assert compute_frechet_distance(points, points + 0.5) == pytest.approx(1)
