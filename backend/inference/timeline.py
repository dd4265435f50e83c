"""One continuous take from blocks. A join replaces the frames about each cut."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from ..constraints.motion_constraints import CONTEXT_SECONDS, MotionConstraints
from ..constraints.targets import ConstraintTargets
from ..files import get_file_version
from ..motion import edits, filters
from ..motion.bodies import SMPL
from ..motion.humanoid import Humanoid
from ..motion.poses import Poses
from ..motion.postures import SEATED, detect_posture
from ..pipeline.request import GenerationRequest
from ..postprocess.keyframes import match_keyframes
from ..postprocess.take import Take
from .conversations import generate_conversation, group_conversations
from .generator import MotionGenerator
from .locomotion import create_text_request, match_seated_lean, seat_speaker
from .timeline_request import TimelineBlock, TimelineRequest
from .timeline_segments import MAX_JOIN_SECONDS, Segment, apply_layers
from .timeline_sequence import LegSequence, is_layer

# The blocks and joins of each character's previous timeline, so that an edit regenerates only what
# it changes.
_previous_takes: dict[str, dict[str, Take]] = {}
MAX_CACHED_CHARACTERS = 8


class TimelineGenerator:
    def __init__(self, generator: MotionGenerator, request: TimelineRequest) -> None:
        self._progress = generator.progress
        self._generator = replace(generator, progress=self._report_progress)
        self._request = request
        self._takes: dict[str, Take] = {}
        self._previous_takes = _previous_takes.get(request.character, {})
        self._join_end_frames: list[int] = []

    def generate(self) -> Take:
        request = self._request
        conversations = group_conversations(
            [block for block in request.blocks if is_layer(block)],
            [block for block in request.blocks if not is_layer(block)],
            request.fps,
        )
        layers = [generate_conversation(lines, self._generate_cached) for lines in conversations]
        legs = LegSequence(request, layers, self._generate_cached, self._generator.measure_speed)
        bodies = [SMPL, *(segment.poses.body for segment in layers + legs.segments)]
        body = max(bodies, key=lambda candidate: len(candidate.joints))
        sequence = [_convert_segment(segment, body) for segment in legs.segments]
        # A join that may end anywhere would take what follows it off its pins.
        is_anchored = legs.has_position or any(pin.moves_body for pin in legs.pins)
        poses = sequence[0].poses
        for previous, segment in pairwise(sequence):
            poses = self._append_segment(poses, previous, segment, is_anchored=is_anchored)
        first_frame = sequence[0].first_frame
        for index, lines in enumerate(conversations):
            seated_lines = [_set_posture(line, poses, first_frame) for line in lines]
            if seated_lines != lines:
                layers[index] = generate_conversation(seated_lines, self._generate_cached)
            if all(line.request.options.seated for line in seated_lines):
                layer = layers[index]
                base = poses.select_frames(
                    slice(layer.first_frame - first_frame, layer.last_frame + 1 - first_frame)
                )
                layers[index] = replace(layer, poses=match_seated_lean(layer.poses, base))
        layers = [_convert_segment(layer, body) for layer in layers]
        _previous_takes.pop(request.character, None)
        _previous_takes[request.character] = self._takes
        for character in list(_previous_takes)[:-MAX_CACHED_CHARACTERS]:
            del _previous_takes[character]

        last_frame = first_frame + len(poses.pelvis) - 1
        segments = layers + [s for s in sequence if s.block and not is_layer(s.block)]
        poses = apply_layers(poses, first_frame, segments, legs.pins)
        if len(request.constraints.keyframes):
            constraints = replace(
                request.constraints, first_frame=first_frame, last_frame=last_frame
            )
            poses = match_keyframes(poses, ConstraintTargets(constraints, body, request.fps))
        beats = [
            (frame + segment.block.origin_frame, index)
            for segment in segments
            if segment.block and segment.take
            for frame, index in segment.take.beats
        ]
        takes = filter(None, (segment.take for segment in layers + sequence))
        return Take(
            poses=poses,
            start_frame=first_frame,
            first_frame=first_frame,
            last_frame=last_frame,
            has_position=legs.has_position,
            pins=legs.pins,
            prompt_pins=legs.prompt_pins,
            beats=tuple(sorted(beats)),
            lines=tuple(line for layer in layers for line in layer.lines),
            # Otherwise a foot that stays planted would carry a join's slip through the next block.
            fixed_foot_frames=tuple(self._join_end_frames),
        ).add_notes(*(note for take in takes for note in take.notes))

    def _report_progress(self, _fraction: float, label: str) -> None:
        expected_count = 2 * len(self._request.blocks)  # about one join for each block
        self._progress(min(len(self._takes) / expected_count, 0.95), label)

    def _generate_cached(self, request: GenerationRequest[Any]) -> Take:
        versions = [get_file_version(path) for path in request.input_paths]
        digest = request.constraints.compute_digest()
        key = repr((request.options, request.audio, request.fps, digest, versions))
        if key not in self._takes:
            self._takes[key] = self._previous_takes.get(key) or self._generator.generate(request)
        return self._takes[key]

    def _generate_text(self, prompt: str, constraints: MotionConstraints) -> Take:
        timeline = self._request
        request = create_text_request(prompt, constraints, timeline.fps, timeline.text_model)
        return self._generate_cached(request)

    def _append_segment(
        self, poses: Poses, previous: Segment, segment: Segment, *, is_anchored: bool
    ) -> Poses:
        """`poses`, which ends with `previous`, then a generated join, then `segment`."""
        if segment.has_lead_in:
            return poses.concatenate(segment.poses)
        heading = segment.heading
        max_trim = round(MAX_JOIN_SECONDS * poses.fps)
        left_trim = min(max_trim, previous.frame_count // 3)
        right_trim = min(max_trim, segment.frame_count // 3)
        left = poses.select_frames(slice(len(poses.pelvis) - left_trim))
        right = segment.poses.select_frames(slice(right_trim, None))
        # The scene frames of the last pose of `left` and the first of `right`.
        left_frame = previous.last_frame - left_trim
        right_frame = segment.first_frame + right_trim
        self._join_end_frames += [left_frame, right_frame]

        # The join is generated at the origin, so that it does not change when blocks move.
        position = complex(filters.to_floor(left.pelvis[-1]))
        context_count = round(CONTEXT_SECONDS * poses.fps)
        before = edits.transform_poses(
            left.select_frames(slice(-context_count, None)), 0, -position
        )
        after = right.select_frames(slice(context_count))
        after = edits.transform_poses(
            after,
            0,
            -(position if is_anchored else complex(filters.to_floor(segment.poses.pelvis[0]))),
        )
        frames = np.r_[
            left_frame + 1 - len(before.pelvis) : left_frame + 1,
            right_frame : right_frame + len(after.pelvis),
        ]
        constraints = MotionConstraints(
            first_frame=left_frame,
            last_frame=right_frame,
            poses=edits.transform_poses(before.concatenate(after), -heading),
            pose_frames=frames,
            keyframes=frames,
            anchored=is_anchored,
        )
        join = self._generate_join(previous, segment, constraints)
        join = edits.transform_poses(edits.convert_to_body(join, left.body), heading, position)

        offset = complex(filters.to_floor(join.pelvis[-1] - right.pelvis[0]))
        right = edits.transform_poses(right, 0, 0j if is_anchored else offset)
        # The join's model may have fewer joints than this body, so its ends are matched again.
        interior = slice(1, -1)
        targets = left.select_frames(slice(-1, None)).concatenate(
            join.select_frames(interior), right.select_frames(slice(1))
        )
        is_end = np.ones(len(join.pelvis), bool)
        is_end[interior] = False
        join = edits.blend_poses_to_keyframes(join, targets, is_end)
        return left.concatenate(join.select_frames(interior), right)

    def _generate_join(
        self, previous: Segment, segment: Segment, constraints: MotionConstraints
    ) -> Poses:
        """The poses over the range of `constraints`, which is in scene frames."""
        if segment.block and _continues_audio(previous, segment):
            constraints = replace(
                constraints.shift(-segment.block.origin_frame),
                sections=segment.block.request.constraints.sections,
            )
            take = self._generate_cached(replace(segment.block.request, constraints=constraints))
        else:
            constraints = constraints.shift(-constraints.first_frame)
            take = self._generate_text("", constraints)
        start = constraints.first_frame - take.start_frame
        end = constraints.final_frame - take.start_frame + 1
        return take.poses.select_frames(slice(start, end))


def _convert_segment(segment: Segment, body: Humanoid) -> Segment:
    return replace(segment, poses=edits.convert_to_body(segment.poses, body))


def _set_posture(line: TimelineBlock, poses: Poses, first_frame: int) -> TimelineBlock:
    """`line` itself, unless `poses` are seated in the middle of it."""
    index = np.clip(sum(line.frame_range) // 2 - first_frame, 0, len(poses.pelvis) - 1)
    if detect_posture(poses, index) != SEATED:
        return line
    return replace(line, request=seat_speaker(line.request))


def _continues_audio(previous: Segment, segment: Segment) -> bool:
    if not (previous.block and segment.block):
        return False
    same_audio = previous.block.request.audio == segment.block.request.audio
    return same_audio and previous.task is segment.task and segment.task.joins_itself
