"""The sidebar's settings, which are stored in the scene, and the armature's bone map."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Context, PropertyGroup

from .. import api
from .clips import StoredClip
from .options import (
    OVERRIDABLE,
    PATH_OPTIONS,
    DanceProperties,
    GestureProperties,
    KeyingProperties,
    TakeProperties,
    TextProperties,
    TrainingProperties,
)
from .pins import StoredPin


def _clear_strip(self: Any, _context: Context) -> None:
    if self.filepath:
        self.strip = ""


def _clear_filepath(self: Any, _context: Context) -> None:
    if self.strip:
        self.filepath = ""


def _override_property(mixin: type, name: str, **overrides: Any) -> Any:
    return StringProperty(**mixin.__annotations__[name].keywords | overrides)


class TextSettings(TextProperties, PropertyGroup):
    pass


class GestureSettings(GestureProperties, PropertyGroup):
    strip: _override_property(GestureProperties, "strip", update=_clear_filepath)
    filepath: _override_property(GestureProperties, "filepath", update=_clear_strip)
    speaker: _override_property(GestureProperties, "speaker", default="casual")


class Clip(PropertyGroup):
    action: PointerProperty(name="Action", type=bpy.types.Action)
    audio: StringProperty(name="Sound", subtype="FILE_PATH", options=PATH_OPTIONS)


class TrainingSettings(TrainingProperties, PropertyGroup):
    clips: CollectionProperty(type=Clip)


class Settings(DanceProperties, TakeProperties, PropertyGroup):
    text: PointerProperty(type=TextSettings)
    gesture: PointerProperty(type=GestureSettings)
    training: PointerProperty(type=TrainingSettings)
    clip_index: IntProperty(name="Clip", description="The clip whose settings are shown")
    clip_travel: EnumProperty(
        **KeyingProperties.__annotations__["travel"].keywords | {"default": "root"}
    )
    strip: _override_property(DanceProperties, "strip", update=_clear_filepath)
    filepath: _override_property(DanceProperties, "filepath", update=_clear_strip)
    style: _override_property(DanceProperties, "style", default="house")
    performer: PointerProperty(
        name="For",
        description="The character that a new block is given to. Empty gives it to everyone",
        type=bpy.types.Object,
        poll=lambda _self, obj: obj.type == "ARMATURE",
    )
    role: IntProperty(name="Role")  # the highlighted row of the bone map
    face_role: IntProperty(name="Role")  # the highlighted row of the face map
    pin_index: IntProperty(name="Pin")  # the highlighted row of the pins


class MappedBone(PropertyGroup):
    """One row of the bone map. `name` is the role."""

    def _mark_corrected(self, _context: Context) -> None:
        self.corrected = True

    name: StringProperty(name="Role", override=OVERRIDABLE)
    bone: StringProperty(name="Bone", update=_mark_corrected, override=OVERRIDABLE)
    corrected: BoolProperty(
        description="Set manually, and preserved when bones are detected again",
        override=OVERRIDABLE,
    )


class MappedFacePart(PropertyGroup):
    """One row of the face map. `name` is the role."""

    def _mark_corrected(self, _context: Context) -> None:
        self.corrected = True

    def _search_targets(self: Any, _context: Context, _text: str) -> list[str]:
        return api.list_face_targets(self.id_data, self.name)

    name: StringProperty(name="Role", override=OVERRIDABLE)
    target: StringProperty(
        name="Shape Key or Bone",
        description="What plays this role. Empty leaves the role out",
        update=_mark_corrected,
        search=_search_targets,
        override=OVERRIDABLE,
    )
    corrected: BoolProperty(
        description="Set manually, and preserved when the face is detected again",
        override=OVERRIDABLE,
    )


CLASSES = [
    TextSettings,
    GestureSettings,
    Clip,
    TrainingSettings,
    Settings,
    MappedBone,
    MappedFacePart,
    StoredPin,
    StoredClip,
]


def register_properties() -> None:
    """Adds `Scene.mambo`, and each object's bone map, face map, pins and clips."""
    types: Any = bpy.types
    types.Scene.mambo = PointerProperty(type=Settings)
    types.Object.mambo_bone_map = CollectionProperty(
        type=MappedBone, override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"}
    )
    types.Object.mambo_face_map = CollectionProperty(
        type=MappedFacePart, override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"}
    )
    types.Object.mambo_clips = CollectionProperty(
        type=StoredClip, override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"}
    )
    types.Object.mambo_pins = CollectionProperty(
        type=StoredPin, override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"}
    )


def unregister_properties() -> None:
    """Removes the properties. Their values stay in the .blend file."""
    types: Any = bpy.types
    del types.Scene.mambo, types.Object.mambo_pins, types.Object.mambo_clips
    del types.Object.mambo_bone_map, types.Object.mambo_face_map
