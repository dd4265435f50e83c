"""The Game Clips panel: the active character's clip set."""

from typing import Any

from bpy.types import Context, UIList

from ..backend.inference.clip_specs import PRESETS
from ..operators.rigs import get_active_armature
from .base import SidebarPanel, draw_button, get_settings


class ClipList(UIList):
    bl_idname = "MAMBO_UL_clips"

    def draw_item(  # type: ignore[override]
        self,
        _context: Any,
        layout: Any,
        _armature: Any,
        clip: Any,
        _icon: Any,
        _active_data: Any,
        _active_property: Any,
    ) -> None:
        row = layout.row(align=True)
        row.prop(clip, "keep", text="")
        row.prop(clip, "name", text="", emboss=False)
        if clip.action:
            draw_button(
                row, "mambo.play_clip", {"clip": clip.name}, text="", icon="HIDE_OFF", emboss=False
            )


class ClipSetPanel(SidebarPanel):
    bl_idname = "MAMBO_PT_clips"
    bl_label = "Game Clips"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        settings, armature, layout = (
            get_settings(context),
            get_active_armature(context),
            self.layout,
        )
        if not armature:
            layout.label(text="Select a character, or:")
            layout.operator("mambo.add_mannequin", icon="OUTLINER_OB_ARMATURE")
            return
        row = layout.row(align=True)
        for name in PRESETS:
            draw_button(row, "mambo.add_clips", {"clips": name}, text=name.title())
        draw_button(row, "mambo.add_clips", {"clips": "one"}, text="", icon="ADD")
        if not (clips := armature.mambo_clips):
            return
        row = layout.row()
        row.template_list(ClipList.bl_idname, "", armature, "mambo_clips", settings, "clip_index")
        clip, column = (
            clips[min(max(settings.clip_index, 0), len(clips) - 1)],
            row.column(align=True),
        )
        options = {"travel": settings.clip_travel, "reduce_cm": settings.reduce_cm}
        draw_button(column, "mambo.remove_clip", {"clip": clip.name}, text="", icon="REMOVE")
        draw_button(
            column,
            "mambo.generate_clip_set",
            options | {"clip": clip.name},
            text="",
            icon="FILE_REFRESH",
        )
        self.draw_properties(clip, "prompt", "kind", "speed", "seconds")
        self.draw_properties(settings, "clip_travel")
        self.draw_job_button(
            context, "mambo.generate_clip_set", "ACTION", options, with_keying=False
        )
        layout.operator("mambo.export_clip_set", icon="EXPORT")
