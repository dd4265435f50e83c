"""Installs what is missing, then tests the backend, and the built zip in real Blender."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import environments
from environments import DEFAULT_BLENDER, NEWEST_BLENDER, OLDEST_BLENDER
from junit_report import Summary

NO_TESTS_COLLECTED_STATUS = 5
SINGLE_THREAD_VARIABLES = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
}
# The marker expression that selects each version's tests. The oldest bpy wheel has no audio.
BLENDER_MARKERS = {OLDEST_BLENDER: "smoke", NEWEST_BLENDER: "not version_independent"}


@dataclass(frozen=True, kw_only=True)
class Suite:
    name: str
    python: Path
    arguments: tuple[str, ...]


def create_suites(worker_python: Path, blender_pythons: dict[str, Path]) -> list[Suite]:
    """The longest come first, so that the cores finish together."""
    blender_suites = [
        Suite(
            name=f"Blender {version}",
            python=python,
            arguments=("tests/blender", "-m", BLENDER_MARKERS.get(version, "")),
        )
        for version, python in blender_pythons.items()
    ]
    backend = Suite(name="backend", python=worker_python, arguments=("tests/backend",))
    regression = Suite(name="regression", python=worker_python, arguments=("tests/regression",))
    return [*blender_suites[:1], backend, *blender_suites[1:], regression]


def run_suite(suite: Suite, extra_arguments: list[str], variables: dict[str, str]) -> int:
    """Prints the output when the suite ends, and returns pytest's exit status."""
    start_time = time.monotonic()
    result = subprocess.run(
        [suite.python, "-m", "pytest", *suite.arguments, *extra_arguments],
        cwd=environments.ROOT,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    print(f"== {suite.name}, {time.monotonic() - start_time:.0f} s\n{result.stdout}", flush=True)
    return result.returncode


def run_suites(
    suites: list[Suite], pytest_arguments: list[str], variables: dict[str, str]
) -> Summary:
    """Runs one suite on each core."""
    summary = Summary()
    with tempfile.TemporaryDirectory() as directory, ThreadPoolExecutor(os.cpu_count()) as pool:
        report_paths = [Path(directory, f"{suite.name}.xml") for suite in suites]
        futures = [
            pool.submit(run_suite, suite, [f"--junitxml={path}", *pytest_arguments], variables)
            for suite, path in zip(suites, report_paths, strict=True)
        ]
        for suite, path, future in zip(suites, report_paths, futures, strict=True):
            status = future.result()
            if status != NO_TESTS_COLLECTED_STATUS or not pytest_arguments:
                summary.add_suite(suite.name, path, status)
    return summary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to pytest.")
    parser.add_argument(
        "--blender",
        nargs="+",
        choices=environments.BLENDER_RELEASES,
        default=[DEFAULT_BLENDER, NEWEST_BLENDER, OLDEST_BLENDER],
    )
    options, pytest_arguments = parser.parse_known_args()

    environments.get_uv()
    with ThreadPoolExecutor() as pool:
        backend = pool.submit(environments.create_backend_environment, for_development=True)
        blender_pythons = {v: environments.create_blender_environment(v) for v in options.blender}
        worker_python = backend.result()
    first_blender = blender_pythons[options.blender[0]]
    environments.run_extension_tool(
        first_blender, "validate", environments.build_zip(first_blender)
    )

    variables = environments.create_variables(worker_python) | SINGLE_THREAD_VARIABLES
    # A failed download stops the run here, with its cause.
    environments.run_command(worker_python, "tools/fetch_models.py", variables=variables)
    summary = run_suites(create_suites(worker_python, blender_pythons), pytest_arguments, variables)
    print("\n".join(summary.format_lines()))
    sys.exit(1 if summary.failures or not summary.passed_count else 0)


if __name__ == "__main__":
    main()
