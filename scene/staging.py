"""Reads what the scene asks of a take: its start, the pins, the ground and the obstacles."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import bpy
import numpy as np

from ..backend.constraints.character_state import HELD_POSTURE_SECONDS, Proportions, StartState
from ..backend.constraints.motion_constraints import MotionConstraints
from ..backend.constraints.pin_parts import PICK_UP, PUT_DOWN
from ..backend.constraints.pins import Pin, crop_pins, list_carries
from ..backend.constraints.references import ASCEND, DESCEND, Clause, mark_names, parse_references
from ..backend.errors import MamboError
from ..backend.motion.postures import STANDING
from ..backend.postprocess.levelling import level_poses
from ..backend.rigging.anatomy import Anatomy
from . import continuation, geometry, pin_targets, pins, props, strips
from .playback import CharacterSpace, evaluate_frames
from .provenance import TakeRange

MAX_PIN_GAP_SECONDS = 20  # a prompt with no length includes pins up to this far apart


@dataclass(frozen=True, kw_only=True)
class StagingRequest:
    """Frames are the scene's."""

    first_frame: int
    last_frame: int | None
    origin_frame: int  # of the constraints' frame 0
    prompts: tuple[str, ...]
    ground: str
    is_spliced: bool
    has_lead_in: bool  # the model can be given the motion before the take
    stays_seated: bool  # a character that starts on a seat does not rise by itself
    replaced_takes: tuple[TakeRange, ...]


@dataclass(frozen=True, kw_only=True)
class Staging:
    constraints: MotionConstraints
    request_constraints: MotionConstraints  # with their poses on a level floor
    clauses: dict[str, tuple[Clause, ...]] = field(default_factory=dict)  # by prompt
    stale_pin_names: tuple[str, ...] = ()  # made by earlier prompts, and ignored by this take
    notes: tuple[str, ...] = ()
    shapes_take: bool = False  # no other character can share the take


