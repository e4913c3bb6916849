"""Runs as root, once for each connection to samehand-root.socket: one request in, and null or a reason out."""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

REQUEST_BYTES = 4096
MEDIA = Path("/media/samehand")


def _run(*command: str) -> None:
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def obey(request: object) -> None:
    match request:
        case ["shut down", ""]:
            _run("systemctl", "poweroff", "--no-block")
        case ["set clock", str(seconds)] if seconds.isascii() and seconds.isdecimal():
            _run("date", "--set", f"@{seconds}")
            # Whichever of these the device has carries the time over the next start.
            for keeper in (("hwclock", "--systohc"), ("fake-hwclock", "save", "force")):
                with suppress(OSError, subprocess.CalledProcessError):
                    _run(*keeper)
        case ["update", str(name)] if (path := Path(name).resolve()).is_relative_to(MEDIA):
            # In a unit of its own, which outlives the restart of the service that asked.
            unit = ("--unit=samehand-update", "--collect", "--no-block")
            _run("systemd-run", *unit, "/usr/bin/samehand", "update", str(path).replace("$", "$$"))
        case _:
            raise ValueError("The request is not one that is allowed.")


def main() -> None:
    failure = None
    try:
        obey(json.loads(sys.stdin.readline(REQUEST_BYTES)))
    except subprocess.CalledProcessError as error:
        failure = error.stderr.strip() or str(error)
    except (OSError, ValueError) as error:
        failure = str(error)
    print(json.dumps(failure))


if __name__ == "__main__":
    main()
