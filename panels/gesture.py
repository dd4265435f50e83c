"""The Speech panel and its subpanel."""

from bpy.types import Context

from ..properties.options import GestureProperties, get_property_values
from .base import SidebarPanel, get_settings


class GesturePanel(SidebarPanel):
    bl_idname = "MAMBO_PT_gesture"
    bl_label = "Speech"

    def draw(self, context: Context) -> None:
        settings = get_settings(context)
        gesture = settings.gesture
        self.draw_properties(gesture, "filepath", "strip", "emotion", "speaker", "listening")
        self.draw_properties(settings, "upper_body")
        options = get_property_values(gesture, GestureProperties)
        options["text_model"] = settings.text.model
        self.draw_generate_button(context, "mambo.generate_gesture", "VIEW_PAN", options)


class DeliveryPanel(SidebarPanel):
    bl_idname = "MAMBO_PT_delivery"
    bl_parent_id = GesturePanel.bl_idname
    bl_label = "Words and Delivery"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        gesture = get_settings(context).gesture
        self.draw_properties(gesture, "transcript", "strength", "seed", "model")
