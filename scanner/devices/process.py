"""Running the driver in a child process, so that one that hangs or crashes can be killed."""

import atexit
import math
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread

from scanner.devices.faults import Hung, busy, cancelled
from scanner.devices.job import PARKING_SECONDS, Job
from scanner.errors import SamehandError, ScannerFault

POLL_SECONDS = 0.1
HUNG_SECONDS = 2.0
"""How long a driver that has stopped answering gets to release the device."""

_turn = Lock()
"""Held from a driver's start until its process has ended, since a device can be open only once."""


def run(job: Job, timeout: float, cancel: Event) -> Generator[tuple, None, None]:
    """Yield the driver's messages, and raise its error. It may be silent for `timeout` seconds at a time.

    The caller goes on while the driver closes the device. The next job waits for that.
    """
    driver = _Driver(_take_turn(cancel))
    try:
        driver.send(job)
        while (message := driver.receive(timeout, cancel))[0] != "done":
            if isinstance(message[0], SamehandError):
                raise message[0]
            yield message
    except Hung:
        driver.stop_within(HUNG_SECONDS)
        wait_until_idle()
        raise
    finally:
        driver.stop_within(PARKING_SECONDS)


@atexit.register
def wait_until_idle() -> None:
    """Wait until the last driver has released its device, so that another program can open it."""
    with suppress(ScannerFault):
        _take_turn(Event()).close()


def _take_turn(cancel: Event) -> ExitStack:
    """Wait for the last driver to end. Closing the result gives the turn up."""
    deadline = time.monotonic() + PARKING_SECONDS + HUNG_SECONDS
    while not _turn.acquire(timeout=POLL_SECONDS):
        if cancel.is_set():
            raise cancelled()
        if time.monotonic() > deadline:
            raise busy()
    turn = ExitStack()
    turn.callback(_turn.release)
    return turn


class _Driver:
    """One driver's process. It closes `turn` once it has ended."""

    def __init__(self, turn: ExitStack) -> None:
        self._inbox: SimpleQueue[tuple] = SimpleQueue()
        self._deadline = math.inf
        with turn:
            folder = turn.enter_context(tempfile.TemporaryDirectory(prefix="samehand-sane-"))
            search_path = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "scanner.devices.driver", folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(search_path)},
                start_new_session=True,
            )
            Thread(target=self._collect, daemon=True).start()
            Thread(target=self._reap, args=(turn.pop_all(),), daemon=True).start()

    def send(self, job: Job) -> None:
        assert self._child.stdin
        with suppress(BrokenPipeError):
            pickle.dump(job, self._child.stdin)
            self._child.stdin.flush()

    def receive(self, timeout: float, cancel: Event) -> tuple:
        deadline = time.monotonic() + timeout
        while not cancel.is_set():
            try:
                return self._inbox.get(timeout=POLL_SECONDS)
            except Empty:
                if time.monotonic() > deadline:
                    raise Hung("The scanner stopped answering. Switch it off and on, then scan again.") from None
        raise cancelled()

    def stop_within(self, seconds: float) -> None:
        """Tell the driver to stop, and have it killed if it takes longer. This returns at once."""
        assert self._child.stdin
        self._deadline = min(self._deadline, time.monotonic() + seconds)
        with suppress(BrokenPipeError):
            self._child.stdin.close()

    def _collect(self) -> None:
        """Keep the pipe drained, so that the next sheet is scanned while the caller works on the last."""
        assert self._child.stdout
        with self._child.stdout as pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._inbox.put(pickle.load(pipe))
        crash = ScannerFault("The scanner's driver crashed. Switch the scanner off and on, then scan again.")
        self._inbox.put((crash,))

    def _reap(self, turn: ExitStack) -> None:
        with turn:
            while self._child.returncode is None and time.monotonic() < self._deadline:
                with suppress(subprocess.TimeoutExpired):
                    self._child.wait(POLL_SECONDS)
            # Some backends fork a reader of their own.
            with suppress(ProcessLookupError):
                os.killpg(self._child.pid, signal.SIGKILL)
            self._child.wait()
