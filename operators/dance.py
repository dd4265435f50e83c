"""Generate Dance."""

from bpy.types import Action

from .. import api
from ..jobs.job import Job
from ..properties.options import DanceProperties, TakeProperties, get_property_values
from .base import JobOperator


class GenerateDance(DanceProperties, TakeProperties, JobOperator):
    """Make the selected characters dance to the song. With nothing selected, add a mannequin"""

    bl_idname = "mambo.generate_dance"
    bl_label = "Generate Dance"
    bl_options = {"UNDO"}

    def start_job(self) -> Job[list[Action]]:
        return api.start_dance(**get_property_values(self, DanceProperties, TakeProperties))
