import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mambo.backend.ssm.reference import reference_conv, reference_scan
from mambo.backend.ssm.scan import causal_conv, selective_scan

SIZES = {"batch": st.integers(1, 3), "channels": st.integers(1, 140), "length": st.integers(1, 40)}


def assert_matches_reference(kernel, reference, inputs, reverse):
    """Compare the output and every gradient with a float64 reference."""
    inputs = [tensor.requires_grad_() for tensor in inputs]
    output = kernel(*inputs, reverse)
    expected_output = reference(*(tensor.double() for tensor in inputs), reverse)
    output_grad = torch.randn_like(output)
    grads = torch.autograd.grad(output, inputs, output_grad)
    expected_grads = torch.autograd.grad(expected_output, inputs, output_grad.double())
    for actual, expected in zip([output, *grads], [expected_output, *expected_grads], strict=True):
        assert (actual - expected).abs().max() <= 2e-5 * (1 + expected.abs().max())


@given(
    **SIZES, states=st.integers(1, 16), reverse=st.booleans(), delta_scale=st.sampled_from([1, 30])
)
def test_scan_matches_reference(batch, channels, length, states, reverse, delta_scale):
    torch.manual_seed(length)
    u, delta = torch.randn(2, batch, channels, length)
    B, C = torch.randn(2, batch, states, length)
    A = -torch.randn(channels, states).exp()
    D, bias = torch.randn(2, channels)
    inputs = [u, delta_scale * delta, A, B, C, D, bias]
    assert_matches_reference(selective_scan, reference_scan, inputs, reverse)


@given(**SIZES, reverse=st.booleans())
def test_convolution_matches_reference(batch, channels, length, reverse):
    torch.manual_seed(length)
    shapes = (batch, channels, length), (channels, 1, 4), (channels,)
    inputs = [torch.randn(shape) for shape in shapes]
    assert_matches_reference(causal_conv, reference_conv, inputs, reverse)


def test_slowly_decaying_state_is_accurate_after_5400_frames():
    length, decay_rate, dt = 5400, 1e-4, math.log(2)  # dt is softplus(0)
    ones = torch.ones(1, 1, length)
    impulse = torch.zeros(1, 1, length)
    impulse[..., 0] = 1
    A, zero = torch.tensor([[-decay_rate]]), torch.zeros(1)
    output = selective_scan(impulse, torch.zeros_like(ones), A, ones, ones, zero, zero)
    assert output[0, 0, -1] == pytest.approx(dt * math.exp(-dt * decay_rate * length), rel=1e-3)
