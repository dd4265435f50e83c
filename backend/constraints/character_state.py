"""Where a character is when a take starts, and how far it can reach."""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array
from ..motion import filters
from ..motion import quaternions as quat
from ..motion.contacts import compute_sole_positions
from ..motion.heading import compute_heading
from ..motion.humanoid import ARM_CHAIN, Humanoid
from ..motion.poses import Poses
from ..motion.postures import SEATED, STANDING, detect_posture
from .pin_parts import SEAT
from .pins import SEAT_TO_HIP_METRES, Pin

HELD_POSTURE_SECONDS = 0.4  # a briefer posture is part of an action, such as a landing
STANDARD_ARM_METRES = 0.53
STANDARD_REACH_HEIGHT = 1.95


@dataclass(frozen=True, eq=False, kw_only=True)
class StartState:
    """Lengths are in metres of a standard body."""

    pelvis: Array = field(default_factory=lambda: np.zeros(3))
    heading: float = 0.0
    ground_height: float = 0.0
    posture: str = STANDING
    continues: bool = False  # earlier motion ends here, so the take cannot start elsewhere

    @classmethod
    def from_poses(cls, poses: Poses) -> "StartState":
        """The state at the last of `poses`, which start HELD_POSTURE_SECONDS earlier."""
        size, last = poses.body.size, poses.select_frames(slice(-1, None))
        posture = detect_posture(poses, -1)
        return cls(
            pelvis=last.pelvis[0] / size,
            heading=float(compute_heading(last)[0]),
            ground_height=float(compute_sole_positions(last)[..., 1].min()) / size,
            posture=posture if detect_posture(poses, 0) != STANDING else STANDING,
            continues=True,
        )

    @property
    def position(self) -> complex:
        return complex(filters.to_floor(self.pelvis))

    def create_seat_pin(self, frame: int, *, is_open: bool) -> Pin | None:
        """What keeps a seated character on its seat."""
        if self.posture != SEATED:
            return None
        surface = self.pelvis - SEAT_TO_HIP_METRES * quat.Y
        return Pin(
            role=SEAT,
            frames=np.array([frame]),
            positions=surface[None],
            heading=self.heading,
            is_open=is_open,
        )


@dataclass(frozen=True, kw_only=True)
class Proportions:
    scene_metres: float = 1.0  # in a metre of a standard body, for messages
    arm_scale: float = 1.0  # relative to a standard body with the same legs
    reach_height: float = STANDARD_REACH_HEIGHT  # of a raised wrist

    @classmethod
    def from_body(cls, body: Humanoid, units_per_metre: float) -> "Proportions":
        joints = np.array([body.get_rest_position(f"left_{part}") for part in ARM_CHAIN])
        arm_length = float(quat.norm(np.diff(joints, axis=0)).sum()) / body.size
        shoulder_height = float((joints[0] - body.floor) @ body.up) / body.size
        return cls(
            scene_metres=body.size / units_per_metre,
            arm_scale=arm_length / STANDARD_ARM_METRES,
            reach_height=shoulder_height + arm_length,
        )
