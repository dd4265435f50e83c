"""Builds a new environment for the worker, tests it, and only then removes the old ones.

python -P launch.py installer JOB_DIRECTORY [--gpu] [--again]

It runs on Blender's Python. The job's request is the `RuntimeSettings` for the warm-up.
"""

import logging
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import MamboError
from ..reporting import ProgressCallback, create_step_callback
from .data_directory import get_data_directory
from .disk_usage import MEGABYTE, format_size, get_free_bytes, measure_directory
from .environment import Environment, find_environment, list_environments
from .failures import is_disk_full_error
from .file_locks import try_lock_exclusive
from .job_directory import JobDirectory
from .job_monitor import JobMonitor
from .job_runner import run_single_job
from .lock import InstallPlan, create_install_plan, read_manifest
from .package_index import get_package_index, list_files
from .platforms import get_platform
from .process import BackendProcess
from .uv_tool import UvError, UvRunner, fetch_uv

POLL_INTERVAL_SECONDS = 0.2
# On Windows, uv fails if another process, such as a virus scanner, has one of its files open.
MAX_INSTALL_ATTEMPTS = 3
DISK_MARGIN_BYTES = 200 * MEGABYTE  # bytecode, kernels and logs
# The fraction of the progress bar at which each step starts.
UV_START, PYTHON_START, PACKAGES_START, WARM_UP_START = 0.01, 0.04, 0.1, 0.6

logger = logging.getLogger(__name__)


class Installer:
    def __init__(self, gpu: bool, again: bool) -> None:
        self._gpu = gpu
        self._again = again
        self._data = get_data_directory()
        self._uv: UvRunner | None = None

    def install(self, job: JobDirectory, progress: ProgressCallback) -> None:
        plan = create_install_plan(get_platform(), self._gpu)
        with self._wait_for_exclusive_access(progress):
            installed = find_environment()
            if installed and not self._again and (installed.has_gpu_build or not self._gpu):
                return  # another process installed it meanwhile
            for leftover in list_environments():
                if not leftover.receipt_path.exists():
                    leftover.remove()
            progress(0.0, "Checking the disk and the network")
            self._check_disk_space(plan)
            _check_indexes(plan)

            environment = Environment.allocate()
            try:
                self._build_environment(environment, plan, progress)
                self._warm_up(environment, job, progress)
                environment.write_receipt(self._gpu)
            except BaseException:
                environment.remove()
                raise
            for other in list_environments():
                if other != environment:
                    other.remove()
            shutil.rmtree(self._data.downloads, ignore_errors=True)

    def stop(self) -> None:
        if self._uv:
            self._uv.kill()

    @contextmanager
    def _wait_for_exclusive_access(self, progress: ProgressCallback) -> Iterator[None]:
        self._data.root.mkdir(parents=True, exist_ok=True)
        with self._data.install_lock.open("ab") as lock:
            while not try_lock_exclusive(lock):
                progress(0.0, "Waiting for Set Up in another Blender")
                time.sleep(POLL_INTERVAL_SECONDS)
            yield

    def _check_disk_space(self, plan: InstallPlan) -> None:
        reusable = (self._data.downloads, self._data.interpreters, self._data.encoders)
        required = plan.disk_bytes + DISK_MARGIN_BYTES - sum(map(measure_directory, reusable))
        free = get_free_bytes(self._data.root)
        if free < required:
            raise MamboError(
                f"The disk that holds {self._data.root} is too full: Set Up needs "
                f"{format_size(required)}, and {format_size(free)} is free."
            )

    def _build_environment(
        self, environment: Environment, plan: InstallPlan, progress: ProgressCallback
    ) -> None:
        progress(UV_START, "Downloading the installer")
        self._uv = UvRunner(fetch_uv(self._data.downloads), self._data)
        progress(PYTHON_START, "Downloading Python")
        try:
            _create_virtual_environment(self._uv, environment)
            _install_packages(self._uv, environment, plan, progress)
        except UvError as error:
            if is_disk_full_error(error):
                raise MamboError(
                    f"The disk that holds {self._data.root} is full. Set Up needs "
                    f"{format_size(plan.disk_bytes + DISK_MARGIN_BYTES)} in all."
                ) from error
            _check_indexes(plan)
            raise MamboError(f"The packages could not be installed: {error}") from error

    def _warm_up(
        self, environment: Environment, job: JobDirectory, progress: ProgressCallback
    ) -> None:
        """Generates takes in `environment`. Half of its progress is the models' download."""
        directory = JobDirectory.create(parent=job.path)
        shutil.copy(job.request_path, directory.request_path)
        monitor = JobMonitor(
            BackendProcess(environment.python, "warm_up", directory.path), directory
        )
        model_directory = os.environ.get("MAMBO_ENCODERS") or self._data.encoders
        model_bytes = read_manifest()["platforms"][get_platform()]["sizes"]["pretrained"][
            "download"
        ]
        try:
            while not monitor.poll():
                step_fraction, label = monitor.progress
                download_fraction = min(measure_directory(model_directory) / model_bytes, 1.0)
                report = create_step_callback(progress, label, WARM_UP_START, 1.0)
                report((step_fraction + download_fraction) / 2)
                time.sleep(POLL_INTERVAL_SECONDS)
        finally:
            monitor.process.stop()
        for note in monitor.notes:
            logger.warning("%s", note)


def _check_indexes(plan: InstallPlan) -> None:
    list_files(get_package_index(), "uv")
    if plan.torch_index:
        list_files(plan.torch_index, "torch")


def _create_virtual_environment(uv: UvRunner, environment: Environment) -> None:
    """Prefers a standalone Python, which outlives an upgrade of Blender."""
    version = read_manifest()["python"]
    try:
        uv.run("venv", "--no-project", "--managed-python", "--python", version, environment.path)
    except UvError as error:
        if is_disk_full_error(error):
            raise
        logger.warning(
            "Python %s could not be downloaded, so Mambo uses Blender's own. Set Up will be needed "
            "again if this Blender is removed.",
            version,
        )
        environment.remove()
        uv.run("venv", "--no-project", "--python", Path(sys.executable), environment.path)


def _install_packages(
    uv: UvRunner, environment: Environment, plan: InstallPlan, progress: ProgressCallback
) -> None:
    """uv unpacks each wheel into its cache as it arrives, so the cache's size is the progress."""
    report = create_step_callback(progress, "Downloading packages", PACKAGES_START, WARM_UP_START)

    def report_cache_size() -> None:
        report(min(measure_directory(get_data_directory().package_cache) / plan.package_bytes, 1.0))

    def install_from(index: str, *arguments: str | Path) -> None:
        options = ("--python", environment.python, "--no-deps", "--only-binary=:all:")
        command = ("pip", "install", *options, "--default-index", index, *arguments)
        for attempt in range(1, MAX_INSTALL_ATTEMPTS + 1):
            try:
                uv.run(*command, poll=report_cache_size)
                return
            except UvError as error:
                if attempt == MAX_INSTALL_ATTEMPTS or is_disk_full_error(error):
                    raise

    report(0.0)
    requirements = [f"--requirements={path}" for path in plan.requirements_paths]
    install_from(get_package_index(), "--require-hashes", *requirements)
    if plan.torch_index and plan.torch_requirement:
        install_from(plan.torch_index, plan.torch_requirement)


def main() -> None:
    installer = Installer(gpu="--gpu" in sys.argv, again="--again" in sys.argv)
    run_single_job(installer.install, installer.stop)
