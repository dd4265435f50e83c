"""Reads an object's animation stack: the NLA strips that play, and the active action above them."""

import math
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Any

from bpy.types import Object

from . import versions

# A strip is finite, so an action that never ends is pushed down with these margins, in frames.
ENDLESS_STRIP_MARGINS = (1_000, 100_000)

FrameRange = tuple[float, float]


def is_playing(curve: Any) -> bool:
    """Whether Blender evaluates the F-curve."""
    is_muted = curve.mute or (curve.group and curve.group.mute)
    return not (is_muted or curve.is_empty)


def is_procedural(curve: Any) -> bool:
    """Whether adding keys in one range can change the curve's values outside that range."""
    has_modifier = any(not modifier.mute for modifier in curve.modifiers)
    return has_modifier or curve.extrapolation == "LINEAR" or bool(len(curve.sampled_points))


@dataclass(frozen=True, kw_only=True)
class Layer:
    """One action in an animation stack."""

    action: Any
    curves: list[Any]  # those that play
    strip: Any = None  # None for the active action

    def to_scene_frames(self, action_frames: Any) -> Any:
        """Converts a frame, or an array of them, within the strip's first repetition."""
        if not self.strip:
            return action_frames
        offsets = action_frames - self.strip.action_frame_start
        if self.strip.use_reverse:
            offsets = self.strip.action_frame_end - action_frames
        return self.strip.frame_start + offsets * self.strip.scale

    def get_keyed_range(self, curve: Any) -> FrameRange:
        """The scene frames over which the keys of one of `curves` play."""
        first_frame, last_frame = curve.range()
        if not (strip := self.strip):
            return first_frame, last_frame
        is_endless = strip.frame_end - strip.frame_start >= ENDLESS_STRIP_MARGINS[1]
        if not is_endless:
            is_remapped = strip.repeat != 1 or strip.use_animated_time
            if (is_remapped and last_frame > first_frame) or is_procedural(curve):
                return strip.frame_start, strip.frame_end
        first_frame, last_frame = sorted(
            min(max(self.to_scene_frames(frame), strip.frame_start), strip.frame_end)
            for frame in (first_frame, last_frame)
        )
        return first_frame, last_frame


def _list_playing_tracks(obj: Object) -> list[Any]:
    animation = obj.animation_data
    if not (animation and animation.use_nla):
        return []
    return [track for track in animation.nla_tracks if len(track.strips) and not track.mute]


def has_strips(obj: Object) -> bool:
    """Whether the NLA is evaluated. If not, the active action's blend settings have no effect."""
    return bool(_list_playing_tracks(obj))


def _read_strip_layers(strips: Any) -> Iterator[Layer]:
    for strip in strips:
        if strip.mute:
            continue
        if strip.type == "META":
            yield from _read_strip_layers(strip.strips)
        elif strip.action:
            curves = versions.get_fcurves(strip.action, getattr(strip, "action_slot", None))
            yield Layer(action=strip.action, curves=list(filter(is_playing, curves)), strip=strip)


def read_layers(obj: Object) -> list[Layer]:
    """The layers that have a playing curve, from the bottom of the stack to the top."""
    layers = [
        layer for track in _list_playing_tracks(obj) for layer in _read_strip_layers(track.strips)
    ]
    active_curves = list(filter(is_playing, versions.get_active_fcurves(obj)))
    layers.append(Layer(action=versions.get_assignment(obj)[0], curves=active_curves))
    return [layer for layer in layers if layer.curves]


def list_playing_curves(obj: Object) -> list[Any]:
    """The F-curves of every layer."""
    return [curve for layer in read_layers(obj) for curve in layer.curves]


def find_strip_paths(obj: Object) -> set[tuple[str, int]]:
    """The data path and the array index of each property that a strip animates."""
    return {
        (curve.data_path, curve.array_index)
        for layer in read_layers(obj)
        if layer.strip
        for curve in layer.curves
    }


def list_keyed_ranges(layer: Layer, paths: Container[str] | None = None) -> list[FrameRange]:
    """The keyed range of each curve of `layer` or, with `paths`, of those that animate them."""
    return [
        layer.get_keyed_range(curve)
        for curve in layer.curves
        if paths is None or curve.data_path in paths
    ]


def compute_action_range(curves: Any) -> FrameRange:
    """The range that Blender gives an active action with these curves when it blends the NLA."""
    first_frame, last_frame = math.inf, -math.inf
    for curve in curves:
        if len(curve.keyframe_points) or len(curve.sampled_points):
            first_key, last_key = curve.range()
            first_frame, last_frame = min(first_frame, first_key), max(last_frame, last_key)
        if not len(curve.modifiers):
            continue
        modifier = curve.modifiers[-1]
        if modifier.type == "LIMITS":
            first_frame = min(first_frame, modifier.min_x if modifier.use_min_x else math.inf)
            last_frame = max(last_frame, modifier.max_x if modifier.use_max_x else -math.inf)
            continue
        if modifier.type != "CYCLES" or modifier.mode_before != "NONE":
            first_frame = -math.inf
        if modifier.type != "CYCLES" or modifier.mode_after != "NONE":
            last_frame = math.inf
    return first_frame, last_frame


def get_active_interval(obj: Object) -> FrameRange:
    """The frames at which the active action, which must have keys, is applied."""
    extrapolation = obj.animation_data.action_extrapolation
    if extrapolation == "HOLD" or not has_strips(obj):
        return -math.inf, math.inf
    first_frame, last_frame = compute_action_range(versions.get_active_fcurves(obj))
    return first_frame, math.inf if extrapolation == "HOLD_FORWARD" else last_frame
