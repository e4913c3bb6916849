"""The time and its zone, and whether the time can be believed.

A Pi without a network or a battery starts from where it last stopped.
"""

import os
import time
from datetime import UTC, datetime
from pathlib import Path

from appliance.disk import write_whole
from appliance.system import host
from appliance.system.root import request_as_root
from scanner.errors import UsageError

SET_FILE = "clock-set"
"""Holds the id of the boot during which the clock was last set."""
YEARS = range(2025, 2100)
DRIFT_SECONDS = 300
LOCALTIME, ZONEINFO = "/etc/localtime", "/usr/share/zoneinfo"
UTC_ZONE = "Etc/UTC"


def _boot() -> str:
    return host.read("/proc/sys/kernel/random/boot_id")


def hardware_time() -> int | None:
    """Return the hardware clock's seconds since 1970, or None if there is none or it has lost the time.

    A Pi 5 has one, but without its battery that starts from 1970.
    """
    seconds = int(host.read("/sys/class/rtc/rtc0/since_epoch") or 0)
    return seconds if datetime.fromtimestamp(seconds, UTC).year in YEARS else None


def is_trusted(data: Path) -> bool:
    if datetime.now().year not in YEARS:
        return False
    if "Raspberry Pi" not in host.model():
        return True
    return (
        abs((hardware_time() or 0) - time.time()) < DRIFT_SECONDS
        or host.path("/run/systemd/timesync/synchronized").exists()
        or ((data / SET_FILE).exists() and (data / SET_FILE).read_text() == _boot())
    )


def set_clock(when: datetime, data: Path) -> None:
    """A time without a zone is the device's local time."""
    if when.year not in YEARS:
        raise UsageError("The year {year} cannot be right. Check the date.", year=when.year)
    request_as_root("set clock", str(round(when.timestamp())))
    write_whole(data / SET_FILE, _boot().encode())


def time_zones() -> list[str]:
    """Return the zones to choose from, in alphabetical order: UTC and those of each country, such as Asia/Kuwait."""
    rows = (line.split("\t") for line in host.read(f"{ZONEINFO}/zone.tab").splitlines() if not line.startswith("#"))
    return sorted({UTC_ZONE, *(row[2] for row in rows)})


def time_zone() -> str:
    """Return the system's zone by the name that it was set to, although that may be a link to another."""
    link = host.path(LOCALTIME)
    for _ in range(2):  # On a read-only root, the link leads to a second one.
        target = str(link.readlink()) if link.is_symlink() else LOCALTIME
        if "zoneinfo/" in target:
            return target.partition("zoneinfo/")[2]
        link = host.path(target)
    return UTC_ZONE


def set_time_zone(name: str) -> None:
    """Set the system's zone, and use it in this process at once. The moment that the clock tells does not change."""
    if name not in time_zones():
        raise UsageError("There is no time zone '{name}'. Choose one from the list.", name=name)
    request_as_root("set time zone", name)
    os.environ["TZ"] = name
    time.tzset()
