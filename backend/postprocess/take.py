"""The result of a generation."""

from dataclasses import dataclass, replace

from ..constraints.pins import Pin
from ..face.lines import SpokenLine
from ..motion.poses import Poses
from ..motion.sections import SectionCue


@dataclass(frozen=True, eq=False, kw_only=True)
class Take:
    """Frames count from the start of the audio or prompt."""

    poses: Poses  # before the contact steps of post-processing, which need the final skeleton
    start_frame: int  # of the first pose
    first_frame: int  # the generated range, inclusive; poses outside it are context
    last_frame: int
    has_position: bool = False  # it is where the constraints put it, and not at the origin
    pins: tuple[Pin, ...] = ()  # for the final skeleton to meet
    prompt_pins: tuple[Pin, ...] = ()  # made from the names in a prompt, for the user to edit
    notes: tuple[str, ...] = ()  # warnings for the animator
    beats: tuple[tuple[float, int], ...] = ()  # each beat's frame, and its index in the bar
    lines: tuple[SpokenLine, ...] = ()  # that the character speaks or hears
    sections: tuple[SectionCue, ...] = ()  # of the whole song
    # The foot lock applies no offset at these frames, so it carries none across them.
    fixed_foot_frames: tuple[int, ...] = ()
    is_loop: bool = False  # set for the clips of a set
    clip_turn: float | None = None  # as in `match_idle_pose`

    def add_notes(self, *notes: str) -> "Take":
        """A copy with `notes` appended, without duplicates."""
        return replace(self, notes=tuple(dict.fromkeys([*self.notes, *notes])))
