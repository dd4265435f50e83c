"""Mamba layers. Inputs and outputs are (batch, length, width).

The names of submodules and parameters are keys in model files.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from .scan import causal_conv, get_backend

CONV_KERNEL_SIZE = 4
DT_MIN, DT_MAX = 0.01, 0.3  # the initial step sizes are log-uniform in this range
WIDTH_PER_DT_RANK = 16


class CausalConv(nn.Conv1d):
    """A depthwise convolution over past frames (future frames if `reverse`), followed by SiLU."""

    def __init__(self, channels: int, reverse: bool = False) -> None:
        super().__init__(channels, channels, CONV_KERNEL_SIZE, groups=channels)
        self.reverse = reverse

    def forward(self, x: Tensor) -> Tensor:
        assert self.bias is not None
        return causal_conv(x.mT, self.weight, self.bias, self.reverse).mT


class SelectiveSSM(nn.Module):
    """The convolution and scan of one direction, with mamba-ssm's parameter names and shapes.

    `states` is mamba-ssm's `d_state`, and `rank` is its `dt_rank`.
    """

    def __init__(self, channels: int, states: int, rank: int, reverse: bool) -> None:
        super().__init__()
        self.reverse = reverse
        self.sizes = [rank, states, states]  # of the outputs of `x_proj`: delta, B and C
        self.conv1d = CausalConv(channels, reverse)
        self.x_proj = nn.Linear(channels, sum(self.sizes), bias=False)
        self.dt_proj = nn.Linear(rank, channels)
        self.A_log = nn.Parameter(torch.arange(1.0, states + 1).log().repeat(channels, 1))
        self.D = nn.Parameter(torch.ones(channels))
        dt = torch.empty(channels).uniform_(math.log(DT_MIN), math.log(DT_MAX)).exp()
        self.dt_proj.bias = nn.Parameter(dt.expm1().log())  # the inverse of softplus

    def scan(self, u: Tensor) -> Tensor:
        """Scan `u` (batch, length, channels), which is the output of `conv1d`."""
        return get_backend(u).run_scans([self.compute_scan_inputs(u)], [self.reverse])[0]

    def compute_scan_inputs(self, u: Tensor) -> tuple[Tensor, ...]:
        """Return (u, delta, A, B, C, D, bias) for a backend's `run_scans`."""
        low_rank_delta, B, C = self.x_proj(u).split(self.sizes, dim=-1)
        delta = functional.linear(low_rank_delta, self.dt_proj.weight)
        return u, delta, -self.A_log.exp(), B, C, self.D, self.dt_proj.bias


def scan_directions(x: Tensor, *directions: SelectiveSSM) -> Sequence[Tensor]:
    """Apply each direction's convolution and scan to `x`. A GPU runs all scans in one launch."""
    if not x.is_cuda:
        x = x.float()  # once here, instead of once in each CPU kernel
    inputs = [direction.compute_scan_inputs(direction.conv1d(x)) for direction in directions]
    return get_backend(x).run_scans(inputs, [direction.reverse for direction in directions])


class Mamba(nn.Module):
    """The causal layer of Mamba (Gu and Dao 2023)."""

    def __init__(self, width: int, states: int, expand: int = 2) -> None:
        super().__init__()
        channels, rank = expand * width, math.ceil(width / WIDTH_PER_DT_RANK)
        self.in_proj = nn.Linear(width, 2 * channels, bias=False)
        self.onward = SelectiveSSM(channels, states, rank, reverse=False)
        self.out_proj = nn.Linear(channels, width, bias=False)

    def forward(self, hidden: Tensor) -> Tensor:
        x, gate = self.in_proj(hidden).chunk(2, dim=-1)
        (y,) = scan_directions(x, self.onward)
        return self.out_proj(y * functional.silu(gate))


class BidirectionalMamba(nn.Module):
    """The layer in figure 3 of ChoreoMamba: a forward and a backward scan that share one gate."""

    def __init__(self, width: int, states: int, expand: int = 2) -> None:
        super().__init__()
        channels, rank = expand * width, math.ceil(width / WIDTH_PER_DT_RANK)
        self.in_proj = nn.Linear(width, channels, bias=False)
        self.gate_proj = nn.Linear(width, channels, bias=False)
        self.onward = SelectiveSSM(channels, states, rank, reverse=False)
        self.backward = SelectiveSSM(channels, states, rank, reverse=True)
        self.out_proj = nn.Linear(channels, width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        y_forward, y_backward = scan_directions(self.in_proj(x), self.onward, self.backward)
        return self.out_proj((y_forward + y_backward) * functional.silu(self.gate_proj(x)))
