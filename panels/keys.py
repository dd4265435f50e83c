"""The Keys panel, and the Character panel, whose operators need no model."""

from bpy.types import Context

from ..properties.options import KeyingProperties, get_property_values
from .base import SidebarPanel, draw_button, get_settings


class KeysPanel(SidebarPanel):
    bl_idname = "MAMBO_PT_keys"
    bl_label = "Keys"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        self.draw_properties(get_settings(context), *KeyingProperties.__annotations__)


class CharacterPanel(SidebarPanel):
    bl_idname = "MAMBO_PT_character"
    bl_label = "Character"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        self.layout.operator("mambo.add_mannequin", icon="OUTLINER_OB_ARMATURE")
        keying = get_property_values(get_settings(context), KeyingProperties)
        draw_button(self.layout, "mambo.apply_motion", keying, icon="FILEBROWSER")
        draw_button(self.layout, "mambo.copy_motion", keying, icon="DUPLICATE")
