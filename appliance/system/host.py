"""The operating system's own files and commands."""

import subprocess
from contextlib import suppress
from pathlib import Path

ROOT = Path("/")


def path(name: str) -> Path:
    return ROOT / name.lstrip("/")


def read(name: str) -> str:
    """Return a file's text, which is empty if this computer has no such file."""
    with suppress(OSError):
        return path(name).read_text()
    return ""


def run(*command: str) -> None:
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def model() -> str:
    """Return the board's name, such as "Raspberry Pi 4 Model B Rev 1.4". A PC has none."""
    return read("/sys/firmware/devicetree/base/model").rstrip("\0")
