"""A contact sheet of stick figures, with each real motion above the take generated for it."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from ..metrics.motion import MEASURED_ROLES, JointTrack
from .comparison import TrackPair

COLUMN_COUNT, MAX_PAIR_COUNT = 12, 6
CELL_WIDTH, CELL_HEIGHT, MARGIN = 130, 190, 4  # pixels
PIXELS_PER_METRE = 72
VIEW_RIGHT = np.array([0.8, 0, 0.6])  # the image's horizontal axis, for a three-quarter view
LEFT_COLOR, RIGHT_COLOR, TRUNK_COLOR, FLOOR_COLOR = "#1f6fd0", "#d0471f", "#333333", "#cccccc"
POLYLINES = (
    (LEFT_COLOR, ("left_hand", "left_forearm", "left_upper_arm")),
    (LEFT_COLOR, ("left_foot", "left_shin", "left_thigh")),
    (RIGHT_COLOR, ("right_hand", "right_forearm", "right_upper_arm")),
    (RIGHT_COLOR, ("right_foot", "right_shin", "right_thigh")),
    (TRUNK_COLOR, ("right_upper_arm", "right_thigh", "left_thigh", "left_upper_arm")),
    (TRUNK_COLOR, ("left_upper_arm", "head", "right_upper_arm", "left_upper_arm")),
)


def write_contact_sheet(path: Path, pairs: list[TrackPair]) -> None:
    """Write a PNG of up to `MAX_PAIR_COUNT` of `pairs`, evenly spaced."""
    selected = pairs[:: max(len(pairs) // MAX_PAIR_COUNT, 1)][:MAX_PAIR_COUNT]
    size = COLUMN_COUNT * CELL_WIDTH, 2 * len(selected) * CELL_HEIGHT
    image = Image.new("RGB", size, "white")
    canvas = ImageDraw.Draw(image)
    for index, pair in enumerate(selected):
        _draw_row(canvas, 2 * index, f"Real: {pair.title}", pair.real)
        _draw_row(canvas, 2 * index + 1, f"Generated: {pair.title}", pair.generated)
    image.save(path, "PNG")


def _draw_row(canvas: ImageDraw.ImageDraw, row: int, title: str, track: JointTrack) -> None:
    floor_y = (row + 1) * CELL_HEIGHT - MARGIN
    canvas.text((MARGIN, row * CELL_HEIGHT + 2), title, "black", font_size=13)
    canvas.line([(0, floor_y), (COLUMN_COUNT * CELL_WIDTH, floor_y)], FLOOR_COLOR)
    positions = track.local_positions + track.hips[:, None] * [0, 1, 0]
    frames = np.linspace(0, len(positions) - 1, COLUMN_COUNT).astype(int)
    for column, pose in enumerate(positions[frames]):
        x = (column + 0.5) * CELL_WIDTH + PIXELS_PER_METRE * (pose @ VIEW_RIGHT)
        y = floor_y - PIXELS_PER_METRE * pose[:, 1]
        points = dict(zip(MEASURED_ROLES, zip(x, y, strict=True), strict=True))
        for color, roles in POLYLINES:
            canvas.line([points[role] for role in roles], color, width=3, joint="curve")
