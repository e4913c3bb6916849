"""Whether the time can be believed. A Pi without a network or a battery starts from where it last stopped."""

import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from appliance.disk import write_whole
from appliance.system.root import request_as_root
from scanner.errors import UsageError

SYSTEM = Path("/")
SET_FILE = "clock-set"
"""Holds the id of the boot during which the clock was last set."""
YEARS = range(2025, 2100)
DRIFT_SECONDS = 300


def _read(name: str) -> str:
    with suppress(OSError):
        return (SYSTEM / name).read_text()
    return ""


def _boot() -> str:
    return _read("proc/sys/kernel/random/boot_id")


def is_trusted(data: Path) -> bool:
    if datetime.now().year not in YEARS:
        return False
    if "Raspberry Pi" not in _read("sys/firmware/devicetree/base/model"):
        return True
    # A Pi 5 has a real-time clock, but without its battery that starts from 1970.
    hardware = int(_read("sys/class/rtc/rtc0/since_epoch") or 0)
    return (
        abs(hardware - time.time()) < DRIFT_SECONDS
        or (SYSTEM / "run/systemd/timesync/synchronized").exists()
        or ((data / SET_FILE).exists() and (data / SET_FILE).read_text() == _boot())
    )


def set_clock(when: datetime, data: Path) -> None:
    """A time without a zone is the device's local time."""
    if when.year not in YEARS:
        raise UsageError("The year {year} cannot be right. Check the date.", year=when.year)
    request_as_root("set clock", str(round(when.timestamp())))
    write_whole(data / SET_FILE, _boot().encode())
