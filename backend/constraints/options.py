"""The directing options, which every generator accepts."""

from dataclasses import dataclass

from ..errors import MamboError
from ..options import Options, declare_option

PARTS = ("all", "upper_body", "lower_body", "arms", "left_arm", "right_arm", "head")


@dataclass(frozen=True, kw_only=True)
class BatchOptions(Options):
    """How many takes one call makes, and how they differ between characters."""

    takes: int = declare_option(
        1,
        "Takes",
        "How many to make, each with the next seed, to flip through afterwards",
        limits=(1, 16),
    )
    group: str = declare_option(
        "unison",
        "Group",
        "How the takes of several characters relate",
        choices={
            "unison": "Every selected character does the same",
            "mirrored": "Every second character swaps left and right",
            "varied": "Each character has a different variation",
            "canon": "Each dancer follows the one before, a few beats later",
        },
    )
    canon_beats: int = declare_option(
        2, "Canon Beats", "How much later each dancer of a canon is", limits=(1, 8)
    )


@dataclass(frozen=True, kw_only=True)
class FormationOptions(Options):
    formation: str = declare_option(
        "wedge",
        "Formation",
        "How to arrange the selected characters",
        choices={
            "wedge": "The first character in front, and the others behind it to each side",
            "line": "Side by side",
            "rows": "In staggered rows, so that everyone is seen",
            "circle": "In a ring",
        },
    )
    spacing: float = declare_option(
        2.2, "Spacing (m)", "Between neighbours of ordinary height", limits=(0.5, 20)
    )


@dataclass(frozen=True, kw_only=True)
class DirectionOptions(BatchOptions):
    keep_poses: bool = declare_option(
        False,
        "Keep Key Poses",
        "Hit the poses that are keyed. In a baked action, the selected keys count",
    )
    # True is the preview range. The API also accepts a first and a last frame.
    redo: bool | tuple[int, int] = declare_option(
        False, "Redo Preview Range", "Make only the preview range again. Every key outside it stays"
    )
    parts: str = declare_option(
        "all",
        "Parts",
        "What to redo, over the preview range or else the whole action",
        choices=dict.fromkeys(PARTS, ""),
    )
    extend: bool = declare_option(False, "Extend", "Continue from the action's last pose")
    path: str = declare_option("", "Path", "A curve to travel along")
    face: str = declare_option("", "Face", "An object to keep facing")
    ground: str = declare_option(
        "", "Ground", "An object or a collection to walk on, such as stairs or terrain"
    )
    look_at: str = declare_option("", "Look At", "An object for the head and the eyes to follow")
    loop: bool = declare_option(False, "Loop", "A cycle, whose last frame repeats its first pose")
    speed: float = declare_option(
        0.0,
        "Speed (m/s)",
        "How fast a loop travels. 0 leaves it to the model",
        limits=(0, 6),
    )
    mirror: bool = False  # swaps left and right; in the API only
    # A dancer's part in its group. Each take's record stores them, so that it can be reproduced.
    member: int = 0  # any but the first varies the performance
    delay_beats: int = 0
    travel_limit: float = 0.0  # metres on a standard body; 0 is none

    def __post_init__(self) -> None:
        super().__post_init__()
        redo = self.redo
        if not isinstance(redo, bool) and (len(redo) != 2 or redo[1] - redo[0] < 2):
            raise MamboError(f"The range to redo, {redo}, needs a frame between its two ends.")
        if self.replaces_range and self.extend:
            raise MamboError("Either redo a take or extend it.")
        if self.loop and self.depends_on_scene:
            raise MamboError(
                "A loop is a separate take. Turn off key poses, redo, extend, path and face."
            )
        if self.loop and (self.ground or self.look_at):
            raise MamboError("A loop is a separate take. Clear Ground and Look At.")
        if (self.mirror or self.group == "mirrored") and self.depends_on_scene:
            raise MamboError("A take that follows keys, a path or a target cannot be mirrored.")
        if self.group == "canon" and (self.loop or self.depends_on_scene):
            raise MamboError("A canon cannot loop, or follow keys, a path or a target.")
        if self.parts != "all" and (self.path or self.face):
            raise MamboError("Only the whole body can be given a new path or target.")

    @property
    def replaces_range(self) -> bool:
        return bool(self.redo) or self.parts != "all"

    @property
    def splices(self) -> bool:
        """Whether the take is inserted between existing keys, rather than replacing them."""
        return self.keep_poses or self.replaces_range or self.extend

    @property
    def depends_on_scene(self) -> bool:
        """Whether the take depends on the character and on where it stands."""
        return self.splices or bool(self.path or self.face)
