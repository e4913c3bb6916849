"""Signed updates from a USB stick, as the web pages see them. `installer` does the work, as root."""

from pathlib import Path

from appliance.system.media import sticks
from appliance.system.root import request_as_root
from appliance.system.updates.bundle import SUFFIX
from appliance.system.updates.installer import Installer


def offered() -> list[Path]:
    """macOS leaves a hidden twin of each file on a stick."""
    return [path for stick in sticks() for path in sorted(stick.glob(f"[!.]*{SUFFIX}"))]


def request(bundle: Path) -> None:
    """Returns at once. The appliance restarts if the update passes its checks."""
    request_as_root("update", str(bundle))


def last_outcome() -> str | None:
    path = Installer().outcome
    return path.read_text() if path.exists() else None
