"""What happens to a station or a path that cannot be reached in time."""

import logging
import math
from dataclasses import replace

import numpy as np

from ..constraints.motion_constraints import MotionConstraints
from ..errors import MamboError
from .stations import Station

logger = logging.getLogger(__name__)


def create_timing_error(
    station: Station,
    metres: float,
    missing_seconds: float,
    constraints: MotionConstraints,
    fps: float,
) -> MamboError:
    """`metres` is the length of the route to `station`, on a standard body."""
    frame = station.frames[0] + constraints.scene_frame + math.ceil(missing_seconds * fps)
    distance = metres * constraints.proportions.scene_metres
    cause = f"is {distance:.1f} m away, and " if distance > 0.1 else ""
    return MamboError(
        f"{station.description} {cause}needs {missing_seconds:.1f} s more. "
        f"Move it to frame {frame} or later."
    )


def shorten_path(constraints: MotionConstraints, speed: float, fps: float) -> MotionConstraints:
    """Ends the path where `speed` gets to within the range, and says what the rest would need."""
    path = constraints.path
    length = float(np.abs(np.diff(path)).sum())
    seconds = (constraints.final_frame - constraints.first_frame + 1) / fps
    if length <= speed * seconds or len(constraints.keyframes):
        return constraints
    metres = constraints.proportions.scene_metres
    logger.warning(
        "The path is %.1f m long, and the take covers %.1f m of it. It needs %d seconds.",
        length * metres,
        speed * seconds * metres,
        math.ceil(length / speed),
    )
    return replace(constraints, path=path[: max(int(len(path) * speed * seconds / length), 2)])
