import itertools
import os
import threading

import pytest

from appliance.work import jobs
from appliance.workers import QUEUE_BYTES, AdmissionLimit, QueueFull, Workers
from scanner.devices.faults import Cancelled
from scanner.errors import UnusableInput
from tests.appliance.rig import BLANK, wait_for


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


def test_a_job_that_kills_its_worker_is_refused_and_the_next_is_done(workers):
    with pytest.raises(UnusableInput, match="stopped twice"):
        workers.call(os._exit, 9)
    assert list(workers.map(abs, [(-1,), (-2,)])) == [1, 2]


def test_the_queue_is_bounded_in_bytes_too():
    admission = AdmissionLimit(4)
    with admission.admit(QUEUE_BYTES), pytest.raises(QueueFull), admission.admit(1):
        pass
    with admission.admit(1), admission.admit(1):
        pass
