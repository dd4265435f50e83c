"""The constraints on one take.

Frames count from the start of the audio or prompt. Floor positions are complex numbers z + ix, in
metres of a standard body.
"""

import hashlib
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import MamboError
from ..motion.poses import Poses
from ..motion.sections import SectionCue
from .character_state import Proportions, StartState
from .ground import Ground
from .pin_parts import SEAT
from .pins import Pin, crop_pins, list_carries
from .references import Clause

CONTEXT_SECONDS = 1.0  # of the existing keys, on each side of a range, given to the model
DIGEST_DECIMALS = 5


def _create_empty_array() -> Array:
    return np.zeros(0, int)


@dataclass(frozen=True, eq=False, kw_only=True)
class MotionConstraints:
    first_frame: int = 0  # the range to generate, inclusive
    last_frame: int | None = None  # None is the end of the audio or prompt
    poses: Poses | None = None  # one pose for each of `pose_frames`
    pose_frames: Array = field(default_factory=_create_empty_array)
    # The subset of `pose_frames` at which the whole body must match `poses`.
    keyframes: Array = field(default_factory=_create_empty_array)
    parts: str = "all"  # the joints to generate; the others follow `poses` throughout
    anchored: bool = True  # if not, only the first run of `keyframes` has a fixed floor position
    path: Array = field(default_factory=_create_empty_array)  # evenly spaced over the range
    # The floor position to face at each of `target_frames`.
    target: Array = field(default_factory=_create_empty_array)
    target_frames: Array = field(default_factory=_create_empty_array)
    loop: bool = False
    speed: float = 0.0  # of a loop, in m/s
    holds: tuple[tuple[int, float], ...] = ()  # a frame, and the seconds to freeze; 0 is a hit
    pins: tuple[Pin, ...] = ()
    destination: Pin | None = None  # of a later timeline block, which a gait here leads to
    clauses: tuple[Clause, ...] = ()  # the prompt, if it names objects of the scene
    # Poses stay over a level floor at y = 0 until they are on their final skeleton.
    ground: Ground | None = None
    obstacles: Array = field(default_factory=lambda: np.zeros((0, 3)))  # points on their surfaces
    start: StartState | None = None  # None is that of the key poses or the path, or the origin
    is_placed: bool = False  # it is generated at `start` even without pins, and not at the origin
    proportions: Proportions = field(default_factory=Proportions)
    scene_frame: int = 0  # of frame 0, for messages
    sections: tuple[SectionCue, ...] = ()  # of a dance; without any, they are found in the song
    # Whether another block of a timeline follows the same audio before this one, or after it.
    is_preceded: bool = False
    is_followed: bool = False
    silence_frames: int = 0  # how far the range may extend past each end of the audio
    covers_input: bool = False  # set by `clip_to_length`: the range is the whole input, no context

    @property
    def has_position(self) -> bool:
        """Whether the constraints fix the take's position on the floor."""
        return bool(len(self.pose_frames) or len(self.path) or self.body_pins or self.is_placed)

    @property
    def has_stations(self) -> bool:
        """Whether a route must be planned, from the start to the pins and the key poses."""
        return self.parts == "all" and bool(self.body_pins or (self.start and len(self.keyframes)))

    @property
    def needs_planning(self) -> bool:
        """Whether a prompt's route depends on the scene, even if nothing is pinned."""
        has_scene = self.clauses or self.destination or self.ground or list_carries(self.pins)
        return bool(has_scene) and self.parts == "all"

    @property
    def start_height(self) -> float:
        """The height from which the ground is followed."""
        return self.start.ground_height if self.start else 0.0

    @property
    def body_pins(self) -> list[Pin]:
        """The pins that decide where the character is during the range, in order."""
        pins = [pin for pin in self.pins if pin.moves_body and pin.frames[-1] >= self.first_frame]
        return sorted(pins, key=lambda pin: pin.frames[0])

    def list_places(self) -> Array:
        """(points, 3) that bound where the character goes."""
        start = self.start.pelvis * [1, 0, 1] if self.start else np.zeros(3)
        places = [start + np.array([0, self.start_height, 0])]
        places += [pin.positions for pin in (*self.body_pins, self.destination) if pin]
        for landmark in filter(None, (clause.landmark for clause in self.clauses)):
            places += [landmark.center, landmark.exit]
        if self.poses:
            places.append(self.poses.pelvis * [1, 0, 1] / self.poses.body.size)
        return np.vstack(places)

    def continue_from(self, start: StartState, *, stays_seated: bool) -> "MotionConstraints":
        """A copy that begins in `start`, on its seat if it has one."""
        seat = start.create_seat_pin(self.first_frame, is_open=stays_seated)
        is_pinned = any(pin.role == SEAT and self.first_frame in pin.frames for pin in self.pins)
        pins = self.pins if is_pinned or seat is None else (seat, *self.pins)
        return replace(self, start=start, pins=pins)

    @property
    def final_frame(self) -> int:
        """`last_frame`, once `clip_to_length` has resolved it."""
        assert self.last_frame is not None
        return self.last_frame

    @property
    def window(self) -> Array:
        """Every frame of the range and of its context."""
        frames = np.r_[self.first_frame, self.final_frame, self.pose_frames]
        return np.arange(frames.min(), frames.max() + 1)

    def clip_to_length(self, frame_count: int, fps: float) -> "MotionConstraints":
        """A copy limited to an input of `frame_count` frames, with `last_frame` resolved."""
        first_frame = max(self.first_frame, -self.silence_frames)
        context_frames = round(CONTEXT_SECONDS * fps)
        last_frame = last_context_frame = frame_count - 1
        if self.last_frame is not None:
            last_frame = min(self.last_frame, last_frame + self.silence_frames)
            last_context_frame = last_frame + context_frames
        if last_frame < first_frame:
            raise MamboError("The range to generate is outside the sound.")
        indices = np.flatnonzero(
            (self.pose_frames >= first_frame - context_frames)
            & (self.pose_frames <= last_context_frame)
        )
        if len(self.pose_frames) and not len(indices):
            raise MamboError("None of the poses to keep is within the sound.")
        is_full_range = (first_frame, last_frame) == (0, frame_count - 1)
        return replace(
            self,
            first_frame=first_frame,
            last_frame=last_frame,
            covers_input=is_full_range and not self.loop and not len(indices),
            poses=self.poses and self.poses.select_frames(indices),
            pose_frames=self.pose_frames[indices],
            keyframes=np.intersect1d(self.keyframes, self.pose_frames[indices]),
            holds=tuple(hold for hold in self.holds if first_frame <= hold[0] <= last_frame),
            pins=crop_pins(self.pins, first_frame, last_frame),
        )

    def shift(self, frame_offset: int) -> "MotionConstraints":
        """A copy with `frame_offset` added to every frame."""
        return replace(
            self,
            first_frame=self.first_frame + frame_offset,
            last_frame=self.final_frame + frame_offset,
            pose_frames=self.pose_frames + frame_offset,
            keyframes=self.keyframes + frame_offset,
            target_frames=self.target_frames + frame_offset,
            pins=tuple(pin.shift(frame_offset) for pin in self.pins),
            destination=self.destination and self.destination.shift(frame_offset),
            scene_frame=self.scene_frame - frame_offset,
            holds=tuple((frame + frame_offset, seconds) for frame, seconds in self.holds),
            sections=tuple(replace(cue, frame=cue.frame + frame_offset) for cue in self.sections),
        )

    def compute_digest(self) -> str:
        """A cache key, equal for constraints that differ only by rounding error."""
        digest = hashlib.sha256()
        poses = self.poses and (*self.poses.rotations.values(), self.poses.pelvis)
        _update_digest(digest, (replace(self, poses=None, scene_frame=0), poses))
        return digest.hexdigest()


def _update_digest(digest: Any, value: Any) -> None:
    if is_dataclass(value):
        value = tuple(getattr(value, item.name) for item in fields(value))
    if isinstance(value, tuple):
        for item in value:
            _update_digest(digest, item)
    elif isinstance(value, np.ndarray | float):
        digest.update((np.round(value, DIGEST_DECIMALS) + 0).tobytes())  # adding 0 removes -0.0
    else:
        digest.update(repr(value).encode())
    digest.update(b";")
