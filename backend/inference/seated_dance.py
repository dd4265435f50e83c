"""Sits a dancer down. The text model makes the legs from shortly before a seat until after it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..constraints.motion_constraints import MotionConstraints
from ..constraints.pin_parts import POSITION, SEAT
from ..constraints.pins import Pin, crop_pins
from ..motion import edits, filters
from ..pipeline.request import GenerationRequest
from ..postprocess.take import Take
from .locomotion import create_text_request, layer_upper_body

SITTING_SECONDS = 3.4  # to turn and sit down
RISING_SECONDS = 2.4
CONTEXT_SECONDS = 0.5
STANDING_METRES = 0.38  # in front of the seat

Generate = Callable[[GenerationRequest[Any]], Take]


def has_seat(constraints: MotionConstraints) -> bool:
    return constraints.parts == "all" and any(pin.role == SEAT for pin in constraints.body_pins)


def generate_seated_dance(request: GenerationRequest[Any], generate: Generate) -> Take:
    """`generate` runs any request that has no seat for a dancer."""
    constraints = request.constraints
    windows = _list_windows(constraints, request.fps)
    pins = [
        pin
        for pin in constraints.pins
        if not pin.moves_body
        or not any(first <= pin.frames[0] <= last for first, last, _ in windows)
    ]
    for first, last, seats in windows:
        seat = seats[-1].hold(0, 0)
        spot = seat.positions + filters.from_floor(
            np.array(STANDING_METRES * np.exp(1j * seat.heading))
        )
        pins.append(replace(seat, role=POSITION, positions=spot).hold(first, last))
    take = generate(replace(request, constraints=replace(constraints, pins=tuple(pins))))
    take = replace(take, pins=tuple(pin for pin in take.pins if pin.role != POSITION))
    for first, last, seats in windows:
        others = [
            pin
            for pin in constraints.body_pins
            if pin.role != SEAT and first <= pin.frames[0] <= last
        ]
        take = _replace_legs(take, request, first, last, (*seats, *others), generate)
    return take


def _list_windows(constraints: MotionConstraints, fps: float) -> list[tuple[int, int, list[Pin]]]:
    """The first and the last frame for which the legs are made, and the seats in between."""
    windows: list[tuple[int, int, list[Pin]]] = []
    pins = [pin for pin in constraints.body_pins if not pin.is_limb]
    for seat in (pin for pin in pins if pin.role == SEAT):
        first = max(seat.frames[0] - round(SITTING_SECONDS * fps), constraints.first_frame)
        last = min(seat.frames[-1] + round(RISING_SECONDS * fps), constraints.final_frame)
        if seat.is_open and seat is pins[-1]:
            last = constraints.final_frame
        if windows and first <= windows[-1][1] + 2 * CONTEXT_SECONDS * fps:
            first, _, seats = windows.pop()
            windows.append((first, last, [*seats, seat]))
        else:
            windows.append((first, last, [seat]))
    return windows


def _replace_legs(
    take: Take,
    request: GenerationRequest[Any],
    first: int,
    last: int,
    pins: tuple[Pin, ...],
    generate: Generate,
) -> Take:
    constraints, count = request.constraints, round(CONTEXT_SECONDS * request.fps)
    has_before = first > constraints.first_frame or first in constraints.keyframes
    has_after = last < constraints.final_frame or last in constraints.keyframes
    frames = np.r_[
        first - count : first + 1 if has_before else first - count, last : last + count * has_after
    ]
    frames = np.intersect1d(frames, constraints.window)
    legs_constraints = replace(
        constraints,
        first_frame=first,
        last_frame=last,
        poses=take.poses.select_frames(frames - take.start_frame) if len(frames) else None,
        pose_frames=frames,
        keyframes=frames,
        pins=crop_pins(pins, first, last),
        path=constraints.path[:0],
        holds=(),
        start=None if has_before else constraints.start,
    ).shift(-first)
    legs = generate(
        create_text_request("", legs_constraints, request.fps, "", request.options.seed)
    )
    leg_pins = tuple(pin.shift(first) for pin in legs.pins)
    span = slice(first - take.start_frame, last - take.start_frame + 1)
    dance = take.poses.select_frames(span)
    poses = legs.poses.select_frames(slice(-legs.start_frame, last - first + 1 - legs.start_frame))
    span_frames = np.arange(first, last + 1)
    poses = layer_upper_body(
        edits.convert_to_body(poses, dance.body),
        dance,
        np.ones(len(span_frames)),
        leg_pins,
        span_frames,
    )
    poses = edits.blend_poses_to_keyframes(poses, dance, np.isin(span_frames, frames))
    before, after = (
        take.poses.select_frames(part) for part in (slice(span.start), slice(span.stop, None))
    )
    take = replace(take, poses=before.concatenate(poses, after), pins=take.pins + leg_pins)
    return take.add_notes(*legs.notes)
