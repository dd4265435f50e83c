"""Whether this computer's GPU and driver can run the CUDA build, decided without PyTorch."""

import csv
import subprocess
from dataclasses import dataclass
from functools import cache

from .platforms import parse_version
from .process import NO_WINDOW_FLAG

MIN_COMPUTE_CAPABILITY = (8, 0)  # for Triton: the GeForce RTX 30 series and later
MIN_DRIVER_VERSION = (580,)  # for CUDA 13
QUERY_TIMEOUT_SECONDS = 5


@dataclass(frozen=True, kw_only=True)
class GpuSupport:
    name: str = ""  # empty if there is no NVIDIA GPU
    obstacle: str = ""  # why the CUDA build cannot run; empty if it can


@cache
def detect_gpu_support() -> GpuSupport:
    """Describes the most capable GPU, which is the one that CUDA selects."""
    gpus = _query_gpus("name", "driver_version")
    if not gpus:
        return GpuSupport(obstacle="No NVIDIA GPU with a working driver was found.")
    # Old drivers reject a query that includes this field.
    capabilities = [parse_version(row[0]) for row in _query_gpus("compute_cap")]
    capability, (name, driver_version) = max(
        zip(capabilities, gpus, strict=False), default=((), gpus[0])
    )
    if capability and capability < MIN_COMPUTE_CAPABILITY:
        obstacle = f"The {name} is too old: Mambo needs the RTX 30 series or later."
    elif parse_version(driver_version) < MIN_DRIVER_VERSION:
        obstacle = (
            f"The {name} has driver {driver_version}: Mambo needs {MIN_DRIVER_VERSION[0]} or later."
        )
    elif not capability:
        obstacle = f"The driver does not report the compute capability of the {name}."
    else:
        obstacle = ""
    return GpuSupport(name=name, obstacle=obstacle)


def _query_gpus(*fields: str) -> list[list[str]]:
    """One row for each GPU, or none if the query fails."""
    try:
        output = subprocess.check_output(
            ["nvidia-smi", f"--query-gpu={','.join(fields)}", "--format=csv,noheader"],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            errors="replace",
            timeout=QUERY_TIMEOUT_SECONDS,
            creationflags=NO_WINDOW_FLAG,
        )
    except (OSError, subprocess.SubprocessError):
        return []
    rows = csv.reader(output.splitlines(), skipinitialspace=True)
    return [row for row in rows if len(row) == len(fields)]
