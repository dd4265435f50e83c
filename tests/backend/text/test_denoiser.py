import numpy as np
import pytest
import scipy.fft
import torch

from mambo.backend.diffusion.known_features import KnownFeatureFeedback
from mambo.backend.text.conditioning import POSITION_COLUMN, TimedCaption, build_text_conditioning
from mambo.backend.text.config import CONFIGS
from mambo.backend.text.denoiser import create_dct_matrix
from mambo.backend.text.model import TextModel


def test_dct_matrix_matches_scipy():
    signal = np.random.default_rng(0).normal(size=(13, 2))
    actual = create_dct_matrix(13, torch.device("cpu")).numpy() @ signal
    assert actual == pytest.approx(scipy.fft.dct(signal, axis=0, norm="ortho"), abs=1e-4)


def test_each_token_is_conditioned_on_its_caption_only_and_ignores_padding():
    model = TextModel(CONFIGS["captions"]).eval()
    shape = (3, 5, model.script_channels + POSITION_COLUMN)
    first, second, alternative = np.random.default_rng(0).normal(size=shape)
    boundary = 8 * model.config.denoiser.patch

    def compute_film(last_text, row_count=None):
        captions = [
            TimedCaption(first, 0, boundary),
            TimedCaption(last_text, boundary, 2 * boundary),
        ]
        conditioning = torch.from_numpy(build_text_conditioning(captions, row_count)).float()
        return model.network.reader(conditioning[None], 2 * boundary)[0].film[0]

    torch.testing.assert_close(compute_film(second, row_count=40), compute_film(second))
    torch.testing.assert_close(compute_film(second)[:8], compute_film(alternative)[:8])
    assert (compute_film(second)[8:] - compute_film(alternative)[8:]).abs().mean(1).min() > 0.01


def test_feedback_corrects_only_the_frames_near_a_known_feature():
    output, known = torch.randn(2, 1, 100, 3, generator=torch.Generator().manual_seed(0))
    is_known = torch.zeros(1, 100, 3)
    is_known[:, 50, :2] = 1
    with torch.no_grad():
        corrected = KnownFeatureFeedback([0, 1, 2], is_control=[True, False, False])(
            output, known, is_known
        )
    assert abs(corrected - known)[0, 50, 1] < 0.3 * abs(output - known)[0, 50, 1]
    torch.testing.assert_close(corrected[:, :20], output[:, :20], atol=1e-4, rtol=0)
    torch.testing.assert_close(corrected[..., [0, 2]], output[..., [0, 2]])
