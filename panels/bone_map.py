"""The bone map and the face map of the active character."""

from typing import Any

from bpy.types import Context, UIList

from ..operators.rigs import get_active_armature
from .base import SidebarPanel, draw_button, get_settings
from .keys import CharacterPanel

ROLE_COLUMN_FRACTION = 0.45
VISIBLE_ROW_COUNT = 10


class MapList(UIList):
    """The base class of the lists of roles, each with what plays it."""

    def draw_item(  # type: ignore[override]
        self,
        _context: Any,
        layout: Any,
        armature: Any,
        entry: Any,
        _icon: Any,
        _active_data: Any,
        _active_property: Any,
    ) -> None:
        split = layout.split(factor=ROLE_COLUMN_FRACTION)
        split.label(text=self.format_role(entry.name), icon="PINNED" if entry.corrected else "NONE")
        self.draw_target(split, armature, entry)

    def format_role(self, role: str) -> str:
        return role

    def draw_target(self, layout: Any, armature: Any, entry: Any) -> None:
        raise NotImplementedError


class BoneList(MapList):
    bl_idname = "MAMBO_UL_bones"

    def format_role(self, role: str) -> str:
        return role.replace("_", " ").title()

    def draw_target(self, layout: Any, armature: Any, entry: Any) -> None:
        layout.prop_search(entry, "bone", armature.data, "bones", text="")


class FaceList(MapList):
    bl_idname = "MAMBO_UL_face"

    def draw_target(self, layout: Any, armature: Any, entry: Any) -> None:
        layout.prop(entry, "target", text="")


def _draw_map(
    layout: Any, context: Context, operator: str, list_name: str, rows: str, active_row: str
) -> None:
    """`rows` names a collection of the armature, and `active_row` a setting of the scene."""
    armature = get_active_armature(context)
    row = layout.row(align=True)
    row.operator(operator, icon="VIEWZOOM")
    draw_button(row, operator, {"forget": True}, text="", icon="LOOP_BACK")
    if armature and getattr(armature, rows):
        layout.template_list(
            list_name, "", armature, rows, get_settings(context), active_row, rows=VISIBLE_ROW_COUNT
        )


class BoneMapPanel(SidebarPanel):
    bl_idname = "MAMBO_PT_bone_map"
    bl_parent_id = CharacterPanel.bl_idname
    bl_label = "Bone Map"

    def draw(self, context: Context) -> None:
        _draw_map(
            self.layout,
            context,
            "mambo.find_bone_map",
            BoneList.bl_idname,
            "mambo_bone_map",
            "role",
        )


class FaceMapPanel(SidebarPanel):
    bl_idname = "MAMBO_PT_face_map"
    bl_parent_id = CharacterPanel.bl_idname
    bl_label = "Face Map"

    def draw(self, context: Context) -> None:
        _draw_map(
            self.layout,
            context,
            "mambo.find_face_map",
            FaceList.bl_idname,
            "mambo_face_map",
            "face_role",
        )
