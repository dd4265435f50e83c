"""File checks, and atomic writes."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import MamboError

FileVersion = tuple[int, int]  # modification time in nanoseconds, and size in bytes


def check_input_file(path: Path) -> None:
    """Raises MamboError if `path` is missing or empty."""
    if not path.is_file():
        raise MamboError(f"There is no file {path}.")
    if not path.stat().st_size:
        raise MamboError(f"{path.name} is empty.")


def get_file_version(path: Path) -> FileVersion:
    """A cache key that changes when the file does."""
    check_input_file(path)
    status = path.stat()
    return status.st_mtime_ns, status.st_size


def check_output_path(
    path: Path, inputs: Iterable[Path], overwrite: bool, option: str = "--force"
) -> None:
    """Raises MamboError if writing `path` would fail, or would destroy a file."""
    if path.is_dir() or not path.parent.is_dir():
        raise MamboError(f"Cannot write {path}: name a file in a directory that exists.")
    if not path.exists():
        return
    if any(input_path.exists() and path.samefile(input_path) for input_path in inputs):
        raise MamboError(f"{path} is an input. Choose another output.")
    if not overwrite:
        raise MamboError(f"{path} exists. Choose another output, or replace it with {option}.")


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yields a temporary path, which is renamed to `path` if the block succeeds."""
    temporary_path = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield temporary_path
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
