"""Undoes the keying of a take that has failed. Blender's undo is unavailable in scripts."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Object

from . import versions
from .rigs import TRANSFORM_CHANNELS

ANIMATION_SETTINGS = ("action_blend_type", "action_influence", "action_extrapolation", "use_nla")


class _ObjectSnapshot:
    """What keying can change on one object or Key. Existing actions and strips are never edited."""

    def __init__(self, obj: Any) -> None:
        self._obj = obj
        self._assignment = versions.get_assignment(obj)
        animation, action = obj.animation_data, self._assignment[0]
        self._had_animation_data = bool(animation)
        self._tracks = list(animation.nla_tracks) if animation else []
        self._values = []
        self._settings = []
        if isinstance(obj, Object):
            self._values = [
                (owner, channel, tuple(getattr(owner, channel)))
                for owner in (obj, *(obj.pose.bones if obj.pose else ()))
                for channel in TRANSFORM_CHANNELS
            ]
        else:
            self._settings = [(shape, "value", shape.value) for shape in obj.key_blocks]
        if animation:
            self._settings += [
                (animation, name, getattr(animation, name)) for name in ANIMATION_SETTINGS
            ]
        if action and not action.library:
            self._settings.append((action, "use_fake_user", action.use_fake_user))

    def restore(self) -> None:
        obj = self._obj
        if self._had_animation_data:
            tracks = obj.animation_data.nla_tracks
            for track in [track for track in tracks if track not in self._tracks]:
                tracks.remove(track)
            versions.restore_assignment(obj, self._assignment)
        else:
            obj.animation_data_clear()
        for owner, name, value in self._settings:
            setattr(owner, name, value)
        for owner, channel, values in self._values:
            if tuple(getattr(owner, channel)) != values:
                setattr(owner, channel, values)
        versions.tag_animation(obj)


@contextmanager
def roll_back_on_error(objects: Iterable[Any]) -> Iterator[None]:
    """If the block raises, restores the animation of `objects` and deletes every new action."""
    snapshots = [_ObjectSnapshot(obj) for obj in objects]
    existing_actions = set(bpy.data.actions)
    try:
        yield
    except BaseException:
        for snapshot in snapshots:
            snapshot.restore()
        for action in set(bpy.data.actions) - existing_actions:
            bpy.data.actions.remove(action)
        raise
