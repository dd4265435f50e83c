"""The entry point of the `mambo` command."""

import io
import logging
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from ..errors import MamboError
from ..reporting import PACKAGE_LOGGER
from ..runtime.kernel_cache import configure_kernel_cache
from ..runtime.warm_up import warm_up_all
from .analyze import add_analyze_command
from .arguments import add_settings_arguments, read_settings
from .batch import add_batch_command
from .clips import add_clips_command
from .generate import add_generate_commands
from .models import add_model_commands

INTERRUPTED_STATUS = 130


def _run_setup(arguments: Namespace) -> None:
    warm_up_all(read_settings(arguments))
    print("The kernels are compiled.")


def _create_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "mambo", description="Animates a character from music, a prompt or speech."
    )
    add_command = parser.add_subparsers(required=True, metavar="COMMAND").add_parser
    add_generate_commands(add_command)
    add_clips_command(add_command)
    add_batch_command(add_command)
    add_analyze_command(add_command)
    add_model_commands(add_command)
    setup_parser = add_command("setup", help="compile the kernels and fetch the pretrained models")
    add_settings_arguments(setup_parser)
    setup_parser.set_defaults(run=_run_setup)
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows a pipe has a legacy code page, which cannot encode every file name.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = _create_parser().parse_args(argv)
    PACKAGE_LOGGER.handlers = [logging.StreamHandler()]
    PACKAGE_LOGGER.setLevel(logging.INFO)
    try:
        configure_kernel_cache()
        arguments.run(arguments)
    except (MamboError, OSError) as error:
        sys.exit(f"mambo: {error}")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED_STATUS)
