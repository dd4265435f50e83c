"""The Scene panel: the ground, what to look at, and the character's pins."""

from typing import Any

from bpy.types import Context, UIList

from ..backend.constraints.pin_parts import HAND_PARTS, LOOK, PICK_UP, POSITION, PUT_DOWN, SEAT
from ..operators.pins import get_pinned_character
from ..scene import pins
from .base import SidebarPanel, draw_button, get_settings

SCENE_OPTIONS = ("ground", "look_at")
LABEL_FRACTION = 0.68
# Each row's buttons: the text, the part, and what a hand does with a prop.
BUTTON_ROWS = (
    (("Go To", POSITION, "none"), ("Sit On", SEAT, "none"), ("Look At", LOOK, "none")),
    (("Left Hand", "left_hand", "none"), ("Right Hand", "right_hand", "none")),
    (("Left Foot", "left_foot", "none"), ("Right Foot", "right_foot", "none")),
    (("Pick Up", "right_hand", PICK_UP), ("Put Down", "right_hand", PUT_DOWN)),
)


class PinList(UIList):
    bl_idname = "MAMBO_UL_pins"

    def draw_item(  # type: ignore[override]
        self,
        _context: Any,
        layout: Any,
        _armature: Any,
        pin: Any,
        _icon: Any,
        _active_data: Any,
        _active_property: Any,
    ) -> None:
        row = layout.row(align=True)
        row.alert = not pins.has_target(pin)
        row.prop(pin, "enabled", text="")
        split = row.split(factor=LABEL_FRACTION, align=True)
        split.label(text=pins.format_label(pin))
        split.prop(pin, "start_frame", text="", emboss=False)


class ScenePanel(SidebarPanel):
    bl_idname = "MAMBO_PT_scene"
    bl_label = "Scene"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        settings, character = get_settings(context), get_pinned_character(context)
        self.draw_properties(settings, *SCENE_OPTIONS)
        self.layout.label(text="Select a character and an object:")
        column = self.layout.column(align=True)
        for buttons in BUTTON_ROWS:
            row = column.row(align=True)
            for text, part, prop in buttons:
                draw_button(row, "mambo.add_pin", {"part": part, "prop": prop}, text=text)
        if not (character and character.mambo_pins):
            return
        row = self.layout.row()
        row.template_list(
            PinList.bl_idname, "", character, "mambo_pins", settings, "pin_index", rows=3
        )
        index = min(max(settings.pin_index, 0), len(character.mambo_pins) - 1)
        draw_button(row, "mambo.remove_pin", {"index": index}, text="", icon="REMOVE")
        pin = character.mambo_pins[index]
        self.draw_properties(pin, "part", "target", "start_frame", "end_frame")
        if pin.part in HAND_PARTS:
            self.draw_properties(pin, "prop_action")
