"""A clip of a set, as an armature stores it in `Object.mambo_clips`."""

from bpy.props import BoolProperty, PointerProperty
from bpy.types import Action, PropertyGroup

from .options import OVERRIDABLE, ClipProperties


class StoredClip(ClipProperties, PropertyGroup):
    keep: BoolProperty(
        name="Keep", description="Export this clip", default=True, override=OVERRIDABLE
    )
    action: PointerProperty(
        name="Action", description="The clip's keys", type=Action, override=OVERRIDABLE
    )
