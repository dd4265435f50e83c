"""Adds NLA strips that leave what an object plays unchanged."""

import math
from typing import Any

import bpy
import numpy as np

from ..backend.errors import MamboError
from . import keyframes, layers, provenance, versions


def enable_nla(obj: Any) -> None:
    """Enables NLA evaluation. Raises MamboError if that would also start existing strips."""
    animation = obj.animation_data
    if animation.use_nla:
        return
    if any(len(track.strips) and not track.mute for track in animation.nla_tracks):
        raise MamboError(
            f"The take needs an NLA strip, but NLA evaluation is disabled for {obj.name}. "
            "Enable it in the NLA editor."
        )
    animation.use_nla = True


def push_down_action(obj: Any) -> None:
    """Moves the active action to a strip on a new top track, which plays the same."""
    animation = obj.animation_data
    blend_type, influence, extrapolation = "REPLACE", 1.0, "HOLD"
    if layers.has_strips(obj):
        blend_type, influence = animation.action_blend_type, animation.action_influence
        extrapolation = animation.action_extrapolation
    enable_nla(obj)
    curves = versions.get_active_fcurves(obj)
    first_frame, last_frame = animation.action.curve_frame_range
    range_start, range_end = layers.compute_action_range(curves)
    # A strip holds its end values, whereas an active action evaluates its curves at every frame.
    is_procedural = any(map(layers.is_procedural, curves))
    if range_start < first_frame or (is_procedural and extrapolation == "HOLD"):
        first_frame = math.floor(min(first_frame, 0)) - layers.ENDLESS_STRIP_MARGINS[0]
    if range_end > last_frame or (is_procedural and extrapolation != "NOTHING"):
        last_frame += layers.ENDLESS_STRIP_MARGINS[1]
    strip = versions.create_nla_strip(obj, *versions.get_assignment(obj), first_frame, last_frame)
    strip.blend_type, strip.extrapolation = blend_type, extrapolation
    if influence != 1:
        strip.influence = influence
        strip.use_animated_influence = True  # otherwise Blender computes the influence itself
    animation.action = None


def add_static_pose(obj: Any, values: dict[tuple[str, int], float], frame: float) -> None:
    """Adds a strip that holds unanimated properties, by data path and index, at their `values`.

    Once any layer animates a property, the NLA resets it to its default where no layer applies.
    """
    enable_nla(obj)
    action = bpy.data.actions.new(f"{obj.name} static pose")
    slot, curves = versions.ensure_fcurves(action, obj)
    for (path, index), value in values.items():
        keys = keyframes.Keys(frames=np.array([frame]), values=np.array([value]))
        keyframes.fill_curve(curves.new(path, index=index), keys)
    provenance.write_provenance(action, {path for path, _ in values}, [])
    versions.create_nla_strip(obj, action, slot, frame, frame).extrapolation = "HOLD"
