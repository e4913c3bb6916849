"""The USB scanners that the ipp-usb daemon serves on loopback.

The daemon announces them by DNS-SD, and browsing for that would query the whole network. Its state files say the same.
"""

import configparser
from contextlib import suppress
from pathlib import Path

STATE_FOLDER = Path("/var/ipp-usb/dev")
"""It has a file for each device that was ever plugged in, whose name begins with the vendor and product IDs."""
USB_DEVICES = Path("/sys/bus/usb/devices")


def ports() -> dict[str, int]:
    """Return the port of each device that is plugged in now, under the name that the daemon announces."""
    found = {}
    for usb_id in _plugged_in():
        for path in sorted(STATE_FOLDER.glob(f"{usb_id}-*.state")):
            state = configparser.ConfigParser(interpolation=None)
            with suppress(configparser.Error, ValueError):
                state.read(path, "utf-8")
                name = state.get("device", "dns-sd-name").replace('"', "").replace("\\", "")
                found[f"{name} (USB)"] = state.getint("device", "http-port")
    return found


def _plugged_in() -> list[str]:
    """Return each USB device's IDs, as in 04a9-1913."""
    usb_ids = []
    for vendor in sorted(USB_DEVICES.glob("*/idVendor")):
        with suppress(OSError):  # It may be pulled out meanwhile.
            usb_ids.append(f"{vendor.read_text().strip()}-{vendor.with_name('idProduct').read_text().strip()}")
    return usb_ids
