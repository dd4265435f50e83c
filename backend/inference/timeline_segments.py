"""Timeline blocks once generated, and the upper-body layer over them."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..constraints.pins import Pin, list_carries
from ..face.lines import SpokenLine
from ..motion import edits, filters
from ..motion.body_parts import get_part_joints
from ..motion.humanoid import FINGERS
from ..motion.poses import Poses
from ..postprocess.take import Take
from .locomotion import layer_upper_body
from .registry import TASKS, Task
from .timeline_request import TimelineBlock

MAX_JOIN_SECONDS = 0.6  # replaced on each side of a cut
LAYER_FADE_SECONDS = 0.5
NO_FADE_FRAMES = 1e-3


@dataclass(frozen=True, eq=False, kw_only=True)
class Segment:
    """Poses at a range of scene frames."""

    block: TimelineBlock | None  # None for the idle in a gap
    first_frame: int
    poses: Poses
    take: Take | None = None  # that `poses` are from, unless they are a layer's own legs
    heading: float = 0.0  # of the front when it starts
    has_lead_in: bool = False  # it was generated as the continuation of the segment before it
    lines: tuple[SpokenLine, ...] = ()  # of a layer, in scene frames
    listening: Array | None = None  # (frames,) of a layer, 1 where it only listens

    @property
    def frame_count(self) -> int:
        return len(self.poses.pelvis)

    @property
    def last_frame(self) -> int:
        return self.first_frame + self.frame_count - 1

    @property
    def task(self) -> Task:
        assert self.block is not None
        return TASKS[self.block.request.options.task]


def apply_layers(
    poses: Poses, first_frame: int, segments: list[Segment], pins: tuple[Pin, ...]
) -> Poses:
    """Blends the upper body and fingers of each speech segment over `poses`."""
    layers = [segment for segment in segments if segment.task.is_upper_body_layer]
    if not layers:
        return poses
    frames = first_frame + np.arange(len(poses.pelvis))
    layer_poses = _interpolate_layers(layers, frames)
    # Only speech has fingers, so they keep its nearest pose everywhere else.
    finger_joints = {
        joint
        for role, joint in poses.body.joints.items()
        if any(finger in role for finger in FINGERS)
    }
    for carry in list_carries(pins):
        finger_joints -= poses.body.list_subtree(carry.pick_up.role)
    poses = edits.blend_layer(poses, layer_poses, finger_joints, np.ones(len(frames)))

    fade = LAYER_FADE_SECONDS * poses.fps
    weights, listening = np.zeros((2, len(frames)))
    for layer in layers:
        fade_in = fade if layer.first_frame > frames[0] else NO_FADE_FRAMES
        fade_out = fade if layer.last_frame < frames[-1] else NO_FADE_FRAMES
        rise = filters.smoothstep(frames, layer.first_frame - 1, layer.first_frame - 1 + fade_in)
        fall = filters.smoothstep(frames, layer.last_frame + 1, layer.last_frame + 1 - fade_out)
        weights = np.maximum(weights, rise * fall)
        if layer.listening is not None:
            layer_frames = layer.first_frame + np.arange(layer.frame_count)
            listening += np.interp(frames, layer_frames, layer.listening, left=0, right=0)
    arm_weights = np.ones(len(frames))
    for segment in segments:
        distance = np.maximum(segment.first_frame - frames, frames - segment.last_frame)
        is_outside = filters.smoothstep(distance, -fade, fade)
        if not segment.task.accepts_layers:
            weights *= is_outside
        elif segment not in layers:  # a listener carries on with a prompt, and only nods
            is_free = filters.smoothstep(distance, 0, 2 * fade)
            arm_weights *= 1 - listening * (1 - is_free)
    if arm_weights.min() < 1:
        head = get_part_joints(poses.body, "head")
        poses = edits.blend_layer(poses, layer_poses, head, weights * (1 - arm_weights))
    return layer_upper_body(poses, layer_poses, weights * arm_weights, pins, frames)


def _interpolate_layers(layers: list[Segment], frames: Array) -> Poses:
    """The layers as one motion at `frames`, interpolated across gaps and held at the ends."""
    layer_frames = np.concatenate(
        [layer.first_frame + np.arange(layer.frame_count) for layer in layers]
    )
    order = np.argsort(layer_frames, kind="stable")
    poses = Poses.concatenate(*(layer.poses for layer in layers)).select_frames(order)
    indices = np.interp(frames, layer_frames[order], np.arange(len(order)))
    motion = poses.to_motion().sample_at(indices / poses.fps, poses.fps)
    return Poses.from_motion(motion, poses.body)
