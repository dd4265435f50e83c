"""Installs the worker's environment, or warms up the interpreter that the user has named."""

import sys
from dataclasses import replace
from pathlib import Path

import bpy

from ..backend.errors import MamboError
from ..backend.runtime import migration, removal
from ..backend.runtime.environment import find_environment, get_download_size
from ..backend.runtime.failures import translate_os_errors
from ..backend.runtime.gpu_support import detect_gpu_support
from ..backend.runtime.job_directory import JobDirectory
from ..backend.runtime.job_monitor import JobMonitor
from ..backend.runtime.platforms import check_platform
from ..backend.runtime.process import BackendProcess
from ..backend.runtime.serialization import write_record
from ..backend.settings import RuntimeSettings
from ..scene.preferences import get_custom_python, get_legacy_directory, get_worker_settings
from .job import Job
from .worker import WORKER, is_installed


class SetUpJob(Job[None]):
    """Does nothing if the requested build is installed, unless `again`.

    `gpu` selects the CUDA build. Without it, `again` installs the CPU build.
    """

    def __init__(self, again: bool, gpu: bool = False) -> None:
        self._monitor: JobMonitor | None = None
        self._is_installing = False
        is_installed.cache_clear()
        installed = find_environment()
        if python := get_custom_python():
            self._start_process(python, "warm_up", get_worker_settings())
        elif again or not installed or (gpu and not installed.has_gpu_build):
            self._start_installer(again, gpu)

    def _start_installer(self, again: bool, gpu: bool) -> None:
        check_platform()
        if gpu and (obstacle := detect_gpu_support().obstacle):
            raise MamboError(obstacle)
        if not bpy.app.online_access:
            raise MamboError(
                f"Set Up downloads {get_download_size(gpu)}. Turn on Preferences > System > "
                "Network > Allow Online Access, or start Blender with --online-mode."
            )
        with translate_os_errors():
            migration.migrate_encoders(get_legacy_directory())
        WORKER.stop()  # its lease would keep the old environment from being removed
        flags = [flag for flag, is_set in (("--again", again), ("--gpu", gpu)) if is_set]
        settings = replace(get_worker_settings(), device="cuda" if gpu else "cpu")
        self._start_process(Path(sys.executable), "installer", settings, *flags)
        self._is_installing = True

    def _start_process(
        self, python: Path, module_name: str, settings: RuntimeSettings, *flags: str
    ) -> None:
        with translate_os_errors():
            directory = JobDirectory.create()
            write_record(directory.request_path, settings)
        process = BackendProcess(python, module_name, directory.path, *flags)
        self._monitor = JobMonitor(process, directory)

    def poll(self) -> bool:
        if self._monitor is None:
            return True
        try:
            is_complete = self._monitor.poll()
        except MamboError as error:
            self.cancel()
            raise MamboError(f"Set Up stopped. {error}") from error
        self.progress, self.notes = self._monitor.progress, self._monitor.notes
        return is_complete

    def finish(self) -> None:
        self.cancel()
        if self._is_installing:
            migration.remove_legacy_environments(get_legacy_directory())

    def cancel(self) -> None:
        if self._monitor:
            self._monitor.stop()
        is_installed.cache_clear()


def remove_data(include_models: bool) -> None:
    """Undoes Set Up. The taught models are deleted only with `include_models`."""
    WORKER.stop()
    is_installed.cache_clear()
    with translate_os_errors():
        removal.remove_data(include_models)
