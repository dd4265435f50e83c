"""Writes a batch of generated takes as actions, each with its record."""

import math
import uuid
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object

from ..backend.constraints.pin_parts import HAND_PARTS
from ..backend.constraints.pins import Pin
from ..backend.postprocess import ensemble
from ..backend.postprocess.take import Take
from ..scene import pins, props, records, strips
from ..scene.keying import key_takes
from ..scene.mannequin import add_mannequin
from ..scene.pin_targets import store_prompt_pin
from ..scene.playback import CharacterSpace, evaluate_frames
from ..scene.takes import SolvedTake, solve_take
from .partners import create_partner_pins
from .take_plan import PlannedTake, TakePlan


def write_takes(
    plan: TakePlan, takes: list[Take], armatures: list[Object], frame_offset: float
) -> tuple[list[Action], list[str]]:
    """Returns each character's first take, which is left active, and notes for the animator.

    Args:
        takes: The result of each of `plan.requests`.
        frame_offset: How far the source has moved on the timeline since `plan` was made.
    """
    scene = bpy.context.scene
    armatures = armatures or [add_mannequin()]
    # Solving can raise MamboError, so it precedes the first write.
    solve = partial(
        _solve_planned_take, takes=takes, armatures=armatures, frame_offset=frame_offset
    )
    partner_pins = _plan_partner_pins(plan, solve)
    solved_takes = [
        solve(plan, planned, partners=partners)
        for planned, partners in zip(plan.takes, partner_pins, strict=True)
    ]
    # `plan.takes` is ordered by character, then by take.
    count = plan.direction.takes
    slices = [slice(start, start + count) for start in range(0, len(plan.takes), count)]
    titles = [plan.source.format_title(planned.seed_offset) for planned in plan.takes]
    batches = [solved_takes[part] for part in slices]
    with key_takes(batches, [titles[part] for part in slices]) as written:
        plan.source.add_to_scene(scene)
    batch_id = uuid.uuid4().hex
    for planned, solved in zip(plan.takes, solved_takes, strict=True):
        for item in written[planned.character_index][planned.take_index]:
            record = _create_record(plan, planned, solved, batch_id, item.obj, item.previous_action)
            records.write_take_record(item.action, record)
        strips.extend_frame_range(
            scene,
            solved.origin_frame + solved.take.first_frame,
            solved.take.last_frame - solved.take.first_frame + 1,
            has_sound=plan.source.has_sound,
        )
    for planned, solved in zip(plan.takes[::count], solved_takes[::count], strict=True):
        _update_pins(planned, solved)
    notes = [
        note
        for solved in solved_takes
        for note in (*_describe_missed_pins(solved), *solved.face.notes)
    ]
    return [character_takes[0][0].action for character_takes in written], list(dict.fromkeys(notes))


def _plan_partner_pins(plan: TakePlan, solve: Callable[..., SolvedTake]) -> list[tuple[Pin, ...]]:
    """For each of `plan.takes`. A quick first solution shows where every character's head is."""
    if not any(planned.looks for planned in plan.takes):
        return [()] * len(plan.takes)
    keying = replace(plan.keying, contacts=False, reduce_cm=0, animate_face=False)
    drafts = [solve(replace(plan, keying=keying), planned) for planned in plan.takes]
    count = plan.direction.takes
    return [
        create_partner_pins(
            draft,
            list(planned.looks),
            {other.armature.name: other for other in drafts[planned.take_index :: count]},
        )
        for planned, draft in zip(plan.takes, drafts, strict=True)
    ]


def _update_pins(planned: PlannedTake, solved: SolvedTake) -> None:
    """Replaces the pins of an earlier prompt with this one's, and attaches the props."""
    armature: Any = solved.armature
    take, origin = solved.take, round(solved.origin_frame)
    first_frame, last_frame = origin + take.first_frame, origin + take.last_frame
    for name in planned.stale_pin_names:
        stale = armature.mambo_pins.get(name)
        if stale and (stale.take_frame == first_frame or stale.start_frame <= last_frame):
            pins.remove_pin(armature, armature.mambo_pins.find(name))
    if take.prompt_pins:
        space = CharacterSpace(armature, solved.anatomy, first_frame)
        for _ in evaluate_frames(np.array([first_frame])):
            for pin in sorted(take.prompt_pins, key=lambda pin: pin.frames[0]):
                store_prompt_pin(armature, pin.shift(origin), space, first_frame)
    if any(pin.prop_action for pin in take.pins):
        bones = {
            role: armature.pose.bones[solved.anatomy.get_bone_index(role)].name
            for role in HAND_PARTS
        }
        props.attach_props(armature, bones, first_frame, last_frame)


def _describe_missed_pins(solved: SolvedTake) -> list[str]:
    scene_metres = solved.anatomy.body.size / solved.anatomy.rig.units_per_metre
    return [
        f"{pin.describe(round(solved.origin_frame))} is out of reach. "
        f"Move it {math.ceil(100 * metres * scene_metres)} cm closer."
        for pin, metres in solved.fit.missed_pins
    ]


def _solve_planned_take(
    plan: TakePlan,
    planned: PlannedTake,
    takes: list[Take],
    armatures: list[Object],
    frame_offset: float,
    partners: tuple[Pin, ...] = (),
) -> SolvedTake:
    take, direction = takes[planned.request_index], planned.direction
    if direction.mirror:
        take = replace(take, poses=take.poses.mirror())
    if direction.delay_beats:
        take = ensemble.delay_dance(take, direction.delay_beats)
    if direction.member:
        take = replace(take, poses=ensemble.vary_performance(take.poses, direction.member))
    if direction.travel_limit:
        take = replace(take, poses=ensemble.confine_to_spot(take.poses, direction.travel_limit))
    return solve_take(
        armatures[planned.character_index],
        take,
        planned.origin_frame + frame_offset,
        plan.keying,
        planned.constraints,
        spliced=planned.direction.splices,
        source_id=plan.source.source_id,
        look_at=direction.look_at,
        partners=partners,
        face_seed=plan.inputs["seed"] + planned.seed_offset,
    )


def _create_record(
    plan: TakePlan,
    planned: PlannedTake,
    solved: SolvedTake,
    batch_id: str,
    owner: Object,
    previous_action: Action | None,
) -> records.TakeRecord:
    direction = replace(planned.direction, takes=1, group="unison")
    inputs = plan.inputs | {"seed": plan.inputs["seed"] + planned.seed_offset}
    return records.TakeRecord(
        task=plan.source.task,
        inputs=inputs | asdict(direction) | asdict(plan.keying),
        model_digests=tuple(map(records.compute_model_digest, plan.source.model_paths)),
        scene_frame=plan.source.frame,
        batch_id=batch_id,
        take_number=planned.take_index + 1,
        owner_name=owner.name,
        previous_action_name=previous_action.name if previous_action else None,
        is_spliced=direction.splices,
        beats=tuple((solved.origin_frame + frame, index) for frame, index in solved.take.beats),
        sections=tuple(
            replace(section, frame=round(solved.origin_frame) + section.frame)
            for section in solved.take.sections
        ),
    )
