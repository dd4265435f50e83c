"""Finds the armatures that a call refers to, and checks that they can be keyed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Object

from ..backend.errors import MamboError

Characters = Object | Iterable[Object] | None
IGNORED_OBJECT_TYPES = ("CAMERA", "LIGHT", "SPEAKER", "LIGHT_PROBE")  # in a selection


def find_armature(obj: Object) -> Object | None:
    """`obj` itself, the armature that deforms or parents it, or its only armature descendant."""
    if obj.type == "ARMATURE":
        return obj
    parent = obj.parent if obj.parent and obj.parent.type == "ARMATURE" else None
    children = [child for child in obj.children_recursive if child.type == "ARMATURE"]
    return obj.find_armature() or parent or (children[0] if len(children) == 1 else None)


def find_armatures(characters: Characters) -> list[Object]:
    """The armatures of `characters`, or of the selection for None. The list can be empty."""
    if characters is None:
        view_layer: Any = bpy.context.view_layer
        view_layer.update()  # before an update, objects that a script removed are listed as None
        characters = [
            obj
            for obj in view_layer.objects
            if obj.select_get() and obj.type not in IGNORED_OBJECT_TYPES
        ]
    is_collection = isinstance(characters, Iterable) and not isinstance(characters, str | Object)
    objects: list[Any] = list(characters) if is_collection else [characters]  # type: ignore[arg-type]
    if not all(isinstance(obj, Object) for obj in objects):
        raise MamboError(
            f"characters must be an object, a list of them or None, not {characters!r}."
        )
    armatures = list(dict.fromkeys(filter(None, map(find_armature, objects))))
    if objects and not armatures:
        if objects[0].instance_collection:
            raise MamboError(
                f"{objects[0].name} is an instance. Make a library override of it first."
            )
        raise MamboError(
            f"{objects[0].name} has no armature. Select a rigged character, or nothing to get a "
            "mannequin."
        )
    return armatures


def check_editable(obj: Any) -> None:
    """Raises MamboError if the armature's animation cannot be edited, or new keys cannot play."""
    if obj.library or (obj.override_library and obj.override_library.is_system_override):
        raise MamboError("It is linked from another file. Make an editable library override first.")
    if obj.mode == "EDIT":
        raise MamboError("It is in Edit Mode. Leave that first.")
    if obj.animation_data and obj.animation_data.use_tweak_mode:
        raise MamboError("One of its NLA strips is being tweaked. Leave tweak mode first.")
    if obj.data.pose_position == "REST":
        raise MamboError("It is in Rest Position, so no keys play. Switch it to Pose Position.")
    for track in obj.animation_data.nla_tracks if obj.animation_data else ():
        if track.is_solo:
            raise MamboError(f"Its NLA track {track.name!r} is solo, so no other keys play.")


@contextmanager
def prefix_errors(obj: Object | None) -> Iterator[None]:
    """Prefixes the message of a MamboError with the armature's name."""
    try:
        yield
    except MamboError as error:
        raise MamboError(f"Cannot animate {obj.name}. {error}" if obj else str(error)) from error


def find_by_session_uid(session_uids: list[int]) -> list[Object]:
    """Finds objects after a possible undo, which reallocates them but keeps `session_uid`."""
    objects = {obj.session_uid: obj for obj in bpy.data.objects if obj.users_scene}
    if not set(session_uids) <= set(objects):
        raise MamboError("The character was deleted while its take was being generated.")
    return [objects[session_uid] for session_uid in session_uids]
