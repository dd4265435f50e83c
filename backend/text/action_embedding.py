"""Conditions the denoiser on named actions: a learned vector for each action, side and phase.

A table is learned from a few examples of a rare action, where a text pathway needs thousands. The
action columns precede the text columns in each row of the conditioning.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ..arrays import Array
from .actions import ActionInfo, TimedAction
from .conditioning import (
    END_COLUMN,
    SENTENCE_COLUMN,
    START_COLUMN,
    TimedCaption,
    build_text_conditioning,
)

# The slot is 1 + 2 * action + is_left, or 0 in a row of text.
SLOT_COLUMN, LAYER_COLUMN, PHASED_COLUMN, PERIOD_COLUMN, PHASE_COLUMN, SOLO_COLUMN = range(6)
ACTION_COLUMN_COUNT = 6
TABLE_GAIN = 4  # multiplies the table's effective learning rate, since each row is rarely used
HARMONIC_COUNT = 2
RATE_SCALE = 20  # frames; a cycle of this length has a rate feature of 1
PHASE_KNOT_COUNT = 8
MAX_FRAME_OFFSET = 600  # float16 holds these exactly, and longer times look alike


def build_conditioning(
    timed_actions: Sequence[TimedAction],
    actions: Sequence[ActionInfo],
    captions: list[TimedCaption],
    channel_count: int,
    row_count: int | None = None,
) -> Array:
    """(rows, channel_count): the actions, then the captions. `row_count` pads or truncates."""
    text_rows = np.zeros((0, channel_count - ACTION_COLUMN_COUNT))
    if captions:
        text_rows = build_text_conditioning(captions, row_count and row_count - len(timed_actions))
    used_count = len(timed_actions) + len(text_rows)
    rows = np.zeros((row_count or max(used_count, 1), channel_count), np.float16)
    rows[len(timed_actions) : used_count, ACTION_COLUMN_COUNT:] = text_rows
    for row, timed in zip(rows, timed_actions, strict=False):
        action = actions[timed.index]
        row[SLOT_COLUMN] = 1 + 2 * timed.index + (timed.is_left and bool(action.side))
        row[LAYER_COLUMN] = timed.is_layer
        row[SOLO_COLUMN] = bool(action.layer) and action.timing != "gait" and not timed.is_layer
        row[PHASED_COLUMN] = action.is_phased
        if timed.period:
            row[PERIOD_COLUMN] = timed.period
            row[PHASE_COLUMN] = (timed.phase - timed.start / timed.period) % 1  # at frame 0
        row[SENTENCE_COLUMN] = not timed.is_layer  # only the base drives the timing embedding
        row[[START_COLUMN, END_COLUMN]] = np.clip(
            [timed.start, timed.end], -MAX_FRAME_OFFSET, MAX_FRAME_OFFSET
        )
    return rows


class ActionEmbedding(nn.Module):
    def __init__(self, action_count: int, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding((1 + 2 * action_count) * PHASE_KNOT_COUNT, width)
        self.mix = nn.Linear(2 * width, width, bias=False)
        # The knots of one action start close together, and the two sides of one action too.
        shared = torch.randn(action_count + 1, 1, 1, width)
        start = shared + 0.3 * torch.randn(action_count + 1, 2, PHASE_KNOT_COUNT, width)
        self.table.weight.data.copy_(0.5 / TABLE_GAIN * start.flatten(0, 2)[PHASE_KNOT_COUNT:])
        self.embed_cycles = nn.Linear(2 * (2 * HARMONIC_COUNT + 1), width, bias=False)
        nn.init.zeros_(self.embed_cycles.weight)

    def forward(self, conditioning: Tensor, frame_count: int, stride: int) -> Tensor:
        """(batch, frame_count / stride, width)."""
        device = conditioning.device
        centers = torch.arange(stride / 2, frame_count, stride, device=device)[:, None]
        columns = conditioning[:, None].unbind(-1)
        start, end = columns[START_COLUMN], columns[END_COLUMN]
        is_active = (start <= centers) & (centers < end) & (columns[SLOT_COLUMN] > 0)
        phase = columns[PHASED_COLUMN] * (centers - start) / (end - start).clamp(min=1)
        knots = torch.arange(PHASE_KNOT_COUNT, device=device)
        weights = (1 - (phase[..., None] * (PHASE_KNOT_COUNT - 1) - knots).abs()).clamp(min=0)
        # In a cycle, the first knot is the action's mean, and the others lie on a circle about it.
        is_cyclic = (columns[PERIOD_COLUMN] > 0)[..., None]
        rate = 1 / columns[PERIOD_COLUMN].clamp(min=1)
        cycles = (columns[PHASE_COLUMN] + centers * rate)[..., None]
        circle_count = PHASE_KNOT_COUNT - 1
        distances = ((cycles - knots / circle_count + 0.5) % 1 - 0.5).abs() * circle_count
        circle = ((1 - distances).clamp(min=0) - 1 / circle_count) * (knots > 0)
        weights = (weights + circle * is_cyclic) * is_active[..., None]
        angles = math.tau * cycles * torch.arange(1, HARMONIC_COUNT + 1, device=device)
        rates = (RATE_SCALE * rate)[..., None].expand_as(cycles)
        harmonics = torch.cat([angles.sin(), angles.cos(), rates], dim=-1)
        harmonics = harmonics * (is_cyclic & is_active[..., None])
        indices = conditioning[..., SLOT_COLUMN, None].long() * PHASE_KNOT_COUNT + knots
        vectors = TABLE_GAIN * self.table(indices.flatten(1))
        is_layer = columns[LAYER_COLUMN][..., None]
        # An action that could be a layer also fills a free layer input, so that one transfers.
        is_free = ~(is_active[..., None] & (is_layer > 0)).any(2, keepdim=True)
        parts = 1 - is_layer, is_layer + columns[SOLO_COLUMN][..., None] * is_free
        base, layer = ((weights * part).flatten(2) @ vectors for part in parts)
        rhythm = torch.cat([(harmonics * part).sum(2) for part in parts], dim=-1)
        return (self.mix(torch.cat([base, layer], dim=-1)) + self.embed_cycles(rhythm)).float()
