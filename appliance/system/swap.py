"""Keeping customers' writing out of swap. Run as root by samehand-noswap.service, it turns off swap that is on a disk.

The service's `MemorySwapMax=0` needs the memory cgroup, which a Pi's kernel turns off. Nor does it reach the kiosk's
browser, which runs in a login session.
"""

import re
import subprocess
from pathlib import Path

from appliance.system import host

KIOSK_ENABLED = "/etc/systemd/system/multi-user.target.wants/samehand-kiosk.service"


def exposed_areas() -> list[str]:
    """Return the swap files and devices through which the appliance's memory can reach a disk."""
    if "memory" in host.read("/sys/fs/cgroup/cgroup.controllers").split() and not host.path(KIOSK_ENABLED).is_symlink():
        return []
    # The kernel writes a space in a name as \040.
    escaped = (line.split()[0] for line in host.read("/proc/swaps").splitlines()[1:])
    areas = (re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), name) for name in escaped)
    return [area for area in areas if not _stays_in_memory(area)]


def _stays_in_memory(area: str) -> bool:
    """zram does, unless it writes idle pages back to a device, as it does by default on Raspberry Pi OS trixie."""
    backing_device = host.read(f"/sys/block/{Path(area).name}/backing_dev").strip()
    return area.startswith("/dev/zram") and backing_device in ("", "none")


def main() -> None:
    if areas := exposed_areas():
        subprocess.run(["swapoff", *areas], check=True)


if __name__ == "__main__":
    main()
