"""Generate Gestures."""

from bpy.types import Action

from .. import api
from ..jobs.job import Job
from ..properties.options import GestureProperties, TakeProperties, get_property_values
from .base import JobOperator


class GenerateGesture(GestureProperties, TakeProperties, JobOperator):
    """Make the selected characters gesture to the speech. With nothing selected, add a mannequin"""

    bl_idname = "mambo.generate_gesture"
    bl_label = "Generate Gestures"
    bl_options = {"UNDO"}

    def start_job(self) -> Job[list[Action]]:
        return api.start_gesture(**get_property_values(self, GestureProperties, TakeProperties))
