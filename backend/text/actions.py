"""The named actions that a text model knows. Model files store every field."""

from dataclasses import dataclass
from typing import Literal

from ..motion.postures import SEATED
from ..motion.postures import STANDING as STANDING

# gait: continuous, and it travels. cycle: one repetition, which by default fills the time.
Timing = Literal["gait", "continuous", "cycle", "once"]

LAYER_POSTURES = (STANDING, SEATED, "kneel", "crouch", "floor")  # the upper body is free in these


@dataclass(frozen=True, kw_only=True)
class ActionInfo:
    name: str  # also a prompt that selects it
    timing: Timing
    seconds: float  # the median length of one repetition, or of one step of a gait
    start_posture: str = STANDING
    end_posture: str = STANDING
    role: str = ""  # "idle" in its posture, a "transition" between two, or "hold" for any
    side: str = ""  # what left and right refer to: hand, foot, support, turn, travel or trunk
    layer: str = ""  # the joints that it can take over from another action, if any
    settles: bool = False  # its last pose is held afterwards
    family: str = ""  # actions of one family differ only in speed or angle
    is_plain_gait: bool = False  # in-betweening may choose it to cover a distance
    at_speed: str = ""  # the action that replaces it after a run
    default_count: int = 0  # oscillations, if the prompt gives no count or time; 0 fills the time
    weave: float = 0.0  # the peak rad/s at which a gait veers from side to side
    period: float = 0.0  # seconds in a stride or an oscillation, if it has a regular one
    velocity: tuple[float, float] = (0.0, 0.0)  # forward and leftward m/s, on its right side
    wrist_speed: float = 0.0  # mean m/s about the root
    turn: float = 0.0  # radians to the left, on its right side
    climb: float = 0.0  # metres by which the ground rises
    stems: str = ""  # of the words that describe it, separated by spaces

    @property
    def is_phased(self) -> bool:
        """Whether it is learned as a function of the elapsed fraction of its duration."""
        return self.timing in ("cycle", "once")

    @property
    def speed(self) -> float:
        return abs(complex(*self.velocity))


@dataclass(frozen=True, kw_only=True)
class TimedAction:
    index: int  # into the model's actions
    start: int  # frames; `end` is exclusive, and either may lie outside the window
    end: int
    is_left: bool = False
    is_layer: bool = False
    period: float = 0.0  # frames in a cycle; 0 leaves the rhythm to the network
    phase: float = 0.0  # cycles, at `start`
    words: str = ""  # the part of the prompt that asked for it, if any