class StagingReader:
    def __init__(self, armature: Any, anatomy: Anatomy, request: StagingRequest) -> None:
        self._armature, self._anatomy, self._request = armature, anatomy, request
        self._fps = strips.get_frame_rate(bpy.context.scene)
        self._start_frame = float(request.first_frame)  # at which earlier motion ends
        self._proportions = Proportions.from_body(anatomy.body, anatomy.rig.units_per_metre)

    @cached_property
    def _space(self) -> CharacterSpace:
        return CharacterSpace(self._armature, self._anatomy, self._request.first_frame)

    def read(self, constraints: MotionConstraints) -> Staging:
        request = self._request
        stale_pins = [pin for pin in self._armature.mambo_pins if self._is_stale(pin)]
        stored = [pin for pin in self._armature.mambo_pins if pin.enabled and pin not in stale_pins]
        notes = tuple(
            f"The pin at frame {pin.start_frame} has no object, so it is ignored."
            for pin in stored
            if not pins.has_target(pin)
        )
        stored = self._select_pins([pin for pin in stored if pins.has_target(pin)])
        constraints = replace(
            constraints, proportions=self._proportions, scene_frame=request.origin_frame
        )
        start = self._read_start()
        names = self._list_named_objects()
        clauses: dict[str, tuple[Clause, ...]] = {}
        if stored or names or request.ground:
            props.list_prop_pins(self._armature)  # validates them
            with props.release_props(self._armature, request.first_frame):
                for _ in evaluate_frames(np.array([request.first_frame])):
                    constraints, clauses = self._read_scene(
                        replace(constraints, start=start), stored, names
                    )
        if start:
            constraints = constraints.continue_from(start, stays_seated=request.stays_seated)
        has_scene = constraints.body_pins or constraints.needs_planning or any(clauses.values())
        if start and start.continues and has_scene and request.has_lead_in:
            frames = np.arange(-round(HELD_POSTURE_SECONDS * self._fps), 1)
            poses = self._space.sample_poses(self._start_frame + frames)
            constraints = replace(constraints, poses=poses, pose_frames=frames, keyframes=frames)
        request_constraints = constraints
        if constraints.ground and constraints.poses:
            poses, heights = level_poses(
                constraints.poses, constraints.pose_frames, constraints.ground
            )
            start = start or replace(
                StartState.from_poses(poses.select_frames(slice(1))), continues=False
            )
            constraints = replace(constraints, start=replace(start, ground_height=heights[0]))
            request_constraints = replace(constraints, poses=poses)
        return Staging(
            constraints=constraints,
            request_constraints=request_constraints,
            clauses=clauses,
            stale_pin_names=tuple(pin.name for pin in stale_pins),
            notes=notes,
            shapes_take=bool(
                constraints.pins
                or any(clauses.values())
                or (constraints.ground and request.prompts)
                or (start and start.posture != STANDING)
            ),
        )

    def _is_stale(self, pin: Any) -> bool:
        request = self._request
        if request.is_spliced or not pins.is_generated(pin):
            return False
        is_covered = request.first_frame <= pin.start_frame <= (request.last_frame or np.inf)
        return pin.take_frame == request.first_frame or bool(request.prompts and is_covered)

    def _select_pins(self, stored: list[Any]) -> list[Any]:
        """Those that the take may reach, and those of props that it may start with."""
        request, selected = self._request, []
        horizon = request.first_frame + MAX_PIN_GAP_SECONDS * self._fps
        for pin in sorted(stored, key=lambda pin: pin.start_frame):
            last_frame = horizon if request.prompts else np.inf
            if pin.start_frame > (last_frame if request.last_frame is None else request.last_frame):
                break
            if pin.end_frame >= request.first_frame or pin.prop_action != "none":
                selected.append(pin)
                horizon = max(horizon, pin.end_frame + MAX_PIN_GAP_SECONDS * self._fps)
        return selected

    def _read_start(self) -> StartState | None:
        request = self._request
        if request.is_spliced:
            return None
        start = continuation.find_start_state(
            self._armature, self._anatomy, request.first_frame, request.replaced_takes
        )
        if not start.continues:
            return StartState()
        self._start_frame = start.frame
        frames = start.frame - np.array([HELD_POSTURE_SECONDS * self._fps, 0])
        return StartState.from_poses(self._space.sample_poses(frames))

    def _list_named_objects(self) -> list[str]:
        """The objects that a prompt mentions. Of copies, the nearest comes first."""
        if not self._request.prompts:
            return []
        origin, own = (
            self._armature.matrix_world.translation,
            geometry.list_hierarchy(self._armature),
        )
        objects = [obj for obj in bpy.context.scene.objects if obj not in own]
        objects.sort(key=lambda obj: (obj.matrix_world.translation - origin).length)
        mentions = mark_names(" ; ".join(self._request.prompts), [obj.name for obj in objects])[1]
        return [name for name, _ in mentions]

    def _read_scene(
        self, constraints: MotionConstraints, stored: list[Any], names: list[str]
    ) -> tuple[MotionConstraints, dict[str, tuple[Clause, ...]]]:
        request, space = self._request, self._space
        last_frame = pins.MAX_FRAME if request.last_frame is None else request.last_frame
        scene_pins = crop_pins(
            pin_targets.read_pins(stored, space, last_frame), request.first_frame, last_frame
        )
        constraints = replace(
            constraints, pins=tuple(pin.shift(-request.origin_frame) for pin in scene_pins)
        )
        clauses = self._read_clauses(names, scene_pins)
        all_clauses = tuple(clause for group in clauses.values() for clause in group)
        named = [
            (c.relation, geometry.get_scene_object(c.landmark.name))
            for c in all_clauses
            if c.landmark
        ]
        climbed = [obj for relation, obj in named if relation in (ASCEND, DESCEND)]
        ground_objects = geometry.find_ground_objects(request.ground) if request.ground else set()
        ground_objects = ground_objects.union(*map(geometry.list_hierarchy, climbed))
        carried = [obj for relation, obj in named if relation == PICK_UP]
        carried += [pin.target for pin in stored if pin.prop_action == PICK_UP]
        carried_objects = set().union(*map(geometry.list_hierarchy, carried))
        if ground_objects and constraints.parts in ("all", "lower_body"):
            name = request.ground or climbed[0].name
            ground = geometry.read_ground(
                ground_objects - carried_objects, name, space, self._proportions.scene_metres
            )
            constraints = replace(constraints, ground=ground)
        elif request.ground and not ground_objects:
            raise MamboError(f"The collection {request.ground} is empty.")
        if constraints.body_pins or all_clauses:
            places = replace(constraints, clauses=all_clauses).list_places()
            constraints = replace(
                constraints, obstacles=geometry.read_obstacles(places, space, carried_objects)
            )
        return constraints, clauses

    def _read_clauses(
        self, names: list[str], scene_pins: tuple[Pin, ...]
    ) -> dict[str, tuple[Clause, ...]]:
        read_landmark = cache(
            lambda name: geometry.read_landmark(geometry.get_scene_object(name), self._space)
        )
        is_carrying = any(
            carry.pick_up.frames[0] < self._request.first_frame
            for carry in list_carries(scene_pins)
        )
        clauses = {}
        for prompt in self._request.prompts:
            clauses[prompt] = parse_references(
                prompt, names, read_landmark, is_carrying=is_carrying
            )
            relations = [c.relation for c in clauses[prompt] if c.relation in (PICK_UP, PUT_DOWN)]
            is_carrying = relations[-1] == PICK_UP if relations else is_carrying
        return clauses
