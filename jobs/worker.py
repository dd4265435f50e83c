"""This Blender's worker process, and the interpreter that it runs on."""

import atexit
from functools import cache
from pathlib import Path

from ..backend.errors import MamboError
from ..backend.runtime.client import Worker
from ..backend.runtime.environment import find_environment
from ..backend.runtime.process import BackendProcess
from ..scene.preferences import get_custom_python

WORKER = Worker()
atexit.register(WORKER.stop)


def start_worker() -> BackendProcess:
    return WORKER.ensure_process(get_interpreter())


def get_interpreter() -> Path:
    if python := get_custom_python():
        return python
    is_installed.cache_clear()  # another Blender may have installed or removed it
    if installed := find_environment():
        return installed.python
    raise MamboError(
        "Mambo is not set up yet. Press Set Up in the Mambo tab, or call bpy.ops.mambo.set_up()."
    )


@cache  # the sidebar calls this at every redraw
def is_installed() -> bool:
    return find_environment() is not None
