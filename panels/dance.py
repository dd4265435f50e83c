"""The Dance panel and its subpanel."""

from bpy.types import Context

from ..operators.directing import get_active_character
from ..properties.options import DanceProperties, get_property_values
from .base import SidebarPanel, draw_button, get_settings


class DancePanel(SidebarPanel):
    bl_idname = "MAMBO_PT_dance"
    bl_label = "Dance"

    def draw(self, context: Context) -> None:
        settings = get_settings(context)
        self.draw_properties(settings, "filepath", "strip", "style", "seed")
        options = get_property_values(settings, DanceProperties)
        self.draw_generate_button(context, "mambo.generate_dance", "PLAY_SOUND", options)
        if get_active_character(context):
            row = self.layout.row(align=True)
            row.operator("mambo.mark_sections", text="Sections", icon="MARKER_HLT")
            row.operator("mambo.reroll_section", text="Reroll", icon="FILE_REFRESH")
            draw_button(row, "mambo.reroll_section", {"style": settings.style}, text="Restyle")


class MusicPanel(SidebarPanel):
    bl_idname = "MAMBO_PT_music"
    bl_parent_id = DancePanel.bl_idname
    bl_label = "Energy and Beat"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        self.draw_properties(get_settings(context), "energy", "pace", "bpm", "first_beat", "model")
