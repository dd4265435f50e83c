"""`mambo dance`, `mambo text` and `mambo gesture`: one command for each registered task."""

import logging
from argparse import Namespace
from pathlib import Path

from ..audio.segments import AudioSegment
from ..files import check_output_path, write_atomically
from ..inference.generator import MotionGenerator
from ..inference.registry import TASKS, Task
from ..motion.bvh import format_bvh
from ..options import AudioTaskOptions, get_option_specs
from ..pipeline.request import DEFAULT_FPS, GenerationRequest
from ..postprocess.stage import apply_contact_steps
from .arguments import (
    AddCommand,
    add_force_argument,
    add_option,
    add_settings_arguments,
    read_settings,
)

logger = logging.getLogger(__name__)


def add_generate_commands(add_command: AddCommand) -> None:
    for name, task in TASKS.items():
        parser = add_command(name, help=task.summary)
        specs = get_option_specs(task.options_type)
        if _follows_audio(task):
            parser.add_argument("audio", metavar=task.input_name, type=Path, help="an audio file")
            default_output = "the audio file's name with .bvh"
        else:
            parser.add_argument(task.input_name, help=specs.pop(task.input_name).description)
            default_output = "take.bvh"
        parser.add_argument("-o", "--output", type=Path, help=f"default: {default_output}")
        for option_name, spec in specs.items():
            if not spec.blender_only:
                add_option(parser, option_name, spec)
        parser.add_argument("--fps", type=float, default=DEFAULT_FPS, help="default: 30")
        add_settings_arguments(parser)
        add_force_argument(parser)
        parser.set_defaults(run=_generate_bvh, task=task)


def get_output_path(arguments: Namespace) -> Path:
    stem = arguments.audio.stem if _follows_audio(arguments.task) else "take"
    return arguments.output or Path(f"{stem}.bvh")


def _follows_audio(task: Task) -> bool:
    return issubclass(task.options_type, AudioTaskOptions)


def _generate_bvh(arguments: Namespace) -> None:
    task: Task = arguments.task
    names = get_option_specs(task.options_type).keys() & vars(arguments).keys()
    request = GenerationRequest(
        options=task.options_type(**{name: getattr(arguments, name) for name in names}),
        audio=(AudioSegment(str(arguments.audio)),) if _follows_audio(task) else (),
        fps=arguments.fps,
    )
    output_path = get_output_path(arguments)
    check_output_path(output_path, request.input_paths, arguments.force)
    take = MotionGenerator(read_settings(arguments)).generate(request)
    motion = apply_contact_steps(take.poses).to_motion()
    with write_atomically(output_path) as temporary_path:
        temporary_path.write_text(format_bvh(motion), "utf-8")
    print(f"Wrote {len(motion)} frames to {output_path}")
    for note in take.notes:
        logger.warning("%s", note)
