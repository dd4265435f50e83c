"""The denoiser's conditioning: rows of text features, each with the frames that it applies to."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array

FPS = 20
# The last four columns of a row: its position in its caption from -1 to 1, whether it stands for
# the whole caption, and its first frame and the frame after its last. A row of zeros is padding.
POSITION_COLUMN, SENTENCE_COLUMN, START_COLUMN, END_COLUMN = range(-4, 0)
METADATA_COLUMN_COUNT = 4


@dataclass(frozen=True)
class TimedCaption:
    text: Array  # (1 + tokens, channels): the whole caption, then each token
    start: int  # frames; `end` is exclusive
    end: int


def build_text_conditioning(captions: list[TimedCaption], row_count: int | None = None) -> Array:
    """(rows, channels). With `row_count`, it is padded, or its longest captions are truncated."""
    lengths = [len(caption.text) for caption in captions]
    while row_count and sum(lengths) > row_count:
        lengths[lengths.index(max(lengths))] -= 1
    channel_count = captions[0].text.shape[1] + METADATA_COLUMN_COUNT
    conditioning = np.zeros((row_count or sum(lengths), channel_count), np.float16)
    for caption, length, end_row in zip(captions, lengths, np.cumsum(lengths), strict=True):
        rows = conditioning[end_row - length : end_row]
        rows[:, :POSITION_COLUMN] = caption.text[:length]
        rows[1:, POSITION_COLUMN] = np.linspace(-1, 1, length - 1)
        rows[0, SENTENCE_COLUMN] = 1
        rows[:, START_COLUMN] = caption.start
        rows[:, END_COLUMN] = caption.end
    return conditioning
