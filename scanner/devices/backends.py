"""Starting SANE's backends so that none searches the network unasked, and listing their devices.

A folder of the job's own goes first in SANE's search path. It names the backends and overrides two of their files.
The rest of the system's configuration still holds.
"""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from scanner.devices.job import Device, Job

DEFAULT_FOLDERS = ("/etc/sane.d", "/usr/local/etc/sane.d")
NEVER_LOADED = ("escl", "v4l", "gphoto2")
"""escl spools each scan to a file in /tmp, and airscan drives the same scanners. The others are for cameras."""
BROWSES_ON_LOADING = "net"


def list_devices(sane: Any, job: Job, folder: Path) -> list[Device]:
    """Initialise the module `sane` with a configuration in the empty `folder`, and return its devices."""
    search_path = os.environ.get("SANE_CONFIG_DIR", "")
    backends = [name for name in enabled_backends(search_path) if name not in NEVER_LOADED]
    # SANE adds its default folders to a path that ends in a colon.
    os.environ["SANE_CONFIG_DIR"] = f"{folder}:{search_path}"
    # It reads only the first dll.d that it finds.
    (folder / "dll.d").mkdir()
    (folder / "airscan.conf").write_text(_airscan_conf(job.ipp_usb_ports, job.network), "utf-8")

    def listed_by(names: Iterable[str], local_only: bool) -> list[Device]:
        (folder / "dll.conf").write_text("".join(f"{name}\n" for name in names))
        sane.init()
        return [Device(*device) for device in sane.get_devices(local_only)]

    if job.network:
        return listed_by(backends, local_only=False)
    # pixma broadcasts whenever it opens a device, even one on USB.
    (folder / "pixma.conf").write_text("networking=no\n")
    # airscan counts no device as local, not even on loopback, so it is asked apart from the others.
    named = listed_by({"airscan"}.intersection(backends), local_only=False)
    sane.exit()
    return (
        listed_by((name for name in backends if name not in ("airscan", BROWSES_ON_LOADING)), local_only=True) + named
    )


def enabled_backends(search_path: str) -> list[str]:
    """Return the backends that SANE would load with this SANE_CONFIG_DIR, in the order in which it reads them."""
    names = [name for name in search_path.split(":") if name]
    if not search_path or search_path.endswith(":"):
        names += DEFAULT_FOLDERS

    def first(name: str) -> Path | None:
        return next((path for folder in names if (path := Path(folder, name)).exists()), None)

    drop_ins = sorted(folder.glob("[!.]*[!~#]")) if (folder := first("dll.d")) else []
    files = [path for path in (*drop_ins, first("dll.conf")) if path and path.is_file() and os.access(path, os.R_OK)]
    return [name for path in files for name in re.findall(r"(?m)^[ \t]*([^\s#]+)", path.read_text("latin-1"))]


def _airscan_conf(ipp_usb_ports: Mapping[str, int], network: bool) -> str:
    """airscan reads the system's file after this one, so a scanner that has its address there is still found."""
    devices = [f'"{name}" = http://127.0.0.1:{port}/eSCL, eSCL' for name, port in ipp_usb_ports.items()]
    options = [] if network else ["discovery = disable", "ws-discovery = off"]
    return "\n".join(["[devices]", *devices, "[options]", *options, ""])
