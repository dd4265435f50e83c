"""Set Up in the sidebar."""

from bpy.types import Context, UILayout

from .. import api
from ..backend.runtime.gpu_support import detect_gpu_support
from ..jobs.background import SetUpRunner
from ..properties.installation import draw_set_up_button, draw_set_up_outcome, draw_set_up_progress

BUTTON_SCALE = 1.6
SIDEBAR_LINE_LENGTH = 32


def draw_set_up(layout: UILayout, context: Context) -> bool:
    """Draws Set Up in place of a generator's button. Returns False if Mambo is ready instead."""
    if SetUpRunner.running:
        draw_set_up_progress(layout)
        return True
    if api.is_set_up():
        return False
    row = layout.row()
    row.scale_y = BUTTON_SCALE
    draw_set_up_button(row, "Set Up", gpu=False)
    if not detect_gpu_support().obstacle:
        draw_set_up_button(layout, "Set Up for the GPU", gpu=True)
    if SetUpRunner.has_failed:
        draw_set_up_outcome(layout, SIDEBAR_LINE_LENGTH)
    return True
