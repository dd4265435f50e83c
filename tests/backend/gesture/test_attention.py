"""Sliding-window attention against PyTorch's full attention."""

import torch
from hypothesis import given
from hypothesis import strategies as st

from mambo.backend.gesture.attention import HEAD_COUNT, LocalAttention
from mambo.backend.gesture.config import CONFIGS
from mambo.backend.gesture.denoiser import MambaAttnBlock
from mambo.backend.training.gesture.recipes import RECIPES


@given(token_count=st.integers(1, 40), radius=st.integers(1, 9))
def test_local_attention_equals_full_attention_with_a_band_mask(token_count, radius):
    torch.manual_seed(0)
    layer = LocalAttention(8, 16, radius)
    x, context = torch.randn(2, 2, token_count, 8)
    torch.nn.init.normal_(layer.nearness)
    offsets = torch.arange(token_count) - torch.arange(token_count)[:, None]
    bias = layer.nearness[:, offsets.clamp(-radius, radius) + radius]
    bias = bias.masked_fill(offsets.abs() > radius, -torch.inf)
    projections = layer.query(x), *layer.key_value(context).chunk(2, dim=-1)
    query, key, value = (
        tensor.unflatten(2, (HEAD_COUNT, -1)).transpose(1, 2) for tensor in projections
    )
    attended = torch.nn.functional.scaled_dot_product_attention(query, key, value, bias)
    expected = layer.out_proj(attended.transpose(1, 2).flatten(2))
    torch.testing.assert_close(layer(x, context), expected)


def test_paper_attention_weighs_every_frame_of_its_window_alike():
    config = CONFIGS["paper"].denoiser
    attention = MambaAttnBlock(config).attention
    frame_count = RECIPES["paper"].stages[0].frame_count
    context = torch.randn(1, frame_count, config.width, requires_grad=True)
    attention(torch.zeros_like(context), context)[0, 0].sum().backward()
    influences = context.grad[0].norm(dim=1)
    assert influences[-1] > 0.9 * influences[0] > 0
