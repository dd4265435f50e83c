"""Polynomial float32 approximations of exp and log, which LLVM vectorises, unlike libm calls."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

f32 = np.float32
LOG2_E = f32(1.4426950408889634)
FLOAT32_MANTISSA_BITS = 23
MAX_EXPONENT = f32(60)  # keeps powers of two far from the denormals, which are slow
# Without the "nnan" and "ninf" flags of fastmath, the comparisons in max and min do not vectorise.
JIT_OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy"}


@intrinsic
def _ldexp(_context: Any, value: Any, exponent: Any) -> Any:
    """Return value * 2 ** exponent, by adding an integral `exponent` to the exponent bits."""

    def generate_code(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        int32 = ir.IntType(32)
        exponent_bits = builder.shl(
            builder.fptosi(arguments[1], int32), int32(FLOAT32_MANTISSA_BITS)
        )
        bits = builder.add(builder.bitcast(arguments[0], int32), exponent_bits)
        return builder.bitcast(bits, ir.FloatType())

    return types.float32(types.float32, types.float32), generate_code


@njit(inline="always", **JIT_OPTIONS)
def exp2(x: Any) -> Any:
    """Return 2 ** x for x up to 127, with a relative error under 3e-7 and exactly 1 at 0."""
    x = max(x, -MAX_EXPONENT)
    integer_part = np.rint(x)
    fraction = x - integer_part
    polynomial = f32(0.0096715129) + fraction * f32(0.0013264727)
    polynomial = f32(0.24022242) + fraction * (f32(0.055507337) + fraction * polynomial)
    return _ldexp(f32(1) + fraction * (f32(0.69314698) + fraction * polynomial), integer_part)


@njit(inline="always", **JIT_OPTIONS)
def sigmoid(x: Any) -> Any:
    """Return 1 / (1 + exp(-x))."""
    return f32(1) / (f32(1) + exp2(min(-x * LOG2_E, MAX_EXPONENT)))


@njit(inline="always", **JIT_OPTIONS)
def softplus(x: Any) -> Any:
    """Return log(1 + exp(x))."""
    decay = exp2(-abs(x) * LOG2_E)
    ratio = decay / (f32(2) + decay)  # log(1 + decay) = 2 atanh(ratio)
    r2 = ratio * ratio
    series = f32(2 / 5) + r2 * (f32(2 / 7) + r2 * (f32(2 / 9) + r2 * f32(0.215)))
    return max(x, f32(0)) + ratio * (f32(2) + r2 * (f32(2 / 3) + r2 * series))
