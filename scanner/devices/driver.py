"""The child process that talks to SANE.

It reads one pickled request, writes pickled messages, and cancels its job when its input is closed.
One is started for every job, so it imports neither NumPy nor OpenCV.
"""

import io
import os
import pickle
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from threading import Thread
from typing import Any

from scanner.devices.faults import FeederEmpty, NoScanner, fault_of
from scanner.devices.options import FEEDER, GLASS, configure, has_plain_frames, sources
from scanner.errors import SamehandError, ScannerFault

CAMERAS = ("v4l:", "gphoto2:")
USB_ADDRESS = re.compile(r"libusb:\d+:\d+")
"""It changes whenever the scanner is switched on."""
PROGRESS_SECONDS = 0.1
ORPHAN_SECONDS = 5.0
"""How long the driver lives on after its parent has gone."""

Device = tuple[str, str, str, str]
"""SANE's name, make, model and type."""


def choose(devices: list[Device], wanted: str | None) -> Device:
    if not wanted:
        matches = [device for device in devices if not device[0].startswith(CAMERAS)]
        if not matches:
            raise NoScanner("No scanner was found. Check its cable and power, or upload a file instead.")
        return matches[0]
    matches = [device for device in devices if device[0] == wanted]
    matches += [device for device in devices if USB_ADDRESS.sub("", device[0]) == USB_ADDRESS.sub("", wanted)]
    matches += [device for device in devices if wanted.casefold() in " ".join(device[:3]).casefold()]
    if not matches:
        raise NoScanner("The scanner '{name}' was not found. Check its name, cable and power.", name=wanted)
    return matches[0]


def pages(
    open_anew: Callable[[], Any], options: dict[str, str], dpi: int, limit: int, send: Callable[..., None]
) -> Iterator[bytes]:
    """As PNG files. From the feeder if it is loaded, else from the glass."""
    device = open_anew()
    offered = [options["source"]] if "source" in options else sources(device)
    for source in offered:
        delivered_dpi = configure(device, source, dpi, options)
        feeds = bool(source and FEEDER.search(source) and not GLASS.search(source))
        for number in range(limit):
            try:
                yield _read(device, number, delivered_dpi, send)
            except FeederEmpty:
                if number:
                    return
                if source == offered[-1]:
                    raise
                # Kept open, sane-airscan would pause for seconds after the failed start.
                device = open_anew()
                break
            if not feeds:
                return
        else:
            raise ScannerFault("A job holds at most {limit} pages. Scan the rest as another.", limit=limit)


def _read(device: Any, number: int, dpi: float | None, send: Callable[..., None]) -> bytes:
    told = 0.0

    def progress(line: int, lines: int) -> None:
        nonlocal told
        if time.monotonic() - told > PROGRESS_SECONDS:
            told = time.monotonic()
            send("progress", number, min(line / lines, 1.0) if lines > 0 else 0.0)

    progress(0, 0)
    try:
        device.start()
        # Only now are the frame's parameters certain.
        image = device.snap(no_cancel=True, progress=progress) if has_plain_frames(device) else None
    except Exception as error:
        raise fault_of(str(error)) from None
    if image is None:
        raise ScannerFault(
            "The scanner sends 16-bit, padded or three-pass images, which cannot be read."
            " Set its options to 8 bits and another mode or width, or scan to a file and upload that."
        )
    send("progress", number, 1.0)
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1, dpi=(dpi, dpi) if dpi else None)
    return file.getvalue()


def _work(send: Callable[..., None], opened: list) -> None:
    scan, wanted, options, dpi, limit = pickle.load(sys.stdin.buffer)
    Thread(target=_cancel_when_told, args=(opened,), daemon=True).start()
    try:
        import sane
    except ImportError:
        raise NoScanner("Scanning needs the 'sane' extra, which is not installed. Upload files instead.") from None
    sane.init()
    name, make, model, _ = choose(sane.get_devices(), wanted)
    send("found", f"{make} {model}")

    def open_anew() -> Any:
        _close(_taken(opened))
        opened.append(device := sane.open(name))
        return device

    if scan:
        for png in pages(open_anew, {name.lstrip("-"): value for name, value in options.items()}, dpi, limit, send):
            send("sheet", png)


def _taken(opened: list) -> list:
    """Out of the other thread's reach, so that it cannot cancel a device that is being closed."""
    with suppress(IndexError):
        return [opened.pop()]
    return []


def _close(devices: list) -> None:
    for device in devices:
        device.cancel()
        device.close()


def _cancel_when_told(opened: list) -> None:
    os.read(sys.stdin.fileno(), 1)
    for device in _taken(opened):
        device.cancel()
    time.sleep(ORPHAN_SECONDS)
    os._exit(1)


def main() -> None:
    # Backends print, so the messages get the pipe to themselves.
    pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(*message: object) -> None:
        pickle.dump(message, pipe)
        pipe.flush()

    opened: list = []
    outcome: object = "done"
    try:
        _work(send, opened)
    except SamehandError as error:
        outcome = error
    except Exception as error:
        outcome = fault_of(str(error))
    devices = _taken(opened)
    with suppress(Exception):
        send(outcome)
    _close(devices)
    os._exit(0)


if __name__ == "__main__":
    main()
