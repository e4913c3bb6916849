"""Runs as root, once for each connection to samehand-root.socket: one request in, and null or a reason out."""

import json
import subprocess
import sys
from pathlib import Path

from appliance.system import host
from appliance.system.timekeeping import set_time, set_zone
from scanner.errors import SamehandError

REQUEST_BYTES = 4096
MEDIA = Path("/media/samehand")


def obey(request: object) -> None:
    match request:
        case ["shut down", ""]:
            host.run("systemctl", "poweroff", "--no-block")
        case ["set clock", str(seconds)] if seconds.isascii() and seconds.isdecimal():
            set_time(int(seconds))
        case ["set time zone", str(name)]:
            set_zone(name)
        case ["update", str(name)] if (path := Path(name).resolve()).is_relative_to(MEDIA):
            # In a unit of its own, which outlives the restart of the service that asked.
            unit = ("--unit=samehand-update", "--collect", "--no-block")
            host.run("systemd-run", *unit, "/usr/bin/samehand", "update", str(path).replace("$", "$$"))
        case _:
            raise ValueError("The request is not one that is allowed.")


def main() -> None:
    failure = None
    try:
        obey(json.loads(sys.stdin.readline(REQUEST_BYTES)))
    except subprocess.CalledProcessError as error:
        failure = error.stderr.strip() or str(error)
    except (OSError, ValueError, SamehandError) as error:
        failure = str(error)
    print(json.dumps(failure))


if __name__ == "__main__":
    main()
