"""Each test runs real Numba in several processes that share one cache directory."""

import os
import shutil
import subprocess
import sys

import pytest

from support.source import ROOT

TIMEOUT_SECONDS = 300
KERNELS = """
from numba import guvectorize, njit
from constants import SCALE

@njit(cache=True)
def scale(x):
    return SCALE * x

@guvectorize("(n)->(n)", cache=True)
def double(x, y):
    y[:] = 2 * x
"""
PRELUDE = """
import sys
import numba, numpy as np
import support.source
from mambo.backend.runtime.kernel_cache import configure_kernel_cache
configure_kernel_cache()
"""
RUN_SCALE = "from kernels import scale; print(scale(2), len(scale.stats.cache_hits))"
RUN_DOUBLE = """
from kernels import double
result = np.zeros(1)
double(np.ones(1), result)
print(result[0])
"""


@pytest.fixture
def source_directory(tmp_path):
    directory = tmp_path / "source"
    directory.mkdir()
    (directory / "kernels.py").write_text(KERNELS)
    (directory / "constants.py").write_text("SCALE = 3")
    return directory


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def start_python(code, directory):
    return subprocess.Popen(
        [sys.executable, "-B", "-c", PRELUDE + code],
        cwd=directory,
        env=os.environ | {"PYTHONPATH": str(ROOT / "tests")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def read_output(process):
    output = process.communicate(timeout=TIMEOUT_SECONDS)[0]
    assert process.returncode == 0
    return output.split()


def test_gufunc_works_after_two_processes_interleave_their_writes(
    source_directory, cache_directory
):
    """The slow process stores its kernel after the fast one has stored a kernel and a wrapper."""
    pause_before_saving = """
numba.njit(lambda: 0)()  # changes the number in the kernel's symbol name
from numba.core.caching import FunctionCache
save_overload = FunctionCache.save_overload

def save_when_resumed(*arguments):
    print("compiled", flush=True)
    sys.stdin.read()
    save_overload(*arguments)

FunctionCache.save_overload = save_when_resumed
"""
    slow_process = start_python(pause_before_saving + RUN_DOUBLE, source_directory)
    assert slow_process.stdout.readline() == "compiled\n"
    assert read_output(start_python(RUN_DOUBLE, source_directory)) == ["2.0"]
    assert read_output(slow_process) == ["2.0"]
    assert read_output(start_python(RUN_DOUBLE, source_directory)) == ["2.0"]
    assert len(list(cache_directory.iterdir())) == 1


def test_two_processes_run_librosa_on_a_cold_cache(tmp_path, cache_directory):
    code = "import librosa; print(librosa.util.localmin(np.array([2.0, 1.0, 2.0])).argmax())"
    processes = [start_python(code, tmp_path) for _ in range(2)]
    assert [read_output(process) for process in processes] == [["1"], ["1"]]
    assert any(cache_directory.iterdir())
    assert read_output(start_python(code, tmp_path)) == ["1"]


@pytest.mark.usefixtures("cache_directory")
def test_cache_is_keyed_on_content_and_not_on_path(source_directory, tmp_path):
    assert read_output(start_python(RUN_SCALE, source_directory)) == ["6", "0"]
    reinstalled = shutil.copytree(source_directory, tmp_path / "new", copy_function=shutil.copy)
    assert read_output(start_python(RUN_SCALE, reinstalled)) == ["6", "1"]
    (reinstalled / "constants.py").write_text("SCALE = 4")
    assert read_output(start_python(RUN_SCALE, reinstalled)) == ["8", "0"]


def test_truncated_entry_or_unwritable_cache_only_costs_a_compilation(
    source_directory, cache_directory
):
    read_output(start_python(RUN_SCALE, source_directory))
    (entry,) = cache_directory.iterdir()
    entry.write_bytes(entry.read_bytes()[:100])
    assert read_output(start_python(RUN_SCALE, source_directory)) == ["6", "0"]
    shutil.rmtree(cache_directory)
    cache_directory.touch()
    assert read_output(start_python(RUN_SCALE, source_directory)) == ["6", "0"]
