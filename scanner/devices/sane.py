"""A real scanner. Its driver runs in a child process for each job, so that one that hangs or crashes can be killed."""

import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import IO

from scanner.devices import Progress, Sheet, ignore
from scanner.devices.faults import Hung, cancelled
from scanner.errors import SamehandError, ScannerFault
from scanner.files import MAX_PAGES

CANCEL_POLL_SECONDS = 0.1
PARKING_SECONDS = 2.0
"""How long a driver gets to stop the motor and release the device before it is killed."""


@dataclass(frozen=True)
class SaneScanner:
    device: str | None = None
    """A SANE name, or part of the make and model. None takes the first scanner found."""
    options: Mapping[str, str] = field(default_factory=dict)
    """As `scanimage` names them."""
    dpi: int = 300
    timeout: float = 60.0
    """Seconds without a sign of life after which the scanner counts as hung."""

    def find(self) -> str:
        ((_, model),) = self._job(scan=False, cancel=Event())
        return str(model)

    def scan(self, progress: Progress = ignore, cancel: Event | None = None) -> Iterator[Sheet]:
        with closing(self._job(scan=True, cancel=cancel or Event())) as messages:
            for message in messages:
                match message:
                    case "progress", page, done:
                        progress(page, done)
                    case "sheet", original:
                        yield Sheet(original)

    def _job(self, scan: bool, cancel: Event) -> Generator[tuple, None, None]:
        search_path = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "scanner.devices.driver"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(search_path)},
            start_new_session=True,
        )
        assert child.stdin and child.stdout
        inbox: SimpleQueue[tuple] = SimpleQueue()
        Thread(target=_collect, args=(child.stdout, inbox), daemon=True).start()
        try:
            with suppress(BrokenPipeError):
                pickle.dump((scan, self.device, dict(self.options), self.dpi, MAX_PAGES), child.stdin)
                child.stdin.flush()
            while (message := self._next(inbox, cancel))[0] != "done":
                if isinstance(message[0], SamehandError):
                    raise message[0]
                yield message
        finally:
            _stop(child)

    def _next(self, inbox: SimpleQueue[tuple], cancel: Event) -> tuple:
        deadline = time.monotonic() + self.timeout
        while not cancel.is_set():
            try:
                return inbox.get(timeout=CANCEL_POLL_SECONDS)
            except Empty:
                if time.monotonic() > deadline:
                    raise Hung("The scanner stopped answering. Switch it off and on, then scan again.") from None
        raise cancelled()


def _collect(pipe: IO[bytes], inbox: SimpleQueue[tuple]) -> None:
    """Keep the pipe drained, so that the next sheet is scanned while the caller works on the last."""
    with pipe, suppress(EOFError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(pipe))
    inbox.put((ScannerFault("The scanner's driver crashed. Switch the scanner off and on, then scan again."),))


def _stop(child: subprocess.Popen) -> None:
    assert child.stdin
    with suppress(BrokenPipeError):
        child.stdin.close()
    with suppress(subprocess.TimeoutExpired):
        child.wait(PARKING_SECONDS)
    # Some backends fork a reader of their own.
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()
