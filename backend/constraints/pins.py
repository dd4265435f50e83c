"""Where a part of the body must be, at a frame or over a range."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .pin_parts import FOOT_PARTS, HAND_PARTS, LOOK, PICK_UP, PUT_DOWN, SEAT

SEAT_TO_HIP_METRES = 0.09  # from a seat's surface up to the hip joints


@dataclass(frozen=True, eq=False, kw_only=True)
class Pin:
    role: str  # a key of `PIN_PARTS`
    frames: Array  # consecutive
    positions: Array  # (frames, 3), in metres of a standard body
    name: str = ""  # of the object, as messages and prompts refer to it
    heading: float = 0.0  # radians that a seat faces, or in which a hand points at a prop
    is_open: bool = False  # the character may stay on this seat after `frames`
    # PICK_UP, whose position is the prop's centre, or PUT_DOWN, whose position is a surface.
    prop_action: str = ""
    prop_height: float = 0.0  # from the prop's base to its centre

    @property
    def is_limb(self) -> bool:
        return self.role in (*HAND_PARTS, *FOOT_PARTS)

    @property
    def moves_body(self) -> bool:
        return self.role != LOOK

    @property
    def joint_positions(self) -> Array:
        """Of the wrist, the ankle or the midpoint of the hip joints."""
        return self.positions + np.array([0, SEAT_TO_HIP_METRES * (self.role == SEAT), 0])

    def describe(self, frame_offset: int) -> str:
        """For a message. `frame_offset` is the scene frame of frame 0."""
        target = f" on {self.name}" if self.name else ""
        frame = self.frames[0] + frame_offset
        return f"The {self.role.replace('_', ' ')} pin{target} at frame {frame}"

    def shift(self, frame_offset: int) -> "Pin":
        return replace(self, frames=self.frames + frame_offset)

    def hold(self, first_frame: int, last_frame: int) -> "Pin":
        """A copy over these frames. Beyond its own, it keeps the nearest position."""
        frames = np.arange(first_frame, last_frame + 1)
        indices = (frames - self.frames[0]).clip(0, len(self.frames) - 1)
        return replace(self, frames=frames, positions=self.positions[indices])

    def sample(self, times: Array, fps: float) -> tuple[Array, Array]:
        """The indices of the `times` that the pin covers, at least one, and its joint there."""
        first, last = np.abs(times[:, None] - self.frames[[0, -1]] / fps).argmin(0)
        indices = np.arange(first, last + 1)
        frames = times[indices] * fps
        axes = [np.interp(frames, self.frames, axis) for axis in self.joint_positions.T]
        return indices, np.column_stack(axes)


class Carry(NamedTuple):
    """The time for which a hand holds a prop."""

    pick_up: Pin
    put_down: Pin | None

    def compute_mask(self, frames: Array) -> Array:
        last_frame = self.put_down.frames[-1] if self.put_down else np.inf
        return (frames >= self.pick_up.frames[0]) & (frames <= last_frame)


def list_carries(pins: Iterable[Pin]) -> list[Carry]:
    """In the order in which the props are picked up."""
    carries: list[Carry] = []
    index_by_role = {}
    for pin in sorted(pins, key=lambda pin: pin.frames[0]):
        if pin.prop_action == PICK_UP:
            index_by_role[pin.role] = len(carries)
            carries.append(Carry(pin, None))
        elif pin.prop_action == PUT_DOWN and pin.role in index_by_role:
            index = index_by_role.pop(pin.role)
            carries[index] = Carry(carries[index].pick_up, pin)
    return carries


def find_prop_center(pins: Iterable[Pin], name: str) -> Array | None:
    """Where `pins` last put down the prop called `name`, if they do."""
    centers = [
        carry.put_down.positions[-1] + np.array([0, carry.pick_up.prop_height, 0])
        for carry in list_carries(pins)
        if carry.put_down and carry.pick_up.name == name
    ]
    return centers[-1] if centers else None


def crop_pins(pins: tuple[Pin, ...], first_frame: int, last_frame: int) -> tuple[Pin, ...]:
    """The parts of `pins` within these frames, and the earlier pick-up of any prop still held."""
    held = [
        carry.pick_up
        for carry in list_carries(pins)
        if carry.pick_up.frames[-1] < first_frame and carry.compute_mask(np.array(first_frame))
    ]
    cropped = [
        replace(
            pin.hold(max(pin.frames[0], first_frame), min(pin.frames[-1], last_frame)),
            is_open=pin.is_open or bool(pin.frames[-1] > last_frame),
        )
        for pin in pins
        if pin.frames[0] <= last_frame and pin.frames[-1] >= first_frame
    ]
    return (*held, *cropped)
