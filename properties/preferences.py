"""The add-on's preferences."""

from bpy.props import BoolProperty, StringProperty
from bpy.types import AddonPreferences, Context

from ..scene.models import migrate_taught_models
from ..scene.preferences import ADD_ON
from .installation import draw_installation


class Preferences(AddonPreferences):
    bl_idname = ADD_ON

    use_gpu: BoolProperty(
        name="Use the GPU",
        description="Generate and train on an NVIDIA GPU, if there is one. Off takes no GPU memory",
        default=True,
    )
    python: StringProperty(
        name="Python",
        description="An interpreter with Mambo's dependencies, to use instead of Set Up",
        subtype="FILE_PATH",
    )
    encoder: StringProperty(
        name="Text Encoder",
        description="A folder that holds all-MiniLM-L6-v2, to use instead of downloading it",
        subtype="DIR_PATH",
    )
    recogniser: StringProperty(
        name="Speech Recogniser",
        description="A folder that holds a Whisper model, to use instead of downloading one",
        subtype="DIR_PATH",
    )

    @classmethod
    def register(cls) -> None:
        """Blender calls this when the add-on is enabled."""
        migrate_taught_models()

    def draw(self, _context: Context) -> None:
        draw_installation(self.layout)
        self.layout.prop(self, "use_gpu")
        self.layout.prop(self, "python")
        self.layout.prop(self, "encoder")
        self.layout.prop(self, "recogniser")
