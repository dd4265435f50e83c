"""What a face needs to know of a line of dialogue."""

from dataclasses import dataclass, replace

from ..arrays import Array
from .visemes import VisemeTrack


@dataclass(frozen=True, eq=False, kw_only=True)
class SpokenLine:
    """Times are in seconds from the start of its audio."""

    start_frame: int = 0  # the take's frame at which the audio starts
    seconds: float
    visemes: VisemeTrack | None  # None for a listener
    phrases: Array  # (phrases, 2): the start and the end of each
    accent_times: Array
    accent_strengths: Array  # about 1
    emotion: str
    strength: float
    is_listening: bool

    def shift(self, frame_offset: int) -> "SpokenLine":
        return replace(self, start_frame=self.start_frame + frame_offset)
