"""The Text panel and its subpanels."""

from bpy.types import Context

from ..properties.options import TextProperties, get_property_values
from .base import PROMPT_PLACEHOLDER, SidebarPanel, draw_button, get_settings

EXAMPLE_PROMPTS = (
    "Walks in a circle, then sits down",
    "Limps 3 m while talking on a phone",
    "Throws two punches, then kicks",
    "Waits 2 seconds, then turns left 90 degrees",
    "Is shot and drops dead",
)


class TextPanel(SidebarPanel):
    bl_idname = "MAMBO_PT_text"
    bl_label = "Text"

    def draw(self, context: Context) -> None:
        settings = get_settings(context).text
        row = self.layout.row(align=True)
        row.prop(settings, "prompt", text="", placeholder=PROMPT_PLACEHOLDER)
        row.operator("mambo.browse_actions", text="", icon="VIEWZOOM")
        self.draw_properties(settings, "seconds", "seed", "literal")
        options = get_property_values(settings, TextProperties)
        self.draw_generate_button(context, "mambo.generate_text", "PLAY", options)


class ExamplesPanel(SidebarPanel):
    bl_idname = "MAMBO_PT_examples"
    bl_parent_id = TextPanel.bl_idname
    bl_label = "Examples"

    def draw(self, context: Context) -> None:
        column = self.layout.column(align=True)
        for prompt in EXAMPLE_PROMPTS:
            properties = {"data_path": "scene.mambo.text.prompt", "value": prompt}
            draw_button(column, "wm.context_set_string", properties, text=prompt, translate=False)


class TextModelPanel(SidebarPanel):
    bl_idname = "MAMBO_PT_text_model"
    bl_parent_id = TextPanel.bl_idname
    bl_label = "Model"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        self.draw_properties(get_settings(context).text, "model")
