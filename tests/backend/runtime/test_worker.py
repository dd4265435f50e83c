import subprocess
import sys
import time
from pathlib import Path

import pytest

from mambo.backend.audio.segments import AudioSegment
from mambo.backend.dance.request import DanceOptions
from mambo.backend.errors import MamboError
from mambo.backend.pipeline.request import GenerationRequest
from mambo.backend.runtime import client
from mambo.backend.runtime.process import LAUNCHER_PATH, BackendProcess
from mambo.backend.settings import RuntimeSettings
from support.source import ROOT

TIMEOUT_SECONDS = 300


def run_python(code, **options):
    return subprocess.Popen([sys.executable, "-c", code], cwd=ROOT / "tests", **options)


@pytest.fixture(scope="module")
def start_worker():
    worker = client.Worker()
    yield lambda: worker.ensure_process(Path(sys.executable))
    worker.stop()


def start_dance(start_worker, song):
    request = GenerationRequest(options=DanceOptions(), audio=(AudioSegment(str(song)),))
    return client.WorkerJob(start_worker, request, RuntimeSettings(device="cpu"))


def wait_for_take(job):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while (take := job.poll()) is None:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return take


def test_idle_worker_exits():
    code = """
import support.source
from mambo.backend.runtime import worker
worker.IDLE_TIMEOUT_SECONDS = 0.1
worker.main()
"""
    with run_python(code, stdin=subprocess.PIPE) as child:
        assert child.wait(TIMEOUT_SECONDS) == 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGPIPE")
def test_writing_to_dead_worker_does_not_kill_host_with_default_sigpipe():
    code = """
import pathlib, signal, time
import support.source
from mambo.backend.runtime.process import BackendProcess
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
process = BackendProcess(pathlib.Path("false"), "worker")
while process.exit_status is None:
    time.sleep(0.01)
process.send("job")
"""
    assert run_python(code).wait(TIMEOUT_SECONDS) == 0


def test_spawned_data_loader_worker_can_import_the_package():
    """`multiprocessing` runs the parent's script under this name in a spawned child."""
    code = f"""
import runpy
runpy.run_path({str(LAUNCHER_PATH)!r}, run_name="__mp_main__")
import mambo.backend.training.request
"""
    assert run_python(code).wait(TIMEOUT_SECONDS) == 0


def test_result_that_is_briefly_locked_is_not_lost(start_worker, song, monkeypatch):
    read_record, errors = client.read_record, [PermissionError(), PermissionError()]

    def read_locked_record(path):
        if errors:
            raise errors.pop()
        return read_record(path)

    monkeypatch.setattr(client, "read_record", read_locked_record)
    take = wait_for_take(start_dance(start_worker, song))
    assert not errors
    assert take.last_frame == 239


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no `true` command")
def test_job_is_resent_once_if_worker_exits_cleanly(start_worker, song):
    def start_exiting_process():
        return BackendProcess(Path("true"), "worker")

    starters = [start_worker, start_exiting_process]
    assert wait_for_take(start_dance(lambda: starters.pop()(), song)).last_frame == 239
    with pytest.raises(MamboError, match="stopped with status 0"):
        wait_for_take(start_dance(start_exiting_process, song))
