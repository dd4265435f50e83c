"""Command-line arguments from option declarations, and those that several commands share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..options import OptionSpec
from ..settings import RuntimeSettings

AddCommand = Callable[..., ArgumentParser]  # `add_parser` of the subparsers


def add_option(parser: ArgumentParser, name: str, spec: OptionSpec, **overrides: Any) -> None:
    """Adds `--name`. `overrides` are passed to `add_argument`."""
    details: dict[str, Any] = {"default": spec.default, "help": spec.description}
    if isinstance(spec.default, bool):
        details["action"] = "store_true"
    else:
        details |= {"type": type(spec.default), "choices": spec.choices}
    if spec.limits:
        details["help"] += " ({} to {})".format(*spec.limits)
    parser.add_argument(f"--{name.replace('_', '-')}", **details | overrides)


def add_force_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace an existing output")


def add_settings_arguments(parser: ArgumentParser) -> None:
    for name, model in (("--encoder", "text encoder"), ("--recogniser", "Whisper model")):
        parser.add_argument(name, type=Path, metavar="DIRECTORY", help=f"a local {model}")
    parser.add_argument("--offline", action="store_true", help="download nothing")
    parser.add_argument("--device", choices=["cpu", "cuda"], help="default: a GPU, if any")


def read_settings(arguments: Namespace) -> RuntimeSettings:
    return RuntimeSettings(
        encoder_directory=arguments.encoder,
        recognizer_directory=arguments.recogniser,
        online=not arguments.offline,
        device=arguments.device,
    )
