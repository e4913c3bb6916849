import itertools
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from pathlib import Path

import pytest

from appliance.station.admission import QUEUE_BYTES, AdmissionLimit
from appliance.work import jobs
from appliance.workers import QueueFull, WorkerCrashed, Workers
from scanner.devices.faults import Cancelled
from scanner.errors import UnusableInput
from tests.appliance.rig import BLANK, PATIENCE, isolate, switched_on, wait_for


@pytest.fixture(scope="module")
def workers():
    with Workers() as workers:
        yield workers


def touch_each(paths):
    return [path.touch() for path in paths]


def test_a_page_is_worked_on_before_the_next_arrives(workers, tmp_path):
    def arriving():
        for name in "ab":
            yield tmp_path / name
            wait_for((tmp_path / name).exists)

    assert len(workers.call(touch_each, feed=arriving())) == 2


def test_a_cancelled_analysis_stops_and_keeps_its_worker(workers):
    cancel, process = threading.Event(), workers.call(os.getpid)

    def arriving():
        yield BLANK
        cancel.set()
        yield from itertools.repeat(BLANK)

    with pytest.raises(Cancelled):
        workers.call(jobs.extract, "text", {}, feed=arriving(), cancel=cancel)
    assert workers.call(os.getpid) == process


def test_a_job_that_kills_its_worker_is_no_refusal_and_the_next_is_done(workers, caplog):
    with pytest.raises(WorkerCrashed, match="stopped twice") as raised:
        workers.call(os._exit, 9)
    assert not isinstance(raised.value, UnusableInput)
    assert caplog.messages == ["A worker died with code 9 in _exit."] * 2
    assert list(workers.map(abs, [(-1,), (-2,)])) == [1, 2]


def die_the_first_time(items, marker):
    first = next(items)
    if not marker.exists():
        marker.touch()
        os._exit(1)
    return [first, *items]


def test_the_second_attempt_is_fed_from_the_start(workers, tmp_path):
    assert workers.call(die_the_first_time, tmp_path / "died", feed=iter("abc")) == ["a", "b", "c"]


def die_in_the_middle_of_the_result():
    send = Connection._send

    def send_half(self, content):
        send(self, content[:1000])
        if len(content) > 1000:
            os._exit(1)

    Connection._send = send_half
    return bytes(100_000)


def test_a_result_that_was_cut_short_is_not_waited_for(workers):
    with pytest.raises(WorkerCrashed):
        workers.call(die_in_the_middle_of_the_result)


def wait_for_file(started, release):
    started.touch()
    wait_for(release.exists)
    return os.getpid()


def test_a_crash_spares_the_job_beside_it(tmp_path, caplog):
    with Workers(2) as workers, ThreadPoolExecutor() as threads:
        beside = threads.submit(workers.call, wait_for_file, tmp_path / "started", tmp_path / "release")
        wait_for((tmp_path / "started").exists)
        with pytest.raises(WorkerCrashed):
            workers.call(os._exit, 9)
        (tmp_path / "release").touch()
        assert beside.result() and "wait_for_file" not in caplog.text


def test_a_hung_worker_is_killed(workers, monkeypatch, caplog):
    process = workers.call(os.getpid)
    with monkeypatch.context() as impatient, pytest.raises(WorkerCrashed):
        impatient.setattr("appliance.workers.JOB_SECONDS", 0.2)
        workers.call(signal.pause)
    assert "A worker hung in pause." in caplog.messages and not is_running(process)


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def sleep_after_touching(path):
    path.touch()
    time.sleep(10 * PATIENCE)


def test_closing_does_not_wait_for_a_running_job(tmp_path):
    with ThreadPoolExecutor() as threads:
        with Workers() as workers:
            running = threads.submit(workers.call, sleep_after_touching, tmp_path / "started")
            wait_for((tmp_path / "started").exists)
        assert isinstance(running.exception(PATIENCE), QueueFull)


def test_a_busy_worker_dies_with_its_parent(tmp_path):
    script = (
        "import os, pathlib, sys; from appliance.workers import Workers\n"
        "from tests.appliance.test_workers import sleep_after_touching\n"
        "workers = Workers(); print(workers.call(os.getpid), flush=True)\n"
        "workers.call(sleep_after_touching, pathlib.Path(sys.argv[1]))"
    )
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "started"], stdout=subprocess.PIPE) as parent:
        worker = int(parent.stdout.readline())
        wait_for((tmp_path / "started").exists)
        parent.kill()
    wait_for(lambda: not is_running(worker))


def warn_and_fail(*unused):
    logging.getLogger("models.example").warning("About to divide by %d.", 0)
    return 1 / 0


def test_a_workers_log_and_traceback_reach_the_parents_log(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(jobs, "extract", warn_and_fail)
    with switched_on(isolate(tmp_path, monkeypatch)) as station:
        station.service.check_health = lambda: None
        station.counter.upload("clerk", "known", [BLANK])
        station.counter.wait_until_idle(PATIENCE)
    assert ("models.example", logging.WARNING, "About to divide by 0.") in caplog.record_tuples
    assert "in warn_and_fail\n    return 1 / 0" in caplog.text


def test_the_queue_is_bounded_in_bytes_too():
    admission = AdmissionLimit(4)
    with admission.admit(QUEUE_BYTES), pytest.raises(QueueFull), admission.admit(1):
        pass
    with admission.admit(1), admission.admit(1):
        pass
