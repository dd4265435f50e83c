"""The Direct, Takes and Timeline panels."""

from typing import Any

from bpy.types import Context

from ..backend.errors import MamboError
from ..operators.directing import get_active_character
from ..properties.options import (
    BatchProperties,
    DirectionProperties,
    TimelineDirectionProperties,
    get_property_values,
)
from ..scene import cast, cues
from .base import PROMPT_PLACEHOLDER, SidebarPanel, draw_button, get_settings
from .pins import SCENE_OPTIONS

MAX_LISTED_BLOCKS = 20
FREEZE_SECONDS = 1.0


class DirectPanel(SidebarPanel):
    bl_idname = "MAMBO_PT_direct"
    bl_label = "Direct"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        settings = get_settings(context)
        names = [name for name in DirectionProperties.__annotations__ if name not in SCENE_OPTIONS]
        if not settings.loop:
            names.remove("speed")
        self.draw_properties(settings, *names)
        row = self.layout.row(align=True)
        row.operator("mambo.add_hold", text="Hit", icon="MARKER_HLT")
        draw_button(
            row, "mambo.add_hold", {"seconds": FREEZE_SECONDS}, text="Freeze", icon="FREEZE"
        )


class TakesPanel(SidebarPanel):
    bl_idname = "MAMBO_PT_takes"
    bl_label = "Takes"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        settings = get_settings(context)
        self.draw_properties(settings, "takes", "group")
        if settings.group == "canon":
            self.draw_properties(settings, "canon_beats")
        self.layout.operator_menu_enum("mambo.arrange_group", "formation")
        if character := get_active_character(context):
            row = self.layout.row(align=True)
            draw_button(row, "mambo.flip_take", {"step": -1}, text="", icon="TRIA_LEFT")
            row.prop(character.animation_data.action, "name", text="")
            draw_button(row, "mambo.flip_take", {"step": 1}, text="", icon="TRIA_RIGHT")
        column = self.layout.column(align=True)
        column.operator("mambo.keep_take")
        column.operator("mambo.reproduce")
        column.operator("mambo.mark_beats")


class TimelinePanel(SidebarPanel):
    bl_idname = "MAMBO_PT_timeline"
    bl_label = "Timeline"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        settings = get_settings(context)
        gesture = settings.gesture
        self.draw_properties(settings, "performer")
        mention = cast.format_mentions((settings.performer.name,) if settings.performer else ())
        self._draw_prompt_rows(settings.text, mention)
        self._draw_sound_row(
            gesture, "emotion", "Line", f"say: {gesture.emotion} {gesture.speaker}{mention}"
        )
        self._draw_sound_row(settings, "style", "Song", f"dance: {settings.style}{mention}")
        draw_button(
            self.layout,
            "mambo.add_style",
            {"style": settings.style + mention},
            text="Change Style Here",
            icon="MARKER",
        )
        self._draw_block_list(context)
        options = get_property_values(settings, BatchProperties, TimelineDirectionProperties) | {
            "dance_model": settings.model,
            "text_model": settings.text.model,
            "gesture_model": gesture.model,
        }
        self.draw_job_button(context, "mambo.generate_timeline", "SEQUENCE", options)

    def _draw_prompt_rows(self, text_settings: Any, mention: str) -> None:
        column = self.layout.column(align=True)
        column.prop(text_settings, "prompt", text="", placeholder=PROMPT_PLACEHOLDER)
        row = column.row(align=True)
        row.prop(text_settings, "seconds")
        properties = {name: getattr(text_settings, name) for name in ("prompt", "seconds", "seed")}
        properties["prompt"] += mention
        draw_button(row, "mambo.add_prompt", properties, text="Add", icon="MARKER_HLT")

    def _draw_sound_row(self, owner: Any, property_name: str, label: str, cue: str) -> None:
        """A setting, and buttons that add or rename a strip so that its name is `cue`."""
        row = self.layout.row(align=True)
        row.prop(owner, property_name, text="")
        draw_button(row, "mambo.add_sound", {"cue": cue}, text=label, icon="FILE_SOUND")
        draw_button(row, "mambo.name_strips", {"cue": cue}, text="", icon="SEQ_SEQUENCER")

    def _draw_block_list(self, context: Context) -> None:
        """A button for each block, which moves the playhead to its first frame."""
        column = self.layout.column(align=True)
        try:
            blocks = cues.read_blocks(context.scene)
        except MamboError:  # Generate Timeline reports it
            return
        for block in blocks[:MAX_LISTED_BLOCKS]:
            draw_button(
                column,
                "wm.context_set_int",
                {"data_path": "scene.frame_current", "value": block.first_frame},
                text=f"{block.first_frame}  {block.kind}: {block.words}"
                + cast.format_mentions(block.names),
                emboss=False,
            )
