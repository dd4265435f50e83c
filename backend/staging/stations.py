"""Groups pins and key poses into stations: where the character must be, and when."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..constraints.motion_constraints import MotionConstraints
from ..constraints.pin_parts import POSITION, SEAT
from ..constraints.pins import Pin
from ..constraints.targets import ConstraintTargets
from ..diffusion.smooth_root import estimate_root
from ..errors import MamboError
from ..motion import filters
from ..motion.postures import SEATED, STANDING, detect_posture

# Limb pins this close in time and space share one spot, because there is no time to step.
SHARED_SPOT_SECONDS = 1.2
SHARED_SPOT_METRES = 1.0
PATH_END_METRES = 1.0  # a last pin this close to a path's end replaces that end
MAX_SEAT_CONFLICT_METRES = 0.3


@dataclass(frozen=True, eq=False, kw_only=True)
class Stance:
    """Where the character is, between two moves."""

    position: complex
    heading: float
    height: float = 0.0  # of the ground
    posture: str = STANDING
    seat: Pin | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Station:
    frames: Array  # consecutive
    description: str  # the subject of a message
    pins: tuple[Pin, ...] = ()
    # The root at each frame. None leaves it to the limbs' pins, or to the direction of arrival.
    positions: Array | None = None
    headings: Array | None = None
    height: float = 0.0  # the ground is at or below this
    posture: str | None = None  # None is any from which the pins are in reach
    is_keyed: bool = False

    @property
    def seat(self) -> Pin | None:
        return next((pin for pin in self.pins if pin.role == SEAT), None)

    @property
    def limb_pins(self) -> list[Pin]:
        return [pin for pin in self.pins if pin.is_limb]

    def shift(self, frame_offset: int) -> "Station":
        pins = tuple(pin.shift(frame_offset) for pin in self.pins)
        return replace(self, frames=self.frames + frame_offset, pins=pins)


def create_station(pin: Pin, scene_frame: int) -> Station:
    station = Station(
        frames=pin.frames,
        description=pin.describe(scene_frame),
        pins=(pin,),
        height=float(pin.positions[0, 1]),
    )
    if pin.role == SEAT:
        headings = np.full(len(pin.frames), pin.heading)
        station = replace(station, headings=headings, posture=SEATED)
    if pin.role in (SEAT, POSITION):
        station = replace(station, positions=filters.to_floor(pin.positions))
    return station


def list_stations(targets: ConstraintTargets) -> list[Station]:
    """In order of time. A path's end is the last one."""
    constraints = targets.constraints
    stations = [create_station(pin, constraints.scene_frame) for pin in constraints.body_pins]
    stations += _list_key_stations(targets)
    merged: list[Station] = []
    for station in sorted(stations, key=lambda station: station.frames[0]):
        if merged and _share_spot(merged[-1], station, targets.fps):
            station = _merge_stations(merged.pop(), station)
        merged.append(station)
    if len(constraints.path) and not (merged and _ends_path(merged[-1], constraints)):
        frames, positions = np.array([constraints.final_frame]), constraints.path[-1:]
        merged.append(Station(frames=frames, description="The path's end", positions=positions))
    return merged


def find_start(constraints: MotionConstraints, stations: list[Station]) -> Stance:
    """Where the take begins, unless a station at its first frame says otherwise."""
    start, path = constraints.start, constraints.path
    stance = Stance(position=0j, heading=0.0)
    if start:
        stance = Stance(
            position=start.position,
            heading=start.heading,
            height=start.ground_height if constraints.ground else 0.0,
            posture=start.posture,
        )
    elif stations and stations[0].is_keyed:
        key = stations[0]
        assert key.positions is not None and key.headings is not None and key.posture
        return Stance(position=key.positions[0], heading=key.headings[0], posture=key.posture)
    if len(path) and not (start and start.continues):
        heading = float(np.angle(path[len(path) // 50 + 1] - path[0]))
        return replace(stance, position=complex(path[0]), heading=heading)
    return stance


def _list_key_stations(targets: ConstraintTargets) -> list[Station]:
    constraints = targets.constraints
    keyframes = constraints.keyframes
    if not len(keyframes):
        return []
    poses = targets.sample_poses(targets.window_times, targets.fps)
    root = estimate_root(poses)
    stations = []
    for frames in np.split(keyframes, np.flatnonzero(np.diff(keyframes) > 1) + 1):
        indices = frames - constraints.window[0]
        inner_index = indices[-1 if frames[0] <= constraints.first_frame else 0]
        stations.append(
            Station(
                frames=frames,
                description=f"The key pose at frame {frames[0] + constraints.scene_frame}",
                positions=filters.to_floor(root.positions[indices]),
                headings=root.heading[indices],
                posture=detect_posture(poses, int(inner_index)),
                is_keyed=True,
            )
        )
    return stations


def _ends_path(station: Station, constraints: MotionConstraints) -> bool:
    distances = [
        abs(filters.to_floor(pin.positions[-1]) - constraints.path[-1]) for pin in station.pins
    ]
    is_near = min(distances, default=np.inf) < PATH_END_METRES
    return bool(is_near or station.frames[-1] >= constraints.final_frame)


def _share_spot(first: Station, second: Station, fps: float) -> bool:
    gap = second.frames[0] - first.frames[-1]
    if gap <= 0 or (gap == 1 and first.is_keyed):
        return True
    if gap > SHARED_SPOT_SECONDS * fps or not (first.limb_pins and second.limb_pins):
        return False
    offset = first.limb_pins[-1].positions[-1] - second.limb_pins[0].positions[0]
    return bool(abs(filters.to_floor(offset)) < SHARED_SPOT_METRES)


def _merge_stations(first: Station, second: Station) -> Station:
    frames = np.arange(first.frames[0], max(first.frames[-1], second.frames[-1]) + 1)
    if (first.seat or second.seat) and not (first.positions is None or second.positions is None):
        distance = abs(
            first.positions[min(second.frames[0], first.frames[-1]) - first.frames[0]]
            - second.positions[0]
        )
        if distance > MAX_SEAT_CONFLICT_METRES:
            raise MamboError(f"{second.description} overlaps a pin that is somewhere else.")

    def merge_values(earlier: Array | None, later: Array | None) -> Array | None:
        if later is None or earlier is None:
            owner, values = (first, earlier) if later is None else (second, later)
            return None if values is None else np.interp(frames, owner.frames, values)
        # A station that a limb's pin has lengthened holds its last position, which gives way.
        body_end = max((pin.frames[-1] for pin in first.pins if not pin.is_limb), default=np.inf)
        is_kept = (first.frames < second.frames[0]) & (first.frames <= body_end)
        if not np.iscomplexobj(later):
            later = np.unwrap(np.r_[earlier[-1], later])[1:]
        return np.interp(
            frames, np.r_[first.frames[is_kept], second.frames], np.r_[earlier[is_kept], later]
        )

    return replace(
        first,
        frames=frames,
        pins=first.pins + second.pins,
        positions=merge_values(first.positions, second.positions),
        headings=merge_values(first.headings, second.headings),
        posture=first.posture or second.posture,
        is_keyed=first.is_keyed or second.is_keyed,
    )
