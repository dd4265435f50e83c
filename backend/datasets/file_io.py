"""File access whose errors name the file and the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import MamboError


def read_text_file(path: Path) -> str:
    """Decode `path` as UTF-8, with an optional byte order mark and any line endings."""
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise MamboError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line_number = error.object.count(b"\n", 0, error.start) + 1
        raise MamboError(
            f"{path.name}, line {line_number}: the text is not UTF-8. Save the file as UTF-8."
        ) from error


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Raise `MamboError` for an `OSError`, which names no file when a disk fills up mid-write."""
    try:
        yield
    except OSError as error:
        raise MamboError(f"Cannot write {path}: {error.strerror or error}.") from error
