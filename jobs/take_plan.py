"""Decides which requests a batch of takes needs, and which character gets each result."""

from dataclasses import dataclass, replace
from typing import Any

from bpy.types import Object

from ..backend.constraints.motion_constraints import MotionConstraints
from ..backend.constraints.options import DirectionOptions
from ..backend.constraints.pin_parts import HAND_PARTS
from ..backend.errors import MamboError
from ..backend.rigging.anatomy import Anatomy
from ..backend.rigging.options import KeyingOptions
from ..scene import characters, takes
from ..scene.constraints import get_frame_range, read_scene_constraints
from ..scene.dialogue import Look
from ..scene.geometry import get_scene_object
from ..scene.key_span import find_replaced_takes
from ..scene.pins import list_pins
from ..scene.provenance import TakeRange
from ..scene.staging import Staging, StagingReader, StagingRequest
from .group_plan import plan_group
from .sources import PromptSource, Request, TakeSource
from .timeline_source import TimelineSource

VARIED_SEED_STRIDE = 1000  # between the seeds of consecutive characters when `group` is "varied"


@dataclass(frozen=True, kw_only=True)
class PlannedTake:
    """One take of one character."""

    character_index: int
    take_index: int
    request_index: int  # in `TakePlan.requests`; characters in unison share a request
    seed_offset: int
    direction: DirectionOptions  # with this character's range and mirroring resolved
    constraints: MotionConstraints
    origin_frame: float  # the scene frame of the take's frame 0
    stale_pin_names: tuple[str, ...]  # made by earlier prompts, and ignored by this take
    looks: tuple[Look, ...]


@dataclass(frozen=True, kw_only=True)
class TakePlan:
    """Everything that was decided before generation started."""

    source: TakeSource
    origin_frame: float  # of `source`, when the plan was made
    inputs: dict[str, Any]
    direction: DirectionOptions
    keying: KeyingOptions
    requests: list[Request]
    takes: list[PlannedTake]
    notes: list[str]


def resolve_options(
    armatures: list[Object], source: TakeSource, direction: DirectionOptions, keying: KeyingOptions
) -> tuple[DirectionOptions, KeyingOptions]:
    """Rejects conflicting options, and turns a directed `upper_body` take into a partial redo."""
    if direction.depends_on_scene and not armatures:
        raise MamboError("Select the character to direct.")
    if keying.nla and (direction.splices or direction.takes > 1):
        raise MamboError("nla cannot be combined with keep_poses, redo, parts, extend or takes.")
    if isinstance(source, TimelineSource) and (
        direction.replaces_range or direction.extend or direction.face or direction.loop
    ):
        raise MamboError(
            "A timeline cannot be redone, extended, looped or made to face an object. "
            "Generate it, then redo a range of it."
        )
    if (direction.ground or direction.look_at) and not armatures:
        raise MamboError("Select the character to direct.")
    if direction.ground and keying.travel == "in_place":
        raise MamboError("A take that stays in place cannot follow the ground.")
    if direction.look_at:
        get_scene_object(direction.look_at)
    has_hand_pins = any(
        pin.enabled and pin.part in HAND_PARTS for obj in armatures for pin in list_pins(obj)
    )
    if keying.upper_body and (direction.depends_on_scene or direction.look_at or has_hand_pins):
        parts = "upper_body" if direction.parts == "all" else direction.parts
        return replace(direction, parts=parts), replace(keying, upper_body=False)
    return direction, keying


