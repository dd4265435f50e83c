"""`mambo clips`: a set of loops and one-shots, as one BVH file each."""

import json
import logging
from argparse import Namespace
from pathlib import Path

from ..datasets.file_io import read_text_file
from ..errors import MamboError
from ..files import check_input_file, check_output_path, write_atomically
from ..inference.clip_request import ClipRequest
from ..inference.clip_specs import PRESETS, ClipList, find_idle, parse_clip_list
from ..inference.clips import generate_clip
from ..inference.generator import MotionGenerator
from ..motion.bvh import format_bvh
from ..motion.poses import Poses
from ..options import get_option_specs
from ..pipeline.request import DEFAULT_FPS
from ..postprocess.idle_pose import match_idle_pose
from ..postprocess.loops import solve_loop_contacts
from ..postprocess.stage import apply_contact_steps
from ..text.request import TextOptions
from .arguments import (
    AddCommand,
    add_force_argument,
    add_option,
    add_settings_arguments,
    read_settings,
)

logger = logging.getLogger(__name__)


def add_clips_command(add_command: AddCommand) -> None:
    parser = add_command("clips", help="write a set of loops and one-shots for a game")
    parser.add_argument("clips", help=f"{', '.join(PRESETS)}, or a JSON file of names and prompts")
    parser.add_argument("-o", "--output", type=Path, default=Path("clips"), help="a directory")
    for name in ("seed", "model"):
        add_option(parser, name, get_option_specs(TextOptions)[name])
    parser.add_argument("--fps", type=float, default=DEFAULT_FPS, help="default: 30")
    add_settings_arguments(parser)
    add_force_argument(parser)
    parser.set_defaults(run=_write_clips)


def _read_clip_list(argument: str) -> ClipList:
    if argument in PRESETS:
        return argument
    check_input_file(path := Path(argument))
    try:
        clips: ClipList = json.loads(read_text_file(path))
    except ValueError as error:
        raise MamboError(f"{path.name} is not valid JSON: {error}.") from error
    return clips


def _write_clips(arguments: Namespace) -> None:
    specs = parse_clip_list(_read_clip_list(arguments.clips), arguments.seed)
    paths = {spec: arguments.output / f"{spec.name}.bvh" for spec in specs}
    arguments.output.mkdir(parents=True, exist_ok=True)
    for path in paths.values():
        check_output_path(path, [], arguments.force)
    generator = MotionGenerator(read_settings(arguments))
    idle: Poses | None = None
    final_idle: Poses | None = None
    for spec in dict.fromkeys([find_idle(specs), *specs]):
        request = ClipRequest(spec=spec, fps=arguments.fps, model=arguments.model, idle=idle)
        take = generate_clip(generator, request)
        if final_idle and not take.is_loop:
            poses = match_idle_pose(apply_contact_steps(take.poses), final_idle, take.clip_turn)
        else:
            poses = solve_loop_contacts(take.poses, apply_contact_steps)
        idle, final_idle = idle or take.poses, final_idle or poses
        if spec in paths:
            with write_atomically(paths[spec]) as temporary_path:
                temporary_path.write_text(format_bvh(poses.to_motion()), "utf-8")
            kind = "a loop" if take.is_loop else "a one-shot"
            print(f"Wrote {kind} of {len(poses.pelvis)} frames to {paths[spec]}")
        for note in take.notes:
            logger.warning("%s: %s", spec.name, note)
