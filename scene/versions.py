"""Wraps the parts of Blender's API that differ between versions."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Action, Object, Scene

HAS_SLOTS = bpy.app.version >= (4, 4)
STRIP_PROPERTIES_BEFORE_5_1 = {
    "left_handle": "frame_final_start",
    "right_handle": "frame_final_end",
    "right_handle_offset": "frame_offset_end",
    "content_trim_end": "animation_offset_end",
    "content_start": "frame_start",
    "content_trim_start": "animation_offset_start",
}


def get_strip_frame(strip: Any, name: str) -> float:
    """A strip's time property, by the name that it has since Blender 5.1."""
    if bpy.app.version < (5, 1):
        name = STRIP_PROPERTIES_BEFORE_5_1[name]
    return float(getattr(strip, name))


def is_retimed(strip: Any) -> bool:
    """Whether the strip has retiming keys. Early versions expose only whether they are shown."""
    return bool(getattr(strip, "retiming_keys", strip.show_retiming_keys))


def get_strips(container: Any) -> Any:
    """The strips directly in a sequence editor or a meta strip."""
    return container.strips if bpy.app.version >= (4, 4) else container.sequences


def get_sequencer_scene(scene: Scene) -> Scene:
    """The scene that the sequencer shows."""
    return getattr(bpy.context.workspace, "sequencer_scene", None) or scene


def show_in_sequencer(scene: Scene) -> None:
    """Makes the sequencer show `scene`, if it shows none."""
    workspace: Any = bpy.context.workspace
    if getattr(workspace, "sequencer_scene", scene) is None:
        workspace.sequencer_scene = scene


@contextmanager
def switch_scene(scene: Scene) -> Iterator[None]:
    """Makes `scene` the context's, for operators too, which read the window's scene."""
    window: Any = bpy.context.window or bpy.context.window_manager.windows[0]
    previous_scene, previous_layer = window.scene, window.view_layer
    window.scene = scene
    try:
        with bpy.context.temp_override(window=window):
            yield
    finally:
        window.scene, window.view_layer = previous_scene, previous_layer


def get_fcurves(action: Any, slot: Any) -> Any:
    """The F-curves of one slot of `action`. Either can be None."""
    if not action:
        return []
    if not HAS_SLOTS:
        return action.fcurves
    strips = [strip for layer in action.layers for strip in layer.strips]
    channelbag = strips[0].channelbag(slot) if strips and slot else None
    return channelbag.fcurves if channelbag else []


def get_active_fcurves(obj: Object) -> Any:
    """The F-curves of the active action that animate this object."""
    return get_fcurves(*get_assignment(obj))


def list_all_fcurves(action: Any) -> list[Any]:
    """The F-curves of every slot of `action`."""
    slots = action.slots if HAS_SLOTS else [None]
    return [curve for slot in slots for curve in get_fcurves(action, slot)]


def ensure_fcurves(action: Any, obj: Object) -> tuple[Any, Any]:
    """The first slot of `action`, which is created for `obj` if necessary, and its F-curves."""
    if not HAS_SLOTS:
        return None, action.fcurves
    slot = action.slots[0] if action.slots else action.slots.new(obj.id_type, obj.name)
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    return slot, strip.channelbag(slot, ensure=True).fcurves


def assign_action(obj: Object, action: Any) -> Any:
    """Activates `action` with its first slot, and returns that slot's F-curves."""
    slot, curves = ensure_fcurves(action, obj)
    restore_assignment(obj, (action, slot))
    return curves


def get_assignment(obj: Object) -> tuple[Any, Any]:
    """The active action and its slot, for `restore_assignment`. Either can be None."""
    animation: Any = obj.animation_data
    return getattr(animation, "action", None), getattr(animation, "action_slot", None)


def restore_assignment(obj: Object, assignment: tuple[Any, Any]) -> None:
    """Activates an action with a slot. With no slot, Blender's choice or the first is used."""
    animation: Any = obj.animation_data or obj.animation_data_create()
    action, slot = assignment
    animation.action = action
    if HAS_SLOTS and action and action.slots:
        animation.action_slot = slot or animation.action_slot or action.slots[0]


def tag_animation(owner: Any) -> None:
    """Makes Blender evaluate the animation of an object or a Key again."""
    owner.update_tag(refresh={"TIME"} if isinstance(owner, Object) else set())


def copy_active_action(obj: Object) -> Action:
    """A copy of the active action, with only this object's slot."""
    animation: Any = obj.animation_data
    action = animation.action.copy()
    if HAS_SLOTS:
        handle = animation.action_slot.handle if animation.action_slot else None
        for slot in [slot for slot in action.slots if slot.handle != handle]:
            action.slots.remove(slot)
    return action


def create_fcurve(action: Any, curves: Any, path: str, index: int, group: str) -> Any:
    """Adds an F-curve to `curves`, in a channel group that is named `group` and is not muted."""
    curve = curves.new(path, index=index)
    groups = action.layers[0].strips[0].channelbags[0].groups if HAS_SLOTS else action.groups
    while group in groups and groups[group].mute:
        group += " (take)"
    curve.group = groups.get(group) or groups.new(group)
    return curve


def create_nla_strip(
    obj: Object, action: Any, slot: Any, first_frame: float, last_frame: float
) -> Any:
    """Adds a top track with a strip that plays this range of `action` at the same frames."""
    animation: Any = obj.animation_data
    track = animation.nla_tracks.new()
    track.name = action.name
    strip = track.strips.new(track.name, int(first_frame), action)
    if HAS_SLOTS and slot:
        strip.action_slot = slot
    strip.use_sync_length = False
    if last_frame <= first_frame:
        last_frame = first_frame + 1
    # Each end is clamped to the other, so the end is first moved out of the way.
    strip.action_frame_end = max(last_frame, strip.action_frame_end)
    strip.action_frame_start = first_frame
    strip.action_frame_end = last_frame
    strip.frame_start_ui = first_frame
    return strip


def set_video_output(scene: Scene) -> None:
    """Sets the scene's output format to FFmpeg video."""
    settings: Any = scene.render.image_settings
    if bpy.app.version >= (5, 0):
        settings.media_type = "VIDEO"
    settings.file_format = "FFMPEG"
