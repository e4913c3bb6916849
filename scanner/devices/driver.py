"""The child process that talks to SANE.

It reads one pickled job, writes pickled messages, and cancels the job when its input is closed. Its last message is
"done" or an error, and only after that does it close the device, which can take seconds.
One is started for every job, so it imports neither NumPy nor OpenCV.
"""

import faulthandler
import io
import os
import pickle
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from threading import Lock, Thread
from typing import Any

from scanner.devices.backends import list_devices
from scanner.devices.choice import candidates
from scanner.devices.faults import FeederEmpty, NoScanner, cancelled, fault_of
from scanner.devices.job import PARKING_SECONDS, Device, Job
from scanner.devices.options import FEEDER, GLASS, configure, has_plain_frames, sources
from scanner.errors import SamehandError, ScannerFault

PROGRESS_SECONDS = 0.1

Send = Callable[..., None]


@contextmanager
def _as_faults() -> Iterator[None]:
    """Turn python-sane's errors, which have nothing but a text, into faults."""
    try:
        yield
    except SamehandError:
        raise
    except Exception as error:
        raise fault_of(str(error)) from None


class Connection:
    """The one SANE device that is open at a time. The main thread works with it, and another may cancel."""

    def __init__(self) -> None:
        self.sane: Any = None
        """The python-sane module, once it is imported."""
        self.device: Any = None
        self._cancelled = False
        self._lock = Lock()

    def open(self, name: str) -> None:
        self.close()
        self.check_cancelled()
        with _as_faults():
            self.device = self.sane.open(name)

    def close(self) -> None:
        with self._lock:
            device, self.device = self.device, None
        if device:
            device.cancel()
            device.close()

    def cancel(self) -> None:
        self._cancelled = True
        with self._lock:
            if self.device:
                self.device.cancel()

    def check_cancelled(self) -> None:
        """Stop between two steps, since a backend forgets a cancellation when it starts the next sheet."""
        if self._cancelled:
            raise cancelled()


def _opening(connection: Connection, devices: list[Device]) -> Iterator[Device]:
    """Yield each device that opens, while it is open. If none does, raise the fault of the first."""
    faults = []
    for device in devices:
        try:
            connection.open(device.name)
        except ScannerFault as fault:
            faults.append(fault)
        else:
            yield device
    if len(faults) == len(devices):
        raise faults[0]


def _pages(connection: Connection, job: Job, name: str, send: Send) -> Iterator[bytes]:
    """Yield PNG files, from the feeder if it is loaded and else from the glass."""
    options = {option.lstrip("-").replace("_", "-"): value for option, value in job.options.items()}
    offered = [options["source"]] if "source" in options else sources(connection.device)
    for source in offered:
        delivered_dpi = configure(connection.device, source, job.dpi, options)
        feeds = bool(source and FEEDER.search(source) and not GLASS.search(source))
        for number in range(job.max_pages):
            try:
                yield _read(connection, number, delivered_dpi, send)
            except FeederEmpty:
                if number:
                    return
                if source == offered[-1]:
                    raise
                # Kept open, sane-airscan would pause for seconds after the failed start.
                connection.open(name)
                break
            if not feeds:
                return
        else:
            raise ScannerFault("A job holds at most {limit} pages. Scan the rest as another.", limit=job.max_pages)


def _read(connection: Connection, number: int, dpi: float | None, send: Send) -> bytes:
    device = connection.device
    told = 0.0

    def progress(line: int, lines: int) -> None:
        """This must not raise, which would crash python-sane."""
        nonlocal told
        if time.monotonic() - told > PROGRESS_SECONDS:
            told = time.monotonic()
            send("progress", number, min(line / lines, 1.0) if lines > 0 else 0.0)

    progress(0, 0)
    with _as_faults():
        connection.check_cancelled()
        device.start()
        connection.check_cancelled()
        # Only now are the frame's parameters certain.
        image = device.snap(no_cancel=True, progress=progress) if has_plain_frames(device) else None
    if image is None:
        raise ScannerFault(
            "The scanner sends 16-bit, padded or three-pass images, which cannot be read."
            " Set its options to 8 bits and another mode or width, or scan to a file and upload that."
        )
    send("progress", number, 1.0)
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1, dpi=(dpi, dpi) if dpi else None)
    return file.getvalue()


def _work(connection: Connection, job: Job, folder: Path, send: Send) -> None:
    try:
        import sane
    except ImportError:
        raise NoScanner("Scanning needs the 'sane' extra, which is not installed. Upload files instead.") from None
    connection.sane = sane
    working = _opening(connection, candidates(list_devices(sane, job, folder), job.wanted))
    if job.task == "list":
        for device in working:
            send("found", device)
        return
    device = next(working)
    send("found", device)
    if job.task != "find":
        for png in islice(_pages(connection, job, device.name, send), 1 if job.task == "test" else None):
            send("sheet", png)


def _end_within(seconds: float) -> None:
    """Bound the life of a driver whose parent is gone. Unlike a thread's, this timer works while SANE holds the GIL."""
    faulthandler.dump_traceback_later(seconds, exit=True)


def _cancel_when_told(connection: Connection) -> None:
    os.read(sys.stdin.fileno(), 1)
    _end_within(PARKING_SECONDS)
    connection.cancel()


def main(folder: Path) -> None:
    # Backends print, so the messages get the pipe to themselves.
    pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(*message: object) -> None:
        with suppress(BrokenPipeError):  # The device must be closed even if the parent is gone.
            pickle.dump(message, pipe)
            pipe.flush()

    job = pickle.load(sys.stdin.buffer)
    connection = Connection()
    Thread(target=_cancel_when_told, args=(connection,), daemon=True).start()
    try:
        with _as_faults():
            _work(connection, job, folder, send)
        send("done")
    except SamehandError as error:
        send(error)
    _end_within(PARKING_SECONDS)
    connection.close()
    if connection.sane:
        connection.sane.exit()
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
