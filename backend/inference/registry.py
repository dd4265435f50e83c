"""The generation tasks. To add one, write its package and add a row to `TASKS`."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, cast

from ..dance.request import DanceOptions
from ..gesture.request import GestureOptions
from ..options import TaskOptions
from ..text.request import TextOptions

if TYPE_CHECKING:
    from ..pipeline.context import Pipeline


@dataclass(frozen=True, kw_only=True)
class Task:
    options_type: type[TaskOptions]
    summary: str  # for the command line's help
    input_name: str  # the command line's positional argument: an option, or else an audio file
    faces_audience: bool = False  # on a timeline, its turns do not change the next block's front
    # It never leaves its spot, and on a timeline it is layered over other blocks' legs.
    is_upper_body_layer: bool = False
    accepts_layers: bool = True  # whether such a layer may replace its upper body
    joins_itself: bool = False  # it makes the join between two blocks of the same audio

    def load_pipeline(self) -> "Pipeline":
        """Imports the task's `pipeline` module, and torch with it."""
        return cast("Pipeline", import_module(f"..{self.options_type.task}.pipeline", __package__))


TASKS = {
    task.options_type.task: task
    for task in (
        Task(
            options_type=DanceOptions,
            summary="write a dance to a song, as BVH",
            input_name="song",
            faces_audience=True,
            accepts_layers=False,
            joins_itself=True,
        ),
        Task(
            options_type=TextOptions,
            summary="write the motion that a prompt describes, as BVH",
            input_name="prompt",
        ),
        Task(
            options_type=GestureOptions,
            summary="write gestures to speech, as BVH",
            input_name="speech",
            faces_audience=True,
            is_upper_body_layer=True,
        ),
    )
}
