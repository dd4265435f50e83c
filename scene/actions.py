"""Writes takes as new actions, so that the animation outside their range plays as before.

A take is spliced into a copy of the active action where that is exact. Otherwise the active action
is pushed down to the NLA, and the take becomes an active action that applies in its range only.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object

from ..backend.rigging.tracks import ChannelTrack
from . import blending, keyframes, layers, nla, provenance, versions
from .evaluation import ChannelSamples
from .key_span import KeySpan
from .provenance import TakeRange
from .records import RECORD_PROPERTY

DEFAULT_VALUE_TOLERANCE = 1e-6

OwnedTrack = tuple[Any, ChannelTrack]  # a pose bone, an object or a shape key, and a channel


@dataclass(frozen=True, kw_only=True)
class WriteOptions:
    """How the tracks of a batch of takes are placed on the timeline."""

    span: KeySpan
    start_frame: float  # the scene frame of the tracks' frame 0
    spliced: bool = False  # the tracks have a key at every frame, and context outside the span
    loop: bool = False
    as_strip: bool = False
    is_partial: bool = False  # only a part of the body is keyed
    key_pose_frames: tuple[float, ...] = ()  # these keys are selected, for another attempt


class ActionWriter:
    """Writes alternative takes for one object or Key. Constructing it prepares that one's stack."""

    def __init__(self, obj: Any, takes: list[list[OwnedTrack]], options: WriteOptions) -> None:
        self._obj, self._takes, self._options = obj, takes, options
        self._span = options.span
        self._animation = obj.animation_data or obj.animation_data_create()
        self._channels = {
            owner.path_from_id(track.channel): (owner, track.channel)
            for tracks in takes
            for owner, track in tracks
        }
        previous_action = self._animation.action
        if previous_action and not previous_action.library:
            previous_action.use_fake_user = True  # an action with no users is not saved
        self._static_values = self._read_static_values()
        self._has_static_strip = False
        self._take_ranges = provenance.read_take_ranges(previous_action)
        self._generated_paths = provenance.find_generated_paths(
            previous_action, versions.get_active_fcurves(obj)
        )
        self._trimmed_action = self._remove_replaced_takes()
        if not len(versions.get_active_fcurves(obj)):
            self._animation.action = None
        self._prepare_stack()
        self._base = versions.get_assignment(obj)
        # The action to activate before generating the same takes again.
        self.previous_action = self._base[0] if options.spliced else previous_action

    def _read_static_values(self) -> dict[tuple[str, int], float]:
        """The value of each component that a take keys and that nothing animates yet."""
        curves = layers.list_playing_curves(self._obj)
        animated = {(curve.data_path, curve.array_index) for curve in curves}
        return {
            (path, index): value
            for path, (owner, channel) in self._channels.items()
            for index, value in enumerate(np.atleast_1d(getattr(owner, channel)).tolist())
            if (path, index) not in animated
        }

    def _remove_replaced_takes(self) -> Any:
        """Activates and returns a copy of the active action without their keys, if it has any."""
        replaced_takes = [take for take in self._span.replaced_takes if take in self._take_ranges]
        if not replaced_takes:
            return None
        self._take_ranges = [take for take in self._take_ranges if take not in replaced_takes]
        action = versions.copy_active_action(self._obj)
        action.name, action.use_fake_user = f"{self._animation.action.name} (trimmed)", False
        action.pop(RECORD_PROPERTY, None)
        curves = versions.assign_action(self._obj, action)
        for curve in [curve for curve in curves if curve.data_path in self._channels]:
            for take in replaced_takes:
                keyframes.remove_keys(curve, take.first_frame, take.last_frame)
            if not len(curve.keyframe_points):
                curves.remove(curve)
        for curve in curves:
            # A static pose that the replaced take left, such as relaxed fingers, moves with it.
            if len(curve.keyframe_points) == 1 and curve.data_path in self._generated_paths:
                key = curve.keyframe_points[0]
                if any(key.co.x == take.first_frame for take in replaced_takes):
                    key.co_ui.x = self._span.take_range.first_frame
        return action

    @property
    def _is_opaque(self) -> bool:
        """Whether the active action's values are played as they are."""
        settings = self._animation.action_blend_type, self._animation.action_influence
        return settings == ("REPLACE", 1) or not layers.has_strips(self._obj)

    def _prepare_stack(self) -> None:
        animation, options = self._animation, self._options
        if animation.action and (options.as_strip or not self._can_splice_in_place()):
            self._push_down()
        if layers.has_strips(self._obj):
            covers_timeline = animation.action and animation.action_extrapolation == "HOLD"
            if not (covers_timeline and self._is_opaque):
                self._hold_static_values()
        if options.as_strip:
            return
        if not self._is_opaque and not (options.spliced and self._invert_blending()):
            if animation.action:
                self._push_down()
            animation.action_blend_type, animation.action_influence = "REPLACE", 1
        if not layers.has_strips(self._obj):
            return
        if not animation.action:
            animation.action_extrapolation = self._choose_extrapolation()
        elif animation.action_extrapolation == "NOTHING" and not self._span.keeps_after:
            animation.action_extrapolation = "HOLD_FORWARD"

    def _choose_extrapolation(self) -> str:
        if self._span.keeps_after:
            return "NOTHING"
        return "HOLD_FORWARD" if self._span.keeps_before else "HOLD"

    def _can_splice_in_place(self) -> bool:
        """Whether keys in the span of the active action would leave the kept sides unchanged."""
        span, take_range = self._span, self._span.take_range
        if self._options.loop and span.keeps_before:
            return False  # a Cycles modifier repeats all keys of its curve
        first_frame, last_frame = layers.get_active_interval(self._obj)
        if first_frame > take_range.last_frame + 1 or last_frame < take_range.first_frame - 1:
            return False  # the action would start to apply in the gap
        curves = [
            curve
            for curve in versions.get_active_fcurves(self._obj)
            if curve.data_path in self._channels and layers.is_playing(curve)
        ]
        if not any(map(math.isfinite, self._get_splice_frames())):
            # Without their modifiers, the curves would give the action a shorter range.
            return not (layers.has_strips(self._obj) and any(map(layers.is_procedural, curves)))
        if any(map(layers.is_procedural, curves)):
            return False
        # A new curve in a Replace layer would override the strips at every frame.
        strip_paths = {
            key for key in layers.find_strip_paths(self._obj) if key[0] in self._channels
        }
        has_all_curves = strip_paths <= {(curve.data_path, curve.array_index) for curve in curves}
        return has_all_curves or self._animation.action_blend_type != "REPLACE"

    def _get_splice_frames(self) -> tuple[float, float]:
        """The active action's curves are preserved up to the first frame and from the second."""
        span, take_range = self._span, self._span.take_range
        left_frame, right_frame = -math.inf, math.inf
        if self._animation.action:
            first_frame, last_frame = layers.get_active_interval(self._obj)
        elif layers.has_strips(self._obj) or self._options.as_strip:
            return left_frame, right_frame
        else:
            first_frame, last_frame = left_frame, right_frame
        if span.keeps_before and first_frame < take_range.first_frame:
            left_frame = take_range.first_frame - (0 if span.joins_before else 1)
        if span.keeps_after and last_frame > take_range.last_frame:
            right_frame = take_range.last_frame + (0 if span.joins_after else 1)
        return left_frame, right_frame

    def _push_down(self) -> None:
        if self._animation.action == self._trimmed_action:
            provenance.write_provenance(self._trimmed_action, self._generated_paths, [])
        nla.push_down_action(self._obj)
        self._hold_static_values()
        self._take_ranges, self._generated_paths = [], set()

    def _hold_static_values(self) -> None:
        if self._has_static_strip or not (self._span.keeps_before or self._span.keeps_after):
            return
        posed_values = {}
        for (path, index), value in self._static_values.items():
            default = blending.DEFAULT_VALUES[self._channels[path][1]][index]
            if abs(value - default) > DEFAULT_VALUE_TOLERANCE:
                posed_values[path, index] = value
        if posed_values:
            nla.add_static_pose(self._obj, posed_values, self._span.take_range.first_frame)
            self._has_static_strip = True

    def _invert_blending(self) -> bool:
        """Converts the tracks to the active layer's blend mode. False if it cannot express them."""
        animation = self._animation
        blend_type, influence = animation.action_blend_type, animation.action_influence
        frames = self._options.start_frame + self._takes[0][0][1].frames
        animation.action_influence = 0
        try:
            channels = {channel for _, channel in self._channels.values()}
            lower_stack = ChannelSamples(self._obj, channels, frames)
        finally:
            animation.action_influence = influence
        blended_takes: list[list[OwnedTrack]] = []
        for tracks in self._takes:
            blended_takes.append([])
            for owner, track in tracks:
                lower = lower_stack.get_values(owner, track.channel)
                values = blending.invert_blend(
                    track.values, lower, track.channel, blend_type, influence
                )
                if values is None:
                    return False
                blended_takes[-1].append((owner, replace(track, values=values)))
        self._takes = blended_takes
        return True

    def write_action(
        self, take_index: int, name: str, pose_markers: list[tuple[str, int]]
    ) -> Action:
        """Writes one of the takes as a new action, and leaves it playing."""
        obj, options, tracks = self._obj, self._options, self._takes[take_index]
        versions.restore_assignment(obj, self._base)
        splice_frames = self._get_splice_frames()
        action: Any = (
            versions.copy_active_action(obj) if self._base[0] else bpy.data.actions.new(name)
        )
        action.name, action.use_fake_user, action.use_frame_range = name, True, False
        action.pop(RECORD_PROPERTY, None)
        curves = versions.assign_action(obj, action)
        paths = {owner.path_from_id(track.channel) for owner, track in tracks}
        generated_paths = self._generated_paths | paths
        if options.spliced or any(map(math.isfinite, splice_frames)):
            generated_paths -= {curve.data_path for curve in curves} - self._generated_paths
        for owner, track in tracks:
            for column in range(track.values.shape[1]):
                self._write_curve(action, curves, owner, track, column, splice_frames)
        if not options.spliced:
            self._remove_pose_markers(action)
        for marker_name, frame in pose_markers:
            action.pose_markers.new(marker_name).frame = frame
        provenance.write_provenance(action, generated_paths, self._list_take_ranges())
        if options.as_strip:
            self._move_to_strip()
        versions.tag_animation(obj)
        return action

    def _write_curve(
        self,
        action: Action,
        curves: Any,
        owner: Any,
        track: ChannelTrack,
        column: int,
        splice_frames: tuple[float, float],
    ) -> None:
        path, component = owner.path_from_id(track.channel), column
        left_frame, right_frame = splice_frames
        curve = curves.find(path, index=component)
        keys = self._create_keys(track, column, curve)
        if curve and not (layers.is_playing(curve) and any(map(math.isfinite, splice_frames))):
            curves.remove(curve)
            curve = None
        if not curve:
            group = "Object Transforms" if isinstance(owner, Object) else owner.name
            curve = versions.create_fcurve(action, curves, path, component, group)
            if not self._options.spliced:
                right_frame = math.inf  # no later motion depends on this channel
            if not (math.isfinite(left_frame) or math.isfinite(right_frame)):
                keyframes.fill_curve(curve, keys)
                self._add_cycles_modifier(curve)
                return
            frame = left_frame if math.isfinite(left_frame) else right_frame
            value = self._get_outside_value(owner, track.channel, component)
            outside_key = keyframes.Keys(frames=np.array([frame]), values=np.array([value]))
            keyframes.fill_curve(curve, outside_key)
        keyframes.splice_curve(curve, keys, left_frame, right_frame)

    def _get_outside_value(self, owner: Any, channel: str, component: int) -> float:
        """The value with which a new curve has no effect."""
        if not self._is_opaque:
            value = blending.get_neutral_value(
                channel, component, self._animation.action_blend_type
            )
            if value is not None:
                return value
        default = blending.DEFAULT_VALUES[channel][component]
        return self._static_values.get((owner.path_from_id(channel), component), default)

    def _create_keys(self, track: ChannelTrack, column: int, curve: Any) -> keyframes.Keys:
        """One column of `track`, within the span. Keys that are selected in `curve` stay so."""
        options, take_range = self._options, self._span.take_range
        frames = options.start_frame + track.frames
        selected_frames = np.array(options.key_pose_frames)
        is_inside = np.ones(len(frames), bool)
        if options.spliced:
            is_inside = (frames >= take_range.first_frame) & (frames <= take_range.last_frame)
            if curve:
                is_selected = keyframes.read_key_attribute(curve, "select_control_point", bool)
                if is_selected.any():
                    curve_frames = keyframes.read_key_frames(curve)
                    selected_frames = np.r_[selected_frames, curve_frames[is_selected[:, 0]]]
        return keyframes.Keys(
            frames=frames[is_inside],
            values=track.values[is_inside, column],
            slopes=None if track.slopes is None else track.slopes[is_inside, column],
            jump_frame=None if track.jump_index is None else options.start_frame + track.jump_index,
            selected_frames=selected_frames,
        )

    def _add_cycles_modifier(self, curve: Any) -> None:
        if self._options.loop and len(curve.keyframe_points) > 1:
            cycles = curve.modifiers.new("CYCLES")
            mode = "REPEAT_OFFSET" if curve.data_path.endswith("location") else "REPEAT"
            cycles.mode_before = "NONE" if self._span.keeps_before else mode
            cycles.mode_after = mode

    def _remove_pose_markers(self, action: Any) -> None:
        """Removes the footfalls of a loop that is replaced."""
        for marker in list(action.pose_markers):
            if marker.name in ("left foot", "right foot") and any(
                take.first_frame - 1 <= marker.frame <= take.last_frame + 1
                for take in (*self._span.replaced_takes, self._span.take_range)
            ):
                action.pose_markers.remove(marker)

    def _list_take_ranges(self) -> list[TakeRange]:
        """A splice becomes part of the takes that it overlaps, and a new take truncates them."""
        if self._options.is_partial:
            return self._take_ranges
        new = self._span.take_range
        take_ranges = [] if self._options.spliced else [new]
        for take in self._take_ranges:
            if take.last_frame < new.first_frame or take.first_frame > new.last_frame:
                take_ranges.append(take)
            elif self._options.spliced:
                take_ranges.append(replace(take, last_frame=max(take.last_frame, new.last_frame)))
            elif take.first_frame < new.first_frame:
                take_ranges.append(replace(take, last_frame=new.first_frame - 1))
        return take_ranges

    def _move_to_strip(self) -> None:
        obj, take_range = self._obj, self._span.take_range
        nla.enable_nla(obj)
        extrapolation = self._choose_extrapolation()
        if extrapolation == "HOLD" and layers.has_strips(obj):
            extrapolation = "HOLD_FORWARD"
        action, slot = versions.get_assignment(obj)
        frames = take_range.first_frame, take_range.last_frame
        versions.create_nla_strip(obj, action, slot, *frames).extrapolation = extrapolation
        self._animation.action = None

    def remove_temporary_action(self) -> None:
        """Call this after the last take has been written."""
        if self._trimmed_action and not self._trimmed_action.users:
            bpy.data.actions.remove(self._trimmed_action)
