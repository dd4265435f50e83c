"""`mambo batch`: a file of commands, run in one process so that each model is loaded once."""

import logging
import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import NoReturn

from ..errors import MamboError
from ..inference.registry import TASKS
from .arguments import AddCommand, add_force_argument
from .generate import add_generate_commands, get_output_path

logger = logging.getLogger(__name__)


class _JobParser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise MamboError(message)


def add_batch_command(add_command: AddCommand) -> None:
    parser = add_command("batch", help=f"run a file of {', '.join(TASKS)} commands")
    parser.add_argument("jobs", type=Path, help="a UTF-8 file with one command on each line")
    add_force_argument(parser)
    parser.set_defaults(run=_run_batch)


def _split_line(line: str) -> list[str]:
    """Quotes group words only from the start of a word, so `Don't_Stop.mp3` is a file name.

    A backslash is literal and nothing is expanded. A word that starts with # starts a comment.
    """
    lexer = shlex.shlex(line, posix=False)
    lexer.whitespace_split = True
    lexer.commenters = ""
    words: list[str] = []
    for word in lexer:
        if word.startswith("#"):
            break
        name, _, value = word.partition("=")
        if name.startswith("--") and value.startswith(tuple(lexer.quotes)):
            # --name="two words"
            while len(value) < 2 or not value.endswith(value[0]):
                value += " " + (lexer.get_token() or value[0])
            words.append(f"{name}={value[1:-1]}")
        else:
            words.append(word[1:-1] if word[0] in lexer.quotes else word)
    return words[1:] if words[:1] == ["mambo"] else words


def _run_batch(arguments: Namespace) -> None:
    """Skips jobs whose output exists, so that an interrupted batch resumes."""
    path: Path = arguments.jobs
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeError as error:
        raise MamboError(f"Save {path.name} as UTF-8.") from error
    parser = _JobParser("mambo", add_help=False)
    add_generate_commands(parser.add_subparsers(required=True).add_parser)
    failure_count = 0
    line_numbers: dict[Path, int] = {}
    for line_number, line in enumerate(lines, 1):
        try:
            words = _split_line(line)
            if not words:
                continue
            if words[0] not in TASKS:
                raise MamboError(f"A job starts with one of {', '.join(TASKS)}.")
            job = parser.parse_args(words)
            job.force |= arguments.force
            output_path = get_output_path(job)
            first_line_number = line_numbers.setdefault(output_path.resolve(), line_number)
            if first_line_number != line_number:
                raise MamboError(f"Line {first_line_number} also writes {output_path}.")
            if output_path.is_file() and not job.force:
                print(f"{output_path} is done")
            else:
                job.run(job)
        except Exception as error:  # one bad job does not stop the others
            failure_count += 1
            logger.error("%s, line %d: %s", path.name, line_number, error)
    if failure_count:
        raise MamboError(f"{failure_count} of the jobs failed.")
