"""Runs one training request for Blender.

python -P launch.py training_process JOB_DIRECTORY
"""

import os

from ..reporting import ProgressCallback
from .job_directory import JobDirectory
from .job_runner import run_single_job
from .kernel_cache import configure_kernel_cache

NICENESS = 5  # Blender stays responsive during training


def _train(directory: JobDirectory, progress: ProgressCallback) -> None:
    """Imports here, so that a missing dependency is reported as the job's error."""
    configure_kernel_cache()
    from ..training.run import train_model
    from .serialization import read_record

    request, settings = read_record(directory.request_path)
    train_model(request, settings, progress)


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    run_single_job(_train)
