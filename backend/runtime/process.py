"""A module of this package, running in another interpreter with its output in a log file."""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path

from ..errors import MamboError
from .data_directory import get_data_directory
from .failures import translate_os_errors

LAUNCHER_PATH = Path(__file__).with_name("launch.py")
NO_WINDOW_FLAG = getattr(subprocess, "CREATE_NO_WINDOW", 0)
STOP_TIMEOUT_SECONDS = 1.0
MAX_LOG_BYTES = 1_000_000
# Below this size glibc keeps freed arrays. Otherwise each layer of a long take page-faults anew.
MALLOC_THRESHOLD_BYTES = 512 * 2**20


def create_command(python: Path, module_name: str, *arguments: str | Path) -> list[str | Path]:
    """The command that runs `main` of `module_name`, a module of this package."""
    return [python, "-P", "-u", "-X", "utf8", LAUNCHER_PATH, module_name, *arguments]


def _create_environment_variables() -> dict[str, str]:
    # Blender's own PYTHONHOME and PYTHONPATH would break another interpreter.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    defaults = {
        "MAMBO_ENCODERS": str(get_data_directory().encoders),
        "MALLOC_MMAP_THRESHOLD_": str(MALLOC_THRESHOLD_BYTES),
        "MALLOC_TRIM_THRESHOLD_": str(MALLOC_THRESHOLD_BYTES),
    }
    return defaults | inherited


def _prepare_log(module_name: str) -> Path:
    """Several Blenders append to one log, which is emptied once it is over MAX_LOG_BYTES."""
    path = get_data_directory().logs / f"{module_name}.log"
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and path.stat().st_size > MAX_LOG_BYTES:
        path.write_bytes(b"")
    return path


class BackendProcess:
    """The process exits when its standard input closes, so it cannot outlive its parent."""

    def __init__(self, python: Path, module_name: str, *arguments: str | Path) -> None:
        self.python = python
        self.display_name = module_name.replace("_", " ")
        with translate_os_errors():
            self.log_path = _prepare_log(module_name)
            log_file = self.log_path.open("ab")
        # The read end stays open here too, because SIGPIPE would kill Blender.
        read_descriptor, write_descriptor = os.pipe()
        self._read_end = os.fdopen(read_descriptor, "rb")
        self._write_end = os.fdopen(write_descriptor, "wb", buffering=0)
        try:
            with log_file:
                self._child = subprocess.Popen(
                    create_command(python, module_name, *arguments),
                    stdin=self._read_end,
                    stdout=log_file,
                    stderr=log_file,
                    env=_create_environment_variables(),
                    creationflags=NO_WINDOW_FLAG,
                )
        except OSError as error:
            self._close_pipe()
            raise MamboError(f"Cannot run the interpreter {python}: {error.strerror}.") from error

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def exit_status(self) -> int | None:
        """None while the process runs."""
        return self._child.poll()

    def send(self, message: str) -> None:
        self._write_end.write(json.dumps(message).encode() + b"\n")

    def stop(self) -> None:
        self._close_pipe()
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(STOP_TIMEOUT_SECONDS)
        self._child.kill()
        self._child.wait()

    def _close_pipe(self) -> None:
        self._write_end.close()
        self._read_end.close()
