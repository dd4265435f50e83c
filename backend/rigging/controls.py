"""The bones to key (the controls), and the body joint that each one follows."""

from dataclasses import dataclass, field

from ..arrays import Array
from ..motion import quaternions as quat
from .spaces import Blend, Space

Limb = tuple[str, ...]  # the roles of its top, middle and end joints


@dataclass(frozen=True, eq=False)
class JointBinding:
    """How a control follows a joint."""

    joint: int
    point: Array | None = None  # rest position that the head tracks; None follows rotation only
    offset: Array = field(default_factory=quat.IDENTITY.copy)  # rotation with the joint at rest


@dataclass(frozen=True, eq=False, kw_only=True)
class PoleBinding:
    """How an IK pole target follows a limb."""

    joint: int  # the top joint of the limb
    end: int  # the end joint of the limb
    direction: Array  # (3,), the rest direction that the IK solver aims at the pole


@dataclass(kw_only=True)
class Controls:
    """The controls of a rig. Dictionaries are keyed by bone index unless noted."""

    anchor: int = -1  # the control that moves the hips and the upper body
    bindings: dict[int, JointBinding] = field(default_factory=dict)
    targets: set[int] = field(default_factory=set)  # the keys of `bindings` that are IK targets
    poles: dict[int, PoleBinding] = field(default_factory=dict)
    # By limb: the rest axis of a middle joint that may rotate about one axis only.
    hinges: dict[Limb, Array] = field(default_factory=dict)
    # Stretchy IK shortens a bent limb, which the scale of its top control undoes. This has that
    # control's limb, and the fraction by which it shortens per radian.
    squashes: dict[int, tuple[Limb, float]] = field(default_factory=dict)
    fixed_to_hips: set[int] = field(default_factory=set)  # spine joints that move with `anchor`
    spaces: dict[int, Space] = field(default_factory=dict)  # of constrained parents and controls
    switches: tuple[str, ...] = ()  # the data paths of those between IK and FK
    aims: dict[int, int] = field(default_factory=dict)  # parents that point at an IK target
    # The controls whose evaluated transform shows whether they reached their goal.
    observable: set[int] = field(default_factory=set)
    # By joint: a bone that has the joint's whole twist, which its deforming bone may lack.
    twist_sources: dict[int, int] = field(default_factory=dict)
    # By joint: how a spine or neck joint without a control of its own follows other joints.
    followers: dict[int, Blend] = field(default_factory=dict)
    # The bones that an animator may pose and that move the body, or None if the rig has no others.
    poseable: set[int] | None = None