def plan_takes(
    armatures: list[Object],
    source: TakeSource,
    origin_frame: float,
    inputs: dict[str, Any],
    direction: DirectionOptions,
    keying: KeyingOptions,
) -> TakePlan:
    """Reads each character's constraints. No `armatures` means one mannequin, added later."""
    requests: list[Request] = []
    planned_takes = []
    request_index_by_seed: dict[int, int] = {}
    anatomies = [takes.read_rig(armature, origin_frame, keying)[1] for armature in armatures]
    directions, notes = plan_group(armatures, anatomies, direction, source.task == "dance")
    is_shared_take_lost = False
    for character_index, armature in enumerate(armatures or [None]):
        anatomy = anatomies[character_index] if armature else None
        part = source.assign_character(armature, anatomy) if armature and anatomy else source
        character_origin, constraints, character_direction = _read_constraints(
            armature, anatomy, part, origin_frame, directions[character_index], keying
        )
        staging = Staging(constraints=constraints, request_constraints=constraints)
        if armature and anatomy:
            staging = _read_staging(
                armature,
                anatomy,
                part,
                character_origin,
                constraints,
                character_direction,
                keying,
            )
        constraints = staging.constraints
        notes += staging.notes
        has_own_take = direction.depends_on_scene or staging.shapes_take or part is not source
        if has_own_take or is_shared_take_lost:
            request_index_by_seed.clear()
        is_shared_take_lost = has_own_take
        if staging.shapes_take and character_direction.mirror:
            notes.append("A take that follows the scene is not mirrored.")
        if staging.shapes_take:
            # Whatever varies a shared take afterwards would move it off its pins.
            character_direction = replace(
                character_direction, mirror=False, member=0, delay_beats=0, travel_limit=0.0
            )
        for take_index in range(direction.takes):
            seed_offset = take_index
            if direction.group == "varied":
                seed_offset += VARIED_SEED_STRIDE * character_index
            if seed_offset not in request_index_by_seed:
                request_index_by_seed[seed_offset] = len(requests)
                requests.append(
                    part.create_request(seed_offset, staging.request_constraints, staging.clauses)
                )
            planned_takes.append(
                PlannedTake(
                    character_index=character_index,
                    take_index=take_index,
                    request_index=request_index_by_seed[seed_offset],
                    seed_offset=seed_offset,
                    direction=character_direction,
                    constraints=constraints,
                    origin_frame=character_origin,
                    stale_pin_names=staging.stale_pin_names,
                    looks=tuple(part.looks),
                )
            )
    return TakePlan(
        source=source,
        origin_frame=origin_frame,
        inputs=inputs,
        direction=direction,
        keying=keying,
        requests=requests,
        takes=planned_takes,
        notes=notes,
    )


def _read_constraints(
    armature: Object | None,
    anatomy: Anatomy | None,
    source: TakeSource,
    origin_frame: float,
    direction: DirectionOptions,
    keying: KeyingOptions,
) -> tuple[float, MotionConstraints, DirectionOptions]:
    """The frame that the constraints count from, the constraints, and `direction` with a range."""
    with characters.prefix_errors(armature):
        frame_range = get_frame_range(armature, direction)
        first_frame, last_frame = frame_range or (round(origin_frame), None)
        if direction.replaces_range and last_frame is not None:
            direction = replace(direction, redo=(first_frame, last_frame))
        if isinstance(source, TimelineSource):
            first_frame, last_frame = source.frame_range
        elif isinstance(source, PromptSource) and direction.splices:
            origin_frame = first_frame
            if last_frame is None and source.frame_count:
                last_frame = first_frame + source.frame_count - 1
        origin = round(origin_frame)
        constraints = MotionConstraints(
            first_frame=first_frame - origin,
            last_frame=None if last_frame is None else last_frame - origin,
            loop=direction.loop,
        )
        if not isinstance(source, TimelineSource):
            constraints = source.add_cues(constraints, origin)
        if direction.loop:
            body_scale = anatomy.body.size / anatomy.rig.units_per_metre if anatomy else 1
            constraints = replace(constraints, speed=direction.speed / body_scale)
        if armature and anatomy and direction.depends_on_scene:
            constraints = read_scene_constraints(
                constraints, armature, anatomy, direction, keying, origin
            )
    return origin_frame, constraints, direction


def _read_staging(
    armature: Object,
    anatomy: Anatomy,
    source: TakeSource,
    origin_frame: float,
    constraints: MotionConstraints,
    direction: DirectionOptions,
    keying: KeyingOptions,
) -> Staging:
    """A take that is not played where it is made, such as a loop, ignores the scene."""
    if direction.loop or keying.travel == "in_place" or keying.upper_body:
        return Staging(constraints=constraints, request_constraints=constraints)
    origin = round(origin_frame)
    first_frame, last_frame = origin + constraints.first_frame, constraints.last_frame
    if last_frame is None and isinstance(source, PromptSource) and source.frame_count:
        last_frame = source.frame_count - 1
    take_range = TakeRange(
        first_frame=first_frame, last_frame=first_frame, source_id=source.source_id
    )
    request = StagingRequest(
        first_frame=first_frame,
        last_frame=None if last_frame is None else origin + last_frame,
        origin_frame=origin,
        prompts=source.prompts,
        ground=direction.ground,
        has_lead_in=isinstance(source, PromptSource) and not direction.path,
        is_spliced=direction.splices,
        stays_seated=source.task != "dance",
        replaced_takes=() if keying.nla else find_replaced_takes(armature, take_range),
    )
    with characters.prefix_errors(armature):
        return StagingReader(armature, anatomy, request).read(constraints)
