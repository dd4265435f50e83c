"""Messages that name the cause of a failure in a backend process."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import MamboError

DISK_FULL_ERROR_NUMBERS = (errno.ENOSPC, errno.EDQUOT)
# safetensors, torch and uv report errors in their own ways, with the system's message as text.
DISK_FULL_PHRASES = ("No space left on device", "not enough space on the disk")
OUT_OF_MEMORY_PHRASES = ("allocate memory", "not enough memory")  # torch on Linux; on Windows


def describe_error(error: BaseException) -> str:
    if isinstance(error, MamboError):
        return str(error)
    if is_disk_full_error(error):
        path = getattr(error, "filename", None)
        disk = f"The disk that holds {path}" if path else "The disk"
        return f"{disk} is full. Free some space and try again."
    if isinstance(error, MemoryError) or _contains_phrase(error, OUT_OF_MEMORY_PHRASES):
        return "Mambo ran out of memory. Try shorter audio or fewer clips."
    if isinstance(error, ModuleNotFoundError):
        return f"{sys.executable} cannot import {error.name}. Run Set Up again."
    return f"Mambo failed with {type(error).__name__}: {error}"


def is_disk_full_error(error: BaseException) -> bool:
    if isinstance(error, OSError) and error.errno in DISK_FULL_ERROR_NUMBERS:
        return True
    return _contains_phrase(error, DISK_FULL_PHRASES)


def _contains_phrase(error: BaseException, phrases: tuple[str, ...]) -> bool:
    return any(phrase in str(error) for phrase in phrases)


@contextmanager
def translate_os_errors() -> Iterator[None]:
    """Raises a file system error as a MamboError, which Blender shows without a traceback."""
    try:
        yield
    except OSError as error:
        raise MamboError(describe_error(error)) from error
