"""The operators that need no worker."""

from contextlib import suppress
from typing import Any

from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event, Operator

from .. import api
from ..backend.errors import MamboError
from ..properties.options import PATH_OPTIONS, SKIP_SAVE, KeyingProperties, get_property_values
from ..scene.characters import find_armature
from .base import report_errors


def get_active_armature(context: Context) -> Any:
    """The armature of the active object, or None."""
    return find_armature(context.object) if context.object else None


def _search_animations(self: Any, _context: Context | None, _text: str) -> list[str]:
    with suppress(MamboError):
        return api.list_animations(self.filepath)
    return []


class ApplyMotion(KeyingProperties, Operator):
    """Retarget a BVH, FBX, glTF or VRMA file onto the selected characters, from this frame on"""

    bl_idname = "mambo.apply_motion"
    bl_label = "Apply Motion"
    bl_options = {"UNDO"}

    filepath: StringProperty(name="File", subtype="FILE_PATH", options=PATH_OPTIONS)
    animation: StringProperty(
        name="Animation",
        description="Which one, if the file has several",
        search=_search_animations,
        options=SKIP_SAVE,
    )
    filter_glob: StringProperty(default="*.bvh;*.fbx;*.glb;*.gltf;*.vrma", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[Any]:
        if self.filepath:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[Any]:
        keying = get_property_values(self, KeyingProperties)
        return report_errors(
            self, lambda: api.apply_motion(None, self.filepath, animation=self.animation, **keying)
        )


class CopyMotion(KeyingProperties, Operator):
    """Retarget the active character's action onto the other selected characters"""

    bl_idname = "mambo.copy_motion"
    bl_label = "Copy Motion to Selected"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return get_active_armature(context) is not None and len(context.selected_objects or ()) > 1

    def execute(self, context: Context) -> set[Any]:
        keying = get_property_values(self, KeyingProperties)
        source, others = get_active_armature(context), _list_other_characters(context)
        if not others:
            self.report({"ERROR"}, "Select the characters to animate, and then the source.")
            return {"CANCELLED"}
        return report_errors(self, lambda: api.apply_motion(others, source, **keying))


def _list_other_characters(context: Context) -> list[Any]:
    active = get_active_armature(context)
    return [
        obj for obj in context.selected_objects or () if find_armature(obj) not in (None, active)
    ]


class AddMannequin(Operator):
    """Add a rigged character at the 3D cursor"""

    bl_idname = "mambo.add_mannequin"
    bl_label = "Add Mannequin"
    bl_options = {"UNDO"}

    def execute(self, context: Context) -> set[Any]:
        return report_errors(self, api.add_mannequin)


class MapProperties:
    forget: BoolProperty(name="Forget Corrections", options=SKIP_SAVE)


class MapOperator(Operator):
    """The base class of the operators that fill in one of the active armature's maps."""

    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return get_active_armature(context) is not None

    def show_map(self, armature: Any) -> None:
        raise NotImplementedError

    def execute(self, context: Context) -> set[Any]:
        return report_errors(self, lambda: self.show_map(get_active_armature(context)))


class FindBoneMap(MapProperties, MapOperator):
    """Show which bone is mapped to each part of the body"""

    bl_idname = "mambo.find_bone_map"
    bl_label = "Find Bones"

    def show_map(self, armature: Any) -> None:
        api.show_bone_map(armature, self.forget)


class FindFaceMap(MapProperties, MapOperator):
    """Show which shape key or bone is mapped to each part of the face"""

    bl_idname = "mambo.find_face_map"
    bl_label = "Find Face"

    def show_map(self, armature: Any) -> None:
        api.show_face_map(armature, self.forget)
