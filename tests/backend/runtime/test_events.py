"""The event protocol, from a job's function to its monitor."""

import errno
import logging
from types import SimpleNamespace

import pytest

from mambo.backend.errors import MamboError
from mambo.backend.reporting import collect_notes
from mambo.backend.runtime import events, job_monitor
from mambo.backend.runtime.job_directory import JobDirectory
from mambo.backend.runtime.job_monitor import JobMonitor
from mambo.backend.runtime.job_runner import run_job

logger = logging.getLogger("mambo.backend.example")


@pytest.fixture
def directory(tmp_path):
    return JobDirectory.create(tmp_path)


def create_monitor(directory, exit_status=None, timeout_seconds=None):
    process = SimpleNamespace(
        exit_status=exit_status, display_name="worker", log_path="worker.log", stop=lambda: None
    )
    return JobMonitor(process, directory, timeout_seconds)


def test_every_event_round_trips_as_ascii(directory):
    expected = [
        events.ProgressEvent(0.5, "舞\nsecond line"),
        events.NoteEvent("Daniël"),
        events.HeartbeatEvent(),
        events.ErrorEvent("undecodable \udcff"),
        events.CompletionEvent(),
    ]
    for event in expected:
        events.append_event(directory.events_path, event)
    assert directory.events_path.read_bytes().isascii()
    assert events.EventReader(directory.events_path).read_new_events() == expected


def test_incomplete_line_is_read_once_it_is_complete(directory):
    events.append_event(directory.events_path, events.NoteEvent("note"))
    line = directory.events_path.read_bytes()
    reader = events.EventReader(directory.events_path)
    directory.events_path.write_bytes(line[:-5])
    assert reader.read_new_events() == []
    directory.events_path.write_bytes(line)
    assert reader.read_new_events() == [events.NoteEvent("note")]
    assert reader.read_new_events() == []


def test_only_uncollected_warnings_of_the_package_are_notes(directory):
    def log_messages(_directory, progress):
        logger.warning("Skipped %s.", "a.bvh")
        logger.warning("Skipped %s.", "a.bvh")
        logger.info("Not a warning.")
        logging.getLogger("torch").warning("Another package.")
        print("50% printed text")
        with collect_notes():
            logger.warning("Stored in the take.")
        progress(0.75, "Training")

    run_job(directory, log_messages)
    monitor = create_monitor(directory, exit_status=0)
    assert monitor.poll()
    assert (monitor.progress, monitor.notes) == ((0.75, "Training"), ["Skipped a.bvh."])


@pytest.mark.parametrize(
    ("error", "expected_message"),
    [
        (MamboError("The song is silent."), r"^The song is silent\.$"),
        (OSError(errno.ENOSPC, "No space", "/data/model"), "disk that holds /data/model is full"),
        (RuntimeError("I/O error: No space left on device (os error 28)"), "disk is full"),
        (MemoryError(), "out of memory"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "out of memory"),
        (RuntimeError("DefaultCPUAllocator: not enough memory"), "out of memory"),
        (ModuleNotFoundError(name="av"), "cannot import av"),
        (ImportError("DLL load failed"), "ImportError: DLL load failed"),
    ],
)
def test_error_names_its_cause(directory, error, expected_message):
    def raise_error(_directory, _progress):
        raise error

    run_job(directory, raise_error)
    with pytest.raises(MamboError, match=expected_message):
        create_monitor(directory).poll()


def test_cancelled_job_stops_at_its_next_progress_report(directory):
    completed_steps = []

    def run_steps(_directory, progress):
        for step in range(3):
            progress(step / 3, "Sampling")
            completed_steps.append(step)
            directory.remove()

    run_job(directory, run_steps)
    assert completed_steps == [0]
    assert not directory.path.exists()


def test_heartbeat_postpones_the_timeout(directory, monkeypatch):
    clock = SimpleNamespace(seconds=0)
    monkeypatch.setattr(job_monitor, "time", SimpleNamespace(monotonic=lambda: clock.seconds))
    monitor = create_monitor(directory, timeout_seconds=10)
    clock.seconds = 11
    events.append_event(directory.events_path, events.HeartbeatEvent())
    assert not monitor.poll()
    clock.seconds = 22
    with pytest.raises(MamboError, match="does not answer"):
        monitor.poll()


def test_exit_without_an_event_on_a_full_disk_names_the_disk(directory, monkeypatch):
    with pytest.raises(MamboError, match="stopped with status 1"):
        create_monitor(directory, exit_status=1).poll()
    monkeypatch.setattr(job_monitor, "get_free_bytes", lambda _path: 0)
    with pytest.raises(MamboError, match="is full"):
        create_monitor(directory, exit_status=1).poll()
