import pytest
import torch

from mambo.backend.training.muon import UPDATE_RMS, compute_block_update, orthogonalize


@pytest.mark.parametrize("scale", [1e-14, 1.0, 1e14])
def test_orthogonalized_gradient_has_singular_values_near_one(scale):
    gradient = torch.randn(1, 64, 128, generator=torch.Generator().manual_seed(0)) * scale
    singular_values = torch.linalg.svdvals(orthogonalize(gradient).float())
    assert 0.5 < singular_values.min() <= singular_values.max() < 1.3


@pytest.mark.parametrize("shape", [(64, 128), (320, 640), (1280, 320), (131, 400)])
def test_block_update_follows_the_gradient_at_a_fixed_scale(shape):
    gradient = torch.randn(2, *shape, generator=torch.Generator().manual_seed(0))
    update = compute_block_update(gradient)
    assert update.square().mean().sqrt() == pytest.approx(UPDATE_RMS, rel=0.35)
    assert torch.cosine_similarity(update.flatten(1), gradient.flatten(1)).min() > 0.8
