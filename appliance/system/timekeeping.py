"""The parts of keeping time that need root: the system clock, what carries it over a restart, and the time zone.

samehand-clock.service runs this module with `restore` at boot, and with `save` now and then and at shutdown.
"""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from appliance.disk import sync, write_whole
from appliance.system import host
from appliance.system.clock import LOCALTIME, ZONEINFO, hardware_time, time_zones

SAVED_TIME = "/var/lib/samehand/saved-time"
"""Holds seconds since 1970."""
WRITABLE_LOCALTIME = "/var/lib/samehand/localtime"
"""An image with a read-only root links /etc/localtime to this link."""


def set_time(seconds: int) -> None:
    host.run("date", "--set", f"@{seconds}")
    save(seconds)
    # The device may have neither a hardware clock nor Raspberry Pi OS's own stand-in for one.
    for keeper in (("hwclock", "--systohc"), ("fake-hwclock", "save", "force")):
        with suppress(OSError, subprocess.CalledProcessError):
            host.run(*keeper)


def save(seconds: int) -> None:
    write_whole(host.path(SAVED_TIME), str(seconds).encode())


def restore() -> None:
    """Go on from the saved time, unless a hardware clock has kept running or the clock is further already."""
    saved = host.read(SAVED_TIME)
    if hardware_time() is None and saved.isdecimal() and int(saved) > time.time():
        host.run("date", "--set", f"@{saved}")


def set_zone(name: str) -> None:
    if name not in time_zones():
        raise ValueError("The time zone is not one of the system's.")
    link = host.path(LOCALTIME)
    if link.is_symlink() and link.readlink() == Path(WRITABLE_LOCALTIME):
        link = host.path(WRITABLE_LOCALTIME)
    elif (debian_name_file := host.path("/etc/timezone")).exists():
        debian_name_file.write_text(f"{name}\n")
    draft = link.with_name(f".{link.name}.new")
    draft.unlink(missing_ok=True)
    draft.symlink_to(f"{ZONEINFO}/{name}")
    draft.replace(link)
    sync(link.parent)


def main() -> None:
    match sys.argv[1:]:
        case ["restore"]:
            restore()
        case ["save"]:
            save(int(time.time()))
        case _:
            sys.exit("Give 'restore' or 'save'.")


if __name__ == "__main__":
    main()
