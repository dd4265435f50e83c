"""Detects that the parent process has exited, because standard input then closes."""

import os
import threading
from collections.abc import Callable

STDIN_DESCRIPTOR = 0


def watch_stdin(on_line: Callable[[bytes], object], on_close: Callable[[], object]) -> None:
    """Calls both callbacks from a daemon thread."""
    # On Windows, loading a DLL hangs while a read of standard input is pending, so a copy is read.
    pipe = os.fdopen(os.dup(STDIN_DESCRIPTOR), "rb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), STDIN_DESCRIPTOR)

    def read_lines() -> None:
        for line in pipe:
            on_line(line)
        on_close()

    threading.Thread(target=read_lines, daemon=True).start()
