"""`mambo train`, `prepare`, `evaluate` and `info`.

Each command imports its implementation when it runs, so that the others do not load torch.
"""

import json
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from ..files import check_output_path
from ..inference.registry import TASKS
from ..options import TaskOptions, get_option_specs
from ..training.request import TrainingOptions, TrainingRequest
from ..weights.model_file import get_shipped_model_path, read_model_info
from .arguments import (
    AddCommand,
    add_force_argument,
    add_option,
    add_settings_arguments,
    read_settings,
)
from .progress_bar import show_progress

DATASET_NAMES = ["aistpp", "motorica", "finedance", "humanml3d", "kitml", "beat", "beat2"]


def add_model_commands(add_command: AddCommand) -> None:
    _add_train_command(add_command)
    _add_prepare_command(add_command)
    _add_evaluate_command(add_command)
    _add_info_command(add_command)


def _add_train_command(add_command: AddCommand) -> None:
    parser = add_command("train", help="train a model on a clip folder, or resume doing so")
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("clip_directory", metavar="folder", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--from", dest="start_model", type=Path, metavar="shipped|FILE")
    start.add_argument("--config", choices=["shipped", "paper", "captions"], default="shipped")
    parser.add_argument("--card", type=Path, help="a TOML file of the data's credits and terms")
    specs = get_option_specs(TrainingOptions)
    add_option(parser, "name", specs["name"])
    add_option(parser, "bpm", specs["bpm"])
    add_option(parser, "minutes", specs["minutes"], default=None, help=specs["minutes"].description)
    add_option(parser, "seed", get_option_specs(TaskOptions)["seed"], help="of the random numbers")
    add_settings_arguments(parser)
    add_force_argument(parser)
    parser.set_defaults(run=_train_model)


def _train_model(arguments: Namespace) -> None:
    start_model = arguments.start_model
    if start_model == Path("shipped"):
        start_model = get_shipped_model_path(arguments.task)
    request = TrainingRequest(
        task=arguments.task,
        clip_directory=arguments.clip_directory,
        output=arguments.output,
        start_model=start_model,
        config=arguments.config,
        card=arguments.card,
        name=arguments.name,
        bpm=arguments.bpm,
        minutes=arguments.minutes,
        seed=arguments.seed,
        overwrite=arguments.force,
    )
    from ..training.run import train_model

    with show_progress() as progress:
        train_model(request, read_settings(arguments), progress)


def _add_prepare_command(add_command: AddCommand) -> None:
    parser = add_command("prepare", help="convert a published data set to a clip folder")
    parser.add_argument("dataset", choices=DATASET_NAMES, type=_normalize_dataset_name)
    parser.add_argument("source", type=Path, help="the directory that it was unpacked into")
    parser.add_argument("-o", "--output", type=Path, required=True)
    add_force_argument(parser)
    parser.set_defaults(run=_prepare_dataset)


def _normalize_dataset_name(name: str) -> str:
    return name.lower().replace("-", "").replace("++", "pp")


def _prepare_dataset(arguments: Namespace) -> None:
    from ..datasets.prepare import prepare_dataset

    print(prepare_dataset(arguments.dataset, arguments.source, arguments.output, arguments.force))


def _add_evaluate_command(add_command: AddCommand) -> None:
    parser = add_command("evaluate", help="score a model on a clip folder's validation clips")
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("clip_directory", metavar="folder", type=Path)
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("sheet.png"), help="the contact sheet"
    )
    add_option(parser, "model", get_option_specs(TaskOptions)["model"])
    add_settings_arguments(parser)
    add_force_argument(parser)
    parser.set_defaults(run=_evaluate_model)


def _get_model_path(arguments: Namespace) -> Path:
    return Path(arguments.model) if arguments.model else get_shipped_model_path(arguments.task)


def _evaluate_model(arguments: Namespace) -> None:
    model_path = _get_model_path(arguments)
    read_model_info(model_path, arguments.task)
    check_output_path(arguments.output, [model_path], arguments.force)
    from ..evaluation.evaluate import evaluate_model

    with show_progress() as progress:
        table = evaluate_model(
            model_path,
            arguments.clip_directory,
            arguments.output,
            read_settings(arguments),
            progress,
        )
    print(table)
    print(f"Wrote {arguments.output}")


def _add_info_command(add_command: AddCommand) -> None:
    parser = add_command("info", help="print a model's styles, config and card")
    parser.add_argument("task", nargs="?", choices=TASKS, default="dance")
    add_option(parser, "model", get_option_specs(TaskOptions)["model"])
    parser.set_defaults(run=_print_model_info)


def _print_model_info(arguments: Namespace) -> None:
    info = asdict(read_model_info(_get_model_path(arguments), None))
    del info["skeleton"]
    config = info["config"]
    if config.pop("vocabulary", None):  # thousands of lines, with the actions' measurements
        config["actions"] = [action["name"] for action in config["actions"]]
        del config["neutral_stems"]
    print(json.dumps(info, indent=2))
