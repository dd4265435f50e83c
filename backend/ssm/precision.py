"""Selects bfloat16 autocast where the hardware supports it. Emulated, it is slower than float32.

`MAMBO_PRECISION=float32` disables bfloat16, so that results are comparable between machines.
"""

import os
from functools import cache

import torch

from ..errors import MamboError


@cache
def _cpu_supports_bfloat16() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def get_autocast_dtype(device: torch.device) -> torch.dtype:
    """Return the dtype of matrix products on `device`: bfloat16 or float32."""
    precision = os.environ.get("MAMBO_PRECISION", "")
    if precision == "float32":
        return torch.float32
    if precision:
        raise MamboError(f"MAMBO_PRECISION is {precision!r}. Set it to 'float32' or unset it.")
    if device.type == "cpu":
        has_bfloat16 = _cpu_supports_bfloat16()
    else:
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if has_bfloat16 else torch.float32


def enable_autocast(device: torch.device) -> torch.autocast:
    """Return a bfloat16 autocast context, which has no effect where float32 is selected."""
    enabled = get_autocast_dtype(device) == torch.bfloat16
    return torch.autocast(device.type, torch.bfloat16, enabled)
