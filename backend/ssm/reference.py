"""Reference implementations in plain PyTorch, against which the kernels are tested."""

import torch
from torch import Tensor
from torch.nn import functional


def reference_scan(
    u: Tensor,
    delta: Tensor,
    A: Tensor,
    B: Tensor,
    C: Tensor,
    D: Tensor,
    delta_bias: Tensor,
    reverse: bool = False,
) -> Tensor:
    """Algorithm 2 of Mamba (Gu and Dao 2023). The arguments are those of `selective_scan`."""
    dt = functional.softplus(delta + delta_bias[:, None])
    decays = torch.exp(torch.einsum("bdl,dn->lbdn", dt, A))
    state_inputs = torch.einsum("bdl,bnl->lbdn", dt * u, B)
    frames = list(zip(decays, state_inputs, C.permute(2, 0, 1), strict=True))
    state, outputs = torch.zeros_like(decays[0]), []
    for decay, state_input, C_frame in reversed(frames) if reverse else frames:
        state = decay * state + state_input
        outputs.append(torch.einsum("bdn,bn->bd", state, C_frame))
    return torch.stack(outputs[::-1] if reverse else outputs, dim=-1) + D[:, None] * u


def reference_conv(x: Tensor, weight: Tensor, bias: Tensor, reverse: bool = False) -> Tensor:
    """Convolve with `conv1d` and apply SiLU. The arguments are those of `causal_conv`."""
    padding = weight.shape[-1] - 1
    x = functional.pad(x, (0, padding) if reverse else (padding, 0))
    weight = weight.flip(-1) if reverse else weight
    return functional.silu(functional.conv1d(x, weight, bias, groups=len(weight)))
