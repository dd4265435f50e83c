"""How a take relates to the scene and to the keys around it."""

from dataclasses import dataclass

from ..arrays import Array
from ..face.performance import FacePerformance
from ..motion.poses import Poses
from ..postprocess.scene_stage import SceneTargets
from .eyes import Eye
from .solver import BoneState


@dataclass(frozen=True, kw_only=True)
class Placement:
    """The defaults describe a take that starts where the character stands."""

    has_position: bool = False  # constraints fix the take's position on the floor
    start_position: complex = 0j  # of the pelvis on the floor, as z + ix in the armature's units
    loop: bool = False
    spliced: bool = False  # the take is inserted between existing keys
    keeps_root: bool = False  # the root bone keeps its existing animation, and is not keyed
    parts: str = "all"
    keyframe_indices: Array | None = None  # the take's frames at which the feet must not move
    origin_index: int = 0  # the take's frame at which the rig was read
    # The existing animation of the object and the root bone, which the take must not repeat.
    root_motion: BoneState | None = None
    idle: Poses | None = None  # one pose on the rig's body, at which a one-shot clip starts
    clip_turn: float | None = None  # if it ends at `idle` too, the radians by which it has turned
    scene: SceneTargets | None = None
    face: FacePerformance | None = None
    eyes: tuple[Eye, ...] = ()  # to key; without a gaze, they look straight ahead
