"""The Triton kernel for Mamba's causal depthwise convolution and its SiLU.

x is (batch * length, channels) with a row stride, and weight is (channels, WIDTH). Each program
processes a tile of (BLOCK_ROWS, BLOCK_CHANNELS). DIRECTION is 1, or -1 for reversed time.
"""

import triton
import triton.language as tl


@triton.jit
def _load_shifted(
    x: tl.tensor,
    row_stride: tl.tensor,
    row: tl.tensor,
    c: tl.tensor,
    mask: tl.tensor,
    length: tl.tensor,
    shift: tl.constexpr,
) -> tl.tensor:
    """Load the tile `shift` frames later, with zeros beyond the ends of each sequence."""
    frame = row % length + shift
    in_sequence = mask & (frame >= 0) & (frame < length)
    return tl.load(x + (row + shift).to(tl.int64) * row_stride + c, in_sequence, 0.0).to(tl.float32)


@triton.jit(do_not_specialize=["row_count", "length"])
def conv_kernel(
    x: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    output: tl.tensor,
    dy: tl.tensor,
    partial_grads: tl.tensor,
    row_stride: tl.tensor,
    row_count: tl.tensor,
    length: tl.tensor,
    DIRECTION: tl.constexpr,
    CHANNELS: tl.constexpr,
    WIDTH: tl.constexpr,
    BLOCK_ROWS: tl.constexpr,
    BLOCK_CHANNELS: tl.constexpr,
) -> None:
    """Write y to `output`.

    With `bias` None the SiLU is omitted too, so the opposite DIRECTION gives the transpose.

    With `dy`, write the gradient of the pre-activation instead, and each tile's contribution to
    the gradients of the weight and the bias to `partial_grads`, (tiles, WIDTH + 1, channels).
    """
    row = tl.program_id(0) * BLOCK_ROWS + tl.arange(0, BLOCK_ROWS)[:, None]
    c = tl.program_id(1) * BLOCK_CHANNELS + tl.arange(0, BLOCK_CHANNELS)[None, :]
    channel_mask, offsets = c < CHANNELS, row.to(tl.int64) * CHANNELS + c
    mask, y = channel_mask & (row < row_count), tl.zeros((BLOCK_ROWS, BLOCK_CHANNELS), tl.float32)
    for k in tl.static_range(WIDTH):
        tap = tl.load(weight + c * WIDTH + k, channel_mask, 0.0)
        y += tap * _load_shifted(x, row_stride, row, c, mask, length, DIRECTION * (k + 1 - WIDTH))
    if bias is not None:
        y += tl.load(bias + c, channel_mask, 0.0)
        gate = tl.sigmoid(y)
        if dy is None:
            y *= gate
        else:
            y = tl.load(dy + offsets, mask, 0.0) * gate * (1 + y * (1 - gate))
            grad_pointers = partial_grads + tl.program_id(0) * (WIDTH + 1) * CHANNELS + c
            for k in tl.static_range(WIDTH):
                shifted_x = _load_shifted(
                    x, row_stride, row, c, mask, length, DIRECTION * (k + 1 - WIDTH)
                )
                tl.store(
                    grad_pointers + k * CHANNELS,
                    tl.sum(y * shifted_x, 0, keep_dims=True),
                    channel_mask,
                )
            tl.store(grad_pointers + WIDTH * CHANNELS, tl.sum(y, 0, keep_dims=True), channel_mask)
    tl.store(output + offsets, y, mask)
